//! The `coins` command, which solves strings-and-coins graphs.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use boxbase_game::Value;
use boxbase_notation::read_coins;
use boxbase_query::Tablebase;
use boxbase_theory::{
    CoinNimMove, CoinNimstring, CoinRegion, GraphAnalysis, Searched, analyse_graph,
};

use crate::explain::advice;
use crate::input;
use crate::options::Options;
use crate::output::{self, BOLD, format_count, format_signed, write_field, write_list};

/// Solve strings-and-coins on any graph, or several boards played as one game
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  echo 'a -- b -- c -- a -- ground' | boxbase coins -\n  boxbase coins boards.pos --json"
)]
pub struct Coins {
    /// A graph with rows such as "a -- b" and "b -- ground", or a .pos file of Medworth's (- is standard input)
    file: PathBuf,
    /// Print the answer as JSON
    #[arg(long)]
    json: bool,
}

impl Coins {
    pub fn run(self, options: &Options) -> Result<ExitCode> {
        let analysis = match self.analyse(options) {
            Ok(analysis) => analysis,
            failed if self.json => return output::print_json(failed).map(|()| ExitCode::FAILURE),
            failed => failed?,
        };
        if self.json {
            output::print_json(Ok(&analysis))?;
        } else {
            output::print(|out| write_report(out, &analysis))?;
        }
        match &analysis.answer {
            Searched::Found(_) => Ok(ExitCode::SUCCESS),
            Searched::OutOfReach(cause) => {
                bail!("the value is {}", advice::format_with_advice(cause))
            }
        }
    }

    fn analyse(&self, options: &Options) -> Result<GraphAnalysis> {
        let text = input::read_text(&self.file)?;
        let graph = read_coins(&text).with_context(|| input::format_path(&self.file))?;
        Ok(analyse_graph(
            &Tablebase::default()
                .with_budget(options.budget())
                .with_device(options.device()),
            graph,
            options.budget(),
        )?)
    }
}

fn write_report(out: &mut impl Write, analysis: &GraphAnalysis) -> io::Result<()> {
    let size = format!(
        "{} and {}",
        format_count(analysis.coins.len(), "coin"),
        format_count(analysis.strings.len(), "string")
    );
    match analysis.penalty {
        Value(0) => write_field(out, "Graph", size)?,
        penalty => write_field(
            out,
            "Graph",
            format_args!("{size}, with {penalty} for whoever moves last"),
        )?,
    }
    if let Some(answer) = analysis.answer.found() {
        write_field(
            out,
            "Value",
            format_args!("{} for the player to move", format_signed(answer.value)),
        )?;
    }
    match &analysis.nimstring {
        Searched::Found(nimstring) => write_nimstring(out, &analysis.coins, nimstring)?,
        Searched::OutOfReach(cause) => {
            write_field(out, "Nimstring", advice::format_with_advice(cause))?
        }
    }
    write_moves(out, analysis)
}

fn write_nimstring(
    out: &mut impl Write,
    coins: &[String],
    nimstring: &CoinNimstring,
) -> io::Result<()> {
    write_field(out, "Nimstring", nimstring.value)?;
    if nimstring.regions.len() > 1 {
        let describe =
            |region: &CoinRegion| format!("{} with coin {}", region.value, coins[region.coins[0]]);
        write_list(out, "Regions", nimstring.regions.iter().map(describe))?;
    }
    Ok(())
}

/// Writes one row per string, in descending order of value if the values are known.
fn write_moves(out: &mut impl Write, analysis: &GraphAnalysis) -> io::Result<()> {
    let nimstring = analysis.nimstring.found();
    let rows: Vec<_> = match (analysis.answer.found(), nimstring) {
        (Some(answer), _) => answer
            .moves
            .iter()
            .map(|candidate| (candidate.string, format_signed(candidate.value)))
            .collect(),
        (None, Some(nimstring)) => nimstring
            .moves
            .iter()
            .map(|candidate| (candidate.string, "-".to_owned()))
            .collect(),
        (None, None) => return Ok(()),
    };
    let describe = |candidate: CoinNimMove| {
        format!(
            "{}{}",
            candidate.value,
            if candidate.wins { " wins" } else { "" }
        )
    };
    writeln!(out, "\n{BOLD}Value  {:12}String{BOLD:#}", "Nimstring")?;
    for (string, value) in rows {
        let nimstring = nimstring.map_or("-".to_owned(), |nimstring| {
            describe(nimstring.moves[string])
        });
        writeln!(
            out,
            "{value:>5}  {nimstring:12}{}",
            analysis.strings[string]
        )?;
    }
    Ok(())
}
