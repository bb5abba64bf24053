//! Tests of the `boxbase serve` process on Linux: its memory, its thread priorities and `--open`.

#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use boxbase_query::{Board, Budget, Position, Tablebase};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use tempfile::TempDir;

const MIB: u64 = 1 << 20;

struct Server {
    process: Child,
    address: String,
    _tables: TempDir,
}

impl Server {
    fn start(options: &[&str]) -> Self {
        Self::spawn(&mut Self::create_command(options))
    }

    fn create_command(options: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_boxbase"));
        command
            .args(["serve", "--quiet", "--listen", "127.0.0.1:0"])
            .args(options);
        command
    }

    fn spawn(command: &mut Command) -> Self {
        let tables = TempDir::new().unwrap();
        let mut process = command
            .env("BOXBASE_TABLES", tables.path())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut banner = String::new();
        BufReader::new(process.stderr.as_mut().unwrap())
            .read_line(&mut banner)
            .unwrap();
        let address = banner.trim().rsplit_once("http://").unwrap().1.to_owned();
        Self {
            process,
            address,
            _tables: tables,
        }
    }

    /// Sends a request, and returns the status and the body of the response.
    fn send(&self, method_and_target: &str, body: &str) -> (u16, String) {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let length = body.len();
        write!(
            stream,
            "{method_and_target} HTTP/1.1\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n{body}"
        )
        .unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        let status = response.split(' ').nth(1).unwrap().parse().unwrap();
        (
            status,
            response.split_once("\r\n\r\n").unwrap().1.to_owned(),
        )
    }

    fn get_status(&self, method_and_target: &str, body: &str) -> u16 {
        self.send(method_and_target, body).0
    }

    /// Polls until `position` is solved.
    fn solve(&self, position: &Position) {
        let request = format!("GET /v1/position?p={position}&wait=10");
        let mut statuses = std::iter::repeat_with(|| self.get_status(&request, ""));
        assert_eq!(statuses.find(|&status| status != 202), Some(200));
    }

