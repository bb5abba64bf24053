//! Counts what a tablebase does, and passes table failures to the caller's handler.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::RwLock;

use crate::error::Unreadable;
use crate::source::SourceKind;

/// A snapshot of the counters that a tablebase and its clones share. Counts start when it is opened.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// How many questions each kind of source has answered.
    pub answers: [(SourceKind, u64); 4],
    /// How many attempts to list a location, or to open or read a table, have failed.
    pub table_errors: u64,
    /// How many times a cached solve was found for a question.
    pub solve_cache_hits: u64,
    /// The bytes of memory that cached solves hold now.
    pub solve_cache_bytes: u64,
    /// The bytes of memory that running solves and searches have reserved now.
    pub reserved_bytes: u64,
    /// How many reads of remote tables the cache has served.
    pub remote_cache_hits: u64,
    /// How many reads of remote tables needed a request.
    pub remote_cache_misses: u64,
    /// The bytes of memory that the cache of remote tables holds now.
    pub remote_cache_bytes: u64,
    /// How many HTTP requests were sent, including retries.
    pub remote_requests: u64,
    /// How many bytes of response bodies were received.
    pub remote_bytes: u64,
}

/// A count that threads increment concurrently.
#[derive(Default)]
pub(crate) struct Counter(AtomicU64);

impl Counter {
    pub fn add(&self, count: usize) {
        self.0.fetch_add(count as u64, Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

pub(crate) type ErrorHandler = Arc<dyn Fn(&Unreadable) + Send + Sync>;

/// The live counters of one tablebase, and its handler of table failures.
#[derive(Default)]
pub(crate) struct Telemetry {
    /// Indexed by [`SourceKind`].
    answers: [Counter; SourceKind::ALL.len()],
    pub table_errors: Counter,
    pub solve_cache_hits: Counter,
    pub remote_cache_hits: Counter,
    pub remote_cache_misses: Counter,
    pub remote_requests: Counter,
    pub remote_bytes: Counter,
    pub error_handler: RwLock<Option<ErrorHandler>>,
}

impl Telemetry {
    pub fn count_answers(&self, kind: SourceKind, count: usize) {
        self.answers[kind as usize].add(count);
    }

    /// Calls the error handler, if one is set.
    pub fn report_failure(&self, failure: &Unreadable) {
        let handler = self.error_handler.read().clone();
        if let Some(handler) = handler {
            handler(failure);
        }
    }

    /// The current counts. The memory figures are zero, for the owners of the caches to fill in.
    pub fn to_counters(&self) -> Counters {
        Counters {
            answers: SourceKind::ALL.map(|kind| (kind, self.answers[kind as usize].get())),
            table_errors: self.table_errors.get(),
            solve_cache_hits: self.solve_cache_hits.get(),
            solve_cache_bytes: 0,
            reserved_bytes: 0,
            remote_cache_hits: self.remote_cache_hits.get(),
            remote_cache_misses: self.remote_cache_misses.get(),
            remote_cache_bytes: 0,
            remote_requests: self.remote_requests.get(),
            remote_bytes: self.remote_bytes.get(),
        }
    }
}
