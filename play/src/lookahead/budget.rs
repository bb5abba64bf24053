//! The cost model of the lookahead's solves, and the time and memory that one move may use.

use std::time::Instant;

use boxbase_game::Position;
use boxbase_query::{Cost, Error, Source, Tablebase};
use rayon::prelude::*;

/// Core-seconds of work that are planned per second of budget, which roughly fills two modest cores. A seed
/// reproduces the move if the planned work finishes before the deadline.
const CORE_SECONDS_PER_SECOND: f64 = 1.7;
/// Upper bound on the bytes per cell of a solve.
const BYTES_PER_CELL: f64 = 0.8;
/// The bytes that even the smallest solve needs.
const MIN_SOLVE_BYTES: f64 = 8e6;
/// The number of solves of the maximum complexity that fit in memory at once.
pub(super) const CONCURRENT_SOLVES: usize = 4;
/// The solves use at most `memory / MEMORY_DIVISOR` bytes. The rest is for the process and the allocator's free lists.
const MEMORY_DIVISOR: u64 = 2;

/// Estimates the binary logarithm of the number of cells in a solve of a quiet position, in about a
/// microsecond.
///
/// Each open line doubles the positions, but only some choices of a box's sides leave it quiet: two in four
/// with two open sides, five in eight with three, and twelve in sixteen with four.
pub fn estimate_complexity(quiet: &Position) -> f64 {
    const QUIET_BITS: [f64; 5] = [0.0, 0.0, -1.0, -0.678, -0.415];
    let boxes = quiet
        .board()
        .squares()
        .map(|square| QUIET_BITS[quiet.count_open_sides(square)]);
    quiet.open_lines().len() as f64 + boxes.sum::<f64>()
}

/// Estimates the core-seconds of a solve. The three terms are setup, planning and the sweep.
pub(super) fn estimate_core_seconds(complexity: f64) -> f64 {
    0.5e-3 + 5.5e-3 * ((complexity - 20.0) / 1.7).exp2() + 1.0e-9 * complexity.exp2()
}

/// Estimates the bytes that a solve of `complexity` needs.
fn estimate_bytes(complexity: f64) -> u64 {
    (complexity.exp2() * BYTES_PER_CELL).max(MIN_SOLVE_BYTES) as u64
}

/// The time and memory that the lookahead may use for one move.
pub(super) struct MoveBudget<'a> {
    tablebase: &'a Tablebase,
    /// A clone of `tablebase` that also cancels work at `deadline`.
    timed_tablebase: Tablebase,
    deadline: Instant,
    /// The planned work, in core-seconds.
    pub core_seconds: f64,
    /// The greatest complexity that fits in memory.
    max_complexity: f64,
    /// The bytes that all concurrent solves share.
    memory: u64,
}

impl<'a> MoveBudget<'a> {
    pub fn new(tablebase: &'a Tablebase, deadline: Instant) -> Self {
        /// Upper bound on the planned seconds, so that an infinite budget still terminates.
        const MAX_SECONDS: f64 = 3600.0;
        let budget = tablebase.budget();
        let memory = budget.memory / MEMORY_DIVISOR;
        let max_cell_count = memory as f64 / CONCURRENT_SOLVES as f64 / BYTES_PER_CELL;
        let mut budget = Self {
            tablebase,
            timed_tablebase: tablebase.clone().with_deadline(deadline),
            deadline,
            core_seconds: budget.seconds.min(MAX_SECONDS) * CORE_SECONDS_PER_SECOND,
            max_complexity: max_cell_count.log2().max(0.0),
            memory,
        };
        // Reserving no more than the solves can use leaves the rest to the tablebase's other work.
        let large_solve_bytes =
            estimate_bytes(budget.find_max_complexity(1.0 / CONCURRENT_SOLVES as f64));
        let small_solve_bytes = rayon::current_num_threads() as u64 * estimate_bytes(0.0);
        budget.memory =
            memory.min(small_solve_bytes.max(CONCURRENT_SOLVES as u64 * large_solve_bytes));
        budget
    }

