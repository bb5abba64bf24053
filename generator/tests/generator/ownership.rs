//! A build overwrites or deletes only its own files, and only if they are damaged or unfinished.

use std::assert_matches;
use std::fs;
use std::ops::ControlFlow;

use boxbase_formats::table::Fault;
use boxbase_generator::{Build, Error, PathConflict};

use crate::support::*;

fn expect_conflict(build: &Build) -> PathConflict {
    match try_run(build) {
        Err(Error::Conflict { conflict, .. }) => conflict,
        other => panic!("expected a conflict, got {other:?}"),
    }
}

#[test]
fn another_file_at_the_path_of_the_table_is_not_overwritten() {
    let mut newer_format = build_bytes("2x3", with_keep_every(1));
    newer_format[8] = 9;
    let other_root = build_bytes("2x2", with_keep_every(1));
    let cases = [
        (
            build_bytes("2x3", with_keep_every(4)),
            PathConflict::OtherGrades {
                keep_every: 4,
                depth: None,
            },
        ),
        (
            build_bytes("2x3", with_depth(2)),
            PathConflict::OtherGrades {
                keep_every: 1,
                depth: Some(2),
            },
        ),
        (
            newer_format,
            PathConflict::UnrecognizedFile(Fault::UnsupportedVersion(9)),
        ),
        (
            other_root[..other_root.len() - 9].to_vec(),
            PathConflict::OtherRoot("2x2".parse().unwrap()),
        ),
        (other_root, PathConflict::OtherRoot("2x2".parse().unwrap())),
        (
            b"My notes".to_vec(),
            PathConflict::UnrecognizedFile(Fault::BadMagic),
        ),
    ];
    for (bytes, expected) in cases {
        let directory = tempfile::tempdir().unwrap();
        let build = create_build("2x3", directory.path(), with_keep_every(1));
        fs::write(build.path(), &bytes).unwrap();
        assert_eq!(expect_conflict(&build), expected);
        assert!(fs::read(build.path()).unwrap() == bytes);
        assert_eq!(list_names(directory.path()), ["2x3.bbt"]);
    }
}

#[test]
fn a_file_that_appears_during_the_build_is_not_overwritten() {
    let directory = tempfile::tempdir().unwrap();
    let build = create_build("2x3", directory.path(), with_keep_every(1));
    let result = build.run(|_| {
        fs::write(build.path(), "My notes").unwrap();
        ControlFlow::Continue(())
    });
    assert_matches!(result, Err(Error::Conflict { .. }));
    assert_eq!(fs::read(build.path()).unwrap(), b"My notes");
}

#[test]
fn an_intact_table_is_kept_and_a_damaged_one_is_rebuilt() {
    for options in [with_keep_every(1), with_depth(6)] {
        let directory = tempfile::tempdir().unwrap();
        let build = create_build("3x3", directory.path(), options);
        let intact = run_to_end(&build);
        assert!(!try_run(&build).unwrap().is_new);
        let invert_byte = |offset: usize| {
            let mut bytes = intact.clone();
            bytes[offset] ^= 0xFF;
            bytes
        };
        for damaged in [
            invert_byte(40),
            invert_byte(intact.len() / 2),
            intact[..intact.len() - 1].to_vec(),
            Vec::new(),
        ] {
            fs::write(build.path(), damaged).unwrap();
            assert!(run_to_end(&build) == intact);
        }
    }
}

#[test]
fn other_files_in_the_work_directory_are_preserved() {
    let directory = tempfile::tempdir().unwrap();
    let build = create_build("3x3", directory.path(), with_keep_every(2));
    let work_directory = directory.path().join("3x3.work");
    let names = ["01-02.part", "1-2.txt", "notes.part", "thesis.tex"];
    fs::create_dir_all(work_directory.join("drafts")).unwrap();
    for name in names {
        fs::write(work_directory.join(name), name).unwrap();
    }
    run_until(&build, 50);
    assert!(run_to_end(&build) == build_bytes("3x3", with_keep_every(2)));
    // This run finds the table finished, with a work directory next to it.
    run_to_end(&build);
    for name in names {
        assert_eq!(fs::read_to_string(work_directory.join(name)).unwrap(), name);
    }
    assert_eq!(list_names(&work_directory).len(), names.len() + 1);
}

#[test]
fn a_directory_that_no_build_created_is_not_used() {
    for name in ["lock", "plan", "table.partial", "1-2.part"] {
        let directory = tempfile::tempdir().unwrap();
        let work_directory = directory.path().join("2x3.work");
        fs::create_dir(&work_directory).unwrap();
        fs::write(work_directory.join(name), "Mine").unwrap();
        let build = create_build("2x3", directory.path(), with_keep_every(1));
        assert_eq!(
            expect_conflict(&build),
            PathConflict::ForeignFile(name.into())
        );
        assert_eq!(list_names(&work_directory), [name]);
        assert_eq!(fs::read(work_directory.join(name)).unwrap(), b"Mine");
    }
}

#[test]
fn unfinished_work_is_not_discarded_for_other_options_or_another_root() {
    let directory = tempfile::tempdir().unwrap();
    let create = |root, step| create_build(root, directory.path(), with_keep_every(step));
    let work_directory = directory.path().join("3x4.work");
    let renamed_directory = directory.path().join("2x3.work");
    run_until(&create("3x4", 2), 50);
    assert_eq!(
        expect_conflict(&create("3x4", 1)),
        PathConflict::OtherGrades {
            keep_every: 2,
            depth: None
        }
    );

    fs::rename(&work_directory, &renamed_directory).unwrap();
    assert_eq!(
        expect_conflict(&create("2x3", 2)),
        PathConflict::OtherRoot("3x4".parse().unwrap())
    );

    fs::rename(&renamed_directory, &work_directory).unwrap();
    fs::remove_file(work_directory.join("lock")).unwrap();
    assert!(run_until(&create("3x4", 2), 60) >= 50);
}
