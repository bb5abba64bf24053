//! Runs one request on the GPU: records the jobs of each step, submits them, and checks and delivers the results.
//!
//! The host stays a few submissions ahead of the GPU, so that recording, computing and encoding overlap. Each
//! submission is short, since a desktop's watchdog resets a GPU that is busy for seconds.

use std::collections::VecDeque;
use std::mem;
use std::ops::Range;

use boxbase_formats::index::{TILE_SIDE, TileId};
use boxbase_formats::table::Tile;
use rayon::prelude::*;

use super::GpuLimits;
use super::adapter::Gpu;
use super::check::CellChecks;
use super::jobs::{Command, DispatchParameters, PlayJob, StoredBlock, Submission};
use super::move_tables::MoveTables;
use super::output::{ComputedStrips, HostOutput};
use super::pass::{Pass, PassKind};
use super::queue::SweepQueue;
use super::schedule::{Schedule, Step};
use super::store::BlockStore;
use crate::backend::packed::transpose::transpose_tile;
use crate::backend::{BackendOptions, StripDecoder, StripSink, SweepOutput, SweepRequest};
use crate::error::Error;
use crate::progress::Monitor;

/// How many submissions the GPU may have before the host waits for the oldest.
pub const MAX_PENDING_SUBMISSIONS: usize = 2;
/// A submission ends once it has unpacked this many times the tiles of a batch.
const BATCHES_PER_SUBMISSION: u64 = 4;
/// A sweep checks about this many sampled cells, or one in each tile if it has fewer tiles.
const SAMPLE_COUNT: u64 = 8192;
/// A sweep also checks up to this many of the cells that the request returns.
const MAX_CHECKED_RESULTS: usize = 1024;

/// What the host does with the readback buffer of one submission.
#[derive(Default)]
struct ExpectedResults {
    probes: Vec<ProbeResults>,
    strips: Vec<ComputedStrips>,
}

struct ProbeResults {
    checks: CellChecks,
    readback: Range<usize>,
    /// The probes of the next cells of [`SweepRequest::cells`].
    requested_probes: Vec<usize>,
}

struct GpuSweep<'a, 's> {
    options: &'a BackendOptions,
    request: SweepRequest<'a>,
    monitor: &'a Monitor<'s>,
    store: BlockStore<'a>,
    batch_tile_count: u64,
    /// The tiles from one sampled cell to the next.
    sample_interval: u64,
    queue: SweepQueue<'a>,
    /// The submission that is being recorded, and its results.
    submission: Submission,
    expected: ExpectedResults,
    /// The results of each pending submission.
    pending: VecDeque<ExpectedResults>,
    /// How many of the requested cells have a probe.
    probed_cell_count: usize,
    cells: Vec<u8>,
}

