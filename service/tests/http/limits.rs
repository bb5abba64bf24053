//! The limits on request sizes, connections and slow clients.

use std::io::{Read, Write};
use std::time::Duration;

use boxbase_service::Limits;

use crate::harness::{TestServer, read_until_closed};

fn format_post_head(length: usize) -> String {
    format!(
        "POST /v1/review HTTP/1.1\r\nhost: x\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n"
    )
}

fn start_with_short_timeout() -> TestServer {
    TestServer::with_limits(Limits {
        client_time: Duration::from_millis(500),
        ..Limits::default()
    })
}

#[test]
fn a_batch_may_be_as_long_as_its_limit() {
    let server = TestServer::start();
    let limit = Limits::default().batch_positions;
    assert_eq!(
        server.post_batch(&vec!["1x1:1110"; limit]).expect_json()["results"]
            .as_array()
            .unwrap()
            .len(),
        limit
    );
    assert!(
        server
            .post_batch(&vec!["1x1:1110"; limit + 1])
            .expect_error(413, "too_large")
            .contains("10000")
    );
}

#[test]
fn a_body_may_be_as_long_as_its_limit() {
    let server = TestServer::start();
    let limit = Limits::default().body_bytes;
    assert_eq!(
        server
            .post("/v1/review", "1x1".to_owned() + &" ".repeat(limit - 3))
            .expect_json()["value"],
        -1
    );
    assert!(
        read_until_closed(server.send_raw(&format_post_head(limit + 1)))
            .starts_with("HTTP/1.1 413")
    );
}

#[test]
fn a_body_of_unstated_length_is_limited_too() {
    let server = TestServer::with_limits(Limits {
        body_bytes: 8,
        ..Limits::default()
    });
    let head = "POST /v1/review HTTP/1.1\r\nhost: x\r\nconnection: close\r\ntransfer-encoding: chunked\r\n\r\n";
    let send = |tail: &str| {
        read_until_closed(server.send_raw(&format!("{head}4\r\n1x1/\r\n{tail}\r\n0\r\n\r\n")))
    };
    assert!(send("4\r\n0,1,").starts_with("HTTP/1.1 200"));
    assert!(send("5\r\n0,1,2").starts_with("HTTP/1.1 413"));
}

#[test]
fn headers_may_be_as_long_as_their_limit() {
    let server = TestServer::start();
    let limit = Limits::default().head_bytes;
    let start = "GET /health HTTP/1.1\r\nconnection: close\r\nx: ";
    let send = |length: usize| {
        read_until_closed(server.send_raw(&format!(
            "{start}{}\r\n\r\n",
            "x".repeat(length - start.len() - 4)
        )))
    };
    assert!(send(limit).starts_with("HTTP/1.1 200"));
    assert!(send(limit + 1).starts_with("HTTP/1.1 431"));
}

#[test]
fn large_requests_reserve_from_a_shared_byte_budget_and_release_it() {
    let server = TestServer::with_limits(Limits {
        buffered_bytes: 50_000,
        ..Limits::default()
    });
    server.post_batch(&["2x2"; 100]).expect_error(503, "busy");
    for _ in 0..10 {
        server.wait_for_metric("boxbase_buffered_bytes", 0.0);
        server.post_batch(&["2x2"; 20]).expect_json();
    }
}

#[test]
fn a_client_that_stops_sending_is_disconnected() {
    let server = start_with_short_timeout();
    let [silent, in_head, in_body] = ["", "GET /health HTTP/1.1\r\nho", &format_post_head(9)]
        .map(|start| server.send_raw(start));
    assert_eq!(
        [read_until_closed(silent), read_until_closed(in_head)],
        ["", ""]
    );
    assert!(read_until_closed(in_body).starts_with("HTTP/1.1 408"));
}

#[test]
fn a_client_that_stops_reading_is_disconnected() {
    let server = start_with_short_timeout();
    let mut stream = server.send_raw(&"GET /openapi.json HTTP/1.1\r\nhost: x\r\n\r\n".repeat(1500));
    stream.read_exact(&mut [0]).unwrap();
    server.wait_for_metric("boxbase_connections", 1.0);
    assert!(read_until_closed(stream).matches("HTTP/1.1 200").count() < 1400);
}

#[test]
fn a_connection_past_the_limit_waits_to_be_accepted() {
    let server = TestServer::with_limits(Limits {
        connections: 1,
        ..Limits::default()
    });
    let accepted = server.send_raw("GET /he");
    let mut pending = server.send_raw("GET /health HTTP/1.1\r\nconnection: close\r\n\r\n");
    pending
        .set_read_timeout(Some(Duration::from_millis(200)))
        .unwrap();
    assert!(pending.read(&mut [0]).is_err());
    drop(accepted);
    pending.set_read_timeout(None).unwrap();
    assert!(read_until_closed(pending).starts_with("HTTP/1.1 200"));
}

#[test]
fn shutdown_finishes_a_request_in_progress() {
    let server = TestServer::start();
    let mut stream =
        server.send_raw(&format_post_head(3).replace("host: x", "expect: 100-continue"));
    stream
        .read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()])
        .unwrap();
    let thread = server.stop();
    stream.write_all(b"2x2").unwrap();
    assert!(read_until_closed(stream).contains(r#""value":2"#));
    thread.join().unwrap();
}
