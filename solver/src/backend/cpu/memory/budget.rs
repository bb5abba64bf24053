//! Divides a memory cap among threads, I/O buffers and cells.
//!
//! The back end applies [`MemoryBudget::new`] to the sizes of a real plan, and the cost model
//! applies it to predicted sizes, so an estimate follows the same policy as a run.

use boxbase_formats::index::{Block, Layout};
use boxbase_formats::table::Tile;

use super::scratch::ScratchBuffers;
use crate::backend::Scoring;
use crate::backend::packed::pool::HUGE_PAGE_BYTES;
use crate::backend::packed::strip::{PLANE_BYTES, compute_low_bytes};
use crate::backend::packed::{PackedBlock, estimate_bytes_per_cell};
use crate::cost::PROCESS_OVERHEAD_BYTES;
use crate::error::Error;
use crate::plan::Plan;

/// The stack, encoder and decoder of a working thread in a build, in bytes.
const WORKING_THREAD_BYTES: u64 = 2 << 20;
/// The memory of a thread that a build's pool has but the sweep does not use, in bytes.
const IDLE_THREAD_BYTES: u64 = 1 << 20;
/// The size of the entry that locates a strip in a build's files, in bytes.
const STRIP_LOCATION_BYTES: u64 = 48;
/// A build caches blocks of at most this many grades.
const MAX_CACHED_GRADES: usize = 3;
/// For each lane group in its band, a job that reads from disk buffers about this many layers.
const BUFFERED_LAYERS_PER_GROUP: usize = 4;
/// The maximum number of lane groups in a band, at which reads are long enough for any disk.
const MAX_BAND_GROUPS: usize = 64;
/// Additional I/O buffers use at most `cell_bytes / IO_BUFFER_DIVISOR` bytes.
const IO_BUFFER_DIVISOR: u64 = 5;
/// Fragmentation wastes at most `cell_bytes / FRAGMENTATION_DIVISOR` bytes.
const FRAGMENTATION_DIVISOR: u64 = 16;
/// The cell pool has at least about this many chunks, each for about this many of the tallest strips.
const CHUNK_FACTOR: u64 = 8;

/// The sizes that determine how much memory a sweep needs.
#[derive(Debug, Clone, Default)]
pub struct SweepSize {
    /// Whether strips can go to disk. If so, the cap covers the whole process.
    pub has_storage: bool,
    /// The expected packed size of a cell, in bytes.
    pub bytes_per_cell: f64,
    /// The most groups that any layer has, or reads for one kind of move.
    pub max_group_count: usize,
    /// The resident part of the plan, in bytes.
    pub plan_bytes: u64,
    /// The most bytes needed to load one block's moves from a file.
    pub move_loading_bytes: u64,
    /// The number of strips in all grades.
    pub strip_count: usize,
    /// The number of strips in the grade that has most.
    pub max_grade_strip_count: usize,
    /// The expected packed size of all blocks, in bytes.
    pub total_cell_bytes: u64,
    /// For each grade, the peak bytes of packed cells needed to compute it without disk reads.
    pub live_cell_bytes: Vec<u64>,
}

impl SweepSize {
    /// Measures `plan`.
    pub fn measure(plan: &Plan, scoring: Scoring, has_storage: bool) -> Self {
        let layout = plan.layout();
        let bytes_per_cell = estimate_bytes_per_cell(&plan.index.root, scoring);
        let blocks = layout.blocks().iter();
        let block_bytes: Vec<u64> = blocks
            .clone()
            .map(|block| estimate_block_bytes(layout, block, bytes_per_cell))
            .collect();
        let loading_bytes = blocks.map(|block| plan.compute_loading_bytes(block));
        let grades = 0..plan.index.stored_grades.len();
        let grade_strip_counts = grades.map(|grade| layout.get_strips_of_grade(grade).len());
        Self {
            has_storage,
            bytes_per_cell,
            max_group_count: plan.summary.max_group_count,
            plan_bytes: plan.bytes(),
            move_loading_bytes: loading_bytes.max().unwrap_or(0),
            strip_count: layout.strip_count(),
            max_grade_strip_count: grade_strip_counts.max().unwrap_or(0),
            total_cell_bytes: block_bytes.iter().sum(),
            live_cell_bytes: compute_live_bytes(plan, &block_bytes),
        }
    }

