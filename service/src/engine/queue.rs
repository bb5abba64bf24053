//! A bounded first-in, first-out queue that limits how many tasks of one kind run concurrently.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::error::Error;

pub struct Queue {
    /// The kind of task, as a `busy` error names it.
    name: &'static str,
    running_or_waiting: Arc<Semaphore>,
    running: Arc<Semaphore>,
}

/// What happens to a task that finds its queue full.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Overflow {
    /// The task fails with a `busy` error.
    #[default]
    Reject,
    /// The task waits until the queue has capacity.
    Wait,
}

/// Allows one task to run until it is dropped.
pub struct Permit {
    _permits: [OwnedSemaphorePermit; 2],
}

impl Queue {
    pub fn new(name: &'static str, max_running: usize, max_waiting: usize) -> Self {
        Self {
            name,
            running_or_waiting: Semaphore::new(max_running + max_waiting).into(),
            running: Semaphore::new(max_running).into(),
        }
    }

    /// Waits for a permit. Dropping the future removes the task from the queue.
    pub async fn acquire(&self, overflow: Overflow) -> Result<Permit, Error> {
        let capacity = self.running_or_waiting.clone();
        let admitted = match overflow {
            Overflow::Reject => capacity.try_acquire_owned().ok(),
            Overflow::Wait => capacity.acquire_owned().await.ok(),
        };
        let admitted = admitted.ok_or_else(|| self.create_busy_error())?;
        let running = self.running.clone().acquire_owned().await;
        Ok(Permit {
            _permits: [admitted, running.map_err(|_| self.create_busy_error())?],
        })
    }

    pub fn create_busy_error(&self) -> Error {
        Error::from_overload(self.name)
    }
}
