//! Encodes an opening table from the top grades of another table.

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::arithmetic::ArithmeticEncoder;
use super::cell_model::CellModel;
use super::class_map::{CanonicalState, ENTRIES_PER_PAGE, Entry, EntryModel};
use super::paging::Paging;
use crate::index::{CutSymmetry, Index, IndexError, Layout, Lookup, Ranking, TILE_SIDE};
use crate::table::array::Array;
use crate::table::checksum::{ArrayId, ChecksumSeed, SectionId};
use crate::table::error::{Error, Fault};
use crate::table::header::{OpeningFields, encode_header};
use crate::table::reader::{Body, Table};
use crate::table::tile::TileDecoder;

/// The number of consecutive ranks that one task searches for entries of the class map.
const STATES_PER_TASK: usize = 1 << 14;

/// Encodes the parts of an opening table. The file is [`Self::header`], then the result of
/// [`Self::encode_page`] for each page, then that of [`Self::encode_trailer`]. Its bytes do not
/// depend on how many grades the source stores.
pub struct OpeningWriter<'a> {
    source: &'a Table,
    index: Index,
    /// The cell pages of the copied grades, in terms of the source's layout.
    source_paging: Paging,
    entries: Vec<Entry>,
    entry_model: EntryModel,
    checksum_seed: ChecksumSeed,
    header: Vec<u8>,
}

impl<'a> OpeningWriter<'a> {
    /// Prepares to copy the grades from `lowest_grade` up, all of which `source` must store.
    /// `symmetries` are the source's symmetries, in the order of each layer's images.
    /// The class map is listed on the current rayon pool.
    ///
    /// # Errors
    /// If `source` is damaged.
    pub fn new(
        source: &'a Table,
        lowest_grade: usize,
        symmetries: Vec<CutSymmetry>,
    ) -> Result<Self, Error> {
        let source_layout = &source.index().layout;
        let to_error = |cause| source.make_index_error(cause);
        let used_layers = source_layout.list_used_layers(lowest_grade);
        let index =
            build_opening_index(source.index(), lowest_grade, &used_layers).map_err(to_error)?;
        let entry_model = EntryModel::new(&index);

        let list_entries = |half: usize, first_rank: usize| {
            let mut keys = Vec::new();
            index.rankings[half].visit_states(first_rank..first_rank + STATES_PER_TASK, |state| {
                if entry_model.has_layer(index.halves[half].get_layer_key(half, state)) {
                    let canonical = CanonicalState::find(&index, &symmetries, half, state);
                    if canonical.symmetry.is_none() {
                        keys.push(canonical.compute_key(&index));
                    }
                }
            });
            let create_entry = |key| {
                let source_slot = source.read_slot(half, key as u32 as usize)?;
                let slot = convert_slot(source_layout, &index.layout, &used_layers, source_slot)
                    .ok_or_else(|| to_error(IndexError::UnusedSlot { slot: source_slot }))?;
                Ok(Entry { key, slot })
            };
            keys.into_iter()
                .map(create_entry)
                .collect::<Result<Vec<_>, Error>>()
        };
        // If a symmetry exchanges the halves, every canonical state is in half 0.
        let has_swap = symmetries.iter().any(|symmetry| symmetry.swaps_halves);
        let mut entries = Vec::new();
        let listed_half_count = if has_swap { 1 } else { 2 };
        for (half, ranking) in index.rankings[..listed_half_count].iter().enumerate() {
            let chunks: Vec<_> = (0..ranking.state_count())
                .into_par_iter()
                .step_by(STATES_PER_TASK)
                .map(|first_rank| list_entries(half, first_rank))
                .collect();
            for chunk in chunks {
                entries.extend(chunk?);
            }
        }

        let fields = OpeningFields {
            symmetries,
            entry_count: entries.len() as u64,
        };
        let slots = entries.iter().map(|entry| entry.slot).collect();
        let (checksum_seed, header) =
            encode_header(&index, &[slots], Some(&fields)).map_err(to_error)?;
        Ok(Self {
            source,
            index,
            source_paging: Paging::new(source_layout, lowest_grade),
            entries,
            entry_model,
            checksum_seed,
            header,
        })
    }

    /// The encoded header.
    pub fn header(&self) -> &[u8] {
        &self.header
    }

    fn map_page_count(&self) -> usize {
        self.entries.len().div_ceil(ENTRIES_PER_PAGE)
    }

    /// The number of class map pages and cell pages together.
    pub fn page_count(&self) -> usize {
        self.map_page_count() + self.source_paging.page_count()
    }

