//! Opening tables, which store only the top grades.

use std::assert_matches;
use std::collections::BTreeSet;
use std::fs;
use std::ops::ControlFlow;

use boxbase_formats::index::Lookup;
use boxbase_formats::table;
use boxbase_game::Position;
use boxbase_generator::{Build, BuildOptions, Error, OptionError, Progress, Warning};
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use crate::support::*;

/// Empty, transposed, penalised, symmetric and asymmetric roots, and one with loops and long chains.
const ROOTS: [&str; 8] = [
    "1x1",
    "2x2",
    "3x2",
    "1x6@-2",
    "3x3/0,2,9,11,12,15",
    "3x3/1,10,16,19",
    "3x3/0,4,13,18,22",
    "2x4/0,1,8,9,12,14",
];

#[test]
fn every_state_down_to_the_depth_has_its_value_and_no_deeper_one_is_covered() {
    for root in ROOTS {
        let root_grade = root.parse::<Position>().unwrap().peel().quiet.grade();
        let mut previous_state_count = 0;
        for depth in BTreeSet::from([0, 1, root_grade / 2, root_grade - 1]) {
            let table = build_table(root, with_depth(depth));
            assert_eq!(table.index().depth(), Some(depth), "{root}");
            let state_count = check_all_states(&table).unwrap().unwrap();
            assert!(state_count > previous_state_count, "{root}");
            previous_state_count = state_count;

            let mut position = table.index().root;
            while let Some(line) = position.moves().last() {
                position = position.with_line_drawn(line);
                let is_within_depth = position.peel().quiet.grade() + depth >= root_grade;
                let is_refused = matches!(table.value(&position), Err(table::Error::NotCovered(_)));
                assert_eq!(table.covers(&position), is_within_depth);
                assert_eq!(is_refused, !is_within_depth);
            }
        }
    }
}

#[test]
fn tables_with_many_tiles_and_pages_agree_with_the_whole_table() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for (root, depth) in [("3x4", 9), ("2x6", 7), ("4x4/0,3,16,19,20,24,35,39", 6)] {
        let whole = build_table(root, with_keep_every(1));
        let opening = build_table(root, with_depth(depth));
        let lines: Vec<_> = whole.index().root.moves().collect();
        let mut positions = vec![whole.index().root; 20_000];
        for position in &mut positions {
            for _ in 0..depth {
                *position = position.with_line_drawn(*lines.choose(&mut rng).unwrap());
            }
        }
        assert!(
            opening.values(&positions).unwrap() == whole.values(&positions).unwrap(),
            "{root}"
        );
    }
}

#[test]
fn the_bytes_do_not_depend_on_threads_or_memory() {
    for root in ["3x4", "4x4/0,5,22,37"] {
        let expected = build_bytes(root, with_threads(1, with_depth(5)));
        let options = with_minimum_memory(root, with_threads(3, with_depth(5)));
        assert!(build_bytes(root, options) == expected, "{root}");
    }
}

#[test]
fn grades_are_copied_from_a_deeper_or_whole_table_with_the_same_bytes() {
    let expected_tables = [4, 5].map(|depth| (depth, build_bytes("3x4", with_depth(depth))));
    for source in [
        with_depth(7),
        with_keep_every(1),
        with_keep_every(3),
        with_keep_every(4),
    ] {
        let directory = tempfile::tempdir().unwrap();
        let source_build = create_build("3x4", directory.path(), source);
        let source_bytes = run_to_end(&source_build);
        for (depth, expected) in &expected_tables {
            let build = create_build("3x4", directory.path(), with_depth(*depth));
            assert!(build.cost().written < 200_000, "{source:?}");
            let mut first_progress = None;
            let result = build.run(|progress| {
                first_progress.get_or_insert(progress);
                ControlFlow::Continue(())
            });
            // Either a few pages are encoded with no sweep, or the sweep starts near its end.
            assert_matches!(
                first_progress,
                Some(Progress { done, total }) if total < 100 || 3 * done > total
            );
            assert!(
                fs::read(result.unwrap().path).unwrap() == *expected,
                "{source:?}"
            );
        }
        assert_eq!(list_names(directory.path()).len(), 3);
        assert!(run_to_end(&source_build) == source_bytes);
    }
}

#[test]
fn a_damaged_source_table_is_reported_and_skipped() {
    let expected = build_bytes("3x3", with_depth(8));
    for source in [with_depth(9), with_keep_every(1), with_keep_every(2)] {
        let directory = tempfile::tempdir().unwrap();
        let source_path = try_run(&create_build("3x3", directory.path(), source))
            .unwrap()
            .path;
        modify_file(&source_path, |bytes| {
            for offset in (bytes.len() / 3..bytes.len() * 9 / 10).step_by(50) {
                bytes[offset] ^= 1;
            }
        });
        let (build, warnings) =
            collect_warnings(create_build("3x3", directory.path(), with_depth(8)));
        assert!(run_to_end(&build) == expected);
        assert_matches!(warnings.try_recv(), Ok(Warning::UnusableSourceTable { .. }));
    }
}

#[test]
fn an_interrupted_build_resumes_from_its_last_checkpoint() {
    let directory = tempfile::tempdir().unwrap();
    let build = create_build("3x4", directory.path(), with_depth(3));
    assert_eq!(run_until(&build, 10), 0);
    let work_directory = directory.path().join("3x4-depth3.work");
    assert_eq!(list_names(&work_directory), ["lock", "table.partial"]);
    run_until(&build, 70);
    assert!(run_until(&build, 99) >= 30);
    assert!(run_to_end(&build) == build_bytes("3x4", with_depth(3)));
    assert_eq!(list_names(directory.path()), ["3x4-depth3.bbt"]);
}

#[test]
fn a_depth_that_reaches_the_end_gives_the_whole_table() {
    assert!(build_bytes("2x2", with_depth(8)) == build_bytes("2x2", with_keep_every(1)));
}

#[test]
fn an_opening_table_cannot_be_thin() {
    let options = BuildOptions {
        depth: Some(2),
        ..with_keep_every(2)
    };
    assert_matches!(
        Build::new(&"2x2".parse().unwrap(), "".as_ref(), options),
        Err(Error::Option(OptionError::ThinOpening))
    );
}

#[test]
fn the_size_grows_with_the_depth_and_is_near_its_estimate() {
    for (depth, max_size) in [(2, 1_500), (4, 8_000), (7, 120_000)] {
        let directory = tempfile::tempdir().unwrap();
        let build = create_build("3x4", directory.path(), with_depth(depth));
        let estimate = build.cost().table_size;
        let size = run_to_end(&build).len() as u64;
        assert!(size < max_size, "depth {depth}: {size}");
        assert!(
            (size / 2..3 * size).contains(&estimate),
            "depth {depth}: {size}, {estimate}"
        );
    }
}
