//! Tests of both sides of the websocket protocol.

use std::assert_matches;
use std::collections::HashSet;
use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::ops::ControlFlow;
use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::Duration;

use boxbase_game::{Game, LineLocation};
use boxbase_play::{
    Agent, Bot, Choice, Fault, Match, OriginPolicy, WebsocketAgent, WebsocketServer,
};
use boxbase_query::{Progress, Tablebase};
use serde_json::{Value, json};
use tungstenite::client::IntoClientRequest;
use tungstenite::{Message, WebSocket};

use crate::matches::play;
use crate::{TABLEBASE, parse_game, play_first_line};

const TIMEOUT: Duration = Duration::from_secs(60);

fn spawn_server(serve: impl FnOnce(TcpListener) + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("ws://{}", listener.local_addr().unwrap());
    thread::spawn(move || serve(listener));
    url
}

fn start_perfect_agent() -> String {
    serve(Bot::new(&TABLEBASE).with_seed(0))
}

fn serve(bot: Bot) -> String {
    spawn_server(|listener| {
        WebsocketServer::new(bot, vec!["https://friend.example/".into()])
            .unwrap()
            .serve(&listener)
    })
}

/// Starts an agent that calls `handle_message` with each message and whether the agent is to move. The result
/// is `None` to drop the connection, or an optional reply.
fn start_mock_agent(
    handle_message: impl Fn(&Value, bool) -> Option<Option<Value>> + Send + 'static,
) -> String {
    spawn_server(move |listener| {
        for stream in listener.incoming() {
            let mut socket = Client(tungstenite::accept(stream.unwrap()).unwrap());
            let mut seat = json!(0);
            while let Some(message) = socket.receive() {
                let is_start = message["type"] == "start";
                seat = if is_start {
                    message["player"].clone()
                } else {
                    seat
                };
                let Some(reply) = handle_message(
                    &message,
                    if is_start {
                        seat == 1
                    } else {
                        message["nextplayer"] == seat
                    },
                ) else {
                    break;
                };
                if let Some(reply) = reply {
                    socket.send(reply);
                }
            }
        }
    })
}

struct Client(WebSocket<TcpStream>);

impl Client {
    fn connect(url: &str) -> Self {
        let stream = TcpStream::connect(url.strip_prefix("ws://").unwrap()).unwrap();
        stream.set_read_timeout(Some(TIMEOUT)).unwrap();
        stream.set_nodelay(true).unwrap();
        Self(tungstenite::client(url, stream).unwrap().0)
    }

    fn send(&mut self, message: Value) {
        self.0.send(Message::text(message.to_string())).unwrap();
    }

    fn receive(&mut self) -> Option<Value> {
        serde_json::from_slice(&self.0.read().ok()?.into_data()).ok()
    }
}

fn make_start(player: u8, grid: [u8; 2]) -> Value {
    json!({"type": "start", "player": player, "timelimit": 5, "grid": grid, "game": "one"})
}

fn make_action(row: i64, column: i64) -> Value {
    json!({"type": "action", "location": [row, column], "orientation": "h"})
}

fn connect(url: &str) -> WebsocketAgent {
    WebsocketAgent::connect(url, TIMEOUT).unwrap()
}

#[test]
fn the_player_is_optimal_in_every_position() {
    let mut agent = connect(&start_perfect_agent());
    let empty = *parse_game("3x1").position();
    for bits in 1..1 << 10 {
        let position = empty.restrict_to(
            &empty
                .moves()
                .filter(|line| bits >> line.0 & 1 == 1)
                .collect(),
        );
        let question = Game::from_position(position);
        let line = agent
            .reply(&question)
            .unwrap()
            .choice
            .unwrap()
            .resolve_line(&position)
            .unwrap();
        agent.end_game(&question);
        assert!(
            TABLEBASE.answer(&position).unwrap().best.contains(&line),
            "{position}"
        );
    }
}

