//! Builds that resume from the intact or damaged work files of an interrupted run.

use std::assert_matches;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use boxbase_formats::table::{Fault, Header};
use boxbase_generator::{Error, PathConflict, Warning};

use crate::support::*;

#[test]
fn an_interrupted_build_resumes_where_it_stopped() {
    for keep_every in 1..=3 {
        let directory = tempfile::tempdir().unwrap();
        let options = with_keep_every(keep_every);
        let (build, warnings) = collect_warnings(create_build("3x4", directory.path(), options));
        for (start_percent, stop_percent) in [(0, 20), (20, 45), (45, 80)] {
            assert!(run_until(&build, stop_percent) >= start_percent);
            assert_eq!(list_names(directory.path()), ["3x4.work"]);
        }
        assert!(run_to_end(&build) == build_bytes("3x4", options));
        assert_eq!(list_names(directory.path()), ["3x4.bbt"]);
        assert_eq!(warnings.try_recv().ok(), None);
    }
}

#[test]
fn damaged_work_files_are_never_trusted() {
    let expected = build_bytes("3x4", with_keep_every(3));
    let corruptions: [fn(&mut Vec<u8>); 4] = [
        |bytes| bytes.truncate(bytes.len() * 2 / 3),
        |bytes| {
            for byte in bytes.iter_mut().rev().step_by(9973) {
                *byte ^= 4;
            }
        },
        |bytes| bytes[..40].fill(0),
        |bytes| bytes.extend([7; 5000]),
    ];
    for corrupt in corruptions {
        for (percent, extension) in [(40, "part"), (60, "part"), (70, "partial")] {
            let directory = tempfile::tempdir().unwrap();
            let build = create_build("3x4", directory.path(), with_keep_every(3));
            run_until(&build, percent);
            for path in list_paths(&directory.path().join("3x4.work"), extension) {
                modify_file(&path, corrupt);
            }
            assert!(run_to_end(&build) == expected);
        }
    }
}

/// Flips a bit in the tiles of the first record of the partial table in `work_directory`.
pub fn damage_first_record(work_directory: &Path) -> PathBuf {
    // The record has one page of tile offsets, which takes 64 bytes.
    const FIRST_TILE_OFFSET: usize = 64;
    let path = work_directory.join("table.partial");
    let header = Header::read(&File::open(&path).unwrap()).unwrap();
    modify_file(&path, |bytes| {
        bytes[header.encoded_length() as usize + FIRST_TILE_OFFSET] ^= 1
    });
    path
}

#[test]
fn a_damaged_record_of_the_partial_table_is_reported_and_recomputed_alone() {
    for keep_every in [1, 3] {
        let directory = tempfile::tempdir().unwrap();
        let options = with_keep_every(keep_every);
        let (build, warnings) = collect_warnings(create_build("3x4", directory.path(), options));
        run_until(&build, 80);
        let damaged_path = damage_first_record(&directory.path().join("3x4.work"));

        assert!(run_until(&build, 0) >= 79);
        assert_matches!(
            warnings.try_recv(),
            Ok(Warning::DamagedWorkFile { path, .. }) if path == damaged_path
        );
        assert!(run_to_end(&build) == build_bytes("3x4", options));
    }
}

#[test]
fn a_damaged_checkpoint_is_reported_and_recomputed_from_the_previous_one() {
    let options = with_minimum_memory("3x5/0,9,21,30", with_depth(3));
    let directory = tempfile::tempdir().unwrap();
    let build = create_build("3x5/0,9,21,30", directory.path(), options);
    let (build, warnings) = collect_warnings(build);
    run_until(&build, 90);

    // All parts but the oldest are damaged: the checkpoint, and the grade that was being computed.
    let mut parts = list_paths(&build.path().with_extension("work"), "part");
    parts.sort_by_key(|path| {
        let name = path.file_name().unwrap().to_str().unwrap();
        name.split_once('-').unwrap().0.parse::<usize>().unwrap()
    });
    assert!(parts.len() >= 2, "{parts:?}");
    for path in &parts[1..] {
        flip_last_byte(path);
    }

    let start_percent = run_until(&build, 0);
    assert!(start_percent >= 30, "{start_percent}");
    assert_matches!(
        warnings.try_recv(),
        Ok(Warning::DamagedWorkFile { path, .. }) if path == parts[1]
    );
    assert!(run_to_end(&build) == build_bytes("3x5/0,9,21,30", with_depth(3)));
}

#[test]
fn a_flipped_byte_in_the_preamble_of_the_partial_table_loses_no_work() {
    const PREAMBLE_BYTES: usize = 20;
    let directory = tempfile::tempdir().unwrap();
    let options = with_keep_every(1);
    let (build, warnings) = collect_warnings(create_build("3x3", directory.path(), options));
    run_until(&build, 60);
    for index in 0..PREAMBLE_BYTES {
        let path = directory.path().join("3x3.work/table.partial");
        modify_file(&path, |bytes| bytes[index] ^= 0x10);
        assert!(run_until(&build, 0) >= 60, "byte {index}");
        let offset = index as u64;
        assert_eq!(
            warnings.try_recv(),
            Ok(Warning::DamagedWorkFile { path, offset })
        );
    }
    assert!(run_to_end(&build) == build_bytes("3x3", options));
}

#[test]
fn a_partial_table_of_a_newer_format_is_not_overwritten() {
    let directory = tempfile::tempdir().unwrap();
    let build = create_build("3x3", directory.path(), with_keep_every(1));
    run_until(&build, 50);
    // A newer release writes its own version, and a checksum that covers it.
    modify_file(&directory.path().join("3x3.work/table.partial"), |bytes| {
        bytes[8] = 3;
        bytes[16] ^= 1;
    });
    assert_matches!(
        try_run(&build),
        Err(Error::Conflict {
            conflict: PathConflict::UnrecognizedFile(Fault::UnsupportedVersion(3)),
            ..
        })
    );
}

#[test]
fn a_work_directory_that_outlives_the_final_rename_is_deleted_by_the_next_run() {
    let leftovers = [&["lock", "10-20.part", "plan"][..], &["lock"], &[]];
    let directory = tempfile::tempdir().unwrap();
    let build = create_build("2x3", directory.path(), with_keep_every(1));
    run_to_end(&build);
    for names in leftovers {
        let work_directory = directory.path().join("2x3.work");
        fs::create_dir(&work_directory).unwrap();
        for name in names {
            File::create(work_directory.join(name)).unwrap();
        }
        assert!(!try_run(&build).unwrap().is_new);
        assert_eq!(list_names(directory.path()), ["2x3.bbt"]);
    }
}

#[test]
fn temporary_files_of_killed_workers_are_deleted_on_resuming() {
    let directory = tempfile::tempdir().unwrap();
    let build = create_build("3x3", directory.path(), with_keep_every(1));
    run_until(&build, 30);
    let temporary_path = directory.path().join("3x3.work/.boxbase-a1b2c3");
    fs::write(&temporary_path, "half of a part").unwrap();
    run_until(&build, 0);
    assert!(!temporary_path.exists());
}
