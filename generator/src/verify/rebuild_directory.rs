//! The temporary directory in which a full verification builds its copy of a table.
//!
//! The directory can be as large as the table, and a killed process cannot delete it. So it has a
//! visible name and a lock file, and every verification deletes those whose lock is free.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::{env, io};

use boxbase_formats::table::Table;
use tempfile::TempDir;

use crate::error::Error;
use crate::file_system::{self, WithPath};

const DIRECTORY_PREFIX: &str = "boxbase-verify-";
const LOCK_NAME: &str = "verify.lock";

/// A locked temporary directory. Dropping it deletes it.
pub struct RebuildDirectory {
    /// Declared first, because Windows and NFS cannot delete a directory with an open file.
    _lock: File,
    directory: TempDir,
}

impl RebuildDirectory {
    /// Creates the directory next to `table`, or in the system's temporary directory if the table
    /// is built in or its directory is read-only.
    pub fn create(table: &Table) -> Result<Self, Error> {
        let next_to_table =
            get_table_directory(table).and_then(|parent| Self::create_in(&parent).ok());
        match next_to_table {
            Some(directory) => Ok(directory),
            None => Self::create_in(&env::temp_dir()).with_path(&env::temp_dir()),
        }
    }

    fn create_in(parent: &Path) -> io::Result<Self> {
        let directory = TempDir::with_prefix_in(DIRECTORY_PREFIX, parent)?;
        // The file gets its name only once it is locked, so no other process sees it unlocked.
        let lock = tempfile::NamedTempFile::new_in(directory.path())?;
        lock.as_file().lock()?;
        Ok(Self {
            _lock: lock.persist(directory.path().join(LOCK_NAME))?,
            directory,
        })
    }

    pub fn path(&self) -> &Path {
        self.directory.path()
    }
}

/// Deletes the directories that killed verifications left wherever one of `table` could be created.
pub fn remove_stale_directories(table: &Table) {
    for parent in get_table_directory(table)
        .into_iter()
        .chain([env::temp_dir()])
    {
        let names = file_system::list_file_names(&parent).unwrap_or_default();
        for name in names
            .iter()
            .filter(|name| name.starts_with(DIRECTORY_PREFIX))
        {
            let path = parent.join(name);
            let lock = file_system::open_for_writing(&path.join(LOCK_NAME));
            if lock.is_ok_and(|file| file.try_lock().is_ok()) {
                let _ = fs::remove_dir_all(path);
            }
        }
    }
}

/// Returns the directory of the table's file, or `None` for a table in memory.
fn get_table_directory(table: &Table) -> Option<PathBuf> {
    let path = table.path();
    path.is_file().then(|| path.with_file_name(""))
}
