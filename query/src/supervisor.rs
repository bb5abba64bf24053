//! The callbacks through which a caller observes, schedules and cancels long work.

use std::ops::ControlFlow;

use boxbase_solver::Progress;
use rayon::ThreadPool;

use crate::budget::Cost;

/// Observes a tablebase's solves and batches, and may cancel them. Any function with the signature
/// of [`Supervisor::progress`] is a supervisor.
pub trait Supervisor: Send + Sync {
    /// Receives the progress of a solve about every 20 ms. During other long work it is called with
    /// `done = 0, total = 0` to poll for cancellation. Returning `Break` ends the call with
    /// [`Error::Stopped`](crate::Error::Stopped).
    ///
    /// A solve reports on the thread that asked for it. A batch also calls this from rayon's threads.
    fn progress(&self, progress: Progress) -> ControlFlow<()>;

    /// Lets a server queue solves by their `cost`. An implementation calls `solve` once, with the
    /// pool to compute on or `None` for rayon's global pool, or refuses by not calling it.
    ///
    /// The small solves of a batch, and solves requested from a rayon thread, are not scheduled.
    fn schedule(&self, _cost: Cost, solve: &mut dyn FnMut(Option<&ThreadPool>)) {
        solve(None);
    }

    /// Called before the calling thread blocks on another thread's solve or on the network.
    fn idle(&self) {}

    /// Receives a message about a problem that a solve recovers from, such as a GPU that is out of
    /// memory. Any thread may call it.
    fn warn(&self, _message: &str) {}
}

impl<F: Fn(Progress) -> ControlFlow<()> + Send + Sync> Supervisor for F {
    fn progress(&self, progress: Progress) -> ControlFlow<()> {
        self(progress)
    }
}
