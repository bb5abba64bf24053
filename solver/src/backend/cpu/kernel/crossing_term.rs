//! Finds the packed source row for each lane of a crossing.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use boxbase_formats::index::{Group, Layout, TILE_SIDE, iter_set_bits};
use boxbase_formats::table::Row;
use fearless_simd::dispatch;

use crate::backend::SimdLevel;
use crate::backend::cpu::memory::intermediate::IntermediateStrip;
use crate::backend::cpu::memory::reservation::{CachedBlock, PinnedBlocks};
use crate::backend::cpu::memory::tile_loader::find_block_of_layers;
use crate::backend::packed::PackedStrip;
use crate::backend::packed::nibbles::RowSelection;
use crate::backend::simd::prefetch_line;
use crate::plan::{LegMoves, NO_SOURCE, Plan};

/// The class that the leg of a crossing leads to, for each lane of a group.
pub struct GatherIndices {
    /// For each layer that the leg leads to, the lanes that lead there.
    lane_sets: Vec<LaneSet>,
    /// The index of each lane's source class in its layer.
    rows: [u32; TILE_SIDE],
    /// The coins of each lane's source class.
    pub coins: Row,
}

/// Lanes whose sources are in one layer.
#[derive(Clone, Copy)]
struct LaneSet {
    mask: u64,
    /// No source's index is below `min_row` or above `max_row`.
    min_row: u32,
    max_row: u32,
}

impl GatherIndices {
    /// Looks up the group at index `target` into the targets of `leg`, which leads to `layers`.
    pub fn new(plan: &Plan, leg: &LegMoves, target: usize, layers: &[u32]) -> Self {
        let empty_set = LaneSet {
            mask: 0,
            min_row: u32::MAX,
            max_row: 0,
        };
        let mut indices = Self {
            lane_sets: vec![empty_set; layers.len()],
            rows: [0; TILE_SIDE],
            coins: [0; TILE_SIDE],
        };
        let mut layer_position = 0;
        let mut layer_coins = plan.get_layer_coins(layers[0]);
        for (lane, &source) in leg.get_sources(target).iter().enumerate() {
            if source == NO_SOURCE {
                continue;
            }
            let group = leg.groups[source as usize / TILE_SIDE];
            if group.layer != layers[layer_position] {
                layer_position = layers
                    .iter()
                    .position(|&layer| layer == group.layer)
                    .expect("`layers` has the layer of every group");
                layer_coins = plan.get_layer_coins(group.layer);
            }
            let row = group.index * TILE_SIDE as u32 + source % TILE_SIDE as u32;
            let set = &mut indices.lane_sets[layer_position];
            set.mask |= 1 << lane;
            set.min_row = set.min_row.min(row);
            set.max_row = set.max_row.max(row);
            indices.rows[lane] = row;
            indices.coins[lane] = layer_coins[row as usize];
        }
        indices
    }

    /// The lanes that have a source.
    pub fn lane_mask(&self) -> u64 {
        self.lane_sets.iter().fold(0, |mask, set| mask | set.mask)
    }
}

/// The moves of a crossing whose rows lead to one layer.
pub struct CrossingTerm {
    /// The indices of that layer's groups among the source groups of the rows' leg.
    pub groups: Range<usize>,
    /// The block for each layer that the lanes lead to, or `None` if the other pass reads it.
    sources: Vec<Option<SourceBlock>>,
    /// One strip for each of `groups`, with a tile for each target of the lanes' leg. It is empty
    /// if all source blocks are in memory.
    pub gathered: Box<[OnceLock<IntermediateStrip>]>,
}

struct SourceBlock {
    is_triangular: bool,
    /// `None` unless the whole block is in memory.
    cached: Option<Arc<CachedBlock>>,
}

impl SourceBlock {
    /// Returns an upper bound on the number of rows in the block's strip for `group`.
    #[inline]
    fn get_row_limit(&self, group: Group) -> u32 {
        if self.is_triangular {
            (group.index + 1) * TILE_SIDE as u32
        } else {
            u32::MAX
        }
    }

    /// Returns the lanes of `set` whose source rows are in the block's strip for `group`.
    #[inline(always)]
    fn filter_lanes(&self, set: &LaneSet, indices: &GatherIndices, group: Group) -> u64 {
        let limit = self.get_row_limit(group);
        if set.max_row < limit {
            return set.mask;
        }
        if set.min_row >= limit {
            return 0;
        }
        let is_stored = |lane: usize| u64::from(indices.rows[lane] < limit);
        set.mask & (0..TILE_SIDE).fold(0, |mask, lane| mask | is_stored(lane) << lane)
    }
}

