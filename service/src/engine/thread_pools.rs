//! Creates the thread pool of each solve, at a priority that depends on the rate of table lookups.
//!
//! A low priority favours lookups, but also every other process on the machine, and an unprivileged thread
//! cannot raise its priority again. So each solve gets new threads, whose priority is lowered only if the
//! lookup rate is high when the solve starts.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::time::Duration;

use rayon::{ThreadPool, ThreadPoolBuilder};

/// Lookups per second from which lookups compete with solves for the cores.
const HIGH_LOOKUP_RATE: u32 = 1000;

#[derive(Default)]
pub struct ThreadPools {
    /// Number of lookups in the current second.
    lookup_count: AtomicU32,
    /// Whether the previous second had at least [`HIGH_LOOKUP_RATE`] lookups.
    is_lookup_rate_high: AtomicBool,
}

impl ThreadPools {
    pub fn count_lookup(&self) {
        self.lookup_count.fetch_add(1, Relaxed);
    }

    /// Samples the lookup rate once per second. Never returns.
    pub async fn measure_lookup_rate(self: Arc<Self>) {
        loop {
            tokio::time::sleep(Duration::from_secs(1)).await;
            let rate = self.lookup_count.swap(0, Relaxed);
            self.is_lookup_rate_high
                .store(rate >= HIGH_LOOKUP_RATE, Relaxed);
        }
    }

    /// Calls `solve` with a new pool of one thread per core, up to `max_threads`. If the threads cannot be
    /// spawned, logs a warning and does not call `solve`.
    pub fn run_on_new_pool(&self, max_threads: usize, solve: impl FnOnce(&ThreadPool)) {
        let mut builder = ThreadPoolBuilder::new()
            .num_threads(rayon::current_num_threads().min(max_threads))
            .thread_name(|_| "solve".to_owned());
        if self.is_lookup_rate_high.load(Relaxed) {
            builder = builder.start_handler(|_| reduce_thread_priority());
        }
        match builder.build() {
            Ok(pool) => solve(&pool),
            Err(error) => tracing::warn!("cannot spawn the threads of a solve: {error}"),
        }
    }
}

/// Gives this thread a third of the CPU share of a normal one. Only Linux has per-thread priorities.
fn reduce_thread_priority() {
    #[cfg(target_os = "linux")]
    if let Err(error) = rustix::process::nice(5) {
        tracing::debug!("cannot lower the priority of a solve thread: {error}");
    }
}
