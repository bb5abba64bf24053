//! File system operations, with errors that name the path.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;

use serde::Serializer;

use crate::error::Error;

/// Adds a path to an I/O error.
pub trait WithPath<T> {
    fn with_path(self, path: &Path) -> Result<T, Error>;
}

impl<T> WithPath<T> for io::Result<T> {
    fn with_path(self, path: &Path) -> Result<T, Error> {
        self.map_err(|cause| Error::File {
            path: path.into(),
            cause,
        })
    }
}

/// Lists the file names in `directory`, omitting any that are not valid Unicode. An empty path
/// means the current directory.
pub fn list_file_names(directory: &Path) -> Result<Vec<String>, Error> {
    let mut names = Vec::new();
    for entry in fs::read_dir(directory.join(".")).with_path(directory)? {
        names.extend(entry.with_path(directory)?.file_name().into_string());
    }
    Ok(names)
}

/// Returns the free bytes on the file system of `directory`, which need not exist yet.
pub fn get_available_space(directory: &Path) -> Result<u64, Error> {
    let ancestor = directory
        .ancestors()
        .find(|path| path.exists())
        .unwrap_or(Path::new("."));
    fs4::available_space(ancestor).with_path(ancestor)
}

/// Deletes a file. It is not an error if the file does not exist.
pub fn remove_file(path: &Path) -> Result<(), Error> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        result => result.with_path(path),
    }
}

/// Opens an existing file for writing, without truncating it.
pub fn open_for_writing(path: &Path) -> Result<File, Error> {
    File::options().write(true).open(path).with_path(path)
}

/// Blocks until the content of `file` is durable.
pub fn sync_file(file: &File) -> io::Result<()> {
    let result = file.sync_data();
    // On macOS, `sync_data` also flushes the drive's cache, which network file systems refuse.
    #[cfg(target_vendor = "apple")]
    if let Err(error) = &result {
        use rustix::io::Errno;
        if matches!(
            Errno::from_io_error(error),
            Some(Errno::NOTSUP | Errno::OPNOTSUPP | Errno::INVAL | Errno::NOTTY)
        ) {
            return Ok(rustix::fs::fsync(file)?);
        }
    }
    result
}

/// Blocks until the entries of `directory` are durable.
///
/// Windows, and some network and FUSE file systems, cannot sync a directory. They offer no
/// stronger guarantee than the rename itself, so their refusal is not an error.
pub fn sync_directory(directory: &Path) -> Result<(), Error> {
    use ErrorKind::{InvalidInput, Unsupported};

    if !cfg!(unix) {
        return Ok(());
    }
    match File::open(directory).and_then(|file| sync_file(&file)) {
        Err(error) if matches!(error.kind(), InvalidInput | Unsupported) => Ok(()),
        result => result.with_path(directory),
    }
}

/// Advises Linux to drop the synced pages of `file` from the page cache.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub fn evict_from_page_cache(file: &File) {
    #[cfg(target_os = "linux")]
    let _ = rustix::fs::fadvise(file, 0, None, rustix::fs::Advice::DontNeed);
}

/// Serialises a path as a string, replacing any bytes that are not valid Unicode.
pub fn serialize_path<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_refused_directory_sync_is_not_an_error() {
        // procfs refuses every sync with EINVAL, as some network file systems do for directories.
        let directory = Path::new("/proc/self");
        let refusal = File::open(directory).unwrap().sync_data().unwrap_err();
        assert_eq!(refusal.kind(), ErrorKind::InvalidInput);
        sync_directory(directory).unwrap();
    }

    #[test]
    fn syncing_a_missing_directory_is_an_error() {
        let parent = tempfile::tempdir().unwrap();
        assert!(sync_directory(&parent.path().join("missing")).is_err());
    }
}
