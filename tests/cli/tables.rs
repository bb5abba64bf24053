//! `build`, `info` and `verify`, and queries that use tables.

use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use boxbase_formats::table::Table;
use boxbase_game::{Position, Symmetry};
use boxbase_generator::verify;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

#[cfg(target_os = "linux")]
use crate::memory::run_with_peak_memory;
use crate::{BOXBASE, TestDirectory, get_repository_root};

/// Takes about a third of a second to build.
const MEDIUM_ROOT: &str = "4x4/0,22,37";

impl TestDirectory {
    fn get_table_path(&self, name: &str) -> PathBuf {
        self.0.path().join("tables").join(name)
    }

    fn build(&self, arguments: &[&str]) -> PathBuf {
        self.run(&[&["build", "--json"], arguments].concat())
            .parse_json()["path"]
            .as_str()
            .unwrap()
            .into()
    }

    fn read_single_table(&self) -> Option<Vec<u8>> {
        let paths = fs::read_dir(self.get_table_path(""))
            .ok()?
            .map(|entry| entry.unwrap().path());
        paths
            .filter(|path| path.extension().unwrap() == "bbt")
            .map(|path| fs::read(path).unwrap())
            .next()
    }
}

#[test]
fn a_table_answers_both_orientations_and_is_named_as_the_source() {
    let directory = TestDirectory::new();
    directory.build(&["3x4"]);
    for (name, board) in [("3x4.tsv", "3x4"), ("4x3.tsv", "4x3")] {
        let cases =
            fs::read_to_string(get_repository_root().join("data/cases").join(name)).unwrap();
        let (positions, values): (Vec<_>, Vec<_>) = cases
            .lines()
            .map(|case| case.split('\t').collect::<Vec<_>>())
            .map(|case| (case[0], case[1]))
            .unzip();
        let answers = directory
            .run_with_input(&["query", "--batch", "-"], positions.join("\n"))
            .parse_json_lines();
        assert!(
            answers
                .iter()
                .map(|answer| answer["value"].to_string())
                .eq(values),
            "{board}"
        );
        assert!(answers.iter().all(|answer| answer["source"] == "3x4.bbt"));
    }
    assert_eq!(
        directory.run(&["info", "--json"]).parse_json()["tables"][0]["name"],
        "3x4.bbt"
    );
    assert!(
        directory
            .run(&["verify", "4x3", "--samples", "100"])
            .succeeded
    );
}

#[test]
fn a_rooted_table_is_found_for_every_image_of_a_position() {
    let root: Position = "5x5:101000100100010110011011100100010101010000000100000100000010"
        .parse()
        .unwrap();
    let directory = TestDirectory::new();
    let table = directory.build(&[&root.to_string()]);
    for symmetry in Symmetry::ALL {
        let answer = directory
            .run(&[
                "query",
                "--json",
                "--budget",
                "0",
                &symmetry.map_position(&root).to_string(),
            ])
            .parse_json();
        assert_eq!(
            answer["source"],
            table.file_name().unwrap().to_str().unwrap()
        );
        assert_eq!(
            answer["best"],
            serde_json::json!([symmetry.map_line(root.board(), boxbase_game::Line(43))])
        );
    }
}

#[test]
fn a_table_with_a_penalty_never_answers_the_ordinary_game() {
    let directory = TestDirectory::new();
    fs::rename(
        directory.build(&["2x2@-3"]),
        directory.get_table_path("2x2.bbt"),
    )
    .unwrap();
    let (ordinary, penalised) = (
        directory.run(&["query", "2x2", "--json"]).parse_json(),
        directory.run(&["query", "2x2@-3", "--json"]).parse_json(),
    );
    assert_eq!(
        (&ordinary["source"], &ordinary["value"]),
        (&"solved".into(), &2.into())
    );
    assert_eq!(penalised["source"], "2x2.bbt");
}

#[test]
fn an_unreadable_table_is_an_error_that_names_it() {
    let directory = TestDirectory::new();
    let path = directory.build(&["2x3"]);
    let intact = fs::read(&path).unwrap();
    let mut flipped = intact.clone();
    flipped[40] ^= 1;
    for damaged in [&intact[..intact.len() - 1], &flipped, b"not a table", b""] {
        fs::write(&path, damaged).unwrap();
        for arguments in [
            &["query", "3x2", "--budget", "0"][..],
            &["verify", "2x3"],
            &["verify", path.to_str().unwrap()],
            &["info"],
        ] {
            let run = directory.run(arguments);
            assert!(!run.succeeded, "{run:?}");
            assert!(run.stderr.contains("2x3.bbt"), "{run:?}");
        }
        assert!(directory.run(&["query", "2x2"]).succeeded);
    }
}

#[test]
fn a_build_that_cannot_fit_reports_its_requirements() {
    let run = TestDirectory::new().run(&["build", "6x6"]);
    assert!(!run.succeeded, "{run:?}");
    assert!(run.stderr.contains("of memory"), "{run:?}");
    assert!(run.stderr.contains("of disk"), "{run:?}");
}

