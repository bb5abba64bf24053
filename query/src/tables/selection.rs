//! Finds the one local table that a user means by a path or a position, so that it can be verified.

use std::iter;
use std::path::{Path, PathBuf};

use boxbase_formats::table::{self, Table};
use boxbase_game::Position;

use super::directory::list_table_paths;
use super::location::Location;
use crate::error::Error;
use crate::source::{Source, SourceKind};
use crate::tablebase::Tablebase;

impl Tablebase {
    fn iter_directories(&self) -> impl Iterator<Item = &Path> {
        self.locations().iter().filter_map(Location::as_directory)
    }

    /// The path of every table file in every directory, readable or not.
    ///
    /// # Errors
    /// If a directory exists but cannot be listed.
    pub fn table_paths(&self) -> Result<Vec<PathBuf>, Error> {
        let mut paths = Vec::new();
        for directory in self.iter_directories() {
            paths.extend(list_table_paths(directory)?);
        }
        Ok(paths)
    }

    /// Opens the table at `path`. If there is no such file, this opens the table of that name in the
    /// first directory that has one, or else the built-in table of that name.
    ///
    /// # Errors
    /// If there is no such table, or it cannot be read.
    pub fn open_table_at(&self, path: &Path) -> Result<Table, table::Error> {
        let paths_in_directories = self.iter_directories().map(|parent| parent.join(path));
        let mut candidates = iter::once(path.to_owned()).chain(paths_in_directories);
        if let Some(existing_path) = candidates.find(|candidate| candidate.exists()) {
            return Table::open(&existing_path);
        }
        match boxbase_data::TABLES.iter().find(|table| path == table.name) {
            Some(built_in) => Table::from_bytes(path, built_in.bytes),
            None => Table::open(path),
        }
    }

    /// The first table in a directory that has the value of `position`, or else a built-in one.
    ///
    /// # Errors
    /// If no table in a directory has the value, and one that is named for this board cannot be opened.
    pub fn find_table_covering(&self, position: &Position) -> Result<Option<Source>, Error> {
        let find = |kind| {
            self.tables
                .find(kind, position, |table| table.covers(position))
        };
        if let Some(table) = find(SourceKind::Directory) {
            return Ok(Some(table));
        }
        match self.tables.find_failure_for(position) {
            Some(failure) => Err(failure.into()),
            None => Ok(find(SourceKind::BuiltIn)),
        }
    }
}
