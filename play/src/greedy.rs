//! Classifies moves as captures, safe moves and sacrifices, and chooses among them greedily.

use boxbase_game::{Line, LineSet, Position};
use rand::Rng;
use rand::seq::IndexedRandom;

/// Returns the open sides of the boxes that have exactly `open_side_count` open sides.
fn find_sides_of_boxes(position: &Position, open_side_count: usize) -> LineSet {
    let board = position.board();
    let squares = board
        .squares()
        .filter(|&square| position.count_open_sides(square) == open_side_count);
    position
        .open_lines()
        .intersection(&squares.flat_map(|square| board.get_sides(square)).collect())
}

/// Returns the lines that complete a box.
pub(crate) fn find_captures(position: &Position) -> LineSet {
    find_sides_of_boxes(position, 1)
}

/// Returns the lines that give no box its third side.
pub(crate) fn find_safe_lines(position: &Position) -> LineSet {
    position
        .open_lines()
        .difference(&find_sides_of_boxes(position, 2))
}

/// Returns the lines of `lines` that minimise `cost`.
pub(crate) fn select_cheapest<C: Ord>(lines: &LineSet, cost: impl Fn(Line) -> C) -> LineSet {
    let costs: Vec<_> = lines.iter().map(|line| (cost(line), line)).collect();
    let min_cost = costs.iter().map(|(cost, _)| cost).min();
    costs
        .iter()
        .filter(|(cost, _)| Some(cost) == min_cost)
        .map(|&(_, line)| line)
        .collect()
}

/// Chooses one of `lines` uniformly at random.
pub(crate) fn choose_random(lines: &LineSet, rng: &mut impl Rng) -> Option<Line> {
    lines.iter().collect::<Vec<_>>().choose(rng).copied()
}

/// Chooses a capture, or else a safe move, or else a smallest sacrifice. Returns `None` if the game is over.
pub fn choose_greedy_move(position: &Position, rng: &mut impl Rng) -> Option<Line> {
    let mut lines = find_captures(position);
    if lines.is_empty() {
        lines = find_safe_lines(position);
    }
    if lines.is_empty() {
        lines = select_cheapest(position.open_lines(), |line| {
            position.with_line_drawn(line).peel().coins
        });
    }
    choose_random(&lines, rng)
}
