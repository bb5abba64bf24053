//! Detects which reader a text needs.

use boxbase_game::Board;

use crate::error::{Error, ErrorKind, quote_excerpt};
use crate::format::Format;
use crate::rows::{Rows, parse_numbers};
use crate::{
    championship, dabble, grid, json, link_reader, little_golem, medworth, move_list, openspiel,
    sentence,
};

/// Detection examines only this many bytes, so that a large file in no notation is rejected quickly.
const DETECTION_BYTES: usize = 1 << 20;

/// The syntax of a text. One [`Format`] may have several syntaxes, and several formats may share one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Syntax {
    Grid,
    LittleGolem,
    Serialised,
    Json,
    Link,
    Championship,
    Dbl,
    Pos,
    /// Moves such as `b5`, `a3-b3` or `A1 T`.
    MoveList,
    /// Position text in a sentence or a table.
    Sentence,
    /// Position text, and OpenSpiel's moves and digits.
    Numbers,
}

impl Syntax {
    /// The syntaxes in detection order, from the most distinctive to the least.
    const ALL: [Self; 11] = [
        Self::Grid,
        Self::LittleGolem,
        Self::Serialised,
        Self::Json,
        Self::Link,
        Self::Championship,
        Self::Dbl,
        Self::Pos,
        Self::Sentence,
        Self::MoveList,
        Self::Numbers,
    ];

    /// Detects the syntax of a text without validating the text.
    pub fn detect(rows: Rows, format: Option<Format>, board: Option<Board>) -> Result<Self, Error> {
        let rows = rows.truncate(DETECTION_BYTES);
        let matches_syntax = |syntax: &Self| syntax.matches_syntax(rows, board);
        if let Some(format) = format {
            let (default, others) = Self::list_for_format(format);
            return Ok(others
                .iter()
                .copied()
                .find(matches_syntax)
                .unwrap_or(default));
        }
        if rows.text().contains('\0') {
            let found =
                "a NUL character, as in binary data or UTF-16 with no byte-order mark".to_owned();
            return Err(ErrorKind::Unrecognised { found }.into());
        }
        match Self::detect_two_numbers(rows).filter(|_| board.is_none()) {
            Some(syntax) => syntax,
            None => Self::ALL
                .into_iter()
                .find(matches_syntax)
                .ok_or_else(|| rows.to_unrecognised_error()),
        }
    }

    /// Returns the default syntax of `format`, and the syntaxes to test before it.
    fn list_for_format(format: Format) -> (Self, &'static [Self]) {
        match format {
            Format::Boxbase => (Self::Numbers, &[Self::Json, Self::Link, Self::Sentence]),
            Format::OpenSpiel => (Self::Numbers, &[Self::Grid, Self::Serialised]),
            Format::Kaggle => (Self::Json, &[Self::Grid]),
            Format::Championship => (
                Self::Championship,
                &[Self::Json, Self::Championship, Self::MoveList],
            ),
            Format::Trmph => (Self::MoveList, &[Self::Link]),
            Format::LittleGolem => (Self::LittleGolem, &[Self::LittleGolem, Self::MoveList]),
            Format::Dots | Format::CodinGame => (Self::MoveList, &[]),
            Format::Grid | Format::Wilson => (Self::Grid, &[]),
            Format::KSquares | Format::Dabble => (Self::Dbl, &[]),
            Format::Medworth => (Self::Pos, &[]),
        }
    }

    fn matches_syntax(self, rows: Rows, board: Option<Board>) -> bool {
        match self {
            Self::Grid => grid::matches_syntax(rows),
            Self::LittleGolem => little_golem::matches_syntax(rows),
            Self::Serialised => openspiel::is_serialised(rows),
            Self::Json => json::matches_syntax(rows),
            Self::Link => link_reader::matches_syntax(rows),
            Self::Championship => championship::matches_syntax(rows),
            Self::Dbl => dabble::matches_syntax(rows),
            Self::Pos => medworth::matches_syntax(rows),
            Self::MoveList => move_list::matches_syntax(rows, board),
            Self::Sentence => sentence::matches_syntax(rows),
            Self::Numbers => openspiel::matches_syntax(rows, board),
        }
    }

    /// Handles a text of only two numbers. They are the size in a file with no moves, unless they are
    /// formatted like an OpenSpiel history.
    fn detect_two_numbers(mut rows: Rows) -> Option<Result<Self, Error>> {
        let text = rows.take_header(openspiel::is_start)?.text.trim_start();
        let [column_count, row_count] =
            parse_numbers(text).filter(|size| size.iter().all(|&side| side > 0))?;
        if text.starts_with('[') || rows.take_row().is_some() {
            return None;
        }
        Some(match text {
            _ if text.contains(", ") => {
                let explanation = format!(
                    "{} may be two moves or a size; the empty board is {row_count}x{column_count}",
                    quote_excerpt(text)
                );
                Err(ErrorKind::AmbiguousFormat {
                    formats: [Format::OpenSpiel, Format::KSquares],
                    explanation,
                }
                .into())
            }
            _ if text.contains(',') => Ok(Self::Dbl),
            _ => Ok(Self::Pos),
        })
    }

    /// Splits the text into games.
    pub fn split(self, rows: Rows) -> Result<Vec<Rows>, Error> {
        match self {
            Self::Json => json::split(rows),
            Self::LittleGolem => little_golem::split(rows),
            Self::Link => link_reader::split(rows),
            Self::Sentence => sentence::split(rows),
            Self::Serialised => {
                rows.split_before(|text| text.eq_ignore_ascii_case(openspiel::GAME_SECTION))
            }
            Self::Numbers => rows.split_before(openspiel::is_header),
            Self::Dbl => rows.split_before(dabble::is_header),
            Self::Grid | Self::Championship | Self::MoveList | Self::Pos => Ok(vec![rows]),
        }
    }
}
