//! The interface that directories, URLs and the built-in tables implement.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use boxbase_formats::table;
use boxbase_game::Position;

use crate::error::Unreadable;
use crate::source::{SourceKind, Store};

/// Lists and opens the tables of one location.
pub(crate) trait TableProvider: Send + Sync {
    fn kind(&self) -> SourceKind;

    /// How long a listing is used before the location is listed again.
    fn listing_lifetime(&self) -> ListingLifetime;

    /// The tables, in the order in which they are searched.
    fn list_tables(&self) -> Result<Vec<TableFile>, Unreadable>;

    fn open_table(&self, file: &TableFile) -> Result<Store, table::Error>;
}

#[derive(Clone, Copy)]
pub(crate) struct ListingLifetime {
    pub when_healthy: Duration,
    /// Applies while the location or one of its tables has failed, if it is the shorter.
    pub after_failure: Duration,
}

impl ListingLifetime {
    pub const fn from_duration(lifetime: Duration) -> Self {
        Self {
            when_healthy: lifetime,
            after_failure: lifetime,
        }
    }
}

/// What a listing says about a table. Equal values mean that the table has not changed.
#[derive(Default, PartialEq, Eq)]
pub(crate) struct TableFile {
    /// The path or URL, or the bare name of a built-in table.
    pub path: PathBuf,
    /// The size in bytes, or 0 if it is unknown.
    pub size: u64,
    pub modified: Option<SystemTime>,
    pub created: Option<SystemTime>,
    /// The digest that a manifest gives.
    pub digest: Option<String>,
    /// The root that a manifest gives.
    pub root: Option<Position>,
}