    /// Returns the maximum complexity of a solve that takes at most `fraction` of the planned work, or 0 if
    /// none does.
    pub fn find_max_complexity(&self, fraction: f64) -> f64 {
        const STEP: f64 = 0.25;
        let steps = (0..=(self.max_complexity / STEP) as usize).map(|step| step as f64 * STEP);
        steps
            .take_while(|&complexity| {
                estimate_core_seconds(complexity) <= fraction * self.core_seconds
            })
            .last()
            .unwrap_or(0.0)
    }

    /// Runs `work` once the tablebase has reserved this budget's memory. Returns `None` if the deadline passes first.
    pub fn run_reserved<T: Send>(
        &self,
        work: impl FnOnce() -> Option<T> + Send,
    ) -> Result<Option<T>, Error> {
        let cost = Cost {
            seconds: self.core_seconds / CORE_SECONDS_PER_SECOND,
            memory: self.memory,
        };
        match self.timed_tablebase.run_with_reservation(cost, work) {
            Err(Error::Stopped) if Instant::now() >= self.deadline => Ok(None),
            result => self.tablebase.check_cancelled().and(result),
        }
    }

    /// Whether the deadline has passed or the caller has cancelled the move.
    pub fn is_expired(&self) -> bool {
        self.timed_tablebase.check_cancelled().is_err()
    }

    /// Maps `items` in parallel, where each call of `map` may run one solve of at most `complexity` at a time. The number
    /// of concurrent calls is limited by the memory, whatever the number of threads.
    pub fn map_with_solver<T: Sync, R: Send>(
        &self,
        items: &[T],
        complexity: f64,
        map: impl Fn(&T, LeafSolver) -> R + Sync,
    ) -> Vec<R> {
        let slot_count = (self.memory / estimate_bytes(complexity))
            .min(items.len() as u64)
            .max(1);
        let solver = LeafSolver {
            tablebase: &self.timed_tablebase,
            memory_limit: self.memory / slot_count,
        };
        let chunk_length = items.len().div_ceil(slot_count as usize).max(1);
        items
            .par_chunks(chunk_length)
            .flat_map_iter(|chunk| chunk.iter().map(|item| map(item, solver)))
            .collect()
    }
}

/// Runs one solve at a time within its part of a [`MoveBudget`].
#[derive(Clone, Copy)]
pub(super) struct LeafSolver<'a> {
    tablebase: &'a Tablebase,
    /// The memory of one solve, in bytes.
    memory_limit: u64,
}

impl LeafSolver<'_> {
    /// Solves `root`. Returns `None` if the budget expires or the solve needs more memory.
    pub fn solve(self, root: &Position) -> Option<Source> {
        self.tablebase.solve_within(root, self.memory_limit).ok()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU64, Ordering};
    use std::time::Duration;

    use boxbase_query::Budget;

    use super::*;

    #[test]
    fn concurrent_solves_share_the_memory_on_any_number_of_threads() {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(32)
            .build()
            .unwrap();
        let items: Vec<_> = (0..100).collect();
        for memory in [8 << 20, 64 << 20, 1 << 30] {
            let tablebase = Tablebase::default().with_budget(Budget {
                seconds: 3.0,
                memory,
            });
            let bytes_in_use = AtomicU64::new(0);
            let hold_memory = |&item: &i32, solver: LeafSolver| {
                let other_bytes = bytes_in_use.fetch_add(solver.memory_limit, Ordering::SeqCst);
                assert!(other_bytes + solver.memory_limit <= memory / MEMORY_DIVISOR);
                // Sleeping lets the calls overlap. The assertion holds for every interleaving.
                std::thread::sleep(Duration::from_millis(1));
                bytes_in_use.fetch_sub(solver.memory_limit, Ordering::SeqCst);
                item
            };
            let mapped = pool.install(|| {
                MoveBudget::new(&tablebase, Instant::now()).map_with_solver(
                    &items,
                    20.0,
                    hold_memory,
                )
            });
            assert_eq!(mapped, items);
        }
    }
}
