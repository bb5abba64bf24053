//! The errors of grading and sampling.

use std::io;
use std::path::PathBuf;

use boxbase_game::{Board, Position};
use boxbase_notation::{LineError, sanitize_text};
use boxbase_play::{FieldError, NumberingError};
use boxbase_query::OutOfReach;

/// An error that prevents a report or a sample. An agent's faults are not errors: they appear in its report.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A table is damaged, or a solve failed or was cancelled.
    #[error(transparent)]
    Query(#[from] boxbase_query::Error),
    /// Reading claims or writing a sample failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The file of failures cannot be written.
    #[error("cannot write the failures to {}: {cause}", path.display())]
    FailureFile {
        /// The path of the file.
        path: PathBuf,
        /// The error of the operating system.
        cause: io::Error,
    },
    /// The file of failures is the file of claims that is being graded.
    #[error("the failures would overwrite the claims in {}: choose another file", .0.display())]
    FailuresOverwriteClaims(PathBuf),
    /// A sample's checkpoint path holds some other file.
    #[error("{} exists and is not the checkpoint of a sample: move it or choose another output", .0.display())]
    ForeignCheckpoint(PathBuf),
    /// Another process is writing a sample to the same output.
    #[error("{} is in use by another process that writes this sample", .0.display())]
    CheckpointLocked(PathBuf),
    /// A record of a claims file is invalid.
    #[error("line {line}: {cause}")]
    Claim {
        /// The line number at which the record starts, counted from 1.
        line: u64,
        /// The defect of the record.
        cause: ClaimError,
    },
    /// A claims file is neither JSON nor CSV with a recognised header.
    #[error(
        "found no JSON object and no CSV header with the column position and one of value, result, move or policy \
         (a title above it may have {title_lines} lines)"
    )]
    NoHeader {
        /// The maximum number of lines before the header.
        title_lines: usize,
    },
    /// A claims file is a zip archive.
    #[error("this is a zip archive, such as a workbook: save it as CSV")]
    Archive,
    /// There are no claims, or no questions.
    #[error("there is no position to grade")]
    NothingToGrade,
    /// The text of an option matches none of its choices.
    #[error("{option} is {choices}, not \"{:.40}\"", sanitize_text(found))]
    UnknownChoice {
        /// The name of the option.
        option: &'static str,
        /// The valid choices, as a phrase.
        choices: &'static str,
        /// The text that was given.
        found: String,
    },
    /// A tolerance is negative or not finite.
    #[error("a tolerance is a number, zero or more, not {0}")]
    Tolerance(f64),
    /// A root has too many descendants for an exhaustive exam.
    #[error(
        "{open_lines} open lines are too many to ask about every position: the limit is {limit}, so take a sample"
    )]
    TooManyPositions {
        /// The root's number of open lines.
        open_lines: usize,
        /// The maximum number of open lines.
        limit: usize,
    },
    /// The number of positions per root is zero or above the limit.
    #[error("the number of positions per root must be from 1 to {limit}, not {found}")]
    PositionsPerRoot {
        /// The number that was given.
        found: usize,
        /// The maximum.
        limit: usize,
    },
    /// No descendant of the root has a number of open lines in the requested range.
    #[error("the range of open lines must overlap 1 to {open_lines} on this {board} board")]
    EmptyOpenLineRange {
        /// The root's board.
        board: Board,
        /// The root's number of open lines.
        open_lines: usize,
    },
    /// A filter needs a choice of moves, but only one line may be open.
    #[error("with one open line there is no choice that could matter: allow two or more")]
    NoChoice,
    /// Too few positions pass the filters.
    #[error("only {found} of {count} positions pass the filters: ask for fewer, or allow more")]
    TooFewPositions {
        /// The number of positions that were found.
        found: usize,
        /// The number that was requested.
        count: usize,
    },
    /// A sample with scores was requested below a root whose score is unknown.
    #[error(
        "{0} gives no score and mover, so neither can a sample below it: write them as in {0}:SCORE-SCORE:A"
    )]
    UnknownScore(Box<Position>),
    /// A position or root of a sample is out of reach.
    #[error("a position of the sample with {} open lines is out of reach", cause.position.open_lines().len())]
    SampleOutOfReach {
        /// The position, and the cost of solving it.
        cause: Box<OutOfReach>,
        /// The largest number of open lines at which positions are cheap to solve, if there is one.
        quick_open_lines: Option<usize>,
    },
    /// An agent returned [`Fault::Interrupted`](boxbase_play::Fault::Interrupted), or a progress callback cancelled.
    #[error("interrupted")]
    Interrupted,
}

/// The reason why a CSV row or JSON object is not a valid claim.
#[derive(Debug, thiserror::Error)]
pub enum ClaimError {
    /// A field cannot be parsed.
    #[error(transparent)]
    Field(#[from] FieldError),
    /// The `position` field is missing.
    #[error("the position is missing")]
    NoPosition,
    /// The position cannot be parsed.
    #[error(transparent)]
    Position(#[from] boxbase_notation::Error),
    /// The numbering is invalid for the position's board.
    #[error(transparent)]
    Numbering(#[from] NumberingError),
    /// The header names one field in two columns.
    #[error("the header names {} twice: rename one", sanitize_text(.0))]
    RepeatedColumn(String),
    /// A quoted cell has no closing quote.
    #[error("a quote opens here and is never closed")]
    OpenQuote,
    /// A row has more cells than the header.
    #[error("more cells than the header has: put quotes around a list of moves")]
    ExtraCells,
}

impl From<LineError> for Error {
    fn from(error: LineError) -> Self {
        Self::Io(error.into())
    }
}

/// Returns the choice whose name is `text`, ignoring case. `option` and `choice_list` are used in the error message.
pub(crate) fn parse_choice<T: Copy>(
    text: &str,
    choices: &[(&str, T)],
    option: &'static str,
    choice_list: &'static str,
) -> Result<T, Error> {
    choices
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(text.trim()))
        .map(|&(_, choice)| choice)
        .ok_or_else(|| Error::UnknownChoice {
            option,
            choices: choice_list,
            found: text.into(),
        })
}
