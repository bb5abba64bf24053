//! Work that continues between the requests of a client that polls or retries.

use std::time::Duration;

use boxbase_service::Limits;

use crate::harness::*;

#[test]
fn every_long_route_returns_202_until_it_has_its_usual_response() {
    let requests = [
        ("GET", "/v1/position?p=2x2", ""),
        ("GET", "/v1/line?p=2x2", ""),
        ("GET", "/v1/move?p=2x2&seed=1", ""),
        ("GET", "/v1/explain?p=2x2", ""),
        ("GET", "/v1/nimstring?p=2x2", ""),
        ("POST", "/v1/review?", "2x2/2,0"),
        ("POST", "/v1/coins?", "a -- b -- c -- a"),
    ];
    for (method, target, body) in requests {
        let (server, guard) = start_with_blocked_solves(create_limits_without_timeouts());
        let poll = || server.send(method, &format!("{target}&wait=0"), &[], body.as_bytes());
        let status = poll_until_status(poll, |status| status["state"] == "waiting");
        assert_eq!(status["progress"], 0.0, "{target}");
        drop(guard);
        let polled = poll_until_done(poll).expect_json();
        let unpolled = server.send(method, target, &[], body.as_bytes());
        assert_eq!(polled, unpolled.expect_json(), "{target}");
    }
}

#[test]
fn a_retry_after_the_request_timeout_resumes_the_same_solve() {
    let (server, guard) = start_with_blocked_solves(Limits {
        request_time: Duration::from_millis(1),
        ..create_limits_without_timeouts()
    });
    let target = format!(
        "/v1/position?p={}",
        generate_hard_positions().next().unwrap()
    );
    server.get(&target).expect_error(503, "time_limit");
    server.wait_for_metric(RUNNING_SOLVES, 1.0);
    server.get(&target).expect_error(503, "time_limit");
    drop(guard);
    wait_until("the answer", || server.get(&target).status == 200);
    server.wait_for_metric(RUNNING_SOLVES, 0.0);
    assert_eq!(server.get_metric(SOLVE_COUNT), Some(1.0));
}

#[test]
fn requests_with_different_bodies_are_different_jobs() {
    let (server, guard) = start_with_blocked_solves(create_limits_without_timeouts());
    let graphs = [("a -- b -- c -- a", -3), ("a -- b", 2)];
    for (graph, _) in graphs {
        assert_eq!(server.post("/v1/coins?wait=0", graph).status, 202);
    }
    drop(guard);
    for (graph, expected) in graphs.into_iter().rev() {
        let response = poll_until_done(|| server.post("/v1/coins?wait=1", graph));
        assert_eq!(response.expect_json()["value"], expected);
    }
}

#[test]
fn disconnecting_during_a_poll_cancels_the_job() {
    let (server, _guard) = start_with_blocked_solves(create_limits_without_timeouts());
    assert_eq!(server.get("/v1/position?p=2x2&wait=0").status, 202);
    server.wait_for_metric(RUNNING_SOLVES, 1.0);
    wait_until("the solve to be cancelled", || {
        drop(server.start_get("/v1/position?wait=10&p=2x2"));
        std::thread::sleep(Duration::from_millis(300));
        server.get_metric(RUNNING_SOLVES) == Some(0.0)
    });
}

#[test]
fn a_job_that_is_not_polled_is_cancelled() {
    let (server, _guard) = start_with_blocked_solves(Limits {
        client_time: Duration::from_secs(2),
        ..create_limits_without_timeouts()
    });
    poll_until_status(
        || server.get("/v1/position?p=2x2&wait=0"),
        |_| server.get_metric(RUNNING_SOLVES) == Some(1.0),
    );
    server.wait_for_metric(RUNNING_TASKS, 0.0);
}

#[test]
fn detached_jobs_are_limited() {
    let (server, guard) = start_with_blocked_solves(Limits {
        detached_jobs: 1,
        ..create_limits_without_timeouts()
    });
    let poll_first = || server.get("/v1/position?p=2x2&wait=0");
    assert_eq!(poll_first().status, 202);
    server
        .get("/v1/position?p=2x3&wait=0")
        .expect_error(503, "busy");
    assert_eq!(poll_first().status, 202);
    drop(guard);
    assert_eq!(poll_until_done(poll_first).expect_json()["value"], 2);
}

#[test]
fn a_polled_job_waits_for_a_full_queue() {
    let (server, guard) = start_with_blocked_solves(Limits {
        waiting_solves: 0,
        ..create_limits_without_timeouts()
    });
    let targets: Vec<_> = generate_hard_positions()
        .take(2)
        .map(|position| format!("/v1/position?p={position}&wait=0"))
        .collect();
    for target in &targets {
        assert_eq!(server.get(target).status, 202);
    }
    server.wait_for_metric(RUNNING_TASKS, 2.0);
    drop(guard);
    for target in &targets {
        let response = poll_until_done(|| {
            let response = server.get(target);
            if let Some(progress) = response.parse_body()["progress"].as_f64() {
                assert!((0.0..=1.0).contains(&progress), "{progress}");
            }
            response
        });
        response.expect_json();
    }
}

#[test]
fn a_busy_server_marks_an_explanation_without_searches() {
    let server = TestServer::with_limits(Limits {
        waiting_requests: 0,
        ..create_limits_without_timeouts()
    });
    let response = server.get("/v1/explain?p=2x2");
    assert_eq!(response.expect_json()["busy"], true);
    assert_eq!(response.get_header("cache-control"), "no-store");
    let unsearched = server.get("/v1/explain?p=2x2&search=false").expect_json();
    assert_eq!(unsearched.get("busy"), None);
    poll_until_done(|| server.get("/v1/explain?p=2x2&wait=1")).expect_error(503, "busy");
}

#[test]
fn a_polled_explanation_first_has_the_parts_that_need_no_search() {
    let (server, _guard) = start_with_blocked_solves(create_limits_without_timeouts());
    let status = poll_until_status(
        || server.get("/v1/explain?p=1x3:1111110000&wait=0"),
        |status| status["partial"].is_object(),
    );
    let expected = server.get("/v1/explain?p=1x3:1111110000&search=false");
    assert_eq!(status["partial"], expected.expect_json());
}

#[test]
fn an_invalid_wait_is_rejected() {
    let server = TestServer::start();
    for wait in ["-1", "NaN", "soon", ""] {
        let response = server.get(&format!("/v1/position?p=2x2&wait={wait}"));
        assert!(
            response
                .expect_error(400, "bad_request")
                .starts_with("`wait`: expected")
        );
    }
}