/// Computes `request`. `available_bytes` is the host memory that retained blocks may take.
pub fn run_sweep(
    gpu: &Gpu,
    limits: GpuLimits,
    options: &BackendOptions,
    request: SweepRequest<'_>,
    monitor: &Monitor<'_>,
    sink: &mut StripSink<'_>,
) -> Result<SweepOutput, Error> {
    let plan = &*options.plan;
    let layout = plan.layout();
    let strip_ranges = request.strips.iter().cloned();
    let mut blocks = Vec::from_iter(
        strip_ranges
            .clone()
            .flat_map(|strips| layout.find_block_range(strips)),
    );
    blocks.dedup();
    tracing::debug!(blocks = blocks.len(), "starting a sweep on the GPU");
    let batch_tile_count = limits.batch_bytes / size_of::<Tile>() as u64;
    let schedule = Schedule::new(plan, &blocks, batch_tile_count)?;
    let tables = MoveTables::new(plan)?;
    tracing::debug!(
        steps = schedule.steps.len(),
        peak_tiles = schedule.peak_tile_count,
        "flattened the plan"
    );
    let scoring = DispatchParameters {
        mark_bits: options.scoring.mark_bits(),
        penalty: plan.index.root.penalty().size().into(),
        ..DispatchParameters::default()
    };
    let tile_count: u64 = strip_ranges.map(|strips| layout.count_tiles(strips)).sum();
    let mut output = HostOutput::new(options, request, sink, limits.retained_bytes);
    let mut sweep = GpuSweep {
        options,
        request,
        monitor,
        store: BlockStore {
            plan,
            tables: &tables,
            first_tiles: &schedule.first_tiles,
        },
        batch_tile_count,
        sample_interval: tile_count / SAMPLE_COUNT + 1,
        queue: SweepQueue::new(gpu, limits, scoring, &tables, &schedule)?,
        submission: Submission::default(),
        expected: ExpectedResults::default(),
        pending: VecDeque::new(),
        probed_cell_count: 0,
        cells: Vec::new(),
    };
    tracing::debug!("allocated the buffers");
    for step in &schedule.steps {
        sweep.record_step(step, &mut output)?;
    }
    sweep.submit(&mut output)?;
    while !sweep.pending.is_empty() {
        sweep.receive_results(&mut output)?;
    }
    tracing::debug!(
        gpu_bytes = sweep.queue.count_bytes(),
        "finished a sweep on the GPU"
    );
    Ok(SweepOutput {
        retained: output.finish()?,
        cells: sweep.cells,
    })
}

impl GpuSweep<'_, '_> {
    fn record_step(&mut self, step: &Step, output: &mut HostOutput<'_, '_>) -> Result<(), Error> {
        self.monitor.check_cancelled()?;
        for &block in &step.uploads {
            self.upload_block(block, output)?;
        }
        for kind in [PassKind::Column, PassKind::Row] {
            for (&block, &partial_tile) in step.blocks.iter().zip(&step.partial_tiles) {
                self.record_pass(&Pass::new(self.store, kind, block, partial_tile), output)?;
            }
            self.end_batch(output)?;
        }
        self.record_probes(&step.blocks);
        self.record_downloads(&step.blocks, output)?;
        self.submission.free_tiles(step.releases.iter().cloned());
        Ok(())
    }

    /// The scratch tiles that the open batch may still take.
    fn count_free_tiles(&self) -> u64 {
        self.batch_tile_count
            .saturating_sub(self.submission.batch_tile_count().into())
    }

    /// Adds the jobs of `pass` to as many batches as they fill. A batch takes at least one group of lanes.
    fn record_pass(
        &mut self,
        pass: &Pass<'_>,
        output: &mut HostOutput<'_, '_>,
    ) -> Result<(), Error> {
        let mut lane_groups = 0..pass.lane_group_count();
        while pass.count_tiles(&lane_groups) > self.count_free_tiles() && !lane_groups.is_empty() {
            let ends = Vec::from_iter(lane_groups.start + 1..lane_groups.end);
            let fitting_count = ends.partition_point(|&end| {
                pass.count_tiles(&(lane_groups.start..end)) <= self.count_free_tiles()
            });
            let is_batch_empty = self.submission.batch_tile_count() == 0;
            let end = lane_groups.start + fitting_count.max(is_batch_empty.into()) as u32;
            if end > lane_groups.start {
                pass.add_jobs(&mut self.submission, lane_groups.start..end);
            }
            lane_groups.start = end;
            self.end_batch(output)?;
        }
        if !lane_groups.is_empty() {
            pass.add_jobs(&mut self.submission, lane_groups);
        }
        Ok(())
    }

