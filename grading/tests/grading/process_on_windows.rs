//! Tests of exams of commands that `cmd` runs.

use std::time::Duration;
use std::{fs, thread};

use boxbase_grading::Report;
use boxbase_play::ProcessAgent;

use crate::{assert_contains, create_sampler, examine_sample, get_failure};

fn examine_command(command: &str, timeout_seconds: u64) -> Report {
    let agent = ProcessAgent::new(command, Duration::from_secs(timeout_seconds));
    examine_sample(agent, create_sampler("1x2:1111110", 1))
}

#[test]
fn a_crash_is_reported_with_the_last_line_of_standard_error() {
    let report = examine_command("echo first>&2 & echo no memory>&2 & exit 3", 60);
    assert_contains(&get_failure(&report).problem, "crashed: exit code: 3");
    assert_contains(&get_failure(&report).problem, "`no memory`");
}

#[test]
fn quotes_reach_the_shell_and_a_reply_may_end_in_crlf() {
    let report = examine_command(r#"echo {"error": "too hard"}"#, 60);
    assert_contains(&get_failure(&report).problem, "too hard");
}

#[test]
fn a_timeout_kills_the_programs_children() {
    let directory = tempfile::tempdir().unwrap();
    let output_path = directory.path().join("output");
    let command = format!(r#"ping -n 1000 127.0.0.1 > "{}""#, output_path.display());
    assert_eq!(examine_command(&command, 5).overall.timeouts, 1);
    // The file cannot be deleted while the child has it open.
    assert!(output_path.exists());
    while fs::remove_file(&output_path).is_err() {
        thread::sleep(Duration::from_millis(5));
    }
}
