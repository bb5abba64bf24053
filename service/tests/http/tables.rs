//! Tables that are added, deleted or damaged while the server runs.

use std::fs::{self, File};
use std::net::TcpListener;
use std::path::PathBuf;
use std::time::Duration;

use boxbase_generator::BuildOptions;
use boxbase_query::{Budget, Location, OpenOptions, Tablebase};
use boxbase_service::{Limits, Settings};
use serde_json::json;
use tempfile::TempDir;

use crate::harness::*;

/// Starts a server that has tables for 2x2 and 3x3, and no budget for solves. Also returns the 3x3 table's path.
fn start_with_tables(options: BuildOptions) -> (TestServer, TempDir, PathBuf) {
    let directory = TempDir::new().unwrap();
    build_table("2x2", directory.path(), BuildOptions::default());
    let table = build_table("3x3", directory.path(), options);
    let tablebase = Tablebase::open(directory.path())
        .unwrap()
        .with_budget(Budget {
            seconds: 0.0,
            memory: 0,
        });
    (
        TestServer::new(tablebase, Limits::default()),
        directory,
        table,
    )
}

/// Requests every 3x3 case, and counts the errors. Every answer must be correct, and 2x2 must still answer.
fn count_errors(server: &TestServer) -> usize {
    let (positions, values): (Vec<_>, Vec<_>) = load_cases("3x3").into_iter().unzip();
    let response = server.post_batch(&positions).expect_json();
    let results = response["results"].as_array().unwrap().iter().zip(values);
    let (errors, answers): (Vec<_>, Vec<_>) =
        results.partition(|(result, _)| result["error"].is_string());
    for (answer, expected) in answers {
        assert_eq!(answer["value"], expected);
    }
    assert_eq!(
        server.get("/v1/position?p=2x2").expect_json()["source"],
        "2x2.bbt"
    );
    errors.len()
}

#[test]
fn whole_and_thinned_tables_answer_and_are_listed() {
    for keep_every in [1, 3] {
        let (server, _directory, _) = start_with_tables(BuildOptions {
            keep_every: Some(keep_every),
            ..BuildOptions::default()
        });
        assert_eq!(count_errors(&server), 0);
        let answer = server.get("/v1/position?p=3x3").expect_json();
        assert_eq!(answer["value"], -3);
        assert_eq!(answer["source"], "3x3.bbt");
        let listed = &server.get("/v1/tables").expect_json()["tables"][1];
        assert_eq!(listed["name"], "3x3.bbt");
        assert_eq!(listed["keep_every"], keep_every);
    }
}

#[test]
fn a_new_table_answers_at_once_and_a_deleted_one_is_dropped() {
    let (server, directory, table) = start_with_tables(BuildOptions::default());
    server
        .get("/v1/position?p=2x3")
        .expect_error(422, "out_of_reach");
    build_table("2x3", directory.path(), BuildOptions::default());
    assert_eq!(
        server.get("/v1/position?p=3x2").expect_json()["source"],
        "2x3.bbt"
    );
    // Wine keeps a deleted file in its directory while it is open, but lets it be moved.
    if cfg!(windows) {
        fs::rename(&table, table.with_extension("old"))
    } else {
        fs::remove_file(table)
    }
    .unwrap();
    count_errors(&server);
    wait_until("the deletion to be detected", || {
        server.get("/v1/position?p=3x3").status == 422
    });
}

#[test]
fn a_truncated_table_is_named_until_it_is_built_again() {
    let (server, directory, table) = start_with_tables(BuildOptions::default());
    assert_eq!(count_errors(&server), 0);
    File::options()
        .write(true)
        .open(&table)
        .unwrap()
        .set_len(100)
        .unwrap();
    count_errors(&server);
    assert_eq!(
        server.get("/v1/tables").expect_json()["tables"][1]["code"],
        "damaged_table"
    );
    assert!(
        server
            .get("/v1/position?p=3x3")
            .expect_error(500, "damaged_table")
            .starts_with("3x3.bbt: ")
    );
    let message = server
        .get("/v1/position?p=4x4@-1")
        .expect_error(422, "out_of_reach");
    assert!(message.contains("3x3.bbt"), "{message}");
    assert!(
        !message.contains(directory.path().to_str().unwrap()),
        "{message}"
    );
    build_table("3x3", directory.path(), BuildOptions::default());
    wait_until("the table to answer", || count_errors(&server) == 0);
}

