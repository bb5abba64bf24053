//! Answers from remote tables.

use std::assert_matches;
use std::fs;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Barrier, LazyLock};
use std::thread;
use std::time::Duration;

use boxbase_generator::BuildOptions;
use boxbase_query::remote::RemoteOptions;
use boxbase_query::{Error, Position, SourceKind, Tablebase};
use parking_lot::{Condvar, Mutex, RwLock};
use tempfile::TempDir;

use super::mock_server::{MockServer, Request, Response};
use super::{OPTIONS, TABLE_BYTES, TABLE_NAME, open_locations, publish_table, write_manifest};
use crate::{
    build_table, build_table_with, parse_position, play_random_game, play_random_games,
    record_failures,
};

/// Has every 3x4 value from a solve.
static REFERENCE: LazyLock<Tablebase> = LazyLock::new(|| {
    let tablebase = Tablebase::default();
    tablebase.source(&parse_position("3x4")).unwrap();
    tablebase
});

fn get_middle_game() -> Position {
    play_random_game("3x4", 0)[8]
}

#[track_caller]
fn assert_answers_from(tablebase: &Tablebase, position: &Position, source: &str) {
    let answer = tablebase.answer(position).unwrap();
    assert_eq!(answer.moves, REFERENCE.answer(position).unwrap().moves);
    assert_eq!(answer.source, source);
}

#[test]
fn a_remote_table_gives_the_answers_of_a_solve() {
    let (_directory, server) = publish_table();
    let tablebase = open_locations(&[&server.url], OPTIONS);
    assert!(server.take_requests().is_empty());
    let positions = play_random_games("4x3", 3);
    for (position, answer) in positions.iter().zip(tablebase.answers(&positions)) {
        let answer = answer.unwrap();
        assert_eq!(answer.moves, REFERENCE.answer(position).unwrap().moves);
        assert_eq!(answer.source, TABLE_NAME);
    }
    let expected_line = REFERENCE.best_line(&positions[1]).unwrap();
    let best_line = tablebase.best_line(&positions[1]).unwrap();
    assert_eq!(best_line.moves, expected_line.moves);
    assert!(tablebase.has_whole_table(&positions[0]));
    assert!(tablebase.find_local(&positions[0]).is_none());
    let answer_count = positions.len() as u64 + 1;
    assert_eq!(
        tablebase.counters().answers[1],
        (SourceKind::Remote, answer_count)
    );
}

#[test]
fn remote_thin_and_opening_tables_give_the_answers_of_a_solve() {
    for (keep_every, depth) in [(Some(2), None), (None, Some(6))] {
        let directory = TempDir::new().unwrap();
        let options = BuildOptions {
            keep_every,
            depth,
            ..BuildOptions::default()
        };
        build_table_with("3x4", directory.path(), options);
        let manifest = write_manifest(directory.path());
        let server = MockServer::start(directory.path());
        let tablebase = open_locations(&[&server.url], OPTIONS);
        for position in &play_random_game("3x4", 0)[..5] {
            assert_answers_from(&tablebase, position, &manifest.tables[0].name);
        }
    }
}

#[test]
fn a_cold_answer_fetches_little_and_a_warm_one_nothing() {
    let (_directory, server) = publish_table();
    let tablebase = open_locations(&[&server.url], OPTIONS);
    assert_answers_from(&tablebase, &get_middle_game(), TABLE_NAME);
    let cold = tablebase.counters();
    assert_eq!(cold.remote_requests, server.take_requests().len() as u64);
    assert!(cold.remote_bytes < TABLE_BYTES.len() as u64 / 4, "{cold:?}");

    assert_answers_from(&tablebase, &get_middle_game(), TABLE_NAME);
    assert!(server.take_requests().is_empty());
    assert!(tablebase.counters().remote_cache_hits > cold.remote_cache_hits);
}

#[test]
fn the_independent_reads_of_an_answer_are_concurrent() {
    const EXPECTED_CONCURRENCY: usize = 4;
    let (_directory, server) = publish_table();
    let tablebase = open_locations(&[&server.url], OPTIONS);
    tablebase.value(&get_middle_game()).unwrap();
    // The numbers of requests that the server holds now, and has held at the peak.
    let counts = Arc::new((Mutex::new((0, 0)), Condvar::new()));
    let server_counts = counts.clone();
    server.set_interceptor(move |_, _| {
        let (counts, changed) = &*server_counts;
        let mut counts = counts.lock();
        counts.0 += 1;
        counts.1 = usize::max(counts.1, counts.0);
        changed.notify_all();
        let is_below_peak = |counts: &mut (_, _)| counts.1 < EXPECTED_CONCURRENCY;
        changed.wait_while_for(&mut counts, is_below_peak, Duration::from_secs(2));
        counts.0 -= 1;
    });
    assert_answers_from(&tablebase, &get_middle_game(), TABLE_NAME);
    assert!(counts.0.lock().1 >= EXPECTED_CONCURRENCY);
}

