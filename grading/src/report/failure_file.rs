//! Exports each failure with its correct answer, as a claims file.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::error::Error;
use crate::label::UnlabelledPosition;
use crate::output_file::{create_staging_file, write_atomically};
use crate::verdict::Verdict;

/// The fields of a row. The first four are the correct claim, and the others describe the solver's answer.
const FIELD_NAMES: [&str; 9] = [
    "position",
    "value",
    "result",
    "move",
    "best",
    "claimed_value",
    "claimed_result",
    "claimed_move",
    "problem",
];

/// Collects rows in an unnamed file. Only [`FailureFile::commit`] touches the destination.
pub(super) struct FailureFile {
    path: PathBuf,
    is_csv: bool,
    rows: BufWriter<File>,
}

impl FailureFile {
    pub fn create(path: &Path) -> Result<Self, Error> {
        let rows = match path.is_dir() {
            true => Err(io::ErrorKind::IsADirectory.into()),
            false => create_staging_file(Some(path)),
        };
        Ok(Self {
            path: path.into(),
            is_csv: path
                .extension()
                .is_some_and(|name| name.eq_ignore_ascii_case("csv")),
            rows: BufWriter::new(rows.map_err(wrap_error(path))?),
        })
    }

    pub fn append(&mut self, failure: &Verdict) -> Result<(), Error> {
        let position = UnlabelledPosition {
            position: failure.position,
            standing: failure
                .standing
                .filter(|_| failure.position.boxes_taken() > 0),
        };
        let best_lines = failure.best_lines.map(|lines| Vec::from_iter(lines.iter()));
        let cells: [Value; FIELD_NAMES.len()] = [
            json!(position.to_string()),
            json!(failure.value),
            json!(failure.result()),
            json!(best_lines.as_ref().and_then(|lines| lines.first())),
            json!(best_lines),
            json!(failure.claimed_value),
            json!(failure.claimed_result),
            json!(failure.claimed_move),
            json!(failure.describe_problem()),
        ];
        let row = if self.is_csv {
            cells.map(format_csv_cell).join(",")
        } else {
            let members = FIELD_NAMES.iter().zip(cells);
            let members = Vec::from_iter(members.map(|(name, cell)| format!("\"{name}\":{cell}")));
            format!("{{{}}}", members.join(","))
        };
        writeln!(self.rows, "{row}").map_err(wrap_error(&self.path))
    }

    /// Replaces the destination with the rows that were appended.
    pub fn commit(mut self) -> Result<(), Error> {
        let copy_rows = |mut output: &File| {
            if self.is_csv {
                writeln!(output, "{}", FIELD_NAMES.join(","))?;
            }
            self.rows.rewind()?;
            io::copy(self.rows.get_mut(), &mut output).map(drop)
        };
        write_atomically(&self.path, copy_rows).map_err(wrap_error(&self.path))
    }
}

fn wrap_error(path: &Path) -> impl FnOnce(io::Error) -> Error {
    |cause| Error::FailureFile {
        path: path.into(),
        cause,
    }
}

/// No cell starts with text of the solver's, so a spreadsheet never evaluates one as a formula.
fn format_csv_cell(cell: Value) -> String {
    let text = match cell {
        Value::Null => String::new(),
        Value::String(text) => text,
        other => other.to_string(),
    };
    if text.contains([',', '"', '\n']) {
        format!("\"{}\"", text.replace('"', "\"\""))
    } else {
        text
    }
}
