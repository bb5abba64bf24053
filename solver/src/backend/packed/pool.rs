//! The allocator for packed cells.
//!
//! It takes large chunks directly from the operating system, so that its usage is known exactly
//! and is released on drop. It reuses freed ranges, because a page fault costs more than the
//! arithmetic on the page.

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use memmap2::MmapMut;
use parking_lot::Mutex;

use crate::error::Error;

pub const HUGE_PAGE_BYTES: usize = 2 << 20;
const CACHE_LINE_BYTES: usize = 64;
/// Buffers up to this size come from the heap, which is faster than mapping new pages.
const MAX_HEAP_BUFFER_BYTES: usize = 512 << 10;

/// Zero-initialised bytes that start at a cache line.
pub enum AlignedBuffer {
    Heap(Vec<u8>),
    Mapped(MmapMut),
}

impl AlignedBuffer {
    pub fn new(length: usize) -> Result<Self, Error> {
        if length <= MAX_HEAP_BUFFER_BYTES {
            return Ok(Self::Heap(vec![0; length + CACHE_LINE_BYTES]));
        }
        let map = MmapMut::map_anon(length).map_err(Error::System)?;
        // This is only a hint, and a kernel without huge pages rejects it.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Self::Mapped(map))
    }

    pub fn as_mut_slice(&mut self) -> &mut [u8] {
        match self {
            Self::Heap(bytes) => {
                let padding = bytes.as_ptr().addr().wrapping_neg() % CACHE_LINE_BYTES;
                let length = bytes.len() - CACHE_LINE_BYTES;
                &mut bytes[padding..][..length]
            }
            Self::Mapped(map) => map,
        }
    }
}

/// The expected lifetime of an allocation. Long-lived ones take the first free range that fits and
/// short-lived ones the last. Short-lived ones therefore cause no fragmentation among the others,
/// and mostly get memory that is still cached.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lifetime {
    Long,
    Short,
}

/// Allocates ranges of chunks, up to a limit on the total size of the chunks.
pub struct MemoryPool {
    chunk_bytes: usize,
    limit_bytes: u64,
    allocated_bytes: AtomicU64,
    free_list: Mutex<FreeList>,
}

impl MemoryPool {
    /// A chunk has `chunk_bytes`, or more if a single allocation needs more.
    pub fn new(chunk_bytes: usize, limit_bytes: u64) -> Arc<Self> {
        Arc::new(Self {
            chunk_bytes,
            limit_bytes,
            allocated_bytes: 0.into(),
            free_list: Mutex::default(),
        })
    }

    /// Allocates `length` bytes with arbitrary contents. Returns `None` at the pool's limit.
    pub fn try_allocate(
        self: &Arc<Self>,
        length: usize,
        lifetime: Lifetime,
    ) -> Result<Option<Allocation>, Error> {
        let mut free_list = self.free_list.lock();
        let unreserved_bytes = self.limit_bytes - free_list.reserved_bytes;
        let free_start = match free_list.find_range(length, lifetime) {
            Some(start) => start,
            None if length as u64 > unreserved_bytes => return Ok(None),
            None => {
                let chunk_bytes = unreserved_bytes.min(self.chunk_bytes.max(length) as u64);
                free_list.add_chunk(chunk_bytes as usize)?
            }
        };
        let address = free_list.split_range(free_start, length, lifetime);
        self.allocated_bytes.fetch_add(length as u64, Relaxed);
        Ok(Some(Allocation {
            pool: self.clone(),
            address,
            bytes: free_list.get_bytes(address, length),
        }))
    }

    /// Allocates `length` long-lived bytes. Reaching the pool's limit is an error.
    pub fn allocate(self: &Arc<Self>, length: usize) -> Result<Allocation, Error> {
        let allocation = self.try_allocate(length, Lifetime::Long)?;
        allocation.ok_or_else(|| Error::Memory {
            needed: self.limit_bytes.saturating_add(length as u64),
            available: self.limit_bytes,
        })
    }

    /// The total size of the live allocations, in bytes.
    pub fn allocated_bytes(&self) -> u64 {
        self.allocated_bytes.load(Relaxed)
    }

    /// Releases the chunks that are entirely free. Returns the total size of the others in bytes.
    pub fn release_free_chunks(&self) -> u64 {
        let FreeList {
            chunks,
            free_ranges,
            reserved_bytes,
        } = &mut *self.free_list.lock();
        free_ranges.retain(|start, &mut length| {
            let released = chunks[start.chunk].take_if(|chunk| chunk.bytes.0.len() == length);
            if released.is_some() {
                *reserved_bytes -= length as u64;
            }
            released.is_none()
        });
        *reserved_bytes
    }
}

/// A pointer to bytes of a chunk.
#[derive(Clone, Copy)]
struct RawBytes(NonNull<[u8]>);

// SAFETY: only an `Allocation` dereferences the pointer, and it owns its bytes as a `Box` would.
#[expect(unsafe_code)]
unsafe impl Send for RawBytes {}
// SAFETY: a shared `Allocation` only reads its bytes.
#[expect(unsafe_code)]
unsafe impl Sync for RawBytes {}

