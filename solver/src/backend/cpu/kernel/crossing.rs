//! Applies the moves that open a chain or a loop through the cut.
//!
//! Such a move changes the class in each lane as well as the row. A stored strip has one row for
//! each class of one half. The pass with that half in its lanes selects the source row for each
//! lane and transposes those 64 rows, after which only a change of row remains.
//!
//! Single rows cannot be read from disk. If a source is not in memory, each of its strips is read
//! once, and its rows are *gathered* into an intermediate strip in the order of the lanes.

use std::mem;
use std::ops::Range;

use boxbase_formats::index::{Group, TILE_SIDE, TileShape, iter_set_bits};
use boxbase_formats::table::{Row, Tile};

use super::arithmetic::LaneCoins;
use super::crossing_term::{CrossingTerm, GatherIndices};
use crate::backend::cpu::context::Context;
use crate::backend::cpu::memory::intermediate::StripWindow;
use crate::backend::cpu::memory::reservation::PinnedBlocks;
use crate::backend::cpu::memory::scratch::WorkingTiles;
use crate::backend::cpu::memory::tile_loader::TileLoader;
use crate::backend::packed::nibbles::{self, RowSelection};
use crate::backend::packed::strip::StripBuilder;
use crate::backend::packed::{TileStakes, count_classes};
use crate::backend::simd::prefetch_line;
use crate::error::Error;
use crate::plan::{Crossing, LegMoves, Plan, count_declined_coins};

/// The part of a crossing that one pass applies.
pub struct PassCrossing<'a> {
    pub crossing: &'a Crossing,
    /// The points at stake outside both halves before the move.
    cut_stake_before: u8,
    /// The points at stake outside both halves after the move.
    cut_stake_after: u8,
    /// The layers that the lanes' leg leads to, in the order of its groups.
    lane_layers: Vec<u32>,
    pub terms: Vec<CrossingTerm>,
}

/// The moves of a crossing in the half that is in the lanes, and in the other half.
#[derive(Clone, Copy)]
pub struct Legs<'a> {
    pub lanes: &'a LegMoves,
    pub rows: &'a LegMoves,
}

/// The gathered strips of a crossing, by term and then by the term's group.
pub type GatheredStrips<'a> = Vec<Vec<StripWindow<'a>>>;

/// Describes one strip to gather.
pub struct GatherSpec<'a> {
    pub lane_leg: &'a LegMoves,
    pub term: &'a CrossingTerm,
    /// The term's group whose source strips are read.
    pub group: Group,
    /// The indices into the targets of `lane_leg`. Each gets one tile.
    pub targets: Range<usize>,
}

impl<'a> PassCrossing<'a> {
    /// Prepares `crossing` for a block with the cut edges `cut`. Returns `None` if this pass has
    /// no part in it.
    pub fn new(
        plan: &Plan,
        crossing: &'a Crossing,
        cut: u8,
        legs: Legs<'_>,
        pinned: &PinnedBlocks,
    ) -> Option<Self> {
        if legs.lanes.targets.is_empty() {
            return None;
        }
        let lane_runs = legs.lanes.groups.chunk_by(|a, b| a.layer == b.layer);
        let lane_layers: Vec<u32> = lane_runs.map(|run| run[0].layer).collect();
        let mut terms = Vec::new();
        let mut start = 0;
        for run in legs.rows.groups.chunk_by(|a, b| a.layer == b.layer) {
            let groups = start..start + run.len();
            terms.extend(CrossingTerm::new(
                plan.layout(),
                run[0].layer,
                groups,
                &lane_layers,
                pinned,
            ));
            start += run.len();
        }
        (!terms.is_empty()).then(|| Self {
            crossing,
            cut_stake_before: plan.summary.coins.get_cut_stake(cut),
            cut_stake_after: plan.summary.coins.get_cut_stake(cut & !crossing.cut_edges),
            lane_layers,
            terms,
        })
    }

