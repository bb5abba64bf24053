//! Clients that half-close their connection or disconnect.

use std::io::{Read, Write};
use std::net::Shutdown;

use crate::harness::*;

#[test]
fn a_client_that_half_closes_gets_every_pipelined_response_intact() {
    let (server, guard) = start_with_blocked_solves(create_limits_without_timeouts());
    let targets = ["/v1/position?p=1x2", "/health", "/v1/position?p=2x2"];
    let requests = targets.map(|target| format!("GET {target} HTTP/1.1\r\nhost: x\r\n\r\n"));
    let stream = server.send_raw(&requests.concat());
    stream.shutdown(Shutdown::Write).unwrap();
    // The server probes for a disconnect with the first byte of the response.
    assert_eq!(stream.peek(&mut [0; 2]).unwrap(), 1);
    drop(guard);
    let text = read_until_closed(stream);
    let mut responses = text.split("HTTP/1.1 200 OK\r\n");
    assert_eq!(responses.next(), Some(""));
    let bodies: Vec<_> = responses
        .map(|response| response.split_once("\r\n\r\n").unwrap().1)
        .collect();
    assert_eq!(bodies, targets.map(|target| server.get(target).text));
}

#[test]
fn a_disconnect_cancels_a_solve_and_a_half_close_does_not() {
    let (server, guard) = start_with_blocked_solves(create_limits_without_timeouts());
    let disconnecting = server.start_get("/v1/position?p=1x2");
    server.wait_for_metric(RUNNING_SOLVES, 1.0);
    let half_closing = server.start_get("/v1/position?p=2x2");
    server.wait_for_metric(RUNNING_SOLVES, 2.0);
    half_closing.shutdown(Shutdown::Write).unwrap();
    drop(disconnecting);
    server.wait_for_metric(RUNNING_SOLVES, 1.0);
    drop(guard);
    let response = read_until_closed(half_closing);
    assert!(response.starts_with("HTTP/1.1 200"), "{response}");
    assert!(response.contains(r#""value":2"#), "{response}");
}

#[test]
fn a_client_that_expects_100_continue_may_half_close() {
    let server = TestServer::start();
    let head = "POST /v1/review HTTP/1.1\r\nexpect: 100-continue\r\ncontent-length: 3\r\n\r\n";
    let mut stream = server.send_raw(head);
    stream
        .read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()])
        .unwrap();
    stream.write_all(b"2x2").unwrap();
    stream.shutdown(Shutdown::Write).unwrap();
    assert!(read_until_closed(stream).starts_with("HTTP/1.1 200"));
}
