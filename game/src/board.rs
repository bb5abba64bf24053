//! The dimensions of a board, and the numbering of its lines and boxes.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::limits;
use crate::line::{Line, LineLocation, Orientation};
use crate::line_set::LineSet;

/// A box of the board, numbered row by row from the top left.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(transparent)]
pub struct Square(pub u8);

impl Square {
    /// The box number as an array index.
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// The size of a board, in boxes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Board {
    rows: u8,
    columns: u8,
}

impl Board {
    /// The maximum number of rows or columns of boxes.
    pub const MAX_SIDE: usize = limits::MAX_SIDE;
    /// The number of boxes on the largest board.
    pub const MAX_BOXES: usize = Self::MAX_SIDE * Self::MAX_SIDE;

    /// Creates a board with `rows` by `columns` boxes.
    ///
    /// # Errors
    /// If a side is zero or above [`Board::MAX_SIDE`].
    pub fn new(rows: usize, columns: usize) -> Result<Self, Error> {
        let sides = 1..=Self::MAX_SIDE;
        if sides.contains(&rows) && sides.contains(&columns) {
            Ok(Self {
                rows: rows as u8,
                columns: columns as u8,
            })
        } else {
            Err(Error::BoardSize { rows, columns })
        }
    }

    /// The number of rows of boxes.
    pub fn rows(self) -> usize {
        self.rows.into()
    }

    /// The number of columns of boxes.
    pub fn columns(self) -> usize {
        self.columns.into()
    }

    /// The number of boxes.
    pub fn box_count(self) -> usize {
        self.rows() * self.columns()
    }

    /// The number of lines, drawn or not.
    pub fn line_count(self) -> usize {
        2 * self.box_count() + self.rows() + self.columns()
    }

    /// The board with rows and columns swapped.
    #[must_use]
    pub fn transposed(self) -> Self {
        Self {
            rows: self.columns,
            columns: self.rows,
        }
    }

    /// The set of all lines of the board.
    pub fn lines(self) -> LineSet {
        LineSet::from_count(self.line_count())
    }

    /// Iterates over all boxes, in row-major order.
    pub fn squares(self) -> impl Iterator<Item = Square> {
        (0..self.rows * self.columns).map(Square)
    }

    fn horizontal_line_count(self) -> usize {
        (self.rows() + 1) * self.columns()
    }

    /// Returns the line at `location`, or `None` if that is outside the board.
    pub fn get_line_at(self, location: LineLocation) -> Option<Line> {
        let (first_line, height, width) = match location.orientation {
            Orientation::Horizontal => (0, self.rows() + 1, self.columns()),
            Orientation::Vertical => (
                self.horizontal_line_count(),
                self.rows(),
                self.columns() + 1,
            ),
        };
        (location.row < height && location.column < width)
            .then(|| Line((first_line + location.row * width + location.column) as u16))
    }

    /// Returns the orientation, row and column of `line`, which must be a line of this board.
    pub fn locate_line(self, line: Line) -> LineLocation {
        match line.index().checked_sub(self.horizontal_line_count()) {
            None => LineLocation::horizontal(
                line.index() / self.columns(),
                line.index() % self.columns(),
            ),
            Some(index) => {
                LineLocation::vertical(index / (self.columns() + 1), index % (self.columns() + 1))
            }
        }
    }

    /// Returns the top, bottom, left and right lines of `square`, which must be on this board.
    pub fn get_sides(self, square: Square) -> [Line; 4] {
        let top = square.index();
        let left = self.horizontal_line_count() + top + top / self.columns();
        [top, top + self.columns(), left, left + 1].map(|line| Line(line as u16))
    }

    /// Creates the error for a move that is not a line of this board. `line` is the move as given.
    pub fn make_no_such_line_error(self, line: impl fmt::Display) -> Error {
        let last = Line(self.line_count() as u16 - 1);
        Error::NoSuchLine {
            rows: self.rows(),
            columns: self.columns(),
            last,
            line: format!("{:.40}", line.to_string()),
        }
    }
}

impl fmt::Display for Board {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.rows, self.columns)
    }
}
