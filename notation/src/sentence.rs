//! Finds position text inside prose, in the fields of an answer, or in a table.

use boxbase_game::Game;

use crate::caption::Caption;
use crate::error::Error;
use crate::ownership::MarkedBoard;
use crate::record::Record;
use crate::rows::{Row, Rows, contains_word, starts_with_size};

/// Returns the position text in `row`, if it has digits or moves. A bare size is too common in prose to
/// count.
pub(crate) fn find_position_text(row: &str) -> Option<&str> {
    let is_separator = |c: char| c.is_whitespace() || "\"'`()[]<>*=“”".contains(c);
    let has_content = |word: &str| {
        let content = word.split_once([':', '/']).map(|(_, content)| content);
        content.is_some_and(|content| content.starts_with(|first: char| first.is_ascii_digit()))
    };
    let word = row
        .split(is_separator)
        .find(|word| starts_with_size(word) && has_content(word))?;
    // A comma separates moves, but terminates digits.
    let end = word
        .find([',', ';'])
        .filter(|&end| !word[..end].contains('/'))
        .unwrap_or(word.len());
    Some(word[..end].trim_end_matches(['.', ',', ';', ':', '!', '?']))
}

/// Returns the first row that contains position text, and that text.
fn find_first(rows: Rows<'_>) -> Option<(Row<'_>, &str)> {
    rows.iter()
        .find_map(|row| Some((row, find_position_text(row.text)?)))
}

/// Whether the row's position text is surrounded by words that cannot be part of it.
fn is_embedded(row: Row) -> bool {
    let Some(text) = find_position_text(row.text) else {
        return false;
    };
    let (before, after) = row.text.trim_start().split_once(text).unwrap_or_default();
    let next = after
        .split(|c: char| !c.is_alphanumeric())
        .find(|word| !word.is_empty());
    if text.contains('/') {
        !before.is_empty() && next.is_none_or(contains_word)
            || next.is_some_and(contains_word) && !after.contains(char::is_numeric)
    } else {
        text.parse::<Game>().is_ok()
            && !after.trim_start().starts_with([':', '/'])
            && (!before.is_empty() || next.is_some())
    }
}

pub(crate) fn matches_syntax(rows: Rows) -> bool {
    let Some((first, text)) = find_first(rows) else {
        return false;
    };
    let below = Rows::new(first.rest)
        .iter()
        .skip(1)
        .take_while(|row| find_position_text(row.text).is_none());
    let is_prose = |row: Row| row.is_prose() && contains_word(row.text);
    let Some(next) = below.clone().next() else {
        return is_embedded(first);
    };
    // Digits have a fixed length, but a number on a row below a move list may be another move.
    let has_moves = text.contains('/');
    if is_embedded(first) {
        return !has_moves || is_prose(next);
    }
    let is_complete = !has_moves
        || below
            .clone()
            .all(|row| !row.text.contains(char::is_numeric));
    text == first.text.trim() && is_prose(next) && is_complete
}

pub(crate) fn split(rows: Rows) -> Result<Vec<Rows>, Error> {
    rows.split_before(|text| find_position_text(text).is_some())
}

pub(crate) fn read(rows: Rows) -> Result<Record, Error> {
    let (row, text) = find_first(rows).ok_or_else(|| rows.to_unrecognised_error())?;
    let game: Game = text
        .parse()
        .map_err(|error| row.add_location(Error::from(error)))?;
    apply_caption(game.into(), rows)
}

/// Applies the mover and score from the surrounding prose to a position that has neither.
pub(crate) fn apply_caption(record: Record, rows: Rows) -> Result<Record, Error> {
    let game = &record.game;
    if game.mover().is_some()
        || game.score().is_some_and(|score| score != [0, 0])
        || !game.moves().is_empty()
    {
        return Ok(record);
    }
    let mut caption = Caption::default();
    for row in rows.lines() {
        caption.read(row, row.text)?;
    }
    let board = MarkedBoard {
        position: *game.position(),
        marks: Vec::new(),
        has_fixed_seats: false,
    };
    let captioned = board.to_game(&caption)?;
    // Digits alone do not imply a mover, even where the count of lines would determine one.
    let game = match (
        caption.find_mover(&[], caption.infer_convention(&[]))?,
        captioned.score(),
    ) {
        (Some(_), _) => captioned,
        (None, Some(score)) if caption.score().is_some() => game.with_start_score(score)?,
        (None, _) => record.game,
    };
    Ok(Record { game, ..record })
}