    /// Returns the lowest cap in bytes that is accepted. It leaves no memory for cached cells.
    pub fn compute_min_cap(&self) -> u64 {
        let mut bytes = self.plan_bytes + self.move_loading_bytes + self.compute_thread_bytes();
        let mut cached_strip_count = self.strip_count;
        if self.has_storage {
            bytes += PROCESS_OVERHEAD_BYTES + STRIP_LOCATION_BYTES * self.strip_count as u64;
            cached_strip_count =
                cached_strip_count.min(MAX_CACHED_GRADES * self.max_grade_strip_count);
        }
        bytes + PackedBlock::METADATA_BYTES_PER_STRIP * cached_strip_count as u64
    }

    /// Returns the memory in bytes with which `thread_count` threads read no cells from disk.
    pub fn compute_in_memory_bytes(&self, thread_count: usize) -> u64 {
        // The predicted cells of a board such as 6x6 exceed `u64::MAX` bytes.
        self.compute_thread_bytes()
            .saturating_mul(thread_count as u64 - 1)
            .saturating_add(self.compute_min_cap())
            .saturating_add(self.compute_peak_cell_bytes())
    }

    /// Returns the size in bytes of a cell pool in which every grade fits.
    fn compute_peak_cell_bytes(&self) -> u64 {
        let peak = self.live_cell_bytes.iter().copied().max().unwrap_or(0);
        peak.saturating_add(peak.div_ceil(FRAGMENTATION_DIVISOR - 1))
    }

    /// Returns the bytes that each working thread needs.
    fn compute_thread_bytes(&self) -> u64 {
        let overhead = if self.has_storage {
            WORKING_THREAD_BYTES
        } else {
            0
        };
        ScratchBuffers::compute_bytes(self.max_group_count) + self.compute_min_io_bytes() + overhead
    }

    /// Returns the I/O buffer bytes that a thread needs for a band of one group.
    fn compute_min_io_bytes(&self) -> u64 {
        if self.has_storage {
            self.estimate_tile_bytes(BUFFERED_LAYERS_PER_GROUP * self.max_group_count)
        } else {
            0
        }
    }

    /// Estimates the packed size of `tile_count` full tiles, in bytes.
    fn estimate_tile_bytes(&self, tile_count: usize) -> u64 {
        ((tile_count * size_of::<Tile>()) as f64 * self.bytes_per_cell) as u64
    }
}

/// How a sweep divides its memory cap.
#[derive(Debug, Clone)]
pub struct MemoryBudget {
    /// The sizes that the budget is for.
    pub size: SweepSize,
    cap: u64,
    /// The number of threads that work, which is lower than the pool's if memory is short.
    pub thread_count: usize,
    /// The bytes that each thread may use for tiles that it reads ahead, and for its records.
    pub io_buffer_bytes: u64,
    /// The limit of the cell pool, in bytes.
    pub cell_bytes: u64,
    /// The size of a chunk of the cell pool, in bytes.
    pub(crate) chunk_bytes: usize,
}

impl MemoryBudget {
    /// Divides `cap` bytes for a pool of `pool_thread_count` threads.
    ///
    /// # Errors
    /// If `cap` is below [`SweepSize::compute_min_cap`].
    pub fn new(size: SweepSize, cap: u64, pool_thread_count: usize) -> Result<Self, Error> {
        let min_cap = size.compute_min_cap();
        let spare_bytes = cap.checked_sub(min_cap).ok_or(Error::Memory {
            needed: min_cap,
            available: cap,
        })?;
        let peak_cell_bytes = size.compute_peak_cell_bytes();

        // Without storage, the live grades must fit, so they take precedence over more threads.
        // With storage, idle cores cost more than reads. Either way, threads get at most half.
        let required_cell_bytes = if size.has_storage { 0 } else { peak_cell_bytes };
        let thread_bytes = size.compute_thread_bytes();
        let affordable_count =
            1 + spare_bytes.saturating_sub(required_cell_bytes) / 2 / thread_bytes;
        let thread_count = affordable_count.min(pool_thread_count as u64);
        let mut cell_bytes = spare_bytes - (thread_count - 1) * thread_bytes;
        if size.has_storage {
            let idle_count = pool_thread_count as u64 - thread_count;
            cell_bytes = cell_bytes.saturating_sub(IDLE_THREAD_BYTES * idle_count);
        }

        let mut io_buffer_bytes = size.compute_min_io_bytes();
        if cell_bytes < peak_cell_bytes {
            let max_extra_bytes = io_buffer_bytes.saturating_mul(MAX_BAND_GROUPS as u64);
            let extra_bytes = max_extra_bytes.min(cell_bytes / IO_BUFFER_DIVISOR / thread_count);
            io_buffer_bytes += extra_bytes;
            cell_bytes -= extra_bytes * thread_count;
        }

        let tallest_strip_bytes = size.max_group_count * PLANE_BYTES;
        let chunk_bytes = (CHUNK_FACTOR as usize * tallest_strip_bytes)
            .next_multiple_of(HUGE_PAGE_BYTES)
            .min((size.total_cell_bytes.min(cell_bytes) / CHUNK_FACTOR) as usize)
            .next_multiple_of(PLANE_BYTES);
        Ok(Self {
            size,
            cap,
            thread_count: thread_count as usize,
            io_buffer_bytes,
            cell_bytes,
            chunk_bytes,
        })
    }

