//! How fast this machine runs a solve, which turns core-seconds into seconds.

/// A machine is never assumed to have fewer cores, so that a small one reaches the same positions
/// as the machine on which the default budget was chosen.
const MIN_CORES: f64 = 2.0;
/// The cores that each further thread adds to a sweep. Threads share cores and the memory bus.
const SWEEP_CORES_PER_THREAD: f64 = 0.6;
/// The cores that each further thread adds to planning, which has sequential steps.
const PLANNING_CORES_PER_THREAD: f64 = 0.25;

/// The speed of each phase of a solve, as a multiple of one core with the [`super::rates`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Throughput {
    /// The speed of making the plan.
    pub planning_cores: f64,
    /// The speed of computing cells.
    pub sweep_cores: f64,
}

impl Throughput {
    /// Returns the throughput of a solve that starts on the current thread.
    pub fn detect() -> Self {
        Self::from_thread_count(rayon::current_num_threads())
    }

    /// Returns the throughput of the CPU back end on a pool of `thread_count` threads.
    pub fn from_thread_count(thread_count: usize) -> Self {
        let further_threads = (thread_count as f64 - MIN_CORES).max(0.0);
        Self {
            planning_cores: MIN_CORES + PLANNING_CORES_PER_THREAD * further_threads,
            sweep_cores: MIN_CORES + SWEEP_CORES_PER_THREAD * further_threads,
        }
    }
}
