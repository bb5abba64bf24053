//! Predicts the time and the disk traffic of each grade of a build under a memory cap.
//!
//! The constants were fitted to the builds of the `large` benchmark.

use boxbase_formats::index::TILE_SIDE;

use super::PREDICTION_MARGIN_BYTES;
use super::checkpoint::CheckpointPolicy;
use super::estimate::{BlockSize, Estimate, LIVE_GRADES};
use super::gpu::GpuSweepCost;
use super::rates::{
    self, DECODE_CELL_SECONDS, ENCODE_CELL_SECONDS, READ_BYTE_SECONDS, READ_CALL_SECONDS,
    WRITE_BYTE_SECONDS,
};
use crate::backend::Scoring;
use crate::backend::cpu::{MemoryBudget, SweepSize};
use crate::backend::packed::estimate_bytes_per_cell;

/// The encoded size of a cell below a nearly empty board, in bytes.
const ENCODED_BYTES_PER_CELL: f64 = 0.2;
/// A root with more boxes than its grade has less regular values. Its encoded cells are larger by
/// that ratio, up to this factor.
const MAX_IRREGULARITY: f64 = 1.6;
/// Fewer states merge where more lines are open, so each grade has this many times the cells for a
/// pair of states that the grade below has.
const CELL_GROWTH_PER_GRADE: f64 = 1.09;

/// The source cells that the inner moves of a cell read, in the mean grade.
const INNER_READS_PER_CELL: f64 = 2.5;
/// The source cells that each crossing of a cell reads, in the mean grade.
const CROSSING_READS_PER_CELL: f64 = 0.8;
/// The disk reads of a cell for each halving of the memory below what its grade needs. This is
/// divided by the cut's edges: a wider cut has more waves, and a block is reread in the next wave.
const READS_PER_HALVING: f64 = 3.6;
const MIN_CUT_EDGES: u32 = 3;
/// The largest fraction of a [`BlockSize`] that is one real block, with and without a symmetry.
const LARGEST_SYMMETRIC_FRACTION: f64 = 0.5;
const LARGEST_FRACTION: f64 = 1.1;
/// The most groups that a layer reads, as a multiple of the groups of the largest layer.
const SOURCE_GROUP_FACTOR: f64 = 1.15;
/// The real strips for each predicted one, since loops split layers.
const STRIP_COUNT_FACTOR: f64 = 1.2;
/// The moves of a class take this many bytes, and as many again for each edge of the cut.
const MOVE_BYTES_PER_CLASS: f64 = 15.0;
/// If not everything fits in memory, resident moves use at most `cap / RESIDENT_MOVES_DIVISOR`.
pub(super) const RESIDENT_MOVES_DIVISOR: f64 = 32.0;

/// Returns the lowest cap that leaves `bytes` beside its share of resident moves.
pub(super) fn add_resident_moves(bytes: f64) -> f64 {
    bytes * RESIDENT_MOVES_DIVISOR / (RESIDENT_MOVES_DIVISOR - 1.0)
}

/// The predicted cost of one grade.
#[derive(Debug, Clone, Copy, Default)]
pub struct GradeCost {
    /// The number of cells.
    pub cell_count: f64,
    /// The size of the grade's records, in bytes.
    pub encoded_bytes: f64,
    /// Whether the records are written.
    pub is_saved: bool,
    /// The peak size of the spill files, in bytes.
    pub peak_spill_bytes: f64,
    /// The bytes that are written to spill files and read back.
    spilled_bytes: f64,
    /// The bytes of records that are read back.
    source_bytes: f64,
    /// The core-seconds of everything but encoding and transferring bytes.
    computing_seconds: f64,
}

impl GradeCost {
    /// The bytes that are written to disk.
    pub fn written_bytes(&self) -> f64 {
        self.spilled_bytes
            + if self.is_saved {
                self.encoded_bytes
            } else {
                0.0
            }
    }

    /// The bytes that are read from disk.
    pub fn read_bytes(&self) -> f64 {
        self.spilled_bytes + self.source_bytes
    }

