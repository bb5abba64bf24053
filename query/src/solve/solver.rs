//! Runs solves on demand: checks the budget, has the supervisor schedule each solve, reserves its
//! memory, and caches the result.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::mpsc::{self, TrySendError};
use std::time::Instant;

use boxbase_game::Position;
use boxbase_solver::{
    Device, Estimate, Keep, Progress, Solution, SolveOptions, solve_marked_cells,
};
use parking_lot::{Mutex, MutexGuard};
use rayon::{Scope, ThreadPool};

use super::cache::{Reservation, SolveCache};
use super::cost_tracker::SolveCostTracker;
use super::plan::{Purpose, SolvePlan};
use crate::budget::{Budget, Cost, MACHINE_MEMORY};
use crate::counters::Telemetry;
use crate::error::{Error, SolveFailure};
use crate::out_of_reach::{Limit, OutOfReach};
use crate::source::{Source, SourceKind, Store};
use crate::supervisor::Supervisor;
use crate::tables::Health;

/// A solve of up to this many bytes is assumed to fit the machine, and may run alongside others.
const MAX_SMALL_SOLVE_BYTES: u64 = 16 << 20;
/// A solve of up to this many bytes retains every grade, whatever its purpose.
const MAX_WHOLE_SOLVE_BYTES: u64 = 64 << 20;
/// A larger solve retains top grades of `whole_memory / TOP_GRADES_DIVISOR` bytes. Positions below
/// those grades solve hundreds of times faster than the root.
const TOP_GRADES_DIVISOR: u64 = 16;
/// The progress that polls the supervisor for cancellation.
const POLL: Progress = Progress { done: 0, total: 0 };

type ProgressCallback<'a> = &'a mut (dyn FnMut(Progress) -> ControlFlow<()> + Send);

/// The state that the clones of a [`Solver`] share.
struct SharedState {
    cache: SolveCache,
    cost_tracker: Mutex<SolveCostTracker>,
    telemetry: Arc<Telemetry>,
}

#[derive(Clone)]
pub(crate) struct Solver {
    shared: Arc<SharedState>,
    /// The budget's estimated seconds.
    pub max_seconds: f64,
    /// The budget's bytes. `None` stands for those of [`Budget::of_seconds`].
    pub max_memory: Option<u64>,
    pub device: Device,
    pub supervisor: Option<Arc<dyn Supervisor>>,
    pub deadline: Option<Instant>,
}

/// Which grades a solve retains, and the memory that it then needs.
#[derive(Clone, Copy)]
struct Retention {
    /// The bytes of top grades to retain. `None` retains every grade.
    top_bytes: Option<u64>,
    total_bytes: u64,
}

impl Solver {
    pub fn new(telemetry: Arc<Telemetry>) -> Self {
        Self {
            shared: Arc::new(SharedState {
                cache: SolveCache::default(),
                cost_tracker: Mutex::default(),
                telemetry,
            }),
            max_seconds: Budget::DEFAULT_SECONDS,
            max_memory: None,
            device: Device::default(),
            supervisor: None,
            deadline: None,
        }
    }

    pub fn cache(&self) -> &SolveCache {
        &self.shared.cache
    }