    /// Encodes `page`, with its checksum. Pages are independent, so threads may share the work.
    ///
    /// # Errors
    /// If the source is damaged.
    pub fn encode_page(&self, page: usize) -> Result<Vec<u8>, Error> {
        let result = match page.checked_sub(self.map_page_count()) {
            None => self.encode_map_page(page),
            Some(cell_page) => self.encode_cell_page(cell_page),
        };
        let mut bytes = result.map_err(|fault| self.source.make_error(fault))?;
        self.checksum_seed
            .append_checksum(SectionId::CodedPage { page }, &mut bytes, 0);
        Ok(bytes)
    }

    fn encode_map_page(&self, page: usize) -> Result<Vec<u8>, Fault> {
        let entries = &self.entries[page * ENTRIES_PER_PAGE..];
        let entries = &entries[..ENTRIES_PER_PAGE.min(entries.len())];
        let mut encoder = ArithmeticEncoder::new();
        // The model overwrites each entry with what a decoder would read.
        let mut decoded = entries.to_vec();
        self.entry_model
            .code_page(&mut encoder, &self.index, &mut decoded);
        match entries
            .iter()
            .zip(&decoded)
            .find(|(entry, decoded)| entry != decoded)
        {
            None => Ok(encoder.finish()),
            Some((Entry { key, slot }, _)) => Err(Fault::Malformed(format!(
                "the state with key {key} has slot {slot}, which is in the wrong layer"
            ))),
        }
    }

    fn encode_cell_page(&self, page: usize) -> Result<Vec<u8>, Fault> {
        let layout = &self.source.index().layout;
        let file = self.source.file();
        let tiles = self.source_paging.list_tiles(layout, page);
        let body = match self.source.body() {
            Body::Opening(body) => return body.read_page_of_tile(file, layout, tiles[0]),
            Body::Whole(body) => body,
        };
        let mut encoder = ArithmeticEncoder::new();
        let mut model = CellModel::new();
        let mut decoder = TileDecoder::default();
        let mut cells = [[0; TILE_SIDE]; TILE_SIDE];
        for id in tiles {
            body.decode_tile(file, id, &mut decoder)?;
            dispatch!(Level::new(), simd => {
                decoder.expand(simd, &mut cells);
                model.code_tile(&mut encoder, &mut cells, layout.get_tile_shape(id));
            });
        }
        Ok(encoder.finish())
    }

    /// Encodes the end of the file. `offsets` is the start of each page, then the end of the last.
    pub fn encode_trailer(&self, offsets: &[u64]) -> Vec<u8> {
        let first_keys: Vec<_> = self
            .entries
            .iter()
            .step_by(ENTRIES_PER_PAGE)
            .map(|entry| entry.key)
            .collect();
        let mut bytes = Vec::new();
        Array::<8>::encode(
            self.checksum_seed,
            ArrayId::FirstKeys,
            &first_keys,
            &mut bytes,
        );
        Array::<8>::encode(self.checksum_seed, ArrayId::Offsets, offsets, &mut bytes);
        bytes
    }
}

/// Builds the index of the grades from `lowest_grade` up, with only the `used_layers` of `source`.
/// Its stored blocks are in the same order as in `source`.
fn build_opening_index(
    source: &Index,
    lowest_grade: usize,
    used_layers: &[u32],
) -> Result<Index, IndexError> {
    let layers = used_layers.iter().map(|&layer_index| {
        let mut layer = source.layout.get_layer(layer_index).clone();
        for image in &mut layer.images {
            *image = used_layers.partition_point(|used| used < image) as u32;
        }
        layer
    });
    Ok(Index {
        root: source.root,
        halves: source.halves.clone(),
        rankings: [
            Ranking::new(&source.halves[0])?,
            Ranking::new(&source.halves[1])?,
        ],
        layout: Layout::new(layers.collect())?,
        stored_grades: Vec::from_fn(source.stored_grades.len(), |grade| grade >= lowest_grade),
    })
}

/// Converts `slot` of `source` to the slot of the same class in `target`, which has only the
/// `used_layers` of `source`. Returns `None` if the slot is in none of those layers.
fn convert_slot(source: &Layout, target: &Layout, used_layers: &[u32], slot: usize) -> Option<u32> {
    let source_layer = source.find_group(slot)?.layer;
    let target_layer = used_layers.binary_search(&source_layer).ok()? as u32;
    Some((target.get_first_slot(target_layer) + slot - source.get_first_slot(source_layer)) as u32)
}
