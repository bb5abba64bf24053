//! Reads the moves of the Chinese Computer Games Championship, which is played on 5x5 with dots from `a1` at
//! the bottom left to `f6`.

use boxbase_game::{Board, Game, Line, Orientation, Player};

use crate::error::Error;
use crate::format::Format;
use crate::moves::{self, Coordinate, Move};
use crate::naming::Naming;
use crate::record::{Colour, Record};
use crate::rows::{Rows, split_words};

const BOARD_SIDE: usize = 5;
const PLAYER_NAMES: [&str; 2] = ["red", "blue"];

pub(crate) fn build_board() -> Board {
    Board::new(BOARD_SIDE, BOARD_SIDE).expect("5x5 is a valid board size")
}

/// Creates a championship record with no moves.
pub(crate) fn new_record(naming: Naming) -> Record {
    let record = Record::new(Game::new(build_board()), Format::Championship);
    Record {
        colours: Some([Colour::Red, Colour::Blue]),
        naming,
        ..record
    }
}

/// Whether `text` starts with a move such as `r(a2,h)`.
pub(crate) fn is_move(text: &str) -> bool {
    let start: String = text
        .chars()
        .filter(|c| !c.is_whitespace())
        .take(2)
        .collect();
    start.eq_ignore_ascii_case("r(") || start.eq_ignore_ascii_case("b(")
}

pub(crate) fn matches_syntax(mut rows: Rows) -> bool {
    rows.take_header(is_move)
        .is_some_and(|row| is_move(row.text))
}

pub(crate) fn read(mut rows: Rows) -> Result<Record, Error> {
    let first = rows
        .take_header(is_move)
        .ok_or_else(|| Error::new("there are no moves such as r(a2,h)"))?;
    let mut record = new_record(Naming::Championship);
    play_moves(&mut record.game, first.rest)?;
    Ok(record)
}

/// Plays moves such as `R(b1,v);B(f3,v)`.
pub(crate) fn play_moves(game: &mut Game, text: &str) -> Result<(), Error> {
    let is_separator = |c: char| c.is_whitespace() || ";,".contains(c);
    for text in text
        .split_inclusive(')')
        .map(|text| text.trim_matches(is_separator))
        .filter(|text| !text.is_empty())
    {
        let parsed = match split_words(text).take(4).collect::<Vec<_>>()[..] {
            [colour, dot, direction] => read_move(Some(colour), dot, direction),
            _ => Err(make_syntax_error()),
        };
        moves::play_move(game, text, parsed)?;
    }
    Ok(())
}

fn make_syntax_error() -> Error {
    Error::new("a move is written like r(a2,h) or b(c3,v)")
}

/// Parses one move from its player (`r` or `b`), its dot and its direction (`h` or `v`).
pub(crate) fn read_move(colour: Option<&str>, dot: &str, direction: &str) -> Result<Move, Error> {
    let (Some((dot, "")), Some(orientation)) = (
        Coordinate::parse_prefix(dot),
        moves::parse_orientation(direction),
    ) else {
        return Err(make_syntax_error());
    };
    let line = resolve_line(build_board(), dot, orientation)?;
    match colour {
        None => Ok(line.into()),
        Some("r" | "R") => Ok(Move::with_player(line, Player::A, PLAYER_NAMES)),
        Some("b" | "B") => Ok(Move::with_player(line, Player::B, PLAYER_NAMES)),
        Some(_) => Err(make_syntax_error()),
    }
}

/// Returns the line whose left or lower end is `dot`.
pub(crate) fn resolve_line(
    board: Board,
    dot: Coordinate,
    orientation: Orientation,
) -> Result<Line, Error> {
    let rows = board.rows() as i64;
    let columns = board.columns() as i64;
    let last_horizontal = Coordinate {
        column: columns - 1,
        rank: rows + 1,
    };
    let last_vertical = Coordinate {
        column: columns,
        rank: rows,
    };
    dot.find_line(board, orientation).ok_or_else(|| {
        Error::new(format!(
            "h takes the dots a1 to {last_horizontal}, and v takes a1 to {last_vertical}"
        ))
    })
}
