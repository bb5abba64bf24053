//! A position and its legal moves.

use crate::board::{Board, Square};
use crate::error::Error;
use crate::line::Line;
use crate::line_set::LineSet;
use crate::value::Penalty;

/// The board, its open (undrawn) lines and the penalty. A value depends on nothing else.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    board: Board,
    open: LineSet,
    penalty: Penalty,
}

impl Position {
    /// Creates the position on `board` whose open lines are those of `open` that the board has.
    pub fn new(board: Board, open: LineSet) -> Self {
        Self {
            board,
            open: open.intersection(&board.lines()),
            penalty: Penalty::NONE,
        }
    }

    /// Creates the position on `board` in which no line is drawn.
    pub fn empty(board: Board) -> Self {
        Self::new(board, board.lines())
    }

    /// Returns the position with `penalty` in place of its own.
    #[must_use]
    pub fn with_penalty(self, penalty: Penalty) -> Self {
        Self { penalty, ..self }
    }

    /// Returns the position in which every line outside `lines` is also drawn.
    #[must_use]
    pub fn restrict_to(&self, lines: &LineSet) -> Self {
        Self {
            open: self.open.intersection(lines),
            ..*self
        }
    }

    /// The board of the position.
    pub fn board(&self) -> Board {
        self.board
    }

    /// The lines that are not drawn.
    pub fn open_lines(&self) -> &LineSet {
        &self.open
    }

    /// The points for whoever draws the last line.
    pub fn penalty(&self) -> Penalty {
        self.penalty
    }

    /// Whether no line is drawn.
    pub fn is_empty_board(&self) -> bool {
        self.open == self.board.lines()
    }

    /// Whether every line is drawn.
    pub fn is_over(&self) -> bool {
        self.open.is_empty()
    }

    /// Iterates over the legal moves in ascending order.
    pub fn moves(&self) -> impl Iterator<Item = Line> + use<> {
        self.open.iter()
    }

    /// Counts the open sides of `square`.
    pub fn count_open_sides(&self, square: Square) -> usize {
        self.board
            .get_sides(square)
            .into_iter()
            .filter(|&line| self.open.contains(line))
            .count()
    }

    /// Returns whether all four sides of `square` are drawn.
    pub fn is_taken(&self, square: Square) -> bool {
        self.count_open_sides(square) == 0
    }

    /// The number of boxes with all four sides drawn.
    pub fn boxes_taken(&self) -> usize {
        self.board.box_count() - self.boxes_left()
    }

    /// The number of boxes with at least one open side.
    pub fn boxes_left(&self) -> usize {
        self.board
            .squares()
            .filter(|&square| self.count_open_sides(square) > 0)
            .count()
    }

    /// The number of open lines minus the number of boxes left. The result saturates at zero, which
    /// affects only positions that are not quiet.
    pub fn grade(&self) -> usize {
        self.open.len().saturating_sub(self.boxes_left())
    }

    /// Iterates over the boxes that drawing the open line `line` completes.
    pub fn get_squares_completed_by(&self, line: Line) -> impl Iterator<Item = Square> {
        self.board
            .get_adjacent_squares(line)
            .filter(|&square| self.count_open_sides(square) == 1)
    }

    /// Counts the boxes that drawing the open line `line` completes.
    pub fn count_boxes_completed_by(&self, line: Line) -> u8 {
        self.get_squares_completed_by(line).count() as u8
    }

    /// Returns the position with `line` drawn, whether or not it was open.
    #[must_use]
    pub fn with_line_drawn(&self, line: Line) -> Self {
        let mut child = *self;
        child.open.remove(line);
        child
    }

    /// Validates the move `line`, and returns the position after it.
    ///
    /// # Errors
    /// If `line` is not on the board, or is already drawn.
    pub fn play(&self, line: Line) -> Result<Self, Error> {
        if self.open.contains(line) {
            Ok(self.with_line_drawn(line))
        } else if line.index() < self.board.line_count() {
            Err(Error::AlreadyDrawn(line))
        } else {
            Err(self.board.make_no_such_line_error(line))
        }
    }

    /// Returns whether zero or more moves lead from this position to `other`.
    pub fn can_reach(&self, other: &Self) -> bool {
        self.board == other.board
            && self.penalty == other.penalty
            && other.open.is_subset(&self.open)
    }
}
