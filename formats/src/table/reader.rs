//! Opens a table file of either format version.

use std::fs::File;
use std::path::{Path, PathBuf};

use memmap2::Mmap;

use super::checksum::{CheckedFile, ChecksumSeed};
use super::error::{Error, Fault};
use super::header::Header;
use super::opening::reader::OpeningBody;
use super::storage::{InMemory, Storage};
use super::whole::WholeBody;
use crate::index::{Cell, Index, IndexError, Lookup};

/// An open whole table or opening table. It is probed through [`Lookup`].
///
/// Opening a table reads only its header and its last offsets. Every other section is verified
/// when it is read.
pub struct Table {
    path: PathBuf,
    storage: Box<dyn Storage>,
    size: u64,
    header: Header,
    body: Body,
}

/// The reader of the part of the file that follows the header.
pub(super) enum Body {
    Whole(Box<WholeBody>),
    Opening(Box<OpeningBody>),
}

impl Table {
    /// Opens a table for positioned reads. A later change to the file causes at worst an error.
    ///
    /// # Errors
    /// If the file cannot be read or is not a complete table.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::open_with(path, |file| Ok(Box::new(file)))
    }

    /// Opens a table through a memory map, which makes probes a little faster.
    ///
    /// Boxbase never modifies a table in place. But if another program truncates the file, as
    /// copying over it does, the next probe terminates the process.
    ///
    /// # Errors
    /// If the file cannot be read or is not a complete table.
    pub fn open_mapped(path: &Path) -> Result<Self, Error> {
        Self::open_with(path, |file| {
            // SAFETY: the map is only copied from, and each copy is verified before use, so a
            // change to the file cannot break an invariant.
            #[expect(unsafe_code)]
            let map = unsafe { Mmap::map(&file) }?;
            // Read-ahead quickly caches a small table, but only slows the probes of a large one.
            #[cfg(unix)]
            if map.len() > 1 << 30 {
                map.advise(memmap2::Advice::Random)?;
            }
            Ok(Box::new(InMemory(map)))
        })
    }

    /// Opens a table in memory, such as a `Vec<u8>` or a `&'static [u8]`, without copying it.
    /// `name` is reported as its path.
    ///
    /// # Errors
    /// If `bytes` is not a complete table.
    pub fn from_bytes(
        name: &Path,
        bytes: impl AsRef<[u8]> + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let size = bytes.as_ref().len() as u64;
        Self::from_storage(name, Box::new(InMemory(bytes)), size)
    }

    /// Opens the table of `size` bytes in `storage`. `name` is reported as its path.
    ///
    /// # Errors
    /// If `storage` cannot be read or is not a complete table.
    pub fn from_storage(name: &Path, storage: Box<dyn Storage>, size: u64) -> Result<Self, Error> {
        Self::new(name, storage, size).map_err(|fault| Error::Unreadable {
            path: name.into(),
            fault,
        })
    }

    fn open_with(
        path: &Path,
        create_storage: fn(File) -> Result<Box<dyn Storage>, Fault>,
    ) -> Result<Self, Error> {
        let open_table = || {
            // Opening a named pipe would block until it has a writer.
            if !path.metadata()?.is_file() {
                return Err(Fault::BadMagic);
            }
            let file = File::open(path)?;
            let size = file.metadata()?.len();
            Self::new(path, create_storage(file)?, size)
        };
        open_table().map_err(|fault| Error::Unreadable {
            path: path.into(),
            fault,
        })
    }

    fn new(path: &Path, storage: Box<dyn Storage>, size: u64) -> Result<Self, Fault> {
        let header = Header::read(&*storage)?;
        let file = CheckedFile {
            storage: &*storage,
            checksum_seed: header.checksum_seed,
        };
        let body = match &header.opening {
            None => Body::Whole(Box::new(WholeBody::new(file, size, &header)?)),
            Some(fields) => Body::Opening(Box::new(OpeningBody::new(
                file,
                size,
                &header.index,
                fields,
            )?)),
        };
        Ok(Self {
            path: path.into(),
            storage,
            size,
            header,
            body,
        })
    }

    /// The path of the file, or the name that was given for other storage.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The size of the file in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Verifies every checksum of the file, on the current rayon pool.
    ///
    /// # Errors
    /// Reports the first damaged section.
    pub fn check(&self) -> Result<(), Error> {
        let result = match &self.body {
            Body::Whole(body) => body.verify_checksums(self.file(), self.index()),
            Body::Opening(body) => body.verify_checksums(self.file()),
        };
        result.map_err(|fault| self.make_error(fault))
    }

    /// Fills `buffer` with the bytes of the file from `offset` on, without verifying them.
    ///
    /// # Errors
    /// If the read fails or passes the end of the file.
    pub fn read_bytes(&self, offset: u64, buffer: &mut [u8]) -> Result<(), Error> {
        self.storage
            .read_bytes(offset, buffer)
            .map_err(|cause| self.make_error(cause.into()))
    }

    /// The parsed header.
    #[doc(hidden)]
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The seed of the table's checksums. Tables with equal seeds have equal indexes.
    #[doc(hidden)]
    pub fn checksum_seed(&self) -> ChecksumSeed {
        self.header.checksum_seed
    }

    /// Reads the record of `strip` without verifying it. Returns `None` for an opening table, which
    /// has no strip records.
    #[doc(hidden)]
    pub fn read_strip_record(&self, strip: usize) -> Result<Option<Vec<u8>>, Error> {
        let Body::Whole(body) = &self.body else {
            return Ok(None);
        };
        body.read_strip_record(self.file(), strip)
            .map(Some)
            .map_err(|fault| self.make_error(fault))
    }

    pub(super) fn body(&self) -> &Body {
        &self.body
    }

    pub(super) fn file(&self) -> CheckedFile<'_> {
        CheckedFile {
            storage: &*self.storage,
            checksum_seed: self.header.checksum_seed,
        }
    }

    /// Adds the table's path to `fault`.
    pub(super) fn make_error(&self, fault: Fault) -> Error {
        Error::Unreadable {
            path: self.path.clone(),
            fault,
        }
    }
}

impl Lookup for Table {
    type Error = Error;

    fn index(&self) -> &Index {
        &self.header.index
    }

    fn read_slot(&self, half: usize, rank: usize) -> Result<usize, Error> {
        let result = match &self.body {
            Body::Whole(body) => body.read_slot(self.file(), half, rank),
            Body::Opening(body) => body.read_slot(self.file(), self.index(), half, rank),
        };
        result.map_err(|fault| self.make_error(fault))
    }

    fn read_cells(&self, cells: impl Iterator<Item = Cell>) -> Result<Vec<u8>, Error> {
        let result = match &self.body {
            Body::Whole(body) => body.read_cells(self.file(), cells),
            Body::Opening(body) => body.read_cells(self.file(), self.index(), cells),
        };
        result.map_err(|fault| self.make_error(fault))
    }

    fn make_index_error(&self, cause: IndexError) -> Error {
        self.make_error(cause.into())
    }
}
