//! Tests of the theory crate, and the position generators that they share.

mod analyses;
mod brute_force;
mod control;
mod explanations;
mod first_loony;
mod graphs;
mod nimstring;
mod penalties;
mod theorems;

use boxbase_game::{Board, Game, Line, Position, Square};
use boxbase_query::notation::Record;
use boxbase_query::{Budget, Tablebase};
use boxbase_theory::{Analysis, analyse};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn create_rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

/// Generates a position on a small board with at most `max_count` open lines.
fn generate_position(rng: &mut ChaCha8Rng, max_count: usize) -> Position {
    let board = Board::new(rng.random_range(1..=3), rng.random_range(1..=4)).unwrap();
    let mut lines: Vec<_> = board.lines().iter().collect();
    lines.shuffle(rng);
    lines.truncate(rng.random_range(max_count / 2..=max_count));
    Position::new(board, lines.into_iter().collect())
}

/// The positions of a file of cases.
fn parse_positions(cases: &str) -> impl Iterator<Item = Position> {
    cases
        .lines()
        .map(|row| row.split('\t').next().unwrap().parse().unwrap())
}

/// 12x12, tiled with 36 loops of four boxes.
fn build_four_box_loops() -> Position {
    let board = Board::new(12, 12).unwrap();
    let tile = |square: Square| (square.index() / 24, square.index() % 12 / 2);
    let is_in_tile = |&line: &Line| matches!(board.get_adjacent_squares(line).map(tile).collect::<Vec<_>>()[..], [a, b] if a == b);
    Position::new(board, board.lines().iter().filter(is_in_tile).collect())
}

fn analyse_game(game: Game) -> Analysis {
    analyse(
        &Tablebase::default(),
        &Record::from(game),
        Budget::default(),
    )
    .unwrap()
}

/// Returns the position of the published case whose row contains `words`.
fn find_published_position(words: &str) -> Position {
    let row = include_str!("../../../data/cases/published.tsv")
        .lines()
        .find(|row| row.contains(words))
        .unwrap();
    row.split('\t').next().unwrap().parse().unwrap()
}
