//! Tests of `boxbase grade` and `boxbase sample`, and of the example agents.

use std::process::Stdio;
use std::time::Duration;
use std::{fs, thread};

use serde_json::{Value, json};

use crate::{BOXBASE, TestDirectory, get_repository_root};

fn format_example_command(command: &str) -> String {
    let (script, options) = command.split_once(' ').unwrap_or((command, ""));
    let python = if cfg!(windows) { "python" } else { "python3" };
    format!(
        r#"{python} -B "{}" {options}"#,
        get_repository_root()
            .join("examples")
            .join(script)
            .display()
    )
}

fn examine_agent(agent: &str, options: &[&str]) -> Value {
    let output = TestDirectory::new().run(
        &[
            &["grade", "--json", "--timeout", "120", "--agent", agent],
            options,
        ]
        .concat(),
    );
    assert_eq!(
        output.parse_json()["passed"],
        output.succeeded,
        "{output:?}"
    );
    output.parse_json()
}

fn assert_passes_all_of_2x2(agent: &str) {
    let report = examine_agent(agent, &["--board", "2x2", "--all"]);
    assert_eq!(
        [&report["passed"], &report["total"], &report["wrong"]],
        [&json!(true), &json!(4095), &json!(0)]
    );
}

#[test]
fn the_built_in_agent_passes() {
    assert_passes_all_of_2x2(&format!(r#""{BOXBASE}" agent --seed 3"#));
}

#[test]
#[ignore = "needs Python"]
fn the_example_solver_passes() {
    assert_passes_all_of_2x2(&format_example_command("solver.py"));
}

#[test]
#[ignore = "needs Python"]
fn each_planted_bug_is_diagnosed() {
    for bug in [
        "flipped-sign",
        "no-extra-turn",
        "never-declines",
        "rows-and-columns-swapped",
    ] {
        let report = examine_agent(
            &format_example_command(&format!("solver.py --bug {bug}")),
            &["--board", "2x3", "--open", "-11"],
        );
        let diagnosed_bugs: Vec<_> = report["diagnoses"]
            .as_array()
            .unwrap()
            .iter()
            .map(|found| &found["bug"])
            .collect();
        assert_eq!(diagnosed_bugs, [&json!(bug.replace('-', "_"))]);
    }
}

#[test]
#[ignore = "needs Python"]
fn the_searching_examples_beat_the_random_one() {
    let [random, alphabeta, mcts] = ["random", "alphabeta", "mcts"].map(|name| {
        let report = examine_agent(
            &format_example_command(&format!("{name}_agent.py")),
            &["--board", "2x3", "--count", "100"],
        );
        assert_eq!(
            [
                &report["illegal_moves"],
                &report["unanswered"],
                &report["diagnoses"]
            ],
            [&json!(0), &json!(0), &json!([])]
        );
        report["mean_boxes_lost"].as_f64().unwrap()
    });
    assert!(
        2.0 * alphabeta.max(mcts) < random,
        "{random} {alphabeta} {mcts}"
    );
}

#[test]
fn a_wrong_claim_fails_even_into_a_closed_pipe() {
    let directory = TestDirectory::new();
    directory.write_file("claims.csv", "position,value\n1x1,1\n");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = directory.create_command(BOXBASE);
    let output = command
        .args(["grade", "claims.csv"])
        .stdout(writer)
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(1), vec![]));
}

#[test]
fn a_failed_sample_keeps_the_existing_file() {
    let directory = TestDirectory::new();
    assert!(
        directory
            .run(&["sample", "2x2", "-n", "50", "-o", "test.CSV"])
            .succeeded
    );
    let output = directory.run(&[
        "sample", "7x7", "--open", "110-", "-n", "2", "-o", "test.CSV",
    ]);
    assert!(!output.succeeded, "{output:?}");
    assert!(output.stderr.contains("out of reach"), "{output:?}");
    assert_eq!(
        directory.run(&["grade", "test.CSV", "--json"]).parse_json()["right_values"]["count"],
        50
    );
    assert_eq!(fs::read_dir(directory.0.path()).unwrap().count(), 1);
}

#[test]
fn the_agent_listens_on_loopback() {
    let directory = TestDirectory::new();
    let mut server = directory
        .create_command(BOXBASE)
        .args(["agent", "--listen", "0"])
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut banner = String::new();
    std::io::BufRead::read_line(
        &mut std::io::BufReader::new(server.stderr.take().unwrap()),
        &mut banner,
    )
    .unwrap();
    let url = banner.split_whitespace().last().unwrap();
    let output = directory.run(&["grade", "--agent", url, "--board", "2x3", "--count", "200"]);
    server.kill().and_then(|()| server.wait()).unwrap();
    assert!(url.starts_with("ws://127.0.0.1:"), "{output:?}");
    assert!(output.succeeded, "{output:?}");
}

