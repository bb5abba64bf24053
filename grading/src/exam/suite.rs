//! The questions of `grade --suite`: small positions of every kind, on boards of many shapes.

use boxbase_game::{Board, Position};
use boxbase_play::seed;
use boxbase_query::Tablebase;
use rand::Rng;
use rand::seq::IteratorRandom;

use super::endgames::{generate_endgame, reopen_lines};
use super::theory_positions::select_theory_positions;
use crate::error::Error;
use crate::label::{LabelledPosition, label};
use crate::sample::{Play, Sampler};

/// Rows and columns of each board. Transposed boards get the same random digits, which exposes a table whose key
/// lacks the shape. Five boards have more than 32 lines, and none has more than 64.
const BOARD_SIZES: [(usize, usize); 12] = [
    (2, 2),
    (1, 5),
    (2, 3),
    (3, 2),
    (3, 3),
    (3, 4),
    (4, 3),
    (2, 7),
    (5, 3),
    (4, 4),
    (4, 5),
    (5, 5),
];
/// Maximum number of open lines of a question. It bounds the solver's search on every board.
const MAX_OPEN_LINES: usize = 12;
/// Number of positions of each theory kind on each board.
const THEORY_QUOTA: usize = 6;
/// Number of sampled positions on each board, for each kind of play.
const SAMPLE_COUNTS: [(Play, usize); 2] = [(Play::Random, 40), (Play::Sensible, 15)];
/// Number of games on each board that are played out from a theory position.
const PLAYOUT_COUNT: usize = 3;
/// Number of dense positions on each board. Their searches are the deepest and have the most cutoffs.
const DENSE_COUNT: usize = 24;
/// Number of dense positions on each board whose children are all asked about afterwards.
const EXPANDED_COUNT: usize = 4;

/// A seeded list of questions that is designed to expose bugs in an exact solver.
///
/// The first part has theory positions, dense middle games and random positions, in ascending order of open lines.
/// The second part has descendants of some of those, which the solver has already visited as inner nodes of a
/// search. That exposes errors in a transposition table that persists between questions.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Suite {
    positions: Vec<LabelledPosition>,
}

impl Suite {
    /// Generates and labels the questions for `seed`.
    ///
    /// # Errors
    /// If a solve is cancelled, or the budget does not permit even solves of a millisecond.
    pub fn generate(tablebase: &Tablebase, seed: u64) -> Result<Self, Error> {
        let mut positions = Vec::new();
        let mut descendants = Vec::new();
        let mut rng = seed::create_generator(seed, u64::MAX);
        for board in Self::boards() {
            let mut sampler = Sampler {
                seed,
                open_lines: 1..=MAX_OPEN_LINES,
                distinct: true,
                ..Sampler::new(Position::empty(board), 0)
            };
            let theory_positions = select_theory_positions(tablebase, &sampler, THEORY_QUOTA)?;
            for labels in theory_positions.iter().sample(&mut rng, PLAYOUT_COUNT) {
                descendants.extend(play_random_game(labels.position, &mut rng));
            }
            positions.extend(theory_positions);
            let dense_positions = generate_dense_positions(&sampler.root, &mut rng);
            for parent in dense_positions.iter().take(EXPANDED_COUNT) {
                descendants.extend(parent.moves().map(|line| parent.with_line_drawn(line)));
            }
            for result in label(tablebase, &dense_positions) {
                positions.push(result?);
            }
            for (play, count) in SAMPLE_COUNTS {
                sampler.play = play;
                sampler.count = count;
                positions.extend(sampler.sample(tablebase)?);
            }
        }
        positions.sort_by_key(|labels| labels.moves.len());
        for result in label(tablebase, &descendants) {
            positions.push(result?);
        }
        Ok(Self { positions })
    }

    /// The boards on which the suite asks questions.
    pub fn boards() -> impl Iterator<Item = Board> {
        BOARD_SIZES
            .into_iter()
            .filter_map(|(rows, columns)| Board::new(rows, columns).ok())
    }

    /// The questions with their correct answers, in the order in which they are asked.
    pub fn positions(&self) -> &[LabelledPosition] {
        &self.positions
    }
}

/// Returns distinct positions with nearly [`MAX_OPEN_LINES`] open lines that form chains and a few safe moves.
fn generate_dense_positions(root: &Position, rng: &mut impl Rng) -> Vec<Position> {
    const ATTEMPTS_PER_POSITION: usize = 8;
    let range = MAX_OPEN_LINES - 2..=MAX_OPEN_LINES;
    let mut positions = Vec::new();
    for _ in 0..ATTEMPTS_PER_POSITION * DENSE_COUNT {
        let endgame = generate_endgame(root, MAX_OPEN_LINES - 1, rng);
        let position = reopen_lines(root, endgame, &range, rng);
        if range.contains(&position.open_lines().len()) && !positions.contains(&position) {
            positions.push(position);
        }
    }
    positions.truncate(DENSE_COUNT);
    positions
}

/// Returns `start` and each later position of a random game, up to the last one that has a move.
fn play_random_game(start: Position, rng: &mut impl Rng) -> Vec<Position> {
    let mut positions = Vec::new();
    let mut position = start;
    while let Some(line) = position.moves().choose(rng) {
        positions.push(position);
        position = position.with_line_drawn(line);
    }
    positions
}
