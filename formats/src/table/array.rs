//! Reads and writes the integer arrays of a table file: class maps, offsets and keys.

use std::sync::OnceLock;

use rayon::prelude::*;

use super::checksum::{ArrayId, CHECKSUM_BYTES, CheckedFile, ChecksumSeed, SectionId};
use super::error::Fault;

/// The number of entries that share one checksum.
const ENTRIES_PER_PAGE: usize = 16;
/// The number of entries that are read, verified and cached together.
const ENTRIES_PER_CHUNK: usize = 32 * ENTRIES_PER_PAGE;
/// The maximum number of cached chunks. This covers a class map of 4x5 and takes at most 64 MiB.
const MAX_CACHED_CHUNKS: usize = 1 << 14;

/// The minimum number of pages that one thread encodes.
const MIN_PAGES_PER_TASK: usize = 1 << 10;

/// An array of `WIDTH`-byte integers in a file. Each chunk is verified when it is first read.
pub(super) struct Array<const WIDTH: usize> {
    /// The byte offset of the array in the file.
    offset: u64,
    len: usize,
    id: ArrayId,
    cached_chunks: Vec<OnceLock<Box<[[u8; WIDTH]]>>>,
}

impl<const WIDTH: usize> Array<WIDTH> {
    const PAGE_BYTES: usize = ENTRIES_PER_PAGE * WIDTH + CHECKSUM_BYTES;

    /// Describes the array of `len` entries that starts at byte `offset`.
    pub fn new(offset: u64, len: usize, id: ArrayId) -> Self {
        let cached_chunk_count = len.div_ceil(ENTRIES_PER_CHUNK).min(MAX_CACHED_CHUNKS);
        Self {
            offset,
            len,
            id,
            cached_chunks: Vec::from_fn(cached_chunk_count, |_| OnceLock::new()),
        }
    }

    /// Describes the array of `len` entries that ends at byte `end`.
    pub fn from_end(end: u64, len: usize, id: ArrayId) -> Result<Self, Fault> {
        let offset = end
            .checked_sub(Self::compute_size(len))
            .ok_or(Fault::Truncated)?;
        Ok(Self::new(offset, len, id))
    }

    pub fn offset(&self) -> u64 {
        self.offset
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Returns the size in bytes of an array of `len` entries, including checksums and padding.
    pub fn compute_size(len: usize) -> u64 {
        len.div_ceil(ENTRIES_PER_PAGE) as u64 * Self::PAGE_BYTES as u64
    }

    /// Appends the encoded array of `entries` to `output`.
    pub fn encode<T: Copy + Into<u64> + Sync>(
        checksum_seed: ChecksumSeed,
        id: ArrayId,
        entries: &[T],
        output: &mut Vec<u8>,
    ) {
        let start = output.len();
        output.resize(start + Self::compute_size(entries.len()) as usize, 0);
        output[start..]
            .par_chunks_mut(Self::PAGE_BYTES)
            .zip(entries.par_chunks(ENTRIES_PER_PAGE))
            .enumerate()
            .with_min_len(MIN_PAGES_PER_TASK)
            .for_each(|(page, (page_bytes, entries))| {
                let (content, checksum) = page_bytes.split_at_mut(ENTRIES_PER_PAGE * WIDTH);
                for (bytes, &entry) in content.as_chunks_mut::<WIDTH>().0.iter_mut().zip(entries) {
                    bytes.copy_from_slice(&entry.into().to_le_bytes()[..WIDTH]);
                }
                let section = SectionId::ArrayPage { array: id, page };
                checksum.copy_from_slice(&checksum_seed.compute_checksum(section, content));
            });
    }

    /// Reads and verifies the entries of `chunk`, bypassing the cache.
    fn read_chunk(&self, file: CheckedFile<'_>, chunk: usize) -> Result<Box<[[u8; WIDTH]]>, Fault> {
        let first_entry = chunk * ENTRIES_PER_CHUNK;
        let entry_count = ENTRIES_PER_CHUNK.min(self.len - first_entry);
        let mut bytes = vec![0; Self::compute_size(entry_count) as usize];
        file.storage
            .read_bytes(self.offset + Self::compute_size(first_entry), &mut bytes)?;
        let mut entries = Vec::with_capacity(entry_count.next_multiple_of(ENTRIES_PER_PAGE));
        for (page, page_bytes) in
            (first_entry / ENTRIES_PER_PAGE..).zip(bytes.chunks(Self::PAGE_BYTES))
        {
            let section = SectionId::ArrayPage {
                array: self.id,
                page,
            };
            let offset = self.offset + Self::compute_size(page * ENTRIES_PER_PAGE);
            let content = file
                .checksum_seed
                .verify_section(section, offset, page_bytes)?;
            entries.extend(content.as_chunks().0);
        }
        Ok(entries.into())
    }

    /// Returns the entry at `index`, from the cache if possible.
    #[inline]
    pub fn read_entry(&self, file: CheckedFile<'_>, index: usize) -> Result<u64, Fault> {
        if index >= self.len {
            let len = self.len;
            return Err(Fault::Malformed(format!(
                "index {index} is out of range for an array of {len} entries"
            )));
        }
        let extract_entry = |entries: &[[u8; WIDTH]]| {
            let mut bytes = [0; 8];
            bytes[..WIDTH].copy_from_slice(&entries[index % ENTRIES_PER_CHUNK]);
            u64::from_le_bytes(bytes)
        };
        let cache_entry = self.cached_chunks.get(index / ENTRIES_PER_CHUNK);
        if let Some(entries) = cache_entry.and_then(OnceLock::get) {
            return Ok(extract_entry(entries));
        }
        let entries = self.read_chunk(file, index / ENTRIES_PER_CHUNK)?;
        let entry = extract_entry(&entries);
        if let Some(cache_entry) = cache_entry {
            cache_entry.get_or_init(|| entries);
        }
        Ok(entry)
    }

    /// Checks that the last entry equals `expected`. For the offsets at the end of a file, this
    /// fails if the file has the wrong length.
    pub fn check_last_entry(&self, file: CheckedFile<'_>, expected: u64) -> Result<(), Fault> {
        match self.read_entry(file, self.len - 1) {
            Ok(last) if last == expected => Ok(()),
            Err(fault @ Fault::Io { .. }) => Err(fault),
            _ => Err(Fault::Truncated),
        }
    }

    /// Verifies the checksum of every page.
    pub fn verify_checksums(&self, file: CheckedFile<'_>) -> Result<(), Fault> {
        for chunk in 0..self.len.div_ceil(ENTRIES_PER_CHUNK) {
            self.read_chunk(file, chunk)?;
        }
        Ok(())
    }
}
