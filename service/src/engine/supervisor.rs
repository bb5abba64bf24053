//! Queues the solves of one task by their cost, and cancels them when nobody awaits the result.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use boxbase_query::{Cost, Progress, Supervisor};
use parking_lot::Mutex;
use rayon::ThreadPool;
use tokio::runtime::Handle;
use tokio::sync::watch;

use super::queue::{Permit, Queue};
use super::{Engine, TaskKind, TaskOptions};

/// A task releases its entry permit after this long, so that the next task can start.
const ENTRY_TIME_SLICE: Duration = Duration::from_millis(20);
/// A solve estimated below this costs about as much as its estimate, and is not queued.
const TINY_SOLVE_SECONDS: f64 = 0.005;
/// A solve estimated below this does not queue behind long solves.
const SHORT_SOLVE_SECONDS: f64 = 0.1;
/// Maximum number of threads of a short solve or a search. Many of those run concurrently.
const SMALL_POOL_THREADS: usize = 4;

pub struct TaskSupervisor {
    engine: Arc<Engine>,
    kind: TaskKind,
    options: TaskOptions,
    entry_permit: Mutex<Option<Permit>>,
    started: Instant,
    /// Closes when the future that awaits the task is dropped.
    cancellation: watch::Sender<()>,
}

impl TaskSupervisor {
    pub fn new(
        engine: Arc<Engine>,
        kind: TaskKind,
        options: TaskOptions,
        entry_permit: Permit,
        cancellation: watch::Sender<()>,
    ) -> Self {
        Self {
            engine,
            kind,
            options,
            entry_permit: Some(entry_permit).into(),
            started: Instant::now(),
            cancellation,
        }
    }

    /// A deeper review keeps its entry permit, which is what limits those to one at a time.
    fn release_entry_permit(&self) {
        if self.kind != TaskKind::DeepReview {
            *self.entry_permit.lock() = None;
        }
    }

    /// Blocks until `queue` grants a permit. Returns `None` if the queue rejects the task, the queue
    /// timeout passes, or the task is cancelled.
    fn acquire_solve_permit(&self, queue: &Queue) -> Option<Permit> {
        let timeout = self.options.queue_timeout.unwrap_or(Duration::MAX);
        let acquiring = async {
            tokio::select! {
                biased;
                () = self.cancellation.closed() => None,
                permit = queue.acquire(self.options.overflow) => permit.ok(),
                () = tokio::time::sleep(timeout.saturating_sub(self.started.elapsed())) => None,
            }
        };
        Handle::current().block_on(self.options.progress.wait_in_queue(acquiring))
    }
}

impl Supervisor for TaskSupervisor {
    fn warn(&self, message: &str) {
        tracing::warn!("{message}");
    }

    fn progress(&self, progress: Progress) -> ControlFlow<()> {
        if progress.total > 0 {
            let fraction = progress.done as f64 / progress.total as f64;
            self.options.progress.record_fraction(fraction);
        }
        if self.started.elapsed() > ENTRY_TIME_SLICE {
            self.release_entry_permit();
        }
        if self.cancellation.is_closed() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }

    fn idle(&self) {
        self.release_entry_permit();
        self.options.progress.record_idle();
    }

    fn schedule(&self, cost: Cost, solve: &mut dyn FnMut(Option<&ThreadPool>)) {
        let engine = &self.engine;
        let mut solve_on_threads = |max_threads| {
            engine.thread_pools.run_on_new_pool(max_threads, |pool| {
                engine.metrics.measure_solve(|| solve(Some(pool)));
            });
        };
        let (queue, max_threads) = match (cost.seconds, self.kind) {
            (..TINY_SOLVE_SECONDS, _) => return solve_on_threads(1),
            (_, TaskKind::DeepReview) => return solve_on_threads(usize::MAX),
            (..SHORT_SOLVE_SECONDS, _) => (&engine.short_solves, SMALL_POOL_THREADS),
            (_, TaskKind::Search) => (&engine.searches, SMALL_POOL_THREADS),
            _ => (&engine.long_solves, usize::MAX),
        };
        self.release_entry_permit();
        if let Some(_permit) = self.acquire_solve_permit(queue) {
            solve_on_threads(max_threads);
        }
    }
}