    /// The time of all threads together.
    pub fn core_seconds(&self) -> f64 {
        let encoded_cells = if self.is_saved { self.cell_count } else { 0.0 };
        self.computing_seconds
            + encoded_cells * ENCODE_CELL_SECONDS
            + self.written_bytes() * WRITE_BYTE_SECONDS
            + self.read_bytes() * READ_BYTE_SECONDS
    }
}

/// The predicted sweep of a build in one process.
pub struct BuildSweepModel<'a> {
    pub(super) estimate: &'a Estimate,
    pub(super) pool_thread_count: usize,
    /// The cap in bytes that the predictions are for.
    cap: f64,
    /// The mean grade of all cells.
    mean_grade: f64,
    /// The predicted sizes, without resident moves.
    size: SweepSize,
}

impl<'a> BuildSweepModel<'a> {
    /// Models a process with `cap` bytes and `pool_thread_count` threads. If `cap` is below
    /// [`Self::min_cap`], the predictions are for twice that minimum.
    pub fn new(estimate: &'a Estimate, cap: u64, pool_thread_count: usize) -> Self {
        let grades = estimate.cells_by_grade.iter().enumerate();
        let grade_sum: f64 = grades.map(|(grade, cells)| grade as f64 * cells).sum();
        let mut model = Self {
            estimate,
            pool_thread_count,
            cap: cap as f64,
            mean_grade: grade_sum / estimate.cells(),
            size: SweepSize::default(),
        };
        model.size = model.predict_size();
        if model.cap < model.min_cap() {
            model.cap = 2.0 * model.min_cap();
        }
        model
    }

    /// The lowest cap in bytes with which the sweep can run.
    pub fn min_cap(&self) -> f64 {
        add_resident_moves(self.size.compute_min_cap() as f64)
    }

    /// The peak memory, in bytes.
    pub fn memory_bytes(&self) -> f64 {
        self.cap.min(self.in_memory_bytes())
    }

    /// The lowest cap in bytes that holds all moves and avoids disk reads.
    fn in_memory_bytes(&self) -> f64 {
        self.size.compute_in_memory_bytes(self.pool_thread_count) as f64 + self.move_bytes()
    }

    pub(super) fn fits_in_memory(&self) -> bool {
        self.in_memory_bytes() <= self.cap
    }

    /// Predicts how the back end will divide the cap.
    pub fn predict_budget(&self) -> MemoryBudget {
        let mut resident_move_bytes = self.move_bytes();
        if !self.fits_in_memory() {
            resident_move_bytes = resident_move_bytes.min(self.cap / RESIDENT_MOVES_DIVISOR);
        }
        let cap = ((self.cap - resident_move_bytes) as u64).max(self.size.compute_min_cap());
        MemoryBudget::new(self.size.clone(), cap, self.pool_thread_count)
            .expect("the cap is at least the minimum")
    }

    /// The checkpoint policy if the build is of an opening table.
    pub fn opening_checkpoint_policy(&self) -> CheckpointPolicy {
        let cells_per_second = self.pool_thread_count as f64 / self.estimate.cell_seconds();
        CheckpointPolicy::for_opening_table(self.count_cells_from(0), cells_per_second)
    }

    /// Predicts the cost of each grade, where `stored_grades` says which ones the table stores.
    /// `policy` decides which others are saved, from `first_grade` on.
    pub fn predict_grades(
        &self,
        stored_grades: &[bool],
        first_grade: usize,
        mut policy: CheckpointPolicy,
    ) -> Vec<GradeCost> {
        let budget = self.predict_budget();
        Vec::from_fn(stored_grades.len(), |grade| {
            let cost = self.predict_grade(grade, &budget);
            let fits = |grade| budget.fits_in_memory(grade);
            let is_saved = grade < first_grade
                || policy.decide_grade(grade, cost.cell_count, stored_grades[grade], fits);
            GradeCost { is_saved, ..cost }
        })
    }