#[test]
fn playing_both_seats_ends_in_the_boards_value() {
    let url = start_perfect_agent();
    for sockets in [1, 2] {
        let mut clients: Vec<_> = (0..sockets).map(|_| Client::connect(&url)).collect();
        for seat in 0..2 {
            clients[seat % sockets].send(make_start(seat as u8 + 1, [2, 3]));
        }
        let mut game = Game::new("2x3".parse().unwrap());
        while !game.position().is_over() {
            let mut message = clients[game.standing().unwrap().mover.index() % sockets]
                .receive()
                .unwrap();
            assert_eq!(message["exact"], true);
            let [row, column] = serde_json::from_value(message["location"].clone()).unwrap();
            let location = if message["orientation"] == "h" {
                LineLocation::horizontal
            } else {
                LineLocation::vertical
            }(row, column);
            game.play(game.position().board().get_line_at(location).unwrap())
                .unwrap();
            message["type"] = if game.position().is_over() {
                "end"
            } else {
                "action"
            }
            .into();
            message["game"] = "one".into();
            message["nextplayer"] = (game.standing().unwrap().mover.index() + 1).into();
            for seat in 0..2 {
                clients[seat % sockets].send(message.clone());
            }
        }
        assert_eq!(game.standing().unwrap().score, [2, 4]);
    }
}

#[test]
fn bad_messages_get_errors_and_large_boards_inexact_moves() {
    let mut client = Client::connect(&start_perfect_agent());
    let played = |game, row| json!({"type": "action", "game": game, "nextplayer": 2, "location": [row, 0], "orientation": "h"});
    client.send(make_start(2, [7, 7]));
    for (message, cause) in [
        (json!("hello"), "expected"),
        (make_start(1, [13, 1]), "1 to 12"),
        (played("two", 0), "has not started"),
        (played("one", 10), "not h(10,0)"),
        (played("one", -1), "count from 0"),
    ] {
        client.send(message);
        let reply = client.receive().unwrap();
        assert!(reply["error"].as_str().unwrap().contains(cause), "{reply}");
    }
    client.send(played("one", 0));
    assert_eq!(client.receive().unwrap()["exact"], false);
}

#[test]
fn a_query_is_a_full_game_with_true_scores() {
    let (message_sender, messages) = mpsc::channel();
    let url = start_mock_agent(move |message, is_on_turn| {
        message_sender
            .send(message.clone())
            .ok()
            .map(|()| is_on_turn.then(|| make_action(0, 0)))
    });
    let mut agent = connect(&url);
    let question = parse_game("1x1:0111");
    agent.reply(&question).unwrap();
    agent.end_game(&question);
    let messages: Vec<_> = messages.iter().take(5).collect();
    let column =
        |name: &str| Value::from_iter(messages.iter().map(|message| message[name].clone()));
    assert_eq!(
        column("type"),
        json!(["start", "action", "action", "action", "end"])
    );
    assert_eq!(column("player"), json!([2, 1, 2, 1, 2]));
    assert_eq!(column("nextplayer"), json!([null, 1, 1, 2, 0]));
    assert_eq!(
        [
            &messages[0]["grid"],
            &messages[4]["score"],
            &messages[4]["winner"]
        ],
        [&json!([1, 1]), &json!([0, 1]), &json!(2)]
    );
}

#[test]
fn faults_are_reported() {
    let fault = |url: String, timeout| {
        let question = parse_game("1x2/3");
        let reply = WebsocketAgent::connect(&url, timeout)
            .unwrap()
            .reply(&question);
        reply
            .and_then(|reply| Ok(reply.choice.unwrap().resolve_line(question.position())?))
            .unwrap_err()
            .to_string()
    };
    let replying = |reply: Value| {
        start_mock_agent(move |_, is_on_turn| Some(is_on_turn.then(|| reply.clone())))
    };
    assert!(fault(replying(make_action(10, 10)), TIMEOUT).starts_with("illegal move"));
    assert!(fault(replying(make_action(-1, 0)), TIMEOUT).starts_with("illegal move"));
    assert!(fault(replying(json!({"type": "action"})), TIMEOUT).starts_with("bad reply"));
    assert_eq!(
        fault(
            replying(json!({"type": "error", "error": "\x1b[2J"})),
            TIMEOUT
        ),
        "bad reply:  [2J"
    );
    assert!(
        fault(
            start_mock_agent(|_, is_on_turn| (!is_on_turn).then_some(None)),
            TIMEOUT
        )
        .starts_with("crashed")
    );
    assert!(fault(start_mock_agent(|_, _| Some(None)), Duration::from_secs(1)).starts_with("hung"));
}

