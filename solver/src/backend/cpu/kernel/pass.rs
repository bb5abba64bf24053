//! One of the two passes over a panel, which applies the moves that keep its lanes' classes.
//!
//! A move changes a cell's column, its row or both, and SIMD lanes must hold a coordinate that
//! stays the same. The *column pass* therefore has the block's rows in its lanes, and the *row
//! pass* has the block's columns there. Both run this code, in which "rows" always means the
//! classes that are not in the lanes.

use std::ops::Range;
use std::sync::Arc;

use boxbase_formats::index::{Block, Group, TILE_SIDE};

use super::crossing::{GatheredStrips, Legs, PassCrossing};
use crate::backend::cpu::context::Context;
use crate::backend::cpu::memory::intermediate::StripWindow;
use crate::backend::cpu::memory::reservation::PinnedBlocks;
use crate::backend::cpu::memory::scratch::WorkingTiles;
use crate::backend::cpu::memory::tile_loader::TileLoader;
use crate::backend::packed::strip::StripBuilder;
use crate::backend::packed::{TileStakes, count_classes, nibbles};
use crate::error::Error;
use crate::plan::{LayerMoves, Plan};

/// The half whose classes are in the lanes of the row pass.
pub const ROW_PASS: usize = 0;
/// The half whose classes are in the lanes of the column pass.
pub const COLUMN_PASS: usize = 1;

pub struct Pass<'a> {
    plan: &'a Plan,
    block: &'a Block,
    /// [`ROW_PASS`] or [`COLUMN_PASS`].
    lane_half: usize,
    /// The moves of the block's layer in each half.
    moves: [Arc<LayerMoves>; 2],
    /// The indices of the panel's groups of columns.
    column_groups: Range<usize>,
    pub crossings: Vec<PassCrossing<'a>>,
}

/// The intermediate strips that a job of a pass reads.
#[derive(Default)]
pub struct BandInputs<'a> {
    /// For each of the pass's crossings. It is empty if the panel gathers nothing.
    pub gathered: Vec<GatheredStrips<'a>>,
    /// The column pass's output for each group of rows. It is empty in the column pass.
    pub column_results: Vec<StripWindow<'a>>,
}

impl<'a> Pass<'a> {
    pub fn new(
        plan: &'a Plan,
        block: &'a Block,
        column_groups: Range<usize>,
        lane_half: usize,
        moves: [Arc<LayerMoves>; 2],
        pinned: &PinnedBlocks,
    ) -> Self {
        let mut pass = Self {
            plan,
            block,
            lane_half,
            moves,
            column_groups,
            crossings: Vec::new(),
        };
        let cut = plan.layout().get_layer(block.column_layer).cut;
        for crossing in plan.get_crossings(cut) {
            let legs = pass.get_legs(crossing.legs);
            let share = PassCrossing::new(plan, crossing, cut, legs, pinned);
            pass.crossings.extend(share);
        }
        pass
    }

