//! Unknown routes, request IDs, metrics, and the embedded pages.

use std::fs;
use std::path::Path;

use crate::harness::TestServer;

#[test]
fn unknown_routes_and_methods_get_json_errors() {
    let server = TestServer::start();
    server.get("/v2/position").expect_error(404, "not_found");
    let response = server.get("/v1/positions");
    response.expect_error(405, "method_not_allowed");
    assert_eq!(response.get_header("allow"), "POST");
}

#[test]
fn a_response_has_the_request_id_if_it_is_valid_and_a_new_one_otherwise() {
    let server = TestServer::start();
    let get_id = |id: &str| {
        let response = server.send("GET", "/nowhere", &[("x-request-id", id)], b"");
        response.get_header("x-request-id").to_owned()
    };
    assert_eq!(get_id("proxy-7.a_b"), "proxy-7.a_b");
    for invalid in ["", "two words", &"x".repeat(65)] {
        assert_eq!(get_id(invalid).len(), 16);
        assert_ne!(get_id(invalid), get_id(invalid));
    }
}

#[test]
fn metrics_count_requests_by_route_and_not_by_path() {
    let server = TestServer::start();
    assert_eq!(server.get("/health").expect_json()["status"], "ok");
    for target in [
        "/v1/position?p=1x1",
        "/v1/position?p=1x2",
        "/one",
        "/two",
        "/three",
    ] {
        server.get(target);
    }
    assert_eq!(
        server.get_metric(r#"boxbase_requests_total{route="/v1/position",status="200"}"#),
        Some(2.0)
    );
    assert_eq!(
        server.get_metric(r#"boxbase_requests_total{route="other",status="404"}"#),
        Some(3.0)
    );
}

#[test]
fn every_file_of_the_page_is_served_and_loads_nothing_from_other_sites() {
    let server = TestServer::start();
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("page");
    let mut paths = vec![page.clone()];
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
            continue;
        }
        let name = path
            .strip_prefix(&page)
            .unwrap()
            .to_str()
            .unwrap()
            .replace('\\', "/");
        let response = server.get(&if name == "index.html" {
            "/".to_owned()
        } else {
            format!("/assets/{name}")
        });
        assert_eq!(response.text, fs::read_to_string(&path).unwrap(), "{name}");
        assert!(
            response
                .get_header("content-security-policy")
                .starts_with("default-src 'self'")
        );
    }
}

#[test]
fn swagger_ui_is_served_without_its_bundled_start_page() {
    let server = TestServer::start();
    let page = server.get("/docs").text;
    for file in [
        "docs/swagger-ui-bundle.js",
        "docs/swagger-ui.css",
        "docs/start.js",
    ] {
        assert!(page.contains(&format!("\"{file}\"")), "{file}");
        assert_eq!(server.get(&format!("/{file}")).status, 200, "{file}");
    }
    server.get("/docs/").expect_error(404, "not_found");
}
