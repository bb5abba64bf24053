//! How parameters and bodies are parsed, and how responses name lines.

use serde_json::json;

use crate::harness::TestServer;

#[test]
fn an_unknown_parameter_is_rejected_by_name_on_every_route() {
    let server = TestServer::start();
    let document = server.get("/openapi.json").expect_json();
    let routes = document["paths"]
        .as_object()
        .unwrap()
        .iter()
        .filter(|(path, _)| path.starts_with("/v1/"));
    for (path, methods) in routes {
        let target = format!("{path}?b%6Fx=1");
        let response = if methods["get"].is_null() {
            server.post(&target, "1x1")
        } else {
            server.get(&target)
        };
        assert!(
            response.expect_error(400, "bad_request").contains("`box`"),
            "{path}"
        );
    }
    assert_eq!(server.get("/?vs=B").status, 200);
}

#[test]
fn an_invalid_parameter_gets_the_message_of_its_parser() {
    let server = TestServer::start();
    let get_message = |target| server.get(target).expect_error(400, "bad_request");
    for target in ["/v1/notations?board=5", "/v1/position?p=0&board=5"] {
        assert_eq!(
            get_message(target),
            r#"`board`: expected a board size such as 4x4, found "5""#
        );
    }
    assert_eq!(get_message("/v1/position"), "missing parameter `p`");
}

#[test]
fn an_unknown_field_is_rejected_by_name() {
    let server = TestServer::start();
    let bodies = [
        ("positions", json!({"positions": ["1x1"], "penalty": -2})),
        ("review", json!({"game": "1x1", "penalty": -2})),
    ];
    for (route, body) in bodies {
        let message = server
            .post(&format!("/v1/{route}"), body.to_string())
            .expect_error(400, "bad_request");
        assert!(message.contains("`penalty`"), "{message}");
    }
}

#[test]
fn a_text_without_a_size_gets_the_possible_sizes() {
    let server = TestServer::start();
    let digits = "0".repeat(17);
    let response = server.post("/v1/read", &digits);
    assert!(!response.expect_error(400, "bad_request").contains("--"));
    assert_eq!(response.parse_body()["needs"], "board");
    assert!(
        response.parse_body()["choices"]
            .as_array()
            .unwrap()
            .contains(&json!("2x3"))
    );
    assert_eq!(
        server.post("/v1/read?board=2x3", &digits).expect_json()["games"][0]["game"],
        "2x3"
    );
}

#[test]
fn many_games_are_read_with_errors_at_their_indexes() {
    let games = &TestServer::start()
        .post("/v1/read", "2x2/0,1\n2x2/0,0\n9x9/5\n")
        .expect_json()["games"];
    assert_eq!(games[0]["game"], "2x2/0,1");
    assert_eq!(games[2]["game"], "9x9/5");
    assert_eq!(games[1]["code"], "bad_request");
}

#[test]
fn a_game_can_be_truncated_and_continued() {
    let server = TestServer::start();
    assert_eq!(
        server
            .get("/v1/board?p=2x2/0,1,2&at=1&then=7")
            .expect_json()["moves"],
        json!([0, 7])
    );
    server
        .get("/v1/board?p=2x2/0,1,2&at=4")
        .expect_error(400, "bad_request");
}

#[test]
fn replies_name_lines_in_the_requested_notation() {
    let server = TestServer::start();
    let notations = server.get("/v1/notations?board=1x1").expect_json();
    let trmph = notations["notations"]
        .as_array()
        .unwrap()
        .iter()
        .find(|names| names["name"] == "trmph")
        .unwrap();
    assert_eq!(trmph["lines"], json!(["b3", "b1", "a2", "c2"]));
    for route in ["position", "line", "explain", "move", "board", "nimstring"] {
        assert_eq!(
            server
                .get(&format!("/v1/{route}?p=1x1&notation=trmph"))
                .expect_json()["line_names"],
            trmph["lines"]
        );
    }
    assert_eq!(
        server
            .post("/v1/review?notation=trmph", "1x1/0")
            .expect_json()["line_names"],
        trmph["lines"]
    );
    let batch = server
        .post("/v1/positions?notation=trmph", r#"{"positions": ["1x1"]}"#)
        .expect_json();
    assert_eq!(batch["results"][0]["line_names"], trmph["lines"]);
}
