//! The error type of the readers.

use std::fmt::{self, Display};

use boxbase_game::Board;

use crate::format::Format;
use crate::name_lookup::UnknownName;

/// The cause of a read error. Messages name no option, because each front end adds its own advice.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The text contains only whitespace and comments.
    #[error("the text holds no position")]
    Empty,
    /// The text is too long to be read.
    #[error("the text is longer than the limit of {} MiB", limit >> 20)]
    TooLong {
        /// The maximum length, in bytes.
        limit: usize,
    },
    /// The text holds too many games to be read.
    #[error("the text holds more than the limit of {limit} games")]
    TooManyGames {
        /// The maximum number of games.
        limit: usize,
    },
    /// The text is in no known notation.
    #[error(
        "expected a position such as 4x4 or 2x3/0,3,9, or a game in a known notation, found {found}"
    )]
    Unrecognised {
        /// A quoted excerpt of the text, or a description of it.
        found: String,
    },
    /// The text has moves but no board size. The caller can supply the board.
    #[error("these moves do not give the board's size: put it first, as in 2x3/0,3,9")]
    MissingSize,
    /// The text has digits but no size, and several boards have that many lines. The caller can supply the
    /// board.
    #[error(
        "{} digits fit {}: put the size first, as in {}:DIGITS",
        boards[0].line_count(), format_alternatives(boards), boards[0]
    )]
    AmbiguousSize {
        /// The boards that fit, two or more.
        boards: Vec<Board>,
    },
    /// The text is valid in two notations, with different meanings. The caller can supply the format.
    #[error("the text is ambiguous: {explanation}")]
    AmbiguousFormat {
        /// The notations that fit.
        formats: [Format; 2],
        /// The meaning of the text in each notation.
        explanation: String,
    },
    /// The board in the text differs from the board that the caller supplied.
    #[error("the text is for {found}, not {given}")]
    BoardMismatch {
        /// The board that was given.
        given: Board,
        /// The board of the text.
        found: Board,
    },
    /// The text holds more than one game. [`read_all`](crate::read_all) reads them.
    #[error("a second position or game starts here")]
    SeveralGames,
    /// A `.pos` file has several boards. [`read_coins`](crate::read_coins) reads them.
    #[error("the file declares {count} boards played as one game")]
    SeveralBoards {
        /// The number of boards.
        count: usize,
    },
    /// A move or turn number is past the end of the game.
    #[error("there is no {unit} {requested}: the game has {length}")]
    MoveOutOfRange {
        /// `move` or `turn`.
        unit: &'static str,
        /// The requested move or turn number.
        requested: usize,
        /// The number of moves or turns in the game.
        length: usize,
    },
    /// The text breaks the rules of the game.
    #[error(transparent)]
    Rules(boxbase_game::Error),
    /// The text breaks the rules of its notation, in the way described.
    #[error("{0}")]
    Malformed(String),
}

fn format_alternatives(boards: &[Board]) -> String {
    boards
        .iter()
        .map(Board::to_string)
        .collect::<Vec<_>>()
        .join(" or ")
}

/// A read error with its location. Its message contains no control characters.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    kind: Box<ErrorKind>,
    text_line: Option<usize>,
    /// The move, command or JSON member that caused the error, as in `move 3 "h 9 9"`.
    subject: Option<String>,
}

impl Error {
    /// The cause of the error.
    pub fn kind(&self) -> &ErrorKind {
        &self.kind
    }

    /// The 1-based number of the offending line, if the text has several lines.
    pub fn text_line(&self) -> Option<usize> {
        self.text_line
    }

    pub(crate) fn new(message: impl Display) -> Self {
        ErrorKind::Malformed(message.to_string()).into()
    }

    pub(crate) fn from_expected(expected: &str, found: &str) -> Self {
        Self::new(format!(
            "expected {expected}, found {}",
            quote_excerpt(found)
        ))
    }

    /// Attributes the error to a move, command or JSON member.
    pub(crate) fn with_subject(self, subject: impl Display) -> Self {
        Self {
            subject: Some(subject.to_string()),
            ..self
        }
    }

    /// Sets the line number of the error, unless it already has one.
    pub(crate) fn with_line_number(self, number: usize) -> Self {
        Self {
            text_line: self.text_line.or(Some(number)),
            ..self
        }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(number) = self.text_line {
            write!(f, "text line {number}: ")?;
        }
        if let Some(subject) = &self.subject {
            write!(f, "{}: ", sanitize_text(subject))?;
        }
        f.write_str(&sanitize_text(&self.kind.to_string()))
    }
}

impl std::error::Error for Error {}

impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Self {
        Self {
            kind: Box::new(kind),
            text_line: None,
            subject: None,
        }
    }
}

impl From<UnknownName> for Error {
    fn from(error: UnknownName) -> Self {
        Self::new(error)
    }
}

impl From<boxbase_game::Error> for Error {
    fn from(error: boxbase_game::Error) -> Self {
        ErrorKind::Rules(error).into()
    }
}

/// Returns the first 40 characters of `text` in quotes, for an error message.
pub(crate) fn quote_excerpt(text: &str) -> String {
    let text = text.trim();
    format!(
        "\"{text:.40}{}\"",
        if text.chars().nth(40).is_some() {
            "..."
        } else {
            ""
        }
    )
}

/// Replaces each control character of `text` with a space, so that it is safe to print in a terminal.
pub fn sanitize_text(text: &str) -> String {
    text.replace(char::is_control, " ")
}
