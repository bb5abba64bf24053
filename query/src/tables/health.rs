//! Remembers and reports that a table or a location has failed.

use std::sync::Arc;

use parking_lot::RwLock;

use crate::counters::Telemetry;
use crate::error::Unreadable;

/// The failure state of one table or location.
#[derive(Default)]
pub(crate) struct Health {
    pub telemetry: Arc<Telemetry>,
    /// The first failure since the last recovery.
    failure: RwLock<Option<Unreadable>>,
}

impl Health {
    pub fn new(telemetry: Arc<Telemetry>) -> Self {
        Self {
            telemetry,
            failure: None.into(),
        }
    }

    pub fn failure(&self) -> Option<Unreadable> {
        self.failure.read().clone()
    }

    pub fn has_failed(&self) -> bool {
        self.failure.read().is_some()
    }

    /// Counts a failure, and reports it if it is the first since the last recovery.
    pub fn record_failure(&self, failure: &Unreadable) {
        self.telemetry.table_errors.add(1);
        let mut first_failure = self.failure.write();
        if first_failure.is_none() {
            *first_failure = Some(failure.clone());
            drop(first_failure);
            self.telemetry.report_failure(failure);
        }
    }

    /// Records the result of opening a table or listing a location. Success is a recovery.
    pub fn record_result<T>(&self, result: &Result<T, Unreadable>) {
        match result {
            Ok(_) => *self.failure.write() = None,
            Err(failure) => self.record_failure(failure),
        }
    }
}
