//! Finds the chains, loops and joints of a position.

use boxbase_game::{Line, LineSet, Position, Square};
use serde::Serialize;

use crate::chain_graph::MIN_LONG_CHAIN_COINS;

/// The number of boxes in the smallest loop on a board.
const MIN_LOOP_BOXES: usize = 4;

/// A chain or a loop: a maximal run of boxes with one or two open sides each.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Chain {
    /// Its boxes in order along it, numbered row by row from the top left.
    pub boxes: Vec<Square>,
    /// The open sides of those boxes, in rising order.
    pub lines: Vec<Line>,
    /// The joint at each end that meets one.
    pub joints: Vec<Square>,
    /// Whether its length is three or more.
    pub long: bool,
    /// Whether one of its boxes can be taken at once.
    pub opened: bool,
    /// How many boxes it has. A loop through a joint counts that box too.
    pub length: usize,
}

impl Chain {
    /// Finds every chain and loop, in ascending order of their lowest box.
    pub(crate) fn find_all(position: &Position) -> Vec<Self> {
        let mut chains: Vec<Self> = Vec::new();
        for square in position
            .board()
            .squares()
            .filter(|&square| is_in_chain(position, square))
        {
            if !chains.iter().any(|chain| chain.boxes.contains(&square)) {
                chains.push(Self::trace_from(position, square));
            }
        }
        chains
    }

    fn trace_from(position: &Position, start: Square) -> Self {
        let mut run = vec![start];
        for _direction in 0..2 {
            run.reverse();
            while let Some(next) = find_next_box(position, &run) {
                run.push(next);
            }
        }
        if run.first() > run.last() {
            run.reverse();
        }
        let sides: LineSet = run
            .iter()
            .flat_map(|&square| position.board().get_sides(square))
            .collect();
        let adjacent_boxes = run
            .iter()
            .flat_map(|&square| list_neighbours(position, square));
        let joints: Vec<_> = adjacent_boxes
            .filter(|&square| is_joint(position, square))
            .collect();
        let length = run.len() + usize::from(is_one_joint_twice(&joints));
        Self {
            lines: sides.intersection(position.open_lines()).iter().collect(),
            joints,
            long: length >= MIN_LONG_CHAIN_COINS.into(),
            opened: run
                .iter()
                .any(|&square| position.count_open_sides(square) == 1),
            length,
            boxes: run,
        }
    }

    /// Whether the run closes on itself, returns to the joint that it left, or is an opened loop: at least
    /// four boxes that can be captured from both ends.
    pub(crate) fn is_loop(&self) -> bool {
        let is_closed = !self.opened && self.lines.len() == self.boxes.len();
        // Such a run has no line to the ground or a joint, so declining it costs four boxes, as for any loop.
        let is_opened_loop =
            self.lines.len() < self.boxes.len() && self.boxes.len() >= MIN_LOOP_BOXES;
        is_one_joint_twice(&self.joints) || is_closed || is_opened_loop
    }
}

fn is_one_joint_twice(joints: &[Square]) -> bool {
    matches!(joints, [a, b] if a == b)
}

pub(crate) fn is_joint(position: &Position, square: Square) -> bool {
    position.count_open_sides(square) > 2
}

fn is_in_chain(position: &Position, square: Square) -> bool {
    matches!(position.count_open_sides(square), 1 | 2)
}

/// Returns the box that extends `run` at its end.
fn find_next_box(position: &Position, run: &[Square]) -> Option<Square> {
    list_neighbours(position, *run.last()?)
        .find(|next| is_in_chain(position, *next) && !run.contains(next))
}

/// Lists the boxes across the open sides of `square`.
fn list_neighbours(position: &Position, square: Square) -> impl Iterator<Item = Square> {
    let open = position
        .board()
        .get_sides(square)
        .into_iter()
        .filter(|&line| position.open_lines().contains(line));
    open.flat_map(|line| position.board().get_adjacent_squares(line))
        .filter(move |&other| other != square)
}