    /// Reads the requested cells of `blocks`, and what it takes to check them and a sample of the others.
    fn record_probes(&mut self, blocks: &[usize]) {
        let mut checks = CellChecks::default();
        let mut requested_probes = Vec::new();
        let check_interval = self.request.cells.len().div_ceil(MAX_CHECKED_RESULTS);
        for &block in blocks {
            checks.add_samples(self.store, block, self.sample_interval);
            while let Some(&cell) = self.request.cells.get(self.probed_cell_count)
                && cell.tile.strip < self.store.get_block(block).strips.end
            {
                if self.probed_cell_count.is_multiple_of(check_interval) {
                    checks.add_check(self.store, cell);
                }
                requested_probes.push(checks.add_probe(self.store, cell));
                self.probed_cell_count += 1;
            }
        }
        if !checks.probes.is_empty() {
            self.expected.probes.push(ProbeResults {
                readback: self.submission.probe_cells(&checks.probes),
                checks,
                requested_probes,
            });
        }
    }

    /// Schedules the delivery of the requested strips of `blocks`, and reads back their tiles if the host needs them.
    fn record_downloads(
        &mut self,
        blocks: &[usize],
        output: &mut HostOutput<'_, '_>,
    ) -> Result<(), Error> {
        let store = self.store;
        let layout = store.plan.layout();
        for &index in blocks {
            let block = store.get_block(index);
            let requested = self.request.strips.iter();
            let overlaps = requested.map(|strips| {
                strips.start.max(block.strips.start)..strips.end.min(block.strips.end)
            });
            for strips in overlaps.filter(|strips| !strips.is_empty()) {
                if !output.needs_tiles(block.grade) {
                    self.expected.strips.push(ComputedStrips {
                        block: index,
                        strips,
                        readback_offset: None,
                    });
                    continue;
                }
                for strip in strips {
                    let tile_count = layout.count_tiles_in_strip(block, strip) as u32;
                    let buffered_tile_count = self.submission.readback_bytes / size_of::<Tile>();
                    if u64::from(tile_count) + buffered_tile_count as u64 > self.count_free_tiles()
                    {
                        self.end_download();
                        self.submit(output)?;
                    }
                    self.download_strip(index, strip, tile_count);
                }
            }
        }
        self.end_download();
        Ok(())
    }

    fn download_strip(&mut self, index: usize, strip: usize, tile_count: u32) {
        let store = self.store;
        let block = store.get_block(index);
        let stored_block = StoredBlock {
            first_tile: store.first_tiles[index],
            tiles_per_strip: store.count_groups(block.row_layer),
            lane_slot: store.get_first_slot(block.column_layer),
        };
        let group = (strip - block.strips.start) as u32;
        let submission = &mut self.submission;
        let job = store.load_consecutive_tiles(
            submission,
            stored_block,
            group..group + 1,
            block.row_layer,
            tile_count,
        );
        submission.add_load(job);
        match self.expected.strips.last_mut() {
            // The strips of one batch are consecutive in the readback buffer.
            Some(last) if job.scratch > 0 && last.block == index && last.strips.end == strip => {
                last.strips.end += 1
            }
            _ => self.expected.strips.push(ComputedStrips {
                block: index,
                strips: strip..strip + 1,
                readback_offset: Some(
                    submission.readback_bytes + job.scratch as usize * size_of::<Tile>(),
                ),
            }),
        }
    }

    /// Ends a batch of downloads, and copies its tiles to the readback buffer.
    fn end_download(&mut self) {
        let tile_count = self.submission.batch_tile_count() as usize;
        if tile_count > 0 {
            self.submission.end_batch();
            self.submission.read_scratch(tile_count * size_of::<Tile>());
        }
    }

    /// Stores a block that an earlier run saved. Its cells take the role of the column pass's result in a row pass
    /// that has no moves.
    fn upload_block(&mut self, index: usize, output: &mut HostOutput<'_, '_>) -> Result<(), Error> {
        let store = self.store;
        let block = store.get_block(index);
        let layers = [block.column_layer, block.row_layer];
        let tiles_per_strip = store.count_groups(block.row_layer) as usize;
        let strips_per_batch = (self.batch_tile_count as usize / tiles_per_strip).max(1);
        for first_group in (0..block.strips.len()).step_by(strips_per_batch) {
            let groups = first_group..block.strips.len().min(first_group + strips_per_batch);
            let tiles = read_saved_strips(self.options, self.request, index, groups)?;
            let tile_count = tiles.len() as u32;
            let job = PlayJob {
                partial_scratch: self.submission.allocate_scratch(tile_count),
                ..store.create_play_job(layers, first_group as u32, store.first_tiles[index])
            };
            self.submission.commands.push(Command::WriteScratch(tiles));
            self.submission.loaded_tile_count += u64::from(tile_count) * BATCHES_PER_SUBMISSION;
            self.submission.add_play(job, tile_count);
            self.end_batch(output)?;
        }
        Ok(())
    }

