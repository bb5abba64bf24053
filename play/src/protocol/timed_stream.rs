//! A TCP stream whose reads and writes share one deadline.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// A stream whose reads and writes fail after a deadline. A socket's own timeout restarts with every byte, so
/// it never expires for a peer that sends slowly.
pub(super) struct TimedStream {
    stream: Arc<TcpStream>,
    deadline: Option<Instant>,
}

impl TimedStream {
    /// Wraps `stream`, with a deadline of `timeout` from now.
    pub fn new(stream: Arc<TcpStream>, timeout: Duration) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        Ok(Self {
            stream,
            deadline: Instant::now().checked_add(timeout),
        })
    }

    /// Sets the deadline to `timeout` from now. [`Duration::MAX`] disables it.
    pub fn set_timeout(&mut self, timeout: Duration) {
        self.deadline = Instant::now().checked_add(timeout);
    }

    /// In nonblocking mode, an operation that would wait fails with [`ErrorKind::WouldBlock`].
    pub fn set_nonblocking(&self, is_nonblocking: bool) -> io::Result<()> {
        self.stream.set_nonblocking(is_nonblocking)
    }

    fn compute_remaining_time(&self) -> io::Result<Option<Duration>> {
        match self
            .deadline
            .map(|deadline| deadline.saturating_duration_since(Instant::now()))
        {
            Some(Duration::ZERO) => Err(ErrorKind::WouldBlock.into()),
            remaining => Ok(remaining),
        }
    }
}

impl Read for TimedStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.stream
            .set_read_timeout(self.compute_remaining_time()?)?;
        (&*self.stream).read(buffer)
    }
}

impl Write for TimedStream {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        self.stream
            .set_write_timeout(self.compute_remaining_time()?)?;
        (&*self.stream).write(buffer)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
