//! Writes `table.partial`: the table's header, then the records of its stored strips in order.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use boxbase_formats::table;

use super::appender::Appender;
use super::scan::FileScan;
use super::strip_store::{StripStore, WorkFile};
use crate::error::Error;
use crate::file_system::{self, WithPath};
use crate::warning::{Warning, WarningHandler};

/// The table that a build is writing.
pub struct PartialTable {
    store: Arc<StripStore>,
    pub appender: Arc<Appender>,
    file: Arc<WorkFile>,
    /// The byte offset of each strip up to and including the next one to append. A strip that is
    /// not stored has the offset of its successor.
    offsets: Vec<u64>,
    /// The strips whose records fail a checksum. They are recomputed and overwritten in place, so
    /// the records after them are not lost.
    damaged_strips: BTreeSet<usize>,
}

impl PartialTable {
    /// Makes the file at `path` start with `header`, and keeps any bytes after it. The checksums of
    /// a record depend on its table, so records of another table are never accepted.
    pub fn write_header(
        path: &Path,
        header: &[u8],
        warnings: &WarningHandler,
    ) -> Result<(), Error> {
        let mut file = File::options()
            .create(true)
            .read(true)
            .write(true)
            .truncate(false)
            .open(path)
            .with_path(path)?;
        let mut existing = Vec::new();
        (&file)
            .take(header.len() as u64)
            .read_to_end(&mut existing)
            .with_path(path)?;
        if existing == header {
            return Ok(());
        }
        if let Some(offset) = existing.iter().zip(header).position(|(a, b)| a != b) {
            warnings.emit(Warning::DamagedWorkFile {
                path: path.into(),
                offset: offset as u64,
            });
        }
        file.rewind().with_path(path)?;
        file.write_all(header).with_path(path)
    }

    /// Registers the intact records of the file in `store`, and truncates it after the last one.
    pub fn recover(store: Arc<StripStore>, warnings: &WarningHandler) -> Result<Self, Error> {
        let mut scan = FileScan::from_partial_table(&store)?;
        let damaged_records = scan.find_damaged_records()?;
        let first_damaged_offset = damaged_records.first().map(|(_, range)| range.start);
        if let Some(offset) = first_damaged_offset.or(scan.damaged_offset) {
            let path = scan.path.clone();
            warnings.emit(Warning::DamagedWorkFile { path, offset });
        }
        let mut damaged_strips: BTreeSet<_> = damaged_records
            .into_iter()
            .map(|(strip, _)| strip)
            .collect();
        // Appending is cheaper than overwriting, so damaged records at the end are truncated.
        while let Some((strip, _)) = scan.records.last()
            && damaged_strips.remove(strip)
        {
            scan.records.pop();
        }

        let mut offsets = vec![store.header_length];
        for (strip, range) in &scan.records {
            offsets.resize(strip + 1, range.start);
            offsets.push(range.end);
        }
        let appender = Arc::new(Appender::open(
            scan.path.clone(),
            offsets[offsets.len() - 1],
        )?);
        scan.records
            .retain(|(strip, _)| !damaged_strips.contains(strip));
        scan.register();
        Ok(Self {
            store,
            file: WorkFile::from_appender(appender.clone()),
            appender,
            offsets,
            damaged_strips,
        })
    }

    /// The number of the first strip that has no offset range yet.
    pub fn next_strip(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The length of the file in bytes.
    pub fn length(&self) -> u64 {
        self.offsets[self.next_strip()]
    }

    /// Appends the records of consecutive stored strips, starting at [`Self::next_strip`].
    pub fn append(&mut self, records: Vec<Vec<u8>>) -> Result<(), Error> {
        let first_strip = self.next_strip();
        let ranges = self.appender.append(records)?;
        self.offsets.extend(ranges.iter().map(|range| range.end));
        self.store.insert(&self.file, (first_strip..).zip(ranges));
        Ok(())
    }

    /// Adds the strip [`Self::next_strip`], copying its record from a part if it is stored.
    pub fn copy_next_strip(&mut self) -> Result<(), Error> {
        let strip = self.next_strip();
        if self.store.is_stored(strip) {
            return self.append(vec![self.store.read_record(strip)?]);
        }
        self.offsets.push(self.length());
        Ok(())
    }

    /// Overwrites the damaged records before the strip `end` with their recomputed copies in parts.
    pub fn repair_strips_before(&mut self, end: usize) -> Result<(), Error> {
        while let Some(&strip) = self.damaged_strips.range(..end).next() {
            let range = self.offsets[strip]..self.offsets[strip + 1];
            self.overwrite_record(&range, &self.store.read_record(strip)?)?;
            self.store.insert(&self.file, [(strip, range)]);
            self.damaged_strips.remove(&strip);
        }
        Ok(())
    }

    fn overwrite_record(&self, range: &Range<u64>, record: &[u8]) -> Result<(), Error> {
        let path = self.appender.path();
        let mut file = file_system::open_for_writing(path)?;
        // A record that was imported from another table may have had a different encoding. The next
        // run then appends from this strip on.
        if record.len() as u64 != range.end - range.start {
            self.appender.flush()?;
            file.set_len(range.start).with_path(path)?;
            return Err(Error::DamagedWorkFile(path.into()));
        }
        file.seek(SeekFrom::Start(range.start)).with_path(path)?;
        file.write_all(record).with_path(path)
    }

    /// Appends the strip offsets, which completes the table, and flushes the file.
    pub fn append_trailer(&self) -> Result<(), Error> {
        let trailer = table::encode_trailer(self.store.checksum_seed, &self.offsets);
        self.appender.append(vec![trailer])?;
        self.appender.flush()
    }
}