#[test]
fn a_killed_sample_resumes_with_the_same_rows() {
    let directory = TestDirectory::new();
    let options = [
        "sample",
        "4x4",
        "--open",
        "-16",
        "--positions-per-root",
        "5",
        "--count",
    ];
    let mut child = directory
        .create_command(BOXBASE)
        .args(options)
        .args(["1000000000", "--output", "sample.csv"])
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let checkpoint = directory.0.path().join("sample.csv.partial");
    while !checkpoint
        .metadata()
        .is_ok_and(|metadata| metadata.len() > 2000)
    {
        assert!(child.try_wait().unwrap().is_none());
        thread::sleep(Duration::from_millis(5));
    }
    child.kill().unwrap();
    let stderr = child.wait_with_output().unwrap().stderr;
    assert!(stderr.starts_with(b"Estimated time for 1000000000 positions: "));
    if cfg!(target_os = "linux") {
        assert_eq!(fs::read_dir(directory.0.path()).unwrap().count(), 1);
    }

    let output = directory.run(&[&options[..], &["200", "--output", "sample.csv"]].concat());
    assert!(output.stderr.starts_with("Resuming at "), "{output:?}");
    let expected = directory.run(&[&options[..], &["200", "--format", "csv"]].concat());
    assert_eq!(
        fs::read_to_string(directory.0.path().join("sample.csv")).unwrap(),
        expected.stdout
    );
    assert!(!checkpoint.exists());
}

#[cfg(unix)]
#[test]
fn an_npz_is_not_staged_in_the_temporary_directory() {
    let directory = TestDirectory::new();
    for destination in ["sample.npz", "-"] {
        let output = directory
            .create_command(BOXBASE)
            .env("TMPDIR", directory.0.path().join("missing"))
            .args(["sample", "2x2", "--format", "npz", "--output", destination])
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", output.stderr.escape_ascii());
    }
}

#[test]
fn failures_never_overwrite_the_claims() {
    let directory = TestDirectory::new();
    directory.write_file("claims.csv", "position,value\n1x1,1\n");
    let output = directory.run(&["grade", "claims.csv", "--failures", "./claims.csv"]);
    assert!(output.stderr.contains("would overwrite"), "{output:?}");
    assert!(
        !directory
            .run(&["grade", "claims.csv", "--failures", "failures.csv"])
            .succeeded
    );
    assert!(directory.run(&["grade", "failures.csv"]).succeeded);
}

#[test]
fn the_suite_passes_the_built_in_agent_and_takes_no_board() {
    let agent = format!(r#""{BOXBASE}" agent"#);
    let report = examine_agent(&agent, &["--suite", "--seed", "1"]);
    assert_eq!(report["passed"], true);
    assert!(report["total"].as_u64().unwrap() > 1000);
    let output =
        TestDirectory::new().run(&["grade", "--agent", &agent, "--suite", "--board", "2x2"]);
    assert!(output.stderr.contains("cannot be used with"), "{output:?}");
}

#[test]
fn a_sample_out_of_reach_suggests_fewer_open_lines() {
    let directory = TestDirectory::new();
    let advice = directory.run(&["sample", "5x5"]).stderr;
    let range = advice
        .split_once("`--open ")
        .and_then(|(_, rest)| rest.split_once('`'))
        .expect(&advice)
        .0;
    assert!(
        directory
            .run(&["sample", "5x5", "--open", range, "-n", "20"])
            .succeeded
    );
}

#[test]
#[ignore = "needs Python"]
fn another_numbering_is_diagnosed_and_passes_once_declared() {
    let solver = format_example_command("solver.py --vertical-first");
    let options = ["--board", "2x3", "--open", "-9", "--count", "200"];
    assert_eq!(
        examine_agent(&solver, &options)["diagnoses"][0]["bug"],
        "other_numbering"
    );
    assert_eq!(
        examine_agent(
            &solver,
            &[&options[..], &["--numbering", "vertical-first"]].concat()
        )["passed"],
        true
    );
}

#[test]
#[ignore = "needs Python"]
fn a_solver_that_plays_to_win_passes_by_the_result() {
    let options = [
        "--board", "2x3", "--open", "-9", "--count", "200", "--judge",
    ];
    let get_passed = |judge| {
        examine_agent(
            &format_example_command("win_solver.py"),
            &[&options[..], &[judge]].concat(),
        )["passed"]
            .clone()
    };
    assert_eq!([get_passed("result"), get_passed("margin")], [true, false]);
}

#[test]
#[ignore = "needs Python"]
fn the_games_of_a_match_can_be_reviewed() {
    let directory = TestDirectory::new();
    let arguments = [
        "match",
        "boxbase",
        &format_example_command("random_agent.py"),
        "--board",
        "3x3",
        "--games",
        "4",
        "--seed",
        "1",
    ];
    let report = directory
        .run(&[&arguments[..], &["--json"]].concat())
        .parse_json();
    assert_eq!(
        [&report["wins"], &report["ties"], &report["losses"]],
        [4, 0, 0]
    );
    for (game, summary) in report["games"]
        .as_array()
        .unwrap()
        .iter()
        .zip(report["summaries"].as_array().unwrap())
    {
        let review = directory
            .run(&["review", game.as_str().unwrap(), "--json"])
            .parse_json();
        assert_eq!(review["outcome"]["winner"], summary["seat"]);
    }
}

#[test]
fn a_command_that_crashes_forfeits() {
    let output = TestDirectory::new().run(&[
        "match",
        "echo oops >&2",
        "boxbase",
        "--board",
        "2x2",
        "--games",
        "2",
    ]);
    assert!(output.succeeded, "{output:?}");
    assert!(
        output
            .stdout
            .contains("ONE lost 2 by forfeit. The first: crashed:"),
        "{output:?}"
    );
}
