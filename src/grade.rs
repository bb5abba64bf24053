//! The command `boxbase grade`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use boxbase_grading::{
    Claims, GradingOptions, Judge, Questions, Report, Rules, Suite, examine, grade,
};
use boxbase_play::Connection;
use boxbase_query::Tablebase;

use crate::agent::{NumberingOption, parse_seconds};
use crate::options::Options;
use crate::sample::Selection;
use crate::{input, output};

const EXAM_HEADING: &str = "Examining an agent";

/// Check a solver's claims, or examine a running solver or agent
#[derive(clap::Args)]
#[command(after_help = "Examples:
  boxbase grade claims.csv --failures failures.csv
  boxbase grade predictions.jsonl --judge result --tolerance 0.5
  boxbase grade --agent \"python3 my_solver.py\" --suite
  boxbase grade --agent \"python3 my_solver.py\" --board 2x2 --all
  boxbase grade --agent ws://127.0.0.1:8081 --board 4x4 --play sensible --json

Exits with 1 unless every position is judged and every answer is right.")]
pub struct Grade {
    /// CSV or JSON with `position` and any of `value`, `result`, `move` and `policy` (- is standard input)
    #[arg(required_unless_present = "agent")]
    #[arg(conflicts_with_all = ["agent", "board", "all", "suite", "timeout", "Selection"])]
    file: Option<PathBuf>,
    /// margin: a move must lose no box. result: it must keep a win or a tie
    #[arg(long, default_value = "margin")]
    judge: Judge,
    /// How far a claimed value or result may be from the true one
    #[arg(long, value_name = "ERROR", default_value_t = 0.0)]
    tolerance: f64,
    #[command(flatten)]
    numbering: NumberingOption,
    /// Write every failure with its right answer as a claims file: CSV for .csv, otherwise JSON Lines
    #[arg(long, value_name = "FILE")]
    failures: Option<PathBuf>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// A shell command that speaks the line protocol, or the ws:// address of a course agent
    #[arg(long, value_name = "COMMAND", help_heading = EXAM_HEADING)]
    agent: Option<String>,
    /// The board to ask about, or a position or file below which to ask. Unless --play is given, part of the
    /// questions are positions whose best moves need theory
    #[arg(long, value_name = "POSITION", default_value = "3x3", help_heading = EXAM_HEADING)]
    board: String,
    /// Ask about every position, on a board with up to 24 lines
    #[arg(long, conflicts_with_all = ["count", "seed", "play", "positions_per_root"], help_heading = EXAM_HEADING)]
    all: bool,
    /// Ask about small positions of every kind on twelve boards, to find bugs in an exact solver
    #[arg(long, help_heading = EXAM_HEADING, conflicts_with_all = [
        "board", "all", "count", "play", "open", "choice_matters", "filter", "distinct", "split", "score",
        "positions_per_root",
    ])]
    suite: bool,
    /// How long to wait for one reply. After a timeout, only smaller positions are asked
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = parse_seconds, help_heading = EXAM_HEADING)]
    timeout: Duration,
    #[command(flatten, next_help_heading = EXAM_HEADING)]
    selection: Selection,
}

impl Grade {
    pub fn run(self, options: &Options) -> Result<ExitCode> {
        let report = self.create_report(options).map(add_out_of_reach_advice);
        let print_result = match &report {
            _ if self.json => writeln!(io::stdout(), "{}", output::to_json(&report)),
            Ok(report) => writeln!(io::stdout(), "{report}"),
            Err(_) => Ok(()),
        };
        match (report?.passed, print_result) {
            (true, Ok(())) => Ok(ExitCode::SUCCESS),
            (false, Ok(())) => Ok(ExitCode::FAILURE),
            // A broken pipe would otherwise end the program with success.
            (false, Err(error)) if error.kind() == io::ErrorKind::BrokenPipe => {
                Ok(ExitCode::FAILURE)
            }
            (_, Err(error)) => Err(error.into()),
        }
    }

    fn create_report(&self, options: &Options) -> Result<Report> {
        let tablebase = options.tablebase()?;
        let numbering = self.numbering.read()?;
        let grading_options = GradingOptions {
            rules: Rules::new(self.judge, self.tolerance)?,
            failures_path: self.failures.clone(),
        };
        if let Some(path) = &self.file {
            grading_options.check_claims_path(path)?;
            return Claims::new(input::open(path)?)
                .and_then(|claims| claims.with_numbering(numbering).read_ahead())
                .and_then(|claims| grade(&tablebase, claims, grading_options))
                .with_context(|| input::format_path(path));
        }
        let questions = self.create_questions(&tablebase)?;
        for board in questions.boards() {
            numbering.list_lines(board)?;
        }
        let connection = Connection {
            numbering,
            ..Connection::new(self.timeout)
        };
        let mut agent = connection.open(self.agent.as_deref().unwrap_or_default())?;
        Ok(examine(
            &tablebase,
            &mut *agent,
            &questions,
            grading_options,
        )?)
    }

    fn create_questions(&self, tablebase: &Tablebase) -> Result<Questions> {
        let sampler = self.selection.create_sampler(&self.board)?;
        Ok(if self.suite {
            Questions::Suite(Suite::generate(tablebase, sampler.seed)?)
        } else if self.all {
            Questions::All(sampler)
        } else if self.selection.play.is_some() {
            Questions::Sampled(sampler)
        } else {
            Questions::SampledWithTheory(sampler)
        })
    }
}

/// Adds the option or command that would answer the first position that is out of reach.
fn add_out_of_reach_advice(mut report: Report) -> Report {
    if let Some(cause) = report.first_out_of_reach.take() {
        let error = boxbase_query::Error::OutOfReach(cause).into();
        report.out_of_reach_advice = Some(output::format_error(&error));
    }
    report
}
