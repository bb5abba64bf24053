//! Names and locks the files of an unfinished build. Files with other names are never modified.
//!
//! ```text
//! lock               empty; locked by the one process that writes the table
//! table.partial      the header, then the strips of the stored grades in order
//! 120-180.part       a part: the strips 120..180, all of one grade, or a prefix of them
//! opening.partial    the opening table, while it is encoded from `table.partial`
//! plan               the plan, for the workers of a cluster
//! 120-180.<run ID>   a cluster task's cached result; the ID has 32 hexadecimal digits
//! .boxbase-*         a temporary file that is renamed when it is complete
//! ```

use std::fs::{self, File, TryLockError};
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use boxbase_formats::table::{Fault, Header, InMemory};

use crate::error::{Error, PathConflict};
use crate::file_system::{self, WithPath};

const DIRECTORY_EXTENSION: &str = "work";
const LOCK_NAME: &str = "lock";
const PARTIAL_TABLE_NAME: &str = "table.partial";
const OPENING_TABLE_NAME: &str = "opening.partial";
const PLAN_NAME: &str = "plan";
const PART_EXTENSION: &str = "part";
const RUN_ID_DIGITS: usize = 32;
pub const TEMPORARY_PREFIX: &str = ".boxbase-";

/// The byte range of the format version in a header (see `docs/file-format.md`).
const VERSION_FIELD: Range<usize> = 8..12;
/// The format version of `table.partial`, also in a build of an opening table.
const PARTIAL_TABLE_VERSION: u32 = 1;
/// An upper bound on the length of a header without its class maps, in bytes.
const MAX_HEADER_BYTES: u64 = 8 << 20;

/// The path of a build's work directory, which need not exist.
#[derive(Debug, Clone)]
pub struct WorkDirectory(PathBuf);

impl WorkDirectory {
    pub fn for_table(table_path: &Path) -> Self {
        Self(table_path.with_extension(DIRECTORY_EXTENSION))
    }

