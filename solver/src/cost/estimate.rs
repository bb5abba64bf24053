//! Predicts the size of a sweep by counting quiet states, and from that the cost of a solve.

use boxbase_formats::index::{StateCounts, TILE_SIDE};
use boxbase_game::Position;

use super::rates::{self, PLAN_STATE_SECONDS, START_BLOCK_SECONDS};
use super::throughput::Throughput;
use crate::backend::Scoring;
use crate::backend::packed::estimate_bytes_per_cell;
use crate::error::Error;
use crate::plan::{Cut, estimate_deep_merge_fraction, estimate_distinct_state_fraction};

/// The typical number of classes for each distinct quiet state of a half.
const CLASSES_PER_STATE: f64 = 0.86;

/// The memory for each state of a half while a solve's plan is made, in bytes.
pub const SOLVE_PLANNING_BYTES_PER_STATE: f64 = 190.0;
/// The memory for each state of a half in a solve's finished plan, in bytes.
const PLAN_BYTES_PER_STATE: f64 = 110.0;
/// An upper bound on a thread's scratch buffers for each class of the largest layer, in bytes.
const SCRATCH_BYTES_PER_CLASS: f64 = 3.0 * TILE_SIDE as f64;
/// The threads whose scratch buffers are counted. Under a cap, further threads use spare memory.
const COUNTED_THREADS: f64 = 2.0;
/// The memory that even the smallest solve may use, in bytes.
const MIN_SOLVE_BYTES: f64 = 1e6;
/// The most bytes that are free but unusable between the cells of a solve.
const MAX_FRAGMENTATION_BYTES: f64 = 12e6;
/// Memory must suffice for this multiple of the predicted cells, in case few states merge.
const CELL_MARGIN: f64 = 1.2;
/// The classes that a layer effectively gains, since loops split it and its last tiles are padded.
const LAYER_PADDING_CLASSES: f64 = 2.0 * TILE_SIDE as f64;
/// The peak number of live cells, as a multiple of the largest grade's cells.
pub(super) const LIVE_GRADES: f64 = 1.6;

/// The predicted size of solving a position. Making one takes about a millisecond.
#[derive(Debug, Clone)]
pub struct Estimate {
    /// The quiet part of the position.
    pub(super) root: Position,
    /// The quiet states of each half, counted exactly.
    pub states: [f64; 2],
    /// An upper bound on the classes of each half.
    max_classes: [f64; 2],
    /// The fraction of `max_classes` that typically remains. Only builds count on it, so that no
    /// move raises the estimate of a solve.
    pub(super) deep_merge_fractions: [f64; 2],
    /// The number of blocks that each computed block represents.
    pub(super) orbit_size: f64,
    pub(super) cut_edge_count: u32,
    pub(super) blocks: Vec<BlockSize>,
    /// The computed cells of each grade, given `max_classes`.
    pub(super) cells_by_grade: Vec<f64>,
    /// The cells of each grade that memory must hold, including margins and padding.
    padded_cells_by_grade: Vec<f64>,
}

/// All blocks with one set of cut edges and one grade of each half, taken as one matrix.
#[derive(Debug, Clone)]
pub(super) struct BlockSize {
    pub grade: usize,
    /// The number of cut edges that are present.
    pub cut_edge_count: f64,
    /// The numbers of columns and of rows.
    pub class_counts: [f64; 2],
}

impl Estimate {
    /// Counts the states below `root`.
    ///
    /// # Errors
    /// If `root` is too large to index.
    pub fn new(root: &Position) -> Result<Self, Error> {
        let root = root.peel().quiet;
        let Cut { halves, symmetries } = Cut::choose(&root)?;
        let counts = [StateCounts::new(&halves[0])?, StateCounts::new(&halves[1])?];
        let states = counts.each_ref().map(StateCounts::total);
        let classes_per_state = halves
            .each_ref()
            .map(|half| CLASSES_PER_STATE * estimate_distinct_state_fraction(half));
        let orbit_size = (1 + symmetries.len()) as f64;
        let blocks = list_blocks(&counts, classes_per_state);

        let mut cells_by_grade = vec![0.0; root.grade() + 1];
        let mut padded_cells_by_grade = cells_by_grade.clone();
        for block in &blocks {
            let [columns, rows] = block.class_counts;
            let cells = columns * rows / orbit_size;
            let padding = LAYER_PADDING_CLASSES * (columns + rows + LAYER_PADDING_CLASSES);
            cells_by_grade[block.grade] += cells;
            padded_cells_by_grade[block.grade] += cells * CELL_MARGIN + padding;
        }
        Ok(Self {
            root,
            states,
            max_classes: [0, 1].map(|half| states[half] * classes_per_state[half]),
            deep_merge_fractions: halves.each_ref().map(estimate_deep_merge_fraction),
            orbit_size,
            cut_edge_count: counts[0].counts.len().ilog2(),
            blocks,
            cells_by_grade,
            padded_cells_by_grade,
        })
    }

    /// The cells of all grades.
    pub fn cells(&self) -> f64 {
        self.cells_by_grade.iter().sum()
    }

