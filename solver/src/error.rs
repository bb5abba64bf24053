//! The errors of a solve.

use std::io;

use boxbase_formats::index::{IndexError, PositionNotCovered};

/// Why a solve failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No index can hold the position.
    #[error("the position is too large for any table: {0}")]
    TooLarge(IndexError),
    /// The memory cap is too low.
    #[error("this needs {} MiB of memory, but {} MiB is available", needed.div_ceil(1 << 20), available >> 20)]
    Memory {
        /// The bytes that the solve needs.
        needed: u64,
        /// The cap in bytes, or the machine's available memory if that is less.
        available: u64,
    },
    /// The strip with this number is neither in memory nor on disk.
    #[error("strip {0} is neither in memory nor on disk")]
    MissingStrip(usize),
    /// Data that was read back from a spill file differs from what was written.
    #[error(
        "a spill file fails its checksum at offset {offset}, so the file system lost or altered a write; building again resumes from the saved strips"
    )]
    CorruptSpillFile {
        /// The offset of the corrupt tile, in bytes.
        offset: u64,
    },
    /// The progress callback cancelled the solve.
    #[error("interrupted")]
    Interrupted,
    /// A solution does not cover the position.
    #[error(transparent)]
    PositionNotCovered(#[from] PositionNotCovered),
    /// The processor lacks the requested instruction set.
    #[error("this processor has {}, not {requested}", available.join(", "))]
    UnsupportedSimdLevel {
        /// The requested name.
        requested: String,
        /// The names of the instruction sets that the processor has.
        available: Vec<String>,
    },
    /// A GPU is unavailable, failed, or computed a wrong result.
    #[error(transparent)]
    Gpu(#[from] crate::GpuError),
    /// A system call failed.
    #[error(transparent)]
    System(io::Error),
    /// Storage or a sink that the caller supplied failed with this error.
    #[error(transparent)]
    External(Box<dyn std::error::Error + Send + Sync>),
}

impl From<IndexError> for Error {
    fn from(cause: IndexError) -> Self {
        Self::TooLarge(cause)
    }
}
