//! The `stats` command: counts positions by lines drawn, boxes taken and value, and summarises them.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use boxbase_notation::Record;
use boxbase_query::{PositionCount, Statistics};

use crate::input::Input;
use crate::options::Options;
use crate::output::{self, BOLD, write_field};

/// Count all positions with no box to capture that can arise from a position, by lines drawn, boxes taken and value
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  boxbase stats 4x4\n  boxbase stats 3x6 --budget 60 --json")]
pub struct Stats {
    #[command(flatten)]
    input: Input,
    /// Print every count as JSON, instead of a summary
    #[arg(long)]
    json: bool,
}

impl Stats {
    pub fn run(self, options: &Options) -> Result<ExitCode> {
        let result = self.count_positions(options);
        if self.json {
            output::print_json(result.map(|(_, statistics)| statistics))?;
        } else {
            let (record, statistics) = result?;
            output::print(|out| write_summary(out, &record, &statistics))?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn count_positions(&self, options: &Options) -> Result<(Record, Statistics)> {
        let record = self.input.read()?;
        let statistics = options
            .tablebase()?
            .count_positions(record.game.position())?;
        Ok((record, statistics))
    }
}

const COLUMN_TITLES: [&str; 8] = [
    "Lines",
    "Positions",
    "Negative",
    "Zero",
    "Positive",
    "Lowest",
    "Mean",
    "Highest",
];

fn write_summary(out: &mut impl Write, record: &Record, statistics: &Statistics) -> io::Result<()> {
    writeln!(out, "{}\n", output::format_heading(record))?;
    write_field(
        out,
        "Positions",
        format!("{} with no box to capture", statistics.total),
    )?;
    write_field(out, "Values", "for the player to move, from the boxes left")?;
    write_field(out, "Source", output::format_source(&statistics.source))?;

    let mut rows = vec![COLUMN_TITLES.map(String::from)];
    for counts in statistics
        .counts
        .chunk_by(|a, b| a.lines_drawn == b.lines_drawn)
    {
        rows.push(format_row(counts[0].lines_drawn.to_string(), counts));
    }
    rows.push(format_row("All".into(), &statistics.counts));

    let widths: [usize; COLUMN_TITLES.len()] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].len()).fold(0, usize::max));
    let align_row = |row: &[String]| {
        let cells = row
            .iter()
            .zip(widths)
            .map(|(text, width)| format!("{text:>width$}"));
        cells.collect::<Vec<_>>().join("  ")
    };
    writeln!(out, "\n{BOLD}{}{BOLD:#}", align_row(&rows[0]))?;
    for row in &rows[1..] {
        writeln!(out, "{}", align_row(row))?;
    }
    Ok(())
}

/// Summarises the distribution of values in `counts`, with one entry for each of [`COLUMN_TITLES`].
fn format_row(label: String, counts: &[PositionCount]) -> [String; COLUMN_TITLES.len()] {
    let total: u64 = counts.iter().map(|row| row.count).sum();
    let format_share = |sign| {
        let rows = counts.iter().filter(|row| row.value.0.signum() == sign);
        format_percentage(rows.map(|row| row.count).sum(), total)
    };
    let values = counts.iter().map(|row| row.value);
    let value_sum: f64 = counts
        .iter()
        .map(|row| f64::from(row.value.0) * row.count as f64)
        .sum();
    [
        label,
        total.to_string(),
        format_share(-1),
        format_share(0),
        format_share(1),
        values
            .clone()
            .min()
            .map(output::format_signed)
            .unwrap_or_default(),
        format!("{:+.2}", value_sum / total as f64),
        values.max().map(output::format_signed).unwrap_or_default(),
    ]
}

/// Formats `count / total`. Only an exact share is shown as 0% or 100%.
fn format_percentage(count: u64, total: u64) -> String {
    let percent = 100.0 * count as f64 / total as f64;
    match count {
        0 => "0%".into(),
        _ if count == total => "100%".into(),
        _ if percent < 0.1 => "<0.1%".into(),
        _ if percent > 99.9 => ">99.9%".into(),
        _ => format!("{percent:.1}%"),
    }
}
