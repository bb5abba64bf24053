//! Names the table that a build produces, and decides what the build may overwrite.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use boxbase_formats::index::Index;
use boxbase_formats::table::{self, Fault, Header, Table};
use boxbase_game::Position;
use boxbase_solver::Device;
use serde::Serialize;

use super::options::Grades;
use crate::error::{Error, PathConflict};
use crate::file_system::{self, WithPath};
use crate::timing::TaskTimes;
use crate::work::{DirectoryLock, WorkDirectory};

/// The result of a successful build.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Built {
    /// The path of the table.
    #[serde(serialize_with = "file_system::serialize_path")]
    pub path: PathBuf,
    /// The size of the table, in bytes.
    pub bytes: u64,
    /// False if the table already existed and passed its checksums.
    pub is_new: bool,
    /// The device that ran the sweep: `cpu`, or the name of a GPU adapter.
    pub device: String,
    /// The task times of this run. They are zero for a cluster build.
    #[serde(flatten)]
    pub times: TaskTimes,
}

/// The identity of a table: its root, its stored grades and its directory.
#[derive(Debug, Clone)]
pub struct Target {
    /// A quiet position.
    pub root: Position,
    pub grades: Grades,
    pub directory: PathBuf,
}

impl Target {
    pub fn path(&self) -> PathBuf {
        let mut name = self.root.size_text();
        if !self.root.is_empty_board() {
            let root_hash = blake3::hash(self.root.to_string().as_bytes());
            name += &format!("-{:.12}", root_hash.to_hex());
        }
        if let Some(depth) = self.grades.depth() {
            name += &format!("-depth{depth}");
        }
        self.directory.join(name).with_extension(table::EXTENSION)
    }

    pub fn work_directory(&self) -> WorkDirectory {
        WorkDirectory::for_table(&self.path())
    }

    /// Whether each grade is stored, indexed by grade.
    pub fn stored_grades(&self) -> Vec<bool> {
        self.grades.list_stored(self.root.grade())
    }

    /// Returns the table if it exists and passes its checksums, and `None` if its path may be
    /// overwritten: the file is missing or empty, has a damaged header, or is a damaged table of
    /// this root. Any other file is a conflict.
    pub fn find_existing_table(&self) -> Result<Option<Built>, Error> {
        let path = self.path();
        let make_error = |conflict| Error::Conflict {
            path: path.clone(),
            conflict,
        };
        match path.symlink_metadata() {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
            Ok(metadata) if metadata.is_file() && metadata.len() == 0 => return Ok(None),
            _ if !path.metadata().with_path(&path)?.is_file() => {
                return Err(make_error(PathConflict::UnrecognizedFile(Fault::BadMagic)));
            }
            _ => {}
        }
        let index = match Header::read(&File::open(&path).with_path(&path)?) {
            Ok(header) if header.index.root == self.root => header.index,
            Ok(header) => return Err(make_error(PathConflict::OtherRoot(header.index.root))),
            Err(Fault::ChecksumMismatch(_) | Fault::Truncated) => return Ok(None),
            Err(fault) => return Err(make_error(PathConflict::UnrecognizedFile(fault))),
        };
        let bytes = match Table::open(&path).and_then(|table| table.check().map(|()| table.size()))
        {
            Ok(bytes) => bytes,
            Err(
                error @ table::Error::Unreadable {
                    fault: Fault::Io { .. },
                    ..
                },
            ) => return Err(error.into()),
            Err(_) => return Ok(None),
        };
        if let Some(conflict) = self.find_conflict(&index) {
            return Err(make_error(conflict));
        }
        Ok(Some(Built {
            path,
            bytes,
            is_new: false,
            device: Device::Cpu.to_string(),
            times: TaskTimes::default(),
        }))
    }

    /// Locks the work directory, unless it holds the work of another table.
    pub fn lock(&self) -> Result<DirectoryLock, Error> {
        let lock = self.work_directory().lock()?;
        let conflict = match lock.directory.read_header() {
            Ok(header) => self.find_conflict(&header.index),
            Err(fault @ Fault::UnsupportedVersion(_)) => {
                Some(PathConflict::UnrecognizedFile(fault))
            }
            Err(_) => None,
        };
        match conflict {
            None => Ok(lock),
            Some(conflict) => Err(Error::Conflict {
                path: lock.directory.path().into(),
                conflict,
            }),
        }
    }

    /// Deletes a work directory that no build can use: that of a finished table, which a kill just after
    /// the final rename leaves, or one with the results of a faulty GPU. A locked, conflicting or read-only directory stays.
    pub fn remove_stale_work_directory(&self) {
        if self.work_directory().path().is_dir() {
            let _ = self.lock().and_then(DirectoryLock::remove_directory);
        }
    }

    fn find_conflict(&self, index: &Index) -> Option<PathConflict> {
        if index.root != self.root {
            return Some(PathConflict::OtherRoot(index.root));
        }
        (index.stored_grades != self.stored_grades()).then(|| PathConflict::OtherGrades {
            keep_every: index.keep_every(),
            depth: index.depth(),
        })
    }

    /// Renames the complete and synced file at `work_path` to the table's path, and deletes the
    /// work directory.
    pub fn install(&self, work_path: &Path, lock: DirectoryLock) -> Result<Built, Error> {
        // A conflicting file may have appeared since the build started.
        self.find_existing_table()?;
        let path = self.path();
        fs::rename(work_path, &path).with_path(&path)?;
        file_system::sync_directory(&self.directory.join("."))?;
        lock.remove_directory()?;
        Ok(Built {
            bytes: Table::open(&path)?.size(),
            path,
            is_new: true,
            device: Device::Cpu.to_string(),
            times: TaskTimes::default(),
        })
    }
}
