//! A websocket that answers pings even while its owner is not reading from it.
//!
//! A peer such as Python's `websockets` closes the connection if a ping goes unanswered, and either side of a game
//! may spend minutes on a move. While the owner is not using the socket, a background thread therefore polls it,
//! which sends the pongs, and queues all other messages for the owner.

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use tungstenite::{Error, Message, WebSocket};

use super::timed_stream::TimedStream;

/// The time between two polls, which is the longest delay of a pong. It is also the timeout of one poll.
const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// Polling pauses once the queued messages take this many bytes.
const MAX_QUEUED_BYTES: usize = 256 << 10;

pub(super) struct KeepAliveSocket(Arc<Mutex<State>>);

struct State {
    socket: WebSocket<TimedStream>,
    /// What polling has received, except pings and pongs. An error is always the last item.
    queue: VecDeque<Result<Message, Error>>,
}

impl KeepAliveSocket {
    /// Starts the polling thread, which exits after the socket is dropped.
    pub fn new(socket: WebSocket<TimedStream>) -> io::Result<Self> {
        let state = Arc::new(Mutex::new(State {
            socket,
            queue: VecDeque::new(),
        }));
        let weak_state = Arc::downgrade(&state);
        thread::Builder::new().spawn(move || poll_until_dropped(&weak_state))?;
        Ok(Self(state))
    }

    /// Returns the next text, binary or close message. [`Duration::MAX`] waits indefinitely.
    pub fn receive(&self, timeout: Duration) -> Result<Message, Error> {
        let mut state = self.0.lock();
        state.socket.get_mut().set_timeout(timeout);
        state
            .queue
            .pop_front()
            .unwrap_or_else(|| state.read_message())
    }

    /// Sends `messages`, all within `timeout`.
    pub fn send(
        &self,
        messages: impl IntoIterator<Item = Message>,
        timeout: Duration,
    ) -> Result<(), Error> {
        let socket = &mut self.0.lock().socket;
        socket.get_mut().set_timeout(timeout);
        for message in messages {
            socket.write(message)?;
        }
        socket.flush()
    }
}

fn poll_until_dropped(state: &Weak<Mutex<State>>) {
    loop {
        thread::sleep(POLL_INTERVAL);
        let Some(state) = state.upgrade() else {
            return;
        };
        // If the owner holds the lock, it is either writing or reading, and reading answers pings.
        if let Some(mut state) = state.try_lock()
            && let Err(error) = state.poll()
        {
            state.queue.push_back(Err(error));
            return;
        }
    }
}

impl State {
    fn read_message(&mut self) -> Result<Message, Error> {
        loop {
            match self.socket.read()? {
                Message::Ping(_) | Message::Pong(_) => {}
                message => return Ok(message),
            }
        }
    }

    /// Queues the messages that have arrived, without blocking.
    fn poll(&mut self) -> Result<(), Error> {
        self.socket.get_mut().set_timeout(POLL_INTERVAL);
        self.socket.get_ref().set_nonblocking(true)?;
        let result = self.fill_queue();
        self.socket.get_ref().set_nonblocking(false)?;
        match result {
            Err(Error::Io(error)) if error.kind() == ErrorKind::WouldBlock => Ok(()),
            result => result,
        }
    }

    fn fill_queue(&mut self) -> Result<(), Error> {
        let count_bytes = |message: &Message| size_of::<Result<Message, Error>>() + message.len();
        let mut queued_bytes: usize = self.queue.iter().flatten().map(count_bytes).sum();
        while queued_bytes < MAX_QUEUED_BYTES {
            let message = self.read_message()?;
            queued_bytes += count_bytes(&message);
            self.queue.push_back(Ok(message));
        }
        Ok(())
    }
}
