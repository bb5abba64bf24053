//! Splits JSON text into top-level objects: JSON Lines, or an array of objects in any layout.

use std::mem;

use boxbase_play::{FieldError, Fields};

use super::RecordParser;
use crate::error::ClaimError;

/// Finds the end of each object by counting braces. A JSON library cannot do this, because Python writes `NaN`.
#[derive(Default)]
pub(super) struct JsonParser {
    /// Text of the incomplete object from earlier lines.
    pending: String,
    /// Number of unclosed braces.
    depth: usize,
    is_in_string: bool,
    /// Whether the previous byte was a backslash that starts an escape sequence.
    is_escaped: bool,
}

impl JsonParser {
    /// Whether `line` can be the first line of a JSON object or of an array of objects.
    pub fn is_start(line: &str) -> bool {
        let line = line.trim();
        let content = line.strip_prefix('[').unwrap_or(line).trim_start();
        match content.strip_prefix('{').map(str::trim_start) {
            Some(members) => members.is_empty() || members.starts_with(['"', '\'']),
            None => line == "[",
        }
    }

    /// Updates the state for one byte of an object, including its outer braces.
    fn scan_byte(&mut self, byte: u8) {
        let is_escaped = mem::take(&mut self.is_escaped);
        match byte {
            _ if is_escaped => {}
            b'\\' => self.is_escaped = self.is_in_string,
            b'"' => self.is_in_string = !self.is_in_string,
            b'{' if !self.is_in_string => self.depth += 1,
            b'}' if !self.is_in_string => self.depth -= 1,
            _ => {}
        }
    }
}

impl RecordParser for JsonParser {
    fn parse_line(&mut self, line: &str) -> Result<Vec<Fields>, ClaimError> {
        let mut records = Vec::new();
        let mut object_start = 0;
        for (index, byte) in line.bytes().enumerate() {
            if self.depth == 0 {
                match byte {
                    b'{' => object_start = index,
                    b'#' => break,
                    b'[' | b']' | b',' | b' ' | b'\t' => continue,
                    _ => return Err(FieldError::Object(line.into()).into()),
                }
            }
            self.scan_byte(byte);
            if self.depth == 0 {
                let object = mem::take(&mut self.pending) + &line[object_start..=index];
                records.push(Fields::from_json(&object)?);
            }
        }
        if self.depth > 0 {
            self.pending.extend([&line[object_start..], "\n"]);
        }
        Ok(records)
    }

    fn pending_bytes(&self) -> Option<usize> {
        (self.depth > 0).then_some(self.pending.len())
    }

    fn discard_pending(&mut self) -> ClaimError {
        FieldError::Object(mem::take(self).pending).into()
    }

    fn has_free_text_prefix(&self) -> bool {
        false
    }
}
