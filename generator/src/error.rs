//! The errors of building and verifying a table.

use std::io;
use std::ops::Range;
use std::path::PathBuf;

use boxbase_formats::index::IndexError;
use boxbase_formats::table::{self, Fault};
use boxbase_game::{Position, Value};
use bytesize::ByteSize;

/// The cause of a failed build or verification.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No index can hold the position.
    #[error("the position is too large for any table: {0}")]
    TooLarge(IndexError),
    /// The memory cap is too low.
    #[error("this needs {} MiB of memory, but {} MiB is available", needed.div_ceil(1 << 20), available >> 20)]
    Memory {
        /// The minimum cap, in bytes.
        needed: u64,
        /// The cap in bytes, or the machine's available memory if that is less.
        available: u64,
    },
    /// The estimate exceeds the available memory or disk space, so the build did not start.
    #[error(
        "the build needs {} of memory and {} of disk, but {} of memory and {} of disk are available",
        ByteSize(memory.needed),
        ByteSize(disk.needed).display().si(),
        ByteSize(memory.available),
        ByteSize(disk.available).display().si()
    )]
    InsufficientResources {
        /// The minimum memory.
        memory: ResourceRequirement,
        /// The peak disk space, excluding what earlier runs have written.
        disk: ResourceRequirement,
    },
    /// Another process holds the lock of this work directory.
    #[error("another build holds the lock of {}", .0.display())]
    Locked(PathBuf),
    /// The build would have to overwrite a file that it does not own.
    #[error("{} {conflict}, so it is not overwritten; move or delete it, or build in another directory", path.display())]
    Conflict {
        /// The path of the table or of its work directory.
        path: PathBuf,
        /// What the path holds.
        conflict: PathConflict,
    },
    /// An option is invalid.
    #[error(transparent)]
    Option(#[from] OptionError),
    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    File {
        /// The path of the file or directory.
        path: PathBuf,
        /// The operating system's error.
        cause: io::Error,
    },
    /// This work file is truncated or fails a checksum.
    #[error("the work file {} is damaged; building again will replace it", .0.display())]
    DamagedWorkFile(PathBuf),
    /// The strip with this number is neither in memory nor in a work file.
    #[error("strip {0} is missing from the work files; building again will replace it")]
    MissingStrip(usize),
    /// A cluster worker runs another release than its coordinator.
    #[error("the plan is from Boxbase {coordinator}, but this worker has {worker}")]
    ReleaseMismatch {
        /// The coordinator's version.
        coordinator: String,
        /// The worker's version.
        worker: &'static str,
    },
    /// Verification found a wrong value.
    #[error("{}: {position} has the value {stored} in the table, but should have {expected}", path.display())]
    WrongValue {
        /// The path of the table.
        path: PathBuf,
        /// The first position that failed.
        position: Position,
        /// The position's value in the table.
        stored: Value,
        /// The position's value according to the check.
        expected: Value,
    },
    /// The table's digest differs from the published digest of the same table.
    #[error(
        "{}: its BLAKE3 digest is {digest}, but the published digest is {expected_digest}; delete it and build it again",
        path.display()
    )]
    DigestMismatch {
        /// The path of the table.
        path: PathBuf,
        /// The digest of the file, in hexadecimal.
        digest: String,
        /// The published digest, in hexadecimal.
        expected_digest: &'static str,
    },
    /// The checksums are correct, but the options ruled out every check of the values.
    #[error(
        "{}: its checksums are right, but no value was checked, because no digest is published for it and {reason}",
        path.display()
    )]
    NoValueChecked {
        /// The path of the table.
        path: PathBuf,
        /// The option that ruled out the checks.
        reason: String,
    },
    /// The table to verify is still a work directory, at this path.
    #[error("{} holds an unfinished table; run its build again to finish it, or delete it", .0.display())]
    UnfinishedTable(PathBuf),
    /// This table orders its cells differently from a new build.
    #[error("{} has a different layout from a new build, so their cells cannot be compared", .0.display())]
    LayoutMismatch(PathBuf),
    /// The progress callback cancelled the operation. A cancelled build can be resumed.
    #[error("interrupted")]
    Interrupted,
    /// A table could not be read.
    #[error(transparent)]
    Table(#[from] table::Error),
    /// The operating system refused memory or a thread.
    #[error(transparent)]
    System(io::Error),
    /// The solver failed for a reason that has no variant above.
    #[error(transparent)]
    Solver(boxbase_solver::Error),
}

impl Error {
    /// Whether the same operation may succeed later, with the same options.
    pub fn is_transient(&self) -> bool {
        matches!(
            self,
            Self::File { .. }
                | Self::DamagedWorkFile(_)
                | Self::MissingStrip(_)
                | Self::System(_)
                | Self::Solver(_)
        )
    }
}

impl From<IndexError> for Error {
    fn from(cause: IndexError) -> Self {
        Self::TooLarge(cause)
    }
}

impl From<boxbase_solver::Error> for Error {
    fn from(error: boxbase_solver::Error) -> Self {
        use boxbase_solver::Error as Solver;
        match error {
            Solver::TooLarge(cause) => Self::TooLarge(cause),
            Solver::Memory { needed, available } => Self::Memory { needed, available },
            Solver::MissingStrip(strip) => Self::MissingStrip(strip),
            Solver::Interrupted => Self::Interrupted,
            Solver::System(cause) => Self::System(cause),
            Solver::External(cause) => match cause.downcast() {
                Ok(error) => *error,
                Err(cause) => Self::Solver(Solver::External(cause)),
            },
            error => Self::Solver(error),
        }
    }
}

/// Passes an error of a build's storage or sink through the solver. The reverse conversion
/// restores it.
impl From<Error> for boxbase_solver::Error {
    fn from(error: Error) -> Self {
        Self::External(Box::new(error))
    }
}

/// The amount of a resource that a build needs, and the amount that is available.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ResourceRequirement {
    /// The needed amount, in bytes.
    pub needed: u64,
    /// The available amount, in bytes.
    pub available: u64,
}

impl ResourceRequirement {
    /// Whether `available` is at least `needed`.
    pub fn is_met(self) -> bool {
        self.needed <= self.available
    }
}

/// What a build found at the path of its table or of its work directory.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum PathConflict {
    /// A finished or unfinished table of this other root.
    #[error("holds a table of {}", .0.short_text())]
    OtherRoot(Position),
    /// An intact table of the same root, finished or unfinished, that stores other grades.
    #[error("holds a table with {}", depth.map_or(format!("keep-every {keep_every}"), |depth| format!("depth {depth}")))]
    OtherGrades {
        /// The step between its stored grades.
        keep_every: usize,
        /// Its depth, if it is an opening table.
        depth: Option<usize>,
    },
    /// A file that is not a table, or has a newer format version.
    #[error("is not a table of this build ({0})")]
    UnrecognizedFile(Fault),
    /// A directory that no build created, with a file of this name, which a build would use.
    #[error("holds a file `{0}` that no build created")]
    ForeignFile(String),
}

/// The reason why an option is invalid.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum OptionError {
    /// A number is zero or too large.
    #[error("{name} must be from 1 to {maximum}, not {value}")]
    OutOfRange {
        /// The name of the option.
        name: &'static str,
        /// The given value.
        value: usize,
        /// The largest valid value.
        maximum: usize,
    },
    /// `depth` was combined with a `keep_every` other than 1.
    #[error("an opening table keeps every grade down to its depth, so keep-every must be 1")]
    ThinOpening,
    /// This range of strips is not a task of the worker's build.
    #[error("this build has no task for the strips {0:?}")]
    UnknownTask(Range<usize>),
}
