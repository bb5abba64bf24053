//! Times `boxbase sample` and `boxbase grade` as whole processes: `cargo bench --bench grading [-- SECTION...]`.
//!
//! - `labels` measures the rate of labels on 5x5 by the number of lines drawn, with one solve for each position and
//!   with 500 positions per root.
//! - `files` measures large samples and claims files on 4x4. It builds the 4x4 table in a temporary directory, unless
//!   `BOXBASE_TABLES` names a directory that has it.
//! - `quick` runs a tiny `labels`, to check that the benchmark works.

mod support;

use std::fs::{self, File};
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, iter, thread};

use serde_json::Value;

const MILLION: usize = 1_000_000;
const LINE_COUNT_5X5: usize = 60;
const POSITIONS_PER_ROOT: usize = 500;
/// Numbers of lines drawn on 5x5, each with the number of solves that are timed.
const LABEL_CASES: [(usize, usize); 4] = [(16, 24), (20, 100), (24, 200), (30, 200)];

struct Measurement {
    seconds: f64,
    /// User and system time of all threads. It equals `seconds` where the system does not report it.
    cpu_seconds: f64,
    /// Peak anonymous memory, in KiB. It is 0 except on Linux.
    peak_kibibytes: u64,
    stdout: Vec<u8>,
}

