//! Checks Wilson's recurrence on random positions: a position's value is that of its best move.

use boxbase_formats::index::{Index, Lookup};
use boxbase_formats::table::Table;
use boxbase_game::{Position, Value};
use boxbase_solver::Monitor;
use rand::seq::IteratorRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::VerifyOptions;
use super::comparison::{check_chunks, compare_values};
use crate::error::Error;

/// The number of positions that are looked up in one call, together with their children.
const CHUNK_SIZE: usize = 1 << 8;
/// The chunk size for an opening table. Its pages are slow to decode, so more positions share them.
const OPENING_CHUNK_SIZE: usize = 1 << 11;

/// Checks `options.samples` positions and returns their number, which is 0 if the table has no
/// position together with its children. Half of the positions are quiet.
pub fn check_samples(
    table: &Table,
    options: &VerifyOptions,
    monitor: &Monitor<'_>,
) -> Result<usize, Error> {
    let index = table.index();
    let chunk_size = match index.depth() {
        Some(0) => return Ok(0),
        Some(_) => OPENING_CHUNK_SIZE,
        None => CHUNK_SIZE,
    };
    check_chunks(options.samples.div_ceil(chunk_size), monitor, |chunk| {
        let mut rng = ChaCha8Rng::seed_from_u64(options.seed);
        rng.set_stream(chunk as u64);
        let mut positions = Vec::new();
        for sample in (chunk * chunk_size..options.samples).take(chunk_size) {
            let position = sample_position(index, &mut rng);
            positions.push(match sample % 2 {
                0 => position,
                _ => position.peel().quiet,
            });
        }
        check_recurrence(table, &positions)
    })?;
    Ok(options.samples)
}

fn check_recurrence(table: &Table, positions: &[Position]) -> Result<(), Error> {
    let children: Vec<_> = positions.iter().flat_map(iter_children).collect();
    let mut child_values = table.values(&children)?.into_iter();
    let expected_values = positions.iter().map(|position| {
        let moves = position.moves().zip(&mut child_values);
        moves
            .map(|(line, value)| Value::from_move(position.count_boxes_completed_by(line), value))
            .max()
            .unwrap_or(position.penalty().value())
    });
    compare_values(table, positions, expected_values)
}

/// Samples a position from any stage of the game at which the table also covers its children.
fn sample_position(index: &Index, rng: &mut ChaCha8Rng) -> Position {
    let root = index.root;
    if let Some(table_depth) = index.depth() {
        let depth = rng.random_range(0..table_depth);
        return sample_at_depth(root, depth, rng);
    }
    let open_probability = rng.random_range(0.2..1.0);
    let open_lines = root.moves().filter(|_| rng.random_bool(open_probability));
    root.restrict_to(&open_lines.collect())
}

/// Draws random lines until the grade is `depth` below that of `root`. Each lowers it by at most one.
pub fn sample_at_depth(root: Position, depth: usize, rng: &mut ChaCha8Rng) -> Position {
    let mut position = root;
    while position.peel().quiet.grade() + depth > root.grade()
        && let Some(line) = position.moves().choose(rng)
    {
        position = position.with_line_drawn(line);
    }
    position
}

pub fn iter_children(position: &Position) -> impl Iterator<Item = Position> {
    position.moves().map(|line| position.with_line_drawn(line))
}
