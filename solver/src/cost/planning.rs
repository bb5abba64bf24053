//! Decides how the plan of a build keeps to a memory cap, and predicts the cost of making it.

use super::BASE_MEMORY_BYTES;
use super::build_sweep::{BuildSweepModel, RESIDENT_MOVES_DIVISOR, add_resident_moves};
use super::rates::{FILE_STATE_SECONDS, PLAN_STATE_SECONDS, SORT_STATE_SECONDS};

/// The share of the planning time that is on the critical path.
const SEQUENTIAL_SHARE: f64 = 0.12;
/// The memory for each state, apart from moves, if the classes are in memory. In bytes.
const IN_MEMORY_BYTES_PER_STATE: f64 = 130.0;
/// The memory for each state, apart from moves, if the classes are in files. In bytes.
const IN_FILES_BYTES_PER_STATE: f64 = 15.0;
/// The memory of a thread that lists a layer's moves, as a multiple of the size of those moves.
const LISTING_MEMORY_FACTOR: f64 = 5.0;
/// The size on disk of a class with its successors and its profile, in bytes.
const FILE_BYTES_PER_CLASS: f64 = 135.0;
/// How many times the class files are read.
const CLASS_FILE_READS: f64 = 6.0;

/// How the plan of a build is made, and what that costs.
#[derive(Debug, Clone, Copy)]
pub struct PlanningBudget {
    /// Whether the classes go to files, because they do not fit in memory.
    pub uses_class_files: bool,
    /// The number of threads for which there is memory.
    pub thread_count: usize,
    /// The limit on the moves that stay in memory, in bytes.
    pub max_resident_move_bytes: u64,
    /// The peak memory in bytes, including the resident moves.
    pub memory_bytes: f64,
    /// The lowest cap in bytes with which a plan can be made.
    pub min_cap: f64,
    /// The size of the class files, in bytes.
    pub disk_bytes: f64,
    /// The bytes that are read from the class files.
    pub read_bytes: f64,
    /// The time of all threads together.
    pub core_seconds: f64,
    /// The part of `core_seconds` that is on the critical path.
    pub sequential_seconds: f64,
}

impl PlanningBudget {
    /// Plans within `cap` bytes, for a process that then runs `sweep`.
    pub fn new(sweep: &BuildSweepModel<'_>, cap: f64) -> Self {
        let state_count = sweep.estimate.state_count();
        let in_memory_bytes = BASE_MEMORY_BYTES + state_count * IN_MEMORY_BYTES_PER_STATE;
        let in_files_bytes = BASE_MEMORY_BYTES + state_count * IN_FILES_BYTES_PER_STATE;
        let thread_bytes = sweep.largest_layer_move_bytes() * LISTING_MEMORY_FACTOR;
        let min_bytes = in_memory_bytes.min(in_files_bytes + thread_bytes);
        let keeps_all_moves = in_memory_bytes + sweep.move_bytes() <= cap && sweep.fits_in_memory();
        let max_resident_move_bytes = if keeps_all_moves {
            u64::MAX
        } else {
            (cap / RESIDENT_MOVES_DIVISOR) as u64
        };
        let resident_move_bytes = sweep.move_bytes().min(max_resident_move_bytes as f64);

        let mut budget = Self {
            uses_class_files: add_resident_moves(in_memory_bytes) > cap
                && min_bytes < in_memory_bytes,
            thread_count: sweep.pool_thread_count,
            max_resident_move_bytes,
            memory_bytes: in_memory_bytes + resident_move_bytes,
            min_cap: add_resident_moves(min_bytes),
            disk_bytes: 0.0,
            read_bytes: 0.0,
            core_seconds: state_count * (PLAN_STATE_SECONDS + SORT_STATE_SECONDS),
            sequential_seconds: 0.0,
        };
        if budget.uses_class_files {
            let affordable_count =
                (cap - max_resident_move_bytes as f64 - in_files_bytes) / thread_bytes;
            budget.thread_count = (affordable_count as usize).clamp(1, sweep.pool_thread_count);
            budget.memory_bytes =
                in_files_bytes + budget.thread_count as f64 * thread_bytes + resident_move_bytes;
            budget.disk_bytes = sweep.estimate.class_count() * FILE_BYTES_PER_CLASS;
            budget.read_bytes = budget.disk_bytes * CLASS_FILE_READS;
            budget.core_seconds += state_count * FILE_STATE_SECONDS;
        }
        budget.sequential_seconds = budget.core_seconds * SEQUENTIAL_SHARE;
        budget
    }
}