    /// The bytes of packed cells that are expected to fit in the cell pool despite fragmentation.
    pub fn usable_cell_bytes(&self) -> u64 {
        self.cell_bytes - self.cell_bytes / FRAGMENTATION_DIVISOR
    }

    /// Whether `grade` is expected to fit in memory together with its sources.
    pub fn fits_in_memory(&self, grade: usize) -> bool {
        let live_bytes = self.size.live_cell_bytes.get(grade);
        live_bytes.is_none_or(|&bytes| bytes <= self.usable_cell_bytes())
    }

    /// Returns the most groups in a band whose job buffers `tiles_per_group` tiles for each.
    pub(crate) fn compute_max_band_groups(&self, tiles_per_group: usize) -> usize {
        let affordable = self.io_buffer_bytes / self.size.estimate_tile_bytes(tiles_per_group);
        MAX_BAND_GROUPS.min(affordable as usize)
    }

    /// The number of groups in a band of the largest layers.
    pub fn typical_band_groups(&self) -> usize {
        self.compute_max_band_groups(BUFFERED_LAYERS_PER_GROUP * self.size.max_group_count)
    }

    /// Returns the error for strips that must stay in memory but do not fit.
    pub(crate) fn make_exhausted_error(&self) -> Error {
        let shortfall = self
            .size
            .compute_peak_cell_bytes()
            .saturating_sub(self.cell_bytes);
        Error::Memory {
            needed: self.cap.saturating_add(shortfall.max(self.cap / 8)),
            available: self.cap,
        }
    }
}

/// Estimates the packed size in bytes of strips whose low planes take `low_bytes`.
pub fn estimate_packed_bytes(low_bytes: usize, bytes_per_cell: f64) -> u64 {
    // A low plane has two cells in each byte.
    (2.0 * low_bytes as f64 * bytes_per_cell) as u64
}

/// Estimates the packed size of `block`, in bytes.
pub fn estimate_block_bytes(layout: &Layout, block: &Block, bytes_per_cell: f64) -> u64 {
    let strip_count = block.strips.len();
    let low_bytes = if block.is_triangular {
        strip_count * (strip_count + 1) / 2 * PLANE_BYTES
    } else {
        strip_count * compute_low_bytes(layout.get_layer(block.row_layer).class_count as usize)
    };
    estimate_packed_bytes(low_bytes, bytes_per_cell)
}

/// Simulates a sweep that frees each block after its last reader, and returns the peak bytes
/// during each grade. `block_bytes` has the size of each block.
fn compute_live_bytes(plan: &Plan, block_bytes: &[u64]) -> Vec<u64> {
    let mut last_readers = Vec::from_iter(0..block_bytes.len());
    for (reader, sources) in plan.summary.sources.iter().enumerate() {
        for source in sources {
            last_readers[source.block] = reader;
        }
    }
    let mut bytes_freed_after = vec![0; block_bytes.len()];
    let mut peaks = vec![0; plan.index.stored_grades.len()];
    let mut live_bytes = 0;
    for (index, (block, &bytes)) in plan.layout().blocks().iter().zip(block_bytes).enumerate() {
        bytes_freed_after[last_readers[index]] += bytes;
        live_bytes += bytes;
        // The block's intermediate strips are as large as the block.
        peaks[block.grade] = u64::max(peaks[block.grade], live_bytes + bytes);
        live_bytes -= bytes_freed_after[index];
    }
    peaks
}
