//! The options that every command takes, and the tablebase that they describe.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use boxbase_generator::BuildOptions;
use boxbase_query::remote::RemoteOptions;
use boxbase_query::{Budget, Device, Location, OpenOptions, Tablebase};
use bytesize::ByteSize;
use clap::builder::{OsStringValueParser, TypedValueParser};

use crate::solve_progress::SolveProgress;

/// The longest `--remote-timeout` in seconds.
const MAX_TIMEOUT_SECONDS: f64 = 3600.0;

#[derive(clap::Args)]
#[command(next_help_heading = "Common options")]
pub struct Options {
    /// A directory of tables, or the HTTP(S) URL of one that has a manifest. Repeat it for several
    /// [default: $BOXBASE_TABLES, else the platform's data directory]
    #[arg(long, global = true, value_name = "DIR_OR_URL", value_hint = clap::ValueHint::DirPath)]
    #[arg(value_parser = OsStringValueParser::new().try_map(Location::parse))]
    tables: Vec<Location>,
    /// The longest solve on demand, in estimated seconds on this machine's threads or GPU
    #[arg(long, global = true, value_name = "SECONDS", value_parser = parse_seconds)]
    #[arg(default_value_t = Budget::DEFAULT_SECONDS)]
    budget: f64,
    /// The most memory for a build or for solves on demand [default: half of what is available, and for solves
    /// within the default budget at most 4G]
    #[arg(long, global = true, value_name = "SIZE", value_parser = parse_size)]
    memory: Option<u64>,
    /// Read tables through memory maps. That is a little faster, but truncating a table may then kill the program
    #[arg(long, global = true)]
    mmap: bool,
    /// How many threads compute [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Where solves and builds compute: cpu, gpu, or auto for a GPU where it is faster
    #[arg(long, global = true, env = Device::VARIABLE, default_value_t, value_name = "DEVICE")]
    device: Device,
    /// The memory for caching the tables at URLs [default: 64MiB]
    #[arg(long, global = true, value_name = "SIZE", value_parser = parse_size)]
    remote_cache: Option<u64>,
    /// The time limit of one request to a URL [default: 5]
    #[arg(long, global = true, value_name = "SECONDS", value_parser = parse_timeout)]
    remote_timeout: Option<Duration>,
}

fn parse_seconds(text: &str) -> Result<f64> {
    let seconds: f64 = text.parse()?;
    ensure!(seconds >= 0.0, "expected a number of seconds, zero or more");
    Ok(seconds)
}

fn parse_timeout(text: &str) -> Result<Duration> {
    let seconds: f64 = text.parse()?;
    ensure!(
        seconds > 0.0 && seconds <= MAX_TIMEOUT_SECONDS,
        "expected more than 0 and at most {MAX_TIMEOUT_SECONDS} seconds"
    );
    Ok(Duration::from_secs_f64(seconds))
}

fn parse_size(text: &str) -> Result<u64, String> {
    text.parse()
        .map(|size: ByteSize| size.0)
        .map_err(|_| "expected a size such as 500M, 8G or 8GiB".into())
}

impl Options {
    /// Sizes the pool that solves and batches run on.
    pub fn start_threads(&self) -> Result<()> {
        if let Some(thread_count) = self.threads {
            let builder = rayon::ThreadPoolBuilder::new().num_threads(thread_count.into());
            builder.build_global()?;
        }
        Ok(())
    }

    /// The locations of `--tables`, or else the default one.
    fn locations(&self) -> Result<Vec<Location>> {
        if !self.tables.is_empty() {
            return Ok(self.tables.clone());
        }
        let location = Location::parse(Tablebase::default_folder()).context("BOXBASE_TABLES")?;
        Ok(vec![location])
    }

    /// The first directory of tables, to which builds and downloads write.
    pub fn directory(&self) -> Result<PathBuf> {
        let locations = self.locations()?;
        let directory = locations.iter().find_map(Location::as_directory);
        let message = "this command writes to a directory of tables; give one with --tables DIR";
        Ok(directory.context(message)?.into())
    }

    pub fn device(&self) -> Device {
        self.device
    }

    pub fn budget(&self) -> Budget {
        self.compute_budget(self.budget)
    }

    /// The budget for solves of up to `seconds`, with `--memory` or else the default memory for that time.
    pub fn compute_budget(&self, seconds: f64) -> Budget {
        match self.memory {
            Some(memory) => Budget { seconds, memory },
            None => Budget::of_seconds(seconds),
        }
    }

    pub fn build(&self) -> BuildOptions {
        BuildOptions {
            threads: self.threads.map(usize::from),
            memory: self.memory,
            device: self.device,
            ..BuildOptions::default()
        }
    }

    pub fn remote(&self) -> RemoteOptions {
        let defaults = RemoteOptions::default();
        RemoteOptions {
            cache_bytes: self.remote_cache.unwrap_or(defaults.cache_bytes),
            timeout: self.remote_timeout.unwrap_or(defaults.timeout),
            ..defaults
        }
    }

    /// Opens the tablebase. It shows the progress of long solves, and warns of each table that fails.
    pub fn tablebase(&self) -> Result<Tablebase> {
        for location in &self.tables {
            if location.is_missing_directory() {
                eprintln!("warning: the directory of tables {location} does not exist");
            }
        }
        let options = OpenOptions::default()
            .with_mmap(self.mmap)
            .with_remote(self.remote());
        let mut tablebase = Tablebase::open_with(&self.locations()?, &options)?
            .with_budget_seconds(self.budget)
            .with_device(self.device)
            .with_supervisor(SolveProgress::default());
        if let Some(bytes) = self.memory {
            tablebase = tablebase.with_budget_memory(bytes);
        }
        tablebase.set_error_handler(|failure| {
            eprintln!("warning: {failure}. Other tables and solves are tried instead");
        });
        Ok(tablebase)
    }
}

/// The locations of `tablebase`, separated by commas.
pub fn format_locations(tablebase: &Tablebase) -> String {
    let locations = tablebase.locations().iter().map(Location::to_string);
    Vec::from_iter(locations).join(", ")
}
