//! The errors of invalid boards, positions and moves.

use crate::limits::{MAX_SIDE, MIN_PENALTY};
use crate::line::Line;

/// The reason why a board, position or move is invalid.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The number of rows or columns is zero or above the limit.
    #[error("a board has 1 to {MAX_SIDE} rows and columns of boxes, not {rows}x{columns}")]
    BoardSize {
        /// The requested number of rows.
        rows: usize,
        /// The requested number of columns.
        columns: usize,
    },
    /// A move is not a line of the board.
    #[error("{rows}x{columns} has lines 0 to {last}, not {line}")]
    NoSuchLine {
        /// The board's rows of boxes.
        rows: usize,
        /// The board's columns of boxes.
        columns: usize,
        /// The board's last line.
        last: Line,
        /// The move as it was given.
        line: String,
    },
    /// A move is a line that is already drawn.
    #[error("line {0} is already drawn")]
    AlreadyDrawn(Line),
    /// The penalty with this text is out of range or not an integer.
    #[error("a penalty is a whole number from {MIN_PENALTY} to 0, not {0}")]
    Penalty(String),
    /// A score does not sum to the number of boxes taken.
    #[error("the score {}-{} does not add up to the boxes taken, which number {taken}", score[0], score[1])]
    Score {
        /// The boxes of `A` and of `B`, as given.
        score: [u16; 2],
        /// The number of taken boxes that count for a player.
        taken: usize,
    },
    /// A score contradicts the known owners of the boxes.
    #[error("the score is {}-{}, but the boxes show {}-{}", score[0], score[1], owned[0], owned[1])]
    Owners {
        /// The boxes of `A` and of `B`, as given.
        score: [u16; 2],
        /// The number of boxes that each player is known to own.
        owned: [u16; 2],
    },
    /// A move of a game is illegal.
    #[error("move {number}: {cause}")]
    Move {
        /// The move number, counted from 1.
        number: usize,
        /// The reason why the move is illegal.
        cause: Box<Error>,
    },
    /// Position text or a graph is malformed. The string is the complete message.
    #[error("{0}")]
    Text(String),
}
