//! Runs the steps of planning on the current rayon pool. A small step runs on the calling thread,
//! since it finishes sooner than another thread wakes up.

use std::cmp::Reverse;

use crate::spans::{run_parallel, run_task};

/// The minimum number of states for which a step runs in parallel.
const MIN_PARALLEL_STATES: usize = 1000;
/// The number of items in one task of [`Parallelism::try_fill_chunks`].
const CHUNK_LEN: usize = 4096;

/// Whether a step runs on the threads of the current pool or on the calling thread.
#[derive(Clone, Copy)]
pub struct Parallelism {
    is_parallel: bool,
}

impl Parallelism {
    /// Chooses the parallelism of a step that processes `state_count` states or classes.
    pub fn for_states(state_count: usize) -> Self {
        Self {
            is_parallel: state_count >= MIN_PARALLEL_STATES,
        }
    }

    /// Runs `job`, which has many parallel steps, on a thread of the pool. That thread takes part
    /// in each step, whereas an outside thread would sleep and have to be woken.
    pub fn run_in_pool<T: Send>(self, job: impl FnOnce() -> T + Send) -> T {
        if self.is_parallel {
            rayon::scope(|_| job())
        } else {
            job()
        }
    }

    /// Runs two independent tasks.
    pub fn join<T: Send, U: Send>(
        self,
        first: impl FnOnce() -> T + Send,
        second: impl FnOnce() -> U + Send,
    ) -> (T, U) {
        if !self.is_parallel {
            return (first(), second());
        }
        run_parallel(|parent| rayon::join(|| run_task(parent, first), || run_task(parent, second)))
    }

    /// Applies `task` to each of `items`, and returns the results in order.
    pub fn map<T: Send, U: Send>(self, items: Vec<T>, task: impl Fn(T) -> U + Sync) -> Vec<U> {
        self.map_largest_first(items, |_| 0, task)
    }

    /// Like [`Self::map`], but starts the items in descending order of `get_size`, so that no large
    /// item is left to run alone at the end.
    pub fn map_largest_first<T: Send, U: Send>(
        self,
        items: Vec<T>,
        get_size: impl Fn(&T) -> usize,
        task: impl Fn(T) -> U + Sync,
    ) -> Vec<U> {
        if !self.is_parallel {
            return items.into_iter().map(task).collect();
        }
        let mut results = Vec::from_fn(items.len(), |_| None);
        let mut queue = Vec::from_iter(items.into_iter().zip(&mut results));
        queue.sort_by_cached_key(|(item, _)| Reverse(get_size(item)));
        let task = &task;
        run_parallel(|parent| {
            rayon::scope_fifo(|scope| {
                for (item, result) in queue {
                    scope.spawn_fifo(move |_| *result = Some(run_task(parent, || task(item))));
                }
            });
        });
        results.into_iter().flatten().collect()
    }

    /// Applies the fallible `task` to each of `items`, and returns the results in order.
    ///
    /// # Errors
    /// Returns the error of the first item that fails.
    pub fn try_map<T: Send, U: Send, E: Send>(
        self,
        items: Vec<T>,
        task: impl Fn(T) -> Result<U, E> + Sync,
    ) -> Result<Vec<U>, E> {
        self.map(items, task).into_iter().collect()
    }

    /// Splits `items` into chunks, and calls `task` with the start index and the items of each.
    pub(super) fn try_fill_chunks<T: Send, E: Send>(
        self,
        items: &mut [T],
        task: impl Fn(usize, &mut [T]) -> Result<(), E> + Sync,
    ) -> Result<(), E> {
        let chunks = (0..)
            .step_by(CHUNK_LEN)
            .zip(items.chunks_mut(CHUNK_LEN))
            .collect();
        self.try_map(chunks, |(start, chunk)| task(start, chunk))?;
        Ok(())
    }
}
