//! Appends records to a file in large aligned writes, without copying them.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, ErrorKind, IoSlice, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;

use crate::error::Error;
use crate::file_system::{self, WithPath};

/// Writes end at multiples of this many bytes, except in a flush. The kernel can then cache the
/// file in large folios, which cost much less per byte to fill and to write back than single pages.
const WRITE_ALIGNMENT: u64 = 256 << 10;

/// A file that grows by whole records. Threads may share it.
///
/// Fewer than [`WRITE_ALIGNMENT`] bytes stay buffered after each call. Dropping the appender
/// flushes them and ignores errors.
pub struct Appender {
    path: PathBuf,
    file: File,
    /// The length of the file in bytes, excluding the buffer. It changes only under `buffer`'s lock.
    written_length: AtomicU64,
    buffer: Mutex<Buffer>,
}

/// The records that are not completely written yet.
struct Buffer {
    records: VecDeque<Vec<u8>>,
    /// The file offset of the first record.
    start: u64,
    /// The file offset after the last record.
    end: u64,
}

impl Appender {
    /// Opens or creates the file at `path`, and truncates it to `length` bytes.
    pub fn open(path: PathBuf, length: u64) -> Result<Self, Error> {
        let mut file = File::options()
            .create(true)
            .write(true)
            .truncate(false)
            .open(&path)
            .with_path(&path)?;
        file.set_len(length).with_path(&path)?;
        file.seek(SeekFrom::Start(length)).with_path(&path)?;
        Ok(Self {
            path,
            file,
            written_length: length.into(),
            buffer: Mutex::new(Buffer {
                records: VecDeque::new(),
                start: length,
                end: length,
            }),
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Appends `records`, and returns the byte range of each.
    pub fn append(&self, records: Vec<Vec<u8>>) -> Result<Vec<Range<u64>>, Error> {
        let mut buffer = self.buffer.lock();
        let mut ranges = Vec::with_capacity(records.len());
        for record in records {
            let start = buffer.end;
            buffer.end += record.len() as u64;
            ranges.push(start..buffer.end);
            buffer.records.push_back(record);
        }
        let aligned_end = buffer.end - buffer.end % WRITE_ALIGNMENT;
        self.write_until(&mut buffer, aligned_end)?;
        Ok(ranges)
    }

    /// Makes all appended bytes visible to readers of the file.
    pub fn flush(&self) -> Result<(), Error> {
        let mut buffer = self.buffer.lock();
        let end = buffer.end;
        self.write_until(&mut buffer, end)
    }

    /// Flushes only if a byte before the offset `end` is still buffered.
    pub fn flush_until(&self, end: u64) -> Result<(), Error> {
        if end <= self.written_length.load(Ordering::Acquire) {
            return Ok(());
        }
        self.flush()
    }

    /// Blocks until the written bytes are durable. This neither flushes nor blocks other calls.
    pub fn sync(&self) -> Result<(), Error> {
        file_system::sync_file(&self.file).with_path(&self.path)
    }

    /// Advises the kernel to drop the synced bytes from the page cache.
    pub fn evict_from_page_cache(&self) {
        file_system::evict_from_page_cache(&self.file);
    }

    /// Writes the buffered bytes before the offset `end`. After an error, a later call continues
    /// from the first unwritten byte.
    fn write_until(&self, buffer: &mut Buffer, end: u64) -> Result<(), Error> {
        let mut offset = self.written_length.load(Ordering::Acquire);
        while offset < end {
            let chunk_end = end.min((offset + 1).next_multiple_of(WRITE_ALIGNMENT));
            match (&self.file).write_vectored(&buffer.get_slices(offset..chunk_end)) {
                Ok(0) => return Err(io::Error::from(ErrorKind::WriteZero)).with_path(&self.path),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                result => offset += result.with_path(&self.path)? as u64,
            }
            self.written_length.store(offset, Ordering::Release);
            buffer.drop_records_before(offset);
        }
        Ok(())
    }
}

impl Drop for Appender {
    fn drop(&mut self) {
        let _ = self.flush();
    }
}

impl Buffer {
    /// Returns the buffered bytes that belong at the file offsets `range`.
    fn get_slices(&self, range: Range<u64>) -> Vec<IoSlice<'_>> {
        let mut slices = Vec::new();
        let mut record_start = self.start;
        for record in &self.records {
            if record_start >= range.end {
                break;
            }
            let start = range.start.saturating_sub(record_start) as usize;
            let end = record.len().min((range.end - record_start) as usize);
            slices.push(IoSlice::new(&record[start..end]));
            record_start += record.len() as u64;
        }
        slices
    }

    /// Frees the records that end at or before the file offset `offset`.
    fn drop_records_before(&mut self, offset: u64) {
        while let Some(record) = self
            .records
            .pop_front_if(|record| self.start + record.len() as u64 <= offset)
        {
            self.start += record.len() as u64;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn records_of_any_length_are_written_in_order_and_in_aligned_chunks() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("file");
        fs::write(&path, "header, then a stale tail").unwrap();
        let appender = Appender::open(path.clone(), 6).unwrap();
        let mut expected = b"header".to_vec();

        let batches = [
            vec![0, 1, 300_000],
            vec![90; 5000],
            vec![0],
            vec![999_999, 7],
        ];
        for lengths in batches {
            let records: Vec<Vec<u8>> = lengths
                .iter()
                .map(|&length| (0..length).map(|index| (index % 251) as u8).collect())
                .collect();
            let ranges = appender.append(records.clone()).unwrap();
            for (record, range) in records.iter().zip(ranges) {
                assert_eq!(range.start, expected.len() as u64);
                expected.extend(record);
                assert_eq!(range.end, expected.len() as u64);
            }
            let aligned_length = expected.len() - expected.len() % WRITE_ALIGNMENT as usize;
            assert!(fs::read(&path).unwrap() == expected[..aligned_length]);
        }

        appender.flush_until(WRITE_ALIGNMENT).unwrap();
        assert!(fs::read(&path).unwrap().len() < expected.len());
        appender.flush_until(expected.len() as u64 - 1).unwrap();
        assert!(fs::read(&path).unwrap() == expected);

        appender.append(vec![b"end".into()]).unwrap();
        drop(appender);
        assert!(fs::read(&path).unwrap().ends_with(b"end"));
    }
}
