//! Tables on a static file server or a public bucket: publishing them with a [`Manifest`], reading
//! them by range, and copying them with [`download`].
//!
//! To read remote tables, give [`Tablebase::open_with`](crate::Tablebase::open_with) a
//! [`Location::Url`](crate::Location::Url).

mod client;
mod download;
mod manifest;
mod provider;
mod table;
mod url;

use std::time::Duration;

use boxbase_solver::Progress;

pub use self::download::{Downloaded, download};
pub use self::manifest::{Manifest, ManifestEntry};
pub(crate) use self::provider::RemoteProvider;
pub(crate) use self::table::{RangeCache, RemoteTable, create_range_cache};
pub use self::url::BaseUrl;

/// The timeouts, retries and cache of HTTP access.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RemoteOptions {
    /// The time limit of one request. For a download, it limits each wait for more data. Default: 5 s.
    pub timeout: Duration,
    /// How many times a request is repeated after a network error, a timeout, or status 408, 429 or
    /// 5xx. No retry starts later than twice `timeout` after the first attempt. Default: 3.
    pub retry_count: usize,
    /// The delay before the first retry. It doubles for each further one, plus jitter. Default: 100 ms.
    pub retry_delay: Duration,
    /// How long a failed server or table is skipped before it is tried again. Default: 5 s.
    pub failure_cooldown: Duration,
    /// How long a manifest is used before it is fetched again. Default: 30 s.
    pub manifest_lifetime: Duration,
    /// The capacity in bytes of the cache of fetched ranges, for all URLs together. Default: 64 MiB.
    pub cache_bytes: u64,
}

impl Default for RemoteOptions {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(5),
            retry_count: 3,
            retry_delay: Duration::from_millis(100),
            failure_cooldown: Duration::from_secs(5),
            manifest_lifetime: Duration::from_secs(30),
            cache_bytes: 64 << 20,
        }
    }
}

/// The progress of [`download`] or [`Manifest::write`] on one table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FileProgress<'a> {
    /// The table's file name.
    pub name: &'a str,
    /// What is being done with the file.
    pub step: FileStep,
    /// The bytes that this step has processed, out of the file's size.
    pub bytes: Progress,
}

/// One pass over a table file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileStep {
    /// Receiving it from the server.
    Download,
    /// Computing its digest.
    Hash,
}
