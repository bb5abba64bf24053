//! Solves a position in memory, and looks up values in the result.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;
use std::time::Instant;

use boxbase_formats::index::{
    Block, Cell, Index, IndexError, Lookup, PositionNotCovered, Ranking, TILE_SIDE, compute_stake,
    decode_cell,
};
use boxbase_game::{Position, Value};

use crate::allocator::TrimGuard;
use crate::backend::{
    BackendOptions, RetainedBlocks, Retention, Scoring, SimdLevel, SweepOutput, SweepRequest,
    run_on_device,
};
use crate::cost::{Estimate, SOLVE_PLANNING_BYTES_PER_STATE, Throughput, rates};
use crate::device::Device;
use crate::device_choice::DeviceChoice;
use crate::error::Error;
use crate::plan::{CoinCounts, Cut, Parallelism, Plan, Slots};
use crate::progress::{Monitor, Progress};

/// The approximate size of the rankings and layers of an index, in bytes.
const INDEX_BYTES: u64 = 32 << 10;

/// Which values a [`Solution`] holds when it is finished.
#[derive(Debug, Clone, Copy, Default)]
pub enum Keep<'a> {
    /// The values of all positions below the root. This needs [`Estimate::solve_memory`].
    #[default]
    Everything,
    /// The values nearest to the root. Any other grade is freed once the next one is finished, so
    /// the solve needs only [`Estimate::live_memory`].
    Top {
        /// The solution keeps as many whole grades as fit in these bytes and in the memory cap.
        bytes: u64,
        /// Positions below the root that are kept whatever their grade, at a few bytes each.
        required: &'a [Position],
    },
}

/// The options of a solve. None of them changes a value.
#[derive(Clone, Copy, Default)]
pub struct SolveOptions<'a> {
    /// Which values the solution holds.
    pub keep: Keep<'a>,
    /// The limit in bytes on the solve's peak memory, for all of its threads together.
    pub memory: Option<u64>,
    /// The instruction set.
    pub simd_level: SimdLevel,
    /// Where the sweep runs.
    pub device: Device,
    /// Is called with the GPU's error if [`Device::Auto`] has to continue on the CPU.
    pub on_fallback: Option<&'a (dyn Fn(&Error) + Sync)>,
}

/// The values of positions below a root, in memory. It is probed through [`Lookup`].
///
/// ```
/// use boxbase_formats::index::Lookup;
/// use boxbase_game::Value;
/// use boxbase_solver::Solution;
///
/// let solution = Solution::new(&"2x2".parse()?)?;
/// assert_eq!(solution.value(&"2x2/0".parse()?)?, Value(-2));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Solution {
    index: Index,
    slots: Slots,
    coins: CoinCounts,
    retained: RetainedBlocks,
    /// The cells of the positions that [`Keep::Top`] lists.
    required_cells: BTreeMap<Cell, u8>,
    /// This is the last field, so that it is dropped after the others.
    _trim_guard: TrimGuard,
}

impl Solution {
    /// Solves every position below `root` on the current rayon pool, with no limit on time or
    /// memory. An [`Estimate`] gives the cost beforehand.
    ///
    /// # Errors
    /// If `root` is too large to index.
    pub fn new(root: &Position) -> Result<Self, Error> {
        Self::solve(root, SolveOptions::default(), |_| ControlFlow::Continue(()))
    }

    /// Solves `root` on the current rayon pool. `report` is called at the start and then about
    /// every 20 ms, from any thread of the pool, and may cancel the solve.
    ///
    /// # Errors
    /// If `root` is too large to index, a position in `options.keep` is not below it,
    /// `options.memory` is too low, or `report` cancels the solve.
    pub fn solve(
        root: &Position,
        options: SolveOptions<'_>,
        report: impl FnMut(Progress) -> ControlFlow<()> + Send,
    ) -> Result<Self, Error> {
        Self::solve_with_scoring(root, Scoring::Points, options, &Monitor::new(report))
    }

