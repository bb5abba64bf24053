//! The meaning of a cell's byte.

use boxbase_game::{Position, Value};

/// Returns the points at stake in `position`: its remaining boxes plus the size of its penalty.
pub fn compute_stake(position: &Position) -> i16 {
    position.boxes_left() as i16 + i16::from(position.penalty().size())
}

/// Converts a cell to the value of its position.
///
/// `cell` is how many of the `stake` points go to the player who is not to move. The mover gets
/// the rest, so the mover's net gain is `stake - 2 * cell`.
#[inline]
pub fn decode_cell(stake: i16, cell: u8) -> Value {
    Value(stake - 2 * i16::from(cell))
}
