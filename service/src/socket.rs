//! Detects a client that disconnects while its response is being computed.
//!
//! A closed connection and a half-closed one both look like the end of the input. They differ only after
//! a write, to which a closed peer responds with a TCP reset. Every HTTP response starts with `H`, so that
//! byte can be sent early as a probe.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite, Interest, ReadBuf};
use tokio::net::TcpStream;

/// Interval between two checks for a disconnect.
const CHECK_INTERVAL: Duration = Duration::from_millis(50);

/// A TCP stream that can be checked for a disconnect while hyper uses it. Clones share the stream.
#[derive(Clone)]
pub struct Socket(Arc<Mutex<State>>);

struct State {
    stream: TcpStream,
    /// Whether all earlier responses have been sent, so that the next byte starts a response.
    is_flushed: bool,
    /// Whether the first byte of the next response has been sent as a probe.
    is_probe_sent: bool,
}

impl Socket {
    pub fn new(stream: TcpStream) -> Self {
        Self(
            Mutex::new(State {
                stream,
                is_flushed: true,
                is_probe_sent: false,
            })
            .into(),
        )
    }

    /// Completes when the client has disconnected. Drop the future before a response is written.
    pub async fn wait_for_disconnect(&self) -> io::Error {
        loop {
            tokio::time::sleep(CHECK_INTERVAL).await;
            if let Err(error) = self.0.lock().check_connection() {
                return error;
            }
        }
    }
}

impl State {
    fn check_connection(&mut self) -> io::Result<()> {
        let readiness = self
            .stream
            .ready(Interest::READABLE)
            .now_or_never()
            .transpose()?;
        if readiness.is_some_and(|ready| ready.is_read_closed())
            && self.is_flushed
            && !self.is_probe_sent
        {
            self.is_probe_sent = match self.stream.try_write(b"H") {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => false,
                written => written? == 1,
            };
        }
        // Windows reports a reset only to the next call that sends or receives.
        match self.stream.try_write(&[]) {
            Err(error) if error.kind() != io::ErrorKind::WouldBlock => Err(error),
            _ => self.stream.take_error()?.map_or(Ok(()), Err),
        }
    }
}

impl AsyncRead for Socket {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0.lock().stream).poll_read(context, buffer)
    }
}

impl AsyncWrite for Socket {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        context: &mut Context,
        slices: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        let mut state = self.0.lock();
        state.is_flushed = false;
        if std::mem::take(&mut state.is_probe_sent) {
            return Poll::Ready(Ok(1));
        }
        Pin::new(&mut state.stream).poll_write_vectored(context, slices)
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    /// A TCP stream has no user-space buffer to flush.
    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        self.0.lock().is_flushed = true;
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0.lock().stream).poll_shutdown(context)
    }
}