    fn solve_with_scoring(
        root: &Position,
        scoring: Scoring,
        options: SolveOptions<'_>,
        monitor: &Monitor<'_>,
    ) -> Result<Self, Error> {
        let root = root.peel().quiet;
        let memory_cap = options.memory.unwrap_or(u64::MAX);
        let cut = Cut::choose(&root)?;
        let state_count = Ranking::new(&cut.halves[0])?.state_count()
            + Ranking::new(&cut.halves[1])?.state_count();
        if (state_count as f64 * SOLVE_PLANNING_BYTES_PER_STATE) as u64 > memory_cap {
            return Err(Error::Memory {
                needed: Estimate::new(&root)?.live_memory(),
                available: memory_cap,
            });
        }
        let (retention, required) = match options.keep {
            Keep::Everything => (Retention::Everything, &[][..]),
            Keep::Top { bytes, required } => (Retention::TopGrades { max_bytes: bytes }, required),
        };
        let device_choice = DeviceChoice::start(
            options.device,
            &root,
            state_count,
            scoring,
            retention,
            memory_cap,
        )?;
        let _trim_guard = TrimGuard::new(state_count);
        Parallelism::for_states(state_count).run_in_pool(|| {
            monitor.check_cancelled()?;
            let planning_start = Instant::now();
            let (plan, slots) = Plan::for_solve(root, cut, monitor)?;
            // On a machine that is slower than the model, measured time would outweigh the sweep.
            let expected_seconds = state_count as f64 * rates::PLAN_STATE_SECONDS
                / Throughput::detect().planning_cores;
            let planning_seconds = planning_start.elapsed().as_secs_f64().min(expected_seconds);
            let planning_nanoseconds = (planning_seconds * 1e9) as u64;
            let locate = |position: &Position| {
                locate_cell(&plan.index, &slots, &position.peel().quiet)
                    .ok_or(PositionNotCovered(*position))
            };
            let mut cells: Vec<Cell> = required.iter().map(locate).collect::<Result<_, _>>()?;
            cells.sort_unstable();
            cells.dedup();

            let plan = Arc::new(plan);
            let backend_options = BackendOptions {
                plan: plan.clone(),
                scoring,
                simd_level: options.simd_level,
                memory_cap,
                has_storage: false,
            };
            let output = compute_all_strips(
                SolveOptions {
                    device: device_choice.finish(),
                    ..options
                },
                backend_options,
                retention,
                &cells,
                planning_nanoseconds,
                monitor,
            )?;
            let plan = Arc::into_inner(plan).expect("the back end has been dropped");
            Ok(Self {
                index: plan.index,
                slots,
                coins: plan.summary.coins,
                retained: output.retained,
                required_cells: cells.into_iter().zip(output.cells).collect(),
                _trim_guard: TrimGuard::new(state_count),
            })
        })
    }

    /// The lowest retained grade. The solution covers every position below the root whose quiet
    /// part has at least this grade.
    pub fn lowest_grade(&self) -> usize {
        self.retained.lowest_grade
    }

    /// The memory that the solution holds, in bytes.
    pub fn bytes(&self) -> u64 {
        let slot_bytes: usize = self.slots.iter().map(|slots| size_of_val(&**slots)).sum();
        let layout_bytes = 2 * size_of_val(self.index.layout.blocks());
        let required_bytes = 2 * self.required_cells.len() * size_of::<Cell>();
        let table_bytes = slot_bytes + layout_bytes + required_bytes + self.coins.bytes();
        self.retained.bytes + INDEX_BYTES + table_bytes as u64
    }

    fn get_cell(&self, cell: Cell) -> Option<u8> {
        let layout = &self.index.layout;
        let block_index = layout.find_block_index(cell.tile.strip);
        match self.retained.blocks.get(block_index) {
            Some(Some(packed)) => {
                packed.get_cell(layout, &self.coins, &layout.blocks()[block_index], cell)
            }
            _ => self.required_cells.get(&cell).copied(),
        }
    }

    fn get_position_cell(&self, quiet: &Position) -> Option<u8> {
        self.get_cell(locate_cell(&self.index, &self.slots, quiet)?)
    }
}

/// Solves `root` with Wilson's marks, and returns the cell of each of the `quiet` positions below
/// it. `options`, apart from `keep`, and `report` are as for [`Solution::solve`].
///
/// A cell is four times the points that go to the player who is *not* to move, plus that player's
/// mark: 0 if they make the first loony move, 1 if nobody does, and 2 if the mover does. Each
/// player plays for points first, and then for the higher mark.
///
/// # Errors
/// As for [`Solution::solve`], or if more than 63 points are at stake.
pub fn solve_marked_cells(
    root: &Position,
    quiet: &[Position],
    options: SolveOptions<'_>,
    report: impl FnMut(Progress) -> ControlFlow<()> + Send,
) -> Result<Vec<u8>, Error> {
    let scoring = Scoring::PointsAndMarks;
    let stake = compute_stake(&root.peel().quiet) as u64;
    let max_stake = u8::MAX >> scoring.mark_bits();
    IndexError::check_limit("the stake of a solve with marks", stake, max_stake.into())?;
    let options = SolveOptions {
        keep: Keep::Top {
            bytes: 0,
            required: quiet,
        },
        ..options
    };
    let solution = Solution::solve_with_scoring(root, scoring, options, &Monitor::new(report))?;
    let get_cell = |position: &Position| {
        let cell = solution.get_position_cell(&position.peel().quiet);
        Ok(cell.ok_or(PositionNotCovered(*position))?)
    };
    quiet.iter().map(get_cell).collect()
}