#[test]
fn a_valid_table_with_other_grades_is_never_replaced() {
    let directory = TestDirectory::new();
    let thin = fs::read(directory.build(&["3x3", "--keep-every", "4"])).unwrap();
    let run = directory.run(&["build", "3x3"]);
    assert!(!run.succeeded, "{run:?}");
    assert!(run.stderr.contains("3x3.bbt"), "{run:?}");
    assert!(run.stderr.contains("keep-every 4"), "{run:?}");
    assert!(directory.read_single_table() == Some(thin));
}

#[test]
fn an_opening_table_coexists_with_the_whole_one_and_is_verified_against_solves() {
    let directory = TestDirectory::new();
    let estimate = directory
        .run(&["build", "3x3", "--depth", "4", "--estimate", "--json"])
        .parse_json();
    let opening = directory.build(&["3x3", "--depth", "4"]);
    assert_eq!(
        (&estimate["depth"], opening),
        (&4.into(), directory.get_table_path("3x3-depth4.bbt"))
    );
    let source =
        |position| directory.run(&["query", position, "--json"]).parse_json()["source"].clone();
    assert_eq!(
        [source("3x3/0,5,9"), source("3x3/0,5,9,14")],
        ["3x3-depth4.bbt", "solved"]
    );

    let verified = directory
        .run(&[
            "verify",
            "3x3",
            "--samples",
            "200",
            "--budget",
            "0",
            "--json",
        ])
        .parse_json();
    assert!(verified["solved"].as_u64() > Some(10), "{verified}");
    directory.build(&["3x3"]);
    assert_eq!(source("3x3"), "3x3.bbt");
    assert_eq!(
        directory
            .run(&["verify", "3x3-depth4.bbt", "--json"])
            .parse_json()["digest"],
        verified["digest"]
    );
}

/// The bytes in the files of a build's work directory.
fn count_work_bytes(tables: &Path) -> u64 {
    let entries = |path: &Path| fs::read_dir(path).into_iter().flatten().flatten();
    let files = entries(tables).flat_map(|work| entries(&work.path()));
    files
        .filter_map(|file| file.metadata().ok())
        .map(|file| file.len())
        .sum()
}

/// Runs a build, and kills it a random moment after its work directory has changed by `step` bytes. Returns the
/// percentage at which it resumed.
fn run_and_kill(
    directory: &TestDirectory,
    arguments: &[&str],
    step: u64,
    random: &mut ChaCha8Rng,
) -> u64 {
    let (tables, mut command) = (
        directory.get_table_path(""),
        directory.create_command(BOXBASE),
    );
    let before = count_work_bytes(&tables);
    command
        .arg("build")
        .args(arguments)
        .args(["--threads", "2"])
        .stdout(Stdio::null())
        .stderr(Stdio::piped());
    let mut build = command.spawn().unwrap();
    while count_work_bytes(&tables) < before + step && build.try_wait().unwrap().is_none() {
        thread::sleep(Duration::from_millis(1));
    }
    thread::sleep(Duration::from_micros(random.random_range(0..3000)));
    build.kill().unwrap();
    let output = build.wait_with_output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    // On Windows, being killed gives the status of a failure.
    let was_killed =
        output.status.code() == cfg!(windows).then_some(1) && !stderr.contains("error");
    assert!(output.status.success() || was_killed, "{stderr}");
    stderr.split_once("Resuming at ").map_or(0, |(_, rest)| {
        rest.split_once('%').unwrap().0.parse().unwrap()
    })
}

