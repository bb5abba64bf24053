//! The client side of the websocket protocol: connects to a course agent and queries it.

use std::cmp::Ordering;
use std::io::{self, ErrorKind};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use boxbase_game::{Game, Line, Player, Standing};
use boxbase_notation::sanitize_text;
use tungstenite::Message;
use tungstenite::client::IntoClientRequest;

use super::keep_alive::KeepAliveSocket;
use super::messages::{self, FromAgent, Location, MoveMessage, ToAgent};
use super::timed_stream::TimedStream;
use crate::agent::{Agent, Fault};
use crate::error::Error;
use crate::full_game::build_full_game;
use crate::reply::{Choice, Reply};

/// An agent that speaks the course agents' websocket protocol, which supports only full games.
///
/// To query a position, the client replays a game that leads to it. The agent receives every move and the
/// true score, but `nextplayer` is its seat only when a move is requested.
pub struct WebsocketAgent {
    url: String,
    timeout: Duration,
    time_limit: Duration,
    socket: Option<KeepAliveSocket>,
    /// The game in progress.
    session: Option<Session>,
    /// The identifier of the latest game. Agents keep games across connections, so it starts from the current
    /// time.
    game_number: u128,
}

impl WebsocketAgent {
    /// Connects to a `ws://` address. Each reply must arrive within `timeout`, which is also the announced
    /// time limit.
    ///
    /// # Errors
    /// If no agent answers there.
    pub fn connect(url: &str, timeout: Duration) -> Result<Self, Error> {
        let make_connect_error = |cause: String| Error::Connect {
            url: url.into(),
            cause: sanitize_text(&cause),
        };
        let socket =
            open_socket(url, timeout).map_err(|cause| make_connect_error(cause.to_string()))?;
        let game_number = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default()
            .as_nanos();
        Ok(Self {
            url: url.into(),
            timeout,
            time_limit: timeout,
            socket: Some(socket),
            session: None,
            game_number,
        })
    }

    /// Sets the time limit per move that is announced to the agent.
    #[must_use]
    pub fn with_time_limit(mut self, time_limit: Duration) -> Self {
        self.time_limit = time_limit;
        self
    }

    fn send(&self, socket: &KeepAliveSocket, messages: &[ToAgent]) -> Result<(), Fault> {
        let to_message = |message| {
            Message::text(
                serde_json::to_string(message).expect("protocol messages always serialise"),
            )
        };
        socket
            .send(messages.iter().map(to_message), self.timeout)
            .map_err(|error| self.to_fault(error))
    }

    fn receive(&self, socket: &KeepAliveSocket) -> Result<Location, Fault> {
        let start_time = Instant::now();
        loop {
            let timeout = self.timeout.saturating_sub(start_time.elapsed());
            let bytes = match socket
                .receive(timeout)
                .map_err(|error| self.to_fault(error))?
            {
                Message::Close(_) => return Err(Fault::Crashed("it closed the connection".into())),
                message => message.into_data(),
            };
            let text = String::from_utf8_lossy(&bytes);
            match serde_json::from_str(&text) {
                Ok(FromAgent::Action { line, .. }) => return Ok(line),
                Ok(FromAgent::Other) => {}
                Ok(FromAgent::Error { error }) => {
                    return Err(Fault::BadReply(format!("{error:.200}")));
                }
                Err(error) => {
                    return Err(Fault::BadReply(format!(
                        "`{text:.80}` is no action: {:.200}",
                        error.to_string()
                    )));
                }
            }
        }
    }

    fn to_fault(&self, error: tungstenite::Error) -> Fault {
        match error {
            tungstenite::Error::Io(error)
                if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) =>
            {
                Fault::Hung(format!("no reply within {:?}", self.timeout))
            }
            error => Fault::Crashed(error.to_string()),
        }
    }
}

impl Agent for WebsocketAgent {
    fn reply(&mut self, game: &Game) -> Result<Reply, Fault> {
        if game.position().penalty().size() != 0 {
            return Err(Fault::BadReply(
                "the websocket protocol cannot tell an agent about a penalty".into(),
            ));
        }
        // The session and socket are restored only after a reply, so the query after a fault uses a new
        // connection and game.
        let session = self.session.take();
        let socket = self.socket.take();
        let socket = socket.map_or_else(|| open_socket(&self.url, self.timeout), Ok);
        let socket =
            socket.map_err(|error| Fault::Crashed(format!("cannot connect again: {error}")))?;

        let full_game = build_full_game(game);
        let mut messages = Vec::new();
        let mut session = session
            .filter(|session| session.is_continued_by(&full_game))
            .unwrap_or_else(|| {
                self.game_number += 1;
                let session = Session::new(&full_game, format!("boxbase-{}", self.game_number));
                messages.push(session.build_start_message(self.time_limit));
                session
            });
        messages.extend(session.build_query_messages(&full_game));
        self.send(&socket, &messages)?;
        let choice = self.receive(&socket)?.to_line_location().map(Choice::Place);

        session.last_move = choice
            .as_ref()
            .ok()
            .and_then(|choice| choice.resolve_line(game.position()).ok());
        (self.session, self.socket) = (Some(session), Some(socket));
        Ok(Reply {
            choice: Some(choice.map_err(Fault::Illegal)?),
            standing: full_game.standing(),
            ..Reply::default()
        })
    }

