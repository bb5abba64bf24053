//! Reads slots and cells from an opening table.

use std::sync::OnceLock;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::arithmetic::ArithmeticDecoder;
use super::cell_model::CellModel;
use super::class_map::{CanonicalState, ENTRIES_PER_PAGE, Entry, EntryModel, StateKey};
use super::paging::Paging;
use crate::index::{Cell, CutSymmetry, Index, Layout, TILE_SIDE, TileId};
use crate::table::array::Array;
use crate::table::checksum::{ArrayId, CheckedFile, SectionId};
use crate::table::error::Fault;
use crate::table::header::OpeningFields;
use crate::table::vector::Tile;

/// The maximum number of cached class map pages. This covers 4x5 and takes at most 64 MiB.
const MAX_CACHED_PAGES: usize = 1 << 13;
/// An upper bound on the size of the least compressible page.
const MAX_PAGE_BYTES: u64 = 4 << 20;

/// Reads the part of an opening table that follows its header.
pub struct OpeningBody {
    symmetries: Vec<CutSymmetry>,
    entry_count: usize,
    entry_model: EntryModel,
    /// The decoded pages of the class map.
    cached_entries: Vec<OnceLock<Box<[Entry]>>>,
    paging: Paging,
    /// The first key of each page of the class map.
    first_keys: Array<8>,
    /// The start of each class map page and each cell page, followed by the end of the last.
    page_offsets: Array<8>,
}

/// A cell page that is partly decoded.
struct PageCursor {
    page: usize,
    tiles: Vec<TileId>,
    /// The number of tiles that have been decoded.
    decoded_count: usize,
    decoder: ArithmeticDecoder,
    model: CellModel,
}

impl OpeningBody {
    /// Locates the arrays in a file of `file_size` bytes, and checks that the file is complete.
    pub fn new(
        file: CheckedFile<'_>,
        file_size: u64,
        index: &Index,
        fields: &OpeningFields,
    ) -> Result<Self, Fault> {
        let entry_count = fields.entry_count as usize;
        let map_page_count = entry_count.div_ceil(ENTRIES_PER_PAGE);
        let paging = Paging::new(&index.layout, index.lowest_grade());
        let page_count = map_page_count + paging.page_count();
        let page_offsets = Array::from_end(file_size, page_count + 1, ArrayId::Offsets)?;
        let first_keys =
            Array::from_end(page_offsets.offset(), map_page_count, ArrayId::FirstKeys)?;
        page_offsets.check_last_entry(file, first_keys.offset())?;
        Ok(Self {
            symmetries: fields.symmetries.clone(),
            entry_count,
            entry_model: EntryModel::new(index),
            cached_entries: Vec::from_fn(map_page_count.min(MAX_CACHED_PAGES), |_| OnceLock::new()),
            paging,
            first_keys,
            page_offsets,
        })
    }

    /// Reads and verifies a coded page. `page` counts the class map pages and then the cell pages.
    fn read_page(&self, file: CheckedFile<'_>, page: usize) -> Result<Vec<u8>, Fault> {
        let start = self.page_offsets.read_entry(file, page)?;
        let end = self.page_offsets.read_entry(file, page + 1)?;
        let Some(length @ ..=MAX_PAGE_BYTES) = end.checked_sub(start) else {
            return Err(Fault::Malformed(format!(
                "page {page} has the invalid byte range {start}..{end}"
            )));
        };
        let mut bytes = vec![0; length as usize];
        let content_length = file
            .read_section(SectionId::CodedPage { page }, start, &mut bytes)?
            .len();
        bytes.truncate(content_length);
        Ok(bytes)
    }

    /// Reads and verifies the coded page that contains the tile `id`.
    pub fn read_page_of_tile(
        &self,
        file: CheckedFile<'_>,
        layout: &Layout,
        id: TileId,
    ) -> Result<Vec<u8>, Fault> {
        let location = self
            .paging
            .locate_tile(layout, id)
            .ok_or_else(|| make_missing_tile_fault(id))?;
        self.read_page(file, self.first_keys.len() + location.page)
    }

    pub fn read_slot(
        &self,
        file: CheckedFile<'_>,
        index: &Index,
        half: usize,
        rank: usize,
    ) -> Result<usize, Fault> {
        let make_fault = || Fault::Malformed(format!("state {rank} of half {half} has no class"));
        let state = index.rankings[half].unrank(rank).ok_or_else(make_fault)?;
        let canonical = CanonicalState::find(index, &self.symmetries, half, state);
        let slot = self
            .find_listed_slot(file, index, canonical.compute_key(index))?
            .ok_or_else(make_fault)?;
        match canonical.symmetry {
            None => Ok(slot),
            Some(symmetry) => index
                .layout
                .find_preimage_slot(slot, symmetry)
                .ok_or_else(make_fault),
        }
    }

