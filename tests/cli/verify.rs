//! `verify` never reports success for a table that it did not check.

use std::fs;
use std::path::PathBuf;

use crate::{CommandOutput, TestDirectory};

/// Creates a directory with a table for each of `roots`, and returns it with its tables directory.
fn build_tables(roots: &[&str]) -> (TestDirectory, PathBuf) {
    let directory = TestDirectory::new();
    let tables = directory.0.path().join("tables");
    fs::create_dir(&tables).unwrap();
    for root in roots {
        assert!(directory.run(&["build", root]).succeeded);
    }
    (directory, tables)
}

#[track_caller]
fn assert_fails_with(output: &CommandOutput, expected_message: &str) {
    assert!(!output.succeeded, "{output:?}");
    assert!(output.stderr.contains(expected_message), "{output:?}");
}

#[test]
fn a_built_in_table_does_not_stand_in_for_a_damaged_or_unfinished_one() {
    let (directory, tables) = build_tables(&["2x2"]);
    let verify = || directory.run(&["verify", "2x7", "--samples=10", "--budget=0"]);
    let output = verify();
    assert!(output.succeeded, "{output:?}");
    assert!(
        output.stderr.contains("the built-in 2x7-depth4.bbt"),
        "{output:?}"
    );

    let other_table = fs::read(tables.join("2x2.bbt")).unwrap();
    for content in [&[], &other_table[..other_table.len() / 2]] {
        fs::write(tables.join("2x7.bbt"), content).unwrap();
        assert_fails_with(&verify(), "2x7.bbt");
    }

    fs::remove_file(tables.join("2x7.bbt")).unwrap();
    fs::create_dir(tables.join("2x7.work")).unwrap();
    fs::write(tables.join("2x7.work/lock"), "").unwrap();
    assert_fails_with(&verify(), "2x7.work holds an unfinished table");
}

#[test]
fn an_opening_table_does_not_stand_in_for_a_damaged_whole_one() {
    let (directory, tables) = build_tables(&[]);
    assert!(directory.run(&["build", "2x3", "--depth=3"]).succeeded);
    fs::write(tables.join("2x3.bbt"), "").unwrap();
    assert_fails_with(&directory.run(&["verify", "2x3"]), "2x3.bbt");
}

#[test]
fn checking_no_value_is_an_error() {
    let (directory, _) = build_tables(&[]);
    assert!(directory.run(&["build", "3x3", "--depth=0"]).succeeded);
    let output = directory.run(&["verify", "3x3", "--memory=16M"]);
    assert_fails_with(&output, "no value was checked");
}

#[test]
fn the_kind_of_check_is_reported() {
    let (directory, _) = build_tables(&["2x2", "2x2@-1"]);
    for (arguments, expected_kind, is_published) in [
        (["2x2", "--samples=10"], "digest", true),
        (["2x2", "--full"], "full", true),
        (["2x2@-1", "--samples=10"], "sampled", false),
    ] {
        let arguments = [&["verify"], &arguments[..]].concat();
        let output = directory.run(&arguments);
        assert!(
            output.stdout.contains(&format!("({expected_kind} check")),
            "{output:?}"
        );
        let json = directory
            .run(&[&arguments[..], &["--json"]].concat())
            .parse_json();
        assert_eq!(json["check"], expected_kind);
        assert_eq!(json["expected_digest"] == json["digest"], is_published);
    }
}

#[test]
fn all_tables_are_verified_even_after_a_failure() {
    let arguments = ["verify", "--all", "--samples=10"];
    assert_fails_with(&build_tables(&[]).0.run(&arguments), "there is no table");

    let (directory, tables) = build_tables(&["1x3", "2x2"]);
    let output = directory.run(&arguments);
    assert!(output.succeeded, "{output:?}");
    assert_eq!(output.stdout.matches(" is OK").count(), 2);

    fs::write(tables.join("1x3.bbt"), "").unwrap();
    fs::create_dir(tables.join("3x3.work")).unwrap();
    fs::write(tables.join("3x3.work/lock"), "").unwrap();
    let output = directory.run(&[&arguments[..], &["--json"]].concat());
    assert_fails_with(&output, "2 of 3 tables failed");
    let json = output.parse_json();
    let has_errors = [0, 1, 2].map(|index| json["tables"][index]["error"].is_string());
    assert_eq!(has_errors, [true, false, true]);
}

#[cfg(unix)]
#[test]
fn a_full_check_that_is_terminated_deletes_its_temporary_directory() {
    use std::process::{Command, Stdio};
    use std::thread;
    use std::time::Duration;

    let (directory, tables) = build_tables(&["3x4"]);
    let count_entries = || fs::read_dir(&tables).unwrap().count();
    let mut child = directory
        .create_command(crate::BOXBASE)
        .args([
            "verify",
            "3x4",
            "--full",
            "--samples=1",
            "--memory=100M",
            "--threads=1",
        ])
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while child.try_wait().unwrap().is_none() {
        if count_entries() > 1 {
            let status = Command::new("sh")
                .args(["-c", "kill -TERM \"$0\"", &child.id().to_string()])
                .status();
            assert!(status.unwrap().success());
            break;
        }
        thread::sleep(Duration::from_millis(1));
    }
    child.wait().unwrap();
    assert_eq!(count_entries(), 1);
}
