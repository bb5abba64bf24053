//! Streams claims from a CSV or JSON file, skipping titles, comments and Markdown code fences.

mod claim;
mod csv;
mod json;
mod read_ahead;

use std::collections::VecDeque;
use std::io::Read;

use boxbase_notation::{Lines, MAX_LINE_BYTES};
use boxbase_play::{Fields, Numbering};

pub use self::claim::Claim;
use self::csv::CsvParser;
use self::json::JsonParser;
use self::read_ahead::spawn_reader;
use crate::error::{ClaimError, Error};

/// Maximum number of non-blank lines before the CSV header or the first JSON object.
const MAX_TITLE_LINES: usize = 100;
const ZIP_MAGIC: &str = "PK\x03\x04";

/// An iterator over the claims in a CSV or JSON file. The format is detected from the content.
///
/// ```
/// use boxbase_grading::{Claims, Rules, grade};
///
/// let claims = Claims::new("position,value,move\n1x1:1110,1,3\n".as_bytes())?;
/// assert!(grade(&Default::default(), claims, Rules::default())?.passed);
/// # Ok::<(), boxbase_grading::Error>(())
/// ```
pub struct Claims<R: Read> {
    lines: Lines<R>,
    parser: Box<dyn RecordParser + Send>,
    numbering: Numbering,
    /// The line at which the format was detected, if it holds claims and is not parsed yet.
    first_line: Option<String>,
    /// Claims that are parsed but not yet returned. One line of JSON can hold several.
    queue: VecDeque<Claim>,
    /// Number of the line at which the current record starts.
    record_line_number: u64,
    /// Whether the header or first object was inside a code fence, so that text outside fences may be prose.
    starts_in_fence: bool,
    is_in_fence: bool,
}

/// Splits the lines of one file format into records. A record may span several lines.
trait RecordParser {
    /// Consumes a line, and returns the records that it completes.
    fn parse_line(&mut self, line: &str) -> Result<Vec<Fields>, ClaimError>;

    /// Size in bytes of the incomplete record, if the last line ended inside one.
    fn pending_bytes(&self) -> Option<usize>;

    /// Drops the incomplete record, and returns the error that describes it.
    fn discard_pending(&mut self) -> ClaimError;

    /// Whether a record can start with text that is not checked, such as the row label `#1`.
    fn has_free_text_prefix(&self) -> bool;
}

impl<R: Read> Claims<R> {
    /// Reads `input` up to the CSV header or the first JSON object.
    ///
    /// # Errors
    /// If there is neither, or the header is invalid.
    pub fn new(input: R) -> Result<Self, Error> {
        let mut lines = Lines::new(input);
        let mut is_in_fence = false;
        for _ in 0..=MAX_TITLE_LINES {
            let Some(line) = lines.read_nonblank()? else {
                break;
            };
            if line.starts_with(ZIP_MAGIC) {
                return Err(Error::Archive);
            }
            is_in_fence ^= is_code_fence(&line);
            let mut first_line = None;
            let parser: Box<dyn RecordParser + Send> = if JsonParser::is_start(&line) {
                first_line = Some(line);
                Box::new(JsonParser::default())
            } else if let Some(parser) = CsvParser::from_header(&line) {
                Box::new(parser.map_err(|cause| Error::Claim {
                    line: lines.number(),
                    cause,
                })?)
            } else {
                continue;
            };
            return Ok(Self {
                lines,
                parser,
                numbering: Numbering::Standard,
                first_line,
                queue: VecDeque::new(),
                record_line_number: 0,
                starts_in_fence: is_in_fence,
                is_in_fence,
            });
        }
        Err(Error::NoHeader {
            title_lines: MAX_TITLE_LINES,
        })
    }

    /// Interprets the digits, moves and policies of the claims in `numbering`.
    #[must_use]
    pub fn with_numbering(self, numbering: Numbering) -> Self {
        Self { numbering, ..self }
    }

    /// Moves parsing to a background thread, so that it overlaps with grading. Iteration ends after the first error.
    ///
    /// # Errors
    /// If the thread cannot be started.
    pub fn read_ahead(self) -> Result<impl Iterator<Item = Result<Claim, Error>>, Error>
    where
        R: Send + 'static,
    {
        Ok(spawn_reader(self)?)
    }

    fn read_claim(&mut self) -> Result<Option<Claim>, Error> {
        while self.queue.is_empty() {
            let line = match self.first_line.take() {
                Some(line) => Some(line),
                None => self.lines.read()?,
            };
            let result = match (line, self.parser.pending_bytes()) {
                (None, None) => return Ok(None),
                (Some(line), None) => self.start_record(&line),
                (Some(line), Some(..=MAX_LINE_BYTES)) => self.parse_line(&line),
                (_, Some(_)) => Err(self.parser.discard_pending()),
            };
            result.map_err(|cause| Error::Claim {
                line: self.record_line_number,
                cause,
            })?;
        }
        Ok(self.queue.pop_front())
    }

    /// Handles a line that does not continue a record.
    fn start_record(&mut self, line: &str) -> Result<(), ClaimError> {
        self.record_line_number = self.lines.number();
        if is_code_fence(line) {
            self.is_in_fence = !self.is_in_fence;
            return Ok(());
        }
        let comment = line.trim_start().trim_start_matches('"').strip_prefix('#');
        let is_certain_comment = comment
            .is_some_and(|text| text.starts_with(' ') || !self.parser.has_free_text_prefix());
        if is_certain_comment || line.trim().is_empty() {
            return Ok(());
        }

        let result = self.parse_line(line);
        if result.is_err()
            && let Some(parser) = CsvParser::from_header(line)
        {
            // Concatenated files repeat the header, possibly with the columns in another order.
            self.parser = Box::new(parser?);
            return Ok(());
        }
        // A line that may be a comment or prose is graded if it is a valid claim, and skipped otherwise.
        if comment.is_some() || (self.starts_in_fence && !self.is_in_fence) {
            self.parser.discard_pending();
            return Ok(());
        }
        result
    }

    fn parse_line(&mut self, line: &str) -> Result<(), ClaimError> {
        for fields in self.parser.parse_line(line)? {
            let claim = Claim::from_fields(&fields, &self.numbering)?;
            self.queue.push_back(claim);
            self.record_line_number = self.lines.number();
        }
        Ok(())
    }
}

impl<R: Read> Iterator for Claims<R> {
    type Item = Result<Claim, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read_claim().transpose()
    }
}

/// Whether `line` opens or closes a Markdown code block.
fn is_code_fence(line: &str) -> bool {
    let line = line.trim();
    let language = line.trim_start_matches(['`', '~']).trim_start();
    (line.starts_with("```") || line.starts_with("~~~"))
        && language.chars().all(char::is_alphanumeric)
}
