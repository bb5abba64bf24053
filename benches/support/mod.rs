//! Test cases, random positions, timers and statistics for all benchmarks.

#![allow(dead_code, reason = "each benchmark uses a part")]

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, iter};

use boxbase_game::Position;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;

/// A position and its known value.
pub type Case = (String, String);

pub fn read_cases(name: &str, is_selected: impl Fn(&str) -> bool) -> Vec<Case> {
    let text = fs::read_to_string(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("data/cases")
            .join(name),
    )
    .unwrap();
    let rows = text
        .lines()
        .filter(|row| is_selected(row))
        .map(|row| row.split('\t').collect::<Vec<_>>());
    rows.map(|row| (row[0].to_owned(), row[1].to_owned()))
        .collect()
}

pub fn run(tables: &Path, arguments: &[&str]) -> (Duration, String) {
    let start = Instant::now();
    let output = Command::new(env!("CARGO_BIN_EXE_boxbase"))
        .args(arguments)
        .arg("--tables")
        .arg(tables)
        .output()
        .unwrap();
    let time = start.elapsed();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    (time, String::from_utf8(output.stdout).unwrap())
}

pub fn extract_value(answer: &str) -> String {
    serde_json::from_str::<Value>(answer).unwrap()["value"].to_string()
}

pub fn measure_time<T>(job: impl FnOnce() -> T) -> (Duration, T) {
    let start = Instant::now();
    let result = job();
    (start.elapsed(), result)
}

pub fn compute_median(times: impl IntoIterator<Item = Duration>) -> Duration {
    let mut times = Vec::from_iter(times);
    times.sort();
    times[times.len() / 2]
}

pub fn summarize_times(times: impl IntoIterator<Item = Duration>) -> String {
    let times = Vec::from_iter(times);
    format!(
        "median {:.1?}, worst {:.1?}",
        compute_median(times.clone()),
        times.iter().max().unwrap()
    )
}

/// The most memory that any finished child process has held.
#[cfg(unix)]
pub fn format_child_peak_memory() -> String {
    let usage =
        nix::sys::resource::getrusage(nix::sys::resource::UsageWho::RUSAGE_CHILDREN).unwrap();
    format!(
        "{} MiB",
        usage.max_rss() >> if cfg!(target_os = "macos") { 20 } else { 10 }
    )
}

#[cfg(not(unix))]
pub fn format_child_peak_memory() -> String {
    "not measured".into()
}

/// Random positions below a root, with each line open with probability one half.
pub fn generate_uniform_positions(root: &str) -> impl Iterator<Item = Position> + use<> {
    let (root, mut random) = (
        root.parse::<Position>().unwrap(),
        ChaCha8Rng::seed_from_u64(1),
    );
    iter::repeat_with(move || root.restrict_to(&root.moves().filter(|_| random.random()).collect()))
}

/// Random positions below a root, with every number of open lines equally likely.
pub fn generate_all_stage_positions(root: &str) -> impl Iterator<Item = Position> + use<> {
    let (root, mut random) = (
        root.parse::<Position>().unwrap(),
        ChaCha8Rng::seed_from_u64(1),
    );
    let mut lines: Vec<_> = root.moves().collect();
    iter::repeat_with(move || {
        lines.shuffle(&mut random);
        root.restrict_to(
            &lines[..random.random_range(1..=lines.len())]
                .iter()
                .copied()
                .collect(),
        )
    })
}

/// The moves of a game in which nobody gives a box away while there is another move.
pub fn generate_safe_game(board: &str, seed: u64) -> Vec<boxbase_game::Line> {
    let mut position: Position = board.parse().unwrap();
    let mut lines: Vec<_> = position.moves().collect();
    lines.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
    let next = || {
        let loss = |&index: &usize| {
            (
                position.count_boxes_completed_by(lines[index]) == 0,
                position.with_line_drawn(lines[index]).peel().coins,
            )
        };
        let line = lines.remove((0..lines.len()).min_by_key(loss)?);
        position = position.with_line_drawn(line);
        Some(line)
    };
    iter::from_fn(next).collect()
}

/// The 5x5 cases with nine lines drawn.
pub fn read_nine_line_cases() -> Vec<Case> {
    read_cases("5x5-opening.tsv", |row| {
        row.split(['\t', ':'])
            .nth(1)
            .is_some_and(|digits| digits.matches('1').count() == 9)
    })
}