#[test]
fn the_cache_stays_within_its_capacity() {
    let (_directory, server) = publish_table();
    let cache_bytes = 32 << 10;
    let tablebase = open_locations(
        &[&server.url],
        RemoteOptions {
            cache_bytes,
            ..OPTIONS
        },
    );
    for position in play_random_games("3x4", 3) {
        assert_answers_from(&tablebase, &position, TABLE_NAME);
    }
    let counters = tablebase.counters();
    assert!(counters.remote_bytes > 4 * cache_bytes, "{counters:?}");
    assert!(
        (1..=cache_bytes).contains(&counters.remote_cache_bytes),
        "{counters:?}"
    );
}

#[test]
fn a_stalled_server_does_not_block_local_lookups() {
    let (_directory, server) = publish_table();
    let local_directory = TempDir::new().unwrap();
    build_table("2x3", local_directory.path());
    let local_path = local_directory.path().to_str().unwrap();
    let local_positions = play_random_games("2x3", 20);
    for is_table_stalled in [false, true] {
        let tablebase = open_locations(&[&server.url, local_path], OPTIONS);
        let stall = Arc::new((Barrier::new(2), RwLock::new(())));
        let server_stall = stall.clone();
        let guard = stall.1.write();
        let request_count = AtomicUsize::new(0);
        server.set_interceptor(move |request, _| {
            if request.is_for_table() == is_table_stalled
                && request_count.fetch_add(1, Relaxed) == 0
            {
                server_stall.0.wait();
                drop(server_stall.1.read());
            }
        });
        thread::scope(|scope| {
            scope.spawn(|| assert_answers_from(&tablebase, &get_middle_game(), TABLE_NAME));
            stall.0.wait();
            assert!(
                tablebase
                    .answers(&local_positions)
                    .iter()
                    .all(Result::is_ok)
            );
            assert_matches!(tablebase.value(&local_positions[3]), Ok(_));
            assert!(tablebase.find_local(&parse_position("4x4")).is_some());
            assert_eq!(tablebase.failures(), []);
            drop(guard);
        });
    }
}

#[test]
fn transient_failures_are_retried() {
    let (_directory, server) = publish_table();
    let attempts = Mutex::new(Vec::new());
    server.set_interceptor(move |request, response| {
        let key = (request.name.clone(), request.range.clone());
        let mut attempts = attempts.lock();
        match attempts.iter().filter(|&other| *other == key).count() {
            0 => response.status = 503,
            1 => response.close_after = Some(3),
            _ => {}
        }
        attempts.push(key);
    });
    let tablebase = open_locations(&[&server.url], OPTIONS);
    assert_answers_from(&tablebase, &get_middle_game(), TABLE_NAME);
    assert_eq!(tablebase.counters().table_errors, 0);
}

#[test]
fn a_server_that_never_answers_times_out_and_is_then_skipped() {
    let (_directory, server) = publish_table();
    server.set_interceptor(|_, _| {
        loop {
            thread::park();
        }
    });
    let timeout = Duration::from_millis(50);
    let tablebase = open_locations(&[&server.url], RemoteOptions { timeout, ..OPTIONS });
    let message = tablebase.value(&get_middle_game()).unwrap_err().to_string();
    assert!(
        message.contains("manifest.json: the request failed (timeout"),
        "{message}"
    );

    let request_count = tablebase.counters().remote_requests;
    assert_answers_from(
        &tablebase.clone().with_budget_seconds(3.0),
        &get_middle_game(),
        "solved",
    );
    assert_eq!(tablebase.counters().remote_requests, request_count);
}

#[test]
fn a_server_that_is_down_gets_no_more_requests_during_the_cooldown() {
    let (_directory, server) = publish_table();
    let tablebase = open_locations(&[&server.url], OPTIONS);
    assert!(tablebase.has_whole_table(&get_middle_game()));
    server.set_interceptor(|_, response| response.status = 502);
    assert_matches!(tablebase.answer(&get_middle_game()), Err(Error::Table(_)));
    assert!(!tablebase.has_whole_table(&get_middle_game()));
    server.take_requests();
    assert_matches!(tablebase.answer(&get_middle_game()), Err(Error::Table(_)));
    assert!(server.take_requests().is_empty());
}

