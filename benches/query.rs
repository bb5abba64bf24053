//! Times `boxbase query` as whole processes: `cargo bench --bench query`.
//!
//! It builds the 4x4 table in a temporary directory, unless `BOXBASE_TABLES` names a directory that has it.

mod support;

use std::path::{Path, PathBuf};
use std::{env, fs};

use support::{
    Case, extract_value, generate_all_stage_positions, read_cases, run, summarize_times,
};

const BATCH: usize = 200_000;

/// Prints the median and the worst of the cases, each timed as the median of five runs.
fn benchmark_cases(title: &str, tables: &Path, cases: &[Case], options: &[&str]) {
    let time = |(position, expected): &Case| {
        assert_eq!(
            &extract_value(&run(tables, &["query", position, "--json"]).1),
            expected,
            "{position}"
        );
        let mut times = [(); 5].map(|()| run(tables, &[&["query", position], options].concat()).0);
        times.sort();
        times[2]
    };
    println!("{title:44} {}", summarize_times(cases.iter().map(time)));
}

/// Random positions with every number of open lines equally likely, and then the expected cases.
fn benchmark_batch(tables: &Path, file: &Path, cases: &[Case]) {
    let positions = generate_all_stage_positions("4x4")
        .take(BATCH)
        .map(|position| position.to_string());
    let positions: Vec<_> = positions
        .chain(cases.iter().map(|case| case.0.clone()))
        .collect();
    fs::write(file, positions.join("\n")).unwrap();

    let (time, answers) = run(tables, &["query", "--batch", file.to_str().unwrap()]);
    assert!(
        answers
            .lines()
            .skip(BATCH)
            .map(extract_value)
            .eq(cases.iter().map(|case| case.1.clone()))
    );
    println!(
        "{:44} {:.0} answers a second",
        "query --batch, random 4x4",
        positions.len() as f64 / time.as_secs_f64()
    );
}

fn main() {
    let temporary_directory = tempfile::tempdir().unwrap();
    let none = temporary_directory.path().join("none");
    benchmark_cases(
        "Berlekamp's 12.15, on demand",
        &none,
        &read_cases("published.tsv", |row| row.contains("12.15")),
        &["--json"],
    );
    benchmark_cases(
        "Large endgames, on demand",
        &none,
        &read_cases("large-endgames.tsv", |_| true),
        &["--json"],
    );

    let tables = env::var_os("BOXBASE_TABLES")
        .map_or_else(|| temporary_directory.path().join("tables"), PathBuf::from);
    if !tables.join("4x4.bbt").exists() {
        run(&tables, &["build", "4x4"]);
    }
    let expected = read_cases("4x4.tsv", |_| true);
    benchmark_cases("query --json, 4x4", &tables, &expected, &["--json"]);
    benchmark_cases(
        "query with board and best line, 4x4",
        &tables,
        &expected,
        &[],
    );
    benchmark_batch(
        &tables,
        &temporary_directory.path().join("positions.txt"),
        &expected,
    );
}
