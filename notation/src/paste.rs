//! Removes the markup that mail clients, forums and terminals add to pasted text.

use std::borrow::Cow;

use crate::error::{Error, ErrorKind};
use crate::rows::{MAX_BYTES, starts_with_ignoring_case};

const ESCAPE: char = '\u{1b}';
/// The byte-order mark and zero-width characters.
const INVISIBLE: [char; 3] = ['\u{feff}', '\u{200b}', '\u{2060}'];
const TAGS: [&str; 6] = ["[code]", "[/code]", "<pre>", "</pre>", "<code>", "</code>"];

/// Removes quoting, code fences, shell prompts and terminal colours. Line numbers and column alignment are
/// preserved.
pub(crate) fn strip_markup(text: &str) -> Result<Cow<'_, str>, Error> {
    if text.len() > MAX_BYTES {
        return Err(ErrorKind::TooLong { limit: MAX_BYTES }.into());
    }
    if !['>', '`', '~', '$', '[', ESCAPE]
        .into_iter()
        .chain(INVISIBLE)
        .any(|marker| text.contains(marker))
    {
        return Ok(text.into());
    }
    let mut cleaned = String::with_capacity(text.len());
    for row in text.split_inclusive(['\n', '\r']) {
        let (row, end) = row.split_at(row.trim_end_matches(['\n', '\r']).len());
        push_row(&mut cleaned, &strip_invisible(row));
        cleaned.push_str(end);
    }
    Ok(cleaned.into())
}

fn strip_invisible(row: &str) -> Cow<'_, str> {
    if !row.contains(|c| c == ESCAPE || INVISIBLE.contains(&c)) {
        return row.into();
    }
    let mut is_in_escape = false;
    let is_visible = |&c: &char| {
        let is_hidden = is_in_escape || c == ESCAPE;
        is_in_escape = is_hidden && !c.is_ascii_alphabetic();
        !is_hidden && !INVISIBLE.contains(&c)
    };
    row.chars().filter(is_visible).collect()
}

fn push_row(cleaned: &mut String, row: &str) {
    let body = row.trim_start_matches(|c: char| c == '>' || c.is_whitespace());
    let indent = &row[..row.len() - body.len()];
    let language = body.strip_prefix("```").or(body.strip_prefix("~~~"));
    let is_fence = language.is_some_and(|name| {
        name.trim()
            .chars()
            .all(|c| c.is_ascii_alphabetic() || "`~".contains(c))
    });
    if !is_fence && !body.starts_with("$ ") {
        cleaned.extend(indent.chars().map(|c| if c == '>' { ' ' } else { c }));
        cleaned.push_str(strip_tags(body.trim_end()).trim_matches('`'));
    }
}

fn strip_tags(mut body: &str) -> &str {
    while let Some(tag) = TAGS.iter().find(|tag| starts_with_ignoring_case(body, tag)) {
        body = &body[tag.len()..];
    }
    let find_suffix = |body: &str, tag: &str| {
        let length = body.len().checked_sub(tag.len())?;
        body.get(length..)?
            .eq_ignore_ascii_case(tag)
            .then_some(length)
    };
    while let Some(length) = TAGS.iter().find_map(|tag| find_suffix(body, tag)) {
        body = &body[..length];
    }
    body
}
