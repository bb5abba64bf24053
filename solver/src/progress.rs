//! Reports the progress of a job to a callback, which can cancel the job.

use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::error::Error;

/// The time between two periodic reports.
const REPORT_INTERVAL: Duration = Duration::from_millis(20);
/// [`Monitor::set_progress`] reports at once after a step of `total / REPORT_STEP_DIVISOR`.
const REPORT_STEP_DIVISOR: u64 = 1000;
const ITERATIONS_PER_CHECK: usize = 1024;

/// The progress of a solve or a build, in units that are proportional to its expected time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Progress {
    /// The finished work.
    pub done: u64,
    /// All the work. It is 1 until the plan has been made.
    pub total: u64,
}

/// Counts the work of many threads, and periodically passes the count to one callback.
pub struct Monitor<'a> {
    done: AtomicU64,
    total: AtomicU64,
    is_cancelled: AtomicBool,
    reporter: Mutex<Reporter<'a>>,
}

struct Reporter<'a> {
    callback: Box<dyn FnMut(Progress) -> ControlFlow<()> + Send + 'a>,
    last_progress: Progress,
    next_report_time: Instant,
}

impl<'a> Monitor<'a> {
    /// Creates a monitor whose `callback` cancels the job by returning [`ControlFlow::Break`].
    pub fn new(callback: impl FnMut(Progress) -> ControlFlow<()> + Send + 'a) -> Self {
        let reporter = Mutex::new(Reporter {
            callback: Box::new(callback),
            last_progress: Progress { done: 0, total: 0 },
            next_report_time: Instant::now(),
        });
        Self {
            done: 0.into(),
            total: 1.into(),
            is_cancelled: false.into(),
            reporter,
        }
    }

    /// Creates a monitor that reports nothing and never cancels.
    pub fn silent() -> Self {
        Self::new(|_| ControlFlow::Continue(()))
    }

    /// Sets [`Progress::total`], without reporting.
    pub fn set_total(&self, total: u64) {
        self.total.store(total, Relaxed);
    }

    /// Adds `amount` to [`Progress::done`], without reporting.
    pub fn advance(&self, amount: u64) {
        self.done.fetch_add(amount, Relaxed);
    }

    /// The current progress.
    pub fn progress(&self) -> Progress {
        Progress {
            done: self.done.load(Relaxed),
            total: self.total.load(Relaxed),
        }
    }

    /// Sets the progress. It is reported at once if it differs from the last report by at least a
    /// thousandth of the total.
    ///
    /// # Errors
    /// If the job has been cancelled.
    pub fn set_progress(&self, progress: Progress) -> Result<(), Error> {
        self.done.store(progress.done, Relaxed);
        self.set_total(progress.total);
        self.report_if_due(|last| {
            last.total != progress.total
                || last.done.abs_diff(progress.done) >= progress.total / REPORT_STEP_DIVISOR
        })
    }

    /// Calls [`Self::check_cancelled`] on about one in a thousand values of a loop's `iteration`.
    ///
    /// # Errors
    /// If that call finds that the job has been cancelled.
    #[inline]
    pub fn check_periodically(&self, iteration: usize) -> Result<(), Error> {
        if iteration % ITERATIONS_PER_CHECK == ITERATIONS_PER_CHECK / 2 {
            self.check_cancelled()
        } else {
            Ok(())
        }
    }

    /// Reports the progress if a report is due.
    ///
    /// # Errors
    /// On every thread, once the callback has cancelled the job.
    pub fn check_cancelled(&self) -> Result<(), Error> {
        self.report_if_due(|_| false)
    }

    /// `is_significant` gets the last reported progress, and can make a report due early.
    fn report_if_due(&self, is_significant: impl FnOnce(Progress) -> bool) -> Result<(), Error> {
        if let Some(mut reporter) = self.reporter.try_lock()
            && !self.is_cancelled.load(Relaxed)
            && (is_significant(reporter.last_progress)
                || Instant::now() >= reporter.next_report_time)
        {
            let progress = self.progress();
            self.is_cancelled
                .store((reporter.callback)(progress).is_break(), Relaxed);
            reporter.last_progress = progress;
            reporter.next_report_time = Instant::now() + REPORT_INTERVAL;
        }
        if self.is_cancelled.load(Relaxed) {
            Err(Error::Interrupted)
        } else {
            Ok(())
        }
    }
}
