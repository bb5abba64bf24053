//! Reads move lists whose coordinates are a letter and a number from the bottom left: `1.b5 2.b3`, `a3-b3`,
//! `A1 T` or `b1v`.

mod tokens;

use std::iter::Peekable;

use boxbase_game::{Board, Game, Line, Orientation, Square};

use self::tokens::{Token, TokenKind, is_all_moves, split_tokens};
use crate::championship;
use crate::error::{Error, ErrorKind, quote_excerpt};
use crate::format::Format;
use crate::moves::{self, Coordinate};
use crate::naming::Naming;
use crate::record::{Ending, Reason, Record};
use crate::rows::{Rows, starts_with_size};

/// A move whose coordinates have not been resolved against a board.
#[derive(Clone, Copy)]
enum ParsedMove {
    /// A cell of trmph's doubled grid.
    Cell(Coordinate),
    /// The dots at both ends.
    Dots(Coordinate, Coordinate),
    /// A box, and the index of a side in [`Board::sides`].
    Side(Coordinate, usize),
    /// The left or lower dot of the line, and its orientation.
    Direction(Coordinate, Orientation),
}

impl ParsedMove {
    fn naming(self) -> Naming {
        match self {
            Self::Cell(_) => Naming::Trmph,
            Self::Dots(..) => Naming::Dots,
            Self::Side(..) => Naming::CodinGame,
            Self::Direction(..) => Naming::Dbr,
        }
    }

    fn format(self) -> Format {
        match self {
            Self::Cell(_) => Format::Trmph,
            Self::Dots(..) => Format::Dots,
            Self::Side(..) => Format::CodinGame,
            Self::Direction(..) => Format::Championship,
        }
    }

    fn resolve_line(self, board: Board) -> Result<Line, Error> {
        let rows = board.rows() as i64;
        let columns = board.columns() as i64;
        let make_range_error = |subject: &str, last: Coordinate| {
            Error::new(format!("on {board}, {subject} run from a1 to {last}"))
        };
        match self {
            Self::Cell(cell) => resolve_cell(board, cell),
            Self::Direction(dot, orientation) => {
                championship::resolve_line(board, dot, orientation)
            }
            Self::Dots(first, second) => {
                let orientation = match [
                    first.column.abs_diff(second.column),
                    first.rank.abs_diff(second.rank),
                ] {
                    [1, 0] => Orientation::Horizontal,
                    [0, 1] => Orientation::Vertical,
                    _ => return Err(Error::new("the two dots are not neighbours")),
                };
                let last = Coordinate {
                    column: columns,
                    rank: rows + 1,
                };
                first
                    .min(second)
                    .find_line(board, orientation)
                    .ok_or_else(|| make_range_error("the dots", last))
            }
            Self::Side(Coordinate { column, rank }, side)
                if column < columns && (1..=rows).contains(&rank) =>
            {
                Ok(board.get_sides(Square(((rows - rank) * columns + column) as u8))[side])
            }
            Self::Side(..) => Err(make_range_error(
                "the boxes",
                Coordinate {
                    column: columns - 1,
                    rank: rows,
                },
            )),
        }
    }
}

fn resolve_cell(board: Board, cell: Coordinate) -> Result<Line, Error> {
    let last = Coordinate {
        column: 2 * board.columns() as i64,
        rank: 2 * board.rows() as i64 + 1,
    };
    if cell.column > last.column || !(1..=last.rank).contains(&cell.rank) {
        let letter = last.letter();
        let number = last.rank;
        return Err(Error::new(format!(
            "on {board}, a move is a letter a to {letter} and a number 1 to {number}"
        )));
    }
    let orientation = if cell.rank % 2 == 1 {
        Orientation::Horizontal
    } else {
        Orientation::Vertical
    };
    let line = moves::find_line(
        board,
        orientation,
        (last.rank - cell.rank) / 2,
        cell.column / 2,
    );
    line.filter(|_| cell.column % 2 == cell.rank % 2)
        .ok_or_else(|| Error::new("that is a dot or a box, not a line"))
}

/// Plays the moves of a trmph link, which have no separators.
pub(crate) fn play_cells(game: &mut Game, mut text: &str) -> Result<(), Error> {
    while !text.is_empty() {
        let Some((cell, rest)) = Coordinate::parse_prefix(text) else {
            return moves::play_move(
                game,
                text,
                Err(Error::new("a move is a letter and a number, such as f3")),
            );
        };
        moves::play_move(
            game,
            &text[..text.len() - rest.len()],
            resolve_cell(game.board(), cell).map(Into::into),
        )?;
        text = rest;
    }
    Ok(())
}

/// Whether the text has consecutive moves. If no board is known, they must form a legal game on the largest
/// board, which rules out prose.
pub(crate) fn matches_syntax(rows: Rows, board: Option<Board>) -> bool {
    let is_number = |token: &Token| matches!(token.kind, TokenKind::Number(_));
    let mut from_first = split_tokens(rows)
        .skip_while(|token| token.parsed_move().is_none())
        .filter(|token| !is_number(token));
    let Some(first) = from_first.next() else {
        return false;
    };
    let is_adjacent_prose = |token: Token| {
        token.is_prose() && token.row.number >= first.row.number && !token.is_resignation()
    };
    let is_alone = || !split_tokens(rows).any(is_adjacent_prose);
    if from_first
        .next()
        .is_none_or(|second| second.parsed_move().is_none())
        && !is_alone()
    {
        return false;
    }
    let is_game = || {
        Board::new(Board::MAX_SIDE, Board::MAX_SIDE)
            .is_ok_and(|board| read(rows, None, Some(board)).is_ok())
    };
    board.is_some() || find_stated_start(rows).is_some() || is_game()
}

