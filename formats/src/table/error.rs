//! The errors of reading a table.

use std::io;
use std::path::PathBuf;

use crate::index::{IndexError, PositionNotCovered};

/// The reason why a table returned no value.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The table is intact, but does not cover the position.
    #[error(transparent)]
    NotCovered(#[from] PositionNotCovered),
    /// The file is unreadable or damaged.
    #[error("{}: {fault}", path.display())]
    Unreadable {
        /// The path of the table.
        path: PathBuf,
        /// The defect of the file.
        fault: Fault,
    },
}

/// A defect of a table file.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// The file does not start with the magic number of a table.
    #[error("not a Boxbase table")]
    BadMagic,
    /// The file has this format version, which a later release introduced.
    #[error("the table has format version {0}, which is newer than this release; upgrade Boxbase")]
    UnsupportedVersion(u32),
    /// The length of the file does not match its content.
    #[error("the table is truncated, or its end is damaged; build it again")]
    Truncated,
    /// The section at this byte offset does not match its checksum.
    #[error("the table is damaged (wrong checksum at byte {0}); build it again")]
    ChecksumMismatch(u64),
    /// The checksums match, but the content is invalid. The text names the invalid values.
    #[error("the table is damaged ({0}); build it again")]
    Malformed(String),
    /// A read failed.
    #[error("{message}")]
    Io {
        /// The kind of the I/O error.
        kind: io::ErrorKind,
        /// The message of the I/O error.
        message: String,
    },
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::Truncated,
            kind => Self::Io {
                kind,
                message: error.to_string(),
            },
        }
    }
}

impl From<IndexError> for Fault {
    fn from(cause: IndexError) -> Self {
        Self::Malformed(cause.to_string())
    }
}
