//! Lets the supervisor or the deadline cancel a batch in the middle of any loop, on any thread.

use std::cell::Cell;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use boxbase_formats::index::{self, Index, IndexError, Lookup};
use boxbase_formats::table::Table;

use crate::error::Error;
use crate::solve::Solver;

/// The minimum time between two polls of the supervisor by one [`Poller`].
const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// A [`Poller`] reads the clock once in this many iterations.
const ITERATIONS_PER_CLOCK_READ: u32 = 64;

/// The cancellation state of one batch. Once any thread is told to stop, every thread stops.
pub(crate) struct Cancellation<'a> {
    solver: &'a Solver,
    is_cancelled: AtomicBool,
}

impl<'a> Cancellation<'a> {
    pub fn new(solver: &'a Solver) -> Self {
        Self {
            solver,
            is_cancelled: false.into(),
        }
    }

    /// Polls the supervisor and the deadline now.
    pub fn check(&self) -> Result<(), Error> {
        self.check_flag()?;
        let result = self.solver.check_cancelled();
        result.inspect_err(|_| self.is_cancelled.store(true, Relaxed))
    }

    /// Fails if an earlier poll has cancelled the batch.
    pub fn check_flag(&self) -> Result<(), Error> {
        if self.is_cancelled.load(Relaxed) {
            return Err(Error::Stopped);
        }
        Ok(())
    }

    pub fn create_poller(&self) -> Poller<'_> {
        Poller {
            cancellation: self,
            iteration_count: 0.into(),
            last_poll: Instant::now().into(),
        }
    }
}

/// Polls for cancellation from a hot loop on one thread, at most once in [`POLL_INTERVAL`].
pub(crate) struct Poller<'a> {
    cancellation: &'a Cancellation<'a>,
    iteration_count: Cell<u32>,
    last_poll: Cell<Instant>,
}

impl Poller<'_> {
    /// Counts one iteration, and fails if a poll is due and the batch is cancelled.
    #[inline]
    pub fn poll(&self) -> Result<(), Error> {
        self.iteration_count.update(|count| count.wrapping_add(1));
        let iteration_count = self.iteration_count.get();
        if !iteration_count.is_multiple_of(ITERATIONS_PER_CLOCK_READ)
            || self.last_poll.get().elapsed() < POLL_INTERVAL
        {
            return Ok(());
        }
        self.last_poll.set(Instant::now());
        self.cancellation.check()
    }
}

/// A table whose lookups poll for cancellation at every slot and cell.
///
/// A table decodes each tile once for all the positions of a call, so splitting a batch into short
/// calls would multiply its work. One call on an opening table can take many seconds.
pub(crate) struct CancellableTable<'a> {
    pub table: &'a Table,
    pub poller: &'a Poller<'a>,
}

impl Lookup for CancellableTable<'_> {
    type Error = Error;

    fn index(&self) -> &Index {
        self.table.index()
    }

    #[inline]
    fn read_slot(&self, half: usize, rank: usize) -> Result<usize, Error> {
        self.poller.poll()?;
        Ok(self.table.read_slot(half, rank)?)
    }

    fn read_cells(&self, cells: impl Iterator<Item = index::Cell>) -> Result<Vec<u8>, Error> {
        let cells = cells.take_while(|_| self.poller.poll().is_ok());
        let values = self.table.read_cells(cells)?;
        // Cancellation leaves `values` incomplete.
        self.poller.cancellation.check_flag()?;
        Ok(values)
    }

    fn make_index_error(&self, cause: IndexError) -> Error {
        self.table.make_index_error(cause).into()
    }
}
