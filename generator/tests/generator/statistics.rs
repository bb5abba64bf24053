//! Position counts, from a table and from a solve, equal a brute-force count.

use std::assert_matches;
use std::collections::BTreeMap;
use std::ops::ControlFlow;

use boxbase_game::Position;
use boxbase_solver::Error;
use boxbase_solver::plain::PlainSweep;
use boxbase_solver::statistics::{self, PositionCount};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::*;
use crate::values::{generate_roots, list_small_boards};

/// Tests every subset of the open lines of `root`, with the plain sweep's values.
fn count_by_brute_force(root: &Position) -> Vec<PositionCount> {
    let board = root.board();
    let sweep = PlainSweep::new(root).unwrap();
    let lines: Vec<_> = root.moves().collect();
    // For each box, the bits of its sides among `lines`.
    let side_masks: Vec<usize> = board
        .squares()
        .map(|square| {
            let sides = board.get_sides(square);
            let bits = (0..lines.len()).filter(|&bit| sides.contains(&lines[bit]));
            bits.map(|bit| 1 << bit).sum()
        })
        .collect();

    let mut counts = BTreeMap::new();
    for subset in 0..1usize << lines.len() {
        if side_masks
            .iter()
            .any(|mask| (subset & mask).is_power_of_two())
        {
            continue;
        }
        let open_bits = (0..lines.len()).filter(|bit| subset >> bit & 1 == 1);
        let position = root.restrict_to(&open_bits.map(|bit| lines[bit]).collect());
        let lines_drawn = board.line_count() - subset.count_ones() as usize;
        let boxes_taken = side_masks.iter().filter(|&mask| subset & mask == 0).count();
        let value = sweep.get_value(&position).unwrap();
        *counts.entry((lines_drawn, boxes_taken, value)).or_default() += 1;
    }
    let to_row = |((lines_drawn, boxes_taken, value), count)| PositionCount {
        lines_drawn,
        boxes_taken,
        value,
        count,
    };
    counts.into_iter().map(to_row).collect()
}

fn count_by_solving(root: &Position) -> Vec<PositionCount> {
    statistics::count_by_solving(root, u64::MAX, |_| ControlFlow::Continue(())).unwrap()
}

fn count_in_table(root: &Position) -> Vec<PositionCount> {
    let table = build_table(&root.to_string(), with_keep_every(1));
    let result = statistics::count_in_table(&table, |_| ControlFlow::Continue(()));
    result.unwrap().unwrap()
}

#[test]
fn every_board_up_to_24_lines_and_special_roots_equal_the_brute_force_count() {
    let special_roots = [
        "2x3@-1",
        "2x3@-100",
        "3x3-icelandic",
        "4x4-swedish",
        "3x3/0,2,9,11,12,15",
        "2x4/0,1,8,9,12,14",
        "1x1:1110",
        "1x1:1111",
    ];
    let special_roots = special_roots.map(|root| root.parse().unwrap());
    for root in list_small_boards()
        .map(Position::empty)
        .chain(special_roots)
    {
        let expected = count_by_brute_force(&root);
        assert_eq!(count_by_solving(&root), expected, "{root}");
        assert_eq!(count_in_table(&root), expected, "{root}");
    }
}

/// These roots have blocks of many tiles. A table and a solve order their classes differently, and
/// the two orientations of a board have different cuts.
#[test]
fn larger_boards_give_the_same_counts_from_any_source_and_orientation() {
    for (root, transposed_root) in [
        ("3x4", "4x3"),
        ("2x6", "6x2"),
        ("4x4/0,3,16,19", "4x4/20,24,35,39"),
    ] {
        let expected = count_by_solving(&root.parse().unwrap());
        assert_eq!(
            count_in_table(&transposed_root.parse().unwrap()),
            expected,
            "{root}"
        );
    }
}

#[test]
fn a_table_that_lacks_grades_gives_no_counts_and_counting_can_be_cancelled() {
    for options in [with_keep_every(2), with_depth(3)] {
        let table = build_table("2x2", options);
        let result = statistics::count_in_table(&table, |_| ControlFlow::Continue(()));
        assert_matches!(result, Ok(None));
    }
    let table = build_table("2x2", with_keep_every(1));
    let result = statistics::count_in_table(&table, |_| ControlFlow::Break(()));
    assert_matches!(result, Err(Error::Interrupted));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn rooted_symmetric_and_penalised_positions_equal_the_brute_force_count(root in generate_roots(18)) {
        prop_assert_eq!(count_by_solving(&root), count_by_brute_force(&root));
    }
}