    fn end_game(&mut self, game: &Game) {
        let Some(session) = self.session.take() else {
            return;
        };
        let Some(socket) = self.socket.take() else {
            return;
        };
        // A send failure is ignored: earlier replies remain valid if the agent disconnects before the end of
        // the game.
        self.socket = self
            .send(&socket, &session.into_final_messages(game))
            .ok()
            .map(|()| socket);
    }
}

impl Drop for WebsocketAgent {
    fn drop(&mut self) {
        if let Some(socket) = &self.socket {
            socket.send([Message::Close(None)], self.timeout).ok();
        }
    }
}

fn open_socket(
    url: &str,
    timeout: Duration,
) -> Result<KeepAliveSocket, Box<dyn std::error::Error>> {
    let request = url.into_client_request()?;
    let uri = request.uri();
    let host = uri
        .host()
        .filter(|_| uri.scheme_str() == Some("ws"))
        .ok_or("the address must start with ws://")?;
    let mut stream = Err(io::Error::from(ErrorKind::AddrNotAvailable));
    for address in
        (host.trim_matches(['[', ']']), uri.port_u16().unwrap_or(80)).to_socket_addrs()?
    {
        stream = stream.or_else(|_| TcpStream::connect_timeout(&address, timeout));
    }
    let stream = TimedStream::new(stream?.into(), timeout)?;
    match tungstenite::client::client_with_config(request, stream, messages::build_config()) {
        Ok((socket, _)) => Ok(KeepAliveSocket::new(socket)?),
        Err(tungstenite::HandshakeError::Interrupted(_)) => {
            Err(format!("no handshake within {timeout:?}").into())
        }
        Err(error) => Err(error.into()),
    }
}

/// Builds the messages of one game.
struct Session {
    name: String,
    /// The player that the agent is.
    agent: Player,
    /// The agent's seat. Seat 1 must answer `start`, so it is used only if the first query is the empty
    /// board.
    seat: u8,
    /// The moves that have been sent to the agent.
    sent_game: Game,
    /// The agent's last move, if it was legal.
    last_move: Option<Line>,
}

impl Session {
    /// Starts a session whose first query is the last position of `game`.
    fn new(game: &Game, name: String) -> Self {
        let seat = if game.moves().is_empty() { 1 } else { 2 };
        Self {
            name,
            agent: get_standing(game).mover,
            seat,
            sent_game: game.truncate_to(0),
            last_move: None,
        }
    }

    fn is_continued_by(&self, game: &Game) -> bool {
        let is_later = game.moves().len() > self.sent_game.moves().len()
            && game.moves().starts_with(self.sent_game.moves());
        is_later && game.start() == self.sent_game.start() && get_standing(game).mover == self.agent
    }

    fn build_start_message(&self, time_limit: Duration) -> ToAgent {
        let board = self.sent_game.board();
        let game = self.name.clone().into();
        let timelimit = Some(time_limit.as_secs_f64());
        ToAgent::Start {
            game,
            player: self.seat,
            timelimit,
            grid: [board.rows(), board.columns()],
        }
    }

    /// Builds a message for each unsent move of `game`. The last message requests the agent's move.
    fn build_query_messages(&mut self, game: &Game) -> Vec<ToAgent> {
        let new_moves = &game.moves()[self.sent_game.moves().len()..];
        new_moves
            .iter()
            .filter_map(|&line| self.build_move_message(line, new_moves.last() == Some(&line)))
            .collect()
    }

    /// Builds the messages that finish the game: the rest of `game`, the agent's last move, and all lines
    /// that are still open.
    fn into_final_messages(mut self, game: &Game) -> Vec<ToAgent> {
        let lines = game
            .moves()
            .iter()
            .copied()
            .chain(self.last_move)
            .chain(game.position().moves());
        lines
            .filter_map(|line| self.build_move_message(line, false))
            .collect()
    }

    /// Plays `line` and builds its message. Returns `None` if the line is already drawn.
    fn build_move_message(&mut self, line: Line, requests_move: bool) -> Option<ToAgent> {
        let other_seat = 3 - self.seat;
        let player = if get_standing(&self.sent_game).mover == self.agent {
            self.seat
        } else {
            other_seat
        };
        self.sent_game.play(line).ok()?;
        let first = if self.seat == 1 {
            self.agent
        } else {
            self.agent.opponent()
        };
        let score = [first, first.opponent()]
            .map(|player| get_standing(&self.sent_game).score[player.index()]);
        let nextplayer = if requests_move { self.seat } else { other_seat };
        let line = self.sent_game.board().locate_line(line).into();
        let move_message = MoveMessage {
            game: self.name.clone().into(),
            player,
            nextplayer,
            score,
            line,
            winner: None,
        };
        if !self.sent_game.position().is_over() {
            return Some(ToAgent::Action(move_message));
        }
        let winner = match score[0].cmp(&score[1]) {
            Ordering::Greater => 1,
            Ordering::Less => 2,
            Ordering::Equal => 0,
        };
        Some(ToAgent::End(MoveMessage {
            nextplayer: 0,
            winner: Some(winner),
            ..move_message
        }))
    }
}

fn get_standing(game: &Game) -> Standing {
    game.standing()
        .expect("a game from the empty board has a score")
}
