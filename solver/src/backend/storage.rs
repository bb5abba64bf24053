//! The interface through which a back end reads saved strips and creates temporary files.

use std::fs::File;
use std::ops::Range;

use boxbase_formats::table::{ChecksumSeed, Fault, TileRun};

use crate::error::Error;

/// The records of the strips that a build has saved.
pub trait StripStorage: Sync {
    /// The seed of the checksums in every record.
    fn checksum_seed(&self) -> ChecksumSeed;

    /// Reads consecutive encoded `tiles` of `strip`. Each tile is verified when it is decoded.
    ///
    /// # Errors
    /// If the strip is not saved, or its record cannot be read.
    fn read_tiles(&self, strip: usize, tiles: Range<usize>) -> Result<TileRun, Error>;

    /// Converts a `fault` in a tile of `strip` to an error that names the strip's file.
    fn to_corruption_error(&self, strip: usize, fault: Fault) -> Error;

    /// Creates an empty file that is deleted when it is closed.
    ///
    /// # Errors
    /// If the file cannot be created.
    fn create_spill_file(&self) -> Result<File, Error>;
}
