//! Tables on a server, with each fault injected by a mock on loopback.

mod downloads;
mod lookups;
mod manifests;
mod mock_server;

use std::fs;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use boxbase_query::remote::{Manifest, RemoteOptions};
use boxbase_query::{Location, OpenOptions, Tablebase};
use tempfile::TempDir;

use self::mock_server::MockServer;
use crate::build_table;

const TABLE_NAME: &str = "3x4.bbt";

/// The 3x4 table, which is many times larger than what opening it fetches.
static TABLE_BYTES: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let directory = TempDir::new().unwrap();
    fs::read(build_table("3x4", directory.path())).unwrap()
});

/// Retries without delay, and has limits that a slow machine does not reach.
const OPTIONS: RemoteOptions = RemoteOptions {
    timeout: Duration::from_secs(60),
    retry_count: 3,
    retry_delay: Duration::from_millis(1),
    failure_cooldown: Duration::from_secs(3600),
    manifest_lifetime: Duration::from_secs(3600),
    cache_bytes: 64 << 20,
};

fn write_manifest(directory: &Path) -> Manifest {
    Manifest::write(directory, |_| ControlFlow::Continue(())).unwrap()
}

/// A directory with the 3x4 table and its manifest, and a server for it.
fn publish_table() -> (TempDir, MockServer) {
    let directory = TempDir::new().unwrap();
    fs::write(directory.path().join(TABLE_NAME), &*TABLE_BYTES).unwrap();
    write_manifest(directory.path());
    let server = MockServer::start(directory.path());
    (directory, server)
}

/// A tablebase that reads from `locations` and never solves.
fn open_locations(locations: &[&str], options: RemoteOptions) -> Tablebase {
    let locations = locations.iter().map(|text| Location::parse(text).unwrap());
    let options = OpenOptions::default().with_remote(options);
    let tablebase = Tablebase::open_with(&Vec::from_iter(locations), &options).unwrap();
    tablebase.with_budget_seconds(0.0)
}
