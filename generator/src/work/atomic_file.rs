//! Writes a work file that other processes see either complete or not at all.

use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::appender::Appender;
use super::directory::TEMPORARY_PREFIX;
use crate::error::Error;
use crate::file_system::WithPath;

/// A temporary file that [`Self::commit`] renames to its final path. Dropping it deletes it.
pub struct AtomicFile {
    path: PathBuf,
    appender: Appender,
    temporary_path: TempPath,
}

impl AtomicFile {
    pub fn new(path: PathBuf) -> Result<Self, Error> {
        let mut builder = tempfile::Builder::new();
        builder.prefix(TEMPORARY_PREFIX);
        // The workers and the coordinator may run as different users.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let temporary_path = builder
            .tempfile_in(path.parent().unwrap_or(Path::new(".")))
            .with_path(&path)?
            .into_temp_path();
        Ok(Self {
            path,
            appender: Appender::open(temporary_path.to_path_buf(), 0)?,
            temporary_path,
        })
    }

    pub fn append(&self, records: Vec<Vec<u8>>) -> Result<(), Error> {
        self.appender.append(records).map(drop)
    }

    /// Syncs the file and then renames it. The sync also reports the write errors that a network
    /// file system defers.
    pub fn commit(self) -> Result<(), Error> {
        self.appender.flush()?;
        self.appender.sync()?;
        drop(self.appender);
        self.temporary_path
            .persist(&self.path)
            .map_err(|failure| failure.error)
            .with_path(&self.path)
    }
}
