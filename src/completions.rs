//! The `completions` command, which prints a shell completion script.

use std::process::ExitCode;

use anyhow::Result;
use clap_complete::Shell;

use crate::output;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  boxbase completions bash > ~/.local/share/bash-completion/completions/boxbase"
)]
pub struct Completions {
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Completions {
    pub fn run(self, mut command_line: clap::Command) -> Result<ExitCode> {
        output::print(|script| {
            clap_complete::generate(self.shell, &mut command_line, "boxbase", script);
            Ok(())
        })?;
        Ok(ExitCode::SUCCESS)
    }
}
