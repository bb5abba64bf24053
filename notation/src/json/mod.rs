//! Splits JSON input into games and selects a reader for each by its member names.

mod boxbase;
mod championship;
mod kaggle;
mod value;

use serde_json::Deserializer;
use serde_json::value::RawValue;

use self::value::{BoundedList, Object, format_cause, parse};
use crate::error::{Error, ErrorKind};
use crate::format::Format;
use crate::record::Record;
use crate::rows::{MAX_GAMES, Rows, starts_with_size};

/// Returns the text after any title rows and after a label such as `Observation:`.
fn strip_preamble(mut rows: Rows<'_>) -> &str {
    let find_labelled_object = |text: &str| {
        text.find('{')
            .filter(|&brace| text[..brace].trim_end().ends_with([':', '=']))
    };
    let Some(first) = rows.take_header(|text| find_labelled_object(text).is_some()) else {
        return rows.text();
    };
    first.rest[find_labelled_object(first.text)
        .filter(|_| first.is_prose())
        .unwrap_or(0)..]
        .trim()
}

/// Whether the text is an object or a list of objects or positions. A list of numbers is an OpenSpiel
/// history.
pub(crate) fn matches_syntax(rows: Rows) -> bool {
    let text = strip_preamble(rows);
    let item = text.strip_prefix('[').map(str::trim_start);
    let is_position = |item: &str| item.strip_prefix('"').is_some_and(starts_with_size);
    text.starts_with('{') || item.is_some_and(|item| item.starts_with('{') || is_position(item))
}

/// Splits the text into one JSON value per game. Lists, and lists in a member `games`, are flattened.
pub(crate) fn split(rows: Rows) -> Result<Vec<Rows>, Error> {
    let text = strip_preamble(rows);
    let mut values = Deserializer::from_str(text).into_iter::<&RawValue>();
    let last_brace = text.rfind('{');
    let mut games = Vec::new();
    while let Some(value) = values.next() {
        let value = value.map_err(|error| {
            let line = rows.skip_to(text).next_line_number() + error.line().saturating_sub(1);
            Error::new(format!(
                "not valid JSON: {} at line {line} column {}",
                format_cause(&error),
                error.column()
            ))
        })?;
        let list = match value.get().as_bytes()[0] {
            b'[' => Some(value),
            b'{' => parse::<Object>(value.get())?
                .get_raw("games")
                .filter(|games| games.get().starts_with('[')),
            _ => None,
        };
        match list {
            Some(list) => games.extend(parse::<BoundedList<&RawValue, MAX_GAMES>>(list.get())?.0),
            None => games.push(value),
        }
        let end = values.byte_offset();
        let is_prose =
            last_brace < Some(end) && text[end..].trim_start().starts_with(char::is_alphabetic);
        if games.len() > MAX_GAMES || is_prose {
            break;
        }
    }
    rows.split_into(games.into_iter().map(RawValue::get))
}

/// Reads one of the values that [`split`] gives.
pub(crate) fn read(rows: Rows, format: Option<Format>) -> Result<Record, Error> {
    let record = read_value(rows.text(), format).map_err(|error| rows.add_location(error))?;
    match format {
        Some(format) if format != record.format => Err(Error::new(format!(
            "this is JSON in the format {}, not {format}",
            record.format
        ))),
        _ => Ok(record),
    }
}

fn read_value(json: &str, format: Option<Format>) -> Result<Record, Error> {
    if json.starts_with('"') {
        return Ok(parse::<boxbase_game::Game>(json)?.into());
    }
    let object: Object = parse(json)?;
    if kaggle::matches_syntax(&object) || format == Some(Format::Kaggle) {
        kaggle::read(&object)
    } else if boxbase::matches_syntax(&object) {
        boxbase::read(&object)
    } else if championship::matches_syntax(&object) {
        championship::read(&object)
    } else {
        let found = "JSON with no position, game, pieces, h_lines or info.actionHistory".to_owned();
        Err(ErrorKind::Unrecognised { found }.into())
    }
}
