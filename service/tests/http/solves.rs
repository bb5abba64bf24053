//! How solves on demand are shared, queued and cancelled.

use std::time::Duration;

use boxbase_game::{Board, Position};
use boxbase_query::Tablebase;
use boxbase_service::Limits;
use rand::SeedableRng;
use rand::seq::IteratorRandom;
use rand_chacha::ChaCha8Rng;
use serde_json::json;
use tempfile::TempDir;

use crate::harness::*;

/// Starts a server whose solves are blocked, and which has a table for 2x2.
fn start_with_table_and_blocked_solves(limits: Limits) -> (TestServer, impl Sized) {
    let directory = TempDir::new().unwrap();
    build_table("2x2", directory.path(), Default::default());
    let tablebase = Tablebase::open(directory.path()).unwrap();
    let guard = block_solves(&tablebase);
    (TestServer::new(tablebase, limits), (guard, directory))
}

#[test]
fn requests_for_one_position_share_one_solve() {
    let (server, guard) = start_with_blocked_solves(create_limits_without_timeouts());
    let position = generate_hard_positions().next().unwrap();
    let targets = ["boxbase", "trmph", "dots"]
        .map(|notation| format!("/v1/position?p={position}&notation={notation}&wait=0"));
    for target in &targets {
        assert_eq!(server.get(target).status, 202);
    }
    server.wait_for_metric(RUNNING_TASKS, 3.0);
    drop(guard);
    let answers = targets.map(|target| poll_until_done(|| server.get(&target)).expect_json());
    assert_eq!(answers[1]["moves"], answers[0]["moves"]);
    assert_eq!(answers[2]["moves"], answers[0]["moves"]);
    let best_line = &answers[0]["best"][0];
    server
        .get(&format!("/v1/position?p={position}&then={best_line}"))
        .expect_json();
    assert_eq!(server.get_metric(SOLVE_COUNT), Some(1.0));
}

#[test]
fn a_long_solve_is_rejected_while_its_queue_is_full() {
    let (server, guard) = start_with_blocked_solves(Limits {
        waiting_solves: 0,
        ..create_limits_without_timeouts()
    });
    let mut targets =
        generate_hard_positions().map(|position| format!("/v1/position?p={position}"));
    let admitted = server.start_get(&targets.next().unwrap());
    server.wait_for_metric(RUNNING_SOLVES, 1.0);
    let rejected = server.get(&targets.next().unwrap());
    rejected.expect_error(503, "busy");
    assert_eq!(rejected.get_header("retry-after"), "1");
    drop(guard);
    assert!(read_until_closed(admitted).starts_with("HTTP/1.1 200"));
}

#[test]
fn a_short_solve_does_not_queue_behind_long_solves() {
    let server = TestServer::with_limits(Limits {
        solves: 0,
        waiting_solves: 0,
        ..create_limits_without_timeouts()
    });
    let position = generate_hard_positions().next().unwrap();
    server
        .get(&format!("/v1/position?p={position}"))
        .expect_error(503, "busy");
    assert_eq!(server.get("/v1/position?p=3x3").expect_json()["value"], -3);
}

#[test]
fn waiting_requests_are_limited_and_lookups_bypass_them() {
    let (server, _guard) = start_with_table_and_blocked_solves(Limits {
        waiting_requests: 2,
        ..create_limits_without_timeouts()
    });
    let _first = server.start_get("/v1/position?p=1x1");
    server.wait_for_metric(RUNNING_SOLVES, 1.0);
    let _second = server.start_get("/v1/position?p=1x2");
    server.wait_for_metric(RUNNING_SOLVES, 2.0);
    server.get("/v1/position?p=1x3").expect_error(503, "busy");
    assert_eq!(server.get("/v1/position?p=2x2").expect_json()["value"], 2);
}

#[test]
fn a_batch_returns_the_answers_that_it_has_at_its_timeout() {
    let (server, _guard) = start_with_table_and_blocked_solves(Limits {
        batch_time: Duration::from_millis(200),
        ..create_limits_without_timeouts()
    });
    wait_until("the lookup to finish within the batch's timeout", || {
        let results = &server.post_batch(&["2x2", "2x3"]).expect_json()["results"];
        assert_eq!(results[1]["code"], "time_limit");
        results[0]["value"] == 2
    });
}

#[test]
fn large_batches_do_not_block_other_posts_and_stop_when_their_clients_disconnect() {
    let (server, _guard) = start_with_table_and_blocked_solves(create_limits_without_timeouts());
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let empty = Position::empty(Board::new(4, 5).unwrap());
    let positions = Vec::from_fn(10_000, |_| {
        let lines = empty.moves().sample(&mut random, 7).into_iter();
        lines.fold(empty, |position, line| position.with_line_drawn(line))
    });
    let body = json!({ "positions": positions }).to_string();
    let request = format!(
        "POST /v1/positions HTTP/1.1\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    );
    let clients = [server.send_raw(&request), server.send_raw(&request)];
    server.wait_for_metric(RUNNING_TASKS, 2.0);
    assert_eq!(
        server.post("/v1/review", "2x2/2,0").expect_json()["unjudged"],
        0
    );
    drop(clients);
    server.wait_for_metric(RUNNING_TASKS, 0.0);
    server.wait_for_metric("boxbase_buffered_bytes", 0.0);
}
