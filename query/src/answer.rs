//! The value of a position and of its moves.

use std::cmp::Reverse;

use boxbase_game::{Game, Line, Position, Standing, Value};
use boxbase_notation::{Ending, Label, Naming, Record};
use serde::Serialize;

use crate::error::Error;
use crate::outcome::Outcome;
use crate::question::{Found, Question};
use crate::source::{Source, SourceName};
use crate::tablebase::Tablebase;

/// The value of a position and of each of its moves, all for the player to move in it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Answer<M = MoveValue> {
    /// The position that was asked about.
    pub position: Position,
    /// The value of that position.
    pub value: Value,
    /// Every optimal line, in ascending order.
    pub best: Vec<Line>,
    /// Every legal move, best first, then by line.
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<MoveValue>))]
    pub moves: Vec<M>,
    /// The source of the values.
    pub source: SourceName,
    /// How the game ends under best play. Present only if score and mover are known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    /// How the game was in fact decided. Present only if its record gives a forfeit or a resignation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ending: Option<Ending>,
    /// The name of every line, by number. Present only if moves are named in another notation than Boxbase's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line_names: Option<Vec<String>>,
}

/// A legal move, and its value for the player who makes it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct MoveValue {
    /// The line that is drawn.
    pub line: Line,
    /// How many boxes the move completes.
    pub boxes: u8,
    /// The boxes that the move completes, plus the net gain of the remaining boxes.
    pub value: Value,
}

impl MoveValue {
    pub(crate) fn new(position: &Position, line: Line, value: Value) -> Self {
        let boxes = position.count_boxes_completed_by(line);
        Self { line, boxes, value }
    }
}

impl<M> Answer<M> {
    /// The same answer with each move converted by `convert`.
    pub fn map_moves<N>(self, convert: impl FnMut(M) -> N) -> Answer<N> {
        Answer {
            position: self.position,
            value: self.value,
            best: self.best,
            moves: self.moves.into_iter().map(convert).collect(),
            source: self.source,
            outcome: self.outcome,
            ending: self.ending,
            line_names: self.line_names,
        }
    }
}

impl Answer {
    fn new(found: Found) -> Self {
        let position = *found.question.position();
        let mut moves: Vec<_> = found
            .moves()
            .map(|(line, value)| MoveValue::new(&position, line, value))
            .collect();
        moves.sort_by_key(|entry| Reverse(entry.value));
        let value = found.value();
        let best = moves
            .iter()
            .take_while(|entry| entry.value == value)
            .map(|entry| entry.line)
            .collect();
        let source = found.source.name().clone();
        Self {
            position,
            value,
            best,
            moves,
            source,
            outcome: None,
            ending: None,
            line_names: None,
        }
    }

    /// The same answer with its outcome, if the score and the mover of `game` are known. `game` must end
    /// in this position.
    #[must_use]
    pub fn in_game(self, game: &Game) -> Self {
        Self {
            outcome: game.standing().map(|standing| self.outcome_at(standing)),
            ..self
        }
    }

    /// The same answer with the outcome, ending and line names of `record`, which must end in this position.
    #[must_use]
    pub fn in_record(self, record: &Record) -> Self {
        Self {
            ending: record.ending,
            line_names: list_line_names(record),
            ..self.in_game(&record.game)
        }
    }

    /// Each move's value, to write on a [`Drawing`](boxbase_notation::Drawing).
    pub fn labels(&self) -> impl Iterator<Item = Label> {
        self.moves
            .iter()
            .map(|entry| Label::from_value(entry.line, entry.value, entry.value == self.value))
    }

    /// How the game ends under best play from this position, given the score and the mover.
    pub fn outcome_at(&self, standing: Standing) -> Outcome {
        let get_result = |value: Value| (standing.lead() + value.0).signum();
        let preserving_moves = self
            .moves
            .iter()
            .filter(|entry| get_result(entry.value) == get_result(self.value));
        let mut kept_by: Vec<_> = preserving_moves.map(|entry| entry.line).collect();
        kept_by.sort_unstable();
        let final_score = standing.compute_final_score(&self.position, self.value);
        Outcome {
            mover: standing.mover,
            score: standing.score,
            final_score,
            winner: final_score.into(),
            kept_by,
        }
    }

    /// The value of a move, if it is legal.
    pub fn value_of(&self, line: Line) -> Option<Value> {
        self.moves
            .iter()
            .find(|entry| entry.line == line)
            .map(|entry| entry.value)
    }
}

/// The name of every line by number, unless `record` uses Boxbase's own notation.
pub(crate) fn list_line_names(record: &Record) -> Option<Vec<String>> {
    (record.naming != Naming::Boxbase).then(|| record.naming.list_line_names(record.game.board()))
}

impl Source {
    /// The value of a position and of each move.
    ///
    /// # Errors
    /// If any of those is not covered, or the table cannot be read.
    pub fn answer(&self, position: &Position) -> Result<Answer, Error> {
        self.look_up(&Question::all_moves(position), Answer::new)
    }
}

impl Tablebase {
    /// The value of a position.
    ///
    /// # Errors
    /// If the position is out of reach, or its solve fails or is cancelled. If it is out of reach only
    /// because its table cannot be read, the error is [`Error::Table`].
    pub fn value(&self, position: &Position) -> Result<Value, Error> {
        self.map_question(Question::value(position), |found| found.value())
    }

    /// The value of a position and of each move.
    ///
    /// # Errors
    /// As for [`Self::value`].
    pub fn answer(&self, position: &Position) -> Result<Answer, Error> {
        self.map_question(Question::all_moves(position), Answer::new)
    }

    /// The answer for a game's last position, with the outcome where score and mover are known.
    ///
    /// ```
    /// use boxbase_query::{Tablebase, Winner};
    ///
    /// let answer = Tablebase::default().answer_game(&"2x2/0".parse()?)?;
    /// assert_eq!(answer.outcome.map(|outcome| outcome.winner), Some(Winner::A));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Self::value`].
    pub fn answer_game(&self, game: &Game) -> Result<Answer, Error> {
        Ok(self.answer(game.position())?.in_game(game))
    }

    /// [`Self::value`] for many positions, through [`Self::map_batch`].
    pub fn values(&self, positions: &[Position]) -> Vec<Result<Value, Error>> {
        self.map_batch(positions, Question::value, |_, found| found.value())
    }

    /// [`Self::answer`] for many positions, through [`Self::map_batch`].
    pub fn answers(&self, positions: &[Position]) -> Vec<Result<Answer, Error>> {
        self.map_batch(positions, Question::all_moves, |_, found| {
            Answer::new(found)
        })
    }

    /// The answers for the last positions of many records, each as [`Answer::in_record`] gives it.
    pub fn answer_records(&self, records: &[Record]) -> Vec<Result<Answer, Error>> {
        let make_question = |record: &Record| Question::all_moves(record.game.position());
        self.map_batch(records, make_question, |record, found| {
            Answer::new(found).in_record(record)
        })
    }
}
