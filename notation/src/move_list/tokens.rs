//! Splits a move list into moves, turn numbers and words of prose.

use std::iter;

use super::ParsedMove;
use crate::moves::{self, Coordinate};
use crate::rows::{Row, Rows, contains_word, starts_with_ignoring_case};

const DASHES: [char; 4] = ['-', '–', '—', '―'];

#[derive(Clone, Copy)]
pub(super) enum TokenKind {
    Move(ParsedMove),
    /// The number of a turn.
    Number(usize),
    /// Anything else.
    Word,
}

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub row: Row<'a>,
}

impl Token<'_> {
    pub fn parsed_move(&self) -> Option<ParsedMove> {
        if let TokenKind::Move(parsed_move) = self.kind {
            Some(parsed_move)
        } else {
            None
        }
    }

    pub fn is_resignation(&self) -> bool {
        starts_with_ignoring_case(self.text, "resign")
    }

    /// Whether the token is prose or a score, as opposed to a mistyped move.
    pub fn is_prose(&self) -> bool {
        let is_score = self
            .text
            .split_once(DASHES)
            .is_some_and(|(a, b)| a.parse::<u8>().and(b.parse::<u8>()).is_ok());
        contains_word(self.text) && !self.text.contains(char::is_numeric)
            || self.text == "I"
            || is_score
    }
}

fn is_separator(character: char) -> bool {
    character.is_whitespace() || ",;.:!?()[]\"'`/*".contains(character)
}

pub(super) fn split_tokens(rows: Rows<'_>) -> impl Iterator<Item = Token<'_>> {
    rows.iter().flat_map(|row| {
        let mut rest = row.text;
        let mut is_in_moves = false;
        iter::from_fn(move || {
            let start = rest.trim_start_matches(is_separator);
            is_in_moves &= start.len() == rest.len();
            let word = start
                .split(is_separator)
                .next()
                .filter(|word| !word.is_empty())?;
            is_in_moves = is_in_moves || is_all_moves(word);
            let (kind, tail) = match split_move(start).filter(|_| is_in_moves) {
                Some((parsed_move, tail)) => (TokenKind::Move(parsed_move), tail),
                None => (
                    word.parse().map_or(TokenKind::Word, TokenKind::Number),
                    &start[word.len()..],
                ),
            };
            rest = tail;
            Some(Token {
                kind,
                text: &start[..start.len() - tail.len()],
                row,
            })
        })
    })
}

/// Whether `word` is one or more concatenated moves. The last may continue after a space, as in `a3- b3`.
pub(super) fn is_all_moves(mut word: &str) -> bool {
    while let Some((_, rest)) = split_move(word) {
        word = rest;
    }
    word.trim_start_matches(DASHES).is_empty()
}

/// Parses the move at the start of `text`, and returns it with the remaining text.
fn split_move(text: &str) -> Option<(ParsedMove, &str)> {
    let (coordinate, rest) = Coordinate::parse_prefix(text)?;
    if rest.trim_start().starts_with('(') && coordinate.letter() == 'p' && coordinate.rank <= 2 {
        // This is an OpenSpiel move such as `P1(h,0,1)`.
        return None;
    }
    let after_dash = rest.trim_start().strip_prefix(DASHES).map(str::trim_start);
    if let Some((second, rest)) = after_dash.and_then(Coordinate::parse_prefix) {
        return Some((ParsedMove::Dots(coordinate, second), rest));
    }
    let suffix = rest.trim_start_matches(|c: char| c.is_whitespace() || c == ',');
    let (word, tail) = suffix.split_at(
        suffix
            .bytes()
            .take(8)
            .take_while(u8::is_ascii_alphanumeric)
            .count(),
    );
    Some(
        match (moves::parse_side(word), moves::parse_orientation(word)) {
            (Some(side), _) if word.len() == 1 => (ParsedMove::Side(coordinate, side), tail),
            (_, Some(orientation)) => (ParsedMove::Direction(coordinate, orientation), tail),
            _ => (ParsedMove::Cell(coordinate), rest),
        },
    )
}
