//! Reads a text stream line by line in bounded memory.

use std::io::{self, BufRead, Read};
use std::mem;

use crate::decode::DecodingReader;

/// The longest line that [`Lines`] reads, in bytes.
pub const MAX_LINE_BYTES: usize = 1 << 20;

/// The error of reading a line.
#[derive(Debug, thiserror::Error)]
pub enum LineError {
    /// The line is longer than [`MAX_LINE_BYTES`]. The next read returns the following line.
    #[error("line {number} is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20)]
    TooLong {
        /// The line's number, from 1.
        number: u64,
    },
    /// The stream failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl From<LineError> for io::Error {
    fn from(error: LineError) -> Self {
        match error {
            LineError::Io(error) => error,
            LineError::TooLong { .. } => Self::new(io::ErrorKind::InvalidData, error),
        }
    }
}

/// Reads lines that end in LF, CR LF or CR, in bounded memory. A read blocks only until one line is complete.
///
/// ```
/// let mut lines = boxbase_notation::Lines::new("\u{feff}2x2\r\n\r\n3x3\n".as_bytes());
/// assert_eq!(lines.read_nonblank()?.as_deref(), Some("2x2"));
/// assert!(lines.has_nonblank_line());
/// assert_eq!((lines.read_nonblank()?.as_deref(), lines.number()), (Some("3x3"), 3));
/// assert!(!lines.has_nonblank_line());
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct Lines<R> {
    input: DecodingReader<R>,
    number: u64,
    is_after_carriage_return: bool,
    /// Whether the remainder of an overlong line must be discarded before the next read.
    is_skipping: bool,
}

impl<R: Read> Lines<R> {
    /// Wraps `input` in a [`DecodingReader`], which buffers it.
    pub fn new(input: R) -> Self {
        Self {
            input: DecodingReader::new(input),
            number: 0,
            is_after_carriage_return: false,
            is_skipping: false,
        }
    }

    /// The number of the last line read, from 1.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// Returns the next line without its terminator, or `None` at the end of the stream.
    ///
    /// # Errors
    /// If the stream fails, or as soon as the line passes [`MAX_LINE_BYTES`].
    pub fn read(&mut self) -> Result<Option<String>, LineError> {
        let mut line = Vec::new();
        while self.is_skipping {
            self.is_skipping = !self.read_chunk(&mut line)?;
            line.clear();
        }
        let mut is_complete = false;
        while !is_complete && line.len() <= MAX_LINE_BYTES {
            if line.is_empty() && self.input.fill_buf()?.is_empty() {
                return Ok(None);
            }
            is_complete = self.read_chunk(&mut line)?;
        }
        self.number += 1;
        if line.len() > MAX_LINE_BYTES {
            self.is_skipping = !is_complete;
            return Err(LineError::TooLong {
                number: self.number,
            });
        }
        Ok(Some(
            String::from_utf8(line).expect("decoded text, cut at line ends, is UTF-8"),
        ))
    }

    /// Returns the next line that is not blank.
    ///
    /// # Errors
    /// As for [`Lines::read`].
    pub fn read_nonblank(&mut self) -> Result<Option<String>, LineError> {
        loop {
            match self.read()? {
                Some(line) if line.trim().is_empty() => {}
                line => return Ok(line),
            }
        }
    }

    /// Whether a complete nonblank line is buffered, in which case [`Lines::read_nonblank`] does not block.
    pub fn has_nonblank_line(&self) -> bool {
        let buffered = self.input.buffer();
        let first_nonblank = buffered.iter().position(u8::is_ascii_graphic);
        !self.is_skipping
            && first_nonblank.is_some_and(|start| find_line_end(&buffered[start..]).is_some())
    }

    /// Appends the buffered part of the current line to `line`. Returns whether the line is complete.
    fn read_chunk(&mut self, line: &mut Vec<u8>) -> io::Result<bool> {
        let buffered = self.input.fill_buf()?;
        if mem::take(&mut self.is_after_carriage_return) && buffered.starts_with(b"\n") {
            self.input.consume(1);
            return Ok(false);
        }
        let end = find_line_end(buffered);
        let length = end.unwrap_or(buffered.len());
        let is_complete = end.is_some() || buffered.is_empty();
        line.extend_from_slice(&buffered[..length]);
        self.is_after_carriage_return = buffered.get(length) == Some(&b'\r');
        self.input.consume(length + usize::from(end.is_some()));
        Ok(is_complete)
    }
}

fn find_line_end(text: &[u8]) -> Option<usize> {
    memchr::memchr2(b'\n', b'\r', text)
}
