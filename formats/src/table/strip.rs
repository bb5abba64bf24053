//! Reads and writes the record of one strip, which is the same in a table and in a work file.
//!
//! ```text
//! | page | page | ... | tile | tile | ... |
//!   a page: the offset of its first tile in the record (8 bytes), 26 tile lengths (2 each), a checksum
//! ```

use std::ops::Range;
use std::{array, io};

use super::checksum::{CHECKSUM_BYTES, CheckedFile, ChecksumSeed, SectionId};
use super::entropy::EncodingPurpose;
use super::error::Fault;
use super::storage::Storage;
use super::tile::{MAX_ENCODED_BYTES, TileDecoder, TileEncoder};
use super::vector::Row;

const TILES_PER_PAGE: usize = 26;
const PAGE_BYTES: usize = 8 + 2 * TILES_PER_PAGE + CHECKSUM_BYTES;
const MAX_TILE_BYTES: usize = MAX_ENCODED_BYTES + CHECKSUM_BYTES;

/// Builds the record of a strip, tile by tile.
pub struct StripWriter {
    checksum_seed: ChecksumSeed,
    strip: usize,
    purpose: EncodingPurpose,
    /// Space for the offset pages, followed by the tiles so far.
    record: Vec<u8>,
    /// The length in bytes of each tile so far, including its checksum.
    tile_lengths: Vec<u16>,
}

impl StripWriter {
    /// Starts the record of `strip`, which has `tile_count` tiles.
    pub fn new(
        checksum_seed: ChecksumSeed,
        strip: usize,
        tile_count: usize,
        purpose: EncodingPurpose,
    ) -> Self {
        Self {
            checksum_seed,
            strip,
            purpose,
            record: vec![0; tile_count.div_ceil(TILES_PER_PAGE) * PAGE_BYTES],
            tile_lengths: Vec::with_capacity(tile_count),
        }
    }

    /// Appends the next tile, which is the first `width` columns of 1 to 64 `rows`.
    ///
    /// # Errors
    /// If zstd fails.
    pub fn push_tile(
        &mut self,
        encoder: &mut TileEncoder,
        rows: &[Row],
        width: usize,
    ) -> io::Result<()> {
        let start = self.record.len();
        encoder.encode(rows, width, self.purpose, &mut self.record)?;
        self.finish_tile(start);
        Ok(())
    }

    /// Appends the checksum of the tile in `record[start..]`, and records the tile's length.
    fn finish_tile(&mut self, start: usize) {
        let section = SectionId::Tile {
            strip: self.strip,
            tile: self.tile_lengths.len(),
        };
        self.checksum_seed
            .append_checksum(section, &mut self.record, start);
        self.tile_lengths.push((self.record.len() - start) as u16);
    }

    /// Fills in the offset pages and returns the record. Every tile must have been pushed.
    pub fn finish(mut self) -> Vec<u8> {
        let mut offset = (self.tile_lengths.len().div_ceil(TILES_PER_PAGE) * PAGE_BYTES) as u64;
        let mut pages = Vec::new();
        for (page, lengths) in self.tile_lengths.chunks(TILES_PER_PAGE).enumerate() {
            pages.extend(offset.to_le_bytes());
            pages.extend(lengths.iter().flat_map(|length| length.to_le_bytes()));
            pages.resize((page + 1) * PAGE_BYTES - CHECKSUM_BYTES, 0);
            let section = SectionId::TileOffsets {
                strip: self.strip,
                page,
            };
            self.checksum_seed
                .append_checksum(section, &mut pages, page * PAGE_BYTES);
            offset += lengths.iter().map(|&length| u64::from(length)).sum::<u64>();
        }
        self.record[..pages.len()].copy_from_slice(&pages);
        self.record
    }
}

/// A verified page of tile offsets. Its methods take the index of a tile in the strip.
#[derive(Clone, Copy)]
pub(super) struct OffsetPage {
    /// The byte offset of the page's first tile in the record.
    first_offset: u64,
    /// The length in bytes of each tile, including its checksum.
    tile_lengths: [u16; TILES_PER_PAGE],
}

impl OffsetPage {
    /// Returns the index of the page that lists `tile`.
    pub fn get_page_index(tile: usize) -> usize {
        tile / TILES_PER_PAGE
    }

