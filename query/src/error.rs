//! The errors of a query.

use std::path::{Path, PathBuf};

use boxbase_formats::index::PositionNotCovered;
use boxbase_formats::table::{self, Fault};
use boxbase_game::Position;

use crate::out_of_reach::OutOfReach;

/// Why a position has no answer. The message gives the cause, and leaves advice to the caller.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// No table covers the position, and solving it would exceed the budget.
    #[error("{0}")]
    OutOfReach(Box<OutOfReach>),
    /// A table that should answer cannot be read, and neither another table nor a solve can replace it.
    #[error("{0}")]
    Table(Box<Unreadable>),
    /// A [`Source`](crate::Source) was asked about a position that it does not cover.
    #[error("{} is not covered", .0.short_text())]
    NotCovered(Box<Position>),
    /// A solve within the budget failed, for example because the system refused an allocation.
    #[error("{0}")]
    SolveFailed(Box<SolveFailure>),
    /// The [`Supervisor`](crate::Supervisor) or the deadline cancelled the work.
    #[error("the solve was stopped")]
    Stopped,
}

/// A solve that was within the budget and did not finish.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("solving {} failed: {message}", root.short_text())]
pub struct SolveFailure {
    /// The position that was being solved.
    pub root: Position,
    /// The solver's error message.
    pub message: String,
}

/// A table, or a location of tables, that cannot be read.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}: {fault}", path.display())]
pub struct Unreadable {
    /// The path or URL of the table, directory or manifest.
    pub path: PathBuf,
    /// What is wrong with it.
    pub fault: Fault,
}

impl Unreadable {
    pub(crate) fn new(path: impl Into<PathBuf>, fault: impl Into<Fault>) -> Self {
        Self {
            path: path.into(),
            fault: fault.into(),
        }
    }

    #[cfg(feature = "remote")]
    pub(crate) fn from_message(path: impl Into<PathBuf>, message: impl Into<String>) -> Self {
        Self::new(path, std::io::Error::other(message.into()))
    }

    /// Converts the error of opening or checking the table at `path`.
    pub(crate) fn from_table_error(path: &Path, error: table::Error) -> Self {
        match error {
            table::Error::Unreadable { fault, .. } => Self::new(path, fault),
            other => Self::new(path, Fault::Malformed(other.to_string())),
        }
    }

    /// The last component of `path`.
    pub fn name(&self) -> String {
        get_file_name(&self.path)
    }
}

/// The last component of a path or URL.
pub(crate) fn get_file_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().into()
}

/// Serialises a path as text, even if it is not Unicode.
#[cfg(any(feature = "build", feature = "remote"))]
pub(crate) fn serialize_path<S: serde::Serializer>(
    path: &Path,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

impl From<OutOfReach> for Error {
    fn from(cause: OutOfReach) -> Self {
        Self::OutOfReach(cause.into())
    }
}

impl From<Unreadable> for Error {
    fn from(cause: Unreadable) -> Self {
        Self::Table(cause.into())
    }
}

impl From<PositionNotCovered> for Error {
    fn from(PositionNotCovered(position): PositionNotCovered) -> Self {
        Self::NotCovered(position.into())
    }
}

impl From<table::Error> for Error {
    fn from(error: table::Error) -> Self {
        match error {
            table::Error::NotCovered(cause) => cause.into(),
            table::Error::Unreadable { path, fault } => Unreadable::new(path, fault).into(),
        }
    }
}
