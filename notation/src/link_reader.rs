//! Reads links anywhere in a text: trmph's `…/dnb/board#5,f3h9` and the explorer's `…/?p=5x5/27,8`.

use std::str::FromStr;

use boxbase_game::{Board, Game};
use percent_encoding::percent_decode_str;
use serde::de::value::StrDeserializer;
use serde::de::{DeserializeOwned, value};

use crate::error::Error;
use crate::format::Format;
use crate::moves::{self, Coordinate};
use crate::naming::Naming;
use crate::record::{Ending, Record, normalize_player_name};
use crate::rows::{Rows, find_ignoring_case};
use crate::{move_list, openspiel, paste};

const TRMPH_HOST: &str = "trmph.com/";
/// The maximum number of query parameters that are parsed.
const MAX_PARAMETERS: usize = 50;

/// Whether `character` cannot occur in a link, and therefore ends it.
fn is_link_delimiter(character: char) -> bool {
    character.is_whitespace() || "<>\"`()[]|“”".contains(character)
}

fn trim_punctuation(link: &str) -> &str {
    link.trim_end_matches(['.', ',', ';', ':', '!', '?', '*', '\''])
}

fn is_trmph(word: &str) -> bool {
    find_ignoring_case(word, TRMPH_HOST).is_some()
}

/// Returns the query string of `word`, if it has the parameter `p`.
fn find_explorer_query(word: &str) -> Option<&str> {
    let query = word.split_once('?')?.1;
    let is_position = |parameter: &str| parameter.starts_with("p=") || parameter.starts_with("P=");
    query.split('&').any(is_position).then_some(query)
}

/// Whether `text` is only the end of a trmph link, from `#` on.
fn is_fragment(text: &str) -> bool {
    let size = text
        .trim()
        .strip_prefix('#')
        .and_then(|fragment| fragment.split_once(','));
    size.is_some_and(|(size, _)| size.parse::<u8>().is_ok())
}

/// Returns the links in the text. Consecutive duplicates, as in `[link](link)`, count once.
fn find_links(rows: Rows<'_>) -> impl Iterator<Item = &str> {
    let words = rows
        .iter()
        .filter(|row| row.text.contains(['/', '?']))
        .flat_map(|row| row.text.split(is_link_delimiter));
    let mut previous = "";
    let links = words.filter(|word| is_trmph(word) || find_explorer_query(word).is_some());
    links.filter(move |link| std::mem::replace(&mut previous, trim_punctuation(link)) != previous)
}

pub(crate) fn matches_syntax(rows: Rows) -> bool {
    find_links(rows).next().is_some()
        || is_fragment(rows.text()) && rows.iter().all(|row| is_cells(row.text.trim()))
}

/// Splits the text before each link.
pub(crate) fn split(rows: Rows) -> Result<Vec<Rows>, Error> {
    let text = rows.text();
    let offset = |link: &str| link.as_ptr().addr() - text.as_ptr().addr();
    let mut starts = find_links(rows).map(offset).peekable();
    if starts.peek().is_none() {
        return Ok(vec![rows]);
    }
    rows.split_into(std::iter::from_fn(|| {
        Some(&text[starts.next()?..starts.peek().copied().unwrap_or(text.len())])
    }))
}

/// Whether `word` is a substring of a link's moves. Line wrapping may split a link inside a move.
fn is_cells(word: &str) -> bool {
    let mut rest = word.trim_start_matches(|c: char| c.is_ascii_digit());
    while let Some((_, tail)) = Coordinate::parse_prefix(rest) {
        rest = tail;
    }
    rest.len() < word.len() && rest.len() <= 1
}

/// Returns the link at the start of `text`, joined with any moves that were wrapped onto later rows.
fn join_wrapped_link(text: &str) -> String {
    let (link, rest) = text.split_at(text.find(is_link_delimiter).unwrap_or(text.len()));
    let is_all_moves = |text: &str| {
        text.split_whitespace()
            .all(|word| is_cells(trim_punctuation(word)))
    };
    let mut link = link.to_owned();
    if is_all_moves(rest) {
        link.extend(rest.split_whitespace());
    } else if rest
        .trim_start_matches([' ', '\t'])
        .starts_with(['\n', '\r'])
    {
        for row in Rows::new(rest).iter() {
            let (word, prose) = row
                .text
                .trim_start()
                .split_once(is_link_delimiter)
                .unwrap_or((row.text.trim_start(), ""));
            // "c4 is a mistake" is a comment, but "c4d3 What now?" is not.
            let cells = trim_punctuation(word);
            let is_one_move =
                Coordinate::parse_prefix(cells).is_some_and(|(_, rest)| rest.is_empty());
            let is_continuation = is_cells(cells)
                && (prose.is_empty() || !is_one_move && cells.contains(char::is_alphabetic));
            link.push_str(if is_continuation { word } else { "" });
            if !is_continuation || !prose.is_empty() {
                break;
            }
        }
    }
    link
}

