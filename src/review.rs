//! `boxbase review`: judges each move of one or more games.

mod report;
mod summary;

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use boxbase_notation::Record;
use boxbase_query::{PlayerSummaries, Tablebase};

use crate::agent::NumberingOption;
use crate::input::{MoveNames, Notation};
use crate::options::Options;
use crate::output::{self, BOLD};

/// Judge each move of a game, or of many
#[derive(clap::Args)]
#[command(after_help = "Examples:
  boxbase review 2x2/0,2,6,7,1,4,9,10,5,11,3,8
  boxbase review record.txt --budget 60
  boxbase review games/*.txt --json")]
pub struct Review {
    /// A move list such as 2x3/0,3,9, or a file of games in any supported notation (- is standard input)
    #[arg(required = true, value_name = "GAME", value_hint = clap::ValueHint::FilePath)]
    games: Vec<String>,
    /// Print each review as a line of JSON
    #[arg(long)]
    json: bool,
    /// Print only the summary by player
    #[arg(long)]
    summary: bool,
    #[command(flatten)]
    notation: Notation,
    #[command(flatten)]
    numbering: NumberingOption,
    #[command(flatten)]
    move_names: MoveNames,
}

impl Review {
    pub fn run(mut self, options: &Options) -> Result<ExitCode> {
        self.notation.numbering = self.numbering.read()?;
        let tablebase = options.tablebase()?;
        let read_records = |argument: &String| {
            self.notation
                .read_all(argument)
                .unwrap_or_else(|error| vec![Err(error)])
        };
        let mut records: Vec<_> = self.games.iter().flat_map(read_records).collect();
        let game_count = records.len();
        let mut summaries = PlayerSummaries::default();
        if game_count == 1 && !self.summary {
            return self
                .review_game(&tablebase, records.remove(0), &mut summaries)
                .map(|()| ExitCode::SUCCESS);
        }

        let mut error_count = 0;
        for (number, record) in (1..).zip(records) {
            if !self.json && !self.summary {
                let separator = if number == 1 { "" } else { "\n" };
                output::print(|out| {
                    writeln!(
                        out,
                        "{separator}{BOLD}Game {number} of {game_count}{BOLD:#}"
                    )
                })?;
            }
            match self.review_game(&tablebase, record, &mut summaries) {
                Err(error) if output::is_closed_pipe(&error) => return Err(error),
                Err(error) => {
                    eprintln!("error: game {number}: {}", output::format_error(&error));
                    error_count += 1;
                }
                Ok(()) => {}
            }
        }
        // With `--json`, a summary is not appended, so that every line remains one game.
        if self.json && self.summary {
            output::print_json(Ok(serde_json::json!({ "players": summaries })))?;
        } else if !self.json {
            output::print(|out| {
                if !self.summary {
                    writeln!(out, "\n{BOLD}Summary by player{BOLD:#}")?;
                }
                summary::write_table(out, &summaries)
            })?;
        }
        ensure!(
            error_count == 0,
            "{error_count} of {game_count} games got no review"
        );
        Ok(ExitCode::SUCCESS)
    }

    /// Reviews one game, adds it to `summaries`, and prints it unless `--summary` is given.
    fn review_game(
        &self,
        tablebase: &Tablebase,
        record: Result<Record>,
        summaries: &mut PlayerSummaries,
    ) -> Result<()> {
        let result = record
            .map(|record| self.move_names.apply(record))
            .and_then(|record| {
                let has_moves = !record.game.moves().is_empty() || record.ending.is_some();
                ensure!(
                    has_moves,
                    "there are no moves to review; `boxbase query` judges a position"
                );
                let review = tablebase.review_record(&record)?;
                summaries.add(&review);
                Ok((review, record))
            });
        if self.summary {
            return result.map(drop);
        }
        if self.json {
            return output::print_json(result.map(|(review, _)| review));
        }
        let (review, record) = result?;
        Ok(output::print(|out| report::write(out, &record, &review))?)
    }
}
