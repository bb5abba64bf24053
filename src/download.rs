//! `boxbase download`: copies published tables into the directory of tables.

use std::io::Write;
use std::ops::ControlFlow;
use std::process::ExitCode;

use anyhow::Result;
use boxbase_query::remote::{self, BaseUrl, Downloaded, FileProgress, FileStep};
use boxbase_query::units;
use serde_json::json;

use crate::options::Options;
use crate::output;
use crate::progress::ProgressDisplay;

/// Copy the tables of a published manifest. The same command resumes an interrupted download
#[derive(clap::Args)]
#[command(after_help = "Examples:
  boxbase download https://example.org/tables
  boxbase download https://example.org/tables 4x4 --tables /srv/tables")]
pub struct Download {
    /// The URL of a directory that has manifest.json
    #[arg(value_hint = clap::ValueHint::Url)]
    url: BaseUrl,
    /// The file names of the tables, with or without .bbt [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl Download {
    pub fn run(self, options: &Options) -> Result<ExitCode> {
        let result = self.download(options);
        if self.json {
            output::print_json(result.map(|tables| json!({ "tables": tables })))?;
            return Ok(ExitCode::SUCCESS);
        }
        let tables = result?;
        output::print(|out| {
            if tables.is_empty() {
                writeln!(out, "The manifest at {} lists no tables", self.url)?;
            }
            for table in &tables {
                let verb = if table.is_new {
                    "Downloaded"
                } else {
                    "Already have"
                };
                let size = units::disk(table.bytes);
                writeln!(out, "{verb} {} ({size})", table.path.display())?;
            }
            Ok(())
        })?;
        Ok(ExitCode::SUCCESS)
    }

    fn download(&self, options: &Options) -> Result<Vec<Downloaded>> {
        let directory = options.directory()?;
        let report = create_file_reporter();
        Ok(remote::download(
            &self.url,
            &self.names,
            &directory,
            options.remote(),
            report,
        )?)
    }
}

/// Names each step on each file as it starts, and shows its progress.
pub fn create_file_reporter() -> impl FnMut(FileProgress) -> ControlFlow<()> {
    let mut current: Option<(String, FileStep, ProgressDisplay)> = None;
    move |FileProgress { name, step, bytes }| {
        current.take_if(|(current_name, current_step, _)| {
            current_name != name || *current_step != step
        });
        let (_, _, display) = current.get_or_insert_with(|| {
            let size = units::disk(bytes.total);
            match (step, bytes.done) {
                (FileStep::Download, 0) => eprintln!("Downloading {name} ({size})"),
                (FileStep::Download, done) => {
                    eprintln!("Resuming {name} at {} of {size}", units::disk(done));
                }
                (FileStep::Hash, _) => eprintln!("Computing the digest of {name}"),
            }
            (name.to_owned(), step, ProgressDisplay::new("", bytes))
        });
        display.update(bytes);
        ControlFlow::Continue(())
    }
}