#[test]
fn a_build_killed_at_random_points_resumes_and_gives_the_same_bytes() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for keep_every in ["1", "3"] {
        let (whole, killed) = (TestDirectory::new(), TestDirectory::new());
        let arguments = [MEDIUM_ROOT, "--keep-every", keep_every, "--memory", "90M"];
        let step = fs::metadata(whole.build(&arguments)).unwrap().len() / 5;
        let mut resumed_percentages = Vec::new();
        while killed.read_single_table().is_none() {
            resumed_percentages.push(run_and_kill(&killed, &arguments, step, &mut random));
            assert!(resumed_percentages.len() < 50, "{resumed_percentages:?}");
        }
        assert!(resumed_percentages.is_sorted(), "{resumed_percentages:?}");
        assert!(
            resumed_percentages.last() >= Some(&30),
            "{resumed_percentages:?}"
        );
        assert!(killed.read_single_table() == whole.read_single_table());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_build_runs_within_its_estimated_minimum_memory() {
    for options in [
        ["2x7", "--threads=64"],
        [MEDIUM_ROOT, "--threads=2"],
        [MEDIUM_ROOT, "--depth=6"],
    ] {
        let directory = TestDirectory::new();
        let estimate = directory
            .run(&[&["build", "--estimate", "--json"], &options[..]].concat())
            .parse_json();
        let cap = estimate["least_memory"].to_string();
        let (output, peak) = run_with_peak_memory(
            &directory,
            &[&["build", "--memory", &cap], &options[..]].concat(),
        );
        assert!(output.succeeded, "{output:?}");
        assert!(
            peak <= cap.parse().unwrap(),
            "{options:?} took {peak} of {cap}"
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_check_stays_within_the_memory_cap() {
    let directory = TestDirectory::new();
    directory.build(&["3x4"]);
    let (run, peak) = run_with_peak_memory(
        &directory,
        &["verify", "3x4", "--full", "--samples=100", "--memory=100M"],
    );
    assert!(run.succeeded, "{run:?}");
    assert!(peak < 100_000_000, "{run:?}");
    assert!(run.stdout.contains("cells equal"), "{run:?}");
    assert!(run.stdout.contains("does not fit"), "{run:?}");
}

/// A limit on the size of files makes writes fail as a full disk does, and needs no privileges.
#[cfg(unix)]
#[test]
fn a_full_disk_leaves_no_table_and_the_same_command_resumes() {
    let (whole, limited) = (TestDirectory::new(), TestDirectory::new());
    whole.build(&["3x4"]);
    let script = "trap '' XFSZ; ulimit -f 1200; exec \"$0\" build 3x4";
    let run: crate::CommandOutput = limited
        .create_command("sh")
        .args(["-c", script, BOXBASE])
        .output()
        .unwrap()
        .into();
    assert!(!run.succeeded, "{run:?}");
    assert!(run.stderr.contains("table.partial"), "{run:?}");
    assert!(limited.read_single_table().is_none());
    assert!(limited.run(&["build", "3x4"]).stderr.contains("Resuming"));
    assert!(limited.read_single_table() == whole.read_single_table());
}

#[test]
fn tables_of_every_released_format_version_open_whole() {
    let stored: Vec<_> = fs::read_dir(get_repository_root().join("data/tables"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(!stored.is_empty());
    for path in stored {
        let table = Table::open(&path).unwrap();
        table.check().unwrap();
        assert!(
            verify::compare_with_plain_sweep(&table, u64::MAX, |_, _| ControlFlow::Continue(()))
                .unwrap()
                .is_some(),
            "{path:?}"
        );
    }
}

#[test]
fn the_recorded_openings_of_small_boards_and_their_digests_are_reproduced() {
    let openings = fs::read_to_string(get_repository_root().join("data/openings.tsv")).unwrap();
    let rows: Vec<Vec<_>> = openings
        .lines()
        .skip(1)
        .map(|row| row.split('\t').collect())
        .collect();
    let small: Vec<_> = rows
        .iter()
        .filter(|row| row[3].parse::<u64>().unwrap() < 5_000_000 && !row[5].contains("--depth"))
        .collect();
    assert!(small.len() > 10);
    let directory = TestDirectory::new();
    for row in small {
        assert_eq!(
            blake3::hash(&fs::read(directory.build(&[row[0]])).unwrap()).to_string(),
            row[4],
            "{}",
            row[0]
        );
        assert_eq!(
            directory.run(&["query", row[0], "--json"]).parse_json()["value"].to_string(),
            row[1]
        );
    }
}

/// The rows of `data/built-in.tsv`: file, bytes, digest and command.
fn read_built_in_rows() -> Vec<Vec<String>> {
    let text = fs::read_to_string(get_repository_root().join("data/built-in.tsv")).unwrap();
    text.lines()
        .skip(1)
        .map(|row| row.split('\t').map(String::from).collect())
        .collect()
}

#[test]
fn the_built_in_tables_have_their_published_digests_and_agree_with_solves() {
    let (directory, rows) = (TestDirectory::new(), read_built_in_rows());
    assert_eq!(
        rows.len(),
        fs::read_dir(get_repository_root().join("data/built-in"))
            .unwrap()
            .count()
    );
    for row in rows {
        let verified = directory
            .run(&["verify", &row[0], "--samples=100", "--budget=0", "--json"])
            .parse_json();
        assert_eq!(
            (verified["bytes"].to_string(), &verified["digest"]),
            (row[1].clone(), &row[2].as_str().into())
        );
        assert!(verified["solved"].as_u64() > Some(20), "{verified}");
    }
}

#[test]
fn the_smallest_built_in_table_is_reproduced_by_its_command() {
    let row = &read_built_in_rows()[0];
    let arguments: Vec<_> = row[3]
        .strip_prefix("boxbase build ")
        .unwrap()
        .split(' ')
        .collect();
    let (directory, stored) = (
        TestDirectory::new(),
        get_repository_root().join("data/built-in").join(&row[0]),
    );
    assert!(fs::read(directory.build(&arguments)).unwrap() == fs::read(stored).unwrap());
}
