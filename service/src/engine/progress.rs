//! Tracks whether a task is computing or waiting, and how far its current solve is.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::Serialize;
use utoipa::ToSchema;

/// The library reports an idle task about every 20 ms, and never reports that the wait has ended. A task
/// therefore counts as waiting for this long after the latest report.
const IDLE_REPORT_LIFETIME: Duration = Duration::from_millis(250);

/// `waiting` while the work waits in a queue, for memory or for another request's solve, else `running`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum TaskState {
    Waiting,
    Running,
}

#[derive(Default)]
pub struct ProgressTracker(Mutex<State>);

#[derive(Default)]
struct State {
    is_queued: bool,
    last_idle_report: Option<Instant>,
    /// The completed fraction of the current solve, from 0 to 1.
    fraction: f64,
}

impl ProgressTracker {
    /// Awaits `acquiring`, during which the task counts as waiting.
    pub(super) async fn wait_in_queue<T>(&self, acquiring: impl Future<Output = T>) -> T {
        *self.0.lock() = State {
            is_queued: true,
            ..State::default()
        };
        let acquired = acquiring.await;
        self.0.lock().is_queued = false;
        acquired
    }

    pub(super) fn record_idle(&self) {
        self.0.lock().last_idle_report = Some(Instant::now());
    }

    pub(super) fn record_fraction(&self, fraction: f64) {
        *self.0.lock() = State {
            fraction,
            ..State::default()
        };
    }

    pub fn state(&self) -> TaskState {
        let state = self.0.lock();
        let is_idle = state
            .last_idle_report
            .is_some_and(|reported| reported.elapsed() < IDLE_REPORT_LIFETIME);
        if state.is_queued || is_idle {
            TaskState::Waiting
        } else {
            TaskState::Running
        }
    }

    pub fn fraction(&self) -> f64 {
        self.0.lock().fraction
    }
}