    /// Like [`Self::predict_grades`] for a GPU, which holds all live grades. Its time counts as that
    /// of the whole thread pool, which waits for it.
    pub fn predict_gpu_grades(
        &self,
        gpu: GpuSweepCost,
        stored_grades: &[bool],
        first_grade: usize,
        mut policy: CheckpointPolicy,
    ) -> Vec<GradeCost> {
        let cell_seconds = self.pool_thread_count as f64 * gpu.seconds / self.estimate.cells();
        Vec::from_fn(stored_grades.len(), |grade| {
            let cell_count = self.count_cells(grade);
            GradeCost {
                cell_count,
                encoded_bytes: cell_count * self.encoded_bytes_per_cell(),
                is_saved: grade < first_grade
                    || policy.decide_grade(grade, cell_count, stored_grades[grade], |_| true),
                computing_seconds: cell_count * cell_seconds,
                ..GradeCost::default()
            }
        })
    }

    /// Returns the cells of all grades from `lowest_grade` up.
    pub fn count_cells_from(&self, lowest_grade: usize) -> f64 {
        let grades = lowest_grade..self.estimate.cells_by_grade.len();
        grades.map(|grade| self.count_cells(grade)).sum()
    }

    /// The typical size of a cell in a strip's record, in bytes.
    pub fn encoded_bytes_per_cell(&self) -> f64 {
        let root = self.estimate.root;
        let boxes_per_grade = root.boxes_left() as f64 / root.grade().max(1) as f64;
        ENCODED_BYTES_PER_CELL * boxes_per_grade.clamp(1.0, MAX_IRREGULARITY)
    }

    /// The size in memory of the moves of all layers, in bytes.
    pub fn move_bytes(&self) -> f64 {
        self.estimate.class_count() * self.move_bytes_per_class()
    }

    pub(super) fn largest_layer_move_bytes(&self) -> f64 {
        let [columns, rows] = self.find_largest_layers();
        columns.max(rows) * self.move_bytes_per_class()
    }

    fn move_bytes_per_class(&self) -> f64 {
        MOVE_BYTES_PER_CLASS * f64::from(1 + self.estimate.cut_edge_count)
    }

    fn packed_bytes_per_cell(&self) -> f64 {
        estimate_bytes_per_cell(&self.estimate.root, Scoring::Points)
    }

    /// Returns the typical numbers of columns and rows of `block`.
    fn count_classes(&self, block: &BlockSize) -> [f64; 2] {
        [0, 1].map(|half| block.class_counts[half] * self.estimate.deep_merge_fractions[half])
    }

    /// Returns the number of classes in the largest layer of each half.
    fn find_largest_layers(&self) -> [f64; 2] {
        let blocks = self.estimate.blocks.iter();
        [0, 1].map(|half| {
            blocks
                .clone()
                .map(|block| self.count_classes(block)[half])
                .fold(0.0, f64::max)
        })
    }

    /// Returns the cells of `grade` for each that it would have if states merged alike in all grades.
    fn compute_growth(&self, grade: usize) -> f64 {
        CELL_GROWTH_PER_GRADE.powf(grade as f64 - self.mean_grade)
    }

    fn count_cells(&self, grade: usize) -> f64 {
        let [first, second] = self.estimate.deep_merge_fractions;
        self.estimate.cells_by_grade[grade] * first * second * self.compute_growth(grade)
    }

    /// Returns the cells of `block`, including those that a symmetry makes redundant.
    fn count_block_cells(&self, block: &BlockSize) -> f64 {
        let [columns, rows] = self.count_classes(block);
        columns * rows * self.compute_growth(block.grade)
    }

    fn list_blocks(&self, grade: usize) -> impl Iterator<Item = &BlockSize> {
        self.estimate
            .blocks
            .iter()
            .filter(move |block| block.grade == grade)
    }

    /// Returns the packed size in bytes of the largest real block within `block`.
    fn predict_largest_part_bytes(&self, block: &BlockSize) -> f64 {
        let fraction = if self.estimate.orbit_size > 1.0 {
            LARGEST_SYMMETRIC_FRACTION
        } else {
            LARGEST_FRACTION
        };
        self.count_block_cells(block) * fraction * self.packed_bytes_per_cell()
    }

