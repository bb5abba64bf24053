//! Splits a request into jobs, and runs them on the threads of the current rayon pool.
//!
//! The requested strips of each block form a `panel`, which goes through each `stage` in turn. The
//! `scheduler` decides which job runs next, the `output_queue` puts finished strips in order for
//! the sink, and the `workers` run the jobs.

mod job;
mod output_queue;
mod panel;
mod scheduler;
mod stage;
#[cfg(test)]
mod tests;
mod workers;

pub use self::workers::run_workers;
