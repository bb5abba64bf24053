//! Coordinates on the doubled grid, in which every dot, line and box of a board is one cell.

use boxbase_game::{LineLocation, Orientation};

/// A cell, counted from the top left dot. The row and column are both even for a dot and both odd for a box.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Cell {
    pub row: usize,
    pub column: usize,
}

impl Cell {
    /// Returns the cell of the line at `location`.
    pub fn from_line(location: LineLocation) -> Self {
        match location.orientation {
            Orientation::Horizontal => Self {
                row: 2 * location.row,
                column: 2 * location.column + 1,
            },
            Orientation::Vertical => Self {
                row: 2 * location.row + 1,
                column: 2 * location.column,
            },
        }
    }
}
