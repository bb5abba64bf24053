//! Finds and checks the strip records in a work file that another run or process wrote.

use std::fs::File;
use std::ops::Range;
use std::path::PathBuf;

use boxbase_formats::table::Fault;
use rayon::prelude::*;

use super::strip_store::{StripStore, WorkFile, convert_fault};
use crate::error::Error;
use crate::file_system::WithPath;

/// The consecutive records at the start of a work file whose lengths could be read.
///
/// Their tiles are not checked yet. The sweep checks each tile when it decodes it.
pub struct FileScan<'a> {
    store: &'a StripStore,
    file: File,
    pub path: PathBuf,
    /// The strip number and the byte range of each record.
    pub records: Vec<(usize, Range<u64>)>,
    /// The byte offset of the record whose length failed its checksum, if that ended the scan.
    /// It is `None` for a file that is merely truncated, as any interrupted write leaves it.
    pub damaged_offset: Option<u64>,
}

impl<'a> FileScan<'a> {
    /// Scans the part that is named for `strips`.
    pub fn from_part(store: &'a StripStore, strips: &Range<usize>) -> Result<Self, Error> {
        let path = store.directory.get_part_path(strips);
        Self::new(
            store,
            path,
            0,
            strips.start..strips.end.min(store.strip_count()),
        )
    }

    pub fn from_partial_table(store: &'a StripStore) -> Result<Self, Error> {
        let strips = (0..store.strip_count()).filter(|&strip| store.is_stored(strip));
        let path = store.directory.partial_table_path();
        Self::new(store, path, store.header_length, strips)
    }

    fn new(
        store: &'a StripStore,
        path: PathBuf,
        mut offset: u64,
        strips: impl Iterator<Item = usize>,
    ) -> Result<Self, Error> {
        let file = File::open(&path).with_path(&path)?;
        let file_length = file.metadata().with_path(&path)?.len();
        let mut records = Vec::new();
        let mut damaged_offset = None;
        for strip in strips {
            let reader = store.create_reader(&file, strip, offset);
            match reader.read_length(store.count_tiles(strip)) {
                Ok(length) if length <= file_length.saturating_sub(offset) => {
                    records.push((strip, offset..offset + length));
                    offset += length;
                }
                Ok(_) | Err(Fault::Truncated) => break,
                Err(fault @ Fault::Io { .. }) => return Err(convert_fault(&path, fault)),
                Err(_) => {
                    damaged_offset = Some(offset);
                    break;
                }
            }
        }
        Ok(Self {
            store,
            file,
            path,
            records,
            damaged_offset,
        })
    }

    /// Checks every checksum on the current rayon pool, and returns the records that fail, in order.
    pub fn find_damaged_records(&self) -> Result<Vec<(usize, Range<u64>)>, Error> {
        let check_record = |(strip, range): &(usize, Range<u64>)| {
            let reader = self.store.create_reader(&self.file, *strip, range.start);
            match reader.check(self.store.count_tiles(*strip)) {
                Ok(()) => None,
                Err(fault @ Fault::Io { .. }) => Some(Err(convert_fault(&self.path, fault))),
                Err(_) => Some(Ok((*strip, range.clone()))),
            }
        };
        self.records.par_iter().filter_map(check_record).collect()
    }

    /// Checks every checksum, and returns the BLAKE3 digest of the concatenated records.
    pub fn compute_digest(&self) -> Result<blake3::Hash, Error> {
        let mut hasher = blake3::Hasher::new();
        for (strip, range) in &self.records {
            let record = self.store.read_record_at(&self.file, *strip, range.clone());
            hasher.update(&record.map_err(|fault| convert_fault(&self.path, fault))?);
        }
        Ok(hasher.finalize())
    }

    /// Registers `records` in the store.
    pub fn register(self) {
        self.store
            .insert(&WorkFile::from_path(self.path), self.records);
    }
}
