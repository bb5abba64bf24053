//! Runs the scheduler's jobs on the current rayon pool.
//!
//! A worker never blocks for lack of work. It returns its thread to the pool, and another worker
//! spawns it again once there are jobs. Several sweeps can therefore share one pool.

use parking_lot::Mutex;
use rayon::Scope;
use tracing::Span;

use super::job::{Job, JobResult};
use super::scheduler::Scheduler;
use crate::backend::StripSink;
use crate::backend::cpu::context::Context;
use crate::backend::cpu::memory::scratch::ScratchBuffers;
use crate::error::Error;
use crate::progress::Monitor;
use crate::spans;

/// A request with fewer tiles runs on one thread, because its blocks are too small to share.
const MIN_PARALLEL_TILES: u64 = 2000;

/// Runs `context.request` with at most one worker for each of `scratch_buffers`. Returns the
/// values of the request's cells.
pub fn run_workers(
    context: Context<'_>,
    scratch_buffers: &mut [Option<ScratchBuffers>],
    monitor: &Monitor<'_>,
    sink: &mut StripSink<'_>,
) -> Result<Vec<u8>, Error> {
    let ranges = context.request.strips.iter().cloned();
    let tile_count: u64 = ranges
        .map(|strips| context.plan.layout().count_tiles(strips))
        .sum();
    let (first_buffers, other_buffers) = scratch_buffers
        .split_first_mut()
        .expect("a sweep has a thread");
    let other_count = if tile_count < MIN_PARALLEL_TILES {
        0
    } else {
        other_buffers.len()
    };
    spans::run_parallel(|run_span| {
        let state = SharedState {
            scheduler: Scheduler::new(context, run_span.clone()),
            idle_buffers: other_buffers[..other_count].iter_mut().rev().collect(),
            error: None,
        };
        let workers = Workers {
            context,
            state: Mutex::new(state),
            sink: Mutex::new(sink),
            monitor,
            run_span: run_span.clone(),
        };
        rayon::in_place_scope(|scope| workers.run_jobs(scope, first_buffers));
        let state = workers.state.into_inner();
        match state.error {
            Some(error) => Err(error),
            None => state.scheduler.finish_run(),
        }
    })
}

struct SharedState<'a> {
    scheduler: Scheduler<'a>,
    /// The buffers of the workers that are not running.
    idle_buffers: Vec<&'a mut Option<ScratchBuffers>>,
    /// The first error, which ends the run.
    error: Option<Error>,
}

struct Workers<'a, 's, 'm> {
    context: Context<'a>,
    state: Mutex<SharedState<'a>>,
    sink: Mutex<&'a mut StripSink<'s>>,
    monitor: &'a Monitor<'m>,
    run_span: Span,
}

impl<'a> Workers<'a, '_, '_> {
    /// Runs jobs until none is ready, and spawns an idle worker for each further ready job.
    fn run_jobs<'s>(&'s self, scope: &Scope<'s>, buffers: &'a mut Option<ScratchBuffers>) {
        let mut state = self.state.lock();
        while state.error.is_none()
            && let Some(job) = state.scheduler.take_job()
        {
            let idle_count = state.idle_buffers.len();
            let ready_count = if idle_count > 0 {
                state.scheduler.count_ready_jobs()
            } else {
                0
            };
            let woken = state
                .idle_buffers
                .split_off(idle_count.saturating_sub(ready_count));
            drop(state);
            for buffers in woken {
                scope.spawn(move |scope| {
                    spans::with_subscriber_of(&self.run_span, || self.run_jobs(scope, buffers));
                });
            }

            let result = self.run_job(job, buffers);
            state = self.state.lock();
            match result {
                Ok(result) => {
                    if let Some(finished_panel) = state.scheduler.complete_job(result) {
                        // Freeing a panel's memory and closing its spill file are slow.
                        drop(state);
                        drop(finished_panel);
                        state = self.state.lock();
                    }
                }
                Err(error) => {
                    // The job may have left nonzero rows in the buffers.
                    *buffers = None;
                    state.error.get_or_insert(error);
                }
            }
        }
        state.idle_buffers.push(buffers);
    }

    fn run_job(
        &self,
        job: Job<'a>,
        buffers: &mut Option<ScratchBuffers>,
    ) -> Result<JobResult, Error> {
        self.monitor.check_cancelled()?;
        let Context { plan, kernel, .. } = self.context;
        let buffers = match buffers {
            Some(buffers) => buffers,
            None => buffers.insert(ScratchBuffers::new(
                plan.summary.max_group_count,
                kernel.simd_level,
            )?),
        };
        job.run(self.context, &mut buffers.as_scratch(), &self.sink)
    }
}
