//! The `explain` command.

pub mod advice;
mod report;

use std::process::ExitCode;

use anyhow::Result;
use boxbase_notation::Record;
use boxbase_theory::{Analysis, analyse};

use crate::input::{Input, MoveNames, Stop};
use crate::options::Options;
use crate::output;

/// Show why the best move is best, with a position's chains and loops, the name of each move, and Nimstring
#[derive(clap::Args)]
#[command(after_help = "Examples:
  boxbase explain 3x3:110011000010100011000101
  boxbase explain game.txt --at 20
  boxbase explain problem.txt --json")]
pub struct Explain {
    #[command(flatten)]
    input: Input,
    /// Print the explanation as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    stop: Stop,
    #[command(flatten)]
    move_names: MoveNames,
}

impl Explain {
    pub fn run(self, options: &Options) -> Result<ExitCode> {
        if self.json {
            output::print_json(
                self.read()
                    .and_then(|record| analyse_record(&record, options)),
            )?;
        } else {
            let record = self.read()?;
            let analysis = analyse_record(&record, options)?;
            output::print(|out| report::write_report(out, &record, &analysis))?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn read(&self) -> Result<Record> {
        Ok(self.move_names.apply(self.stop.apply(self.input.read()?)?))
    }
}

fn analyse_record(record: &Record, options: &Options) -> Result<Analysis> {
    Ok(analyse(&options.tablebase()?, record, options.budget())?)
}