/// Returns the start position that precedes the moves: `5x5`, or `5,` as in a link.
fn find_stated_start(rows: Rows) -> Option<Game> {
    let fragment = rows
        .text()
        .trim()
        .split_once(',')
        .filter(|(_, moves)| is_all_moves(moves));
    if let Some(side) = fragment.and_then(|(side, _)| side.parse().ok()) {
        return Board::new(side, side).ok().map(Game::new);
    }
    let size = split_tokens(rows)
        .take_while(|token| token.parsed_move().is_none())
        .find(|token| starts_with_size(token.text))?;
    let after = size.row.text.split_once(size.text)?.1.trim().to_lowercase();
    let counts_dots = after.starts_with("dots") && !after.contains("boxes");
    size.text.parse().ok().filter(|_| !counts_dots)
}

pub(crate) fn read(
    rows: Rows,
    format: Option<Format>,
    board: Option<Board>,
) -> Result<Record, Error> {
    let stated_start = find_stated_start(rows);
    let mut tokens = split_tokens(rows).peekable();
    let mut before = None;
    while let Some(token) = tokens.next_if(|token| token.parsed_move().is_none()) {
        before = Some(token);
    }
    let Some((first, parsed_move)) = tokens
        .peek()
        .and_then(|first| Some((*first, first.parsed_move()?)))
    else {
        return Err(Error::new("there are no moves such as b5, a3-b3 or A1 T"));
    };
    let is_named = |format| format == parsed_move.format() || format == Format::LittleGolem;
    if let Some(format) = format.filter(|&format| !is_named(format)) {
        return Err(first.row.add_location(Error::from_expected(
            &format!("a move in the format {format}"),
            first.text,
        )));
    }
    let default_board =
        (parsed_move.format() == Format::Championship).then(championship::build_board);
    let has_size = stated_start.is_some();
    let game = stated_start
        .or(board.or(default_board).map(Game::new))
        .ok_or(ErrorKind::MissingSize)?;
    let mut record = Record {
        naming: parsed_move.naming(),
        ..Record::new(game, parsed_move.format())
    };

    match before.filter(|token| token.row.number == first.row.number) {
        Some(Token {
            kind: TokenKind::Number(number),
            row,
            ..
        }) if !has_size || !row.text.contains(&format!("{number},")) => {
            check_number(&record.game, number).map_err(|error| row.add_location(error))?;
        }
        Some(
            token @ Token {
                kind: TokenKind::Word,
                ..
            },
        ) if !token.is_prose() && !starts_with_size(token.text) => {
            return Err(make_not_a_move_error(token));
        }
        _ => {}
    }
    play_tokens(&mut record, &mut tokens)?;
    Ok(record)
}

/// Plays moves up to the first word. A move after that word is an error.
fn play_tokens<'a>(
    record: &mut Record,
    tokens: &mut Peekable<impl Iterator<Item = Token<'a>>>,
) -> Result<(), Error> {
    let game = &mut record.game;
    while let Some(token) = tokens.next_if(|token| !matches!(token.kind, TokenKind::Word)) {
        let played = match token.kind {
            TokenKind::Move(parsed_move) if parsed_move.naming() == record.naming => {
                moves::play_move(
                    game,
                    token.text,
                    parsed_move.resolve_line(game.board()).map(Into::into),
                )
            }
            TokenKind::Number(number) => check_number(game, number),
            _ => Err(Error::new(format!(
                "{} is not written as the first move is",
                quote_excerpt(token.text)
            ))),
        };
        played.map_err(|error| token.row.add_location(error))?;
    }
    let Some(word) = tokens.next() else {
        return Ok(());
    };
    if !word.is_prose() || tokens.any(|token| token.parsed_move().is_some()) {
        return Err(make_not_a_move_error(word));
    }
    if word.is_resignation() && !game.position().is_over() {
        record.ending = game.mover().map(|loser| Ending {
            winner: loser.opponent(),
            reason: Reason::Resignation,
        });
    }
    Ok(())
}

fn make_not_a_move_error(token: Token) -> Error {
    token
        .row
        .add_location(Error::from_expected("a move", token.text))
}

/// Checks a move number, which may count turns, lines, or pairs of turns as in chess. Any other number means
/// that moves are missing.
fn check_number(game: &Game, number: usize) -> Result<(), Error> {
    let movers = game.movers();
    let turn = 1 + movers.windows(2).filter(|pair| pair[0] != pair[1]).count();
    if [turn, game.moves().len() + 1, turn.div_ceil(2)].contains(&number) {
        return Ok(());
    }
    Err(Error::new(format!(
        "the number {number} is at turn {turn}: a move is missing, or the board size is wrong"
    )))
}
