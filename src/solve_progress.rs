//! Shows the progress of long solves on demand.

use std::ops::ControlFlow;

use boxbase_query::{Budget, Cost, Progress, Supervisor};
use parking_lot::Mutex;
use rayon::ThreadPool;

use crate::progress;

type Reporter = Box<dyn FnMut(Progress) -> ControlFlow<()> + Send>;

/// Holds a reporter while a solve runs whose estimate exceeds the default budget.
#[derive(Default)]
pub struct SolveProgress(Mutex<Option<Reporter>>);

impl Supervisor for SolveProgress {
    fn progress(&self, progress: Progress) -> ControlFlow<()> {
        match self.0.lock().as_mut() {
            Some(report) if progress.total > 0 => report(progress),
            _ => ControlFlow::Continue(()),
        }
    }

    fn warn(&self, message: &str) {
        eprintln!("warning: {message}");
    }

    fn schedule(&self, cost: Cost, solve: &mut dyn FnMut(Option<&ThreadPool>)) {
        if cost.seconds <= Budget::DEFAULT_SECONDS {
            return solve(None);
        }
        let mut report = progress::create_reporter();
        // A first report with `done > 0` would be shown as a resumed build.
        let _ = report(Progress { done: 0, total: 1 });
        *self.0.lock() = Some(Box::new(report));
        solve(None);
        *self.0.lock() = None;
    }
}
