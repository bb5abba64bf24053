//! The sources from which a table's bytes are read.

use std::fs::File;
use std::io::{self, ErrorKind};

/// Random-access bytes, such as a file or a buffer in memory.
pub trait Storage: Send + Sync {
    /// Fills `buffer` with the bytes from `offset` on. Callers verify checksums in this copy, so a
    /// concurrent change to the file cannot alter bytes that have been verified.
    ///
    /// # Errors
    /// If the read fails, or with `UnexpectedEof` if it passes the end of the storage.
    fn read_bytes(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;
}

impl Storage for File {
    #[cfg(unix)]
    fn read_bytes(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        std::os::unix::fs::FileExt::read_exact_at(self, buffer, offset)
    }

    #[cfg(windows)]
    fn read_bytes(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut filled = 0;
        while filled < buffer.len() {
            match std::os::windows::fs::FileExt::seek_read(
                self,
                &mut buffer[filled..],
                offset + filled as u64,
            )? {
                0 => return Err(ErrorKind::UnexpectedEof.into()),
                length => filled += length,
            }
        }
        Ok(())
    }
}

/// A [`Storage`] over bytes that are owned, borrowed or memory-mapped.
pub struct InMemory<T>(pub T);

impl<T: AsRef<[u8]> + Send + Sync> Storage for InMemory<T> {
    fn read_bytes(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let rest = usize::try_from(offset)
            .ok()
            .and_then(|offset| self.0.as_ref().get(offset..));
        buffer.copy_from_slice(
            rest.and_then(|rest| rest.get(..buffer.len()))
                .ok_or(ErrorKind::UnexpectedEof)?,
        );
        Ok(())
    }
}
