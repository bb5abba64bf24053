//! Locates the blocks, tiles and cells that a sweep has stored on the GPU.

use std::ops::Range;

use boxbase_formats::index::{Block, Cell, TILE_SIDE};

use super::jobs::{CellProbe, LoadJob, NONE, PlayJob, StoredBlock, Submission};
use super::move_tables::{MoveTables, SourceClass};
use crate::plan::Plan;

/// The read-only data from which the jobs of a sweep are made.
#[derive(Clone, Copy)]
pub struct BlockStore<'a> {
    pub plan: &'a Plan,
    pub tables: &'a MoveTables,
    /// The first directory entry of each block.
    pub first_tiles: &'a [u32],
}

impl BlockStore<'_> {
    pub fn get_block(&self, index: usize) -> &Block {
        &self.plan.layout().blocks()[index]
    }

    pub fn count_groups(&self, layer: u32) -> u32 {
        self.plan.layout().get_layer(layer).group_count() as u32
    }

    pub fn get_first_slot(&self, layer: u32) -> u32 {
        self.plan.layout().get_first_slot(layer) as u32
    }

    /// Returns the stake between the halves in the blocks of `layer`.
    pub fn get_cut_stake(&self, layer: u32) -> u32 {
        let cut = self.plan.layout().get_layer(layer).cut;
        self.plan.summary.coins.get_cut_stake(cut).into()
    }

    /// Returns the block of two layers from opposite halves, and whether it has `lane_layer` as its rows.
    pub fn find_block(&self, lane_layer: u32, row_layer: u32) -> (StoredBlock, bool) {
        let layout = self.plan.layout();
        let are_lanes_in_half_1 = layout.get_layer(lane_layer).half == 1;
        let (index, is_image_transposed) = if are_lanes_in_half_1 {
            layout.get_block_of_layers(row_layer, lane_layer)
        } else {
            layout.get_block_of_layers(lane_layer, row_layer)
        };
        let block = StoredBlock {
            first_tile: self.first_tiles[index],
            tiles_per_strip: self.count_groups(self.get_block(index).row_layer),
            lane_slot: self.get_first_slot(lane_layer),
        };
        (block, is_image_transposed != are_lanes_in_half_1)
    }

    /// Returns the job that unpacks the tiles of `lane_groups` against the first `row_group_count` groups of
    /// `row_layer`. It writes to newly allocated scratch tiles, one group of lanes after another.
    pub fn load_consecutive_tiles(
        &self,
        submission: &mut Submission,
        block: StoredBlock,
        lane_groups: Range<u32>,
        row_layer: u32,
        row_group_count: u32,
    ) -> LoadJob {
        let lane_group_count = lane_groups.len() as u32;
        LoadJob {
            first_lane_group: lane_groups.start,
            lane_group_count,
            source_groups: self.tables.consecutive_groups,
            source_group_count: row_group_count,
            source_slot: self.get_first_slot(row_layer),
            leg_records: NONE,
            blocks: submission.add_words(&[block]),
            between: self.get_cut_stake(row_layer),
            scratch: submission.allocate_scratch(lane_group_count * row_group_count),
            scratch_stride: row_group_count,
            ..LoadJob::default()
        }
    }

    /// Returns a job with no moves for the groups of `lane_layer` from `first_lane_group` on. Its output block starts
    /// at the directory entry `first_tile`.
    pub fn create_play_job(
        &self,
        [lane_layer, row_layer]: [u32; 2],
        first_lane_group: u32,
        first_tile: u32,
    ) -> PlayJob {
        let layout = self.plan.layout();
        PlayJob {
            first_lane_group,
            lane_slot: self.get_first_slot(lane_layer),
            lane_class_count: layout.get_layer(lane_layer).class_count,
            row_slot: self.get_first_slot(row_layer),
            row_class_count: layout.get_layer(row_layer).class_count,
            between: self.get_cut_stake(row_layer),
            row_tables: NONE,
            partial_scratch: NONE,
            first_tile,
            ..PlayJob::default()
        }
    }

    /// Returns the classes of half 0 and half 1 that meet in `cell`.
    pub fn get_classes(&self, cell: Cell) -> [SourceClass; 2] {
        let block = self.plan.layout().find_block(cell.tile.strip);
        let side = TILE_SIDE as u32;
        [
            SourceClass {
                layer: block.column_layer,
                class: (cell.tile.strip - block.strips.start) as u32 * side
                    + u32::from(cell.column),
            },
            SourceClass {
                layer: block.row_layer,
                class: cell.tile.tile * side + u32::from(cell.row),
            },
        ]
    }

    /// Returns the probe for the cell of a class of each half.
    pub fn create_probe(&self, classes: [SourceClass; 2]) -> CellProbe {
        let (block, is_transposed) = self.find_block(classes[0].layer, classes[1].layer);
        let lane = classes[usize::from(is_transposed)];
        let row = classes[usize::from(!is_transposed)];
        let side = TILE_SIDE as u32;
        CellProbe {
            strip: block.first_tile + lane.class / side * block.tiles_per_strip,
            lane_slot: self.get_first_slot(lane.layer) + lane.class / side * side,
            row: row.class,
            row_slot: self.get_first_slot(row.layer),
            between: self.get_cut_stake(row.layer),
            lane: lane.class % side,
        }
    }
}
