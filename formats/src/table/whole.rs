//! Reads slots and cells from a whole table, which has format version 1.

use std::cell::RefCell;

use rayon::prelude::*;

use super::array::Array;
use super::checksum::{ArrayId, CheckedFile};
use super::error::Fault;
use super::header::Header;
use super::page_cache::PageCache;
use super::strip::StripReader;
use super::tile::TileDecoder;
use crate::index::{Cell, Index, TileId};

/// Reads the class maps, strips and strip offsets that follow the header.
pub(super) struct WholeBody {
    class_maps: [Array<4>; 2],
    strip_offsets: Array<8>,
    page_cache: PageCache,
}

impl WholeBody {
    /// Locates the arrays in a file of `file_size` bytes, and checks that the file is complete.
    pub fn new(file: CheckedFile<'_>, file_size: u64, header: &Header) -> Result<Self, Fault> {
        let offset_count = header.index.layout.strip_count() + 1;
        let strip_offsets = Array::from_end(file_size, offset_count, ArrayId::Offsets)?;
        strip_offsets.check_last_entry(file, strip_offsets.offset())?;
        Ok(Self {
            class_maps: header.locate_class_maps(),
            strip_offsets,
            page_cache: PageCache::new(),
        })
    }

    #[inline]
    pub fn read_slot(
        &self,
        file: CheckedFile<'_>,
        half: usize,
        rank: usize,
    ) -> Result<usize, Fault> {
        Ok(self.class_maps[half].read_entry(file, rank)? as usize)
    }

    fn open_strip<'a>(
        &self,
        file: CheckedFile<'a>,
        strip: usize,
    ) -> Result<StripReader<'a>, Fault> {
        Ok(StripReader {
            storage: file.storage,
            checksum_seed: file.checksum_seed,
            number: strip,
            offset: self.strip_offsets.read_entry(file, strip)?,
        })
    }

    /// Reads the tile `id` into `decoder`.
    pub fn decode_tile(
        &self,
        file: CheckedFile<'_>,
        id: TileId,
        decoder: &mut TileDecoder,
    ) -> Result<(), Fault> {
        let strip = self.open_strip(file, id.strip)?;
        let tile = id.tile as usize;
        strip.decode_tile_in_page(&self.page_cache.get_page(&strip, tile)?, tile, decoder)
    }

    /// Reads `cells`. Consecutive cells of the same tile share one decompression.
    pub fn read_cells(
        &self,
        file: CheckedFile<'_>,
        cells: impl Iterator<Item = Cell>,
    ) -> Result<Vec<u8>, Fault> {
        thread_local!(static DECODER: RefCell<TileDecoder> = RefCell::default());
        let mut cells = cells.peekable();
        DECODER.with_borrow_mut(|decoder| {
            let mut values = Vec::with_capacity(cells.size_hint().0);
            while let Some(id) = cells.peek().map(|cell| cell.tile) {
                self.decode_tile(file, id, decoder)?;
                while let Some(Cell { row, column, .. }) = cells.next_if(|cell| cell.tile == id) {
                    let Some(value) = decoder.get_cell(row.into(), column.into()) else {
                        return Err(Fault::Malformed(format!(
                            "tile {} of strip {} has no cell at row {row}, column {column}",
                            id.tile, id.strip
                        )));
                    };
                    values.push(value);
                }
            }
            Ok(values)
        })
    }

    /// Reads the record of `strip` without verifying it.
    pub fn read_strip_record(&self, file: CheckedFile<'_>, strip: usize) -> Result<Vec<u8>, Fault> {
        let start = self.strip_offsets.read_entry(file, strip)?;
        let end = self
            .strip_offsets
            .read_entry(file, strip + 1)?
            .min(self.strip_offsets.offset());
        let mut record = vec![0; end.saturating_sub(start) as usize];
        file.storage.read_bytes(start, &mut record)?;
        Ok(record)
    }

    /// Verifies every checksum after the header, and reports the first mismatch.
    pub fn verify_checksums(&self, file: CheckedFile<'_>, index: &Index) -> Result<(), Fault> {
        for class_map in &self.class_maps {
            class_map.verify_checksums(file)?;
        }
        self.strip_offsets.verify_checksums(file)?;
        let verify_strip = |strip| {
            let block = index.layout.find_block(strip);
            let tile_count = if index.is_grade_stored(block.grade) {
                index.layout.count_tiles_in_strip(block, strip)
            } else {
                0
            };
            self.open_strip(file, strip)?.check(tile_count)
        };
        (0..index.layout.strip_count())
            .into_par_iter()
            .find_map_first(|strip| verify_strip(strip).err())
            .map_or(Ok(()), Err)
    }
}
