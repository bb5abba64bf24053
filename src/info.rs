//! `boxbase info`: lists the tables and their contents.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use boxbase_query::{Position, TableInfo, TableList, units};
use serde_json::json;

use crate::options::{Options, format_locations};
use crate::output::{self, BOLD};

/// List the tables of each location, and the built-in ones
#[derive(clap::Args)]
#[command(after_help = "Example:\n  boxbase info --tables /srv/tables")]
pub struct Info {
    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

impl Info {
    pub fn run(self, options: &Options) -> Result<ExitCode> {
        let tablebase = options.tablebase()?;
        // Failures are printed below, as errors.
        tablebase.set_error_handler(|_| ());
        let tables = tablebase.tables();
        let built_in_tables = tablebase.built_in_tables();
        if self.json {
            let directory = options.directory().ok();
            let locations = tablebase.locations().iter().map(ToString::to_string);
            output::print_json(Ok(json!({
                "folder": directory.as_ref().map(|path| path.to_string_lossy()),
                "locations": Vec::from_iter(locations),
                "tables": to_json(&tables),
                "built_in": to_json(&built_in_tables),
            })))?;
        } else {
            let locations = format_locations(&tablebase);
            output::print(|out| {
                if tables.is_empty() {
                    writeln!(
                        out,
                        "No tables in {locations}. `boxbase build 4x4` makes one."
                    )?;
                } else {
                    writeln!(out, "Tables in {locations}")?;
                    write_tables(out, &tables)?;
                }
                writeln!(out, "\nBuilt-in tables")?;
                write_tables(out, &built_in_tables)
            })?;
        }
        let mut exit_code = ExitCode::SUCCESS;
        for failure in tablebase.failures() {
            eprintln!("error: {failure}");
            exit_code = ExitCode::FAILURE;
        }
        Ok(exit_code)
    }
}

fn to_json(tables: &TableList) -> Vec<serde_json::Value> {
    let entries = tables.iter().map(|(name, table)| {
        let mut entry = match table {
            Ok(info) => json!(info),
            Err(error) => json!({ "error": error.to_string() }),
        };
        entry["name"] = json!(name);
        entry
    });
    entries.collect()
}

/// Writes one row for each readable table.
fn write_tables(out: &mut impl Write, tables: &TableList) -> io::Result<()> {
    let rows: Vec<_> = tables
        .iter()
        .filter_map(|(name, table)| Some((name, table.as_ref().ok()?)))
        .collect();
    let name_lengths = rows.iter().map(|(name, _)| name.len());
    let name_width = name_lengths.fold("File".len(), usize::max);
    let grades_lengths = rows.iter().map(|(_, table)| format_grades(table).len());
    let grades_width = grades_lengths.fold("Grades".len(), usize::max);
    writeln!(
        out,
        "{BOLD}{:name_width$}  {:>9}  {:>7}  {:grades_width$}  Root{BOLD:#}",
        "File", "Size", "Cells", "Grades"
    )?;
    for (name, table) in rows {
        let size = units::disk(table.bytes);
        let cells = units::count(table.cells as f64);
        let grades = format_grades(table);
        let root = format_root(&table.root);
        writeln!(
            out,
            "{name:name_width$}  {size:>9}  {cells:>7}  {grades:grades_width$}  {root}"
        )?;
    }
    Ok(())
}

fn format_grades(table: &TableInfo) -> String {
    match (table.depth, table.keep_every) {
        (Some(depth), _) => format!("to depth {depth}"),
        (None, 1) => "all".to_owned(),
        (None, step) => format!("1 in {step}"),
    }
}

/// The named start whose table has `root`, such as `5x5-swedish`, or else the root's position text.
fn format_root(root: &Position) -> String {
    let has_root = |text: &String| {
        text.parse::<Position>()
            .is_ok_and(|start| start.peel().quiet == *root)
    };
    let named_starts = ["swedish", "icelandic"].map(|name| format!("{}-{name}", root.size_text()));
    let named_start = named_starts.into_iter().find(has_root);
    named_start.unwrap_or_else(|| root.short_text())
}