#[test]
fn a_table_that_is_overwritten_gives_no_wrong_value() {
    let (server, _directory, table) = start_with_tables(BuildOptions::default());
    let other_directory = TempDir::new().unwrap();
    let intact = fs::read(&table).unwrap();
    let other_game = fs::read(build_table(
        "3x3@-2",
        other_directory.path(),
        BuildOptions::default(),
    ))
    .unwrap();
    let flipped = intact
        .iter()
        .enumerate()
        .map(|(offset, byte)| byte ^ u8::from(offset > intact.len() / 2 && offset % 64 == 0));
    for bytes in [other_game, flipped.collect(), vec![0; intact.len()]] {
        fs::write(&table, &intact).unwrap();
        wait_until("the table to answer", || count_errors(&server) == 0);
        fs::write(&table, bytes).unwrap();
        wait_until("the damage to be detected", || count_errors(&server) > 0);
    }
}

#[test]
fn a_damaged_table_is_reported_and_a_solve_answers_instead() {
    let directory = TempDir::new().unwrap();
    let table = build_table("3x3", directory.path(), BuildOptions::default());
    let intact = fs::read(&table).unwrap();
    let truncated = intact[..intact.len() / 2].to_vec();
    // This one still opens, so only a read detects the damage.
    let mut corrupted = intact.clone();
    corrupted[intact.len() / 8..intact.len() / 8 * 7].fill(0);
    let (positions, expected): (Vec<_>, Vec<_>) = load_cases("3x3").into_iter().take(50).unzip();
    for bytes in [truncated, corrupted] {
        fs::write(&table, bytes).unwrap();
        let server = TestServer::with_tablebase(Tablebase::open(directory.path()).unwrap());
        for (position, expected) in positions.iter().zip(&expected) {
            let answer = server
                .get(&format!("/v1/position?p={position}"))
                .expect_json();
            assert_eq!(answer["value"], *expected);
        }
        let listed = server.get("/v1/tables").expect_json();
        assert_eq!(listed["tables"][0]["name"], "3x3.bbt");
        assert_eq!(listed["tables"][0]["code"], "damaged_table");
        assert_eq!(listed["location_errors"], json!([]));
        assert_eq!(server.get_metric("boxbase_failed_tables"), Some(1.0));
        assert!(server.get_metric("boxbase_table_errors_total").unwrap() >= 1.0);
    }
}

#[test]
fn a_directory_that_cannot_be_listed_is_reported_without_its_path() {
    let parent = TempDir::new().unwrap();
    let directory = parent.path().join("private");
    let server = TestServer::with_tablebase(Tablebase::open(&directory).unwrap());
    fs::write(&directory, "not a directory").unwrap();
    let listed = server.get("/v1/tables");
    assert_eq!(
        listed.expect_json()["location_errors"][0]["code"],
        "damaged_table"
    );
    assert!(!listed.text.contains("private"), "{}", listed.text);
    assert_eq!(server.get("/v1/position?p=1x1").expect_json()["value"], -1);
    for target in [
        "/v1/position?p=9x9",
        "/v1/position?p=5x5",
        "/v1/explain?p=9x9",
    ] {
        let text = server.get(target).text;
        assert!(!text.contains("private"), "{text}");
    }
}

#[test]
fn requests_that_wait_for_a_remote_location_do_not_block_local_lookups() {
    let directory = TempDir::new().unwrap();
    build_table("2x2", directory.path(), BuildOptions::default());
    let thin_options = BuildOptions {
        keep_every: Some(3),
        ..BuildOptions::default()
    };
    build_table("2x3", directory.path(), thin_options);
    // The system completes connections to this listener, which never responds.
    let stalled_listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", stalled_listener.local_addr().unwrap());
    let locations = [
        Location::Directory(directory.path().into()),
        url.parse().unwrap(),
    ];
    let mut options = OpenOptions::default();
    options.remote.timeout = Duration::from_hours(1);
    let server = TestServer::with_tablebase(Tablebase::open_with(&locations, &options).unwrap());

    // This is more than the async threads, and than the lookups that may run at once.
    let stalled_count = (4 * rayon::current_num_threads() + 1).min(60);
    for line in 0..stalled_count {
        assert_eq!(
            server
                .get(&format!("/v1/position?p=5x5/{line}&wait=0"))
                .status,
            202
        );
    }
    let _listing_client = server.start_get("/v1/tables");
    server.wait_for_metric(RUNNING_TASKS, stalled_count as f64 + 1.0);
    for board in ["2x2", "2x3"] {
        let answer = server.get(&format!("/v1/position?p={board}")).expect_json();
        assert_eq!(answer["source"], format!("{board}.bbt"));
    }
    assert_eq!(
        server.post("/v1/review", "2x2/2,0").expect_json()["unjudged"],
        0
    );
    assert_eq!(
        server.post_batch(&["2x2", "2x3"]).expect_json()["results"][0]["value"],
        2
    );
}