#[test]
fn a_slowly_sent_frame_times_out() {
    let url = spawn_server(|listener| {
        let mut socket = tungstenite::accept(listener.accept().unwrap().0).unwrap();
        // The head of a text frame of 60,000 bytes.
        socket
            .get_mut()
            .write_all(&[0x81, 126, 0xea, 0x60])
            .unwrap();
        while socket.get_mut().write_all(b" ").is_ok() {
            thread::sleep(Duration::from_millis(20));
        }
    });
    let reply = WebsocketAgent::connect(&url, Duration::from_secs(1))
        .unwrap()
        .reply(&parse_game("1x1"));
    assert_matches!(reply, Err(Fault::Hung(_)));
}

#[test]
fn games_vary_and_a_seed_reproduces_the_series() {
    let series = || {
        let url = start_perfect_agent();
        let six_games = Match {
            opening_lines: 0,
            ..Match::new(parse_game("3x3"), 6)
        };
        let on_two_connections =
            (0..2).flat_map(|_| play(&six_games, connect(&url), play_first_line).games);
        on_two_connections
            .map(|game| game.to_string())
            .collect::<Vec<_>>()
    };
    assert_eq!(series(), series());
    assert_eq!(series().iter().collect::<HashSet<_>>().len(), 12);
}

#[test]
fn a_match_is_sent_as_full_games_with_its_time_limit() {
    let (message_sender, messages) = mpsc::channel();
    let open = Mutex::new(Vec::new());
    let url =
        start_mock_agent(move |message, is_on_turn| {
            let mut open = open.lock().unwrap();
            if message["type"] == "start" {
                let board = parse_game("2x2").board();
                let named = |at: LineLocation| json!([[at.row, at.column], &at.to_string()[..1]]);
                *open = board
                    .lines()
                    .iter()
                    .map(|line| named(board.locate_line(line)))
                    .collect();
            }
            open.retain(|line| *line != json!([message["location"], message["orientation"]]));
            message_sender.send(message.clone()).ok()?;
            Some(is_on_turn.then(
                || json!({"type": "action", "location": open[0][0], "orientation": open[0][1]}),
            ))
        });
    for start in ["2x2", "2x2-icelandic"] {
        let series = Match {
            time_limit: Some(Duration::from_secs(30)),
            ..Match::new(parse_game(start), 2)
        };
        let mut agent = series
            .create_agent(&TABLEBASE, &url, &Default::default(), 0)
            .unwrap();
        let report = series
            .play(&TABLEBASE, [&mut *agent, &mut play_first_line], |_| ())
            .unwrap();
        assert_eq!(report.games[0], report.games[1]);
        assert!(report.games[0].position().is_over(), "{report}");
        for summary in &report.summaries {
            let received: Vec<_> = messages.iter().take(13).collect();
            assert_eq!(
                [&received[0]["timelimit"], &received[12]["type"]],
                [&json!(30.0), &json!("end")]
            );
            assert_eq!(
                received[12]["score"][1],
                summary.final_score.0[summary.seat.index()]
            );
        }
    }
}

#[test]
fn only_pages_of_this_machine_and_of_allowed_origins_connect() {
    let url = start_perfect_agent();
    let connects = |origin: &str| {
        let mut request = url.as_str().into_client_request().unwrap();
        request
            .headers_mut()
            .insert("Origin", origin.parse().unwrap());
        tungstenite::client(request, TcpStream::connect(&url["ws://".len()..]).unwrap()).is_ok()
    };
    let allowed = [
        "http://127.0.0.1:8080",
        "http://localhost",
        "http://[::1]:80",
        "https://friend.example",
    ];
    assert!(allowed.into_iter().all(connects));
    assert!(
        ![
            "https://other.example",
            "null",
            "http://localhost.example",
            ""
        ]
        .into_iter()
        .any(connects)
    );
}

