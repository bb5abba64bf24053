//! Schedules the blocking work of requests, so that no kind of request can starve another.
//!
//! A task passes two queues. It waits in the entry queue of its [`TaskKind`], and then calls the library
//! on a blocking thread. If it needs a solve, its [`TaskSupervisor`] releases the entry permit and waits
//! in the solve queue that matches the estimated cost.

mod progress;
mod queue;
mod supervisor;
mod thread_pools;

use std::sync::Arc;
use std::time::Duration;

use boxbase_query::{Budget, Tablebase};
use boxbase_theory::NIMSTRING_BUDGET;
use tokio::sync::{Semaphore, watch};
use tokio::time::timeout;

pub use self::progress::{ProgressTracker, TaskState};
pub use self::queue::Overflow;
use self::queue::{Permit, Queue};
use self::supervisor::TaskSupervisor;
use self::thread_pools::ThreadPools;
use crate::byte_budget::ByteBudget;
use crate::error::{Code, Error};
use crate::limits::Limits;
use crate::metrics::Metrics;

/// How long a task may wait in the queue for estimates, unless its overflow policy is to wait.
const ESTIMATE_QUEUE_TIMEOUT: Duration = Duration::from_secs(1);
/// A deeper review leaves a quarter of the memory budget to other solves, up to this many bytes.
const MAX_REVIEW_HEADROOM_BYTES: u64 = 1 << 30;

/// The kinds of task. Each is queued separately from the others.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TaskKind {
    /// Reads local tables for milliseconds, and never solves.
    Lookup,
    /// Lists the tables, which may wait for the network.
    Listing,
    /// Answers one position that no local table covers.
    Position,
    /// Explains a position or chooses a move. Its solves bypass the queue of long solves.
    Search,
    /// Parses a request body, or answers many positions.
    Bulk,
    /// Reviews a game within the review budget. One runs at a time, and bypasses the solve queues.
    DeepReview,
}

/// How a task is queued and observed.
#[derive(Clone, Default)]
pub struct TaskOptions {
    pub overflow: Overflow,
    /// The time from the start of the task after which its solves stop waiting in their queue.
    pub queue_timeout: Option<Duration>,
    pub progress: Arc<ProgressTracker>,
}

pub struct Engine {
    pub tablebase: Tablebase,
    /// The same tables and solve cache, with the budget of deeper reviews.
    pub review_tablebase: Tablebase,
    pub limits: Limits,
    pub metrics: Metrics,
    pub byte_budget: ByteBudget,
    pub thread_pools: Arc<ThreadPools>,
    /// One permit for each of [`Limits::waiting_requests`].
    thread_permits: Arc<Semaphore>,
    lookups: Queue,
    listings: Queue,
    estimates: Queue,
    bulk_tasks: Queue,
    deep_reviews: Queue,
    short_solves: Queue,
    long_solves: Queue,
    searches: Queue,
}

impl Engine {
    pub fn new(tablebase: Tablebase, limits: Limits) -> Self {
        let core_count = rayon::current_num_threads();
        let memory = tablebase.budget().memory;
        let review_budget = Budget {
            seconds: limits.review_time.as_secs_f64(),
            memory: memory - (memory / 4).min(MAX_REVIEW_HEADROOM_BYTES),
        };
        Self {
            review_tablebase: tablebase.clone().with_budget(review_budget),
            tablebase,
            limits,
            metrics: Metrics::new(),
            byte_budget: ByteBudget::new(limits.buffered_bytes),
            thread_pools: Arc::default(),
            thread_permits: Semaphore::new(limits.waiting_requests).into(),
            lookups: Queue::new("lookups", 4 * core_count, limits.connections),
            listings: Queue::new("listings of tables", 1, limits.connections),
            estimates: Queue::new("estimates", core_count, limits.connections),
            bulk_tasks: Queue::new("batches and reviews", core_count, limits.connections),
            deep_reviews: Queue::new("another deep review", 1, 0),
            short_solves: Queue::new("short solves", core_count, limits.waiting_short_solves),
            long_solves: Queue::new("long solves", limits.solves, limits.waiting_solves),
            searches: Queue::new("searches", core_count.max(4), limits.waiting_short_solves),
        }
    }

    /// The budget of one search. A search cannot be cancelled, so it gets at most a sixth of the request
    /// timeout.
    pub fn search_budget(&self) -> Budget {
        let budget = self.tablebase.budget();
        Budget {
            seconds: budget
                .seconds
                .min(self.limits.request_time.as_secs_f64() / 6.0)
                .max(NIMSTRING_BUDGET.seconds),
            memory: budget.memory.min(NIMSTRING_BUDGET.memory),
        }
    }

    /// Calls `task` on a blocking thread. Dropping the future cancels the task's solves, or removes the
    /// task from its entry queue if it has not started.
    pub async fn run<T: Send + 'static>(
        self: &Arc<Self>,
        kind: TaskKind,
        options: TaskOptions,
        task: impl FnOnce(&Tablebase) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let acquiring = self.acquire_entry_permit(kind, options.overflow);
        let entry_permit = options.progress.wait_in_queue(acquiring).await?;
        let thread_permit = (kind != TaskKind::Lookup)
            .then(|| self.thread_permits.clone().try_acquire_owned())
            .transpose()
            .map_err(|_| Error::from_overload("solves"))?;
        let (cancellation, _cancel_on_drop) = watch::channel(());
        let supervisor =
            TaskSupervisor::new(self.clone(), kind, options, entry_permit, cancellation);
        let tablebase = match kind {
            TaskKind::DeepReview => &self.review_tablebase,
            _ => &self.tablebase,
        };
        let tablebase = tablebase.clone().with_supervisor(supervisor);
        let span = tracing::Span::current();
        let running = tokio::task::spawn_blocking(move || {
            let _thread_permit = thread_permit;
            span.in_scope(|| task(&tablebase))
        });
        running
            .await
            .map_err(|panic| Code::Internal.with_message(panic))?
    }

    /// Calls [`Self::run`], and cancels the task with a `time_limit` error at the request timeout.
    pub async fn run_with_timeout<T: Send + 'static>(
        self: &Arc<Self>,
        kind: TaskKind,
        options: TaskOptions,
        task: impl FnOnce(&Tablebase) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let limit = self.limits.request_time;
        timeout(limit, self.run(kind, options, task))
            .await
            .map_err(|_| Error::from_timeout(limit))?
    }

    /// The number of started tasks other than lookups, including cancelled ones that have not returned.
    pub fn running_task_count(&self) -> usize {
        self.limits.waiting_requests - self.thread_permits.available_permits()
    }

    async fn acquire_entry_permit(
        &self,
        kind: TaskKind,
        overflow: Overflow,
    ) -> Result<Permit, Error> {
        match kind {
            TaskKind::Lookup => self.lookups.acquire(overflow).await,
            TaskKind::Listing => self.listings.acquire(overflow).await,
            TaskKind::Bulk => self.bulk_tasks.acquire(overflow).await,
            TaskKind::DeepReview => self.deep_reviews.acquire(overflow).await,
            TaskKind::Position | TaskKind::Search => {
                let acquiring = self.estimates.acquire(overflow);
                match overflow {
                    Overflow::Wait => acquiring.await,
                    Overflow::Reject => timeout(ESTIMATE_QUEUE_TIMEOUT, acquiring)
                        .await
                        .map_err(|_| self.estimates.create_busy_error())?,
                }
            }
        }
    }
}