    /// Returns the byte offset of `tile` in the record.
    fn get_tile_offset(&self, tile: usize) -> u64 {
        let earlier_lengths = self.tile_lengths[..tile % TILES_PER_PAGE].iter();
        self.first_offset
            .saturating_add(earlier_lengths.map(|&length| u64::from(length)).sum())
    }

    /// Returns the length in bytes of `tile`, which is at most [`MAX_TILE_BYTES`].
    fn get_tile_length(&self, tile: usize) -> Result<usize, Fault> {
        match usize::from(self.tile_lengths[tile % TILES_PER_PAGE]) {
            length @ ..=MAX_TILE_BYTES => Ok(length),
            length => Err(Fault::Malformed(format!(
                "tile {tile} of a strip has {length} bytes, above the limit of {MAX_TILE_BYTES}"
            ))),
        }
    }
}

/// Reads the record of one strip from a file.
#[derive(Clone, Copy)]
pub struct StripReader<'a> {
    /// The file that contains the record.
    pub storage: &'a dyn Storage,
    /// The seed of the record's checksums.
    pub checksum_seed: ChecksumSeed,
    /// The index of the strip in its layout.
    pub number: usize,
    /// The byte offset of the record in the file.
    pub offset: u64,
}

impl StripReader<'_> {
    pub(super) fn read_page(&self, page: usize) -> Result<OffsetPage, Fault> {
        Ok(self.read_pages(page..page + 1)?[0])
    }

    /// Reads and verifies the offset pages with these `indices`, in one read.
    fn read_pages(&self, indices: Range<usize>) -> Result<Vec<OffsetPage>, Fault> {
        let get_offset = |page: usize| self.offset.saturating_add((page * PAGE_BYTES) as u64);
        let mut buffer = vec![0; indices.len() * PAGE_BYTES];
        self.storage
            .read_bytes(get_offset(indices.start), &mut buffer)?;
        let pages = indices.zip(buffer.chunks(PAGE_BYTES)).map(|(page, bytes)| {
            let section = SectionId::TileOffsets {
                strip: self.number,
                page,
            };
            self.checksum_seed
                .verify_section(section, get_offset(page), bytes)?;
            Ok(OffsetPage {
                first_offset: u64::from_le_bytes(bytes.as_chunks().0[0]),
                tile_lengths: array::from_fn(|tile| {
                    u16::from_le_bytes(bytes[8..].as_chunks().0[tile])
                }),
            })
        });
        pages.collect()
    }

    /// Reads `tile` into `decoder`.
    ///
    /// # Errors
    /// If the record is damaged.
    pub fn decode_tile(&self, tile: usize, decoder: &mut TileDecoder) -> Result<(), Fault> {
        self.decode_tile_in_page(
            &self.read_page(OffsetPage::get_page_index(tile))?,
            tile,
            decoder,
        )
    }

    /// Reads `tile` into `decoder` with one read, given the `page` that lists it.
    pub(super) fn decode_tile_in_page(
        &self,
        page: &OffsetPage,
        tile: usize,
        decoder: &mut TileDecoder,
    ) -> Result<(), Fault> {
        let mut buffer = [0; MAX_TILE_BYTES];
        let buffer = &mut buffer[..page.get_tile_length(tile)?];
        let offset = self.offset.saturating_add(page.get_tile_offset(tile));
        let file = CheckedFile {
            storage: self.storage,
            checksum_seed: self.checksum_seed,
        };
        let section = SectionId::Tile {
            strip: self.number,
            tile,
        };
        decoder.decode(file.read_section(section, offset, buffer)?)
    }

    /// Reads the nonempty range `tiles`, with one read for their offsets and one for their bytes.
    ///
    /// # Errors
    /// If the offset pages are damaged, or a read fails.
    pub fn read_tiles(&self, tiles: Range<usize>) -> Result<TileRun, Fault> {
        let first_page = OffsetPage::get_page_index(tiles.start);
        let pages = self.read_pages(first_page..OffsetPage::get_page_index(tiles.end - 1) + 1)?;
        let mut tile_offsets = Vec::with_capacity(tiles.len() + 1);
        let mut length = 0;
        tile_offsets.push(length);
        for tile in tiles.clone() {
            length += pages[OffsetPage::get_page_index(tile) - first_page].get_tile_length(tile)?;
            tile_offsets.push(length);
        }
        let file_offset = self
            .offset
            .saturating_add(pages[0].get_tile_offset(tiles.start));
        let mut bytes = vec![0; length];
        self.storage.read_bytes(file_offset, &mut bytes)?;
        Ok(TileRun {
            checksum_seed: self.checksum_seed,
            strip: self.number,
            tiles,
            file_offset,
            tile_offsets,
            bytes,
        })
    }

    /// Calls `visit` with the verified bytes of each of the record's `tile_count` tiles.
    fn visit_tiles(&self, tile_count: usize, mut visit: impl FnMut(&[u8])) -> Result<(), Fault> {
        for first_tile in (0..tile_count).step_by(TileRun::MAX_TILES) {
            let run =
                self.read_tiles(first_tile..tile_count.min(first_tile + TileRun::MAX_TILES))?;
            for tile in run.tiles.clone() {
                visit(run.verify_tile(tile)?);
            }
        }
        Ok(())
    }

    /// Copies the record of `tile_count` tiles, and recomputes its checksums with `checksum_seed`.
    ///
    /// # Errors
    /// If the record is damaged.
    pub fn copy_with_seed(
        &self,
        tile_count: usize,
        checksum_seed: ChecksumSeed,
    ) -> Result<Vec<u8>, Fault> {
        let mut writer = StripWriter::new(
            checksum_seed,
            self.number,
            tile_count,
            EncodingPurpose::Table,
        );
        self.visit_tiles(tile_count, |encoded| {
            let start = writer.record.len();
            writer.record.extend(encoded);
            writer.finish_tile(start);
        })?;
        Ok(writer.finish())
    }

    /// Returns the length in bytes of the record, which has `tile_count` tiles.
    ///
    /// # Errors
    /// If the last offset page is damaged.
    pub fn read_length(&self, tile_count: usize) -> Result<u64, Fault> {
        let last_tile = tile_count.saturating_sub(1);
        let page = self.read_page(OffsetPage::get_page_index(last_tile))?;
        Ok(page
            .get_tile_offset(last_tile)
            .saturating_add(page.get_tile_length(last_tile)? as u64))
    }

    /// Verifies every checksum of the record, which has `tile_count` tiles.
    ///
    /// # Errors
    /// If the record is damaged.
    pub fn check(&self, tile_count: usize) -> Result<(), Fault> {
        self.visit_tiles(tile_count, |_| ())
    }
}

