//! An agent's reply, and the validation of its move.

use std::sync::Arc;

use boxbase_game::{Board, Line, LineLocation, Position, Standing};

/// A solver's claims about a position, from the point of view of the player to move.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reply {
    /// The net gain of the remaining boxes.
    pub value: Option<f64>,
    /// How the game ends, from 1 for a win to -1 for a loss.
    pub result: Option<f64>,
    /// The move.
    pub choice: Option<Choice>,
    /// The score and mover that were sent to the solver, if any.
    pub standing: Option<Standing>,
    /// The names of the reply's unrecognised fields.
    pub unread: Arc<[String]>,
}

impl Reply {
    /// Creates a reply that has only a value.
    pub fn from_value(value: f64) -> Self {
        Self {
            value: Some(value),
            ..Self::default()
        }
    }

    /// Creates a reply that has only a move.
    pub fn from_line(line: Line) -> Self {
        Self {
            choice: Some(Choice::Number(line.0.into())),
            ..Self::default()
        }
    }

    /// Whether it has no value, no result and no move.
    pub fn is_blank(&self) -> bool {
        self.value.is_none() && self.result.is_none() && self.choice.is_none()
    }
}

/// A solver's move, before validation.
#[derive(Debug, Clone, PartialEq)]
pub enum Choice {
    /// A line's number.
    Number(i64),
    /// A line's row and column.
    Place(LineLocation),
    /// A weight for each line of the board. The weights of drawn lines are ignored, and the rest are
    /// normalised. The move is the first line with the maximum weight.
    Policy(Vec<f64>),
    /// NaN instead of a line number.
    NotANumber,
}

/// The reason that a [`Choice`] is not a legal move.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum ChoiceError {
    /// The board has no line with this number.
    #[error("{board} has lines 0 to {}, not {number}", board.line_count() - 1)]
    NoSuchNumber {
        /// The board.
        board: Board,
        /// The number.
        number: i64,
    },
    /// The board has no line at this row and column.
    #[error(
        "{board} has h(0,0) to h({},{}) and v(0,0) to v({},{}), not {location}",
        board.rows(), board.columns() - 1, board.rows() - 1, board.columns()
    )]
    NoSuchLocation {
        /// The board.
        board: Board,
        /// The orientation, row and column.
        location: LineLocation,
    },
    /// The line is not open.
    #[error("line {line}, {}, is already drawn", board.locate_line(*line))]
    Drawn {
        /// The board.
        board: Board,
        /// The line.
        line: Line,
    },
    /// The move is NaN.
    #[error("the move is NaN")]
    NotANumber,
    /// The number of weights differs from the number of lines.
    #[error("the policy has {weights} weights, but {board} has {} lines", board.line_count())]
    PolicyLength {
        /// The board.
        board: Board,
        /// The number of weights.
        weights: usize,
    },
    /// A policy's weight is negative or not finite.
    #[error("the policy gives line {line} the weight {weight}, which is no probability")]
    PolicyWeight {
        /// The line.
        line: Line,
        /// Its weight.
        weight: f64,
    },
    /// A policy's weights on open lines are all zero.
    #[error("the policy has no weight on any open line")]
    EmptyPolicy,
}

impl Choice {
    /// Returns the open line of `position` that this choice denotes.
    ///
    /// # Errors
    /// If the choice denotes no open line.
    pub fn resolve_line(&self, position: &Position) -> Result<Line, ChoiceError> {
        let board = position.board();
        let line = match *self {
            Self::Number(number) => {
                let line = number
                    .try_into()
                    .ok()
                    .map(Line)
                    .filter(|&line| board.lines().contains(line));
                line.ok_or(ChoiceError::NoSuchNumber { board, number })?
            }
            Self::Place(location) => board
                .get_line_at(location)
                .ok_or(ChoiceError::NoSuchLocation { board, location })?,
            Self::Policy(ref weights) => find_policy_move(position, weights)?,
            Self::NotANumber => return Err(ChoiceError::NotANumber),
        };
        if position.open_lines().contains(line) {
            Ok(line)
        } else {
            Err(ChoiceError::Drawn { board, line })
        }
    }
}

/// Returns the first open line with the maximum weight.
fn find_policy_move(position: &Position, weights: &[f64]) -> Result<Line, ChoiceError> {
    let board = position.board();
    if weights.len() != board.line_count() {
        return Err(ChoiceError::PolicyLength {
            board,
            weights: weights.len(),
        });
    }
    let weight = |line: Line| weights[line.index()];
    if let Some(line) = position
        .moves()
        .find(|&line| !(0.0..f64::INFINITY).contains(&weight(line)))
    {
        return Err(ChoiceError::PolicyWeight {
            line,
            weight: weight(line),
        });
    }
    let most_probable = position.moves().reduce(|best, line| {
        if weight(line) > weight(best) {
            line
        } else {
            best
        }
    });
    most_probable
        .filter(|&line| weight(line) > 0.0)
        .ok_or(ChoiceError::EmptyPolicy)
}
