//! Uninterrupted builds: their determinism, locking, resource checks and reported times.

use std::assert_matches;
use std::fs;
use std::ops::ControlFlow;

use boxbase_generator::{BuildOptions, Error};

use crate::support::*;

#[test]
fn the_bytes_do_not_depend_on_threads_or_memory() {
    for (root, keep_every) in [("3x4", 1), ("2x7", 2), ("4x4/0,5,22,37", 1)] {
        let defaults = with_keep_every(keep_every);
        let expected = build_bytes(root, defaults);
        for options in [
            with_threads(1, defaults),
            with_threads(64, defaults),
            with_minimum_memory(root, with_threads(3, defaults)),
        ] {
            assert!(build_bytes(root, options) == expected, "{root} {options:?}");
        }
    }
}

#[test]
fn a_second_build_of_the_same_table_is_refused_while_the_first_runs() {
    let directory = tempfile::tempdir().unwrap();
    let build = create_build("2x3", directory.path(), with_keep_every(1));
    let result = build.run(|_| {
        assert_matches!(try_run(&build), Err(Error::Locked(_)));
        ControlFlow::Continue(())
    });
    assert!(fs::read(result.unwrap().path).unwrap() == build_bytes("2x3", with_keep_every(1)));
}

#[test]
fn a_build_with_insufficient_resources_is_refused_before_it_writes() {
    let directory = tempfile::tempdir().unwrap();
    for (root, memory) in [("6x6", None), ("4x4", Some(1 << 20))] {
        let options = BuildOptions {
            memory,
            ..BuildOptions::default()
        };
        let build = create_build(root, directory.path(), options);
        assert_matches!(try_run(&build), Err(Error::InsufficientResources { .. }));
    }
    assert!(list_names(directory.path()).is_empty());
}

#[test]
fn a_build_reports_its_total_critical_path_and_writing_times() {
    let directory = tempfile::tempdir().unwrap();
    let build = create_build("3x4", directory.path(), with_keep_every(1));
    let times = try_run(&build).unwrap().times;
    assert!(!times.critical_path.is_zero());
    assert!(!times.writing.is_zero());
    assert!(
        times.critical_path + times.writing < times.work,
        "{times:?}"
    );
}

#[test]
fn the_estimated_speedup_is_bounded_by_the_critical_path_and_the_disk() {
    let estimate_cost = |thread_count, memory| {
        let options = BuildOptions {
            memory: Some(memory),
            ..with_threads(thread_count, with_keep_every(2))
        };
        create_build("4x5", "".as_ref(), options).cost()
    };
    let two_threads = estimate_cost(2, 1 << 40);
    let speedup = two_threads.seconds / estimate_cost(1024, 1 << 40).seconds;
    assert!((1.1..50.0).contains(&speedup), "{speedup}");
    assert_eq!(two_threads.read, 0);

    // The bytes read grow more slowly than the cap shrinks.
    let read_bytes = [16, 8, 4, 2].map(|gibibytes| estimate_cost(2, gibibytes << 30).read);
    assert!(read_bytes.is_sorted(), "{read_bytes:?}");
    assert!(read_bytes[3] < 2 * read_bytes[2], "{read_bytes:?}");
}
