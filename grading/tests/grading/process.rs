//! Tests of exams of shell commands that speak the line protocol.

use std::process::Command;
use std::time::Duration;
use std::{fs, thread};

use boxbase_grading::{Report, Sampler};
use boxbase_play::ProcessAgent;

use crate::{assert_contains, create_sampler, examine_sample, get_failure};

/// A timeout that a responsive command never reaches.
const LONG_TIMEOUT: Duration = Duration::from_secs(60);

fn examine_command(command: &str, sampler: Sampler) -> Report {
    examine_sample(ProcessAgent::new(command, LONG_TIMEOUT), sampler)
}

fn create_distinct_sampler(root: &str, count: usize) -> Sampler {
    Sampler {
        distinct: true,
        ..create_sampler(root, count)
    }
}

#[test]
fn a_crash_is_reported_with_the_last_line_of_standard_error() {
    let command = "read position; echo first >&2; echo no memory >&2; exit 3";
    let report = examine_command(command, create_sampler("1x2", 40));
    assert_contains(&get_failure(&report).problem, "crashed: exit status: 3");
    assert_contains(&get_failure(&report).problem, "`no memory`");
    assert_eq!(report.overall.unanswered, 10);
    assert!(report.stopped.is_some());
}

#[test]
fn a_program_is_restarted_after_a_crash() {
    let command =
        r#"while read p; do case $p in 1x1:0???) exit 1;; esac; echo '{"value": 1}'; done"#;
    let report = examine_command(command, create_distinct_sampler("1x1", 15));
    assert_eq!([report.overall.total, report.overall.unanswered], [15, 8]);
    assert_eq!(report.stopped, None);
    assert_eq!(get_failure(&report).position.to_string(), "1x1:0111");
}

#[test]
fn a_stateful_failure_is_replayed_in_a_fresh_process() {
    // On 1x1 with one or two open lines, the values are 1 and -1. One question corrupts all later answers.
    let command = r#"pair=-1; while read p; do case $p in
        1x1:*0*0*) echo "{\"value\": $pair}";;
        1x1:1011) pair=7; echo '{"value": 1}';;
        *) echo '{"value": 1}';; esac; done"#;
    let sampler = Sampler {
        open_lines: 1..=2,
        ..create_distinct_sampler("1x1", 10)
    };
    let report = examine_command(command, sampler);
    assert_eq!(report.overall.wrong, 6);
    assert_eq!(get_failure(&report).preceding_positions, ["1x1:1011"]);
}

#[test]
fn a_timeout_kills_the_programs_children() {
    let directory = tempfile::tempdir().unwrap();
    let pipe = directory.path().join("pipe");
    assert!(
        Command::new("mkfifo")
            .arg(&pipe)
            .status()
            .unwrap()
            .success()
    );
    let command = format!("sleep 1000 > '{}' & wait", pipe.display());
    // This read ends only when the child that holds the pipe has exited.
    let reader = thread::spawn(move || fs::read(pipe).unwrap());
    let agent = ProcessAgent::new(&command, Duration::from_secs(2));
    let report = examine_sample(agent, create_sampler("1x2", 40));
    assert_eq!([report.overall.total, report.overall.timeouts], [1, 1]);
    assert!(report.stopped.is_some());
    assert!(reader.join().unwrap().is_empty());
}

#[test]
fn a_program_that_never_reads_cannot_block_the_exam() {
    let agent = ProcessAgent::new(r#"yes '{"value": 1}'"#, Duration::from_secs(1));
    let sampler = Sampler {
        open_lines: 1..=1,
        ..create_sampler("1x1", 1 << 20)
    };
    assert_eq!(examine_sample(agent, sampler).overall.timeouts, 1);
}

#[test]
fn invalid_replies_are_reported() {
    for (reply, expected) in [
        ("thinking", "expected a JSON object, found `thinking`"),
        (r#"{"error": "too hard"}"#, "too hard"),
        (r#"{"want": "time"}"#, "not `time`"),
        (
            r#"{"want": "score"}"#,
            "has no value, result, move or policy",
        ),
        (r#"{"numbering": [0, 1]}"#, "lists 2 lines, but 1x2 has 7"),
        (r#"{"move": 7}"#, "1x2 has lines 0 to 6, not 7"),
        (
            r#"{"move": "h 10 10"}"#,
            "1x2 has h(0,0) to h(1,1) and v(0,0) to v(0,2), not h(10,10)",
        ),
    ] {
        let command = format!("while read position; do echo '{reply}'; done");
        let report = examine_command(&command, create_sampler("1x2", 40));
        assert_contains(&get_failure(&report).problem, expected);
    }
    let report = examine_command("cat /dev/zero", create_sampler("1x2", 40));
    assert_contains(&get_failure(&report).problem, "longer than the limit");
}

#[test]
fn terminal_escapes_are_not_printed() {
    for command in [
        r"printf '\033[2J\n'; read line",
        r"printf '\033[2J' >&2",
        r#"while read p; do printf %s\\n '{"move": "\u001b[2J"}'; done"#,
    ] {
        let text = examine_command(command, create_sampler("1x2", 40)).to_string();
        assert_contains(&text, "[2J");
        assert!(!text.contains('\x1b'), "{text:?}");
    }
}

#[test]
fn a_wrong_value_in_the_field_val_fails() {
    let command = r#"while read p; do echo '{"val": 9, "move": 3, "nodes": 1}'; done"#;
    let report = examine_command(command, create_sampler("1x1:1110", 1));
    assert_eq!(get_failure(&report).problem, "the value is 1, not 9");
    assert_eq!(report.unchecked_fields, ["nodes"]);
}

#[test]
fn a_program_gets_the_question_format_that_it_requests() {
    let command = r#"while read p; do case $p in
        1x1:1110) echo '{"want": "score", "numbering": "vertical-first"}';;
        1x1:1011:0-0:B) echo '{"move": 1, "result": "win"}';;
        *) exit 1;; esac; done"#;
    let report = examine_command(command, create_sampler("1x1:1110", 3));
    assert!(report.passed, "{report}");
    assert_eq!(report.overall.right_results.unwrap().count, 3);
}
