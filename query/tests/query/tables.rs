//! Tables in directories: finding them, and surviving their damage.

use std::assert_matches;
use std::fs::{self, File};
use std::path::Path;

use boxbase_query::{Error, Fault, OpenOptions, SourceKind, SourceName, Tablebase};
use tempfile::TempDir;

use crate::{build_table, parse_position, play_random_game, play_random_games, record_failures};

fn truncate_file(path: &Path, length: u64) {
    let file = File::options().write(true).open(path).unwrap();
    file.set_len(length).unwrap();
}

/// Zeroes a tenth of the file, in its tiles.
fn damage_tiles(path: &Path) {
    let mut bytes = fs::read(path).unwrap();
    let length = bytes.len();
    bytes[length * 6 / 10..length * 7 / 10].fill(0);
    fs::write(path, bytes).unwrap();
}

fn open_directories(directories: &[&TempDir]) -> Tablebase {
    let locations = directories.iter().map(|directory| directory.path().into());
    Tablebase::open_with(&Vec::from_iter(locations), &OpenOptions::default()).unwrap()
}

#[test]
fn a_table_that_is_built_later_answers_and_is_counted() {
    let directory = TempDir::new().unwrap();
    let tablebase = Tablebase::open(directory.path()).unwrap();
    let get_source = |text| tablebase.answer(&parse_position(text)).unwrap().source;
    assert_eq!(get_source("2x2"), SourceName::Solved);
    assert_eq!(get_source("2x2/0"), SourceName::Solved);
    build_table("2x3", directory.path());
    assert_eq!(get_source("3x2"), "2x3.bbt");
    assert_eq!(get_source("4x4"), "4x4-depth5.bbt");

    let counters = tablebase.counters();
    let expected = [
        (SourceKind::Directory, 1),
        (SourceKind::Remote, 0),
        (SourceKind::BuiltIn, 1),
        (SourceKind::Solve, 2),
    ];
    assert_eq!(counters.answers, expected);
    assert_eq!(counters.solve_cache_hits, 1);
    assert_eq!(counters.table_errors, 0);
}

#[test]
fn directories_are_searched_in_order() {
    let first = TempDir::new().unwrap();
    let second = TempDir::new().unwrap();
    let path = build_table("2x2", second.path());
    fs::copy(path, first.path().join("renamed.bbt")).unwrap();
    build_table("1x3", second.path());
    let tablebase = open_directories(&[&first, &second]);
    let get_source = |text| tablebase.answer(&parse_position(text)).unwrap().source;
    assert_eq!(get_source("2x2"), "renamed.bbt");
    assert_eq!(get_source("1x3"), "1x3.bbt");
    assert_eq!(tablebase.tables().len(), 3);
}

#[test]
fn a_half_copied_table_is_reported_once_and_a_solve_answers() {
    let directory = TempDir::new().unwrap();
    let path = build_table("3x3", directory.path());
    let bytes = fs::read(&path).unwrap();
    truncate_file(&path, bytes.len() as u64 / 2);
    let root = parse_position("3x3");
    let tablebase = Tablebase::open(directory.path()).unwrap();
    let failures = record_failures(&tablebase);

    let result = tablebase.clone().with_budget_seconds(0.0).value(&root);
    assert_matches!(result, Err(Error::Table(failure)) if failure.path == path);
    assert_eq!(tablebase.answer(&root).unwrap().source, SourceName::Solved);
    assert!(!tablebase.has_whole_table(&root));
    assert_matches!(&failures.lock()[..], [failure] if failure.fault == Fault::Truncated);
    assert_eq!(tablebase.failures(), *failures.lock());

    fs::write(&path, bytes).unwrap();
    tablebase.refresh().unwrap();
    assert!(tablebase.has_whole_table(&root));
    assert_eq!(tablebase.failures(), []);
}

#[test]
fn a_table_that_is_truncated_while_open_is_named_if_nothing_else_answers() {
    let directory = TempDir::new().unwrap();
    let path = build_table("3x3", directory.path());
    let tablebase = open_directories(&[&directory]).with_budget_seconds(0.0);
    let positions = play_random_game("3x3", 0);
    tablebase.value(&positions[0]).unwrap();
    truncate_file(&path, 100);
    for result in tablebase.values(&positions) {
        let Err(Error::Table(failure)) = result else {
            panic!("expected a table error, got {result:?}");
        };
        assert_eq!(failure.path, path);
        assert_eq!(failure.fault, Fault::Truncated);
    }
}