    /// Returns the moves of a crossing, given the index of its leg in each half.
    pub fn get_legs(&self, leg_indices: [usize; 2]) -> Legs<'_> {
        let get_leg = |half: usize| &self.moves[half].legs[leg_indices[half]];
        Legs {
            lanes: get_leg(self.lane_half),
            rows: get_leg(1 - self.lane_half),
        }
    }

    fn get_layer(&self, half: usize) -> u32 {
        [self.block.column_layer, self.block.row_layer][half]
    }

    /// The indices of the groups that the pass takes as lanes.
    pub fn lane_groups(&self) -> Range<usize> {
        match self.lane_half {
            ROW_PASS => self.column_groups.clone(),
            _ => 0..self.count_tiles_in_column(self.column_groups.end - 1),
        }
    }

    /// Returns the indices of the groups of rows that are computed for `lane_group`.
    pub fn get_row_groups(&self, lane_group: usize) -> Range<usize> {
        let Range { start, end } = self.column_groups;
        match self.lane_half {
            ROW_PASS => 0..self.count_tiles_in_column(lane_group),
            _ if self.block.is_triangular => start.max(lane_group)..end,
            _ => start..end,
        }
    }

    /// Returns the number of classes in [`Self::get_row_groups`].
    pub fn count_rows(&self, lane_group: usize) -> usize {
        let groups = self.get_row_groups(lane_group);
        let layer = self
            .plan
            .layout()
            .get_layer(self.get_layer(1 - self.lane_half));
        (groups.end * TILE_SIDE).min(layer.class_count as usize) - groups.start * TILE_SIDE
    }

    fn count_tiles_in_column(&self, column_group: usize) -> usize {
        let strip = self.block.strips.start + column_group;
        self.plan.layout().count_tiles_in_strip(self.block, strip)
    }

    /// Returns the most tiles that the pass reads and writes for one group of lanes.
    pub fn count_tiles_per_group(&self) -> usize {
        let lanes = self.lane_groups();
        let [first, last] =
            [lanes.start, lanes.end - 1].map(|group| self.get_row_groups(group).len());
        let inner_sources = self.moves[1 - self.lane_half].inner.groups.len();
        let terms = self.crossings.iter().flat_map(|crossing| &crossing.terms);
        first.max(last) + inner_sources + terms.map(|term| term.groups.len()).sum::<usize>()
    }

    /// Computes the cells for the lanes of `lane_group`, and appends their tiles to `output`.
    pub fn compute_strip(
        &self,
        context: Context<'_>,
        lane_group: usize,
        inputs: &BandInputs<'_>,
        loader: &mut TileLoader<'_>,
        tiles: &mut WorkingTiles<'_>,
        output: &mut StripBuilder<'_>,
    ) -> Result<(), Error> {
        let Context { plan, kernel, .. } = context;
        let layout = plan.layout();
        let lanes = Group {
            layer: self.get_layer(self.lane_half),
            index: lane_group as u32,
        };
        let layer = self.get_layer(1 - self.lane_half);
        let class_count = layout.get_layer(layer).class_count as usize;
        for (index, crossing) in self.crossings.iter().enumerate() {
            let best = &mut tiles.best.as_flattened_mut()[..class_count];
            let legs = self.get_legs(crossing.crossing.legs);
            crossing.apply_moves(
                context,
                legs,
                lanes,
                inputs.gathered.get(index),
                best,
                tiles.temporary,
            );
        }

        let inner_moves = &self.moves[1 - self.lane_half].inner;
        loader.load_tiles(&inner_moves.groups, lanes, tiles.sources, tiles.temporary)?;
        let sources = tiles.sources.as_flattened();
        let cut_stake = plan
            .summary
            .coins
            .get_cut_stake(layout.get_layer(layer).cut);
        let outside_stakes = plan.get_group_coins(lanes).map(|coins| coins + cut_stake);
        let width = count_classes(layout, lanes);
        // Crossings write all over the layer. Without them, one tile is reused and stays in the cache.
        let has_crossings = !self.crossings.is_empty();
        let row_groups = self.get_row_groups(lane_group);
        for index in row_groups.clone() {
            let rows = Group {
                layer,
                index: index as u32,
            };
            let height = count_classes(layout, rows);
            let stakes = TileStakes::new(plan, rows, lanes);
            let best = &mut tiles.best[if has_crossings { index } else { 0 }];
            kernel.apply_inner_moves(inner_moves, index, &outside_stakes, sources, best);
            let mut other_pass = None;
            if let Some(strip) = inputs.column_results.get(index) {
                let next_strip = inputs.column_results[..row_groups.end].get(index + 1);
                let next_plane = next_strip.map_or(&[][..], |strip| strip.get_tile(lane_group).low);
                let packed = strip.get_tile(lane_group);
                nibbles::unpack_transposed(
                    kernel.simd_level,
                    packed,
                    height,
                    stakes,
                    next_plane,
                    tiles.temporary,
                );
                other_pass = Some(&*tiles.temporary);
            }
            kernel.finish_tile(&mut best[..height], other_pass, width, stakes, output);
        }
        if has_crossings {
            let layer_tiles = &mut tiles.best[..class_count.div_ceil(TILE_SIDE)];
            kernel.clear_rows(layer_tiles[..row_groups.start].as_flattened_mut());
            kernel.clear_rows(layer_tiles[row_groups.end..].as_flattened_mut());
        }
        Ok(())
    }
}
