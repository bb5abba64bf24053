//! `boxbase query`: shows the value of a position and of each move.

mod batch;
mod replies;
mod report;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use boxbase_notation::Record;
use boxbase_query::{Answer, BestLine, SourceName, Tablebase};

use self::batch::ExtraFields;
use crate::agent::NumberingOption;
use crate::input::{MoveNames, Notation, Stop};
use crate::options::Options;
use crate::output;

/// Show the value of a position and of each move
#[derive(clap::Args)]
#[command(after_help = "Examples:
  boxbase query 2x3/0,3,9,10
  boxbase query problem.txt --json
  boxbase query game.txt --at 20 --notation trmph
  boxbase query --batch positions.txt > answers.jsonl")]
pub struct Query {
    /// Text such as 4x4, 2x3/0,3,9 or 1x1:1110, or a file in any supported notation (- is standard input)
    #[arg(required_unless_present = "batch", value_hint = clap::ValueHint::FilePath)]
    position: Option<String>,
    /// Print the answer as JSON
    #[arg(long)]
    json: bool,
    /// Read one position a line (- is standard input), and print one JSON answer or error for each, in order
    #[arg(long, value_name = "FILE", conflicts_with = "position")]
    batch: Option<PathBuf>,
    /// Give best play to the end of the game: as best_line in JSON, and also where that takes another solve
    #[arg(long)]
    line: bool,
    /// Count the replies to each move and the best of them, and fold moves that are mirror images
    #[arg(long)]
    replies: bool,
    /// Only print a link to the position, which need not be within reach
    #[arg(long, conflicts_with_all = ["batch", "json", "line", "replies"])]
    link: bool,
    #[command(flatten)]
    notation: Notation,
    #[command(flatten)]
    numbering: NumberingOption,
    #[command(flatten)]
    stop: Stop,
    #[command(flatten)]
    move_names: MoveNames,
}

impl Query {
    pub fn run(mut self, options: &Options) -> Result<ExitCode> {
        self.notation.numbering = self.numbering.read()?;
        let fields = ExtraFields {
            has_best_line: self.line,
            has_replies: self.replies,
        };
        if let Some(path) = &self.batch {
            let parse = |text: &str| self.apply_options(self.notation.parse(text)?);
            batch::run(path, &options.tablebase()?, parse, fields)?;
        } else if self.json {
            let answer_record =
                |record| batch::answer_records(&options.tablebase()?, &[record], fields).remove(0);
            output::print_json(self.read_record().and_then(answer_record))?;
        } else if self.link {
            let link = boxbase_notation::format_link(&self.read_record()?.game);
            writeln!(io::stdout(), "{link}")?;
        } else {
            let record = self.read_record()?;
            let tablebase = options.tablebase()?;
            let replies = self
                .replies
                .then(|| tablebase.answer_with_replies(&record))
                .transpose()?;
            let answer = match replies.clone() {
                Some(answer) => answer.map_moves(|entry| entry.move_value),
                None => tablebase.answer(record.game.position())?.in_record(&record),
            };
            let best_line = self.find_best_line(&tablebase, &answer)?;
            output::print(|out| report::write(out, &record, &answer, &best_line))?;
            if let Some(answer) = replies {
                output::print(|out| replies::write_table(out, &record, &answer.moves))?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }

    fn read_record(&self) -> Result<Record> {
        let argument = self.position.as_deref().unwrap_or_default();
        self.apply_options(self.notation.read(argument)?)
    }

    /// Applies `--at` and `--notation`.
    fn apply_options(&self, record: Record) -> Result<Record> {
        Ok(self.move_names.apply(self.stop.apply(record)?))
    }

    /// Without `--line`, the best line ends where the table that answered does, so that it takes no solve.
    fn find_best_line(&self, tablebase: &Tablebase, answer: &Answer) -> Result<BestLine> {
        if !self.line
            && answer.source != SourceName::Solved
            && let Some(table) = tablebase.find(&answer.position)
            && let Ok(best_line) = table.best_line(&answer.position)
        {
            return Ok(best_line);
        }
        Ok(tablebase.best_line(&answer.position)?)
    }
}
