//! A server on its own loopback port, a client for it, and shared test data.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use boxbase_game::{Board, Position};
use boxbase_generator::{Build, BuildOptions};
use boxbase_query::{Budget, Cost, Tablebase};
use boxbase_service::{Limits, Server, Settings};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use serde_json::Value;
use tokio::sync::oneshot;
use ureq::http::{HeaderMap, Request};

/// Only a test that has already failed waits this long.
const TIMEOUT: Duration = Duration::from_secs(120);

pub const RUNNING_SOLVES: &str = "boxbase_running_solves";
pub const RUNNING_TASKS: &str = "boxbase_running_tasks";
pub const SOLVE_COUNT: &str = "boxbase_solve_duration_seconds_count";

/// The default limits, with timeouts that no test reaches.
pub fn create_limits_without_timeouts() -> Limits {
    Limits {
        request_time: 10 * TIMEOUT,
        batch_time: 5 * TIMEOUT,
        client_time: 5 * TIMEOUT,
        ..Limits::default()
    }
}

/// A tablebase without a directory, whose solves may take an estimated `seconds`.
pub fn create_tablebase(seconds: f64) -> Tablebase {
    Tablebase::default().with_budget(Budget {
        seconds,
        ..Budget::default()
    })
}

pub struct TestServer {
    pub address: SocketAddr,
    agent: ureq::Agent,
    stop: oneshot::Sender<()>,
    thread: JoinHandle<()>,
}

#[derive(Debug)]
pub struct TestResponse {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl TestServer {
    pub fn start() -> Self {
        Self::with_limits(create_limits_without_timeouts())
    }

    pub fn with_limits(limits: Limits) -> Self {
        Self::new(Tablebase::default(), limits)
    }

    pub fn with_tablebase(tablebase: Tablebase) -> Self {
        Self::new(tablebase, create_limits_without_timeouts())
    }

    pub fn with_settings(tablebase: Tablebase, settings: Settings) -> Self {
        let server = Server::bind("127.0.0.1:0", tablebase, create_limits_without_timeouts());
        Self::spawn(server.unwrap().with_settings(settings))
    }

    pub fn new(tablebase: Tablebase, limits: Limits) -> Self {
        Self::spawn(Server::bind("127.0.0.1:0", tablebase, limits).unwrap())
    }

    fn spawn(server: Server) -> Self {
        let (stop, stopped) = oneshot::channel();
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .proxy(None)
            .max_idle_connections(0)
            .timeout_global(Some(TIMEOUT));
        Self {
            address: server.address().unwrap(),
            agent: config.build().into(),
            stop,
            thread: thread::spawn(|| server.run(async { stopped.await.unwrap_or(()) })),
        }
    }

    /// Starts the graceful shutdown, and returns the server's thread.
    pub fn stop(self) -> JoinHandle<()> {
        self.stop.send(()).unwrap();
        self.thread
    }

    pub fn get(&self, target: &str) -> TestResponse {
        self.send("GET", target, &[], b"")
    }

    pub fn post(&self, target: &str, body: impl AsRef<[u8]>) -> TestResponse {
        self.send("POST", target, &[], body.as_ref())
    }

    pub fn post_batch(&self, positions: &[impl serde::Serialize]) -> TestResponse {
        let body = serde_json::json!({ "positions": positions });
        self.post("/v1/positions", body.to_string())
    }

    pub fn send(
        &self,
        method: &str,
        target: &str,
        headers: &[(&str, &str)],
        body: &[u8],
    ) -> TestResponse {
        let mut request = Request::builder()
            .method(method)
            .uri(format!("http://{}{target}", self.address));
        for &(name, value) in headers {
            request = request.header(name, value);
        }
        let response = match body {
            [] => self.agent.run(request.body(()).unwrap()),
            body => self.agent.run(request.body(body).unwrap()),
        };
        let (head, body) = response.unwrap().into_parts();
        TestResponse {
            status: head.status.as_u16(),
            headers: head.headers,
            text: body.into_with_config().read_to_string().unwrap(),
        }
    }

    /// Opens a connection and writes `text` to it unchanged.
    pub fn send_raw(&self, text: &str) -> TcpStream {
        let mut stream = TcpStream::connect(self.address).unwrap();
        stream.set_read_timeout(Some(TIMEOUT)).unwrap();
        stream.write_all(text.as_bytes()).unwrap();
        stream
    }

    /// Sends a GET request without waiting for the response. Dropping the stream disconnects.
    pub fn start_get(&self, target: &str) -> TcpStream {
        self.send_raw(&format!(
            "GET {target} HTTP/1.1\r\nconnection: close\r\n\r\n"
        ))
    }

    pub fn get_metric(&self, name: &str) -> Option<f64> {
        self.get("/metrics")
            .text
            .lines()
            .find_map(|line| line.strip_prefix(name)?.trim().parse().ok())
    }

