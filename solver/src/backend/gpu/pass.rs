//! Makes the jobs of one pass over a block.
//!
//! As on the CPU, the column pass has the classes of half 1 in the lanes, and the row pass those of half 0. Each plays
//! the moves inside the other half, and the crossings whose source block has a row for each class in the lanes.

use std::ops::Range;

use super::jobs::{CrossingJob, LoadJob, NONE, PlayJob, StoredBlock, Submission};
use super::move_tables::{LayerTables, LegTables};
use super::store::BlockStore;
use crate::plan::{Crossing, count_declined_coins};

/// Identifies a pass by the half that it has in the lanes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PassKind {
    Row = 0,
    Column = 1,
}

pub struct Pass<'a> {
    store: BlockStore<'a>,
    kind: PassKind,
    block: usize,
    /// The first directory entry of the column pass's result.
    partial_tile: u32,
    lane_layer: u32,
    row_layer: u32,
    crossings: Vec<PassCrossing<'a>>,
}

/// A crossing of which a pass plays some part.
struct PassCrossing<'a> {
    crossing: &'a Crossing,
    lane_leg: &'a LegTables,
    row_leg: &'a LegTables,
    /// The source blocks: for each layer that the rows lead to, one for each layer that the lanes lead to.
    blocks: Vec<StoredBlock>,
}

impl<'a> Pass<'a> {
    pub fn new(store: BlockStore<'a>, kind: PassKind, block: usize, partial_tile: u32) -> Self {
        let layers = [
            store.get_block(block).column_layer,
            store.get_block(block).row_layer,
        ];
        let lane_half = kind as usize;
        let row_half = 1 - lane_half;
        let cut = store.plan.layout().get_layer(layers[0]).cut;
        let crossings = store.plan.get_crossings(cut).iter().filter_map(|crossing| {
            let get_leg =
                |half: usize| &store.tables.layers[layers[half] as usize].legs[crossing.legs[half]];
            PassCrossing::new(store, crossing, get_leg(lane_half), get_leg(row_half))
        });
        Self {
            store,
            kind,
            block,
            partial_tile,
            lane_layer: layers[lane_half],
            row_layer: layers[row_half],
            crossings: crossings.collect(),
        }
    }

    pub fn lane_group_count(&self) -> u32 {
        self.store.count_groups(self.lane_layer)
    }

