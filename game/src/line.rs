//! The two identifiers of a line: its number and its location.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A line's number on its board, as in OpenSpiel: horizontal lines row by row, then vertical ones.
///
/// ```text
/// + 0 + 1 +
/// 6   7   8
/// + 2 + 3 +
/// 9  10  11
/// + 4 + 5 +
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(transparent)]
pub struct Line(pub u16);

impl Line {
    /// The line number as an array index.
    pub fn index(self) -> usize {
        self.0.into()
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The direction of a line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Orientation {
    /// From a dot to the one on its right.
    Horizontal,
    /// From a dot to the one below it.
    Vertical,
}

/// The orientation of a line and the coordinates of its left or upper dot, counted from the top
/// left of the board.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct LineLocation {
    /// The direction of the line from the dot.
    pub orientation: Orientation,
    /// The dot's row, from 0.
    pub row: usize,
    /// The dot's column, from 0.
    pub column: usize,
}

impl LineLocation {
    /// The location of the line to the right of the dot at `row` and `column`.
    pub fn horizontal(row: usize, column: usize) -> Self {
        Self {
            orientation: Orientation::Horizontal,
            row,
            column,
        }
    }

    /// The location of the line below the dot at `row` and `column`.
    pub fn vertical(row: usize, column: usize) -> Self {
        Self {
            orientation: Orientation::Vertical,
            row,
            column,
        }
    }
}

impl fmt::Display for LineLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter = match self.orientation {
            Orientation::Horizontal => 'h',
            Orientation::Vertical => 'v',
        };
        write!(f, "{letter}({},{})", self.row, self.column)
    }
}