    pub fn lock_cost_tracker(&self) -> MutexGuard<'_, SolveCostTracker> {
        self.shared.cost_tracker.lock()
    }

    /// The budget as the caller has set it.
    fn budget(&self) -> Budget {
        let seconds = self.max_seconds;
        match self.max_memory {
            Some(memory) => Budget { seconds, memory },
            None => Budget::of_seconds(seconds),
        }
    }

    /// The budget for work that needs `bytes`, limited to the machine's available memory. Small work
    /// skips reading that figure, which would take a noticeable share of its time.
    pub fn get_usable_budget(&self, bytes: u64) -> Budget {
        let memory = if bytes <= MAX_SMALL_SOLVE_BYTES {
            self.max_memory.unwrap_or(Budget::MAX_DEFAULT_MEMORY)
        } else {
            self.budget().memory.min(*MACHINE_MEMORY)
        };
        let seconds = self.max_seconds;
        Budget { seconds, memory }
    }

    /// The bytes that all solves together may allocate while one of them needs `bytes`.
    pub fn get_shared_limit(&self, bytes: u64) -> u64 {
        let limit = self.get_usable_budget(bytes).memory;
        (limit - Cost::overhead(limit)).max(bytes)
    }

    fn fits_in_memory(&self, cost: Cost) -> bool {
        cost.memory <= self.get_usable_budget(cost.memory).memory
    }

    pub fn is_within_budget(&self, cost: Cost) -> bool {
        cost.seconds <= self.max_seconds && self.fits_in_memory(cost)
    }

    /// Refuses work on `root` whose `cost` exceeds the budget.
    pub fn check_budget(&self, root: &Position, cost: Cost) -> Result<(), Error> {
        if self.is_within_budget(cost) {
            return Ok(());
        }
        let cause = OutOfReach::from_cost(cost, self.budget());
        Err(cause.with_position(*root).into())
    }

    /// Whether every thread can run a solve of this size at the same time.
    pub fn is_small(&self, plan: &SolvePlan) -> bool {
        let thread_count = rayon::current_num_threads() as u64;
        let bytes_per_thread = self.get_usable_budget(0).memory / (8 * thread_count);
        plan.whole_memory <= MAX_SMALL_SOLVE_BYTES.min(bytes_per_thread)
    }

    /// The fastest plan for `position` that fits in memory and takes at most `max_seconds`.
    pub fn plan(
        &self,
        position: &Position,
        purpose: Purpose,
        max_seconds: f64,
    ) -> Result<SolvePlan, Box<OutOfReach>> {
        let own_plan = SolvePlan::new(position).ok_or_else(|| self.refuse_size(position))?;
        let plans = own_plan.list_alternatives(max_seconds);
        let is_allowed = |plan: &&SolvePlan| {
            plan.seconds <= max_seconds && self.fits_in_memory(plan.estimate_cost(purpose))
        };
        if let Some(plan) = plans.iter().find(is_allowed) {
            return Ok(*plan);
        }
        // Opening the GPU takes time, so it is asked only about positions beyond the CPU's reach.
        if self.device != Device::Cpu
            && let Some(plan) = plans[0].move_to_gpu(self.device, max_seconds)
            && is_allowed(&&plan)
        {
            return Ok(plan);
        }
        let mut budget = self.budget();
        let cost = plans[0].estimate_cost(purpose);
        // If `max_seconds` overrides the budget, only memory is to blame.
        if cost.seconds <= max_seconds {
            budget.seconds = budget.seconds.max(cost.seconds);
        }
        let cause = OutOfReach::from_cost(cost, budget);
        Err(cause.with_position(*position).into())
    }

    fn refuse_size(&self, root: &Position) -> Box<OutOfReach> {
        let reason = format!(
            "with {} open lines, far too many positions can follow it for any solve or table",
            root.open_lines().len()
        );
        let cause = OutOfReach::new(Limit::Size, reason, self.budget());
        cause.with_position(*root).into()
    }

    /// Converts the error of solving `root`. `seconds` is the solve's estimated time, if that is known.
    pub fn convert_error(
        &self,
        error: boxbase_solver::Error,
        root: &Position,
        seconds: Option<f64>,
    ) -> Error {
        match error {
            boxbase_solver::Error::Interrupted => Error::Stopped,
            boxbase_solver::Error::TooLarge(_) => Error::OutOfReach(self.refuse_size(root)),
            boxbase_solver::Error::PositionNotCovered(cause) => cause.into(),
            boxbase_solver::Error::Memory { needed, .. } => {
                let budget = self.budget();
                let cause = match seconds.map(|seconds| Cost::with_overhead(seconds, needed)) {
                    Some(cost) if cost.memory > budget.memory => {
                        OutOfReach::from_cost(cost, budget)
                    }
                    _ => OutOfReach::new(Limit::Memory, error, budget),
                };
                cause.with_position(*root).into()
            }
            _ => Error::SolveFailed(Box::new(SolveFailure {
                root: *root,
                message: error.to_string(),
            })),
        }
    }

    pub fn check_cancelled(&self) -> Result<(), Error> {
        let decision = self.report_progress(POLL);
        decision.continue_value().ok_or(Error::Stopped)
    }

    fn report_progress(&self, progress: Progress) -> ControlFlow<()> {
        match (self.deadline, &self.supervisor) {
            (Some(deadline), _) if Instant::now() >= deadline => ControlFlow::Break(()),
            (_, Some(supervisor)) => supervisor.progress(progress),
            (_, None) => ControlFlow::Continue(()),
        }
    }

    /// Tells the supervisor that this thread is about to block.
    pub fn notify_idle(&self) {
        if let Some(supervisor) = &self.supervisor {
            supervisor.idle();
        }
    }

    /// Runs `plan` and caches the result, unless another thread's solve comes to serve `purpose` first.
    pub fn solve(&self, plan: &SolvePlan, purpose: Purpose) -> Result<Source, Error> {
        // A rayon thread must never wait for a solve, which may be suspended further up its own stack.
        if rayon::current_thread_index().is_some() {
            let retention = self.choose_retention(plan, purpose);
            let bytes = retention.total_bytes;
            let reservation = self.cache().reserve(bytes, self.get_shared_limit(bytes));
            let report = |progress| self.report_progress(progress);
            return self.run_plan(plan, purpose, retention, reservation, report);
        }
        let _root_lock = self.wait_until(|| self.cache().try_lock_root(&plan.root))?;
        if let Some(solve) = self.find_cached(plan, purpose) {
            return Ok(solve);
        }
        self.schedule(plan.estimate_cost(purpose), |pool| {
            match self.find_cached(plan, purpose) {
                Some(solve) => Ok(solve),
                None => self.solve_on_pool(pool, plan, purpose),
            }
        })
    }

    pub fn solve_within(&self, root: &Position, memory_limit: u64) -> Result<Source, Error> {
        // Callers run many small solves at once, which a GPU would slow down.
        let options = SolveOptions {
            memory: Some(memory_limit),
            device: Device::Cpu,
            ..SolveOptions::default()
        };
        let solution = Solution::solve(root, options, |_| self.report_progress(POLL));
        let solution = solution.map_err(|error| self.convert_error(error, root, None))?;
        Ok(self.make_source(solution))
    }

    pub fn solve_marked(&self, root: &Position, quiet: &[Position]) -> Result<Vec<u8>, Error> {
        let estimate = Estimate::new(root);
        let estimate = estimate.map_err(|error| self.convert_error(error, root, None))?;
        let cost = Cost::with_overhead(estimate.solve_seconds(), estimate.marked_memory());
        self.check_budget(root, cost)?;
        let memory_limit = self.get_shared_limit(estimate.marked_memory());
        let report = |progress| self.report_progress(progress);
        let on_fallback = |error: &_| self.report_fallback(error);
        let options = self.make_options(memory_limit, &on_fallback);
        let solve = || solve_marked_cells(root, quiet, options, report);
        self.run_with_reservation(cost, solve)?
            .map_err(|error| self.convert_error(error, root, Some(cost.seconds)))
    }

    pub fn run_with_reservation<T: Send>(
        &self,
        cost: Cost,
        work: impl FnOnce() -> T + Send,
    ) -> Result<T, Error> {
        let limit = self.get_shared_limit(cost.memory);
        if rayon::current_thread_index().is_some() {
            let _reservation = self.cache().reserve(cost.memory, limit);
            return Ok(work());
        }
        self.schedule(cost, |pool| {
            let _reservation = self.wait_until(|| self.cache().try_reserve(cost.memory, limit))?;
            Ok(match pool {
                Some(pool) => pool.install(work),
                None => work(),
            })
        })
    }

    /// Like [`Self::run_with_reservation`] for `work` that reports its progress, which reaches the
    /// supervisor on this thread.
    pub fn run_with_progress<T: Send>(
        &self,
        cost: Cost,
        work: impl FnOnce(ProgressCallback<'_>) -> T + Send,
    ) -> Result<T, Error> {
        if rayon::current_thread_index().is_some() {
            let work = || work(&mut |progress| self.report_progress(progress));
            return self.run_with_reservation(cost, work);
        }
        let limit = self.get_shared_limit(cost.memory);
        self.schedule(cost, |pool| {
            let _reservation = self.wait_until(|| self.cache().try_reserve(cost.memory, limit))?;
            self.relay_progress(pool, work)
        })
    }

    /// Runs `work` on `pool`, or on rayon's global pool, while this thread passes its progress to the
    /// supervisor.
    fn relay_progress<T: Send>(
        &self,
        pool: Option<&ThreadPool>,
        work: impl FnOnce(ProgressCallback<'_>) -> T + Send,
    ) -> Result<T, Error> {
        // Dropping the receiver cancels the work.
        let (sender, receiver) = mpsc::sync_channel(1);
        let send_progress = move |progress| match sender.try_send(progress) {
            Err(TrySendError::Disconnected(_)) => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        };
        let mut result = None;
        let background = || result = Some(work(&mut { send_progress }));
        let decision = run_concurrently(pool, background, || {
            let mut reports = receiver.into_iter();
            reports.try_for_each(|progress| self.report_progress(progress))
        });
        decision.continue_value().and(result).ok_or(Error::Stopped)
    }

    /// Calls `work` with the pool to compute on, when and if the supervisor allows.
    fn schedule<T>(
        &self,
        cost: Cost,
        work: impl FnOnce(Option<&ThreadPool>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let Some(supervisor) = &self.supervisor else {
            return work(None);
        };
        let mut work = Some(work);
        let mut result = Err(Error::Stopped);
        supervisor.schedule(cost, &mut |pool| {
            if let Some(work) = work.take() {
                result = work(pool);
            }
        });
        result
    }

    fn find_cached(&self, plan: &SolvePlan, purpose: Purpose) -> Option<Source> {
        self.cache().find(|solve| match purpose {
            _ if solve.is_whole() => solve.covers(&plan.root),
            Purpose::Questions(questions) => {
                questions.iter().all(|question| solve.can_answer(question))
            }
            Purpose::ManyQuestions(_) | Purpose::Everything => false,
        })
    }

    /// Calls `try_acquire` until it succeeds or the work is cancelled.
    fn wait_until<T>(&self, try_acquire: impl Fn() -> Option<T>) -> Result<T, Error> {
        loop {
            if let Some(guard) = try_acquire() {
                return Ok(guard);
            }
            self.notify_idle();
            self.check_cancelled()?;
            self.cache().wait_for_release();
        }
    }

    /// Solves on `pool`, or on rayon's global pool, while this thread reports to the supervisor.
    fn solve_on_pool(
        &self,
        pool: Option<&ThreadPool>,
        plan: &SolvePlan,
        purpose: Purpose,
    ) -> Result<Source, Error> {
        let retention = self.choose_retention(plan, purpose);
        let bytes = retention.total_bytes;
        let limit = self.get_shared_limit(bytes);
        let reservation = self.wait_until(|| self.cache().try_reserve(bytes, limit))?;
        self.relay_progress(pool, |report| {
            self.run_plan(plan, purpose, retention, reservation, report)
        })?
    }

    fn choose_retention(&self, plan: &SolvePlan, purpose: Purpose) -> Retention {
        let should_retain_all =
            plan.whole_memory <= MAX_WHOLE_SOLVE_BYTES || !matches!(purpose, Purpose::Questions(_));
        if should_retain_all && self.fits_in_memory(plan.estimate_cost(Purpose::Everything)) {
            return Retention {
                top_bytes: None,
                total_bytes: plan.whole_memory,
            };
        }
        let spare_bytes = self.get_shared_limit(plan.live_memory) - plan.live_memory;
        let top_bytes = spare_bytes.min(plan.whole_memory / TOP_GRADES_DIVISOR);
        Retention {
            top_bytes: Some(top_bytes),
            total_bytes: plan.live_memory + top_bytes,
        }
    }

    /// Solves on the current pool, and commits the result to the cache.
    fn run_plan(
        &self,
        plan: &SolvePlan,
        purpose: Purpose,
        retention: Retention,
        reservation: Reservation,
        report: impl FnMut(Progress) -> ControlFlow<()> + Send,
    ) -> Result<Source, Error> {
        let mut required_positions = Vec::new();
        let keep = match (retention.top_bytes, purpose) {
            (Some(bytes), Purpose::Questions(questions) | Purpose::ManyQuestions(questions)) => {
                required_positions.extend(questions.iter().flat_map(|item| item.positions()));
                Keep::Top {
                    bytes,
                    required: &required_positions,
                }
            }
            _ => Keep::Everything,
        };
        let on_fallback = |error: &_| self.report_fallback(error);
        let options = SolveOptions {
            keep,
            ..self.make_options(self.get_shared_limit(plan.live_memory), &on_fallback)
        };
        let solution = Solution::solve(&plan.root, options, report)
            .map_err(|error| self.convert_error(error, &plan.root, Some(plan.seconds)))?;
        let solve = self.make_source(solution);
        reservation.commit(solve.clone());
        Ok(solve)
    }

    fn make_options<'a>(
        &self,
        memory_limit: u64,
        on_fallback: &'a (dyn Fn(&boxbase_solver::Error) + Sync),
    ) -> SolveOptions<'a> {
        SolveOptions {
            memory: Some(memory_limit),
            device: self.device,
            on_fallback: Some(on_fallback),
            ..SolveOptions::default()
        }
    }

    fn report_fallback(&self, error: &boxbase_solver::Error) {
        if let Some(supervisor) = &self.supervisor {
            supervisor.warn(&format!(
                "continuing on the CPU after an error on the GPU: {error}"
            ));
        }
    }

    fn make_source(&self, solution: Solution) -> Source {
        let health = Health::new(self.shared.telemetry.clone());
        Source::new(Store::Solution(solution), SourceKind::Solve, health.into())
    }
}

/// Runs `background` on `pool`, or on rayon's global pool, and `foreground` on this thread. Returns
/// when both have finished.
fn run_concurrently<'a, T>(
    pool: Option<&ThreadPool>,
    background: impl FnOnce() + Send + 'a,
    foreground: impl FnOnce() -> T,
) -> T {
    let run_both = |scope: &Scope<'a>| {
        scope.spawn(|_| background());
        foreground()
    };
    match pool {
        Some(pool) => pool.in_place_scope(run_both),
        None => rayon::in_place_scope(run_both),
    }
}

#[cfg(test)]
mod tests {
    use std::io;

    use super::*;

    #[test]
    fn a_system_error_of_a_solve_keeps_its_cause() {
        let root = "4x4@-1".parse().unwrap();
        let error = boxbase_solver::Error::System(io::ErrorKind::OutOfMemory.into());
        let error = Solver::new(Arc::default()).convert_error(error, &root, Some(1.0));
        assert_eq!(error.to_string(), "solving 4x4@-1 failed: out of memory");
    }
}
