//! The entry points of reading: strip markup, detect the syntax, split the text into games, and read each
//! game.

use boxbase_game::{Board, Game};

use crate::dabble::Dialect;
use crate::error::{Error, ErrorKind};
use crate::format::Format;
use crate::link_reader::{self, ExplorerLink};
use crate::record::Record;
use crate::rows::{MAX_BYTES, Rows};
use crate::syntax::Syntax;
use crate::{
    championship, dabble, grid, json, little_golem, medworth, move_list, openspiel, paste, sentence,
};

/// Reads a position or a game in `format`, or else in the notation that it looks like.
///
/// # Errors
/// If the text is in no known notation, breaks the rules of its notation or of the game, or holds several games.
pub fn read(text: &str, format: Option<Format>) -> Result<Record, Error> {
    read_with_board(text, format, None)
}

/// Like [`read`], with the board for a text that does not give its size.
///
/// # Errors
/// As for [`read`], and if the text gives another size.
pub fn read_with_board(
    text: &str,
    format: Option<Format>,
    board: Option<Board>,
) -> Result<Record, Error> {
    let reader = Reader { format, board };
    if let Some(game) = reader.parse_position_text(text) {
        return reader.check_board(game.into());
    }
    let text = paste::strip_markup(text)?;
    let rows = Rows::new(&text);
    let syntax = Syntax::detect(rows, format, board)?;
    match syntax.split(rows)?[..] {
        [] => Err(ErrorKind::Empty.into()),
        [only] => reader.read(syntax, only),
        [_, second, ..] => Err(second.add_location(ErrorKind::SeveralGames.into())),
    }
}

/// Reads each game of a text, up to [`MAX_GAMES`](crate::MAX_GAMES). The iterator is never empty, and an
/// invalid game does not affect the games after it.
///
/// ```
/// let records: Vec<_> = boxbase_notation::read_all("2x2/0,1\n2x2/0,0\n3x3", None, None).collect();
/// assert_eq!(records.iter().map(Result::is_ok).collect::<Vec<_>>(), [true, false, true]);
/// ```
pub fn read_all(
    text: &str,
    format: Option<Format>,
    board: Option<Board>,
) -> impl Iterator<Item = Result<Record, Error>> + use<> {
    Reader { format, board }
        .read_all(text)
        .unwrap_or_else(|error| vec![Err(error)])
        .into_iter()
}

/// The format and board that the caller supplied.
#[derive(Clone, Copy)]
struct Reader {
    format: Option<Format>,
    board: Option<Board>,
}

impl Reader {
    /// Fast path for plain position text, which skips syntax detection in batches of millions.
    fn parse_position_text(self, text: &str) -> Option<Game> {
        let is_applicable =
            self.format.is_none_or(|format| format == Format::Boxbase) && text.len() <= MAX_BYTES;
        is_applicable.then(|| text.trim().parse().ok()).flatten()
    }

    fn read_all(self, text: &str) -> Result<Vec<Result<Record, Error>>, Error> {
        let text = paste::strip_markup(text)?;
        let rows = Rows::new(&text);
        let syntax = Syntax::detect(rows, self.format, self.board)?;
        let games = syntax.split(rows)?;
        if games.is_empty() {
            return Err(ErrorKind::Empty.into());
        }
        Ok(games
            .into_iter()
            .map(|game| self.read(syntax, game))
            .collect())
    }

    fn read(self, syntax: Syntax, rows: Rows) -> Result<Record, Error> {
        let record = match syntax {
            Syntax::Grid => self.read_grid(rows)?,
            Syntax::Json => json::read(rows, self.format)?,
            Syntax::LittleGolem => little_golem::read(rows, self.board)?,
            Syntax::Serialised => Record::new(openspiel::read_serialised(rows)?, Format::OpenSpiel),
            Syntax::Link => self.read_link(rows)?,
            Syntax::Championship => championship::read(rows)?,
            Syntax::MoveList => move_list::read(rows, self.format, self.board)?,
            Syntax::Numbers => sentence::apply_caption(openspiel::read(rows, self.board)?, rows)?,
            Syntax::Sentence => sentence::read(rows)?,
            Syntax::Dbl => {
                dabble::read(rows, self.format.and_then(Dialect::from_format), self.board)?
            }
            Syntax::Pos => medworth::read(rows)?,
        };
        self.check_board(record)
    }

    /// Reads a drawn board. If a link in the same text leads to that position, the link's game is used,
    /// because it also has the moves.
    fn read_grid(self, rows: Rows) -> Result<Record, Error> {
        let drawn = grid::read(rows, self.format)?;
        let links = link_reader::split(rows).unwrap_or_default();
        let mut linked = links
            .into_iter()
            .filter_map(|link| self.read_link(link).ok());
        let matches_drawing = |game: &Game| {
            game.position() == drawn.game.position()
                && game.standing().is_some()
                && drawn
                    .game
                    .mover()
                    .is_none_or(|mover| game.mover() == Some(mover))
                && drawn
                    .game
                    .score()
                    .is_none_or(|score| game.score() == Some(score))
        };
        Ok(match linked.find(|record| matches_drawing(&record.game)) {
            Some(record) => Record {
                game: record.game,
                ..drawn
            },
            None => drawn,
        })
    }

    fn read_link(self, rows: Rows) -> Result<Record, Error> {
        match ExplorerLink::parse_prefix(rows)? {
            Some(link) => link.apply(read_with_board(
                link.position(),
                link.format()?,
                link.board()?.or(self.board),
            )?),
            None => link_reader::read_trmph(rows),
        }
    }

    fn check_board(self, record: Record) -> Result<Record, Error> {
        match (self.board, record.game.board()) {
            (Some(given), found) if given != found => {
                Err(ErrorKind::BoardMismatch { given, found }.into())
            }
            _ => Ok(record),
        }
    }
}
