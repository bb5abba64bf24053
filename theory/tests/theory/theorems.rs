//! Known values of endgames of separate chains and loops, each checked on a board and as a graph.

use std::collections::HashMap;

use boxbase_game::{Board, Graph, Line, Position, Square};
use boxbase_query::{Budget, Tablebase};
use boxbase_theory::{NimValue, Parity, compute_nimstring, explain, solve_coins};
use rand::RngExt;

use self::Part::{Chain, Loop};
use crate::create_rng;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Part {
    Chain(usize),
    Loop(usize),
}

/// Lays out `parts` on 12x12. Up to four loops, each two boxes wide, are in the interior. Chains run
/// consecutively along the border, except that a first chain of even length extends down from the top edge to
/// save space.
fn build_position(parts: &[Part]) -> Position {
    let board = Board::new(12, 12).unwrap();
    let sides = |(row, column): (usize, usize)| board.get_sides(Square((12 * row + column) as u8));
    let between = |a, b| {
        sides(a)
            .into_iter()
            .find(|line| sides(b).contains(line))
            .unwrap()
    };
    let outer = |cell| {
        sides(cell)
            .into_iter()
            .find(|&line| board.get_adjacent_squares(line).count() == 1)
            .unwrap()
    };
    let build_u_shape = |top: usize, left: usize, size: usize| {
        let rows = top..top + size / 2;
        rows.clone()
            .map(|row| (row, left))
            .chain(rows.rev().map(|row| (row, left + 1)))
            .collect::<Vec<_>>()
    };
    let right_side = (3..11)
        .map(|column| (0, column))
        .chain((0..11).map(|row| (row, 11)));
    let mut border = right_side
        .chain((1..12).rev().map(|column| (11, column)))
        .chain((0..12).rev().map(|row| (row, 0)));
    let mut loop_columns = [3, 5, 7, 9].into_iter();

    let mut open: Vec<Line> = Vec::new();
    for (index, &part) in parts.iter().enumerate() {
        let path = match part {
            Chain(size) if index == 0 && size % 2 == 0 => build_u_shape(0, 1, size),
            Chain(size) => (0..size).map(|_| border.next().unwrap()).collect(),
            Loop(size) => build_u_shape(1, loop_columns.next().unwrap(), size),
        };
        open.extend(path.windows(2).map(|pair| between(pair[0], pair[1])));
        match (part, path[0], path[path.len() - 1]) {
            (Chain(_), first, last) => open.extend([outer(first), outer(last)]),
            (Loop(_), first, last) => open.push(between(first, last)),
        }
    }
    Position::new(board, open.into_iter().collect())
}

#[track_caller]
fn assert_value(parts: &[Part], value: i16) {
    let position = build_position(parts);
    assert_eq!(
        Tablebase::default().value(&position).unwrap().0,
        value,
        "on the board: {parts:?}"
    );
    assert_eq!(
        solve_coins(&Graph::from(&position), Budget::default())
            .unwrap()
            .value
            .0,
        value,
        "as a graph: {parts:?}"
    );
}

#[test]
fn two_long_chains_are_worth_4_less_their_boxes() {
    for size in 3..=20 {
        assert_value(&[Chain(size); 2], 4 - 2 * size as i16);
    }
}

#[test]
fn two_loops_of_four_are_a_tie() {
    assert_value(&[Loop(4); 2], 0);
}

#[test]
fn each_chain_of_three_reduces_the_value_of_a_chain_of_ten() {
    for (count, value) in [-10, -9, -8, -7, -6, -5, -4, -3, -2, -1, -2, -1, -2]
        .into_iter()
        .enumerate()
    {
        assert_value(&[vec![Chain(10)], vec![Chain(3); count]].concat(), value);
    }
}

#[test]
fn chains_of_two_only_pass_the_move() {
    for count in 0..=12 {
        assert_value(
            &[vec![Chain(3)], vec![Chain(2); count]].concat(),
            if count % 2 == 0 { -3 } else { 1 },
        );
    }
}

/// Returns the net gain of the player in control, by Berlekamp's recursion.
fn compute_controlled_value(parts: &[Part], cache: &mut HashMap<Vec<Part>, i16>) -> i16 {
    if !cache.contains_key(parts) {
        let after_opening = |index: usize| {
            let (size, declined_count) = match parts[index] {
                Chain(size) => (size as i16, 2),
                Loop(size) => (size as i16, 4),
            };
            let rest =
                compute_controlled_value(&[&parts[..index], &parts[index + 1..]].concat(), cache);
            size - declined_count + (rest - declined_count).abs()
        };
        let value = (0..parts.len()).map(after_opening).min().unwrap_or(0);
        cache.insert(parts.to_vec(), value);
    }
    cache[parts]
}

#[test]
fn random_long_chains_and_loops_follow_the_recursion() {
    let mut rng = create_rng(6);
    for _ in 0..200 {
        let chains = rng.random_range(0..=6);
        let loops = rng.random_range(0..=4);
        let max_length = rng.random_range(3..=7);
        let mut parts: Vec<_> = (0..chains)
            .map(|_| Chain(rng.random_range(3..=max_length)))
            .collect();
        parts.extend((0..loops).map(|_| Loop(2 * rng.random_range(2..=max_length))));
        assert_value(
            &parts,
            -compute_controlled_value(&parts, &mut HashMap::new()),
        );

        let actual = explain(&build_position(&parts));
        assert_eq!((actual.chains.len(), actual.loops.len()), (chains, loops));
        // Nothing is left but to open one of them, so the opponent has won the fight for control.
        assert_eq!(
            actual.long_chains_wanted.opponent,
            if chains % 2 == 0 {
                Parity::Even
            } else {
                Parity::Odd
            }
        );
    }
}

#[test]
fn a_long_chain_or_a_loop_is_0_in_nimstring() {
    for part in (3..=20)
        .map(Chain)
        .chain((2..=10).map(|half| Loop(2 * half)))
    {
        let actual = compute_nimstring(&build_position(&[part])).unwrap();
        assert_eq!(actual.value, NimValue::Star(0), "{part:?}");
        for candidate in &actual.moves {
            assert_eq!((candidate.value, candidate.wins), (NimValue::Loony, false));
        }
    }
}
