//! The command `boxbase sample`, and the options that select positions.

use std::io::{self, IsTerminal};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, bail};
use boxbase_grading::{Error, ExportFormat, Exporter, Filter, Play, Sampler, Split};
use boxbase_query::units;

use crate::input::Notation;
use crate::options::Options;
use crate::progress;

/// A sample that is estimated to take less than this many seconds prints no estimate.
const MIN_REPORTED_SECONDS: f64 = 3.0;

/// Export seeded positions with their values and the values of their moves
#[derive(clap::Args)]
#[command(after_help = "Examples:
  boxbase sample 3x3 --count 5
  boxbase sample 4x4 --count 1000000 --split train --output train.npz
  boxbase sample 4x4 --split test --play sensible --open 10-30 --choice-matters --output test.csv
  boxbase sample 5x5 --open -44 --positions-per-root 500 --count 100000 --output train.npz
  boxbase sample 3x3 --filter unique-best,sacrifice --distinct --count 20

An interrupted run with --output resumes when the command is repeated.")]
pub struct Sample {
    /// A board such as 4x4, or a position or file below which to sample
    #[arg(value_hint = clap::ValueHint::FilePath)]
    position: String,
    /// The file to write [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// npz, jsonl or csv [default: the file's extension, else jsonl]
    #[arg(long)]
    format: Option<ExportFormat>,
    #[command(flatten)]
    selection: Selection,
}

/// The options that select positions, for `sample` and `grade --agent`.
#[derive(clap::Args)]
pub struct Selection {
    /// How many positions
    #[arg(long, short = 'n', value_name = "N", default_value_t = 1000)]
    count: usize,
    /// The same seed gives the same positions
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The distribution of positions: uniform, random or sensible [default: random]
    #[arg(long)]
    pub play: Option<Play>,
    /// How many lines are open, such as 12, 10-20, 10- or -20 [default: any]
    #[arg(long, value_name = "RANGE", value_parser = parse_range, allow_hyphen_values = true)]
    open: Option<RangeInclusive<usize>>,
    /// Take K positions below each sampled root, and label them all from one solve
    #[arg(long, value_name = "K")]
    positions_per_root: Option<usize>,
    /// Only positions in which some move is worse than the best
    #[arg(long)]
    choice_matters: bool,
    /// unique-best: only positions with one best move. sacrifice: only those whose best moves all give boxes away
    /// while a safe move exists
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    filter: Vec<Filter>,
    /// No position twice
    #[arg(long)]
    distinct: bool,
    /// train or test. They share no position and no root, even up to symmetry, whatever the seed
    #[arg(long)]
    split: Option<Split>,
    /// Give each position the score and mover of the play that led to it, and so a result
    #[arg(long)]
    score: bool,
}

impl Selection {
    /// `root` is a position in any notation, or the path of a file with one.
    pub fn create_sampler(&self, root: &str) -> Result<Sampler> {
        let game = Notation::default().read(root)?.game;
        let defaults = if self.score {
            Sampler::with_score(&game, self.count)?
        } else {
            Sampler::new(*game.position(), self.count)
        };
        Ok(Sampler {
            seed: self.seed,
            play: self.play.unwrap_or_default(),
            open_lines: self.open.clone().unwrap_or(defaults.open_lines),
            positions_per_root: self.positions_per_root,
            choice_matters: self.choice_matters,
            filters: self.filter.clone(),
            distinct: self.distinct,
            split: self.split,
            ..defaults
        })
    }
}

fn parse_range(text: &str) -> Result<RangeInclusive<usize>> {
    let (start, end) = text
        .split_once('-')
        .or(text.split_once(".."))
        .unwrap_or((text, text));
    let parse_bound = |bound: &str, default| match bound {
        "" => Ok(default),
        _ => bound.trim().parse(),
    };
    match (parse_bound(start, 1), parse_bound(end, usize::MAX)) {
        (Ok(start), Ok(end)) if start <= end => Ok(start..=end),
        _ => bail!("expected a number, or an ascending range such as 10-20"),
    }
}

impl Sample {
    pub fn run(self, options: &Options) -> Result<ExitCode> {
        let sampler = self.selection.create_sampler(&self.position)?;
        let tablebase = options.tablebase()?;
        let path = self.output.filter(|path| path != Path::new("-"));
        let format = match (self.format, &path) {
            (Some(format), _) => format,
            (None, Some(path)) => ExportFormat::from_path(path).context("give --format")?,
            (None, None) => ExportFormat::JsonLines,
        };
        let is_printed_to_terminal = path.is_none() && io::stdout().is_terminal();
        if is_printed_to_terminal && format == ExportFormat::Npz {
            bail!("npz is binary: give --output");
        }

        let seconds = sampler.estimate_seconds(&tablebase).map_err(add_advice)?;
        if seconds >= MIN_REPORTED_SECONDS {
            eprintln!(
                "Estimated time for {} positions: {}",
                sampler.count,
                units::duration(seconds)
            );
        }
        let mut exporter = Exporter::new(&sampler, &tablebase, format);
        // A progress bar would garble rows on the same terminal.
        if !is_printed_to_terminal {
            exporter = exporter.with_progress(progress::create_reporter());
        }
        match path {
            None => exporter.write(io::stdout()).map_err(add_advice)?,
            Some(path) => exporter
                .save(&path)
                .map_err(add_advice)
                .with_context(|| format!("{} was not written", path.display()))?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Adds the options that would help. An I/O error is unwrapped, so that the caller can recognise a broken pipe.
fn add_advice(error: Error) -> anyhow::Error {
    match error {
        Error::Io(error) => error.into(),
        Error::SampleOutOfReach {
            quick_open_lines: Some(line_count),
            ..
        } => anyhow!("{error}. With `--open -{line_count}`, all are quick to solve"),
        Error::SampleOutOfReach { cause, .. } => boxbase_query::Error::OutOfReach(cause).into(),
        error => error.into(),
    }
}
