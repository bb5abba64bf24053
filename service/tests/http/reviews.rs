//! Partial reviews, and reviews that go deeper than the budget for other solves.

use std::time::Duration;

use boxbase_game::Game;
use boxbase_query::{Budget, Tablebase};
use boxbase_service::Limits;
use serde_json::{Value, json};

use crate::harness::*;

/// No built-in table covers this game. Its first position takes seconds to solve, and its last almost none.
const GAME: &str = "3x5@-1/0,2,4,6,8,10,12,14,16,18,20,37,23,34,1,3,5,7,9,11";

fn get_unjudged_count(review: &Value) -> usize {
    review["unjudged"].as_u64().unwrap() as usize
}

/// Requests deeper reviews of [`GAME`] until the server offers none. Returns the first and the last review.
fn review_as_deep_as_possible(server: &TestServer) -> (Value, Value) {
    let first = server.post("/v1/review", GAME).expect_json();
    let mut review = first.clone();
    while let Some(from) = review["deeper"]["from"].as_u64() {
        assert_eq!(review["deeper_limit"], Value::Null);
        let target = format!("/v1/review?from={from}");
        review = poll_until_done(|| server.post(&target, GAME)).expect_json();
        assert!(get_unjudged_count(&review) <= from as usize);
    }
    (first, review)
}

#[test]
fn a_review_goes_deeper_up_to_the_review_budget() {
    let limits = Limits {
        review_time: Duration::from_millis(200),
        ..create_limits_without_timeouts()
    };
    let server = TestServer::new(create_tablebase(0.02), limits);
    let (first, last) = review_as_deep_as_possible(&server);
    let unjudged_count = get_unjudged_count(&last);
    assert!((1..get_unjudged_count(&first)).contains(&unjudged_count));
    let position = GAME.parse::<Game>().unwrap().positions()[unjudged_count];
    let expected = Tablebase::default().value(&position).unwrap();
    assert_eq!(last["moves"][unjudged_count]["value"], json!(expected));
    assert_eq!(last["deeper_limit"]["limit"], "time");
    assert_eq!(last["deeper_limit"]["budget"]["seconds"], 0.2);
    poll_until_done(|| server.post("/v1/review?from=0", GAME)).expect_error(422, "out_of_reach");
}

#[test]
fn a_memory_limit_that_stops_a_deeper_review_is_reported() {
    let server = TestServer::with_tablebase(Tablebase::default().with_budget(Budget {
        seconds: 0.02,
        memory: 64 << 20,
    }));
    let deeper_limit = &review_as_deep_as_possible(&server).1["deeper_limit"];
    assert_eq!(deeper_limit["limit"], "memory");
    assert_eq!(deeper_limit["budget"]["memory"], 48 << 20);
    assert!(deeper_limit["cost"]["memory"].as_u64().unwrap() > 48 << 20);
}

#[test]
fn a_polled_review_judges_the_late_moves_while_its_long_solve_waits() {
    let server = TestServer::with_limits(Limits {
        solves: 0,
        waiting_solves: 0,
        ..create_limits_without_timeouts()
    });
    let status = poll_until_status(
        || server.post("/v1/review?wait=0", GAME),
        |status| status["partial"]["moves"][19]["loss"].is_number(),
    );
    let partial = &status["partial"];
    assert!((1..20).contains(&get_unjudged_count(partial)));
    let position = GAME.parse::<Game>().unwrap().positions()[19];
    let expected = Tablebase::default().value(&position).unwrap();
    assert_eq!(partial["moves"][19]["value"], json!(expected));
}

#[test]
fn one_deep_review_runs_at_a_time() {
    let tablebase = create_tablebase(0.0);
    let guard = block_solves(&tablebase);
    let server = TestServer::with_tablebase(tablebase);
    let poll = |game| server.post("/v1/review?from=0&wait=0", game);
    assert_eq!(poll("2x2/0").status, 202);
    server.wait_for_metric(RUNNING_SOLVES, 1.0);
    poll_until_status(
        || poll("2x3/0"),
        |status| status["partial"].is_object() && status["state"] == "waiting",
    );
    assert_eq!(server.get_metric(RUNNING_SOLVES), Some(1.0));
    drop(guard);
    assert_eq!(
        poll_until_done(|| poll("2x3/0")).expect_json()["unjudged"],
        0
    );
    server
        .get("/v1/position?p=1x3")
        .expect_error(422, "out_of_reach");
}

#[test]
fn a_deep_review_returns_202_without_the_wait_parameter() {
    let tablebase = create_tablebase(0.0);
    let _guard = block_solves(&tablebase);
    let response = TestServer::with_tablebase(tablebase).post("/v1/review?from=0", "2x2/0");
    assert_eq!(response.status, 202);
    assert_eq!(response.parse_body()["progress"], 0.0);
}
