//! Times full answers from a remote table, cold and warm, and from the same table in a directory:
//! `cargo bench --bench remote [-- BOARD]`.
//!
//! The board is 4x4 by default. Its table is built in a temporary directory, unless `BOXBASE_TABLES` names a
//! directory that has it. A server on loopback delays each response to simulate latency.

#[path = "../query/tests/query/remote/mock_server.rs"]
mod mock_server;
mod support;

use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs, thread};

use boxbase_query::{Answer, Location, OpenOptions, Position, Tablebase, units};
use mock_server::MockServer;
use support::{generate_all_stage_positions, measure_time, run, summarize_times};

const POSITION_COUNT: usize = 40;
const LATENCIES: [Duration; 2] = [Duration::ZERO, Duration::from_millis(30)];

fn open_location(location: &Location) -> Tablebase {
    let tablebase = Tablebase::open_with(std::slice::from_ref(location), &OpenOptions::default());
    tablebase.unwrap().with_budget_seconds(0.0)
}

/// Prints the times of answering each position three times: with a new tablebase, again with that tablebase, and
/// with one that has answered the other positions.
fn measure_location(title: &str, location: &Location, expected_answers: &[Answer]) {
    let shared_tablebase = open_location(location);
    let mut cold_times = Vec::new();
    let mut open_times = Vec::new();
    let mut warm_times = Vec::new();
    let mut max_bytes = 0;
    let mut max_request_count = 0;
    for expected in expected_answers {
        let time_answer = |tablebase: &Tablebase| {
            let (time, answer) = measure_time(|| tablebase.answer(&expected.position));
            assert_eq!(answer.unwrap(), *expected);
            time
        };
        let tablebase = open_location(location);
        cold_times.push(time_answer(&tablebase));
        max_bytes = max_bytes.max(tablebase.counters().remote_bytes);
        max_request_count = max_request_count.max(tablebase.counters().remote_requests);
        warm_times.push(time_answer(&tablebase));
        open_times.push(time_answer(&shared_tablebase));
    }
    for (state, times) in [
        ("cold", cold_times),
        ("open table, new position", open_times),
        ("warm", warm_times),
    ] {
        println!(
            "{:52} {}",
            format!("{title}, {state}"),
            summarize_times(times)
        );
    }
    if max_request_count > 0 {
        let title = format!("{title}, cold transfer");
        println!(
            "{title:52} at most {max_request_count} requests and {}",
            units::disk(max_bytes)
        );
    }
}

fn main() {
    let board = env::args()
        .skip(1)
        .find(|argument| !argument.starts_with('-'));
    let board = board.as_deref().unwrap_or("4x4");
    let name = format!("{board}.bbt");
    let directory = tempfile::tempdir().unwrap();
    let existing_table = env::var_os("BOXBASE_TABLES").map(|path| PathBuf::from(path).join(&name));
    match existing_table.filter(|path| path.exists()) {
        Some(path) => drop(fs::copy(path, directory.path().join(&name)).unwrap()),
        None => drop(run(directory.path(), &["build", board])),
    }
    run(directory.path(), &["manifest"]);

    let local = Location::from(directory.path());
    let positions: Vec<Position> = generate_all_stage_positions(board)
        .take(POSITION_COUNT)
        .collect();
    let answers = open_location(&local).answers(&positions);
    let expected_answers: Vec<_> = answers.into_iter().map(Result::unwrap).collect();
    measure_location("Local", &local, &expected_answers);
    for latency in LATENCIES {
        let server = MockServer::start(directory.path());
        server.set_interceptor(move |_, _| thread::sleep(latency));
        let title = format!("Remote at {} ms", latency.as_millis());
        measure_location(&title, &server.url.parse().unwrap(), &expected_answers);
    }
}
