//! A temporary file for the intermediate strips that do not fit in memory.
//!
//! Each tile is stored as its low plane, its high plane if it is wide, and a CRC-32. The checksum
//! also covers the tile's index and a random salt of its strip. A read therefore fails if a write
//! was lost, went to another offset, or left the blocks of an earlier file in its place.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::Arc;

use boxbase_formats::table::Storage;

use crate::append_only_file::AppendOnlyFile;
use crate::backend::packed::PackedStrip;
use crate::backend::packed::pool::MemoryPool;
use crate::backend::packed::strip::{PLANE_BYTES, WideTileSet};
use crate::error::Error;

const CHECKSUM_BYTES: usize = size_of::<u32>();

pub struct SpillFile {
    file: AppendOnlyFile,
}

/// Where a strip is in a [`SpillFile`].
pub struct SpilledStrip {
    /// The offset of the strip's first byte in the file.
    offset: u64,
    /// A random number that is unique to this write.
    salt: u64,
    first_tile: usize,
    /// The size of the low planes, in bytes. Only the last plane may be shorter than a full one.
    low_bytes: usize,
    wide_tiles: WideTileSet,
}

impl SpilledStrip {
    /// Returns the size in bytes of a plane of `tile`.
    fn get_plane_bytes(&self, tile: usize) -> usize {
        PLANE_BYTES.min(self.low_bytes - (tile - self.first_tile) * PLANE_BYTES)
    }

    /// Returns the checksum of the `planes` of `tile`.
    fn compute_checksum(&self, tile: usize, planes: &[u8]) -> [u8; CHECKSUM_BYTES] {
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(&self.salt.to_le_bytes());
        hasher.update(&tile.to_le_bytes());
        hasher.update(planes);
        hasher.finalize().to_le_bytes()
    }
}

impl SpillFile {
    /// `file` is empty.
    pub fn new(file: File) -> Result<Self, Error> {
        let file = AppendOnlyFile::new(file).map_err(Error::System)?;
        Ok(Self { file })
    }

    /// Appends `strip` with one write, through a buffer from `pool`.
    pub fn write_strip(
        &self,
        strip: PackedStrip,
        pool: &Arc<MemoryPool>,
    ) -> Result<SpilledStrip, Error> {
        let tile_count = strip.low.len().div_ceil(PLANE_BYTES);
        let mut spilled = SpilledStrip {
            offset: 0,
            salt: RandomState::new().hash_one(()),
            first_tile: strip.first_tile,
            low_bytes: strip.low.len(),
            wide_tiles: WideTileSet::default(),
        };
        let length = strip.bytes() as usize + tile_count * CHECKSUM_BYTES;
        let mut buffer = pool.allocate(length.next_multiple_of(PLANE_BYTES))?;
        let mut end = 0;
        for tile in strip.first_tile..strip.first_tile + tile_count {
            let start = end;
            let packed = strip.get_tile(tile);
            for plane in [packed.low.as_flattened(), packed.high.as_flattened()] {
                buffer[end..][..plane.len()].copy_from_slice(plane);
                end += plane.len();
            }
            let checksum = spilled.compute_checksum(tile, &buffer[start..end]);
            buffer[end..][..CHECKSUM_BYTES].copy_from_slice(&checksum);
            end += CHECKSUM_BYTES;
        }
        spilled.offset = self
            .file
            .append(&buffer[..length])
            .map_err(Error::System)?
            .start;
        spilled.wide_tiles = strip.wide_tiles;
        Ok(spilled)
    }