    #[track_caller]
    pub fn wait_for_metric(&self, name: &str, expected: f64) {
        wait_until(&format!("{name} to be {expected}"), || {
            self.get_metric(name) == Some(expected)
        });
    }
}

impl TestResponse {
    /// Asserts a 200 response with JSON, and returns its body.
    #[track_caller]
    pub fn expect_json(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.text);
        assert_eq!(self.get_header("content-type"), "application/json");
        self.parse_body()
    }

    /// Asserts an error response without any value, and returns its message.
    #[track_caller]
    pub fn expect_error(&self, status: u16, code: &str) -> String {
        let body = self.parse_body();
        assert_eq!(self.status, status, "{body}");
        assert_eq!(body["code"], code, "{body}");
        assert_eq!(body.get("value"), None);
        assert_eq!(body.get("moves"), None);
        assert_eq!(self.get_header("cache-control"), "no-store");
        body["error"].as_str().unwrap().to_owned()
    }

    pub fn parse_body(&self) -> Value {
        serde_json::from_str(&self.text).unwrap()
    }

    /// Returns the empty string if the header is absent.
    pub fn get_header(&self, name: &str) -> &str {
        self.headers
            .get(name)
            .map_or("", |value| value.to_str().unwrap())
    }
}

pub fn read_until_closed(mut stream: TcpStream) -> String {
    let mut bytes = Vec::new();
    if let Err(error) = stream.read_to_end(&mut bytes) {
        assert_eq!(error.kind(), std::io::ErrorKind::ConnectionReset);
    }
    String::from_utf8(bytes).unwrap()
}

/// Calls `attempt` until it returns a value.
#[track_caller]
pub fn wait_for<T>(description: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(
            start.elapsed() < TIMEOUT,
            "timed out after {TIMEOUT:?} waiting for {description}"
        );
        thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
pub fn wait_until(description: &str, mut condition: impl FnMut() -> bool) {
    wait_for(description, || condition().then_some(()));
}

/// Repeats a request until its response is not 202.
#[track_caller]
pub fn poll_until_done(send: impl Fn() -> TestResponse) -> TestResponse {
    wait_for("the job to finish", || {
        Some(send()).filter(|response| response.status != 202)
    })
}

/// Repeats a request, which must get 202, until `condition` holds for the body. Returns that body.
#[track_caller]
pub fn poll_until_status(
    send: impl Fn() -> TestResponse,
    condition: impl Fn(&Value) -> bool,
) -> Value {
    wait_for("the expected job status", || {
        let response = send();
        assert_eq!(response.status, 202, "{}", response.text);
        assert_eq!(response.get_header("cache-control"), "no-store");
        Some(response.parse_body()).filter(&condition)
    })
}

/// Returns the positions and values of a file in `data/cases`.
pub fn load_cases(name: &str) -> Vec<(String, i64)> {
    let path = format!("{}/../data/cases/{name}.tsv", env!("CARGO_MANIFEST_DIR"));
    let parse_row = |row: &str| {
        let mut fields = row.split('\t');
        let position = fields.next().unwrap().to_owned();
        (position, fields.next().unwrap().parse().unwrap())
    };
    std::fs::read_to_string(path)
        .unwrap()
        .lines()
        .map(parse_row)
        .collect()
}

pub fn build_table(root: &str, directory: &Path, options: BuildOptions) -> PathBuf {
    Build::new(&root.parse().unwrap(), directory, options)
        .unwrap()
        .run(|_| ControlFlow::Continue(()))
        .unwrap()
        .path
}

/// Generates distinct 5x5 positions whose solves are just costly enough for the queue of long solves.
pub fn generate_hard_positions() -> impl Iterator<Item = Position> {
    let tablebase = Tablebase::default();
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let play_until_solvable = move || {
        let mut position = Position::empty(Board::new(5, 5).unwrap());
        let mut lines: Vec<_> = position.moves().collect();
        lines.shuffle(&mut random);
        let seconds = lines.into_iter().find_map(|line| {
            position = position.with_line_drawn(line);
            let seconds = tablebase.estimate(&position).ok()?.seconds;
            (seconds < 0.25).then_some(seconds)
        });
        (seconds? > 0.12).then_some(position)
    };
    std::iter::repeat_with(play_until_solvable).flatten()
}

/// Reserves the whole memory budget of `tablebase`, so that every solve waits until the guard is dropped.
pub fn block_solves(tablebase: &Tablebase) -> impl Sized + use<> {
    let tablebase = tablebase.clone();
    let (guard, receiver) = mpsc::sync_channel(0);
    let cost = Cost {
        seconds: 0.0,
        memory: tablebase.budget().memory,
    };
    thread::spawn(move || tablebase.run_with_reservation(cost, move || receiver.iter().count()));
    // The channel has no buffer, so this returns once the reservation is held.
    guard.send(()).unwrap();
    guard
}

/// Starts a server whose solves wait until the returned guard is dropped.
pub fn start_with_blocked_solves(limits: Limits) -> (TestServer, impl Sized) {
    let tablebase = Tablebase::default();
    let guard = block_solves(&tablebase);
    (TestServer::new(tablebase, limits), guard)
}
