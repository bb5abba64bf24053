//! Provides the table files of a directory.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use boxbase_formats::table::{self, Table};

use super::provider::{ListingLifetime, TableFile, TableProvider};
use crate::error::{Unreadable, get_file_name};
use crate::source::{SourceKind, Store};

/// The directory in which this platform keeps a user's application data.
pub(crate) fn get_data_directory() -> PathBuf {
    let read_variable = |name| {
        env::var_os(name)
            .map(PathBuf::from)
            .filter(|path| path.is_absolute())
    };
    let (configured_path, path_in_home) = match env::consts::OS {
        "windows" => (read_variable("APPDATA"), "AppData/Roaming"),
        "macos" => (None, "Library/Application Support"),
        _ => (read_variable("XDG_DATA_HOME"), ".local/share"),
    };
    configured_path.unwrap_or_else(|| env::home_dir().unwrap_or_default().join(path_in_home))
}

/// Whether `path` has the name of a table. Hidden files do not: macOS stores metadata in
/// `._NAME.bbt` on foreign file systems, and copy tools use hidden temporary files.
pub(crate) fn has_table_name(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    extension.eq_ignore_ascii_case(table::EXTENSION) && !get_file_name(path).starts_with('.')
}

/// The paths of the tables in `directory`, sorted by stem so that the table of an empty board precedes
/// the other tables of that board. A directory that does not exist has none.
pub(crate) fn list_table_paths(directory: &Path) -> Result<Vec<PathBuf>, Unreadable> {
    let paths: io::Result<Vec<_>> = match fs::read_dir(directory) {
        Ok(entries) => entries.map(|entry| Ok(entry?.path())).collect(),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        Err(error) => Err(error),
    };
    let mut paths = paths.map_err(|error| Unreadable::new(directory, error))?;
    paths.retain(|path| has_table_name(path));
    paths.sort_by(|left, right| left.file_stem().cmp(&right.file_stem()));
    Ok(paths)
}

pub(super) struct Directory {
    pub path: PathBuf,
    pub mmap: bool,
}

impl TableProvider for Directory {
    fn kind(&self) -> SourceKind {
        SourceKind::Directory
    }

    fn listing_lifetime(&self) -> ListingLifetime {
        ListingLifetime::from_duration(Duration::from_secs(1))
    }

    fn list_tables(&self) -> Result<Vec<TableFile>, Unreadable> {
        let paths = list_table_paths(&self.path)?;
        Ok(paths.into_iter().map(read_metadata).collect())
    }

    fn open_table(&self, file: &TableFile) -> Result<Store, table::Error> {
        let table = if self.mmap {
            Table::open_mapped(&file.path)
        } else {
            Table::open(&file.path)
        };
        table.map(Store::Table)
    }
}

/// Describes the file at `path`. If its metadata is unreadable, opening it will give the error.
fn read_metadata(path: PathBuf) -> TableFile {
    let mut file = TableFile::default();
    if let Ok(metadata) = path.metadata() {
        file.size = metadata.len();
        file.modified = metadata.modified().ok();
        file.created = metadata.created().ok();
    }
    TableFile { path, ..file }
}
