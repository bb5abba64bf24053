//! The `match` command.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use boxbase_play::{GameSummary, MatchReport, seed};

use crate::agent::{NumberingOption, parse_seconds};
use crate::input::Notation;
use crate::options::Options;
use crate::output;

/// Play a match between two players, and find where each lost its games
#[derive(clap::Args)]
#[command(after_help = "Examples:
  boxbase match boxbase \"python3 my_agent.py\" --board 5x5 --games 100 --time 1
  boxbase match ws://127.0.0.1:8081 ws://127.0.0.1:8082 --board 4x4 --json

Games come in pairs, which share a random opening and swap the seats. A crash or an illegal move forfeits.")]
pub struct Match {
    /// `boxbase`, a shell command that speaks the line protocol, or the ws:// address of a course agent
    one: String,
    /// The opponent, in the same forms
    other: String,
    /// The board to play on, or a position or file to start from
    #[arg(long, value_name = "POSITION", default_value = "5x5")]
    board: String,
    /// The number of games
    #[arg(long, short = 'n', value_name = "N", default_value_t = 20)]
    games: usize,
    /// The time limit per move. Exceeding it by one second forfeits [default: --budget, with a tolerance of
    /// ten seconds]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    time: Option<Duration>,
    /// The number of random safe lines that start each game
    #[arg(long, value_name = "N", default_value_t = boxbase_play::Match::OPENING_LINES)]
    opening: usize,
    /// The seed of the openings and of the `boxbase` player [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    numbering: NumberingOption,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

impl Match {
    pub fn run(self, options: &Options) -> Result<ExitCode> {
        let report = self.play_match(options);
        if self.json {
            output::print_json(report)?;
        } else {
            writeln!(io::stdout(), "{}", report?)?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn play_match(&self, options: &Options) -> Result<MatchReport> {
        let series = boxbase_play::Match {
            start: Notation::default().read(&self.board)?.game,
            games: self.games,
            seed: self.seed.unwrap_or_else(seed::generate_seed),
            opening_lines: self.opening,
            time_limit: self.time,
        };
        let numbering = self.numbering.read()?;
        numbering.list_lines(series.start.board())?;
        let tablebase = options.tablebase()?;
        let mut one = series.create_agent(&tablebase, &self.one, &numbering, 0)?;
        let mut other = series.create_agent(&tablebase, &self.other, &numbering, 1)?;

        let mut finished_count = 0;
        let show_progress = |summary: &GameSummary| {
            finished_count += 1;
            if io::stderr().is_terminal() {
                eprintln!("{finished_count} of {}: {summary}", self.games);
            }
        };
        Ok(series.play(&tablebase, [&mut *one, &mut *other], show_progress)?)
    }
}
