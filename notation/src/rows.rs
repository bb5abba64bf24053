//! Iterates over a text as numbered rows, with any line terminator. A *row* is a line of text, because *line*
//! is a term of the game.

use std::iter;

use crate::error::{Error, ErrorKind, quote_excerpt};

/// The maximum length of a text, in bytes.
pub const MAX_BYTES: usize = 64 << 20;
/// The maximum number of games in one text.
pub const MAX_GAMES: usize = 100_000;

/// A row that is neither empty nor a comment, which starts with `#` or `// `.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    pub number: usize,
    /// The row's text, with its indentation and without trailing whitespace.
    pub text: &'a str,
    /// The remaining input, starting at this row.
    pub rest: &'a str,
}

impl Row<'_> {
    /// Adds this row's number to `error`, unless the text has only one row.
    pub fn add_location(self, error: Error) -> Error {
        let is_only_row = self.number == 1 && !self.rest.trim_end().contains(['\n', '\r']);
        if is_only_row {
            error
        } else {
            error.with_line_number(self.number)
        }
    }

    /// Whether the row starts with a letter, as a title does.
    pub fn is_prose(self) -> bool {
        self.text
            .trim_start()
            .trim_start_matches(['"', '*'])
            .starts_with(char::is_alphabetic)
    }
}

/// A cursor over the unread rows of a text.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    rest: &'a str,
    lines_read: usize,
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            rest: text,
            lines_read: 0,
        }
    }

    /// All the remaining text, comments included.
    pub fn text(self) -> &'a str {
        self.rest
    }

    /// Takes the next row, skipping empty rows and comments.
    pub fn take_row(&mut self) -> Option<Row<'a>> {
        let is_content =
            |text: &str| !text.is_empty() && !text.starts_with('#') && !text.starts_with("// ");
        iter::from_fn(|| self.take_line()).find(|row| is_content(row.text.trim_start()))
    }

    /// Takes a line, even if it is empty or a comment.
    pub fn take_line(&mut self) -> Option<Row<'a>> {
        let rest = Some(self.rest).filter(|rest| !rest.is_empty())?;
        let (text, tail) =
            rest.split_at(memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len()));
        self.rest = tail.strip_prefix("\r\n").or(tail.get(1..)).unwrap_or(tail);
        self.lines_read += 1;
        Some(Row {
            number: self.lines_read,
            text: text.trim_end(),
            rest,
        })
    }

    /// Skips title rows. Takes the first row that satisfies `is_header` or does not start with a letter.
    pub fn take_header(&mut self, is_header: impl Fn(&str) -> bool) -> Option<Row<'a>> {
        iter::from_fn(|| self.take_row())
            .find(|row| is_header(row.text.trim_start()) || !row.is_prose())
    }

    pub fn iter(mut self) -> impl Iterator<Item = Row<'a>> + Clone {
        iter::from_fn(move || self.take_row())
    }

    /// Every line, comments included.
    pub fn lines(mut self) -> impl Iterator<Item = Row<'a>> {
        iter::from_fn(move || self.take_line())
    }

    /// Advances to the start of `part`, which must be a slice of the remaining text.
    pub fn skip_to(self, part: &str) -> Self {
        let (skipped, rest) = self
            .rest
            .split_at(part.as_ptr().addr() - self.rest.as_ptr().addr());
        let line_count = skipped.matches(['\n', '\r']).count() - skipped.matches("\r\n").count();
        Self {
            rest,
            lines_read: self.lines_read + line_count,
        }
    }

    /// Returns a cursor for each of `parts`, which must be slices of the remaining text in ascending order.
    pub fn split_into(
        mut self,
        parts: impl IntoIterator<Item = &'a str>,
    ) -> Result<Vec<Self>, Error> {
        let to_rows = |part| {
            self = self.skip_to(part);
            Self { rest: part, ..self }
        };
        let parts: Vec<_> = parts.into_iter().take(MAX_GAMES + 1).map(to_rows).collect();
        if parts.len() > MAX_GAMES {
            Err(ErrorKind::TooManyGames { limit: MAX_GAMES }.into())
        } else {
            Ok(parts)
        }
    }

    /// Splits the text before each row that satisfies `starts_game`, except the first such row.
    pub fn split_before(
        self,
        mut starts_game: impl FnMut(&str) -> bool,
    ) -> Result<Vec<Self>, Error> {
        let starts = self
            .iter()
            .filter(|row| starts_game(row.text.trim_start()))
            .skip(1);
        let mut rest = self.rest;
        let take_game = |remaining_bytes: usize| {
            let (game, tail) = rest.split_at(rest.len() - remaining_bytes);
            rest = tail;
            game
        };
        self.split_into(starts.map(|row| row.rest.len()).chain([0]).map(take_game))
    }

    /// Limits the cursor to the first `length` bytes.
    pub fn truncate(self, length: usize) -> Self {
        Self {
            rest: &self.rest[..self.rest.floor_char_boundary(length)],
            ..self
        }
    }

    /// The number of the next line.
    pub fn next_line_number(self) -> usize {
        self.lines_read + 1
    }

    /// Adds the next row's number to `error`, unless the cursor is at the start of the text.
    pub fn add_location(self, error: Error) -> Error {
        if self.lines_read == 0 {
            error
        } else {
            error.with_line_number(self.next_line_number())
        }
    }

    /// The error for a text in no known notation.
    pub fn to_unrecognised_error(self) -> Error {
        match self.iter().next() {
            Some(row) => ErrorKind::Unrecognised {
                found: quote_excerpt(row.text),
            }
            .into(),
            None => ErrorKind::Empty.into(),
        }
    }
}

/// Splits text at spaces and at the punctuation that notations put between words.
pub(crate) fn split_words(text: &str) -> impl Iterator<Item = &str> + Clone {
    let is_separator =
        |c: char| c.is_whitespace() || matches!(c, ',' | ';' | '(' | ')' | '[' | ']' | '\'' | '"');
    text.split(is_separator).filter(|word| !word.is_empty())
}

/// Parses `text` as exactly `N` integers.
pub(crate) fn parse_numbers<const N: usize>(text: &str) -> Option<[i64; N]> {
    let numbers: Option<Vec<_>> = split_words(text)
        .take(N + 1)
        .map(|word| word.parse().ok())
        .collect();
    numbers?.try_into().ok()
}

/// Whether `text` has two consecutive letters, which occur in prose but not in a board or a move.
pub(crate) fn contains_word(text: &str) -> bool {
    text.chars()
        .zip(text.chars().skip(1))
        .any(|(current, next)| current.is_alphabetic() && next.is_alphabetic())
}

/// Whether `text` starts with a size such as `2x3`.
pub(crate) fn starts_with_size(text: &str) -> bool {
    let after_rows = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let columns = after_rows
        .trim_start()
        .strip_prefix(['x', 'X', '×'])
        .map(str::trim_start);
    after_rows.len() < text.len()
        && columns.is_some_and(|columns| !columns.starts_with(char::is_alphabetic))
}

pub(crate) fn starts_with_ignoring_case(text: &str, start: &str) -> bool {
    text.get(..start.len())
        .is_some_and(|found| found.eq_ignore_ascii_case(start))
}

/// Returns the byte offset of the first occurrence of the ASCII string `part`, ignoring case.
pub(crate) fn find_ignoring_case(text: &str, part: &str) -> Option<usize> {
    text.as_bytes()
        .windows(part.len())
        .position(|found| found.eq_ignore_ascii_case(part.as_bytes()))
}