    fn get_tables(&self, layer: u32) -> &'a LayerTables {
        &self.store.tables.layers[layer as usize]
    }

    /// Returns how many scratch tiles the jobs for `lane_groups` take, or store if that is more.
    pub fn count_tiles(&self, lane_groups: &Range<u32>) -> u64 {
        let inner_group_count = self.get_tables(self.row_layer).inner_groups.count();
        let tiles_per_group = inner_group_count + self.store.count_groups(self.row_layer);
        let crossing_tiles = self.crossings.iter().map(|crossing| {
            let record_count = crossing.lane_leg.find_records(lane_groups).len() as u64;
            record_count * u64::from(crossing.row_leg.source_groups.count())
        });
        lane_groups.len() as u64 * u64::from(tiles_per_group) + crossing_tiles.sum::<u64>()
    }

    /// Adds the jobs that compute `lane_groups` to the open batch of `submission`.
    pub fn add_jobs(&self, submission: &mut Submission, lane_groups: Range<u32>) {
        let store = self.store;
        let row_tables = self.get_tables(self.row_layer);
        let inner_group_count = row_tables.inner_groups.count();
        let row_group_count = store.count_groups(self.row_layer);
        let crossing_jobs = self
            .crossings
            .iter()
            .filter_map(|crossing| self.add_crossing_loads(submission, crossing, &lane_groups));
        let crossing_jobs: Vec<CrossingJob> = crossing_jobs.collect();
        let (partial_scratch, first_tile) = match self.kind {
            PassKind::Column => (NONE, self.partial_tile),
            PassKind::Row => (
                self.add_partial_load(submission, lane_groups.clone()),
                store.first_tiles[self.block],
            ),
        };
        let job = PlayJob {
            row_tables: if inner_group_count == 0 {
                NONE
            } else {
                row_tables.offset
            },
            inner_scratch: self.add_inner_loads(submission, &lane_groups),
            inner_group_count,
            crossings: submission.add_words(&crossing_jobs),
            crossing_count: crossing_jobs.len() as u32,
            partial_scratch,
            ..store.create_play_job(
                [self.lane_layer, self.row_layer],
                lane_groups.start,
                first_tile,
            )
        };
        submission.add_play(job, lane_groups.len() as u32 * row_group_count);
    }

    /// Loads the sources of the inner moves, and returns their first scratch tile.
    fn add_inner_loads(&self, submission: &mut Submission, lane_groups: &Range<u32>) -> u32 {
        let tables = self.get_tables(self.row_layer);
        let groups = &tables.inner_groups;
        let lane_group_count = lane_groups.len() as u32;
        let scratch = submission.allocate_scratch(lane_group_count * groups.count());
        for (layer, positions) in &groups.runs {
            let (block, is_transposed) = self.store.find_block(self.lane_layer, *layer);
            let job = LoadJob {
                first_lane_group: lane_groups.start,
                lane_group_count,
                source_groups: tables.offset + groups.offset + positions.start,
                source_group_count: positions.len() as u32,
                source_slot: self.store.get_first_slot(*layer),
                leg_records: NONE,
                blocks: submission.add_words(&[block]),
                is_transposed: is_transposed.into(),
                between: self.store.get_cut_stake(*layer),
                scratch: scratch + positions.start,
                scratch_stride: groups.count(),
                ..LoadJob::default()
            };
            submission.add_load(job);
        }
        scratch
    }

    /// Loads the column pass's result, and returns its first scratch tile.
    fn add_partial_load(&self, submission: &mut Submission, lane_groups: Range<u32>) -> u32 {
        let store = self.store;
        let block = StoredBlock {
            first_tile: self.partial_tile,
            tiles_per_strip: self.lane_group_count(),
            lane_slot: store.get_first_slot(self.lane_layer),
        };
        let row_group_count = store.count_groups(self.row_layer);
        let job = LoadJob {
            is_transposed: 1,
            ..store.load_consecutive_tiles(
                submission,
                block,
                lane_groups,
                self.row_layer,
                row_group_count,
            )
        };
        submission.add_load(job);
        job.scratch
    }

    /// Loads the sources of a crossing. Returns `None` if no class in `lane_groups` has its leg.
    fn add_crossing_loads(
        &self,
        submission: &mut Submission,
        pass_crossing: &PassCrossing<'_>,
        lane_groups: &Range<u32>,
    ) -> Option<CrossingJob> {
        let PassCrossing {
            crossing,
            lane_leg,
            row_leg,
            blocks,
        } = pass_crossing;
        let records = lane_leg.find_records(lane_groups);
        if records.is_empty() {
            return None;
        }
        let lane_offset = self.get_tables(self.lane_layer).offset;
        let row_offset = self.get_tables(self.row_layer).offset;
        let groups = &row_leg.source_groups;
        let source_stake = self.store.get_cut_stake(groups.runs[0].0);
        let scratch = submission.allocate_scratch(records.len() as u32 * groups.count());
        let blocks_by_run = blocks.chunks(lane_leg.source_groups.runs.len());
        for ((layer, positions), blocks) in groups.runs.iter().zip(blocks_by_run) {
            let job = LoadJob {
                first_lane_group: records.start,
                lane_group_count: records.len() as u32,
                source_groups: row_offset + groups.offset + positions.start,
                source_group_count: positions.len() as u32,
                source_slot: self.store.get_first_slot(*layer),
                leg_records: lane_offset + lane_leg.records,
                leg_groups: lane_offset + lane_leg.source_groups.offset,
                blocks: submission.add_words(blocks),
                is_transposed: 1,
                between: source_stake,
                scratch: scratch + positions.start,
                scratch_stride: groups.count(),
                ..LoadJob::default()
            };
            submission.add_load(job);
        }
        Some(CrossingJob {
            lane_record_indices: lane_offset + lane_leg.record_indices,
            lane_records: lane_offset + lane_leg.records,
            row_record_indices: row_offset + row_leg.record_indices,
            row_records: row_offset + row_leg.records,
            scratch: scratch.wrapping_sub(records.start.wrapping_mul(groups.count())),
            scratch_stride: groups.count(),
            coins_left: source_stake + u32::from(count_declined_coins(crossing.is_loop)),
            coins_taken: self.store.get_cut_stake(self.row_layer) - source_stake,
        })
    }
}

impl<'a> PassCrossing<'a> {
    /// Returns `None` if the other pass plays all of the crossing, or if no class has one of its legs.
    fn new(
        store: BlockStore<'a>,
        crossing: &'a Crossing,
        lane_leg: &'a LegTables,
        row_leg: &'a LegTables,
    ) -> Option<Self> {
        let mut blocks = Vec::new();
        for &(row_layer, _) in &row_leg.source_groups.runs {
            for &(lane_layer, _) in &lane_leg.source_groups.runs {
                let (block, has_lanes_as_rows) = store.find_block(lane_layer, row_layer);
                let first_tile = if has_lanes_as_rows {
                    block.first_tile
                } else {
                    NONE
                };
                blocks.push(StoredBlock {
                    first_tile,
                    ..block
                });
            }
        }
        let is_played = blocks.iter().any(|block| block.first_tile != NONE);
        is_played.then_some(Self {
            crossing,
            lane_leg,
            row_leg,
            blocks,
        })
    }
}
