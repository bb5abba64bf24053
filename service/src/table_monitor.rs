//! Rescans the tables in the background, logs their failures, and determines whether the server is ready.

use std::sync::Arc;
use std::time::Duration;

use boxbase_game::Position;
use boxbase_query::{Tablebase, Unreadable};
use parking_lot::Mutex;

/// Interval between two scans. A lookup would rescan a directory itself after one second.
const SCAN_INTERVAL: Duration = Duration::from_millis(500);

pub struct TableMonitor {
    tablebase: Tablebase,
    required_positions: Vec<Position>,
    /// The required positions that no readable whole table covered in the latest scan.
    uncovered_positions: Mutex<Vec<Position>>,
}

impl TableMonitor {
    pub fn new(tablebase: Tablebase, required_positions: Vec<Position>) -> Self {
        Self {
            tablebase,
            uncovered_positions: required_positions.clone().into(),
            required_positions,
        }
    }

    pub fn uncovered_positions(&self) -> Vec<Position> {
        self.uncovered_positions.lock().clone()
    }

    /// Scans periodically, and logs each failure of a table or a location when it begins. Never returns.
    pub async fn run(self: Arc<Self>) {
        self.tablebase.set_error_handler(log_failure);
        for failure in self.tablebase.failures() {
            log_failure(&failure);
        }
        loop {
            let monitor = self.clone();
            if let Err(panic) = tokio::task::spawn_blocking(move || monitor.scan_tables()).await {
                tracing::error!("the scan of the tables failed: {panic}");
            }
            tokio::time::sleep(SCAN_INTERVAL).await;
        }
    }

    /// Lists and opens new tables, so that no lookup has to. This may wait for the network.
    fn scan_tables(&self) {
        // Both calls pass their failures to the error handler.
        self.tablebase.refresh().ok();
        self.tablebase.tables();
        let mut uncovered = self.required_positions.clone();
        uncovered.retain(|position| !self.tablebase.has_whole_table(position));
        *self.uncovered_positions.lock() = uncovered;
    }
}

fn log_failure(failure: &Unreadable) {
    tracing::error!("cannot read {failure}; other tables and solves answer instead");
}
