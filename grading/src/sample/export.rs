//! Streams a sample to a writer or a file, with progress reports and resumption.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::mem;
use std::ops::ControlFlow;
use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

use boxbase_query::{Progress, Tablebase};

use super::checkpoint::Checkpoint;
use super::npz::{NpzWriter, copy_from_start};
use super::text_rows::{
    RowFormatter, format_csv_header, format_csv_row, format_json_row, write_rows,
};
use super::{SampleStream, Sampler};
use crate::error::{Error, parse_choice};
use crate::label::LabelledPosition;
use crate::output_file::{create_staging_file, is_stream, resolve_path, write_atomically};

/// A file format for samples. Each holds the fields of [`Arrays`](crate::Arrays).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ExportFormat {
    /// NumPy's archive of arrays.
    Npz,
    /// One JSON object per line.
    JsonLines,
    /// Comma-separated values with a header.
    Csv,
}

impl ExportFormat {
    /// Returns the format that the extension of `path` names, or JSON Lines if it has none.
    ///
    /// # Errors
    /// If the extension names no format.
    pub fn from_path(path: &Path) -> Result<Self, Error> {
        match path.extension() {
            Some(extension) => extension.to_string_lossy().parse(),
            None => Ok(Self::JsonLines),
        }
    }
}

impl FromStr for ExportFormat {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let choices = [
            ("npz", Self::Npz),
            ("jsonl", Self::JsonLines),
            ("ndjson", Self::JsonLines),
            ("json", Self::JsonLines),
            ("csv", Self::Csv),
        ];
        parse_choice(text, &choices, "a sample's format", "npz, jsonl or csv")
    }
}

/// Writes a sample. Its memory does not grow with the number of rows, unless the sample is distinct.
///
/// ```
/// use boxbase_grading::{ExportFormat, Exporter, Sampler};
///
/// let sampler = Sampler::new("2x2".parse()?, 3);
/// let mut text = Vec::new();
/// Exporter::new(&sampler, &Default::default(), ExportFormat::JsonLines).write(&mut text)?;
/// assert_eq!(String::from_utf8(text)?.lines().count(), 3);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Exporter<'a> {
    sampler: &'a Sampler,
    tablebase: &'a Tablebase,
    format: ExportFormat,
    report_progress: Box<dyn FnMut(Progress) -> ControlFlow<()> + 'a>,
    checkpoint_interval: Duration,
}

impl<'a> Exporter<'a> {
    /// Creates an exporter that reports no progress, and saves a checkpoint about once a second.
    pub fn new(sampler: &'a Sampler, tablebase: &'a Tablebase, format: ExportFormat) -> Self {
        Self {
            sampler,
            tablebase,
            format,
            report_progress: Box::new(|_| ControlFlow::Continue(())),
            checkpoint_interval: Duration::from_secs(1),
        }
    }

    /// Calls `report` with the number of finished rows: first with those that a checkpoint restored, and then after
    /// each batch. `Break` ends the export with [`Error::Interrupted`].
    #[must_use]
    pub fn with_progress(mut self, report: impl FnMut(Progress) -> ControlFlow<()> + 'a) -> Self {
        self.report_progress = Box::new(report);
        self
    }

    /// Sets the minimum time between two writes of the checkpoint, and before the first.
    #[must_use]
    pub fn with_checkpoint_interval(mut self, interval: Duration) -> Self {
        self.checkpoint_interval = interval;
        self
    }

    /// Writes the sample to `output`. Text is flushed after each batch. An `.npz` is staged in the current directory.
    ///
    /// # Errors
    /// As for [`Sampler::for_each_batch`], or if writing fails.
    pub fn write(mut self, mut output: impl Write) -> Result<(), Error> {
        if self.format != ExportFormat::Npz {
            return self.write_text(output, None);
        }
        let archive = create_staging_file(None)?;
        self.write_npz(&archive, None, None)?;
        Ok(copy_from_start(archive, &mut output)?)
    }

