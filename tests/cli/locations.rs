//! Tests `--tables` with several locations, `manifest`, `download`, and the memory limits of solves.

#[path = "../../query/tests/query/remote/mock_server.rs"]
mod mock_server;

use std::fs;

use serde_json::json;

use self::mock_server::MockServer;
use crate::TestDirectory;

/// A server for a directory that has the 2x3 table and its manifest.
fn publish_table() -> (TestDirectory, MockServer) {
    let directory = TestDirectory::new();
    assert!(directory.run(&["build", "2x3"]).succeeded);
    assert!(directory.run(&["manifest"]).succeeded);
    let server = MockServer::start(&directory.0.path().join("tables"));
    (directory, server)
}

#[test]
fn a_published_table_answers_remotely_and_after_a_download() {
    let (publisher, server) = publish_table();
    let expected = publisher.run(&["query", "3x2/0", "--json"]).parse_json();
    assert_eq!(expected["source"], "2x3.bbt");
    let directory = TestDirectory::new();
    let remote_answer = directory.run(&["query", "3x2/0", "--json", "--tables", &server.url]);
    assert_eq!(remote_answer.parse_json(), expected);
    let info = directory
        .run(&["info", "--json", "--tables", &server.url])
        .parse_json();
    assert_eq!(info["tables"][0]["name"], "2x3.bbt");
    assert_eq!(info["locations"], json!([server.url]));

    let arguments = ["download", &server.url, "2x3", "--json"];
    assert_eq!(
        directory.run(&arguments).parse_json()["tables"][0]["is_new"],
        true
    );
    assert_eq!(
        directory.run(&arguments).parse_json()["tables"][0]["is_new"],
        false
    );
    assert_eq!(
        directory.run(&["query", "3x2/0", "--json"]).parse_json(),
        expected
    );
    let manifest = publisher.run(&["manifest", "--json"]).parse_json();
    let verified = directory.run(&["verify", "2x3", "--json"]).parse_json();
    assert_eq!(verified["digest"], manifest["tables"][0]["digest"]);
}

#[test]
fn a_failing_server_gets_a_warning_and_a_solve_answers() {
    let (_publisher, server) = publish_table();
    server.set_interceptor(|_, response| response.status = 403);
    let directory = TestDirectory::new();
    let output = directory.run(&["query", "2x3", "--json", "--tables", &server.url]);
    assert_eq!(output.parse_json()["source"], "solved");
    let expected = format!(
        "warning: {}/manifest.json: the server answered 403",
        server.url
    );
    assert!(output.stderr.starts_with(&expected), "{output:?}");
    assert!(!directory.run(&["info", "--tables", &server.url]).succeeded);
}

#[test]
fn a_build_goes_to_the_first_directory() {
    let (_publisher, server) = publish_table();
    let directory = TestDirectory::new();
    let locations = [
        "--tables",
        &server.url,
        "--tables",
        "first",
        "--tables",
        "second",
    ];
    assert!(
        directory
            .run(&[&["build", "1x2"], &locations[..]].concat())
            .succeeded
    );
    assert!(directory.0.path().join("first/1x2.bbt").exists());
    let output = directory.run(&["build", "1x2", "--tables", &server.url]);
    assert!(
        output.stderr.contains("give one with --tables DIR"),
        "{output:?}"
    );
}

#[test]
fn a_missing_directory_gets_a_warning_unless_it_is_the_default() {
    let directory = TestDirectory::new();
    let output = directory.run(&["query", "1x1", "--tables", "tabels"]);
    assert!(output.succeeded);
    assert_eq!(
        output.stderr,
        "warning: the directory of tables tabels does not exist\n"
    );
    assert_eq!(directory.run(&["query", "1x1"]).stderr, "");
}

#[test]
fn a_half_copied_table_gets_one_warning_and_a_solve_answers() {
    let (directory, _server) = publish_table();
    let path = directory.0.path().join("tables/2x3.bbt");
    let bytes = fs::read(&path).unwrap();
    fs::write(&path, &bytes[..bytes.len() / 2]).unwrap();
    let output = directory.run(&["query", "2x3"]);
    assert!(output.stdout.contains("solved on demand"), "{output:?}");
    assert!(
        output
            .stderr
            .starts_with(&format!("warning: {}: ", path.display())),
        "{output:?}"
    );
    assert_eq!(output.stderr.lines().count(), 1);
}

#[test]
fn info_shows_a_named_start_by_its_name() {
    let directory = TestDirectory::new();
    for root in ["3x3-swedish", "2x3-icelandic", "2x2@-1-swedish"] {
        assert!(directory.run(&["build", root]).succeeded);
        let output = directory.run(&["info"]);
        assert!(output.stdout.contains(&format!("  {root}\n")), "{output:?}");
    }
}

#[test]
fn a_memory_option_above_half_of_the_machine_is_not_lowered() {
    let output = TestDirectory::new().run(&["query", "5x5/0,7", "--memory", "900GiB"]);
    assert!(
        output.stderr.contains("budget of 3 s and 900.0 GiB"),
        "{output:?}"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_solve_that_exceeds_the_address_space_limit_blames_memory() {
    let script = "ulimit -v 300000; exec \"$0\" query 3x6@-1/0,7,20 --budget 600 --threads 2";
    let mut command = TestDirectory::new().create_command("sh");
    let output = command
        .current_dir("/")
        .args(["-c", script, crate::BOXBASE])
        .output();
    let output = crate::CommandOutput::from(output.unwrap());
    assert!(output.stderr.contains("error: "), "{output:?}");
    assert!(output.stderr.contains("memory"), "{output:?}");
    assert!(!output.stderr.contains("far too many"), "{output:?}");
}