    /// Returns the bytes of packed cells with which `grade` reads nothing from disk.
    fn predict_live_bytes(&self, grade: usize) -> f64 {
        let larger_grade_cells = self
            .count_cells(grade)
            .max(self.count_cells(grade.saturating_sub(1)));
        let part_bytes = self
            .list_blocks(grade)
            .map(|block| self.predict_largest_part_bytes(block));
        let intermediate_bytes = part_bytes.fold(0.0, f64::max);
        larger_grade_cells * LIVE_GRADES * self.packed_bytes_per_cell() + intermediate_bytes
    }

    fn predict_size(&self) -> SweepSize {
        let [columns, rows] = self.find_largest_layers();
        let column_count: f64 = self
            .estimate
            .blocks
            .iter()
            .map(|block| self.count_classes(block)[0])
            .sum();
        let strip_count =
            (STRIP_COUNT_FACTOR * column_count / self.estimate.orbit_size) as usize / TILE_SIDE;
        let grade_count = self.estimate.cells_by_grade.len();
        SweepSize {
            has_storage: true,
            bytes_per_cell: self.packed_bytes_per_cell(),
            max_group_count: (columns.max(rows) * SOURCE_GROUP_FACTOR) as usize / TILE_SIDE + 1,
            // The plan has one byte for the coins of each class.
            plan_bytes: PREDICTION_MARGIN_BYTES + self.estimate.class_count() as u64,
            // Moves that are loaded exist twice, as the file's bytes and decoded.
            move_loading_bytes: (2.0 * (columns + rows) * self.move_bytes_per_class()) as u64,
            strip_count,
            max_grade_strip_count: strip_count,
            total_cell_bytes: (self.count_cells_from(0) * self.packed_bytes_per_cell()) as u64,
            live_cell_bytes: Vec::from_fn(grade_count, |grade| {
                self.predict_live_bytes(grade) as u64
            }),
        }
    }

    fn predict_grade(&self, grade: usize, budget: &MemoryBudget) -> GradeCost {
        let cell_bytes = budget.usable_cell_bytes().max(PREDICTION_MARGIN_BYTES) as f64;
        let halvings = (self.size.live_cell_bytes[grade] as f64 / cell_bytes)
            .log2()
            .max(0.0);
        let misses = READS_PER_HALVING * halvings
            / f64::from(self.estimate.cut_edge_count.max(MIN_CUT_EDGES));
        let cells_per_read = (budget.typical_band_groups() * TILE_SIDE * TILE_SIDE) as f64;
        let cell_count = self.count_cells(grade);
        let mut cost = GradeCost {
            cell_count,
            encoded_bytes: cell_count * self.encoded_bytes_per_cell(),
            ..GradeCost::default()
        };
        for block in self.list_blocks(grade) {
            let cells = self.count_block_cells(block) / self.estimate.orbit_size;
            let slowdown = rates::compute_cache_slowdown(self.count_classes(block));
            cost.computing_seconds += cells * self.estimate.cell_seconds() * slowdown;
            if halvings == 0.0 {
                continue;
            }

            // A cell has more moves, and so more reads, in a higher grade.
            let gathers_per_cell = CROSSING_READS_PER_CELL * block.cut_edge_count;
            let reads_per_cell = misses.min(INNER_READS_PER_CELL + gathers_per_cell) * grade as f64
                / self.mean_grade.max(1.0);
            cost.source_bytes += reads_per_cell * cells * self.encoded_bytes_per_cell();
            cost.computing_seconds += reads_per_cell * cells * DECODE_CELL_SECONDS;

            // While a block spills, sources of about its own size stay in memory.
            let part_bytes = self.predict_largest_part_bytes(block);
            let intermediate_bytes = part_bytes * (1.0 + gathers_per_cell);
            let spill_bytes = (intermediate_bytes - (cell_bytes - part_bytes).max(0.0)).max(0.0);
            let spilled_cells = spill_bytes / part_bytes * cells;
            cost.spilled_bytes += spilled_cells * self.packed_bytes_per_cell();
            cost.peak_spill_bytes = cost.peak_spill_bytes.max(spill_bytes);
            let banded_cells = spilled_cells + reads_per_cell.min(INNER_READS_PER_CELL) * cells;
            cost.computing_seconds += banded_cells / cells_per_read * READ_CALL_SECONDS;
        }
        cost
    }
}
