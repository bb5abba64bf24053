//! `boxbase manifest`: lists the tables of a directory in a file, so that a server can publish them.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use boxbase_query::remote::Manifest;

use crate::download::create_file_reporter;
use crate::options::Options;
use crate::output;

/// Check the tables in the directory and write their manifest.json, so that any file server can publish them
#[derive(clap::Args)]
#[command(after_help = "Example:\n  boxbase manifest --tables /srv/tables")]
pub struct WriteManifest {
    /// Print the manifest as JSON
    #[arg(long)]
    json: bool,
}

impl WriteManifest {
    pub fn run(self, options: &Options) -> Result<ExitCode> {
        let directory = options.directory()?;
        let result = Manifest::write(&directory, create_file_reporter());
        if self.json {
            output::print_json(result.map_err(Into::into))?;
        } else {
            let table_count = output::format_count(result?.tables.len(), "table");
            let path = directory.join(Manifest::FILE_NAME);
            output::print(|out| writeln!(out, "Wrote {} with {table_count}", path.display()))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