#[test]
fn metrics_count_answers_by_source_cache_hits_and_memory() {
    let directory = TempDir::new().unwrap();
    build_table("2x2", directory.path(), BuildOptions::default());
    let server = TestServer::with_tablebase(Tablebase::open(directory.path()).unwrap());
    for position in ["2x2", "2x2/0", "2x2/1", "4x4", "2x3", "2x3/0"] {
        server
            .get(&format!("/v1/position?p={position}"))
            .expect_json();
    }
    for (name, expected) in [
        (r#"boxbase_answers_total{source="directory"}"#, 3.0),
        (r#"boxbase_answers_total{source="built_in"}"#, 1.0),
        (r#"boxbase_answers_total{source="solve"}"#, 2.0),
        (r#"boxbase_answers_total{source="remote"}"#, 0.0),
        (r#"boxbase_cache_hits_total{cache="solves"}"#, 1.0),
        ("boxbase_table_errors_total", 0.0),
        ("boxbase_solve_reserved_bytes", 0.0),
    ] {
        assert_eq!(server.get_metric(name), Some(expected), "{name}");
    }
    for name in ["boxbase_solve_cache_bytes", "boxbase_resident_memory_bytes"] {
        assert!(server.get_metric(name).unwrap() > 0.0, "{name}");
    }
}

#[test]
fn an_opening_table_answers_down_to_its_depth_and_solves_answer_below() {
    let directory = TempDir::new().unwrap();
    let table = build_table(
        "3x3",
        directory.path(),
        BuildOptions {
            depth: Some(3),
            ..BuildOptions::default()
        },
    );
    let name = table.file_name().unwrap().to_str().unwrap();
    let server = TestServer::new(
        Tablebase::open(directory.path()).unwrap(),
        Limits::default(),
    );
    let answer = server.get("/v1/position?p=3x3").expect_json();
    assert_eq!(answer["value"], -3);
    assert_eq!(answer["source"], name);
    assert_eq!(
        server.get("/v1/position?p=3x3/0,2,4,6,8").expect_json()["source"],
        "solved"
    );
    assert_eq!(
        server.get("/v1/line?p=3x3").expect_json()["moves"]
            .as_array()
            .unwrap()
            .len(),
        24
    );
    assert_eq!(
        server.get("/v1/tables").expect_json()["tables"][0]["depth"],
        3
    );
}

#[test]
fn built_in_tables_answer_and_are_listed() {
    let server = TestServer::start();
    let answer = server.get("/v1/position?p=4x4").expect_json();
    let listed = server.get("/v1/tables").expect_json();
    assert_eq!(answer["value"], 0);
    assert_eq!(listed["tables"], json!([]));
    assert!(
        listed["built_in"]
            .as_array()
            .unwrap()
            .iter()
            .any(|table| table["name"] == answer["source"])
    );
}

#[test]
fn the_server_is_ready_only_while_whole_tables_cover_the_required_positions() {
    let directory = TempDir::new().unwrap();
    let settings = Settings {
        required_positions: vec!["2x2".parse().unwrap(), "3x2/0".parse().unwrap()],
        ..Settings::default()
    };
    let server = TestServer::with_settings(Tablebase::open(directory.path()).unwrap(), settings);
    let get_message = || server.get("/ready").expect_error(503, "not_ready");
    // Neither a cached solve nor an opening table makes the server ready.
    server.get("/v1/position?p=2x3").expect_json();
    let opening_options = BuildOptions {
        depth: Some(3),
        ..BuildOptions::default()
    };
    build_table("2x3", directory.path(), opening_options);
    build_table("2x2", directory.path(), BuildOptions::default());
    wait_until("2x2 to be covered", || !get_message().contains("2x2"));
    assert!(get_message().contains("3x2"));
    server.get("/health").expect_json();

    let table = build_table("2x3", directory.path(), BuildOptions::default());
    wait_until("readiness", || server.get("/ready").status == 200);
    fs::write(table, "not a table").unwrap();
    wait_until("the damage to be detected", || {
        server.get("/ready").status == 503
    });
}

#[test]
fn a_server_without_required_positions_is_ready() {
    assert_eq!(
        TestServer::start().get("/ready").expect_json()["status"],
        "ok"
    );
}
