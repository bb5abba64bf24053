//! The `build` command: builds a table, or prints the estimated cost of building it.

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::Result;
use boxbase_generator::{BuildCost, BuildOptions, Built, Device, SimdLevel};
use boxbase_query::units;

use crate::input::Input;
use crate::options::Options;
use crate::output::{self, write_field};
use crate::progress;

/// Build the table of everything that can arise from a position. The same command resumes an interrupted build
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  boxbase build 4x4\n  boxbase build 3x6 --depth 8\n  boxbase build 4x5 --memory 8G --estimate\n  boxbase build problem.txt"
)]
pub struct Build {
    #[command(flatten)]
    input: Input,
    /// Only print the estimated time, memory and disk space
    #[arg(long)]
    estimate: bool,
    /// Print the estimate or the result as JSON
    #[arg(long)]
    json: bool,
    /// Make an opening table, which stores the first N moves and leaves the rest to solves on demand
    #[arg(long, value_name = "N", conflicts_with = "keep_every")]
    depth: Option<usize>,
    /// Store every K-th grade (1 to 4), for a smaller table and slower answers [default: by the table's size]
    #[arg(long, value_name = "K")]
    keep_every: Option<usize>,
    /// The instruction set, such as avx512, avx2 or neon [default: the widest]
    #[arg(long, value_name = "NAME")]
    vectors: Option<SimdLevel>,
}

impl Build {
    pub fn run(self, options: &Options) -> Result<ExitCode> {
        let start_time = Instant::now();
        let root = *self.input.read()?.game.position();
        let vectors = self.vectors.unwrap_or_default();
        let build_options = BuildOptions {
            keep_every: self.keep_every,
            depth: self.depth,
            vectors,
            ..options.build()
        };
        let build = boxbase_generator::Build::new(&root, &options.directory()?, build_options)?
            .with_warning_handler(|warning| eprintln!("warning: {warning}"));
        if self.estimate {
            if self.json {
                output::print_json(Ok(build.cost()))?;
            } else {
                output::print(|out| write_estimate(out, &build.cost()))?;
            }
            return Ok(ExitCode::SUCCESS);
        }

        let threads = output::format_count(build.options().threads.unwrap_or(1), "thread");
        let gpu = if build.options().device == Device::Cpu {
            ""
        } else {
            " and the GPU"
        };
        eprintln!(
            "Building {} with {vectors} on {threads}{gpu}",
            root.short_text()
        );
        let built = build.run(progress::create_reporter())?;
        if self.json {
            output::print_json(Ok(&built))?;
        } else {
            output::print(|out| write_result(out, &built, start_time.elapsed()))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn write_result(out: &mut impl Write, built: &Built, elapsed: Duration) -> io::Result<()> {
    let table = format!("{} ({})", built.path.display(), units::disk(built.bytes));
    if built.is_new {
        writeln!(
            out,
            "Built {table} in {}",
            units::duration(elapsed.as_secs_f64())
        )
    } else {
        writeln!(out, "{table} is already built, and its checksums are right")
    }
}

fn write_estimate(out: &mut impl Write, cost: &BuildCost) -> io::Result<()> {
    use units::{count, disk, duration, memory};

    let [first, second] = cost.half_states.map(count);
    let threads = output::format_count(cost.threads, "thread");
    let grades = match (cost.depth, cost.keep_every) {
        (Some(depth), _) => format!("to depth {depth}"),
        (None, 1) => "with every grade".to_owned(),
        (None, step) => format!("with one grade in {step}"),
    };
    let cells = count(cost.cells);
    let least_memory = memory(cost.least_memory);
    let core_time = duration(cost.core_seconds);
    let worker_memory = memory(cost.least_worker_memory);
    let cluster_disk = disk(cost.peak_cluster_disk);
    let fields = [
        (
            "Cells",
            format!("{cells}, from {first} and {second} quiet states of the halves"),
        ),
        (
            "Memory",
            format!("{} (at least {least_memory})", memory(cost.memory)),
        ),
        ("Peak disk", disk(cost.peak_disk)),
        ("Table size", format!("{}, {grades}", disk(cost.table_size))),
        (
            "Traffic",
            format!("{} written, {} read", disk(cost.written), disk(cost.read)),
        ),
        (
            "Time",
            format!(
                "{} on {threads} ({core_time} of one core)",
                duration(cost.seconds)
            ),
        ),
        (
            "Cluster",
            format!(
                "at least {worker_memory} for a worker of {threads}, and {cluster_disk} of disk"
            ),
        ),
    ];
    for (label, text) in fields {
        write_field(out, label, text)?;
    }
    Ok(())
}