    /// Raises `best`, which spans a whole layer, to the value of this crossing for the group `lanes`.
    pub fn apply_moves(
        &self,
        context: Context<'_>,
        legs: Legs<'_>,
        lanes: Group,
        gathered: Option<&GatheredStrips<'_>>,
        best: &mut [Row],
        temporary: &mut Tile,
    ) {
        let Ok(target) = legs.lanes.targets.binary_search(&lanes.index) else {
            return;
        };
        let Context { plan, kernel, .. } = context;
        let indices = GatherIndices::new(plan, legs.lanes, target, &self.lane_layers);
        let lane_coins = self.compute_lane_coins(plan.get_group_coins(lanes), &indices.coins);
        let mut masked_lanes = indices.lane_mask();
        let mut masks = kernel.compute_crossing_masks(&lane_coins, masked_lanes);

        // Rows are selected one tile ahead, so that they can be prefetched.
        let mut selection = &mut { RowSelection::EMPTY };
        let mut next_selection = &mut { RowSelection::EMPTY };
        for (term_index, term) in self.terms.iter().enumerate() {
            let strips = gathered.and_then(|gathered| gathered.get(term_index));
            let groups = &legs.rows.groups[term.groups.clone()];
            let select_rows = |position: usize, selection: &mut _| {
                let Some(&group) = groups.get(position) else {
                    return 0;
                };
                match strips.and_then(|strips| strips.get(position)) {
                    Some(strip) => {
                        term.select_gathered_rows(&indices, group, strip, target, selection)
                    }
                    None => term.select_rows(kernel.simd_level, &indices, group, selection),
                }
            };
            let mut next_lanes = select_rows(0, next_selection);
            for row in next_selection.low {
                prefetch_line(row.as_ptr());
            }
            for (position, &group) in groups.iter().enumerate() {
                mem::swap(&mut selection, &mut next_selection);
                let lane_mask =
                    mem::replace(&mut next_lanes, select_rows(position + 1, next_selection));
                if lane_mask == 0 {
                    continue;
                }
                if lane_mask != masked_lanes {
                    masks = kernel.compute_crossing_masks(&lane_coins, lane_mask);
                    masked_lanes = lane_mask;
                }
                let shape = TileShape {
                    height: lane_mask.ilog2() as usize + 1,
                    width: count_classes(plan.layout(), group),
                };
                let stakes = TileStakes {
                    lanes: &indices.coins,
                    rows: plan.get_group_coins(group),
                    between: self.cut_stake_after,
                };
                nibbles::unpack_selection(kernel.simd_level, selection, shape, stakes, temporary);
                let steps = legs.rows.steps.get_group(term.groups.start + position);
                kernel.apply_crossing_steps(steps, &masks, temporary, &next_selection.low, best);
            }
        }
    }

    /// `before` and `after` have the coins of each lane's class before and after the move.
    fn compute_lane_coins(&self, before: &Row, after: &Row) -> LaneCoins {
        let taken_in_cut = self.cut_stake_before - self.cut_stake_after;
        let remaining_outside = self.cut_stake_after + count_declined_coins(self.crossing.is_loop);
        LaneCoins {
            remaining: after.map(|coins| coins.wrapping_add(remaining_outside)),
            taken: std::array::from_fn(|lane| {
                (before[lane] - after[lane]).wrapping_add(taken_in_cut)
            }),
        }
    }

    /// Reads the source strips for `spec.group`, and appends one tile to `output` for each target.
    pub fn gather_strip(
        &self,
        context: Context<'_>,
        spec: GatherSpec<'_>,
        loader: &mut TileLoader<'_>,
        tiles: &mut WorkingTiles<'_>,
        output: &mut StripBuilder<'_>,
    ) -> Result<(), Error> {
        let Context { plan, kernel, .. } = context;
        let GatherSpec {
            lane_leg,
            term,
            group,
            targets,
        } = spec;
        let runs = lane_leg.groups.chunk_by(|a, b| a.layer == b.layer);
        let mut start = 0;
        for (run, row_limit) in runs.zip(term.list_row_limits(group)) {
            let stored_count =
                run.partition_point(|rows| rows.index * (TILE_SIDE as u32) < row_limit);
            loader.load_tiles(
                &run[..stored_count],
                group,
                &mut tiles.sources[start..],
                tiles.temporary,
            )?;
            start += run.len();
        }

        // The row of a lane without a source gets its base, which does not make the tile wide.
        let empty_stakes = TileStakes {
            lanes: plan.get_group_coins(group),
            rows: &[0; TILE_SIDE],
            between: self.cut_stake_after,
        };
        let empty_row: Row = std::array::from_fn(|lane| empty_stakes.compute_base(0, lane));
        let width = count_classes(plan.layout(), group);
        for target in targets {
            let mut indices = GatherIndices::new(plan, lane_leg, target, &self.lane_layers);
            let lane_mask = term.compute_lane_mask(&indices, group);
            for lane in iter_set_bits(lane_mask) {
                let source = lane_leg.get_sources(target)[lane];
                tiles.temporary[lane] = tiles.sources.as_flattened()[source as usize];
            }
            for lane in iter_set_bits(!lane_mask) {
                tiles.temporary[lane] = empty_row;
                indices.coins[lane] = 0;
            }
            let stakes = TileStakes {
                rows: &indices.coins,
                ..empty_stakes
            };
            output.push_tile(kernel.simd_level, tiles.temporary, width, stakes);
        }
        Ok(())
    }
}
