//! Measures how solves and builds scale with threads and on a GPU: `cargo bench --bench scaling`.
//!
//! | Part | Measures |
//! |---|---|
//! | `two-threads` | A solve and a build on two threads |
//! | `task-graph` | The work of builds over the larger of their critical path and their writing |
//! | `threads` | A solve and a build on all threads against one |
//! | `gpu` | The rate of a sweep, and a solve, a build and reviews as whole processes |
//!
//! Arguments select parts. Any other argument is a board for `task-graph`, or a game file to review.
//! `BOXBASE_BASELINE` names another build of the program, which runs alternately with this one.

mod support;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use boxbase_formats::index::Lookup;
use boxbase_game::Board;
use boxbase_solver::backend::Scoring;
use boxbase_solver::{Device, Estimate, Keep, Progress, Solution, SolveOptions};
use serde_json::Value;
use support::{compute_median, measure_time};

const PARTS: [&str; 4] = ["two-threads", "task-graph", "threads", "gpu"];
const TWELVE_LINES: &str = "5x5/20,22,43,1,31,51,12,3,37,41,24,29";
const NINE_LINES: &str = "5x5:000001001000100000000000100000010010001000001000000000010000";

/// Runs `program` with an empty directory of tables, and returns its time and its JSON output.
fn run_program(program: &Path, device: Device, arguments: &[&str]) -> (Duration, Value) {
    let tables = tempfile::tempdir().unwrap();
    let mut command = Command::new(program);
    command
        .args(arguments)
        .args(["--json", "--tables"])
        .arg(tables.path());
    command.env(Device::VARIABLE, device.as_str());
    let (time, output) = measure_time(|| command.output().unwrap());
    assert!(output.status.success(), "{output:?}");
    (time, serde_json::from_slice(&output.stdout).unwrap())
}

/// The programs to compare: this one, and then the baseline if there is one.
fn list_programs() -> Vec<PathBuf> {
    let program = PathBuf::from(env!("CARGO_BIN_EXE_boxbase"));
    let baseline = env::var_os("BOXBASE_BASELINE").map(PathBuf::from);
    [program].into_iter().chain(baseline).collect()
}

fn print_row(title: &str, figures: &[f64], unit: &str) {
    let baseline = figures
        .get(1)
        .map(|figure| format!(" (baseline {figure:.2})"));
    println!(
        "{title:60} {:.2} {unit}{}",
        figures[0],
        baseline.unwrap_or_default()
    );
}

fn benchmark_two_threads() {
    let programs = list_programs();
    for job in [
        &["query", TWELVE_LINES, "--budget=60"][..],
        &["build", "4x4"],
    ] {
        let arguments = [job, &["--threads=2"]].concat();
        let mut times = vec![Vec::new(); programs.len()];
        for _ in 0..5 {
            for (program, times) in programs.iter().zip(&mut times) {
                times.push(run_program(program, Device::Cpu, &arguments).0);
            }
        }
        let medians = times
            .into_iter()
            .map(|times| compute_median(times).as_secs_f64());
        print_row(
            &format!("Two threads: {} {:.12}", job[0], job[1]),
            &Vec::from_iter(medians),
            "s",
        );
    }
}

fn benchmark_task_graph(boards: &[&str]) {
    for board in boards {
        let ratios = list_programs().into_iter().map(|program| {
            let (_, report) = run_program(&program, Device::Cpu, &["build", board]);
            let get_seconds = |name: &str| report[name].as_f64().unwrap();
            get_seconds("core_seconds")
                / get_seconds("critical_path_seconds").max(get_seconds("writing_seconds"))
        });
        let title = format!("Work over critical path or writing: {board}");
        print_row(&title, &Vec::from_iter(ratios), "times");
    }
}

fn benchmark_threads() {
    let thread_count = thread::available_parallelism().unwrap().get();
    for job in [
        &["query", NINE_LINES, "--budget=600"][..],
        &["build", "3x6"],
    ] {
        let [one, all] = [1, thread_count].map(|count| {
            let threads = format!("--threads={count}");
            let arguments = [job, &[&threads]].concat();
            run_program(&list_programs()[0], Device::Cpu, &arguments)
                .0
                .as_secs_f64()
        });
        let title = format!(
            "{thread_count} threads against one: {} {:.12}",
            job[0], job[1]
        );
        print_row(
            &title,
            &[one / all],
            &format!("times ({one:.1} s, {all:.2} s)"),
        );
    }
}