    /// Writes the sample to the file at `path`, which is replaced only when the sample is complete.
    ///
    /// Until then the rows are saved in `PATH.partial`. A later call with the same sampler resumes from there, even
    /// if its count or format differs.
    ///
    /// # Errors
    /// As for [`Self::write`], or if `PATH.partial` is another kind of file or is in use.
    pub fn save(mut self, path: &Path) -> Result<(), Error> {
        if is_stream(path) {
            return self.write(File::create(path)?);
        }
        let path = &resolve_path(path)?;
        let mut checkpoint =
            Checkpoint::open(path, self.format_identity(), self.checkpoint_interval)?;
        write_atomically(path, |file| match self.format {
            ExportFormat::Npz => self.write_npz(file, Some(path), Some(&mut checkpoint)),
            _ => self.write_text(file, Some(&mut checkpoint)),
        })?;
        Ok(checkpoint.remove()?)
    }

    /// Describes everything that determines the sequence of rows.
    fn format_identity(&self) -> String {
        let sampler = Sampler {
            count: 0,
            ..self.sampler.clone()
        };
        let depends_on_budget =
            sampler.positions_per_root.is_some() && *sampler.open_lines.end() == usize::MAX;
        let budget_seconds = depends_on_budget.then(|| self.tablebase.budget().seconds);
        format!(
            "{} {sampler:?} {budget_seconds:?}",
            env!("CARGO_PKG_VERSION")
        )
    }

    fn write_text(
        &mut self,
        output: impl Write,
        checkpoint: Option<&mut Checkpoint>,
    ) -> Result<(), Error> {
        let (mut header, format_row): (_, RowFormatter) = match self.format {
            ExportFormat::Csv => (format_csv_header(self.sampler), format_csv_row),
            _ => (String::new(), format_json_row),
        };
        let mut output = BufWriter::new(output);
        // The header waits for the first rows, so that a sample that fails at once writes nothing.
        let mut write_batch = |rows: &[LabelledPosition]| {
            output.write_all(mem::take(&mut header).as_bytes())?;
            write_rows(rows, format_row, &mut output)?;
            output.flush()
        };
        self.stream_batches(checkpoint, &mut write_batch)?;
        Ok(write_batch(&[])?)
    }

    fn write_npz(
        &mut self,
        archive: &File,
        output_path: Option<&Path>,
        checkpoint: Option<&mut Checkpoint>,
    ) -> Result<(), Error> {
        let mut writer = NpzWriter::new(self.sampler, output_path)?;
        self.stream_batches(checkpoint, |rows| writer.append_rows(rows))?;
        Ok(writer.write_archive(archive)?)
    }

    /// Passes every row to `write_batch`: first those in `checkpoint`, and then new ones, which are added to it.
    fn stream_batches(
        &mut self,
        mut checkpoint: Option<&mut Checkpoint>,
        mut write_batch: impl FnMut(&[LabelledPosition]) -> std::io::Result<()>,
    ) -> Result<(), Error> {
        let count = self.sampler.count;
        let mut stream = SampleStream::with_checked_cost(self.sampler, self.tablebase)?;
        if let Some(checkpoint) = &mut checkpoint {
            checkpoint.replay(&self.sampler.root, |mut rows, next_index| {
                rows.truncate(count - stream.row_count());
                stream.restore(&rows, next_index);
                Ok(write_batch(&rows)?)
            })?;
        }
        loop {
            let progress = Progress {
                done: stream.row_count() as u64,
                total: count as u64,
            };
            if (self.report_progress)(progress).is_break() {
                return Err(Error::Interrupted);
            }
            let Some(rows) = stream.next_labelled_batch()? else {
                return Ok(());
            };
            // The last batch may be truncated, so a larger count could not resume after it.
            if let Some(checkpoint) = &mut checkpoint
                && stream.row_count() < count
            {
                checkpoint.append(&rows, stream.next_index())?;
            }
            write_batch(&rows)?;
        }
    }
}
