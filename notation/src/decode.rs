//! Decodes bytes to text. The encoding is UTF-8, or UTF-16 if the input starts with its byte-order mark.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use encoding_rs::{Decoder, UTF_8};

use crate::error;
use crate::rows::MAX_BYTES;

/// Capacity of the input buffer, in bytes.
const BUFFER_BYTES: usize = 256 << 10;

/// Decodes `bytes` and removes the byte-order mark. Invalid sequences become U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

/// Reads `input` to its end and decodes it with [`decode`].
///
/// # Errors
/// If reading fails or `input` is longer than [`MAX_BYTES`].
pub fn read_text(input: impl Read) -> io::Result<String> {
    let mut bytes = Vec::new();
    input.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_BYTES {
        return Err(io::Error::new(
            ErrorKind::InvalidData,
            error::ErrorKind::TooLong { limit: MAX_BYTES },
        ));
    }
    Ok(decode(&bytes).into_owned())
}

/// Decodes a stream of any length to UTF-8, like [`decode`]. A read returns as soon as one character is
/// available.
pub struct DecodingReader<R> {
    input: BufReader<R>,
    /// `None` once the input has ended.
    decoder: Option<Decoder>,
    text: String,
    consumed_bytes: usize,
}

impl<R: Read> DecodingReader<R> {
    /// Wraps `input` without reading from it.
    pub fn new(input: R) -> Self {
        let input = BufReader::with_capacity(BUFFER_BYTES, input);
        Self {
            input,
            decoder: Some(UTF_8.new_decoder()),
            text: String::new(),
            consumed_bytes: 0,
        }
    }

    /// The decoded bytes that have not been consumed.
    pub fn buffer(&self) -> &[u8] {
        &self.text.as_bytes()[self.consumed_bytes..]
    }
}

impl<R: Read> BufRead for DecodingReader<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.buffer().is_empty() {
            let Some(decoder) = &mut self.decoder else {
                break;
            };
            let bytes = match self.input.fill_buf() {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                bytes => bytes?,
            };
            let is_end = bytes.is_empty();
            self.text.clear();
            self.consumed_bytes = 0;
            self.text.reserve(
                decoder
                    .max_utf8_buffer_length(bytes.len())
                    .unwrap_or(BUFFER_BYTES),
            );
            let (_, length, _) = decoder.decode_to_string(bytes, &mut self.text, is_end);
            self.input.consume(length);
            self.decoder.take_if(|_| is_end);
        }
        Ok(self.buffer())
    }

    fn consume(&mut self, length: usize) {
        self.consumed_bytes = self.text.len().min(self.consumed_bytes + length);
    }
}

impl<R: Read> Read for DecodingReader<R> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(output)?;
        self.consume(length);
        Ok(length)
    }
}
