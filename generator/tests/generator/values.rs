//! The values of tables and solves equal the plain sweep's, or obey its recurrence.

use std::ops::ControlFlow;

use boxbase_formats::index::Lookup;
use boxbase_game::{Board, Line, Penalty, Position, Symmetry, Value};
use boxbase_generator::BuildOptions;
use boxbase_solver::plain::PlainSweep;
use boxbase_solver::{SimdLevel, Solution, SolveOptions};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use crate::support::*;

/// Lists every board with at most 24 lines, in both orientations.
pub fn list_small_boards() -> impl Iterator<Item = Board> {
    (1..=12)
        .flat_map(|rows| (1..=12).map(move |columns| Board::new(rows, columns).unwrap()))
        .filter(|board| board.line_count() <= 24)
}

#[test]
fn every_state_of_every_board_up_to_24_lines_equals_the_plain_sweep_at_every_simd_level() {
    for board in list_small_boards() {
        let mut tables = Vec::new();
        for vectors in SimdLevel::list_available() {
            let options = BuildOptions {
                vectors,
                ..BuildOptions::default()
            };
            tables.push(build_bytes(&board.to_string(), options));
        }
        tables.dedup();
        assert_eq!(tables.len(), 1, "{board}");
        let state_count = check_all_states(&open_table(tables.remove(0))).unwrap();
        assert_eq!(state_count, Some(1 << board.line_count()));
    }
}

#[test]
fn thin_tables_and_penalties_are_exact() {
    for (root, keep_every) in [
        ("2x3", 2),
        ("2x3", 3),
        ("3x2", 4),
        ("2x3@-1", 1),
        ("2x3@-100", 2),
        ("3x3:111000000111100110011001", 3),
    ] {
        let table = build_table(root, with_keep_every(keep_every));
        assert!(check_all_states(&table).unwrap().is_some());
    }
    let thin = build_table("3x4", with_keep_every(3));
    assert!(thin.size() < build_table("3x4", with_keep_every(1)).size() / 2);
    verify_table(&thin, with_samples(300)).unwrap();
}

#[test]
fn a_table_answers_only_its_own_board_and_penalty() {
    let table = build_table("2x3@-2", with_keep_every(1));
    assert!(table.covers(&"3x2@-2".parse().unwrap()));
    for position in ["2x3", "2x3@-1", "2x2@-2"] {
        assert!(
            table.value(&position.parse().unwrap()).is_err(),
            "{position}"
        );
    }
}

#[test]
fn values_beyond_a_signed_byte_are_exact() {
    // The position is a single chain through all 144 boxes.
    let board = Board::new(12, 12).unwrap();
    let row_links = board
        .squares()
        .filter(|square| square.index() % 12 > 0)
        .map(|square| board.get_sides(square)[2]);
    let column_links = (0..=12).map(|row| Line(12 * row + if row % 2 == 0 { 0 } else { 11 }));
    let chain = Position::new(board, row_links.chain(column_links).collect());
    let solve = |root: &Position| Solution::new(root).unwrap().value(root).unwrap();
    assert_eq!(solve(&chain), Value(-144));
    // With this penalty, the opponent declines the last two boxes.
    assert_eq!(
        solve(&chain.with_penalty(Penalty::new(-100).unwrap())),
        Value(-240)
    );
}

/// Generates roots with at most `max_open_lines` open lines. They have few capturable boxes, so
/// peeling removes little, and some are symmetric or penalised.
pub fn generate_roots(max_open_lines: usize) -> impl Strategy<Value = Position> {
    let line_order = Just((0..312u16).collect::<Vec<_>>()).prop_shuffle();
    let penalty = prop_oneof![Just(0), -9..0i64];
    let parameters = (
        1..=6usize,
        1..=6usize,
        line_order,
        0..8usize,
        penalty,
        0..3usize,
    );
    parameters.prop_map(
        move |(rows, columns, line_order, symmetry, penalty, unpeeled_count)| {
            let board = Board::new(rows, columns).unwrap();
            let symmetry = Symmetry::ALL[symmetry];
            let mut root = Position::empty(board).with_penalty(Penalty::new(penalty).unwrap());
            let lines = line_order.into_iter().map(Line);
            for line in lines.filter(|line| board.lines().contains(*line)) {
                if root.open_lines().len() <= max_open_lines {
                    break;
                }
                root = root.with_line_drawn(line);
                if symmetry.map_board(board) == board {
                    root = root.with_line_drawn(symmetry.map_line(board, line));
                }
                if root.open_lines().len() > max_open_lines + unpeeled_count {
                    root = root.peel().quiet;
                }
            }
            root
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn rooted_solves_equal_the_plain_sweep(
        root in generate_roots(20),
        level_index in 0..4usize,
        symmetry in 0..8usize,
    ) {
        let levels = SimdLevel::list_available();
        let options = SolveOptions {
            simd_level: levels[level_index % levels.len()],
            ..SolveOptions::default()
        };
        let solution = Solution::solve(&root, options, |_| ControlFlow::Continue(())).unwrap();
        let sweep = PlainSweep::new(&root).unwrap();
        for state in (0..sweep.state_count()).rev().step_by(97) {
            let (position, _) = sweep.get_state(state);
            for position in [position, position.peel().quiet] {
                let image = Symmetry::ALL[symmetry].map_position(&position);
                prop_assert_eq!(solution.value(&image).ok(), sweep.get_value(&position));
            }
        }
    }

    #[test]
    fn rooted_solves_too_large_for_the_plain_sweep_obey_the_recurrence(
        mut root in generate_roots(38),
        seed: u64,
    ) {
        if root.grade() > 14 {
            root = root.restrict_to(&root.moves().skip(8).collect());
        }
        let solution = Solution::new(&root).unwrap();
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        for _ in 0..20 {
            let mut position = root;
            while !position.is_over() {
                let children = Vec::from_iter(position.moves().map(|line| position.with_line_drawn(line)));
                let moves = position.moves().zip(solution.values(&children).unwrap());
                let best_value = moves
                    .map(|(line, value)| Value::from_move(position.count_boxes_completed_by(line), value))
                    .max();
                prop_assert_eq!(solution.value(&position).ok(), best_value, "{}", position);
                position = children.choose(&mut rng).unwrap().peel().quiet;
            }
        }
    }
}