    /// Reads and verifies consecutive `tiles` of `strip`, into memory from `pool`.
    pub fn read_tiles(
        &self,
        strip: &SpilledStrip,
        tiles: Range<usize>,
        pool: &Arc<MemoryPool>,
    ) -> Result<PackedStrip, Error> {
        let mut wide_tiles = WideTileSet::default();
        let mut low_bytes = 0;
        let mut high_bytes = 0;
        for tile in tiles.clone() {
            low_bytes += strip.get_plane_bytes(tile);
            if strip.wide_tiles.contains(tile) {
                wide_tiles.push(tile);
                high_bytes += strip.get_plane_bytes(tile);
            }
        }
        let skipped_bytes = (tiles.start - strip.first_tile) * (PLANE_BYTES + CHECKSUM_BYTES)
            + strip.wide_tiles.count_below(tiles.start) * PLANE_BYTES;
        let offset = strip.offset + skipped_bytes as u64;
        let mut stored = vec![0; low_bytes + high_bytes + tiles.len() * CHECKSUM_BYTES];
        self.file
            .file
            .read_bytes(offset, &mut stored)
            .map_err(Error::System)?;

        let mut low = pool.allocate(low_bytes)?;
        let mut high = (high_bytes > 0)
            .then(|| pool.allocate(high_bytes))
            .transpose()?;
        let mut high_planes = high
            .iter_mut()
            .flat_map(|high| high.chunks_mut(PLANE_BYTES));
        let mut start = 0;
        for (tile, low_plane) in tiles.clone().zip(low.chunks_mut(PLANE_BYTES)) {
            let is_wide = wide_tiles.contains(tile);
            let (planes, rest) = stored[start..].split_at(low_plane.len() << u8::from(is_wide));
            if !rest.starts_with(&strip.compute_checksum(tile, planes)) {
                let offset = offset + start as u64;
                return Err(Error::CorruptSpillFile { offset });
            }
            start += planes.len() + CHECKSUM_BYTES;
            let (stored_low, stored_high) = planes.split_at(low_plane.len());
            low_plane.copy_from_slice(stored_low);
            if is_wide && let Some(high_plane) = high_planes.next() {
                high_plane.copy_from_slice(stored_high);
            }
        }
        Ok(PackedStrip {
            first_tile: tiles.start,
            low,
            high,
            wide_tiles,
        })
    }
}

#[cfg(test)]
mod tests {
    use std::assert_matches;
    use std::io::{Seek, SeekFrom, Write};

    use super::*;

    const TILES: Range<usize> = 2..6;

    /// Creates a strip whose tiles 3 and 5 are wide, and whose last tile has half of the rows.
    fn create_strip(seed: u8, pool: &Arc<MemoryPool>) -> PackedStrip {
        let create_planes = |length: usize| {
            let mut planes = pool.allocate(length).unwrap();
            for (index, byte) in planes.iter_mut().enumerate() {
                *byte = ((index + length) % 251) as u8 ^ seed;
            }
            planes
        };
        let mut wide_tiles = WideTileSet::default();
        wide_tiles.push(3);
        wide_tiles.push(5);
        PackedStrip {
            first_tile: TILES.start,
            low: create_planes(7 * PLANE_BYTES / 2),
            high: Some(create_planes(3 * PLANE_BYTES / 2)),
            wide_tiles,
        }
    }

    /// Spills two strips of the same shape. Returns the file, the first strip and the file's bytes.
    fn spill_two_strips(seed: u8, pool: &Arc<MemoryPool>) -> (SpillFile, SpilledStrip, Vec<u8>) {
        let spill = SpillFile::new(tempfile::tempfile().unwrap()).unwrap();
        let first = spill.write_strip(create_strip(seed, pool), pool).unwrap();
        let second = spill
            .write_strip(create_strip(seed + 1, pool), pool)
            .unwrap();
        let mut bytes = vec![0; 2 * second.offset as usize];
        spill.file.file.read_bytes(0, &mut bytes).unwrap();
        (spill, first, bytes)
    }

    #[test]
    fn every_range_of_tiles_is_read_back_unchanged() {
        let pool = MemoryPool::new(0, u64::MAX);
        let (spill, spilled, _) = spill_two_strips(0, &pool);
        let expected = create_strip(0, &pool);
        for start in TILES {
            for end in start + 1..=TILES.end {
                let actual = spill.read_tiles(&spilled, start..end, &pool).unwrap();
                for tile in start..end {
                    assert_eq!(actual.get_tile(tile).low, expected.get_tile(tile).low);
                    assert_eq!(actual.get_tile(tile).high, expected.get_tile(tile).high);
                }
            }
        }
    }

    #[test]
    fn a_zeroed_stale_or_misplaced_write_is_an_error() {
        let pool = MemoryPool::new(0, u64::MAX);
        let (spill, spilled, bytes) = spill_two_strips(0, &pool);
        let (_, _, other_file) = spill_two_strips(7, &pool);
        let (first_strip, second_strip) = bytes.split_at(bytes.len() / 2);
        let mut flipped = first_strip.to_vec();
        flipped[5 * PLANE_BYTES] ^= 1;
        for (fault, content) in [
            ("zeroed", &*vec![0; first_strip.len()]),
            ("stale", &other_file),
            ("misplaced", second_strip),
            ("flipped", &flipped),
        ] {
            let mut file = &spill.file.file;
            file.seek(SeekFrom::Start(0)).unwrap();
            file.write_all(content).unwrap();
            let error = spill.read_tiles(&spilled, TILES, &pool).err();
            assert_matches!(error, Some(Error::CorruptSpillFile { .. }), "{fault}");
        }
    }
}
