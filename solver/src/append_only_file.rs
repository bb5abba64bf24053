//! A file that threads append to and read from concurrently.

use std::fs::File;
use std::io;
use std::ops::Range;

use parking_lot::Mutex;

/// A file that only grows. Appends are serialized, and positioned reads need no lock.
pub struct AppendOnlyFile {
    /// The underlying file, for positioned reads.
    pub file: File,
    /// The length in bytes. It is locked during a write, so that the file has no gaps.
    length: Mutex<u64>,
}

impl AppendOnlyFile {
    /// Wraps `file`, and appends after its current content.
    pub fn new(file: File) -> io::Result<Self> {
        Ok(Self {
            length: file.metadata()?.len().into(),
            file,
        })
    }

    /// The length of the file in bytes.
    pub fn length(&self) -> u64 {
        *self.length.lock()
    }

    /// Appends `bytes`, and returns their byte range in the file.
    pub fn append(&self, bytes: &[u8]) -> io::Result<Range<u64>> {
        let mut length = self.length.lock();
        let start = *length;
        self.write_at(start, bytes)?;
        *length += bytes.len() as u64;
        Ok(start..*length)
    }

    #[cfg(unix)]
    fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        std::os::unix::fs::FileExt::write_all_at(&self.file, bytes, offset)
    }

    /// Writes at an explicit offset, since on Windows every read moves the file's cursor.
    #[cfg(windows)]
    fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let mut written = 0;
        while written < bytes.len() {
            match std::os::windows::fs::FileExt::seek_write(
                &self.file,
                &bytes[written..],
                offset + written as u64,
            )? {
                0 => return Err(io::ErrorKind::WriteZero.into()),
                length => written += length,
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use boxbase_formats::table::Storage;

    use super::AppendOnlyFile;

    #[test]
    fn concurrent_reads_do_not_displace_appends() {
        let file = &AppendOnlyFile::new(tempfile::tempfile().unwrap()).unwrap();
        let append_and_read = move |numbers: std::ops::Range<u32>| {
            for bytes in numbers.map(u32::to_le_bytes) {
                let range = file.append(&bytes).unwrap();
                let mut actual = [0; 4];
                Storage::read_bytes(&file.file, range.start, &mut actual).unwrap();
                assert_eq!(actual, bytes);
            }
        };
        thread::scope(|scope| {
            for first in (0..40_000).step_by(10_000) {
                scope.spawn(move || append_and_read(first..first + 10_000));
            }
        });
        assert_eq!(file.length(), 160_000);
    }
}
