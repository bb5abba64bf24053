//! Runs syncs and deletions in order, off the thread that writes.

use std::panic;
use std::thread::{self, JoinHandle};

use crate::error::Error;

/// A queue of jobs that run one at a time on background threads.
///
/// A job runs only if all earlier jobs succeeded, so a failed sync cancels the deletions that rely
/// on it. Dropping the queue waits for its jobs.
#[derive(Default)]
pub struct BackgroundIo {
    /// The thread of the newest job. It joins the thread of the previous job first.
    last_thread: Option<JoinHandle<Result<(), Error>>>,
}

impl BackgroundIo {
    /// Adds `job` to the queue without blocking.
    pub fn submit(
        &mut self,
        job: impl FnOnce() -> Result<(), Error> + Send + 'static,
    ) -> Result<(), Error> {
        let mut earlier_jobs = Self {
            last_thread: self.last_thread.take(),
        };
        let thread = thread::Builder::new().spawn(move || {
            earlier_jobs.wait()?;
            job()
        });
        self.last_thread = Some(thread.map_err(Error::System)?);
        Ok(())
    }

    pub fn is_idle(&self) -> bool {
        self.last_thread
            .as_ref()
            .is_none_or(JoinHandle::is_finished)
    }

    /// Blocks until the queue is empty, and returns the first error of its jobs.
    pub fn wait(&mut self) -> Result<(), Error> {
        match self.last_thread.take().map(JoinHandle::join) {
            None => Ok(()),
            Some(Ok(result)) => result,
            Some(Err(payload)) => panic::resume_unwind(payload),
        }
    }
}

impl Drop for BackgroundIo {
    fn drop(&mut self) {
        if let Some(thread) = self.last_thread.take() {
            let _ = thread.join();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::assert_matches;
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn jobs_run_in_order_and_a_failure_cancels_the_later_ones() {
        let (log, logged) = mpsc::channel();
        let (start, started) = mpsc::channel();
        let mut queue = BackgroundIo::default();
        queue
            .submit(move || started.recv().map_err(|_| Error::Interrupted))
            .unwrap();
        for index in 0..4 {
            let log = log.clone();
            let job = move || {
                log.send(index).unwrap();
                match index {
                    2 => Err(Error::MissingStrip(index)),
                    _ => Ok(()),
                }
            };
            queue.submit(job).unwrap();
        }
        assert!(!queue.is_idle());

        start.send(()).unwrap();
        assert_matches!(queue.wait(), Err(Error::MissingStrip(2)));
        assert_eq!(Vec::from_iter(logged.try_iter()), [0, 1, 2]);
    }
}
