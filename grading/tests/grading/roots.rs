//! Tests of samples with several positions per root.

use std::assert_matches;
use std::collections::HashSet;
use std::ops::{ControlFlow, RangeInclusive};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use boxbase_game::Game;
use boxbase_grading::{Error, LabelledPosition, Sampler, Split};
use boxbase_query::{Budget, Progress, Tablebase};

use crate::{TABLEBASE, create_sampler};

fn create_root_sampler(
    board: &str,
    open_lines: RangeInclusive<usize>,
    positions_per_root: usize,
    count: usize,
) -> Sampler {
    Sampler {
        open_lines,
        positions_per_root: Some(positions_per_root),
        ..create_sampler(board, count)
    }
}

fn count_root_open_lines(row: &LabelledPosition) -> usize {
    row.root.unwrap().open_lines().len()
}

#[test]
fn each_root_has_its_number_of_distinct_descendants_in_the_range() {
    // A root with 22 open lines has 231 descendants with 20, which is the first count above twice 50.
    for (open_lines, expected_root_lines) in [(1..=26, 26), (20..=20, 22), (1..=2, 14)] {
        let sampler = create_root_sampler("5x5", open_lines.clone(), 50, 500);
        let rows = sampler.sample(&TABLEBASE).unwrap();
        assert_eq!(
            HashSet::<_>::from_iter(rows.iter().map(|row| row.root)).len(),
            10
        );
        for group in rows.chunks(50) {
            assert_eq!(
                HashSet::<_>::from_iter(group.iter().map(|row| row.position)).len(),
                50
            );
            for row in group {
                assert_eq!(row.root, group[0].root);
                assert_eq!(count_root_open_lines(row), expected_root_lines);
                assert!(row.root.unwrap().can_reach(&row.position));
                assert!(open_lines.contains(&row.moves.len()));
            }
        }
    }
}

#[test]
fn roots_and_positions_both_belong_to_the_split() {
    for split in [Split::Train, Split::Test] {
        let sampler = Sampler {
            split: Some(split),
            positions_per_root: Some(20),
            ..Sampler::with_score(&"3x3".parse().unwrap(), 400).unwrap()
        };
        let rows = sampler.sample(&TABLEBASE).unwrap();
        assert_eq!(
            HashSet::<_>::from_iter(rows.iter().map(|row| row.root)).len(),
            20
        );
        for row in rows {
            assert_eq!(Split::from_position(&row.position), split);
            assert_eq!(Split::from_position(&row.root.unwrap()), split);
            assert!(Game::from_standing(row.position, row.standing.unwrap()).is_ok());
        }
    }
}

#[test]
fn without_an_upper_bound_roots_are_as_early_as_the_budget_reaches() {
    let sampler = create_root_sampler("5x5", 1..=usize::MAX, 10, 40);
    let sum_root_open_lines = |seconds| -> usize {
        let tablebase = Tablebase::default().with_budget(Budget::of_seconds(seconds));
        sampler
            .sample(&tablebase)
            .unwrap()
            .iter()
            .map(count_root_open_lines)
            .sum()
    };
    let with_small_budget = sum_root_open_lines(0.01);
    assert_matches!(with_small_budget / 40, 28..50);
    assert!(sum_root_open_lines(0.1) > with_small_budget);
}

#[test]
fn the_estimate_follows_the_number_of_solves() {
    let solve_reports = Arc::new(AtomicUsize::new(0));
    let counter = solve_reports.clone();
    let tablebase = Tablebase::default().with_supervisor(move |_: Progress| {
        counter.fetch_add(1, Ordering::Relaxed);
        ControlFlow::Continue(())
    });
    let with_roots = create_root_sampler("5x5", 40..=42, 400, 40_000);
    let without_roots = Sampler {
        positions_per_root: None,
        ..with_roots.clone()
    };
    let ratio = without_roots.estimate_seconds(&tablebase).unwrap()
        / with_roots.estimate_seconds(&tablebase).unwrap();
    assert_matches!(ratio, 50.0..400.0);
    assert_eq!(solve_reports.load(Ordering::Relaxed), 0);
}

#[test]
fn impossible_numbers_of_positions_per_root_are_refused() {
    for count in [0, Sampler::MAX_POSITIONS_PER_ROOT + 1] {
        let sampler = create_root_sampler("2x2", 1..=12, count, 1);
        assert_matches!(
            sampler.sample(&TABLEBASE),
            Err(Error::PositionsPerRoot { .. })
        );
    }
    let sampler = create_root_sampler("1x1", 1..=4, 100, 100);
    assert_matches!(
        sampler.sample(&TABLEBASE),
        Err(Error::TooFewPositions { found: 15, .. })
    );
}
