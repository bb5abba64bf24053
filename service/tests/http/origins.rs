//! Which web pages may use a server. The requests have the headers that browsers and proxies send.

use boxbase_query::Tablebase;
use boxbase_service::Settings;

use crate::harness::*;

const FOREIGN_ORIGIN: &str = "https://other.example";
const POSITION: &str = "/v1/position?p=1x1";

type Headers<'a> = &'a [(&'a str, &'a str)];

const SCRIPT_REQUEST: Headers = &[("origin", FOREIGN_ORIGIN), ("sec-fetch-site", "cross-site")];
const IMAGE_REQUEST: Headers = &[
    ("sec-fetch-site", "cross-site"),
    ("sec-fetch-dest", "image"),
    ("referer", "https://other.example/page"),
];
const NAVIGATION: Headers = &[
    ("sec-fetch-site", "cross-site"),
    ("sec-fetch-dest", "document"),
];

fn start_with_allowed_origin(origin: &str) -> TestServer {
    let settings = Settings {
        allowed_origins: vec![origin.to_owned()],
        ..Settings::default()
    };
    TestServer::with_settings(Tablebase::default(), settings)
}

#[test]
fn a_page_from_another_origin_starts_no_work() {
    let server = TestServer::start();
    let rebound_host = format!("other.example:{}", server.address.port());
    let requests: [Headers; _] = [
        SCRIPT_REQUEST,
        IMAGE_REQUEST,
        &[("origin", FOREIGN_ORIGIN)],
        &[("origin", "null")],
        &[
            ("host", "192.0.2.7"),
            ("origin", FOREIGN_ORIGIN),
            ("x-forwarded-for", "192.0.2.1"),
        ],
        &[("origin", "http://localhost.other.example")],
        &[("sec-fetch-site", "same-site")],
        &[
            ("sec-fetch-site", "cross-site"),
            ("sec-fetch-dest", "iframe"),
        ],
        &[("host", &rebound_host)],
        &[("host", &rebound_host), ("x-forwarded-for", "192.0.2.1")],
        &[
            ("host", "site.example"),
            ("origin", FOREIGN_ORIGIN),
            ("via", "1.1 proxy"),
        ],
    ];
    for headers in requests {
        for (method, target, body) in [
            ("GET", POSITION, ""),
            ("GET", "/v1/tables", ""),
            ("GET", "/", ""),
            ("POST", "/v1/review", "1x1/0"),
            ("OPTIONS", "/v1/review", ""),
        ] {
            let response = server.send(method, target, headers, body.as_bytes());
            assert_eq!(response.status, 403, "{method} {target} {headers:?}");
            assert!(
                response
                    .expect_error(403, "forbidden")
                    .contains("--allow-origin")
            );
            assert_eq!(response.get_header("access-control-allow-origin"), "");
        }
    }
    assert_eq!(server.get_metric(SOLVE_COUNT), Some(0.0));
}

#[test]
fn programs_local_pages_and_reverse_proxies_are_served() {
    let server = TestServer::start();
    let localhost = format!("localhost:{}", server.address.port());
    let requests: [Headers; _] = [
        &[],
        &[("host", &localhost)],
        &[("sec-fetch-site", "none")],
        &[
            ("origin", "http://localhost:3000"),
            ("sec-fetch-site", "cross-site"),
        ],
        &[("host", "site.example")],
        &[
            ("origin", "https://site.example"),
            ("sec-fetch-site", "same-origin"),
        ],
        &[
            ("origin", "http://site.example:8000"),
            ("host", "site.example"),
        ],
        &[
            ("origin", "http://site.example"),
            ("x-forwarded-host", "site.example"),
        ],
        &[
            ("origin", "http://site.example"),
            ("x-forwarded-for", "192.0.2.1"),
        ],
    ];
    for headers in requests {
        let response = server.send("POST", "/v1/review", headers, b"1x1/0");
        assert_eq!(response.status, 200, "{headers:?}");
    }
}

#[test]
fn a_link_opens_the_explorer_and_only_a_clicked_link_opens_an_answer() {
    let server = TestServer::start();
    for target in ["/?p=2x2/0", "/docs"] {
        assert_eq!(server.send("GET", target, NAVIGATION, b"").status, 200);
    }
    server
        .send("GET", POSITION, NAVIGATION, b"")
        .expect_error(403, "forbidden");
    let click = [NAVIGATION, &[("sec-fetch-user", "?1")]].concat();
    server.send("GET", POSITION, &click, b"").expect_json();
}

#[test]
fn an_allowed_origin_may_read_answers_and_errors() {
    for allowed in ["https://Other.example/", "*"] {
        let server = start_with_allowed_origin(allowed);
        for target in [POSITION, "/v1/position", "/nowhere"] {
            let response = server.send("GET", target, SCRIPT_REQUEST, b"");
            assert_eq!(
                response.get_header("access-control-allow-origin"),
                FOREIGN_ORIGIN
            );
        }
        server
            .send("GET", POSITION, IMAGE_REQUEST, b"")
            .expect_json();
        let preflight = [SCRIPT_REQUEST, &[("access-control-request-method", "POST")]].concat();
        let response = server.send("OPTIONS", "/v1/positions", &preflight, b"");
        assert!(
            response
                .get_header("access-control-allow-headers")
                .contains("content-type")
        );
        // A cache must not reuse a response without CORS headers for an allowed origin.
        assert_eq!(server.get(POSITION).get_header("vary"), "origin");
    }
}

#[test]
fn allowing_one_origin_allows_no_other() {
    let server = start_with_allowed_origin("https://other.example:8443");
    server
        .send("GET", POSITION, SCRIPT_REQUEST, b"")
        .expect_error(403, "forbidden");
}
