//! Best play to the end of the game.

use std::slice;

use boxbase_game::{Line, Position, Value};
use boxbase_notation::Record;
use serde::Serialize;

use crate::answer::{MoveValue, list_line_names};
use crate::error::Error;
use crate::question::{Found, Question};
use crate::source::{Source, SourceName};
use crate::tablebase::Tablebase;

/// Best play by both players. Each move is the first that its position's answer lists.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct BestLine {
    /// The position before the first move.
    pub position: Position,
    /// The value of that position.
    pub value: Value,
    /// The moves in the order of play. Each value is for the player who makes that move.
    pub moves: Vec<MoveValue>,
    /// The source of the first move's value.
    pub source: SourceName,
    /// The name of every line, by number. Present only if moves are named in another notation than Boxbase's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line_names: Option<Vec<String>>,
}

impl BestLine {
    fn new(position: &Position, value: Value, source: &Source) -> Self {
        Self {
            position: *position,
            value,
            moves: Vec::new(),
            source: source.name().clone(),
            line_names: None,
        }
    }

    /// The first best move in `found`, and as many more as its source can give.
    fn from_found(found: &Found) -> Result<Self, Error> {
        let position = found.question.position();
        let value = found.value();
        let mut best_line = Self::new(position, value, found.source);
        if position.is_over() {
            return Ok(best_line);
        }
        let Some((line, _)) = found.moves().find(|&(_, other)| other == value) else {
            return Err(found.source.report_inconsistency(position, value));
        };
        best_line.moves.push(MoveValue::new(position, line, value));
        // If the table fails further on, the caller continues from there with the next source.
        let _ = found.source.extend_best_line(&mut best_line);
        Ok(best_line)
    }

    /// The same line, with moves named as in `record`.
    #[must_use]
    pub fn in_record(self, record: &Record) -> Self {
        Self {
            line_names: list_line_names(record),
            ..self
        }
    }

    /// The position after the last move.
    pub fn end(&self) -> Position {
        let lines = self.moves.iter().map(|step| step.line);
        lines.fold(self.position, |position, line| {
            position.with_line_drawn(line)
        })
    }
}

impl Source {
    /// Best play for as long as this source has the values, which is to the end if it is whole.
    ///
    /// # Errors
    /// If the position is not covered, or the table cannot be read.
    pub fn best_line(&self, position: &Position) -> Result<BestLine, Error> {
        let mut best_line = BestLine::new(position, self.value(position)?, self);
        self.extend_best_line(&mut best_line)?;
        Ok(best_line)
    }

    /// Appends best moves to `best_line` for as long as this source has the values.
    fn extend_best_line(&self, best_line: &mut BestLine) -> Result<(), Error> {
        let mut position = best_line.end();
        let mut value = match best_line.moves[..] {
            [] => best_line.value,
            _ => self.value(&position)?,
        };
        while !position.is_over()
            && (self.is_whole() || self.can_answer(&Question::all_moves(&position)))
        {
            let (line, child_value) = self.find_best_move(&position, value)?;
            best_line.moves.push(MoveValue::new(&position, line, value));
            position = position.with_line_drawn(line);
            value = child_value;
        }
        Ok(())
    }

    /// The lowest line that achieves `value` in `position`, and the value of the position after it.
    fn find_best_move(&self, position: &Position, value: Value) -> Result<(Line, Value), Error> {
        // Fill the cache in one round of requests, where the loop below would take a round a move.
        if self.is_remote() {
            self.values(&Vec::from_iter(Question::all_moves(position).positions()))?;
        }
        for line in position.moves() {
            let child_value = self.value(&position.with_line_drawn(line))?;
            if Value::from_move(position.count_boxes_completed_by(line), child_value) == value {
                return Ok((line, child_value));
            }
        }
        Err(self.report_inconsistency(position, value))
    }
}

impl Tablebase {
    /// Best play to the end of the game. Below an opening table, that takes a solve.
    ///
    /// # Errors
    /// As for [`Self::value`], for any position of the line.
    pub fn best_line(&self, position: &Position) -> Result<BestLine, Error> {
        self.best_lines(slice::from_ref(position)).remove(0)
    }

    /// [`Self::best_line`] for many positions, through [`Self::map_batch`].
    pub fn best_lines(&self, positions: &[Position]) -> Vec<Result<BestLine, Error>> {
        let results = self.map_batch(positions, Question::all_moves, |_, found| {
            BestLine::from_found(&found)
        });
        let mut results: Vec<_> = results.into_iter().map(Result::flatten).collect();
        let get_unfinished_end = |(index, result): (usize, &Result<BestLine, Error>)| {
            let end = result.as_ref().ok()?.end();
            (!end.is_over()).then_some((index, end))
        };
        let unfinished = results.iter().enumerate().filter_map(get_unfinished_end);
        let (indexes, ends): (Vec<_>, Vec<_>) = unfinished.unzip();
        if ends.is_empty() {
            return results;
        }
        for (index, continuation) in indexes.into_iter().zip(self.best_lines(&ends)) {
            match (&mut results[index], continuation) {
                (Ok(best_line), Ok(continuation)) => best_line.moves.extend(continuation.moves),
                (result, error) => *result = error,
            }
        }
        results
    }
}
