//! Writes output files atomically, and stages their parts on the same file system.

use std::fs::{self, File};
use std::io;
use std::path::{self, Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

/// Whether `path` is a device or pipe, which is written in place and cannot seek.
pub(crate) fn is_stream(path: &Path) -> bool {
    path.exists() && !path.is_file()
}

/// Returns the absolute path of the file that a write to `path` replaces, following symbolic links.
pub(crate) fn resolve_path(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path).or_else(|_| path::absolute(path))
}

/// Calls `write` with a temporary file, which replaces `path` only if `write` succeeds. On Linux the temporary file
/// has no name, so it disappears however the process ends.
pub(crate) fn write_atomically<E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&File) -> Result<(), E>,
) -> Result<(), E> {
    if is_stream(path) {
        return write(&File::create(path)?);
    }
    let file = AtomicWriteFile::open(resolve_path(path)?)?;
    write(file.as_file())?;
    Ok(file.commit()?)
}

/// Creates an unnamed file in the directory of `output_path`, or in the current directory if the output is a stream.
/// The system's temporary directory may be backed by memory, so it serves only if the current one is read-only.
pub(crate) fn create_staging_file(output_path: Option<&Path>) -> io::Result<File> {
    match output_path.filter(|path| !is_stream(path)) {
        Some(path) => tempfile::tempfile_in(resolve_path(path)?.with_file_name("")),
        None => tempfile::tempfile_in(".").or_else(|_| tempfile::tempfile()),
    }
}