    /// The quiet states of both halves together.
    pub fn state_count(&self) -> f64 {
        self.states[0] + self.states[1]
    }

    /// The typical number of classes in both halves together.
    pub(super) fn class_count(&self) -> f64 {
        (0..2)
            .map(|half| self.max_classes[half] * self.deep_merge_fractions[half])
            .sum()
    }

    /// The core-seconds to compute one cell.
    pub fn cell_seconds(&self) -> f64 {
        rates::compute_cell_seconds(self.cut_edge_count, self.orbit_size > 1.0)
    }

    /// The seconds that a [`crate::Solution`] takes on this machine, by [`Throughput::detect`].
    pub fn solve_seconds(&self) -> f64 {
        self.compute_solve_seconds(Throughput::detect())
    }

    /// Returns the seconds that a [`crate::Solution`] takes on a machine with `throughput`.
    pub fn compute_solve_seconds(&self, throughput: Throughput) -> f64 {
        self.compute_planning_seconds(throughput) + self.compute_sweep_seconds(throughput)
    }

    /// Returns the part of [`Self::compute_solve_seconds`] that making the plan takes.
    pub fn compute_planning_seconds(&self, throughput: Throughput) -> f64 {
        self.state_count() * PLAN_STATE_SECONDS / throughput.planning_cores
    }

    /// Returns the part of [`Self::compute_solve_seconds`] that the CPU's sweep takes.
    pub fn compute_sweep_seconds(&self, throughput: Throughput) -> f64 {
        self.blocks.len() as f64 * START_BLOCK_SECONDS / throughput.planning_cores
            + self.cells() * self.cell_seconds() / throughput.sweep_cores
    }

    /// The bytes that suffice for a solve that keeps everything. Most solves use about half.
    pub fn solve_memory(&self) -> u64 {
        self.compute_peak_bytes(self.padded_cell_count(), Scoring::Points)
    }

    /// The bytes that suffice for a solve that keeps no grade: see [`crate::Keep::Top`].
    pub fn live_memory(&self) -> u64 {
        self.compute_peak_bytes(self.live_cell_count(), Scoring::Points)
    }

    /// The bytes that suffice for [`crate::solve_marked_cells`].
    pub fn marked_memory(&self) -> u64 {
        self.compute_peak_bytes(self.live_cell_count(), Scoring::PointsAndMarks)
    }

    fn padded_cell_count(&self) -> f64 {
        self.padded_cells_by_grade.iter().sum()
    }

    fn live_cell_count(&self) -> f64 {
        let largest_grade = self
            .padded_cells_by_grade
            .iter()
            .copied()
            .fold(0.0, f64::max);
        self.padded_cell_count().min(largest_grade * LIVE_GRADES)
    }

    /// Returns the peak memory in bytes of a solve that holds `cell_count` finished cells.
    fn compute_peak_bytes(&self, cell_count: f64, scoring: Scoring) -> u64 {
        let mut largest_block = 0.0;
        let mut largest_layer = 0.0;
        for &BlockSize {
            class_counts: [columns, rows],
            ..
        } in &self.blocks
        {
            largest_block = f64::max(largest_block, columns * rows);
            largest_layer = f64::max(largest_layer, columns.max(rows));
        }
        let cell_bytes = cell_count * estimate_bytes_per_cell(&self.root, scoring);
        let intermediate_bytes =
            largest_block * CELL_MARGIN * estimate_bytes_per_cell(&self.root, Scoring::Points);
        let sweep_bytes = self.state_count() * PLAN_BYTES_PER_STATE
            + intermediate_bytes
            + COUNTED_THREADS * largest_layer * SCRATCH_BYTES_PER_CLASS
            + cell_bytes
            + cell_bytes.min(MAX_FRAGMENTATION_BYTES);
        let planning_bytes = self.state_count() * SOLVE_PLANNING_BYTES_PER_STATE;
        (MIN_SOLVE_BYTES + sweep_bytes.max(planning_bytes)) as u64
    }
}

/// Pairs each layer of one half with each layer of the other that has the same cut edges.
fn list_blocks(counts: &[StateCounts; 2], classes_per_state: [f64; 2]) -> Vec<BlockSize> {
    let mut blocks = Vec::new();
    for (cut, (first, second)) in counts[0].counts.iter().zip(&counts[1].counts).enumerate() {
        let list_layers = |half: usize| {
            let layers = (StateCounts::LOWEST_GRADE..).zip([first, second][half]);
            let occupied = layers.filter(|&(_, &states)| states > 0.0);
            occupied.map(move |(grade, states)| (grade, states * classes_per_state[half]))
        };
        for (column_grade, columns) in list_layers(0) {
            for (row_grade, rows) in list_layers(1) {
                blocks.push(BlockSize {
                    grade: (cut.count_ones() as isize + column_grade + row_grade) as usize,
                    cut_edge_count: cut.count_ones().into(),
                    class_counts: [columns, rows],
                });
            }
        }
    }
    blocks
}