/// Returns the CPU time of all finished child processes, in seconds.
fn measure_child_cpu_seconds() -> Option<f64> {
    cfg_select! {
        unix => {
            use nix::sys::resource::{UsageWho, getrusage};
            use nix::sys::time::TimeValLike;
            let usage = getrusage(UsageWho::RUSAGE_CHILDREN).unwrap();
            Some((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
        }
        _ => { None }
    }
}

fn read_anonymous_kibibytes(process_id: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process_id}/status")).ok()?;
    let (_, rest) = status.split_once("RssAnon:")?;
    rest.split_whitespace().next()?.parse().ok()
}

fn measure_command(tables: &Path, directory: &Path, arguments: &str) -> Measurement {
    let initial_cpu_seconds = measure_child_cpu_seconds();
    let start = Instant::now();
    let child = Command::new(env!("CARGO_BIN_EXE_boxbase"))
        .args(arguments.split(' '))
        .arg("--tables")
        .arg(tables)
        .current_dir(directory)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let process_id = child.id();
    let memory_monitor = thread::spawn(move || {
        let poll = || {
            thread::sleep(Duration::from_millis(10));
            read_anonymous_kibibytes(process_id)
        };
        iter::from_fn(poll).max().unwrap_or(0)
    });
    let output = child.wait_with_output().unwrap();
    let seconds = start.elapsed().as_secs_f64();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(!stderr.contains("error"), "{arguments}: {stderr}");
    let cpu_times = measure_child_cpu_seconds().zip(initial_cpu_seconds);
    Measurement {
        seconds,
        cpu_seconds: cpu_times.map_or(seconds, |(after, before)| after - before),
        peak_kibibytes: memory_monitor.join().unwrap(),
        stdout: output.stdout,
    }
}

/// Prints the labels per CPU second and per second, for each of `cases`.
fn measure_label_rates(directory: &Path, cases: &[(usize, usize)]) {
    println!("5x5 labels per CPU second (per second), from random play");
    println!(
        "{:>11} {:>20} {:>26} {:>26}",
        "lines drawn", "one solve each", "500 per root, all later", "500 per root, same depth"
    );
    for &(drawn_count, solve_count) in cases {
        let open_count = LINE_COUNT_5X5 - drawn_count;
        let measure_rates = |count: usize, options: String| {
            let arguments =
                format!("sample 5x5 --budget 600 --format csv --count {count} {options}");
            let measurement = measure_command(directory, directory, &arguments);
            assert_eq!(measurement.stdout.lines().count(), count + 1);
            let rates = [measurement.cpu_seconds, measurement.seconds]
                .map(|seconds| count as f64 / seconds);
            format!("{:.1} ({:.1})", rates[0], rates[1])
        };
        let per_root = format!("--positions-per-root {POSITIONS_PER_ROOT}");
        let separate = measure_rates(solve_count, format!("--open {open_count}"));
        let all_later = measure_rates(
            solve_count * POSITIONS_PER_ROOT,
            format!("--open -{open_count} {per_root}"),
        );
        // These roots lie two or three lines earlier, so each solve is several times larger.
        let root_count = solve_count.div_ceil(4);
        let same_depth = measure_rates(
            root_count * POSITIONS_PER_ROOT,
            format!("--open {open_count} {per_root}"),
        );
        println!("{drawn_count:>11} {separate:>20} {all_later:>26} {same_depth:>26}");
    }
}

/// Writes `claims.csv`: the values of `random.csv` `repeat_count` times, then the known cases, then one wrong claim.
/// Returns the number of claims.
fn write_claims(directory: &Path, repeat_count: usize) -> usize {
    let mut sample_claims = String::new();
    for row in BufReader::new(File::open(directory.join("random.csv")).unwrap())
        .lines()
        .skip(1)
    {
        let row = row.unwrap();
        sample_claims += &(Vec::from_iter(row.split(',').take(2)).join(",") + "\n");
    }
    let mut file = BufWriter::new(File::create(directory.join("claims.csv")).unwrap());
    writeln!(file, "position,value").unwrap();
    for _ in 0..repeat_count {
        file.write_all(sample_claims.as_bytes()).unwrap();
    }
    let cases = support::read_cases("4x4.tsv", |_| true);
    for (position, value) in &cases {
        writeln!(file, "{position},{value}").unwrap();
    }
    writeln!(file, "4x4,2").unwrap();
    repeat_count * MILLION + cases.len() + 1
}

fn measure_large_files(directory: &Path) {
    let tables =
        env::var_os("BOXBASE_TABLES").map_or_else(|| directory.join("tables"), PathBuf::from);
    let tables = &std::path::absolute(tables).unwrap();
    if !tables.join("4x4.bbt").exists() {
        measure_command(tables, directory, "build 4x4");
    }
    for file in [
        "random.npz",
        "uniform.npz",
        "sensible.npz",
        "random.jsonl",
        "random.csv",
    ] {
        let (play, _) = file.split_once('.').unwrap();
        let arguments = format!("sample 4x4 --count {MILLION} --play {play} --output {file}");
        let measurement = measure_command(tables, directory, &arguments);
        assert!(fs::metadata(directory.join(file)).unwrap().len() > 200 * MILLION as u64);
        let label = format!("sample a million to {file}");
        println!(
            "{label:48} {:.1} s, {} MiB",
            measurement.seconds,
            measurement.peak_kibibytes >> 10
        );
    }

    let measure_grading = |file: &str, expected_total: usize, expected_wrong: usize| {
        let measurement = measure_command(tables, directory, &format!("grade {file} --json"));
        let report: Value = serde_json::from_slice(&measurement.stdout).unwrap();
        assert_eq!(report["total"], expected_total);
        assert_eq!(report["wrong"], expected_wrong);
        assert_eq!(report["out_of_reach"], 0);
        let label = format!("grade {file}, {expected_total} values");
        let rate = expected_total as f64 / measurement.seconds;
        println!(
            "{label:48} {rate:.0} a second, {} MiB",
            measurement.peak_kibibytes >> 10
        );
    };
    measure_grading("random.jsonl", MILLION, 0);
    measure_grading("random.csv", MILLION, 0);
    for repeat_count in [1, 10] {
        measure_grading("claims.csv", write_claims(directory, repeat_count), 1);
    }
}

fn main() {
    let directory = tempfile::tempdir().unwrap();
    let mut sections: Vec<_> = env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with('-'))
        .collect();
    if sections.is_empty() {
        sections = vec!["labels".into(), "files".into()];
    }
    for section in sections {
        match section.as_str() {
            "labels" => measure_label_rates(directory.path(), &LABEL_CASES),
            "files" => measure_large_files(directory.path()),
            "quick" => measure_label_rates(directory.path(), &[(30, 2)]),
            _ => panic!("expected labels, files or quick, not {section}"),
        }
    }
}
