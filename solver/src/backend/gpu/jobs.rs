//! The records that tell the kernels what to do, and the list of commands that one submission runs.
//!
//! Offsets into the move tables and into `Submission::job_words` count words. Offsets into the scratch buffer count
//! tiles.

use std::ops::Range;

use boxbase_formats::table::Tile;
use bytemuck::{Pod, Zeroable};

/// Stands for an absent offset, source or plane.
pub const NONE: u32 = u32::MAX;
/// The bytes that `Kernel::ProbeCells` writes for a cell, of which the first is the cell.
pub const PROBE_BYTES: usize = 16;
/// How many source groups one workgroup of `Kernel::LoadTiles` loads.
const TILES_PER_LOAD: u32 = 8;
/// How many items one workgroup of `Kernel::AddPlanes` or `Kernel::FreeTiles` handles.
const ITEMS_PER_RANGE: u32 = 256;
/// How many cells one workgroup of `Kernel::ProbeCells` reads.
const PROBES_PER_WORKGROUP: u32 = 64;

/// An entry point of the shader module.
#[derive(Clone, Copy)]
pub enum Kernel {
    AddPlanes,
    FreeTiles,
    LoadTiles,
    PlayTiles,
    ProbeCells,
}

impl Kernel {
    pub const ALL: [Self; 5] = [
        Self::AddPlanes,
        Self::FreeTiles,
        Self::LoadTiles,
        Self::PlayTiles,
        Self::ProbeCells,
    ];

    pub fn entry_point(self) -> &'static str {
        match self {
            Self::AddPlanes => "add_planes",
            Self::FreeTiles => "free_tiles",
            Self::LoadTiles => "load_tiles",
            Self::PlayTiles => "play_tiles",
            Self::ProbeCells => "probe_cells",
        }
    }
}

/// The immediate data of a dispatch.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct DispatchParameters {
    /// An index into the kernel's job records, or else an offset into the job words.
    pub first_job: u32,
    pub job_count: u32,
    pub workgroup_count: u32,
    pub mark_bits: u32,
    pub penalty: u32,
}

/// Unpacks some source groups of one layer, for each of some groups of lanes.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct LoadJob {
    /// Set by [`Submission::add_load`].
    pub first_workgroup: u32,
    /// For a crossing, groups are counted among those that have a record in the lanes' leg.
    pub first_lane_group: u32,
    pub lane_group_count: u32,
    /// The offset of the list of source groups in the move tables.
    pub source_groups: u32,
    pub source_group_count: u32,
    /// The first slot of the source groups' layer.
    pub source_slot: u32,
    /// The offset of the records of the lanes' leg, or [`NONE`] if each lane keeps its class.
    pub leg_records: u32,
    /// The offset of the list of groups that the lanes' leg leads to.
    pub leg_groups: u32,
    /// The offset in the job words of a [`StoredBlock`] for each layer that the lanes lead to.
    pub blocks: u32,
    /// 1 if the stored blocks have the lanes' classes as their rows.
    pub is_transposed: u32,
    /// The stake between the halves in the stored blocks.
    pub between: u32,
    /// The first tile to write.
    pub scratch: u32,
    /// The tiles from one group of lanes to the next.
    pub scratch_stride: u32,
}

/// Where a [`LoadJob`] finds a block.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct StoredBlock {
    /// The block's first directory entry, or [`NONE`] if the other pass plays the moves to it.
    pub first_tile: u32,
    pub tiles_per_strip: u32,
    /// The first slot of the layer that the lanes lead to.
    pub lane_slot: u32,
}

/// Computes and stores all tiles of some groups of lanes.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct PlayJob {
    /// Set by [`Submission::add_play`].
    pub first_workgroup: u32,
    pub first_lane_group: u32,
    pub lane_slot: u32,
    pub lane_class_count: u32,
    pub row_slot: u32,
    pub row_class_count: u32,
    pub between: u32,
    /// The offset of the rows' inner moves in the move tables, or [`NONE`] if there are none.
    pub row_tables: u32,
    /// The first source tile of the inner moves. Each group of lanes has `inner_group_count` tiles.
    pub inner_scratch: u32,
    pub inner_group_count: u32,
    /// The offset of the first [`CrossingJob`] in the job words.
    pub crossings: u32,
    pub crossing_count: u32,
    /// The first tile of the other pass's result, or [`NONE`].
    pub partial_scratch: u32,
    /// The first directory entry of the output block.
    pub first_tile: u32,
}

/// One crossing of a [`PlayJob`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct CrossingJob {
    pub lane_record_indices: u32,
    pub lane_records: u32,
    pub row_record_indices: u32,
    pub row_records: u32,
    /// The first source tile of lane record 0, modulo 2^32, since the job may start at a later record.
    pub scratch: u32,
    pub scratch_stride: u32,
    /// The stake between the halves after the move, plus the coins that the opponent may decline.
    pub coins_left: u32,
    /// The coins between the halves that the move gives away.
    pub coins_taken: u32,
}

/// Reads one stored cell. The first five fields are the arguments of `read_row` in `planes.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct CellProbe {
    pub strip: u32,
    pub lane_slot: u32,
    pub row: u32,
    pub row_slot: u32,
    pub between: u32,
    pub lane: u32,
}

pub enum Command {
    Dispatch(Kernel, DispatchParameters),
    /// Copies these tiles to the start of the scratch buffer.
    WriteScratch(Vec<Tile>),
    /// Copies the start of the scratch buffer to this byte range of the readback buffer.
    ReadScratch(Range<usize>),
}

