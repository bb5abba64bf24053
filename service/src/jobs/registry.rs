//! Finds jobs by the hash of their request, and holds the leases that keep them running between polls.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::job::Job;
use crate::error::Error;
use crate::limits::Limits;

/// Interval between two removals of expired leases.
const EXPIRY_INTERVAL: Duration = Duration::from_millis(250);

type JobKey = blake3::Hash;

#[derive(Default)]
pub struct JobRegistry(Mutex<State>);

#[derive(Default)]
struct State {
    /// Only attached requests and leases own a job.
    jobs: HashMap<JobKey, Weak<Job>>,
    /// The oldest first.
    leases: Vec<Lease>,
}

/// Owns a job on behalf of one client that is expected to repeat its request.
struct Lease {
    key: JobKey,
    job: Arc<Job>,
    granted: Instant,
    duration: Duration,
}

impl JobRegistry {
    /// Returns the job for `key`, which `spawn` starts if there is none. The caller takes over one of the
    /// job's leases, so that a client that disconnects during a poll cancels its job immediately.
    pub(super) fn attach(&self, key: JobKey, spawn: impl FnOnce() -> Job) -> Arc<Job> {
        let mut state = self.0.lock();
        if let Some(index) = state.leases.iter().position(|lease| lease.key == key) {
            return state.leases.remove(index).job;
        }
        let entry = state.jobs.entry(key).or_default();
        entry.upgrade().unwrap_or_else(|| {
            let job = Arc::new(spawn());
            *entry = Arc::downgrade(&job);
            job
        })
    }

    /// Keeps `job` for [`Limits::client_time`]. Fails if there are [`Limits::detached_jobs`] leases already.
    pub(super) fn add_lease(
        &self,
        key: JobKey,
        job: Arc<Job>,
        limits: &Limits,
    ) -> Result<(), Error> {
        let mut state = self.0.lock();
        if state.leases.len() >= limits.detached_jobs {
            return Err(Error::from_overload("other long requests"));
        }
        state.leases.push(Lease {
            key,
            job,
            granted: Instant::now(),
            duration: limits.client_time,
        });
        Ok(())
    }

    /// Periodically removes expired leases and the entries of dropped jobs. Never returns.
    pub async fn remove_expired_leases(self: Arc<Self>) {
        loop {
            tokio::time::sleep(EXPIRY_INTERVAL).await;
            let State { jobs, leases } = &mut *self.0.lock();
            leases.retain(|lease| lease.granted.elapsed() < lease.duration);
            jobs.retain(|_, job| job.strong_count() > 0);
        }
    }
}