    fn read_peak_memory(&self) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.id())).unwrap();
        let kilobytes = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
        kilobytes.unwrap().trim().parse::<u64>().unwrap() << 10
    }

    /// The name and the nice value of each thread.
    fn list_threads(&self) -> Vec<(String, i32)> {
        let describe = |thread: fs::DirEntry| {
            let stat = fs::read_to_string(thread.path().join("stat")).ok()?;
            let (name, fields) = stat.split_once('(')?.1.rsplit_once(") ")?;
            Some((name.to_owned(), fields.split(' ').nth(16)?.parse().ok()?))
        };
        fs::read_dir(format!("/proc/{}/task", self.process.id()))
            .unwrap()
            .flatten()
            .filter_map(describe)
            .collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

/// Generates distinct 5x5 positions whose solves need between a quarter and half of `memory`.
fn generate_memory_heavy_positions(memory: u64) -> impl Iterator<Item = Position> {
    let tablebase = Tablebase::default();
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let play_until_solvable = move || {
        let mut position = Position::empty(Board::new(5, 5).unwrap());
        let mut lines: Vec<_> = position.moves().collect();
        lines.shuffle(&mut random);
        let required_bytes = lines.into_iter().find_map(|line| {
            position = position.with_line_drawn(line);
            tablebase
                .estimate(&position)
                .ok()
                .map(|cost| cost.memory)
                .filter(|&required_bytes| required_bytes < memory / 2)
        });
        (required_bytes? > memory / 4).then_some(position)
    };
    std::iter::repeat_with(play_until_solvable).flatten()
}

#[test]
fn solves_keep_within_the_memory_limit_however_many_run() {
    let limit = 200 * MIB;
    let positions: Vec<_> = generate_memory_heavy_positions(limit).take(12).collect();
    for solves in ["1", "4"] {
        let server = Server::start(&["--memory", &limit.to_string(), "--solves", solves]);
        thread::scope(|scope| {
            for chunk in positions.chunks(3) {
                let server = &server;
                scope.spawn(move || {
                    for position in chunk {
                        server.solve(position);
                    }
                });
            }
        });
        let peak = server.read_peak_memory();
        assert!(peak <= limit, "{} MiB with {solves} at once", peak / MIB);
    }
}

#[test]
fn a_deeper_review_has_the_memory_of_a_long_solve_unless_memory_is_given() {
    let get_review_memory = |options: &[&str]| {
        let (_, body) = Server::start(options).send("POST /v1/review", "6x6/0");
        let review: serde_json::Value = serde_json::from_str(&body).unwrap();
        review["deeper_limit"]["budget"]["memory"].as_u64().unwrap()
    };
    assert_eq!(get_review_memory(&["--memory", "400MiB"]), 300 * MIB);
    // The default is half of the available memory, of which other solves keep at most a quarter. The
    // margin covers changes in the available memory between the two measurements.
    let long_solve_memory = Budget::of_seconds(60.0).memory;
    assert!(get_review_memory(&[]) > long_solve_memory / 2);
}

#[test]
fn a_json_body_takes_memory_near_its_size() {
    let server = Server::start(&[]);
    assert_eq!(server.get_status("POST /v1/review", "1x1"), 200);
    let before = server.read_peak_memory();
    let format_list = |field: &str, item: &str| {
        format!(
            r#"{{"{field}":[{}0]}}"#,
            item.repeat(4_000_000 / item.len())
        )
    };
    for (route, body) in [
        ("review", format_list("game", r#"{"":0},"#)),
        ("review", format_list("steps", "[{}],")),
        ("read", format_list("game", r#"{"":0},"#)),
        ("positions", format_list("positions", r#""a","#)),
    ] {
        // An overloaded machine may exceed the request timeout, after which a client retries.
        let status =
            std::iter::repeat_with(|| server.get_status(&format!("POST /v1/{route}"), &body))
                .find(|&status| status != 503)
                .unwrap();
        assert!(
            matches!(status, 400 | 413),
            "{status} for {route}: {body:.20}"
        );
        let growth = server.read_peak_memory() - before;
        assert!(
            growth < 40 * MIB,
            "{} MiB for {route}: {body:.20}",
            growth / MIB
        );
    }
}

#[test]
fn a_solve_runs_at_the_priority_of_the_server() {
    let server = Server::start(&[]);
    let default_nice = server.list_threads()[0].1;
    let position = generate_memory_heavy_positions(200 * MIB).next().unwrap();
    let mut observed = Vec::new();
    thread::scope(|scope| {
        let solving = scope.spawn(|| server.solve(&position));
        while !solving.is_finished() {
            observed.extend(server.list_threads());
            thread::sleep(Duration::from_millis(5));
        }
    });
    assert!(observed.iter().any(|(name, _)| name.contains("solve")));
    assert!(observed.iter().all(|&(_, nice)| nice == default_nice));
}

#[test]
fn open_passes_the_address_to_the_browser_and_tolerates_a_missing_browser() {
    let programs = TempDir::new().unwrap();
    let start = || Server::spawn(Server::create_command(&["--open"]).env("PATH", programs.path()));
    assert_eq!(start().get_status("GET /", ""), 200);

    let launcher = programs.path().join("xdg-open");
    let visited = programs.path().join("visited");
    fs::write(
        &launcher,
        format!("#!/bin/sh\necho \"$1\" > '{}'", visited.display()),
    )
    .unwrap();
    fs::set_permissions(&launcher, fs::Permissions::from_mode(0o755)).unwrap();
    let mut server = start();
    while !fs::read_to_string(&visited).is_ok_and(|address| address.ends_with('\n')) {
        assert!(server.process.try_wait().unwrap().is_none());
        thread::sleep(Duration::from_millis(5));
    }
    assert_eq!(
        fs::read_to_string(&visited).unwrap(),
        format!("http://{}/\n", server.address)
    );
}
