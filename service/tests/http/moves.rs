//! `GET /v1/move`.

use std::collections::HashSet;

use boxbase_service::Limits;

use crate::harness::*;

#[test]
fn a_move_within_reach_is_optimal_and_varies_unless_it_is_seeded() {
    let server = TestServer::start();
    let answer = server.get("/v1/position?p=2x2").expect_json();
    let count_distinct_moves = |query: &str| {
        let request_move = |_| {
            let response = server.get(&format!("/v1/move?{query}"));
            let decision = response.expect_json();
            assert_eq!(response.get_header("cache-control"), "no-store");
            assert_eq!(decision["exact"], true);
            assert_eq!(decision["value"], answer["value"]);
            assert!(
                answer["best"]
                    .as_array()
                    .unwrap()
                    .contains(&decision["move"])
            );
            decision["move"].as_u64()
        };
        (0..20).map(request_move).collect::<HashSet<_>>().len()
    };
    assert!(count_distinct_moves("p=2x2") > 1);
    assert_eq!(count_distinct_moves("p=2x2&seed=7"), 1);
}

#[test]
fn a_move_out_of_reach_is_marked_and_bypasses_the_queue_of_long_solves() {
    let limits = Limits {
        solves: 0,
        waiting_solves: 0,
        ..create_limits_without_timeouts()
    };
    let server = TestServer::new(create_tablebase(0.2), limits);
    for query in ["p=5x5/0", "p=12x12/0&seconds=0"] {
        let decision = server.get(&format!("/v1/move?{query}")).expect_json();
        assert!(decision["move"].as_u64().unwrap() > 0);
        assert_eq!(decision["exact"], false);
        assert_eq!(decision.get("value"), None);
    }
}

#[test]
fn an_invalid_time_limit_is_rejected() {
    let server = TestServer::start();
    for seconds in ["-1", "NaN", "soon"] {
        let response = server.get(&format!("/v1/move?p=2x2&seconds={seconds}"));
        assert!(
            response
                .expect_error(400, "bad_request")
                .contains("`seconds`")
        );
    }
}

#[test]
fn a_polled_move_is_provisional_until_its_solve_finishes() {
    let (server, guard) = start_with_blocked_solves(create_limits_without_timeouts());
    let poll = || server.get("/v1/move?p=2x2&wait=0.1");
    let status = poll_until_status(poll, |status| status["partial"].is_object());
    assert_eq!(status["partial"]["exact"], false);
    assert!(status["partial"]["move"].is_number());
    assert_eq!(status["partial"].get("value"), None);
    drop(guard);
    let decision = poll_until_done(poll).expect_json();
    assert_eq!(decision["exact"], true);
    assert_eq!(decision["value"], 2);
}

#[test]
fn a_time_limit_also_ends_the_wait_in_a_queue() {
    let (server, _guard) = start_with_blocked_solves(Limits {
        detached_jobs: usize::MAX,
        ..create_limits_without_timeouts()
    });
    let mut targets = generate_hard_positions().map(|position| format!("/v1/move?p={position}"));
    let max_running = rayon::current_num_threads().max(4);
    for target in targets.by_ref().take(max_running) {
        assert_eq!(server.get(&format!("{target}&wait=0")).status, 202);
    }
    server.wait_for_metric(RUNNING_SOLVES, max_running as f64);
    let target = format!("{}&seconds=0.3&wait=1", targets.next().unwrap());
    assert_eq!(
        poll_until_done(|| server.get(&target)).expect_json()["exact"],
        false
    );
}