/// Commands that go to the GPU together, with their jobs.
#[derive(Default)]
pub struct Submission {
    pub commands: Vec<Command>,
    pub job_words: Vec<u32>,
    pub load_jobs: Vec<LoadJob>,
    pub play_jobs: Vec<PlayJob>,
    /// The size that the scratch buffer must have, in tiles.
    pub scratch_tile_count: u32,
    /// How many tiles the commands unpack and store, which measures their duration.
    pub loaded_tile_count: u64,
    pub stored_tile_count: u64,
    pub readback_bytes: usize,
    /// The jobs of the open *batch*, which share the scratch buffer and run as one dispatch of each kernel.
    batch_loads: DispatchParameters,
    batch_plays: DispatchParameters,
    batch_tile_count: u32,
}

impl Submission {
    /// Appends `records` to the job words, and returns their offset.
    pub fn add_words(&mut self, records: &[impl Pod]) -> u32 {
        let offset = self.job_words.len() as u32;
        self.job_words.extend(bytemuck::cast_slice(records));
        offset
    }

    /// The scratch tiles that the open batch uses.
    pub fn batch_tile_count(&self) -> u32 {
        self.batch_tile_count
    }

    /// Reserves scratch tiles until the batch ends, and returns the first.
    pub fn allocate_scratch(&mut self, tile_count: u32) -> u32 {
        let first = self.batch_tile_count;
        self.batch_tile_count += tile_count;
        self.scratch_tile_count = self.scratch_tile_count.max(self.batch_tile_count);
        first
    }

    pub fn add_load(&mut self, job: LoadJob) {
        self.load_jobs.push(LoadJob {
            first_workgroup: self.batch_loads.workgroup_count,
            ..job
        });
        self.batch_loads.job_count += 1;
        self.batch_loads.workgroup_count +=
            job.lane_group_count * job.source_group_count.div_ceil(TILES_PER_LOAD);
        self.loaded_tile_count += u64::from(job.lane_group_count * job.source_group_count);
    }

    pub fn add_play(&mut self, job: PlayJob, tile_count: u32) {
        self.play_jobs.push(PlayJob {
            first_workgroup: self.batch_plays.workgroup_count,
            ..job
        });
        self.batch_plays.job_count += 1;
        self.batch_plays.workgroup_count += tile_count;
        self.stored_tile_count += u64::from(tile_count);
    }

    /// Dispatches the loads of the open batch and then its plays, and opens a new batch.
    pub fn end_batch(&mut self) {
        for (kernel, batch) in [
            (Kernel::LoadTiles, &mut self.batch_loads),
            (Kernel::PlayTiles, &mut self.batch_plays),
        ] {
            if batch.job_count > 0 {
                self.commands.push(Command::Dispatch(kernel, *batch));
            }
            *batch = DispatchParameters {
                first_job: batch.first_job + batch.job_count,
                ..DispatchParameters::default()
            };
        }
        self.batch_tile_count = 0;
    }

    /// Reads back the first `byte_count` bytes of the scratch buffer, and returns their range in the readback buffer.
    pub fn read_scratch(&mut self, byte_count: usize) -> Range<usize> {
        let range = self.readback_bytes..self.readback_bytes + byte_count;
        self.readback_bytes = range.end;
        self.commands.push(Command::ReadScratch(range.clone()));
        range
    }

    /// Reads back some cells, and returns their range in the readback buffer. No batch may be open.
    pub fn probe_cells(&mut self, probes: &[CellProbe]) -> Range<usize> {
        let byte_count = probes.len() * PROBE_BYTES;
        self.allocate_scratch(byte_count.div_ceil(size_of::<Tile>()) as u32);
        let parameters = DispatchParameters {
            first_job: self.add_words(probes),
            job_count: probes.len() as u32,
            workgroup_count: (probes.len() as u32).div_ceil(PROBES_PER_WORKGROUP),
            ..DispatchParameters::default()
        };
        self.commands
            .push(Command::Dispatch(Kernel::ProbeCells, parameters));
        self.end_batch();
        self.read_scratch(byte_count)
    }

    /// Frees the planes of some ranges of directory entries.
    pub fn free_tiles(&mut self, ranges: impl IntoIterator<Item = Range<u32>>) {
        let command = self.dispatch_ranges(Kernel::FreeTiles, ranges);
        self.commands.push(command);
    }

    /// Adds ranges of plane numbers to the free list, before all other commands.
    pub fn add_planes(&mut self, ranges: Vec<Range<u32>>) {
        let command = self.dispatch_ranges(Kernel::AddPlanes, ranges);
        self.commands.insert(0, command);
    }

    fn dispatch_ranges(
        &mut self,
        kernel: Kernel,
        ranges: impl IntoIterator<Item = Range<u32>>,
    ) -> Command {
        let mut jobs = Vec::new();
        for range in ranges {
            let starts = range.clone().step_by(ITEMS_PER_RANGE as usize);
            jobs.extend(starts.map(|start| [start, ITEMS_PER_RANGE.min(range.end - start)]));
        }
        let parameters = DispatchParameters {
            first_job: self.add_words(&jobs),
            job_count: jobs.len() as u32,
            workgroup_count: jobs.len() as u32,
            ..DispatchParameters::default()
        };
        Command::Dispatch(kernel, parameters)
    }
}
