//! Builds tables in memory and past it, each beside its estimate: `cargo bench --bench large -- 3x6 3x6:512M`.
//!
//! Without arguments it runs all of [`BUILDS`], which takes 35 GB of disk in `BOXBASE_TABLES` or the temporary directory.
//! A table in `BOXBASE_TABLES` is replaced, and the last of each board stays there.

mod support;

use std::io::{BufRead, BufReader};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use boxbase_formats::index::Lookup;
use boxbase_query::{Budget, Tablebase, units};
use boxbase_solver::{Keep, Solution, SolveOptions};
use serde_json::Value;
use support::{
    format_child_peak_memory, generate_all_stage_positions, generate_uniform_positions,
    measure_time, read_cases, read_nine_line_cases, run, summarize_times,
};

/// In ascending order of memory, since the system reports only the peak of all children so far. 5x5 stands for solves.
const BUILDS: [&str; 8] = [
    "4x4", "3x6:512M", "3x6:1G", "3x6", "4x5:3G", "4x5:6G", "4x5", "5x5",
];
/// The last is what a cluster's worker of 64 GiB gives to its sweep.
const ESTIMATES: [&[&str]; 3] = [
    &["4x6", "--memory=16GiB", "--threads=2"],
    &["5x5", "--depth=13", "--memory=64GiB", "--threads=2"],
    &["5x5", "--depth=13", "--memory=44GiB", "--threads=2"],
];

/// The bytes that this process and its finished children have read or written, on Linux.
fn read_io_counter(counter: &str) -> Option<f64> {
    fs::read_to_string("/proc/self/io")
        .ok()?
        .lines()
        .find_map(|line| line.strip_prefix(counter)?.trim().parse().ok())
}

struct BuildMeasurement {
    report: Value,
    time: Duration,
    peak_disk: u64,
    /// The first progress line from a quarter of the way on, and the time that then remained.
    forecast: Option<(String, Duration)>,
}

fn measure(tables: &Path, arguments: &[&str]) -> BuildMeasurement {
    let free = || fs4::available_space(tables).unwrap();
    let (free_before, began) = (free(), Instant::now());
    let mut command = Command::new(env!("CARGO_BIN_EXE_boxbase"));
    command
        .args(arguments)
        .arg("--tables")
        .arg(tables)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut build = command.spawn().unwrap();
    let progress = BufReader::new(build.stderr.take().unwrap())
        .lines()
        .map(|line| (line.unwrap(), began.elapsed()));
    let (lines, least_free) = thread::scope(|scope| {
        let (lines, mut least_free) = (scope.spawn(|| Vec::from_iter(progress)), free_before);
        while !lines.is_finished() {
            least_free = least_free.min(free());
            thread::sleep(Duration::from_millis(20));
        }
        (lines.join().unwrap(), least_free)
    });
    let (output, time) = (build.wait_with_output().unwrap(), began.elapsed());
    assert!(output.status.success(), "{lines:?}");
    let is_past_a_quarter = |line: &str| {
        line.split_once('%')
            .is_some_and(|(percent, _)| percent.parse::<u8>().unwrap() >= 25)
    };
    let forecast = lines
        .into_iter()
        .find(|(line, _)| is_past_a_quarter(line))
        .map(|(line, at)| (line, time - at));
    BuildMeasurement {
        report: serde_json::from_slice(&output.stdout).unwrap(),
        time,
        peak_disk: free_before - least_free,
        forecast,
    }
}

fn benchmark_build(tables: &Path, board: &str, cap: Option<&str>) {
    let _ = fs::remove_file(tables.join(board).with_extension("bbt"));
    let arguments = [
        vec!["build", board, "--json"],
        cap.map_or(vec![], |cap| vec!["--memory", cap]),
    ]
    .concat();
    let estimate: Value =
        serde_json::from_str(&run(tables, &[&arguments[..], &["--estimate"]].concat()).1).unwrap();
    let counters = ["rchar:", "wchar:"];
    let before = counters.map(read_io_counter);
    let BuildMeasurement {
        report,
        time,
        peak_disk,
        forecast,
    } = measure(tables, &arguments);
    let [read, written] = [0, 1].map(|which| {
        read_io_counter(counters[which])
            .zip(before[which])
            .map(|(after, before)| after - before)
    });

    println!(
        "\n{board} with {} of memory: measured (estimated)",
        cap.unwrap_or("the default")
    );
    let estimated = |name: &str| estimate[name].as_f64().unwrap();
    let disk =
        |bytes: Option<f64>| bytes.map_or("not measured".into(), |bytes| units::disk(bytes as u64));
    println!(
        "  time       {:.1} s ({:.1} s)",
        time.as_secs_f64(),
        estimated("seconds")
    );
    println!(
        "  memory     {} ({})",
        format_child_peak_memory(),
        units::memory(estimated("memory") as u64)
    );
    for (name, bytes) in [
        ("peak_disk", Some(peak_disk as f64)),
        ("read", read),
        ("written", written),
    ] {
        println!(
            "  {name:10} {} ({})",
            disk(bytes),
            disk(Some(estimated(name)))
        );
    }
    let [work, path, writing] = ["core_seconds", "critical_path_seconds", "writing_seconds"]
        .map(|name| report[name].as_f64().unwrap());
    println!(
        "  tasks      {work:.1} s: {:.0} times the critical path, {:.0} times the writing",
        work / path,
        work / writing
    );
    if let Some((line, remained)) = forecast {
        println!("  forecast   {line}, with {remained:.0?} to go");
    }

    let (time, verified) = run(tables, &["verify", board, "--json"]);
    let digest = serde_json::from_str::<Value>(&verified).unwrap()["digest"]
        .as_str()
        .unwrap()
        .to_owned();
    assert!(
        include_str!("../data/openings.tsv").contains(&digest),
        "{board} has another digest"
    );
    println!("  verified   in {time:.1?}, with the published digest");
}

