//! Solves small positions under altered rules, to predict what a solver with a bug in its search would answer.

use boxbase_game::{Line, Position, Value};

use super::models::Prediction;

/// The maximum number of open lines of a searched position.
const MAX_OPEN_LINES: usize = 22;

/// Rules that may differ from the real ones.
#[derive(Clone, Copy)]
pub(super) struct AlteredRules {
    pub are_captures_compulsory: bool,
    /// Computes a move's value from the number of boxes that it completes and the value of the next position.
    pub evaluate_move: fn(u8, Value) -> Value,
}

/// Solves `position` by a sweep over all subsets of its open lines. Returns `None` if there are too many.
pub(super) fn solve_with_rules(position: &Position, rules: AlteredRules) -> Option<Prediction> {
    let board = position.board();
    let lines: Vec<_> = position.moves().collect();
    if lines.len() > MAX_OPEN_LINES {
        return None;
    }
    // Bit `index` of a state is set if `lines[index]` is open.
    let to_mask = |sides: [Line; 4]| -> usize {
        let indexes = sides
            .iter()
            .filter_map(|side| lines.binary_search(side).ok());
        indexes.map(|index| 1 << index).sum()
    };
    let adjacent_box_masks: Vec<Vec<usize>> = Vec::from_fn(lines.len(), |index| {
        let squares = board.get_adjacent_squares(lines[index]);
        squares
            .map(|square| to_mask(board.get_sides(square)))
            .collect()
    });
    // Moves are ordered by whether they are compulsory, then by value.
    let rank_move = |values: &[Value], state: usize, index: usize| {
        let masks = adjacent_box_masks[index].iter();
        let box_count = masks.filter(|&&mask| state & mask == 1 << index).count() as u8;
        let value = (rules.evaluate_move)(box_count, values[state ^ 1 << index]);
        (rules.are_captures_compulsory && box_count > 0, value)
    };

    let state_count = 1 << lines.len();
    let mut values = vec![position.penalty().value(); state_count];
    let mut best_rank = (false, values[0]);
    for state in 1..state_count {
        best_rank = (0..lines.len())
            .filter(|index| state >> index & 1 == 1)
            .map(|index| rank_move(&values, state, index))
            .max()?;
        values[state] = best_rank.1;
    }
    let best_lines = (0..lines.len())
        .filter(|&index| rank_move(&values, state_count - 1, index) == best_rank)
        .map(|index| lines[index]);
    Some(Prediction {
        value: best_rank.1,
        best_lines: best_lines.collect(),
        state_count,
    })
}