/// Returns the cells a second of a sweep on the GPU, from the end of planning on.
fn measure_gpu_rate() -> f64 {
    let root = NINE_LINES.parse().unwrap();
    let options = SolveOptions {
        keep: Keep::Top {
            bytes: 0,
            required: &[root],
        },
        device: Device::Gpu,
        ..SolveOptions::default()
    };
    let mut sweep_start = None;
    let solution = Solution::solve(&root, options, |Progress { total, .. }| {
        if total > 1 {
            sweep_start.get_or_insert_with(Instant::now);
        }
        ControlFlow::Continue(())
    });
    solution.unwrap().index().cell_count() as f64 / sweep_start.unwrap().elapsed().as_secs_f64()
}

/// Runs `job`, and returns the peak memory in MiB that `nvidia-smi` reports meanwhile, if it is installed.
fn measure_gpu_memory(job: impl FnOnce()) -> Option<u64> {
    let mut command = Command::new("nvidia-smi");
    command.args([
        "--query-gpu=memory.used",
        "--format=csv,noheader,nounits",
        "--loop-ms=20",
    ]);
    let mut monitor = command.stdout(Stdio::piped()).spawn().ok()?;
    job();
    monitor.kill().unwrap();
    let samples = String::from_utf8(monitor.wait_with_output().unwrap().stdout).unwrap();
    samples.lines().filter_map(|line| line.parse().ok()).max()
}

fn benchmark_gpu(games: &[&str]) {
    let program = &list_programs()[0];
    let estimate = Estimate::new(&NINE_LINES.parse().unwrap()).unwrap();
    if estimate
        .predict_gpu_sweep(Device::Auto, Scoring::Points, f64::INFINITY)
        .is_none()
    {
        println!("GPU: not measured, since there is no hardware adapter with enough memory");
        return;
    }
    let solve = || {
        run_program(
            program,
            Device::Auto,
            &["query", NINE_LINES, "--budget=120"],
        )
        .0
    };
    let median = compute_median((0..3).map(|_| solve()));
    print_row("GPU: query 5x5 after 9 lines", &[median.as_secs_f64()], "s");
    if let Some(mebibytes) = measure_gpu_memory(|| _ = solve()) {
        print_row("GPU: its peak memory", &[mebibytes as f64 / 1024.0], "GiB");
    }
    let (time, report) = run_program(program, Device::Auto, &["build", "4x5", "--depth=8"]);
    let title = format!("GPU: build 4x5 --depth 8 on {}", report["device"]);
    print_row(&title, &[time.as_secs_f64()], "s");
    for game in games {
        let (time, review) = run_program(program, Device::Auto, &["review", game]);
        let unit = format!("s, from {} lines", review["unjudged"]);
        print_row(&format!("GPU: review {game}"), &[time.as_secs_f64()], &unit);
    }
    // The first sweep waits for the GPU to open.
    let rates = [(); 2].map(|()| measure_gpu_rate());
    print_row(
        "GPU: sweep of 5x5 after 9 lines",
        &[rates[1] / 1e9],
        "billion cells a second",
    );
}

fn main() {
    let arguments = Vec::from_iter(env::args().skip(1).filter(|argument| argument != "--bench"));
    let (parts, inputs): (Vec<&str>, Vec<&str>) = arguments
        .iter()
        .map(String::as_str)
        .partition(|argument| PARTS.contains(argument));
    let (boards, games): (Vec<&str>, Vec<&str>) = inputs
        .into_iter()
        .partition(|input| input.parse::<Board>().is_ok());
    for part in if parts.is_empty() { &PARTS[..] } else { &parts } {
        match *part {
            "two-threads" => benchmark_two_threads(),
            "task-graph" if boards.is_empty() => benchmark_task_graph(&["4x4", "3x6", "4x5"]),
            "task-graph" => benchmark_task_graph(&boards),
            "threads" => benchmark_threads(),
            _ => benchmark_gpu(&games),
        }
    }
}