fn benchmark_probes(tables: &Path) {
    let tablebase = Tablebase::open(tables).unwrap();
    let table = tablebase.source(&"4x5".parse().unwrap()).unwrap();
    let stages: Vec<_> = generate_all_stage_positions("4x5").take(2000).collect();
    for (title, positions) in [
        (
            "uniform positions",
            generate_uniform_positions("4x5").take(2000).collect(),
        ),
        ("every stage", stages),
    ] {
        let (first, second) = positions.split_at(1000);
        let values = summarize_times(
            first
                .iter()
                .map(|position| measure_time(|| table.value(position).unwrap()).0),
        );
        let answers = summarize_times(
            second
                .iter()
                .map(|position| measure_time(|| table.answer(position).unwrap()).0),
        );
        println!("4x5, {title}: value {values}; all moves {answers}");
    }

    for (position, value) in read_cases("4x5.tsv", |_| true) {
        assert_eq!(
            table.value(&position.parse().unwrap()).unwrap().to_string(),
            value,
            "{position}"
        );
    }
    // Each solve gets a tablebase of its own, so that it is rooted at its own position.
    let solve = |position| {
        Tablebase::default()
            .with_budget(Budget {
                seconds: 0.5,
                ..Budget::default()
            })
            .answer(&position)
            .ok()
    };
    let solved: Vec<_> = generate_all_stage_positions("4x5")
        .filter(|position| position.open_lines().len() >= 20)
        .filter_map(solve)
        .take(300)
        .collect();
    assert!(
        solved
            .iter()
            .all(|solved| table.answer(&solved.position).unwrap().moves == solved.moves)
    );
    println!(
        "Every move agrees with the answers without it, on {} positions with 20 open lines or more",
        solved.len()
    );
}

/// The cost of a cell in solves of 5x5 that keep only the root's value.
fn benchmark_cells() {
    println!("\n5x5 after 9 lines, values only");
    for (position, value) in read_nine_line_cases() {
        let root = position.parse().unwrap();
        let options = SolveOptions {
            keep: Keep::Top {
                bytes: 0,
                required: &[root],
            },
            ..SolveOptions::default()
        };
        let (time, solution) = measure_time(|| {
            Solution::solve(&root, options, |_| ControlFlow::Continue(())).unwrap()
        });
        assert_eq!(
            solution.value(&root).unwrap().to_string(),
            value,
            "{position}"
        );
        let (cells, cores) = (
            solution.index().cell_count() as f64,
            thread::available_parallelism().unwrap().get(),
        );
        let each = time.as_nanos() as f64 * cores as f64 / cells;
        println!(
            "  {} cells in {time:.1?}: {each:.2} core-ns a cell",
            units::count(cells)
        );
    }
}

fn main() {
    let temporary_directory = tempfile::tempdir().unwrap();
    let tables = &env::var_os("BOXBASE_TABLES")
        .map_or_else(|| temporary_directory.path().into(), PathBuf::from);
    fs::create_dir_all(tables).unwrap();
    let requested: Vec<String> = env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with('-'))
        .collect();
    for build in if requested.is_empty() {
        BUILDS.map(String::from).into()
    } else {
        requested
    } {
        if build == "5x5" {
            benchmark_cells();
            continue;
        }
        let (board, cap) = build
            .split_once(':')
            .map_or((&*build, None), |(board, cap)| (board, Some(cap)));
        benchmark_build(tables, board, cap);
        if build == "4x5" {
            benchmark_probes(tables);
        }
    }
    for arguments in ESTIMATES {
        println!(
            "\n{}\n{}",
            arguments.join(" "),
            run(tables, &[&["build", "--estimate"], arguments].concat()).1
        );
    }
}
