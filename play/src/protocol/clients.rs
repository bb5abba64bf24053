//! Tracks the open connections of the websocket server, and evicts one when the limit is reached.

use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, Weak};
use std::time::Instant;

use parking_lot::Mutex;

/// The maximum number of open connections.
pub(super) const MAX_CLIENTS: usize = 256;

/// The eviction priority of a client. The minimum is evicted first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Activity {
    is_playing: bool,
    last_message_time: Instant,
}

/// One connection. Dropping it frees its slot.
pub(super) struct Client {
    pub stream: Arc<TcpStream>,
    activity: Mutex<Activity>,
}

impl Client {
    /// Records that a message has arrived. `is_playing` is whether the client has an unfinished game.
    pub fn record_activity(&self, is_playing: bool) {
        *self.activity.lock() = Activity {
            is_playing,
            last_message_time: Instant::now(),
        };
    }

    fn activity(&self) -> Activity {
        *self.activity.lock()
    }
}

#[derive(Default)]
pub(super) struct Clients(Vec<Weak<Client>>);

impl Clients {
    /// Registers a connection. At [`MAX_CLIENTS`], it first closes the connection that has been idle longest,
    /// preferring one with no unfinished game.
    pub fn admit(&mut self, stream: TcpStream) -> Arc<Client> {
        let mut open_clients: Vec<_> = self.0.iter().filter_map(Weak::upgrade).collect();
        if open_clients.len() >= MAX_CLIENTS {
            open_clients.sort_by_cached_key(|client| client.activity());
            open_clients.remove(0).stream.shutdown(Shutdown::Both).ok();
        }
        let activity = Activity {
            is_playing: false,
            last_message_time: Instant::now(),
        }
        .into();
        let client = Arc::new(Client {
            stream: stream.into(),
            activity,
        });
        self.0 = open_clients
            .iter()
            .chain([&client])
            .map(Arc::downgrade)
            .collect();
        client
    }
}