pub(crate) fn read_trmph(rows: Rows) -> Result<Record, Error> {
    let read = || {
        let link = decode_percent(trim_punctuation(&join_wrapped_link(
            rows.text().trim_start(),
        )))
        .to_ascii_lowercase();
        if is_trmph(&link) && !link.contains("trmph.com/dnb/") {
            return Err(Error::from_expected(
                "a link to a game of Dots-and-Boxes, under trmph.com/dnb/",
                &link,
            ));
        }
        let (_, fragment) = link
            .split_once('#')
            .ok_or_else(|| Error::new("the link has no #, so it holds no moves"))?;
        let (side, cells) = fragment.split_once(',').unwrap_or((fragment, ""));
        let side = side
            .parse()
            .map_err(|_| Error::from_expected("the boxes a side after #, as in #5,f3h9", side))?;
        let mut game = Game::new(moves::build_board(side, side)?);
        move_list::play_cells(&mut game, &cells.replace(',', ""))?;
        Ok(Record {
            naming: Naming::Trmph,
            ..Record::new(game, Format::Trmph)
        })
    };
    read().map_err(|error| rows.add_location(error))
}

fn decode_percent(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// The parameters of a link to the explorer or to the service.
pub(crate) struct ExplorerLink(Vec<(String, String)>);

impl ExplorerLink {
    /// Parses the explorer link at the start of the text, if there is one.
    pub fn parse_prefix(rows: Rows) -> Result<Option<Self>, Error> {
        let word = rows
            .text()
            .split(is_link_delimiter)
            .next()
            .unwrap_or_default();
        let Some(query) = find_explorer_query(trim_punctuation(word)) else {
            return Ok(None);
        };
        let query = query.split('#').next().unwrap_or_default();
        let pairs = query
            .split('&')
            .take(MAX_PARAMETERS)
            .filter_map(|parameter| parameter.split_once('='));
        let decode_parameter = |(name, value): (&str, &str)| {
            (
                name.trim_start_matches("amp;").to_lowercase(),
                decode_percent(&value.replace('+', " ")),
            )
        };
        let link = Self(pairs.map(decode_parameter).collect());
        if find_links(Rows::new(&paste::strip_markup(link.position())?))
            .any(|inner| !is_trmph(inner) || inner.contains('?'))
        {
            return Err(Error::new(
                "the link holds another link in place of a position",
            ));
        }
        Ok(Some(link))
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.0
            .iter()
            .find(|parameter| parameter.0 == name)
            .map(|parameter| parameter.1.as_str())
    }

    fn parse_parameter<T: FromStr>(&self, name: &str) -> Result<Option<T>, Error> {
        let parse = |text: &str| {
            text.parse()
                .map_err(|_| Error::from_expected(&format!("a valid {name} in the link"), text))
        };
        self.get(name).map(parse).transpose()
    }

    /// The text of the position or the game.
    pub fn position(&self) -> &str {
        self.get("p").unwrap_or_default()
    }

    pub fn format(&self) -> Result<Option<Format>, Error> {
        self.parse_parameter("format")
    }

    pub fn board(&self) -> Result<Option<Board>, Error> {
        self.parse_parameter("board")
    }

    /// Applies the link's other parameters to `record`, which was read from its [`position`](Self::position).
    pub fn apply(&self, record: Record) -> Result<Record, Error> {
        let mut game = self
            .parse_parameter("at")?
            .map_or_else(|| record.game.clone(), |at| record.game.truncate_to(at));
        openspiel::play_moves(&mut game, self.get("then").unwrap_or_default())?;
        let ending = self.get("ending").and_then(|ending| {
            let (winner, reason) = ending.split_once(':')?;
            Some(Ending {
                winner: winner.parse().ok()?,
                reason: parse_variant(reason)?,
            })
        });
        let colours = self.get("colours").and_then(|colours| {
            let (first, second) = colours.split_once(',')?;
            Some([parse_variant(first)?, parse_variant(second)?])
        });
        let [a, b] = record.names;
        Ok(Record {
            names: [
                self.get("a").and_then(normalize_player_name).or(a),
                self.get("b").and_then(normalize_player_name).or(b),
            ],
            colours: colours.or(record.colours),
            ending: ending.or(record.ending).filter(|_| game == record.game),
            naming: self.parse_parameter("notation")?.unwrap_or(record.naming),
            format: Format::Boxbase,
            game,
        })
    }
}

/// Parses the enum variant whose serialised name is `name`.
fn parse_variant<T: DeserializeOwned>(name: &str) -> Option<T> {
    T::deserialize(StrDeserializer::<value::Error>::new(name)).ok()
}
