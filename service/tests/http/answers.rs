//! The results and errors of the routes that return values.

use boxbase_query::{Budget, Tablebase};
use serde_json::{Value, json};

use crate::harness::{TestServer, load_cases};

const DIAGRAM: &str = "0+1000+10+B%0A%2B-%2B+%2B%0A%7CA%7C%0A%2B-%2B-%2B";

fn collect_field(list: &Value, field: &str) -> Value {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item[field].clone())
        .collect()
}

#[test]
fn an_answer_has_the_documented_shape() {
    let response = TestServer::start().get("/v1/position?p=1x1:1110");
    let moves = json!([{"line": 3, "boxes": 1, "value": 1}]);
    assert_eq!(
        response.expect_json(),
        json!({"position": "1x1:1110", "value": 1, "best": [3], "moves": moves, "source": "solved"})
    );
}

#[test]
fn positions_are_counted_within_the_budget() {
    let server = TestServer::start();
    let statistics = server.get("/v1/stats?p=1x1").expect_json();
    assert_eq!(
        collect_field(&statistics["counts"], "count"),
        json!([1, 4, 6, 1])
    );
    server
        .get("/v1/stats?p=5x5")
        .expect_error(422, "out_of_reach");
}

#[test]
fn a_game_gets_its_outcome_and_a_penalty_changes_it() {
    let server = TestServer::start();
    let get_outcome =
        |p: &str| server.get(&format!("/v1/position?p={p}")).expect_json()["outcome"].clone();
    assert_eq!(get_outcome("1x1/0")["final_score"], json!([0, 1]));
    assert_eq!(get_outcome("1x1@-2/0")["final_score"], json!([0, -1]));
    assert_eq!(get_outcome("1x1@-2&then=0")["winner"], "A");
    assert_eq!(get_outcome("0,1&board=1x1"), get_outcome("1x1/0,1"));
}

#[test]
fn a_bad_position_is_rejected_with_its_cause() {
    let server = TestServer::start();
    let causes = [
        ("", "`p`"),
        ("p=13x1", "1 to 12"),
        ("p=2x2/0,0", "already drawn"),
        ("p=2x2/0&then=0", "already drawn"),
        ("p=2x2&then=-1", "-1"),
        ("p=2x2:1010", "1x1"),
        ("p=2x2&format=chess", "wilson"),
        ("p=Cargo.toml", "Cargo.toml"),
    ];
    for route in ["position", "line", "board", "explain", "nimstring"] {
        for (query, cause) in causes {
            let message = server
                .get(&format!("/v1/{route}?{query}"))
                .expect_error(400, "bad_request");
            assert!(message.contains(cause), "{query}: {message}");
        }
    }
}

#[test]
fn a_position_out_of_reach_has_a_board_but_no_value() {
    let server = TestServer::start();
    for route in ["position", "line", "nimstring"] {
        assert!(
            server
                .get(&format!("/v1/{route}?p=9x9/0"))
                .expect_error(422, "out_of_reach")
                .contains("out of reach")
        );
    }
    let error = server.get("/v1/position?p=5x5").parse_body();
    assert_eq!(error["position"], format!("5x5:{}", "0".repeat(60)));
    assert_eq!(error["limit"], "time");
    assert!(
        error["cost"]["seconds"].as_f64().unwrap() > error["budget"]["seconds"].as_f64().unwrap()
    );
    let board = server.get("/v1/board?p=9x9/0,9,90&then=91").expect_json();
    assert_eq!(board["start"], "9x9");
    assert_eq!(board["moves"], json!([0, 9, 90, 91]));
    assert_eq!(board["mover"], "B");
    assert_eq!(board["score"], json!([0, 1]));
    assert_eq!(
        board["boxes"][0],
        json!({"row": 0, "column": 0, "taken": true, "owner": "B"})
    );
    assert_eq!(
        board["lines"][91],
        json!({"horizontal": false, "row": 0, "column": 1, "drawn": true, "by": "B"})
    );
}

#[test]
fn a_diagram_keeps_its_score_after_further_moves() {
    let server = TestServer::start();
    let board = server
        .get(&format!("/v1/board?p={DIAGRAM}&then=1,6"))
        .expect_json();
    assert_eq!(board["score"], json!([2, 0]));
    assert_eq!(board["over"], true);
    let start = server
        .get(&format!("/v1/board?p={}", board["start"].as_str().unwrap()))
        .expect_json();
    assert_eq!(start["boxes"][0]["owner"], "A");
    assert_eq!(start["mover"], "B");
}

#[test]
fn a_batch_answers_in_order_with_errors_at_their_indexes() {
    let server = TestServer::start();
    let results = &server
        .post_batch(&["1x1:1110", "nonsense", "9x9", "2x2/0", "9x9"])
        .expect_json()["results"];
    assert_eq!(
        collect_field(results, "code"),
        json!([null, "bad_request", "out_of_reach", null, "out_of_reach"])
    );
    assert_eq!(
        collect_field(results, "value"),
        json!([1, null, null, -2, null])
    );
    assert_eq!(results[3], server.get("/v1/position?p=2x2/0").expect_json());
    assert_eq!(
        server.post_batch(&[""; 0]).expect_json(),
        json!({"results": []})
    );
    for body in [
        "[",
        "{}",
        r#"{"positions": "2x2"}"#,
        r#"{"positions": [4]}"#,
    ] {
        server
            .post("/v1/positions", body)
            .expect_error(400, "bad_request");
    }
}

