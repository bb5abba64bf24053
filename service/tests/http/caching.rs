//! `ETag` and `Cache-Control`.

use std::time::Duration;

use boxbase_query::Tablebase;
use boxbase_service::Settings;

use crate::harness::TestServer;

const ANSWER_TARGETS: [&str; 4] = [
    "/v1/position?p=1x1",
    "/v1/line?p=1x1",
    "/v1/board?p=1x1",
    "/v1/explain?p=1x1",
];

#[test]
fn a_cache_must_revalidate_by_default() {
    let server = TestServer::start();
    for target in ANSWER_TARGETS.into_iter().chain(["/"]) {
        let response = server.get(target);
        assert_eq!(response.get_header("cache-control"), "public, no-cache");
        let revalidate = |etags: &str| server.send("GET", target, &[("if-none-match", etags)], b"");
        let unmodified = revalidate(&format!("\"other\", W/{}", response.get_header("etag")));
        assert_eq!(unmodified.status, 304);
        assert_eq!(unmodified.text, "");
        assert_eq!(revalidate("\"other\"").text, response.text);
    }
}

#[test]
fn a_maximum_age_applies_to_answers_only() {
    let settings = Settings {
        cache_max_age: Duration::from_secs(3600),
        ..Settings::default()
    };
    let server = TestServer::with_settings(Tablebase::default(), settings);
    for target in ANSWER_TARGETS {
        assert_eq!(
            server.get(target).get_header("cache-control"),
            "public, max-age=3600"
        );
    }
    assert_eq!(
        server.get("/").get_header("cache-control"),
        "public, no-cache"
    );
    for target in [
        "/v1/move?p=1x1",
        "/v1/position?p=9x9",
        "/v1/tables",
        "/ready",
    ] {
        assert_eq!(
            server.get(target).get_header("cache-control"),
            "no-store",
            "{target}"
        );
    }
}
