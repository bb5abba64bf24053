//! The tables of a tablebase: finds the one that covers a position, among all its locations.

mod built_in;
mod catalog;
mod directory;
mod entry;
mod health;
mod location;
mod provider;
#[cfg(feature = "build")]
mod selection;

use std::sync::Arc;

use boxbase_game::Position;
use serde::Serialize;

use self::built_in::BuiltInTables;
use self::catalog::Catalog;
use self::directory::Directory;
pub(crate) use self::directory::get_data_directory;
use self::entry::{TableEntry, get_empty_board};
pub(crate) use self::health::Health;
pub use self::location::{Location, LocationError, OpenOptions};
#[cfg(feature = "remote")]
pub(crate) use self::{
    directory::{has_table_name, list_table_paths},
    provider::{ListingLifetime, TableFile, TableProvider},
};
use crate::counters::Telemetry;
use crate::error::{Unreadable, get_file_name};
#[cfg(feature = "remote")]
use crate::remote::{RangeCache, RemoteProvider, create_range_cache};
use crate::source::{Source, SourceKind};

/// The contents of a table.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct TableInfo {
    /// The table covers this position and the positions that can arise from it.
    pub root: Position,
    /// The size of the file in bytes.
    pub bytes: u64,
    /// The number of stored values.
    pub cells: u64,
    /// 1 if every grade is stored, 2 if every second grade is, and so on.
    pub keep_every: usize,
    /// For an opening table, how many grades below the root's it stores. Null for a whole table.
    pub depth: Option<usize>,
}

impl From<&Source> for TableInfo {
    fn from(table: &Source) -> Self {
        let index = table.index();
        Self {
            root: index.root,
            bytes: table.bytes(),
            cells: index.cell_count(),
            keep_every: index.keep_every(),
            depth: index.depth(),
        }
    }
}

/// The file name of each table, with its contents or the reason why it cannot be read.
pub type TableList = Vec<(String, Result<TableInfo, Unreadable>)>;

/// The catalogs of the built-in tables and of every location.
pub(crate) struct TableSet {
    pub locations: Vec<Location>,
    pub telemetry: Arc<Telemetry>,
    catalogs: Vec<Catalog>,
    /// The cache that all URLs share. `None` if there is no URL.
    #[cfg(feature = "remote")]
    pub range_cache: Option<Arc<RangeCache>>,
}

impl TableSet {
    /// The built-in tables alone.
    pub fn new(telemetry: Arc<Telemetry>) -> Self {
        Self {
            locations: Vec::new(),
            catalogs: vec![Catalog::new(BuiltInTables, &telemetry)],
            telemetry,
            #[cfg(feature = "remote")]
            range_cache: None,
        }
    }

    /// Lists each directory. URLs are listed when they are first needed.
    pub fn open(locations: &[Location], options: &OpenOptions) -> Result<Self, Unreadable> {
        let mut tables = Self::new(Arc::default());
        for location in locations {
            if !tables.locations.contains(location) {
                tables.add_location(location, options)?;
            }
        }
        Ok(tables)
    }

    fn add_location(
        &mut self,
        location: &Location,
        options: &OpenOptions,
    ) -> Result<(), Unreadable> {
        let catalog = match location {
            Location::Directory(path) => {
                let directory = Directory {
                    path: path.clone(),
                    mmap: options.mmap,
                };
                let catalog = Catalog::new(directory, &self.telemetry);
                catalog.refresh()?;
                catalog
            }
            #[cfg(feature = "remote")]
            Location::Url(url) => {
                let create_cache = || create_range_cache(options.remote.cache_bytes).into();
                let cache = self.range_cache.get_or_insert_with(create_cache).clone();
                let telemetry = self.telemetry.clone();
                let provider = RemoteProvider::new(url, options.remote, cache, telemetry);
                Catalog::new(provider, &self.telemetry)
            }
        };
        self.locations.push(location.clone());
        self.catalogs.push(catalog);
        Ok(())
    }

    fn iter_catalogs(&self, kind: SourceKind) -> impl Iterator<Item = &Catalog> {
        let catalogs = self.catalogs.iter();
        catalogs.filter(move |catalog| catalog.kind == kind)
    }

    pub fn has_remote_locations(&self) -> bool {
        self.iter_catalogs(SourceKind::Remote).next().is_some()
    }

    /// Lists each directory again. A failure is recorded in its catalog.
    pub fn refresh_directories(&self) {
        for catalog in self.iter_catalogs(SourceKind::Directory) {
            let _ = catalog.refresh();
        }
    }