impl CrossingTerm {
    /// Creates the term for `groups` of `row_layer`, against each of `lane_layers`. Returns `None`
    /// if the other pass applies all of its moves.
    pub fn new(
        layout: &Layout,
        row_layer: u32,
        groups: Range<usize>,
        lane_layers: &[u32],
        pinned: &PinnedBlocks,
    ) -> Option<Self> {
        let find_source = |&lane_layer: &u32| {
            let (index, has_lanes_as_rows) = find_block_of_layers(layout, lane_layer, row_layer);
            let is_triangular = layout.blocks()[index].is_triangular;
            (has_lanes_as_rows || is_triangular).then(|| SourceBlock {
                is_triangular,
                cached: pinned
                    .get_block(index)
                    .filter(|block| block.packed.is_complete())
                    .cloned(),
            })
        };
        let sources: Vec<_> = lane_layers.iter().map(find_source).collect();
        let needs_gather = sources
            .iter()
            .flatten()
            .any(|source| source.cached.is_none());
        let gathered_count = if needs_gather { groups.len() } else { 0 };
        sources.iter().any(Option::is_some).then(|| Self {
            groups,
            sources,
            gathered: Vec::from_fn(gathered_count, |_| OnceLock::new()).into(),
        })
    }

    /// Lists, for each layer that the lanes lead to, a bound on the rows to read for `group`.
    pub fn list_row_limits(&self, group: Group) -> impl Iterator<Item = u32> {
        let sources = self.sources.iter();
        sources.map(move |source| {
            source
                .as_ref()
                .map_or(0, |source| source.get_row_limit(group))
        })
    }

    /// Returns the lanes that have a source row for `group`.
    pub fn compute_lane_mask(&self, indices: &GatherIndices, group: Group) -> u64 {
        let mut mask = 0;
        for (source, set) in self.sources.iter().zip(&indices.lane_sets) {
            if let Some(source) = source {
                mask |= source.filter_lanes(set, indices, group);
            }
        }
        mask
    }

    /// Selects each lane's source row for `group` from cached blocks, and returns the lane mask.
    #[inline]
    pub fn select_rows<'s>(
        &'s self,
        simd_level: SimdLevel,
        indices: &GatherIndices,
        group: Group,
        selection: &mut RowSelection<'s>,
    ) -> u64 {
        selection.is_wide = false;
        let mut selected_mask = 0;
        // The dispatch lets the compiler vectorise the address arithmetic.
        dispatch!(simd_level.level, _simd => {
            for (source, set) in self.sources.iter().zip(&indices.lane_sets) {
                let Some(source) = source else { continue };
                let mask = source.filter_lanes(set, indices, group);
                if mask == 0 {
                    continue;
                }
                let block = source.cached.as_ref().map(|block| &block.packed);
                let strip = block.and_then(|block| block.get_strip(block.strips().start + group.index as usize));
                let strip = strip.expect("a term without gathered strips has complete sources");
                let lanes = LaneSet { mask, ..*set };
                select_strip_rows(strip, lanes, &indices.rows, selected_mask == 0, selection);
                selected_mask |= mask;
            }
        });
        selected_mask
    }

    /// Like [`Self::select_rows`], from the tile with index `tile` of the `gathered` strip.
    pub fn select_gathered_rows<'s>(
        &self,
        indices: &GatherIndices,
        group: Group,
        gathered: &'s PackedStrip,
        tile: usize,
        selection: &mut RowSelection<'s>,
    ) -> u64 {
        selection.is_wide = false;
        let min_row = ((tile - gathered.first_tile) * TILE_SIDE) as u32;
        let rows = std::array::from_fn(|lane| min_row + lane as u32);
        let lanes = LaneSet {
            mask: u64::MAX,
            min_row,
            max_row: rows[TILE_SIDE - 1],
        };
        select_strip_rows(gathered, lanes, &rows, true, selection);
        self.compute_lane_mask(indices, group)
    }
}

/// Points each of `lanes` at its entry of `rows` in `strip`. Other lanes may be overwritten too if
/// `can_overwrite` is set.
#[inline(always)]
fn select_strip_rows<'s>(
    strip: &'s PackedStrip,
    lanes: LaneSet,
    rows: &[u32; TILE_SIDE],
    can_overwrite: bool,
    selection: &mut RowSelection<'s>,
) {
    let low_rows = strip.low_rows();
    let Some(last_row) = low_rows.len().checked_sub(1) else {
        return;
    };
    if can_overwrite && lanes.mask.count_ones() > TILE_SIDE as u32 / 4 {
        // Filling every lane is faster than iterating over the mask.
        for (selected, &row) in selection.low.iter_mut().zip(rows) {
            *selected = &low_rows[last_row.min(row as usize)];
        }
    } else {
        for lane in iter_set_bits(lanes.mask) {
            selection.low[lane] = &low_rows[last_row.min(rows[lane] as usize)];
        }
    }

    let [first_tile, last_tile] =
        [lanes.min_row, lanes.max_row].map(|row| strip.first_tile + row as usize / TILE_SIDE);
    if strip.wide_tiles.count_below(first_tile) == strip.wide_tiles.count_below(last_tile + 1) {
        return;
    }
    for lane in iter_set_bits(lanes.mask) {
        if let Some(high_row) = strip.get_high_row(rows[lane] as usize) {
            if !selection.is_wide {
                selection.high = RowSelection::EMPTY.high;
                selection.is_wide = true;
            }
            selection.high[lane] = high_row;
            prefetch_line(high_row.as_ptr());
        }
    }
}
