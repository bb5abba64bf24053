//! An append-only array of fixed-size records, which is in memory or in a checksummed file.

use std::collections::hash_map::Entry;
use std::fs::File;
use std::io::ErrorKind;

use boxbase_formats::table::Storage;
use foldhash::HashMap;

use crate::append_only_file::AppendOnlyFile;
use crate::error::Error;

/// The maximum size of a page, which is the unit of reading and of checksums.
const MAX_PAGE_BYTES: usize = 4096;

/// An array of `N`-byte records. With a file, every full page is moved from memory to the file.
pub struct RecordArray<const N: usize> {
    file: Option<PageFile>,
    /// The records that are not in the file, followed by zeroed capacity.
    buffer: Vec<u8>,
    buffered_count: usize,
}

/// Pages in a file. Their checksums stay in memory, so a lost write cannot lose its checksum too.
struct PageFile {
    file: AppendOnlyFile,
    checksums: Vec<u32>,
}

impl<const N: usize> RecordArray<N> {
    const RECORDS_PER_PAGE: usize = MAX_PAGE_BYTES / N;
    const PAGE_BYTES: usize = Self::RECORDS_PER_PAGE * N;

    /// Creates an array in the empty `file`, or else in memory with space for `capacity` records.
    /// Unused capacity takes only address space.
    pub fn new(file: Option<File>, capacity: usize) -> Result<Self, Error> {
        let file = file
            .map(AppendOnlyFile::new)
            .transpose()
            .map_err(Error::System)?;
        Ok(Self {
            buffer: vec![0; if file.is_some() { 0 } else { capacity * N }],
            file: file.map(|file| PageFile {
                file,
                checksums: Vec::new(),
            }),
            buffered_count: 0,
        })
    }

    pub fn len(&self) -> usize {
        self.view().file_record_count + self.buffered_count
    }

    pub fn is_in_file(&self) -> bool {
        self.file.is_some()
    }

    /// Appends `count` records, which `fill` writes. It also gets a view of the earlier records.
    pub fn append_with<T>(
        &mut self,
        count: usize,
        fill: impl FnOnce(RecordView<'_, N>, &mut [[u8; N]]) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let end = (self.buffered_count + count) * N;
        if self.buffer.len() < end {
            self.buffer.resize(end, 0);
        }
        let (earlier, appended) = self.buffer[..end]
            .as_chunks_mut()
            .0
            .split_at_mut(self.buffered_count);
        let result = fill(RecordView::new(self.file.as_ref(), earlier), appended)?;
        self.buffered_count += count;
        self.flush_full_pages()?;
        Ok(result)
    }

    fn flush_full_pages(&mut self) -> Result<(), Error> {
        let Some(PageFile { file, checksums }) = &mut self.file else {
            return Ok(());
        };
        self.buffered_count %= Self::RECORDS_PER_PAGE;
        let (pages, remainder) = self
            .buffer
            .split_at(self.buffer.len() - self.buffered_count * N);
        checksums.extend(pages.chunks(Self::PAGE_BYTES).map(crc32fast::hash));
        file.append(pages).map_err(Error::System)?;
        self.buffer = remainder.to_vec();
        Ok(())
    }

    pub fn view(&self) -> RecordView<'_, N> {
        RecordView::new(
            self.file.as_ref(),
            &self.buffer.as_chunks().0[..self.buffered_count],
        )
    }
}

/// A shared reference to the records of an array, from which each task creates its own reader.
#[derive(Clone, Copy)]
pub struct RecordView<'a, const N: usize> {
    file: Option<&'a PageFile>,
    file_record_count: usize,
    /// The records that follow those in the file.
    buffered: &'a [[u8; N]],
}

impl<'a, const N: usize> RecordView<'a, N> {
    fn new(file: Option<&'a PageFile>, buffered: &'a [[u8; N]]) -> Self {
        let page_count = file.map_or(0, |file| file.checksums.len());
        Self {
            file,
            file_record_count: page_count * RecordArray::<N>::RECORDS_PER_PAGE,
            buffered,
        }
    }

