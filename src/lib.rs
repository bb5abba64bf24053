//! The `boxbase` command line, which the program and the Python package both run.
//!
//! Rust programs depend on `boxbase-query` instead.

#![warn(missing_docs)]

mod agent;
mod build;
mod coins;
mod completions;
mod download;
mod explain;
mod grade;
mod info;
mod input;
mod manifest;
mod matches;
mod options;
mod output;
mod progress;
mod query;
mod review;
mod sample;
mod serve;
mod solve_progress;
mod stats;
mod verify;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::options::Options;

/// The Dots-and-Boxes tablebase: the exact value and the best moves of any position.
#[derive(Parser)]
#[command(
    version,
    after_help = "Examples:\n  boxbase query 2x3/0,3,9\n  boxbase build 4x4 && boxbase serve"
)]
struct Cli {
    #[command(flatten)]
    options: Options,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Build(build::Build),
    Query(query::Query),
    Review(review::Review),
    Explain(explain::Explain),
    Coins(coins::Coins),
    Grade(grade::Grade),
    Sample(sample::Sample),
    Agent(agent::Agent),
    Match(matches::Match),
    Serve(serve::Serve),
    Info(info::Info),
    Stats(stats::Stats),
    Verify(verify::Verify),
    Manifest(manifest::WriteManifest),
    Download(download::Download),
    Completions(completions::Completions),
}

/// Runs the command in `arguments`, whose first item is the program's name, and returns its exit code.
///
/// The command assumes that it owns the process. It may initialise the global thread pool and the logger, and
/// it exits after `--help` or invalid arguments.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let Cli { options, command } = Cli::parse_from(arguments);
    let result = options.start_threads().and_then(|()| match command {
        Command::Build(command) => command.run(&options),
        Command::Query(command) => command.run(&options),
        Command::Review(command) => command.run(&options),
        Command::Explain(command) => command.run(&options),
        Command::Coins(command) => command.run(&options),
        Command::Grade(command) => command.run(&options),
        Command::Sample(command) => command.run(&options),
        Command::Agent(command) => command.run(&options),
        Command::Match(command) => command.run(&options),
        Command::Serve(command) => command.run(&options),
        Command::Info(command) => command.run(&options),
        Command::Stats(command) => command.run(&options),
        Command::Verify(command) => command.run(&options),
        Command::Manifest(command) => command.run(&options),
        Command::Download(command) => command.run(&options),
        Command::Completions(command) => command.run(Cli::command()),
    });
    result.unwrap_or_else(|error| {
        if output::is_closed_pipe(&error) {
            return ExitCode::SUCCESS;
        }
        eprintln!("error: {}", output::format_error(&error));
        ExitCode::FAILURE
    })
}