    /// Lists each directory and each expired manifest again, and returns the first failed location.
    pub fn refresh(&self) -> Result<(), Unreadable> {
        self.refresh_directories();
        for catalog in self.iter_catalogs(SourceKind::Remote) {
            catalog.load_entries();
        }
        let mut catalogs = self.catalogs.iter();
        let failure = catalogs.find_map(|catalog| catalog.health.failure());
        failure.map_or(Ok(()), Err)
    }

    /// The first table of `kind` for the game of `position` that `accept` accepts. Whole tables
    /// precede opening tables.
    pub fn find(
        &self,
        kind: SourceKind,
        position: &Position,
        accept: impl Fn(&Source) -> bool,
    ) -> Option<Source> {
        let board = get_empty_board(position);
        let is_declared = |entry: &&Arc<TableEntry>| entry.is_declared_for(position, &board);
        let mut opening_table = None;
        for catalog in self.iter_catalogs(kind) {
            let entries = catalog.load_entries();
            // A user may rename a file in a directory, so the other files are opened too, but last.
            let other_entries = entries
                .iter()
                .filter(|entry| kind == SourceKind::Directory && !is_declared(entry));
            let candidates = entries.iter().filter(is_declared).chain(other_entries);
            for table in candidates.flat_map(|entry| entry.open()) {
                if get_empty_board(&table.index().root) != board {
                    continue;
                }
                if table.is_whole() {
                    if accept(table) {
                        return Some(table.clone());
                    }
                } else if opening_table.is_none() && accept(table) {
                    opening_table = Some(table.clone());
                }
            }
        }
        opening_table
    }

    /// Whether a whole table covers `position`, and neither it nor its location has failed.
    pub fn has_healthy_whole_table(&self, position: &Position) -> bool {
        [SourceKind::Directory, SourceKind::Remote]
            .into_iter()
            .any(|kind| {
                let accept = |table: &Source| {
                    table.covers_all_below(position) && self.is_healthy(table, kind)
                };
                self.find(kind, position, accept).is_some()
            })
    }

    fn is_healthy(&self, table: &Source, kind: SourceKind) -> bool {
        let is_entry_of_table =
            |entry: &Arc<TableEntry>| entry.opened_source().map(Source::id) == Some(table.id());
        let mut failed_catalogs = self
            .iter_catalogs(kind)
            .filter(|catalog| catalog.health.has_failed());
        !table.has_failed()
            && !failed_catalogs
                .any(|catalog| catalog.cached_entries().iter().any(is_entry_of_table))
    }

    /// Whether a built-in table exists for the board and penalty of `position`.
    pub fn has_built_in_table(&self, position: &Position) -> bool {
        let board = get_empty_board(position);
        self.iter_catalogs(SourceKind::BuiltIn).any(|catalog| {
            let entries = catalog.load_entries();
            let mut entries = entries.iter();
            entries.any(|entry| entry.is_declared_for(position, &board))
        })
    }

    /// The recorded failures of all locations and tables.
    pub fn failures(&self) -> Vec<Unreadable> {
        let mut failures = Vec::new();
        for catalog in &self.catalogs {
            let entries = catalog.cached_entries();
            failures.extend(catalog.health.failure());
            failures.extend(entries.iter().filter_map(|entry| entry.failure()));
        }
        failures
    }

    /// The recorded failure of a table that should cover `position`, or of a location whose tables are
    /// unknown.
    pub fn find_failure_for(&self, position: &Position) -> Option<Unreadable> {
        let board = get_empty_board(position);
        let should_cover = |entry: &TableEntry| match entry.opened_source() {
            Some(table) => table.covers(position),
            None => entry.is_declared_for(position, &board),
        };
        self.catalogs.iter().find_map(|catalog| {
            let entries = catalog.cached_entries();
            if entries.is_empty() {
                return catalog.health.failure();
            }
            let mut entries = entries.iter();
            entries.find_map(|entry| entry.failure().filter(|_| should_cover(entry)))
        })
    }

    /// Opens and describes the tables of `kind`.
    pub fn describe(&self, kind: SourceKind) -> TableList {
        let mut tables = Vec::new();
        for catalog in self.iter_catalogs(kind) {
            for entry in catalog.load_entries().iter() {
                let info = match entry.open() {
                    Ok(table) => entry.failure().map_or(Ok(table.into()), Err),
                    Err(failure) => Err(failure.clone()),
                };
                tables.push((get_file_name(&entry.file.path), info));
            }
        }
        tables
    }
}