    /// Lists the work directories that builds have created in `tables_directory`, sorted by name.
    pub fn list_in(tables_directory: &Path) -> Vec<Self> {
        let mut names = file_system::list_file_names(tables_directory).unwrap_or_default();
        names.sort_unstable();
        names
            .iter()
            .map(|name| Self(tables_directory.join(name)))
            .filter(|directory| directory.0.extension() == Some(DIRECTORY_EXTENSION.as_ref()))
            .filter(Self::is_created_by_build)
            .collect()
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn partial_table_path(&self) -> PathBuf {
        self.0.join(PARTIAL_TABLE_NAME)
    }

    pub fn opening_table_path(&self) -> PathBuf {
        self.0.join(OPENING_TABLE_NAME)
    }

    pub fn plan_path(&self) -> PathBuf {
        self.0.join(PLAN_NAME)
    }

    pub fn get_part_path(&self, strips: &Range<usize>) -> PathBuf {
        let name = format!("{}-{}.{PART_EXTENSION}", strips.start, strips.end);
        self.0.join(name)
    }

    /// Lists the strip range in the name of each part, in ascending order.
    pub fn list_parts(&self) -> Result<Vec<Range<usize>>, Error> {
        let names = file_system::list_file_names(&self.0)?;
        let mut parts: Vec<_> = names
            .iter()
            .filter_map(|name| parse_strip_file_name(name))
            .filter(|&(_, extension)| extension == PART_EXTENSION)
            .map(|(strips, _)| strips)
            .collect();
        parts.sort_unstable_by_key(|strips| (strips.start, strips.end));
        Ok(parts)
    }

    /// Reads the header of the partial table, even if its version field is damaged.
    pub fn read_header(&self) -> Result<Header, Fault> {
        let file = File::open(self.partial_table_path())?;
        let result = Header::read(&file);
        let Err(Fault::UnsupportedVersion(_)) = result else {
            return result;
        };
        // If the checksum holds with this release's version, no newer release wrote the header.
        let mut bytes = Vec::new();
        File::open(self.partial_table_path())?
            .take(MAX_HEADER_BYTES)
            .read_to_end(&mut bytes)?;
        if let Some(field) = bytes.get_mut(VERSION_FIELD) {
            field.copy_from_slice(&PARTIAL_TABLE_VERSION.to_le_bytes());
        }
        Header::read(&InMemory(bytes)).or(result)
    }

    /// Returns the total size of the work files, in bytes.
    pub fn measure_size(&self) -> u64 {
        let names = self.list_work_files().unwrap_or_default();
        names
            .iter()
            .filter_map(|name| self.0.join(name).metadata().ok())
            .map(|metadata| metadata.len())
            .sum()
    }

    fn list_work_files(&self) -> Result<Vec<String>, Error> {
        let mut names = file_system::list_file_names(&self.0)?;
        names.retain(|name| is_work_file_name(name));
        Ok(names)
    }

    /// A build creates the empty lock file first and deletes it last.
    fn is_created_by_build(&self) -> bool {
        match self.0.join(LOCK_NAME).metadata() {
            Ok(metadata) => metadata.len() == 0,
            Err(_) => self.read_header().is_ok(),
        }
    }

    /// Creates the directory if necessary, and locks it.
    pub fn lock(&self) -> Result<DirectoryLock, Error> {
        fs::create_dir_all(&self.0).with_path(&self.0)?;
        if let Some(name) = self.list_work_files()?.pop()
            && !self.is_created_by_build()
        {
            return Err(Error::Conflict {
                path: self.0.clone(),
                conflict: PathConflict::ForeignFile(name),
            });
        }
        let path = self.0.join(LOCK_NAME);
        let file = File::options()
            .create(true)
            .append(true)
            .read(true)
            .open(&path)
            .with_path(&path)?;
        match file.try_lock() {
            // The previous holder may have deleted the file since it was opened here.
            Ok(()) if path.exists() => Ok(DirectoryLock {
                directory: self.clone(),
                file,
            }),
            Err(TryLockError::Error(cause)) => Err(Error::File { path, cause }),
            _ => Err(Error::Locked(self.0.clone())),
        }
    }
}

/// Splits a name such as `120-180.part` into its strip range and its extension.
fn parse_strip_file_name(name: &str) -> Option<(Range<usize>, &str)> {
    let (stem, extension) = name.split_once('.')?;
    let (start, end) = stem.split_once('-')?;
    let strips = start.parse().ok()?..end.parse().ok()?;
    let is_canonical = stem == format!("{}-{}", strips.start, strips.end);
    (is_canonical && strips.start < strips.end).then_some((strips, extension))
}

fn is_work_file_name(name: &str) -> bool {
    [LOCK_NAME, PARTIAL_TABLE_NAME, OPENING_TABLE_NAME, PLAN_NAME].contains(&name)
        || parse_strip_file_name(name).is_some_and(|(_, extension)| extension == PART_EXTENSION)
        || is_single_run_file_name(name)
}

/// Whether a file is of no use once the run that created it has ended.
fn is_single_run_file_name(name: &str) -> bool {
    name.starts_with(TEMPORARY_PREFIX)
        || parse_strip_file_name(name).is_some_and(|(_, extension)| {
            extension.len() == RUN_ID_DIGITS
                && extension.bytes().all(|digit| digit.is_ascii_hexdigit())
        })
}

/// The exclusive lock of a work directory. The operating system releases it if the process dies.
pub struct DirectoryLock {
    pub directory: WorkDirectory,
    file: File,
}

impl DirectoryLock {
    /// Deletes the temporary files and the cached task results of earlier runs.
    pub fn remove_stale_files(&self) -> Result<(), Error> {
        self.remove_files(is_single_run_file_name)
    }

    /// Deletes all work files, and the directory unless it holds other files.
    pub fn remove_directory(self) -> Result<(), Error> {
        // The lock file is deleted last, so that no other build starts here in the meantime.
        self.remove_files(|name| name != LOCK_NAME)?;
        file_system::remove_file(&self.directory.0.join(LOCK_NAME))?;
        // On Windows and NFS, a deleted file stays in its directory until it is closed.
        drop(self.file);
        let _ = fs::remove_dir(&self.directory.0);
        Ok(())
    }

    fn remove_files(&self, should_remove: impl Fn(&str) -> bool) -> Result<(), Error> {
        for name in self.directory.list_work_files()? {
            if should_remove(&name) {
                file_system::remove_file(&self.directory.0.join(name))?;
            }
        }
        Ok(())
    }
}
