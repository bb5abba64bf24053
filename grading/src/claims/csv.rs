//! Parses delimited tables as spreadsheets, pandas and Markdown write them.

use std::iter;
use std::sync::Arc;

use boxbase_play::{Field, Fields};
use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use super::RecordParser;
use crate::error::ClaimError;

const SEPARATORS: [u8; 5] = *b",;\t| ";

/// Parses the rows that follow a header.
pub(super) struct CsvParser {
    splitter: CellSplitter,
    /// The field in each column, or `None` for a column that is not checked.
    columns: Vec<Option<Field>>,
    /// Names of the columns that are not checked.
    unchecked_names: Arc<[String]>,
}

impl CsvParser {
    /// Returns `None` unless, with some separator, `line` names `position` and a field that can be graded.
    pub fn from_header(line: &str) -> Option<Result<Self, ClaimError>> {
        SEPARATORS
            .into_iter()
            .find_map(|separator| Self::with_separator(line, separator))
    }

    fn with_separator(header: &str, separator: u8) -> Option<Result<Self, ClaimError>> {
        let mut splitter = CellSplitter::new(separator);
        splitter.push_line(header);
        let names: Vec<_> = splitter.cells().collect();
        let columns: Vec<_> = names.iter().copied().map(Field::from_name).collect();
        let is_header = splitter.is_complete
            && columns.contains(&Some(Field::Position))
            && columns.iter().flatten().any(|field| field.is_claim());
        // With a space as the separator, a title that mentions the field names would match too.
        let is_prose = separator == b' ' && columns.contains(&None);
        if !is_header || is_prose {
            return None;
        }
        let mut unchecked_names = Vec::new();
        for (index, name) in names.into_iter().enumerate() {
            match columns[index] {
                Some(_) if columns[..index].contains(&columns[index]) => {
                    return Some(Err(ClaimError::RepeatedColumn(name.into())));
                }
                None if !name.is_empty() => unchecked_names.push(name.to_owned()),
                _ => {}
            }
        }
        Some(Ok(Self {
            splitter,
            columns,
            unchecked_names: unchecked_names.into(),
        }))
    }
}

impl RecordParser for CsvParser {
    fn parse_line(&mut self, line: &str) -> Result<Vec<Fields>, ClaimError> {
        self.splitter.push_line(line);
        // True for an empty cell, and for the `---` and `:--` under the header of a Markdown table.
        let is_filler = |cell: &str| cell.bytes().all(|byte| b"-:".contains(&byte));
        if !self.splitter.is_complete || self.splitter.cells().all(is_filler) {
            return Ok(Vec::new());
        }
        let mut fields = Fields::with_unread(self.unchecked_names.clone());
        for (index, cell) in self.splitter.cells().enumerate() {
            match self.columns.get(index) {
                Some(&Some(field)) => fields.set(field, cell),
                None if !cell.is_empty() => return Err(ClaimError::ExtraCells),
                _ => {}
            }
        }
        Ok(vec![fields])
    }

    fn pending_bytes(&self) -> Option<usize> {
        (!self.splitter.is_complete).then_some(self.splitter.byte_count)
    }

    fn discard_pending(&mut self) -> ClaimError {
        self.splitter.reader.reset();
        self.splitter.is_complete = true;
        ClaimError::OpenQuote
    }

    fn has_free_text_prefix(&self) -> bool {
        self.columns[0].is_none()
    }
}

/// Splits one row into cells. A quoted cell may span lines.
struct CellSplitter {
    reader: Reader,
    /// The unquoted cells of the row, concatenated. Only the first `byte_count` bytes are valid.
    bytes: Vec<u8>,
    byte_count: usize,
    /// End offset of each cell in `bytes`. Only the first `cell_count` entries are valid.
    cell_ends: Vec<usize>,
    cell_count: usize,
    /// Whether the last line ended the row.
    is_complete: bool,
}

impl CellSplitter {
    fn new(separator: u8) -> Self {
        Self {
            reader: ReaderBuilder::new().delimiter(separator).build(),
            bytes: Vec::new(),
            byte_count: 0,
            cell_ends: Vec::new(),
            cell_count: 0,
            is_complete: true,
        }
    }

    /// Appends `line` to the incomplete row, or starts a new row with it.
    fn push_line(&mut self, line: &str) {
        if self.is_complete {
            self.byte_count = 0;
            self.cell_count = 0;
        }
        self.bytes.resize(self.byte_count + line.len() + 2, 0);
        self.cell_ends.resize(self.cell_count + line.len() + 2, 0);
        for input in [line.as_bytes(), b"\n"] {
            // The reader takes empty input as the end of the file.
            if input.is_empty() {
                continue;
            }
            let (result, _, byte_count, cell_count) = self.reader.read_record(
                input,
                &mut self.bytes[self.byte_count..],
                &mut self.cell_ends[self.cell_count..],
            );
            self.byte_count += byte_count;
            self.cell_count += cell_count;
            self.is_complete = result == ReadRecordResult::Record;
        }
    }

    /// The cells without surrounding whitespace. Quotes that follow a space, which the reader keeps, are removed too.
    fn cells(&self) -> impl Iterator<Item = &str> {
        let ends = &self.cell_ends[..self.cell_count];
        let starts = iter::once(&0).chain(ends);
        starts.zip(ends).map(|(&start, &end)| {
            let cell = str::from_utf8(&self.bytes[start..end]).unwrap_or_default();
            cell.trim().trim_matches('"')
        })
    }
}
