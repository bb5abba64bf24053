//! Bounds the total memory that request and response bodies occupy.

use std::io;
use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::error::Error;

/// A number of bytes that all requests share.
#[derive(Clone)]
pub struct ByteBudget(Arc<Semaphore>);

/// Bytes reserved from a [`ByteBudget`]. Dropping the permit releases them.
pub struct BytePermit(OwnedSemaphorePermit);

impl ByteBudget {
    pub fn new(byte_count: usize) -> Self {
        Self(Semaphore::new(byte_count).into())
    }

    /// Fails with a `busy` error if fewer than `byte_count` bytes are available.
    pub fn reserve(&self, byte_count: usize) -> Result<BytePermit, Error> {
        u32::try_from(byte_count)
            .ok()
            .and_then(|count| self.0.clone().try_acquire_many_owned(count).ok())
            .map(BytePermit)
            .ok_or_else(Self::create_exhausted_error)
    }

    pub fn available_bytes(&self) -> usize {
        self.0.available_permits()
    }

    pub fn create_buffer(&self) -> Result<Buffer, Error> {
        Ok(Buffer {
            bytes: Vec::new(),
            permit: self.reserve(0)?,
            budget: self.clone(),
        })
    }

    pub fn create_exhausted_error() -> Error {
        Error::from_overload("large requests")
    }
}

/// A growable byte buffer whose length is reserved from a [`ByteBudget`].
pub struct Buffer {
    bytes: Vec<u8>,
    permit: BytePermit,
    budget: ByteBudget,
}

impl Buffer {
    pub fn append(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.permit.0.merge(self.budget.reserve(bytes.len())?.0);
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }
}

impl AsRef<[u8]> for Buffer {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

/// Writing fails only when the budget is exhausted.
impl io::Write for Buffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.append(bytes).map_err(io::Error::other)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