    /// Returns the slot that the class map lists for `key`, if it lists one.
    fn find_listed_slot(
        &self,
        file: CheckedFile<'_>,
        index: &Index,
        key: StateKey,
    ) -> Result<Option<usize>, Fault> {
        let mut pages = 0..self.first_keys.len();
        while pages.len() > 1 {
            let middle = pages.start.midpoint(pages.end);
            if self.first_keys.read_entry(file, middle)? <= key {
                pages.start = middle;
            } else {
                pages.end = middle;
            }
        }
        let find_slot = |entries: &[Entry]| {
            let entry_index = entries.binary_search_by_key(&key, |entry| entry.key).ok()?;
            Some(entries[entry_index].slot as usize)
        };
        let cache_entry = self.cached_entries.get(pages.start);
        if let Some(entries) = cache_entry.and_then(OnceLock::get) {
            return Ok(find_slot(entries));
        }
        let entries = self.decode_map_page(file, index, pages.start)?;
        let slot = find_slot(&entries);
        if let Some(cache_entry) = cache_entry {
            cache_entry.get_or_init(|| entries);
        }
        Ok(slot)
    }

    fn decode_map_page(
        &self,
        file: CheckedFile<'_>,
        index: &Index,
        page: usize,
    ) -> Result<Box<[Entry]>, Fault> {
        let first_entry = Entry {
            key: self.first_keys.read_entry(file, page)?,
            slot: 0,
        };
        let entry_count = ENTRIES_PER_PAGE.min(self.entry_count - page * ENTRIES_PER_PAGE);
        let mut entries = vec![first_entry; entry_count];
        let mut decoder = ArithmeticDecoder::new(self.read_page(file, page)?);
        self.entry_model
            .code_page(&mut decoder, index, &mut entries)
            .ok_or_else(|| {
                Fault::Malformed(format!("page {page} of the class map has an invalid key"))
            })?;
        Ok(entries.into())
    }

    /// Reads `cells`. Consecutive cells of one page, in tile order, share one decoding of the page.
    pub fn read_cells(
        &self,
        file: CheckedFile<'_>,
        index: &Index,
        cells: impl Iterator<Item = Cell>,
    ) -> Result<Vec<u8>, Fault> {
        let mut cursor = None;
        let mut tile = [[0; TILE_SIDE]; TILE_SIDE];
        let mut decoded_id = None;
        let read_cell = |cell: Cell| {
            if decoded_id.replace(cell.tile) != Some(cell.tile) {
                self.decode_tile(file, index, cell.tile, &mut cursor, &mut tile)?;
            }
            Ok(tile[usize::from(cell.row)][usize::from(cell.column)])
        };
        cells.map(read_cell).collect()
    }

    /// Decodes the tile `id` into `tile`. Decoding resumes at `cursor` if `id` lies ahead of it in
    /// the same page.
    fn decode_tile(
        &self,
        file: CheckedFile<'_>,
        index: &Index,
        id: TileId,
        cursor: &mut Option<PageCursor>,
        tile: &mut Tile,
    ) -> Result<(), Fault> {
        let layout = &index.layout;
        let location = self
            .paging
            .locate_tile(layout, id)
            .ok_or_else(|| make_missing_tile_fault(id))?;
        let cursor = match cursor {
            Some(cursor)
                if cursor.page == location.page
                    && cursor.decoded_count <= location.index_in_page =>
            {
                cursor
            }
            _ => cursor.insert(PageCursor {
                page: location.page,
                tiles: self.paging.list_tiles(layout, location.page),
                decoded_count: 0,
                decoder: ArithmeticDecoder::new(self.read_page_of_tile(file, layout, id)?),
                model: CellModel::new(),
            }),
        };
        for &id in cursor
            .tiles
            .iter()
            .take(location.index_in_page + 1)
            .skip(cursor.decoded_count)
        {
            let shape = layout.get_tile_shape(id);
            dispatch!(Level::new(), _simd => cursor.model.code_tile(&mut cursor.decoder, tile, shape));
        }
        cursor.decoded_count = location.index_in_page + 1;
        Ok(())
    }

    /// Verifies every checksum after the header, and reports the first mismatch.
    pub fn verify_checksums(&self, file: CheckedFile<'_>) -> Result<(), Fault> {
        self.first_keys.verify_checksums(file)?;
        (0..self.page_offsets.len() - 1)
            .into_par_iter()
            .find_map_first(|page| self.read_page(file, page).err())
            .map_or(Ok(()), Err)
    }
}

fn make_missing_tile_fault(id: TileId) -> Fault {
    Fault::Malformed(format!(
        "tile {} of strip {} is not stored",
        id.tile, id.strip
    ))
}