/// A buffer that is accessed only through the allocations in it.
struct Chunk {
    bytes: RawBytes,
    _buffer: AlignedBuffer,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Address {
    chunk: usize,
    offset: usize,
}

impl Address {
    fn advanced_by(self, bytes: usize) -> Self {
        Self {
            offset: self.offset + bytes,
            ..self
        }
    }
}

#[derive(Default)]
struct FreeList {
    /// An entry is `None` once its chunk has been released.
    chunks: Vec<Option<Chunk>>,
    /// The length of each maximal free range, by its start.
    free_ranges: BTreeMap<Address, usize>,
    /// The total size of the chunks.
    reserved_bytes: u64,
}

impl FreeList {
    /// Returns the start of a free range of at least `length` bytes.
    fn find_range(&self, length: usize, lifetime: Lifetime) -> Option<Address> {
        let mut candidates = self.free_ranges.iter().filter(|(_, free)| **free >= length);
        let found = match lifetime {
            Lifetime::Long => candidates.next(),
            Lifetime::Short => candidates.next_back(),
        };
        found.map(|(&start, _)| start)
    }

    /// Adds a free chunk of `length` bytes, and returns its start.
    fn add_chunk(&mut self, length: usize) -> Result<Address, Error> {
        let mut buffer = AlignedBuffer::new(length)?;
        let start = Address {
            chunk: self.chunks.len(),
            offset: 0,
        };
        self.chunks.push(Some(Chunk {
            bytes: RawBytes(buffer.as_mut_slice().into()),
            _buffer: buffer,
        }));
        self.free_ranges.insert(start, length);
        self.reserved_bytes += length as u64;
        Ok(start)
    }

    /// Removes `length` bytes from one end of the free range at `start`, and returns their address.
    fn split_range(&mut self, start: Address, length: usize, lifetime: Lifetime) -> Address {
        let free_length = self.free_ranges.remove(&start);
        let remainder = free_length.expect("`start` begins a free range") - length;
        let (address, remainder_start) = match lifetime {
            Lifetime::Long => (start, start.advanced_by(length)),
            Lifetime::Short => (start.advanced_by(remainder), start),
        };
        if remainder > 0 {
            self.free_ranges.insert(remainder_start, remainder);
        }
        address
    }

    fn get_bytes(&self, address: Address, length: usize) -> RawBytes {
        let chunk = self.chunks[address.chunk].as_ref();
        let RawBytes(bytes) = chunk.expect("a chunk with a free range exists").bytes;
        assert!(address.offset + length <= bytes.len());
        let start = bytes
            .cast::<u8>()
            .map_addr(|start| start.saturating_add(address.offset));
        RawBytes(NonNull::slice_from_raw_parts(start, length))
    }

    /// Marks a range as free, and merges it with its free neighbours.
    fn free_range(&mut self, start: Address, length: usize) {
        let next_length = self.free_ranges.remove(&start.advanced_by(length));
        let length = length + next_length.unwrap_or(0);
        if let Some((previous, previous_length)) = self.free_ranges.range_mut(..start).next_back()
            && previous.advanced_by(*previous_length) == start
        {
            *previous_length += length;
        } else {
            self.free_ranges.insert(start, length);
        }
    }
}

/// Exclusively owned bytes of a [`MemoryPool`], which are freed on drop.
pub struct Allocation {
    pool: Arc<MemoryPool>,
    address: Address,
    bytes: RawBytes,
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let length = self.bytes.0.len();
        self.pool.free_list.lock().free_range(self.address, length);
        self.pool.allocated_bytes.fetch_sub(length as u64, Relaxed);
    }
}

#[expect(unsafe_code)]
impl Deref for Allocation {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        // SAFETY: the bytes are initialised, and the pool keeps a chunk until it is entirely free.
        unsafe { self.bytes.0.as_ref() }
    }
}

#[expect(unsafe_code)]
impl DerefMut for Allocation {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: as for `deref`, and no other live allocation overlaps these bytes.
        unsafe { self.bytes.0.as_mut() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn allocations_do_not_overlap_and_adjacent_free_ranges_merge() {
        let pool = MemoryPool::new(8, 14);
        let try_allocate = |length, lifetime| pool.try_allocate(length, lifetime).unwrap();
        let mut allocations = Vec::from_fn(7, |_| try_allocate(2, Lifetime::Long));
        for (value, allocation) in (1..).zip(&mut allocations) {
            allocation.as_mut().unwrap().fill(value);
        }
        assert!(try_allocate(1, Lifetime::Long).is_none());

        // Allocations 3 and 4 are in different chunks, so their ranges do not merge.
        for index in [3, 4, 1] {
            allocations[index] = None;
        }
        assert!(try_allocate(3, Lifetime::Long).is_none());
        allocations[2] = None;
        try_allocate(5, Lifetime::Short).unwrap().fill(9);
        let contents: Vec<_> = allocations.iter().flatten().map(|bytes| &**bytes).collect();
        assert_eq!(contents, [[1; 2], [6; 2], [7; 2]]);

        allocations[0] = None;
        assert_eq!(pool.release_free_chunks(), 6);
        assert_eq!(pool.allocated_bytes(), 4);
    }
}