    pub fn create_reader(self) -> RecordReader<'a, N> {
        RecordReader {
            view: self,
            pages: HashMap::default(),
            range_buffer: Vec::new(),
        }
    }

    /// Reads `page` from the file, and verifies its checksum.
    fn read_page(self, page: usize) -> Result<Box<[u8]>, Error> {
        let PageFile { file, checksums } = self.file.expect("an array with pages has a file");
        let mut bytes = vec![0; RecordArray::<N>::PAGE_BYTES];
        let offset = page as u64 * bytes.len() as u64;
        match file.file.read_bytes(offset, &mut bytes) {
            Ok(()) if crc32fast::hash(&bytes) == checksums[page] => Ok(bytes.into()),
            Err(cause) if cause.kind() != ErrorKind::UnexpectedEof => Err(Error::System(cause)),
            _ => Err(Error::CorruptSpillFile { offset }),
        }
    }
}

/// Reads records for one task. It keeps every page that it has read until it is dropped, so a task
/// should touch only a small part of a file.
pub struct RecordReader<'a, const N: usize> {
    view: RecordView<'a, N>,
    /// The verified pages, by index.
    pages: HashMap<usize, Box<[u8]>>,
    /// A copy of the last range that started in the file.
    range_buffer: Vec<[u8; N]>,
}

impl<const N: usize> RecordReader<'_, N> {
    /// Reads the record at `index`.
    #[inline(always)]
    pub fn read_record(&mut self, index: usize) -> Result<&[u8; N], Error> {
        match index.checked_sub(self.view.file_record_count) {
            Some(buffer_index) => Ok(&self.view.buffered[buffer_index]),
            None => self.read_record_from_file(index),
        }
    }

    /// Reads `count` consecutive records from index `start` on.
    #[inline(always)]
    pub fn read_range(&mut self, start: usize, count: usize) -> Result<&[[u8; N]], Error> {
        match start.checked_sub(self.view.file_record_count) {
            Some(buffer_index) => Ok(&self.view.buffered[buffer_index..][..count]),
            None => self.read_range_from_file(start, count),
        }
    }

    #[inline(never)]
    fn read_record_from_file(&mut self, index: usize) -> Result<&[u8; N], Error> {
        let page = index / RecordArray::<N>::RECORDS_PER_PAGE;
        let bytes = match self.pages.entry(page) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(self.view.read_page(page)?),
        };
        Ok(&bytes.as_chunks().0[index % RecordArray::<N>::RECORDS_PER_PAGE])
    }

    #[inline(never)]
    fn read_range_from_file(&mut self, start: usize, count: usize) -> Result<&[[u8; N]], Error> {
        self.range_buffer.clear();
        for index in start..start + count {
            let record = *self.read_record(index)?;
            self.range_buffer.push(record);
        }
        Ok(&self.range_buffer)
    }
}

#[cfg(test)]
mod tests {
    use std::assert_matches;
    use std::io::{Seek, SeekFrom, Write};

    use super::*;

    /// Appends the integers `0..5000` in writes of 1250, to an array in `file`.
    fn write_integers(file: &File) -> RecordArray<4> {
        let mut array = RecordArray::new(Some(file.try_clone().unwrap()), 0).unwrap();
        for first in (0u32..5000).step_by(1250) {
            let fill = |_: RecordView<'_, 4>, records: &mut [[u8; 4]]| {
                for (value, record) in (first..).zip(records) {
                    *record = value.to_le_bytes();
                }
                Ok(())
            };
            array.append_with(1250, fill).unwrap();
        }
        array
    }

    #[test]
    fn a_range_may_span_pages_and_the_buffer() {
        let array = write_integers(&tempfile::tempfile().unwrap());
        let expected = Vec::from_iter((1000u32..5000).map(u32::to_le_bytes));
        assert_eq!(array.len(), 5000);
        assert_eq!(
            array.view().create_reader().read_range(1000, 4000).unwrap(),
            expected
        );
    }

    #[test]
    fn a_zeroed_or_missing_page_is_an_error() {
        let mut file = tempfile::tempfile().unwrap();
        let array = write_integers(&file);
        file.seek(SeekFrom::Start(4096)).unwrap();
        file.write_all(&[0; 4096]).unwrap();
        file.set_len(3 * 4096).unwrap();
        let mut reader = array.view().create_reader();
        assert_matches!(
            reader.read_record(1024),
            Err(Error::CorruptSpillFile { offset: 4096 })
        );
        assert_eq!(reader.read_record(2048).unwrap(), &2048u32.to_le_bytes());
        assert_matches!(
            reader.read_record(3072),
            Err(Error::CorruptSpillFile { offset: 12288 })
        );
    }
}