#[test]
fn idle_connections_are_evicted_before_those_in_a_game() {
    let url = start_perfect_agent();
    let mut playing = Client::connect(&url);
    playing.send(make_start(1, [1, 1]));
    playing.receive().unwrap();
    let mut idle: Vec<_> = (0..300).map(|_| Client::connect(&url)).collect();
    assert!(connect(&url).reply(&parse_game("1x1")).is_ok());
    assert!(idle[0].receive().is_none());
    playing.send(make_start(1, [1, 1]));
    assert_eq!(playing.receive().unwrap()["type"], "action");
}

#[test]
fn a_long_game_identifier_works_and_is_not_echoed() {
    let mut client = Client::connect(&start_perfect_agent());
    let name = "x".repeat(65_000);
    let played = json!({"type": "action", "game": name, "nextplayer": 2, "location": [0, 0], "orientation": "h"});
    client.send(played.clone());
    assert!(client.receive().unwrap()["error"].as_str().unwrap().len() < 200);
    client.send(json!({"type": "start", "player": 2, "grid": [1, 1], "game": name}));
    client.send(played);
    assert_eq!(client.receive().unwrap()["type"], "action");
}

/// Starts a server and a client whose solve blocks until the returned sender is dropped. Also returns the server's URL.
fn start_blocked_solve() -> (String, Client, mpsc::Sender<()>) {
    let (blocked_sender, blocked_receiver) = mpsc::channel();
    let (release_sender, release_receiver) = mpsc::channel();
    let release_receiver = Mutex::new(Some(release_receiver));
    let tablebase = Tablebase::default().with_supervisor(move |_: Progress| {
        let receiver = release_receiver.lock().unwrap().take();
        if let Some(receiver) = receiver {
            blocked_sender.send(()).unwrap();
            receiver.recv().ok();
        }
        ControlFlow::Continue(())
    });
    let url = serve(Bot::new(&tablebase));
    let mut client = Client::connect(&url);
    client.send(json!({"type": "start", "player": 1, "grid": [1, 7], "game": 0}));
    blocked_receiver.recv_timeout(TIMEOUT).unwrap();
    (url, client, release_sender)
}

#[test]
fn one_clients_solve_does_not_block_another() {
    let (url, mut client, release_sender) = start_blocked_solve();
    assert!(connect(&url).reply(&parse_game("6x6")).is_ok());
    drop(release_sender);
    assert_eq!(client.receive().unwrap()["exact"], true);
}

/// Sends a ping and asserts that the next message is its pong.
#[track_caller]
fn assert_ping_is_answered(client: &mut Client) {
    client.0.send(Message::Ping("alive?".into())).unwrap();
    assert_eq!(client.0.read().unwrap(), Message::Pong("alive?".into()));
}

#[test]
fn the_client_answers_pings_between_queries() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("ws://{}", listener.local_addr().unwrap());
    let accepting = thread::spawn(move || {
        let stream = listener.accept().unwrap().0;
        stream.set_read_timeout(Some(TIMEOUT)).unwrap();
        Client(tungstenite::accept(stream).unwrap())
    });
    let mut agent = connect(&url);
    let mut peer = accepting.join().unwrap();
    // The pong proves that the message before the ping was read while no query was in progress.
    peer.send(make_action(1, 0));
    assert_ping_is_answered(&mut peer);
    let reply = agent.reply(&parse_game("1x1")).unwrap();
    assert_eq!(
        reply.choice,
        Some(Choice::Place(LineLocation::horizontal(1, 0)))
    );
}

#[test]
fn the_server_answers_pings_during_a_solve() {
    let (_, mut client, release_sender) = start_blocked_solve();
    client.send(json!("queued"));
    assert_ping_is_answered(&mut client);
    drop(release_sender);
    assert_eq!(client.receive().unwrap()["exact"], true);
    assert_eq!(client.receive().unwrap()["type"], "error");
}

#[test]
fn a_wildcard_allows_every_origin() {
    assert!(OriginPolicy::new(vec!["*".into()]).is_allowed("https://other.example"));
}
