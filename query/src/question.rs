//! The values that a caller asks a source for, and the reply.

use std::iter;

use boxbase_game::{Line, LineSet, Position, Value};

use crate::source::Source;

/// A request for the value of a position and of some of its moves.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Question {
    position: Position,
    lines: LineSet,
}

impl Question {
    /// Asks for the value of `position` alone.
    pub fn value(position: &Position) -> Self {
        Self {
            position: *position,
            lines: LineSet::EMPTY,
        }
    }

    /// Asks for the value of `position` and of every legal move.
    pub fn all_moves(position: &Position) -> Self {
        Self {
            position: *position,
            lines: *position.open_lines(),
        }
    }

    /// Asks for the value of `position` and of each of `lines` that is open.
    pub fn moves(position: &Position, lines: &LineSet) -> Self {
        Self {
            position: *position,
            lines: lines.intersection(position.open_lines()),
        }
    }

    /// The position that is asked about.
    pub fn position(&self) -> &Position {
        &self.position
    }

    /// The moves that are asked about.
    pub fn lines(&self) -> &LineSet {
        &self.lines
    }

    /// The position, then the position after each move in ascending order of line.
    pub(crate) fn positions(self) -> impl Iterator<Item = Position> {
        let position = self.position;
        let lines = self.lines.iter();
        iter::once(position).chain(lines.map(move |line| position.with_line_drawn(line)))
    }

    /// The length of [`Self::positions`].
    pub(crate) fn position_count(&self) -> usize {
        1 + self.lines.len()
    }
}

/// The values that a [`Question`] asked for.
pub struct Found<'a> {
    /// The question.
    pub question: &'a Question,
    /// The table or solve that had the values.
    pub source: &'a Source,
    /// In the order of [`Question::positions`].
    pub(crate) values: &'a [Value],
}

impl Found<'_> {
    /// The value of the position.
    pub fn value(&self) -> Value {
        self.values[0]
    }

    /// Each move that was asked about, in ascending order of line, with its value for the player who
    /// makes it.
    pub fn moves(&self) -> impl Iterator<Item = (Line, Value)> {
        let position = self.question.position();
        let children = self.question.lines().iter().zip(&self.values[1..]);
        children.map(|(line, &child_value)| {
            let box_count = position.count_boxes_completed_by(line);
            (line, Value::from_move(box_count, child_value))
        })
    }
}