#[test]
fn a_damaged_tile_fails_only_the_positions_in_it() {
    let directory = TempDir::new().unwrap();
    damage_tiles(&build_table("3x3", directory.path()));
    let positions = play_random_games("3x3", 40);
    let tablebase = open_directories(&[&directory]).with_budget_seconds(0.0);
    let expected_values = Tablebase::default().values(&positions);
    let mut failure_count = 0;
    for (result, expected) in tablebase
        .values(&positions)
        .into_iter()
        .zip(expected_values)
    {
        match result {
            Err(Error::Table(_)) => failure_count += 1,
            result => assert_eq!(result.unwrap(), expected.unwrap()),
        }
    }
    assert!((1..positions.len() / 2).contains(&failure_count));
}

#[test]
fn the_next_table_or_a_solve_replaces_a_damaged_tile() {
    let damaged = TempDir::new().unwrap();
    let backup = TempDir::new().unwrap();
    let path = build_table("3x3", damaged.path());
    fs::copy(&path, backup.path().join("3x3-backup.bbt")).unwrap();
    damage_tiles(&path);
    let positions = play_random_games("3x3", 10);
    let reference = Tablebase::open(backup.path()).unwrap();
    let with_backup = open_directories(&[&damaged, &backup]).with_budget_seconds(0.0);
    for tablebase in [with_backup, open_directories(&[&damaged])] {
        let failures = record_failures(&tablebase);
        let answers = tablebase.answers(&positions);
        let best_lines = tablebase.best_lines(&positions);
        for ((position, answer), best_line) in positions.iter().zip(answers).zip(best_lines) {
            let expected_moves = reference.answer(position).unwrap().moves;
            assert_eq!(answer.unwrap().moves, expected_moves);
            assert_eq!(tablebase.answer(position).unwrap().moves, expected_moves);
            let expected_line = reference.best_line(position).unwrap();
            assert_eq!(best_line.unwrap().moves, expected_line.moves);
        }
        assert_matches!(&failures.lock()[..], [failure] if failure.path == path);
        tablebase.refresh().unwrap();
        assert_matches!(tablebase.tables()[0], (_, Err(_)));
        assert!(tablebase.counters().table_errors > 0);
    }
}

#[test]
fn a_review_with_a_damaged_table_equals_one_without_it() {
    let directory = TempDir::new().unwrap();
    fs::write(directory.path().join("3x3.bbt"), "").unwrap();
    let game = "3x3/0,5,9,13,20,2,7,17,22,1".parse().unwrap();
    let budget = Tablebase::default().estimate(&parse_position("3x3/0,5,9,13,20,2,7"));
    let seconds = budget.unwrap().seconds;
    let review = |tablebase: Tablebase| tablebase.with_budget_seconds(seconds).review(&game);
    let expected = review(Tablebase::default()).unwrap();
    assert_matches!(expected.unjudged, 1..10);
    assert_eq!(review(open_directories(&[&directory])).unwrap(), expected);
}

#[test]
fn a_directory_that_becomes_unlistable_is_reported_and_skipped() {
    let parent = TempDir::new().unwrap();
    let path = parent.path().join("tables");
    let tablebase = Tablebase::open(&path).unwrap();
    let failures = record_failures(&tablebase);
    fs::write(&path, "not a directory").unwrap();
    assert_matches!(tablebase.value(&parse_position("1x1")), Ok(_));
    assert_matches!(&failures.lock()[..], [failure] if failure.path == path);
    assert_matches!(tablebase.refresh(), Err(Error::Table(_)));
}

#[test]
fn a_hidden_file_is_not_a_table() {
    let directory = TempDir::new().unwrap();
    fs::write(directory.path().join("._3x4.bbt"), "Mac OS X").unwrap();
    assert_eq!(Tablebase::open(directory.path()).unwrap().tables(), []);
}

#[test]
fn a_mapped_table_gives_the_same_answers() {
    let directory = TempDir::new().unwrap();
    build_table("3x3", directory.path());
    let unmapped = Tablebase::open(directory.path()).unwrap();
    let mapped = Tablebase::open_mapped(directory.path()).unwrap();
    for position in play_random_game("3x3", 0) {
        let expected = unmapped.answer(&position).unwrap();
        assert_eq!(mapped.answer(&position).unwrap(), expected);
    }
}