type Interceptor = fn(&Request, &mut Response);

/// Each fault of a server, and a part of the error that it must cause.
const FAULTS: [(Interceptor, &str); 7] = [
    (
        |_, response| *response = Response::new(200, "Server: mock", TABLE_BYTES.clone()),
        "ignores the Range header",
    ),
    (
        |_, response| *response = Response::new(302, "Location: /moved/3x4.bbt", ""),
        "redirects are not followed",
    ),
    (
        |_, response| *response = Response::new(200, "Content-Type: text/html", "<p>Log in</p>"),
        "an HTML page",
    ),
    (|_, response| response.status = 404, "404 Not Found"),
    (
        |_, response| response.headers = vec!["Content-Range: bytes 1-2/*".into()],
        "with the range \"bytes 1-2/*\"",
    ),
    (|_, response| response.body.truncate(1), "1 bytes came"),
    (|_, response| response.body[30] ^= 1, "wrong checksum"),
];

#[test]
fn a_faulty_server_gives_a_clear_error_or_the_next_source() {
    let (_directory, server) = publish_table();
    let (_mirror_directory, mirror) = publish_table();
    let position = get_middle_game();
    for (interceptor, expected_message) in FAULTS {
        for is_opened_first in [false, true] {
            server.clear_interceptor();
            let tablebase = open_locations(&[&server.url], OPTIONS);
            let mirrored_tablebase = open_locations(&[&server.url, &mirror.url], OPTIONS);
            if is_opened_first {
                assert!(tablebase.has_whole_table(&position));
                assert!(mirrored_tablebase.has_whole_table(&position));
            }
            server.set_interceptor(move |request, response| {
                if request.is_for_table() && response.body.len() > 30 {
                    interceptor(request, response);
                }
            });
            let failures = record_failures(&tablebase);
            let message = tablebase.answer(&position).unwrap_err().to_string();
            assert!(
                message.starts_with(&format!("{}/{TABLE_NAME}: ", server.url)),
                "{message}"
            );
            assert!(message.contains(expected_message), "{message}");
            assert_eq!(failures.lock().len(), 1);
            assert_answers_from(&tablebase.with_budget_seconds(3.0), &position, "solved");
            assert_answers_from(&mirrored_tablebase, &position, TABLE_NAME);
        }
    }
}

#[test]
fn a_table_that_is_replaced_midway_gives_no_wrong_value_and_then_recovers() {
    let (directory, server) = publish_table();
    let path = directory.path().join(TABLE_NAME);
    let other_directory = TempDir::new().unwrap();
    let other_game = fs::read(build_table("3x4@-1", other_directory.path())).unwrap();
    let mut same_size = other_game.clone();
    same_size.resize(TABLE_BYTES.len(), 0);
    let positions = play_random_games("3x4", 2);
    let options = RemoteOptions {
        failure_cooldown: Duration::ZERO,
        ..OPTIONS
    };
    for replacement in [other_game, same_size] {
        let tablebase = open_locations(&[&server.url], options);
        assert_answers_from(&tablebase, &get_middle_game(), TABLE_NAME);
        fs::write(&path, replacement).unwrap();
        let mut failure_count = 0;
        for position in &positions {
            match tablebase.value(position) {
                Ok(value) => assert_eq!(value, REFERENCE.value(position).unwrap()),
                Err(_) => failure_count += 1,
            }
        }
        assert!(failure_count > 0);
        fs::write(&path, &*TABLE_BYTES).unwrap();
        assert_answers_from(&tablebase, &positions[5], TABLE_NAME);
        assert_eq!(tablebase.failures(), []);
    }
}

#[test]
fn a_table_that_is_published_later_answers_once_the_manifest_expires() {
    let (directory, server) = publish_table();
    let options = RemoteOptions {
        manifest_lifetime: Duration::ZERO,
        ..OPTIONS
    };
    let tablebase = open_locations(&[&server.url], options);
    let position = parse_position("2x2");
    assert_matches!(tablebase.answer(&position), Err(Error::OutOfReach(_)));
    assert!(!server.take_requests().iter().any(Request::is_for_table));
    build_table("2x2", directory.path());
    write_manifest(directory.path());
    assert_eq!(tablebase.answer(&position).unwrap().source, "2x2.bbt");
}
