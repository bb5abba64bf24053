//! Runs parallel work without the GIL.
//!
//! A forked process, such as a data loader's worker, inherits rayon's global pool without its threads, and
//! would wait on it for ever. So such a process gets a pool of its own.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::sync::{LazyLock, Mutex, PoisonError};

use boxbase_query::{Progress, Supervisor};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

use crate::build::log_warning;
use crate::error::Error;

type Pool = LazyLock<Result<ThreadPool, ThreadPoolBuildError>>;

/// Only locked under the GIL, and so never during a fork.
static FORKED_POOL: Mutex<Option<&'static Pool>> = Mutex::new(None);

#[pyfunction]
pub fn after_fork() {
    let pool = Box::new(Pool::new(|| ThreadPoolBuilder::new().build()));
    *FORKED_POOL.lock().unwrap_or_else(PoisonError::into_inner) = Some(Box::leak(pool));
}

pub fn run_without_gil<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> PyResult<T> + Send,
) -> PyResult<T> {
    let forked = *FORKED_POOL.lock().unwrap_or_else(PoisonError::into_inner);
    let result = match forked.map(|pool| pool.as_ref()) {
        None => py.detach(work),
        Some(Ok(pool)) => py.detach(|| pool.install(work)),
        Some(Err(cause)) => Err(Error::new_err(cause.to_string())),
    };
    PENDING_EXCEPTION.take().map_or(result, Err)
}

thread_local! {
    /// The exception that has stopped this thread's work. [`run_without_gil`] raises it.
    static PENDING_EXCEPTION: RefCell<Option<PyErr>> = const { RefCell::new(None) };
}

/// Cancels solves and batches on Ctrl-C, and passes a solve's progress to the user's callback.
pub struct SignalSupervisor(pub Option<Py<PyAny>>);

impl Supervisor for SignalSupervisor {
    fn warn(&self, message: &str) {
        log_warning(message);
    }

    fn progress(&self, Progress { done, total }: Progress) -> ControlFlow<()> {
        // Python delivers signals only to the calling thread.
        if rayon::current_thread_index().is_some() {
            return ControlFlow::Continue(());
        }
        let report = || match self.0.as_ref().filter(|_| total > 0) {
            Some(report) => Python::attach(|py| report.call1(py, (done, total)).map(drop)),
            None => Ok(()),
        };
        match PENDING_EXCEPTION
            .take()
            .or_else(|| check_signals().and_then(|()| report()).err())
        {
            None => ControlFlow::Continue(()),
            raised => {
                PENDING_EXCEPTION.set(raised);
                ControlFlow::Break(())
            }
        }
    }
}

/// Returns the exception of a pending signal, for work that runs without the GIL.
pub fn check_signals() -> PyResult<()> {
    Python::attach(|py| py.check_signals())
}
