//! Reads the `.dbl` files of Dabble and KSquares: `columns,rows`, then one move per row as `(x, y) - (x, y)`.

use boxbase_game::{Board, Game, Line, Orientation};

use crate::error::{Error, ErrorKind};
use crate::format::Format;
use crate::moves;
use crate::naming::Naming;
use crate::record::Record;
use crate::rows::{Rows, parse_numbers};

/// The program that wrote the file. The two interpret the same syntax differently.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// The header counts boxes, and a move joins two dots.
    KSquares,
    /// The header counts dots, and a move joins two coins, counted from 1 with the ground around them.
    Dabble,
}

impl Dialect {
    pub fn from_format(format: Format) -> Option<Self> {
        match format {
            Format::KSquares => Some(Self::KSquares),
            Format::Dabble => Some(Self::Dabble),
            _ => None,
        }
    }

    fn read(self, mut rows: Rows) -> Result<Record, Error> {
        let header = rows
            .take_header(|_| false)
            .ok_or_else(|| Error::new("a .dbl file starts with COLUMNS,ROWS"))?;
        let mut game = Game::new(
            self.parse_header(header.text)
                .map_err(|error| header.add_location(error))?,
        );
        for row in rows.iter() {
            let parsed = self.parse_line(game.board(), row.text).map(Into::into);
            moves::play_move(&mut game, row.text, parsed)
                .map_err(|error| row.add_location(error))?;
        }
        Ok(match self {
            Self::KSquares => Record {
                naming: Naming::Dbl,
                ..Record::new(game, Format::KSquares)
            },
            Self::Dabble => Record {
                naming: Naming::Dabble,
                ..Record::new(game, Format::Dabble)
            },
        })
    }

    fn parse_header(self, header: &str) -> Result<Board, Error> {
        let [columns, rows] =
            parse_numbers(header).ok_or_else(|| Error::from_expected("COLUMNS,ROWS", header))?;
        let dot_offset = i64::from(self == Self::Dabble);
        moves::build_board(
            rows.saturating_sub(dot_offset),
            columns.saturating_sub(dot_offset),
        )
    }

    fn parse_line(self, board: Board, text: &str) -> Result<Line, Error> {
        let [first, second] =
            parse_endpoints(text).ok_or_else(|| Error::new("a move is written (x, y) - (x, y)"))?;
        let is_horizontal = match [first[0].abs_diff(second[0]), first[1].abs_diff(second[1])] {
            [1, 0] => true,
            [0, 1] => false,
            _ => return Err(Error::new("the two ends are not neighbours")),
        };
        let [x, y] = first.min(second);
        let line = match (self, is_horizontal) {
            (Self::KSquares, true) => moves::find_line(board, Orientation::Horizontal, y, x),
            (Self::KSquares, false) => moves::find_line(board, Orientation::Vertical, y, x),
            (Self::Dabble, true) => {
                moves::find_line(board, Orientation::Vertical, y.saturating_sub(1), x)
            }
            (Self::Dabble, false) => {
                moves::find_line(board, Orientation::Horizontal, y, x.saturating_sub(1))
            }
        };
        let columns = board.columns();
        let rows = board.rows();
        line.ok_or_else(|| match self {
            Self::KSquares => Error::new(format!(
                "on {board}, x runs from 0 to {columns} and y from 0 to {rows}"
            )),
            Self::Dabble => Error::new(format!(
                "on {board}, one end is a coin from (1, 1) to ({columns}, {rows})"
            )),
        })
    }
}

fn parse_endpoints(text: &str) -> Option<[[i64; 2]; 2]> {
    let (first, second) = text.split_once(')')?;
    Some([
        parse_numbers(first)?,
        parse_numbers(second.trim_start().strip_prefix(['-', '–'])?)?,
    ])
}

pub(crate) fn is_header(text: &str) -> bool {
    !text.starts_with('(') && parse_numbers::<2>(text).is_some()
}

pub(crate) fn matches_syntax(mut rows: Rows) -> bool {
    rows.take_header(|_| false)
        .is_some_and(|row| is_header(row.text.trim_start()))
        && rows
            .take_row()
            .is_some_and(|row| row.text.trim_start().starts_with('('))
}

/// Reads a file in `dialect`. If that is `None`, the file must be valid in exactly one dialect, or `board`
/// must select one.
pub(crate) fn read(
    rows: Rows,
    dialect: Option<Dialect>,
    board: Option<Board>,
) -> Result<Record, Error> {
    if let Some(dialect) = dialect {
        return dialect.read(rows);
    }
    match (Dialect::KSquares.read(rows), Dialect::Dabble.read(rows)) {
        (Ok(ksquares), Ok(dabble)) => {
            let larger = ksquares.game.board();
            let smaller = dabble.game.board();
            let explanation = format!(
                "with no border line drawn, it is {larger} in KSquares, and {smaller} in Dabble"
            );
            let ambiguous = ErrorKind::AmbiguousFormat {
                formats: [Format::KSquares, Format::Dabble],
                explanation,
            };
            [ksquares, dabble]
                .into_iter()
                .find(|record| Some(record.game.board()) == board)
                .ok_or(ambiguous.into())
        }
        (Err(_), Ok(dabble)) => Ok(dabble),
        (ksquares, Err(_)) => ksquares,
    }
}
