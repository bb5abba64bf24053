//! The `verify` command: selects tables, verifies them and prints the checks that they passed.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, ensure};
use boxbase_formats::table;
use boxbase_generator::Progress;
use boxbase_generator::verify::{self, Check, CheckKind, Verified, VerifyOptions};
use boxbase_query::build::TableVerification;
use boxbase_query::{Source, SourceKind, Tablebase};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::input::Notation;
use crate::options::Options;
use crate::output;
use crate::progress::ProgressDisplay;

/// Check a table, given its path or a position that it covers
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  boxbase verify 4x4\n  boxbase verify tables/3x3.bbt --full\n  boxbase verify --all"
)]
pub struct Verify {
    /// A table's path or name, or a position as text or as a file in any supported notation
    #[arg(required_unless_present = "all", value_hint = clap::ValueHint::FilePath)]
    position: Option<String>,
    #[command(flatten)]
    notation: Notation,
    /// Check every table in the tables directories
    #[arg(long, conflicts_with = "position")]
    all: bool,
    /// Also compute every cell again and, up to 31 open lines and --memory, compare every state with the plain sweep
    #[arg(long)]
    full: bool,
    /// The number of random positions to check against their moves
    #[arg(long, value_name = "N", default_value_t = VerifyOptions::default().samples)]
    samples: usize,
    /// The seed for the random positions
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

/// The JSON output of `verify --all`.
#[derive(serde::Serialize)]
struct AllResults {
    tables: Vec<TableVerification>,
}

impl Verify {
    pub fn run(self, options: &Options) -> Result<ExitCode> {
        let Some(argument) = &self.position else {
            return self.run_all(options);
        };
        let result = self.verify_one(argument, options);
        if self.json {
            output::print_json(result)?;
        } else {
            let verified = result?;
            output::print(|out| write_checks(out, &verified))?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn run_all(&self, options: &Options) -> Result<ExitCode> {
        let result = self.verify_all(options);
        let tables = result.iter().flat_map(|results| &results.tables);
        let table_count = tables.clone().count();
        let failure_count = tables
            .filter(|table| matches!(table, TableVerification::Failed { .. }))
            .count();
        if self.json {
            output::print_json(result)?;
        } else {
            let results = result?;
            output::print(|out| write_all_results(out, &results.tables))?;
        }
        let tables = output::format_count(table_count, "table");
        ensure!(failure_count == 0, "{failure_count} of {tables} failed");
        Ok(ExitCode::SUCCESS)
    }

    fn verify_one(&self, argument: &str, options: &Options) -> Result<Verified> {
        let source = self.find_table(argument, &options.tablebase()?)?;
        let table = source.table().context("expected a table, not a solve")?;
        let mut reporter = Reporter::new(self.full)?;
        let report = |check, progress| reporter.report("", check, progress);
        Ok(verify::verify(
            table,
            self.get_verify_options(options),
            report,
        )?)
    }

    fn verify_all(&self, options: &Options) -> Result<AllResults> {
        let tablebase = options.tablebase()?;
        let mut reporter = Reporter::new(self.full)?;
        let tables = tablebase
            .verify_all(self.get_verify_options(options), |path, check, step| {
                reporter.report(&format!("{}: ", path.display()), check, step)
            })?;
        ensure!(
            !tables.is_empty(),
            "there is no table in {}",
            format_directories(&tablebase)
        );
        Ok(AllResults { tables })
    }

    fn get_verify_options(&self, options: &Options) -> VerifyOptions {
        let build_options = options.build();
        VerifyOptions {
            samples: self.samples,
            seed: self.seed,
            full: self.full,
            threads: build_options.threads,
            memory: build_options.memory,
            budget: options.budget().seconds,
        }
    }

    /// Finds the table whose path or name is `argument`, or else one that covers it as a position.
    fn find_table(&self, argument: &str, tablebase: &Tablebase) -> Result<Source> {
        let path = Path::new(argument);
        let extension = path.extension().unwrap_or_default();
        if extension.eq_ignore_ascii_case(table::EXTENSION) {
            return Ok(tablebase.open_table_at(path)?.into());
        }
        let position = match self.notation.read(argument) {
            Ok(record) => *record.game.position(),
            Err(error) => {
                return tablebase
                    .open_table_at(path)
                    .map(Source::from)
                    .map_err(|_| error);
            }
        };
        let root = position.short_text();
        let not_found = format!(
            "no table in {} covers {root}",
            format_directories(tablebase)
        );
        let source = tablebase
            .find_table_to_verify(&position)?
            .with_context(|| format!("{not_found}; `boxbase build {root}` makes one"))?;
        if source.kind() == SourceKind::BuiltIn {
            eprintln!(
                "note: {not_found}, so this checks the built-in {}",
                source.name()
            );
        }
        Ok(source)
    }
}

fn format_directories(tablebase: &Tablebase) -> String {
    let locations = tablebase.locations().iter();
    let directories: Vec<_> = locations
        .filter_map(|location| Some(location.as_directory()?.display().to_string()))
        .collect();
    if directories.is_empty() {
        return "a local directory".into();
    }
    directories.join(" or ")
}

fn write_checks(out: &mut impl Write, verified: &Verified) -> io::Result<()> {
    writeln!(out, "Every checksum is right")?;
    writeln!(
        out,
        "{} sampled positions are worth their best move",
        verified.samples
    )?;
    match verified.solved {
        Some(0) => writeln!(
            out,
            "No solve fits in memory, so the deepest grade was not compared with one"
        )?,
        Some(count) => writeln!(
            out,
            "{count} positions of the deepest grade equal a solve's"
        )?,
        None => {}
    }
    if let Some(count) = verified.cells {
        writeln!(out, "All {count} cells equal a new build's")?;
        match verified.states {
            Some(count) => writeln!(out, "All {count} states equal the plain sweep's")?,
            None => writeln!(
                out,
                "The plain sweep does not fit, so states were not compared with it"
            )?,
        }
    }
    write_verdict(out, verified)
}

fn write_verdict(out: &mut impl Write, verified: &Verified) -> io::Result<()> {
    let evidence = match (verified.check, verified.expected_digest) {
        (CheckKind::Sampled, _) => {
            "sampled check: no digest is published, and only --full checks every cell"
        }
        (CheckKind::Digest, _) => "digest check: it equals the published digest",
        (CheckKind::Full, Some(_)) => "full check: it also equals the published digest",
        (CheckKind::Full, None) => "full check: no digest is published",
    };
    let path = verified.path.display();
    writeln!(
        out,
        "{path} is OK, with BLAKE3 digest {} ({evidence})",
        verified.digest
    )
}

fn write_all_results(out: &mut impl Write, tables: &[TableVerification]) -> io::Result<()> {
    for table in tables {
        match table {
            TableVerification::Passed(verified) => write_verdict(out, verified)?,
            TableVerification::Failed { path, error } => {
                let path = path.display().to_string();
                let message = error.to_string();
                let cause = message
                    .strip_prefix(&format!("{path}: "))
                    .unwrap_or(&message);
                writeln!(out, "{path} FAILED: {cause}")?;
            }
        }
    }
    Ok(())
}

/// Displays the progress of each check in turn, and cancels the verification on a signal.
struct Reporter {
    /// The label and the display of the current check.
    current: Option<(String, ProgressDisplay)>,
    is_cancelled: Arc<AtomicBool>,
}

impl Reporter {
    /// With `should_catch_signals`, the first SIGINT or SIGTERM cancels the verification, which then
    /// deletes its temporary directory. A second signal ends the process at once.
    fn new(should_catch_signals: bool) -> io::Result<Self> {
        let is_cancelled = Arc::default();
        if should_catch_signals {
            for signal in [SIGINT, SIGTERM] {
                signal_hook::flag::register_conditional_default(signal, Arc::clone(&is_cancelled))?;
                signal_hook::flag::register(signal, Arc::clone(&is_cancelled))?;
            }
        }
        Ok(Self {
            current: None,
            is_cancelled,
        })
    }

    fn report(&mut self, prefix: &str, check: Check, progress: Progress) -> ControlFlow<()> {
        if self.is_cancelled.load(Ordering::Relaxed) {
            return ControlFlow::Break(());
        }
        let name = match check {
            Check::Checksums => "Checksums",
            Check::Samples => "Samples",
            Check::Solves => "Solving",
            Check::Build => "Building again",
            Check::PlainSweep => "Plain sweep",
            Check::States => "Comparing states",
        };
        let label = format!("{prefix}{name}: ");
        self.current
            .take_if(|(current_label, _)| *current_label != label);
        let (_, display) = self
            .current
            .get_or_insert_with(|| (label.clone(), ProgressDisplay::new(label, progress)));
        display.update(progress);
        ControlFlow::Continue(())
    }
}
