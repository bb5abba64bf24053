//! The resource limits and timeouts of a server.

use std::time::Duration;

/// The resources that one client, and all clients together, may use.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    /// Maximum size of a request line and its headers, in bytes.
    pub head_bytes: usize,
    /// Maximum size of a request body, in bytes.
    pub body_bytes: usize,
    /// Maximum total size of the request bodies, batches and batch results in memory, in bytes.
    pub buffered_bytes: usize,
    /// Maximum number of positions in a batch.
    pub batch_positions: usize,
    /// Maximum number of open connections. Further ones wait to be accepted.
    pub connections: usize,
    /// Maximum number of started requests that need more than a table lookup. Each occupies a thread.
    pub waiting_requests: usize,
    /// Maximum number of jobs that continue between two requests of their client.
    pub detached_jobs: usize,
    /// Maximum number of long solves that run concurrently.
    pub solves: usize,
    /// Maximum number of queued long solves.
    pub waiting_solves: usize,
    /// Maximum number of queued short solves, and of queued searches. One of each runs per core.
    pub waiting_short_solves: usize,
    /// Timeout for computing a response.
    pub request_time: Duration,
    /// Timeout after which a batch returns the answers that it has. It must be below `request_time`.
    pub batch_time: Duration,
    /// Budget for the solve of a deeper review, in estimated time on this machine.
    pub review_time: Duration,
    /// Timeout for a client to send its headers, to send its body, to read more of a response, and to
    /// poll a job again.
    pub client_time: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            head_bytes: 32 << 10,
            body_bytes: 4 << 20,
            buffered_bytes: 512 << 20,
            batch_positions: 10_000,
            connections: 4096,
            waiting_requests: 256,
            detached_jobs: 64,
            solves: 1,
            waiting_solves: 3,
            waiting_short_solves: 16,
            request_time: Duration::from_secs(30),
            batch_time: Duration::from_secs(25),
            review_time: Duration::from_secs(60),
            client_time: Duration::from_secs(10),
        }
    }
}
