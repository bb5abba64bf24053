//! Serves Boxbase's player over the websocket protocol.

use std::error::Error;
use std::io;
use std::net::TcpListener;
use std::thread;
use std::time::Duration;

use boxbase_game::Game;
use crossbeam_channel::{Receiver, Sender};
use rayon::{ThreadPool, ThreadPoolBuilder};
use tungstenite::Message;
use tungstenite::handshake::server::{ErrorResponse, Request, Response};
use tungstenite::http::{StatusCode, Uri, header};

use super::clients::{Client, Clients};
use super::keep_alive::KeepAliveSocket;
use super::messages::{self, FromAgent};
use super::origin::OriginPolicy;
use super::served_games::{ServedGame, ServedGames};
use super::timed_stream::TimedStream;
use crate::bot::{Bot, Decision};

/// The timeout for the handshake and for writing a reply.
const IO_TIMEOUT: Duration = Duration::from_secs(10);
/// The number of moves that are searched concurrently with the full budget.
const POOL_COUNT: usize = 4;
/// The search time for a move that has a time limit and finds no free pool.
const FALLBACK_TIME_LIMIT: Duration = Duration::from_millis(20);

/// A server that plays against every client of the course agents' websocket protocol.
pub struct WebsocketServer {
    bot: Bot,
    origin_policy: OriginPolicy,
    /// The idle thread pools. Each search gets its own, because searches on one pool would wait for each
    /// other's solves.
    pool_receiver: Receiver<ThreadPool>,
    pool_sender: Sender<ThreadPool>,
}

impl WebsocketServer {
    /// Creates a server. Each game uses a variant of `bot`, so the bot's seed reproduces all of them.
    ///
    /// A web page may connect if an [`OriginPolicy`] of `origins` allows it. A client that sends no `Origin`
    /// header always may.
    ///
    /// # Errors
    /// If threads cannot be started.
    pub fn new(bot: Bot, origins: Vec<String>) -> io::Result<Self> {
        let (pool_sender, pool_receiver) = crossbeam_channel::bounded(POOL_COUNT);
        for _ in 0..POOL_COUNT {
            pool_sender
                .send(build_pool(rayon::current_num_threads())?)
                .ok();
        }
        Ok(Self {
            bot,
            origin_policy: OriginPolicy::new(origins),
            pool_receiver,
            pool_sender,
        })
    }

    /// Serves until the process ends.
    pub fn serve(&self, listener: &TcpListener) {
        let mut clients = Clients::default();
        thread::scope(|scope| {
            for (number, stream) in (0..).zip(listener.incoming().flatten()) {
                let client = clients.admit(stream);
                // An error on one connection does not affect the others.
                let handle_connection =
                    move || drop(self.handle_connection(&client, &self.bot.derive_variant(number)));
                thread::Builder::new()
                    .spawn_scoped(scope, handle_connection)
                    .ok();
            }
        });
    }

    fn handle_connection(&self, client: &Client, bot: &Bot) -> Result<(), Box<dyn Error>> {
        let is_local = client.stream.local_addr()?.ip().is_loopback();
        let check_origin = |request: &Request, response: Response| {
            if self.is_request_allowed(request, is_local) {
                Ok(response)
            } else {
                Err(build_forbidden_response())
            }
        };
        let stream = TimedStream::new(client.stream.clone(), IO_TIMEOUT)?;
        let accepted =
            tungstenite::accept_hdr_with_config(stream, check_origin, messages::build_config());
        let socket = KeepAliveSocket::new(accepted.map_err(|error| error.to_string())?)?;
        let mut games = ServedGames::default();
        loop {
            let message = socket.receive(Duration::MAX)?;
            if message.is_close() {
                // Flushing sends the close frame that acknowledges the client's.
                return Ok(socket.send([], IO_TIMEOUT)?);
            }
            let turn = games.handle_message(&message.into_data());
            client.record_activity(true);
            let reply = turn.and_then(|game| game.map(|game| self.play(game, bot)).transpose());
            client.record_activity(!games.is_empty());
            if let Some(reply) = reply.unwrap_or_else(|error| {
                Some(FromAgent::Error {
                    error: error.to_string(),
                })
            }) {
                socket.send([Message::text(serde_json::to_string(&reply)?)], IO_TIMEOUT)?;
            }
        }
    }

    /// Whether the origin of the handshake `request`, if any, is allowed. `is_local` is whether the
    /// connection is over loopback.
    fn is_request_allowed(&self, request: &Request, is_local: bool) -> bool {
        let get_header = |name| {
            request
                .headers()
                .get(name)
                .map(|value| value.to_str().unwrap_or_default())
        };
        let Some(origin) = get_header(header::ORIGIN) else {
            return true;
        };
        // Some client libraries send the server's own address as the origin. Over loopback, so does a page that uses DNS
        // rebinding, so that case is refused.
        let authority = origin
            .parse::<Uri>()
            .ok()
            .and_then(|uri| uri.into_parts().authority);
        let is_own_address =
            authority.is_some_and(|authority| Some(authority.as_str()) == get_header(header::HOST));
        self.origin_policy.is_allowed(origin) || !is_local && is_own_address
    }

    fn play(&self, game: &ServedGame, bot: &Bot) -> Result<FromAgent, Box<dyn Error>> {
        let decision = self.decide(game, bot.derive_variant(game.number))?;
        let line = decision.line.ok_or("the game is over")?;
        Ok(FromAgent::Action {
            line: game.position.board().locate_line(line).into(),
            exact: decision.exact,
        })
    }

    fn decide(&self, served: &ServedGame, mut bot: Bot) -> Result<Decision, Box<dyn Error>> {
        let game = Game::from_standing(served.position, served.standing)?;
        if let Some(decision) = bot.look_up(&game) {
            return Ok(decision);
        }
        let pool = match served.time_limit {
            None => self.pool_receiver.recv()?,
            Some(limit) => {
                let Ok(pool) = self.pool_receiver.recv_timeout(limit / 8) else {
                    return Ok(build_pool(1)?.install(|| {
                        bot.with_time_limit(FALLBACK_TIME_LIMIT.min(limit / 2))
                            .decide(&game)
                    })?);
                };
                // The last eighth of the limit is reserved for sending the reply.
                bot = bot.with_time_limit(limit / 4 * 3);
                pool
            }
        };
        let decision = pool.install(|| bot.decide(&game));
        self.pool_sender.send(pool).ok();
        Ok(decision?)
    }
}

fn build_pool(threads: usize) -> io::Result<ThreadPool> {
    ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()
        .map_err(io::Error::other)
}

fn build_forbidden_response() -> ErrorResponse {
    let mut response = ErrorResponse::new(Some("pages from this origin may not connect".into()));
    *response.status_mut() = StatusCode::FORBIDDEN;
    response
}