    /// Ends the open batch, and submits the commands so far if they are enough.
    fn end_batch(&mut self, output: &mut HostOutput<'_, '_>) -> Result<(), Error> {
        self.submission.end_batch();
        let tile_count = self
            .submission
            .loaded_tile_count
            .max(self.submission.stored_tile_count);
        if tile_count >= BATCHES_PER_SUBMISSION * self.batch_tile_count {
            self.submit(output)?;
        }
        Ok(())
    }

    fn submit(&mut self, output: &mut HostOutput<'_, '_>) -> Result<(), Error> {
        if self.pending.len() == MAX_PENDING_SUBMISSIONS {
            self.receive_results(output)?;
        }
        self.queue.submit(mem::take(&mut self.submission))?;
        self.pending.push_back(mem::take(&mut self.expected));
        Ok(())
    }

    /// Waits for the oldest pending submission, checks its cells, and then passes its strips to `output`.
    fn receive_results(&mut self, output: &mut HostOutput<'_, '_>) -> Result<(), Error> {
        let expected = self.pending.pop_front().unwrap_or_default();
        let penalty = self.store.plan.index.root.penalty().size();
        self.queue.receive(self.monitor, |readback| {
            for probes in expected.probes {
                let cells = probes.checks.verify(
                    &readback[probes.readback],
                    self.options.scoring,
                    penalty,
                )?;
                self.cells
                    .extend(probes.requested_probes.iter().map(|&probe| cells[probe]));
            }
            output.add_strips(&expected.strips, readback)
        })
    }
}

/// Reads the strips of the column groups `groups` of a saved block, and completes those of a triangular block.
fn read_saved_strips(
    options: &BackendOptions,
    request: SweepRequest<'_>,
    index: usize,
    groups: Range<usize>,
) -> Result<Vec<Tile>, Error> {
    let plan = &options.plan;
    let layout = plan.layout();
    let block = &layout.blocks()[index];
    let storage = request
        .storage
        .ok_or(Error::MissingStrip(block.strips.start))?;
    let tiles_per_strip = layout.get_layer(block.row_layer).group_count();
    let empty_tile = [[0; TILE_SIDE]; TILE_SIDE];
    let mut tiles = vec![empty_tile; groups.len() * tiles_per_strip];
    let strips = tiles.par_chunks_mut(tiles_per_strip).zip(groups);
    let create_decoder = || StripDecoder::new(options.simd_level);
    strips.try_for_each_init(create_decoder, |decoder, (tiles, group)| {
        let strip = block.strips.start + group;
        decoder.read_strip(plan, storage, strip, |id, tile| {
            tiles[id.tile as usize] = *tile
        })?;
        let saved_count = layout.count_tiles_in_strip(block, strip);
        for (row_group, tile) in tiles.iter_mut().enumerate().skip(saved_count) {
            let image = TileId {
                strip: block.strips.start + row_group,
                tile: group as u32,
            };
            let mut image_cells = empty_tile;
            let run = storage.read_tiles(image.strip, group..group + 1)?;
            decoder.decode_tile(storage, &run, group, &mut image_cells)?;
            transpose_tile(
                options.simd_level,
                &image_cells,
                layout.get_tile_shape(image),
                tile,
            );
        }
        Ok::<_, Error>(())
    })?;
    Ok(tiles)
}