#[test]
fn a_batch_gets_the_known_values() {
    let (positions, values): (Vec<_>, Vec<_>) = load_cases("3x3")
        .into_iter()
        .chain(load_cases("captures"))
        .unzip();
    assert_eq!(
        collect_field(
            &TestServer::start().post_batch(&positions).expect_json()["results"],
            "value"
        ),
        json!(values)
    );
}

#[test]
fn a_best_line_starts_with_the_first_move_and_ends_the_game() {
    let server = TestServer::start();
    let line = server.get("/v1/line?p=2x3/0,3").expect_json();
    assert_eq!(
        line["moves"][0],
        server.get("/v1/position?p=2x3/0,3").expect_json()["moves"][0]
    );
    assert_eq!(line["moves"].as_array().unwrap().len(), 15);
}

#[test]
fn a_review_takes_the_game_as_a_file_or_wrapped_in_json() {
    let server = TestServer::start();
    let review = server.post("/v1/review", "2x2/2,0").expect_json();
    assert_eq!(review["moves"][0]["loss"], 2);
    assert_eq!(review["margins"][0], 2);
    assert_eq!(review["margins"][1], 0);
    assert_eq!(review["start_text"], "2x2");
    let utf16: Vec<_> = "\u{feff}2x2/2,0\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(server.post("/v1/review", utf16).expect_json(), review);
    assert_eq!(
        server
            .post("/v1/review", r#"{"game": "2x2/2,0"}"#)
            .expect_json(),
        review
    );
    assert_eq!(
        server.post("/v1/review", review.to_string()).expect_json()["moves"],
        review["moves"]
    );
    assert_eq!(
        server.post("/v1/review?then=0", "2x2/2").expect_json(),
        review
    );
    assert!(
        server
            .post("/v1/review", r#"{"game": "2x2/2,2"}"#)
            .expect_error(400, "bad_request")
            .contains("move 2")
    );
}

#[test]
fn a_review_leaves_moves_out_of_reach_unjudged() {
    let review = TestServer::start()
        .post(
            "/v1/review",
            r#"{"R": "Red", "B": "Blue", "game": "R(b1,v);B(f3,v)"}"#,
        )
        .expect_json();
    assert_eq!(review["unjudged"], 2);
    assert_eq!(review["names"], json!(["Red", "Blue"]));
    assert_eq!(review["margins"], json!([null, null, null]));
}

#[test]
fn a_position_is_explained() {
    let server = TestServer::start();
    let explanation = server.get("/v1/explain?p=1x3:1111110000").expect_json();
    assert_eq!(explanation["chains"][0]["boxes"], json!([0, 1, 2]));
    assert_eq!(explanation["moves"][0]["name"], "opens-long-chain");
    assert_eq!(explanation["answer"]["value"], -3);
    assert_eq!(explanation["control"]["winner"], "opponent");
    let unsearched = server
        .get("/v1/explain?p=1x3:1111110000&search=false")
        .expect_json();
    assert_eq!(unsearched["chains"], explanation["chains"]);
    assert_eq!(unsearched.get("answer"), None);
    assert_eq!(
        server.get("/v1/explain?p=12x12").expect_json()["answer"]["code"],
        "out_of_reach"
    );
    let nimstring = server.get("/v1/nimstring?p=1x1").expect_json();
    assert_eq!(nimstring["value"], "*1");
    assert_eq!(nimstring["comparison"]["agree"], false);
}

#[test]
fn a_graph_is_solved() {
    let server = TestServer::start();
    let triangle = server.post("/v1/coins", "a -- b -- c -- a").expect_json();
    assert_eq!(triangle["value"], -3);
    assert_eq!(triangle["coins"], json!(["a", "b", "c"]));
    assert_eq!(triangle["moves"].as_array().unwrap().len(), 3);
    let ladder: String = (0..40)
        .map(|rung| format!("a{rung} -- b{rung} -- b{0} -- a{0} -- a{rung}\n", rung + 1))
        .collect();
    // A small memory budget ends the search early.
    let budget = Budget {
        memory: 1 << 20,
        ..Budget::default()
    };
    TestServer::with_tablebase(Tablebase::default().with_budget(budget))
        .post("/v1/coins", ladder)
        .expect_error(422, "out_of_reach");
    server
        .post("/v1/coins", "ground -- ground")
        .expect_error(400, "bad_request");
}

#[test]
fn replies_are_counted_on_request() {
    let answer = TestServer::start()
        .get("/v1/position?p=1x1/0&replies=true")
        .expect_json();
    let expected = json!({"line": 2, "boxes": 0, "value": 1, "reply_count": 2, "best_reply_count": 2, "symmetric_lines": [3]});
    assert_eq!(answer["moves"][1], expected);
}