/// Runs a whole sweep on a new back end, and reports its progress to `monitor` in nanoseconds:
/// `planning_nanoseconds`, plus the expected time of each finished strip. A time remaining
/// that is extrapolated from the progress therefore starts at the estimate.
fn compute_all_strips(
    solve_options: SolveOptions<'_>,
    options: BackendOptions,
    retention: Retention,
    cells: &[Cell],
    planning_nanoseconds: u64,
    monitor: &Monitor<'_>,
) -> Result<SweepOutput, Error> {
    let plan = options.plan.clone();
    let layout = plan.layout();
    let strips = 0..layout.strip_count();
    let cut_edge_count = layout
        .layers()
        .iter()
        .map(|layer| layer.cut.count_ones())
        .max();
    let has_symmetry = layout.layers().iter().any(|layer| !layer.images.is_empty());
    let cell_seconds = rates::compute_cell_seconds(cut_edge_count.unwrap_or(0), has_symmetry);
    let to_nanoseconds =
        |core_seconds: f64| (core_seconds * 1e9 / Throughput::detect().sweep_cores).ceil() as u64;
    let tile_nanoseconds = to_nanoseconds(cell_seconds * (TILE_SIDE * TILE_SIDE) as f64);
    let block_nanoseconds = to_nanoseconds(rates::START_BLOCK_SECONDS);
    let weigh_strips = |block: &Block, strips: Range<usize>| {
        let is_first = strips.start == block.strips.start;
        u64::from(is_first) * block_nanoseconds
            + layout.count_tiles_in_block(block, strips) * tile_nanoseconds
    };
    let block_weights = layout
        .blocks()
        .iter()
        .map(|block| weigh_strips(block, block.strips.clone()));
    let initial_progress = Progress {
        done: planning_nanoseconds,
        total: planning_nanoseconds + block_weights.sum::<u64>(),
    };

    let request = SweepRequest {
        strips: &[strips],
        retention,
        cells,
        ..SweepRequest::default()
    };
    let on_fallback = solve_options.on_fallback.unwrap_or(&|_| ());
    run_on_device(solve_options.device, options, on_fallback, |backend| {
        monitor.set_progress(initial_progress)?;
        backend.run(request, monitor, &mut |finished| {
            monitor.advance(weigh_strips(
                layout.find_block(finished.strips.start),
                finished.strips,
            ));
            Ok(())
        })
    })
}

/// Returns the cell of the position `quiet`, if that is below the root.
fn locate_cell(index: &Index, slots: &Slots, quiet: &Position) -> Option<Cell> {
    let read_slot =
        |half: usize, rank: usize| Ok::<_, PositionNotCovered>(slots[half][rank] as usize);
    let (cell, _) = index.locate_cell(quiet, read_slot).ok()?.ok()?;
    Some(cell)
}

impl Lookup for Solution {
    type Error = Error;

    fn index(&self) -> &Index {
        &self.index
    }

    fn read_slot(&self, half: usize, rank: usize) -> Result<usize, Error> {
        Ok(self.slots[half][rank] as usize)
    }

    fn read_cells(&self, cells: impl Iterator<Item = Cell>) -> Result<Vec<u8>, Error> {
        cells
            .map(|cell| {
                self.get_cell(cell)
                    .ok_or(Error::MissingStrip(cell.tile.strip))
            })
            .collect()
    }

    fn make_index_error(&self, cause: IndexError) -> Error {
        cause.into()
    }

    fn covers(&self, position: &Position) -> bool {
        let quiet = position.peel().quiet;
        if quiet.grade() >= self.retained.lowest_grade {
            return Index::find_image_below(&self.index.root, &quiet).is_some();
        }
        !self.required_cells.is_empty() && self.get_position_cell(&quiet).is_some()
    }

    /// Looks up each position by itself, since cells in memory can be read in any order.
    fn values(&self, positions: &[Position]) -> Result<Vec<Value>, Error> {
        let get_value = |position: &Position| {
            let peeled = position.peel();
            let cell = self
                .get_position_cell(&peeled.quiet)
                .ok_or(PositionNotCovered(*position))?;
            Ok(peeled.compute_value(decode_cell(compute_stake(&peeled.quiet), cell)))
        };
        positions.iter().map(get_value).collect()
    }
}
