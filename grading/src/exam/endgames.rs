//! Generates random positions whose few open lines form chains and loops, on a board of any size.

use std::ops::RangeInclusive;

use boxbase_game::Position;
use rand::seq::{IteratorRandom, SliceRandom};
use rand::{Rng, RngExt};

use crate::theory_kind::is_safe_move;

/// Draws random safe lines until none is left, then removes random chains and loops until at most `max_open_lines`
/// lines are open. Real play would remove the short chains first, and leave a single long one on a large board.
pub(super) fn generate_endgame(
    root: &Position,
    max_open_lines: usize,
    rng: &mut impl Rng,
) -> Position {
    let mut position = root.peel().quiet;
    let mut lines: Vec<_> = position.moves().collect();
    lines.shuffle(rng);
    for &line in &lines {
        if is_safe_move(&position, line) {
            position = position.with_line_drawn(line);
        }
    }
    while position.open_lines().len() > max_open_lines
        && let Some(line) = position.moves().choose(rng)
    {
        position = position.with_line_drawn(line).peel().quiet;
    }
    position
}

/// Undoes a few random lines of `endgame` that touch no taken box, which gives it safe moves again.
pub(super) fn reopen_lines(
    root: &Position,
    endgame: Position,
    range: &RangeInclusive<usize>,
    rng: &mut impl Rng,
) -> Position {
    let drawn_lines = root.open_lines().difference(endgame.open_lines());
    let eligible_lines = drawn_lines.iter().filter(|&line| {
        let mut squares = root.board().get_adjacent_squares(line);
        squares.all(|square| !endgame.is_taken(square))
    });
    let min_count = range.start().saturating_sub(endgame.open_lines().len());
    let count = rng.random_range(1..=3).max(min_count);
    let reopened_lines = eligible_lines.sample(rng, count).into_iter().collect();
    root.restrict_to(&endgame.open_lines().union(&reopened_lines))
}
