//! Converts labelled positions to flat arrays, one for each field.

use boxbase_game::{Line, Position, Value};
use boxbase_play::GameResult;

use crate::label::LabelledPosition;

/// Labelled positions of one board as flat arrays. Each array has one entry, or one row of entries, per position.
/// `score`, `mover`, `result` and `keeps_result` are empty unless the positions have a score.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Arrays {
    /// For each line, 1 if it is drawn and 0 if it is open, as in position text.
    pub lines: Vec<u8>,
    /// The position's value.
    pub value: Vec<i16>,
    /// For each line, its value as a move, or [`Arrays::ILLEGAL`] if it is drawn.
    pub move_values: Vec<i16>,
    /// For each line, whether it is open.
    pub legal: Vec<bool>,
    /// For each line, whether it is an optimal move.
    pub optimal: Vec<bool>,
    /// The number of boxes of `A`, then that of `B`.
    pub score: Vec<i16>,
    /// 0 if `A` is to move, and 1 if `B` is.
    pub mover: Vec<u8>,
    /// 1, 0 or -1 for the mover's win, tie or loss.
    pub result: Vec<i8>,
    /// For each line, whether it is a move that preserves the result.
    pub keeps_result: Vec<bool>,
    /// The position's root, encoded like `lines`. It is empty unless the sample has several positions per root.
    pub root: Vec<u8>,
}

impl Arrays {
    /// The move value of a drawn line. It is below every real value.
    pub const ILLEGAL: i16 = i16::MIN;

    /// Appends one position.
    pub fn push(&mut self, labels: &LabelledPosition) {
        let row_start = self.move_values.len();
        let line_count = labels.position.board().line_count();
        self.move_values
            .resize(row_start + line_count, Self::ILLEGAL);
        let row = &mut self.move_values[row_start..];
        for (line, value) in &labels.moves {
            row[line.index()] = value.0;
        }
        self.lines.extend(iter_digits(&labels.position));
        self.legal
            .extend(row.iter().map(|&value| value != Self::ILLEGAL));
        self.optimal
            .extend(row.iter().map(|&value| value == labels.value.0));
        self.value.push(labels.value.0);
        if let Some(root) = &labels.root {
            self.root.extend(iter_digits(root));
        }

        if let Some(standing) = labels.standing {
            let result = GameResult::new(standing.lead(), labels.value);
            let keeps_result = |&value: &i16| {
                value != Self::ILLEGAL && GameResult::new(standing.lead(), Value(value)) == result
            };
            self.score.extend(standing.score.map(u16::cast_signed));
            self.mover.push(standing.mover.index() as u8);
            self.result.push(result.number());
            self.keeps_result.extend(row.iter().map(keeps_result));
        }
    }
}

/// Yields 1 for each drawn line and 0 for each open one.
fn iter_digits(position: &Position) -> impl Iterator<Item = u8> {
    let numbers = 0..position.board().line_count() as u16;
    numbers.map(|number| u8::from(!position.open_lines().contains(Line(number))))
}

impl<'a> FromIterator<&'a LabelledPosition> for Arrays {
    fn from_iter<I: IntoIterator<Item = &'a LabelledPosition>>(rows: I) -> Self {
        let mut arrays = Self::default();
        for labels in rows {
            arrays.push(labels);
        }
        arrays
    }
}

/// Converts a mask to bytes that are 0 or 1.
pub(super) fn encode_mask(mask: &[bool]) -> Vec<u8> {
    mask.iter().copied().map(u8::from).collect()
}