/// The encoded bytes of consecutive tiles of a strip. Each tile is verified when it is decoded.
pub struct TileRun {
    checksum_seed: ChecksumSeed,
    /// The index of the strip in its layout.
    pub strip: usize,
    /// The indices of the tiles in the strip.
    pub tiles: Range<usize>,
    /// The byte offset of `bytes` in the file.
    file_offset: u64,
    /// The start of each tile in `bytes`, followed by the end of the last.
    tile_offsets: Vec<usize>,
    bytes: Vec<u8>,
}

impl TileRun {
    /// The number of tiles, about 256 KiB, beyond which a longer read gains no throughput.
    pub const MAX_TILES: usize = 12 * TILES_PER_PAGE;

    /// Verifies the checksum of `tile`, and returns its encoded bytes.
    fn verify_tile(&self, tile: usize) -> Result<&[u8], Fault> {
        let start = self.tile_offsets[tile - self.tiles.start];
        let end = self.tile_offsets[tile - self.tiles.start + 1];
        let section = SectionId::Tile {
            strip: self.strip,
            tile,
        };
        self.checksum_seed.verify_section(
            section,
            self.file_offset + start as u64,
            &self.bytes[start..end],
        )
    }

    /// Decodes `tile`, which must be in `self.tiles`, into `decoder`.
    ///
    /// # Errors
    /// If the tile is damaged.
    pub fn decode_tile(&self, tile: usize, decoder: &mut TileDecoder) -> Result<(), Fault> {
        decoder.decode(self.verify_tile(tile)?)
    }
}
