//! Code that the move notations share: parsing coordinates, and validating and playing a move.

use std::fmt;

use boxbase_game::{Board, Game, Line, LineLocation, Orientation, Player};

use crate::error::{Error, quote_excerpt};

/// The names of a box's sides, in the order of [`Board::get_sides`].
pub(crate) const SIDES: [&str; 4] = ["top", "bottom", "left", "right"];

/// Returns the board with `rows` by `columns` boxes.
pub(crate) fn build_board(rows: i64, columns: i64) -> Result<Board, Error> {
    match (rows.try_into(), columns.try_into()) {
        (Ok(rows), Ok(columns)) => Ok(Board::new(rows, columns)?),
        _ => Err(Error::new(format!(
            "a board's size cannot be negative, found {rows}x{columns}"
        ))),
    }
}

/// Returns the line whose left or upper dot is at `row` and `column`, if `board` has it.
pub(crate) fn find_line(
    board: Board,
    orientation: Orientation,
    row: i64,
    column: i64,
) -> Option<Line> {
    board.get_line_at(LineLocation {
        orientation,
        row: row.try_into().ok()?,
        column: column.try_into().ok()?,
    })
}

/// Parses `h` or `v`.
pub(crate) fn parse_orientation(word: &str) -> Option<Orientation> {
    match word {
        "h" | "H" => Some(Orientation::Horizontal),
        "v" | "V" => Some(Orientation::Vertical),
        _ => None,
    }
}

/// Returns the index in [`SIDES`] of a side's name or initial.
pub(crate) fn parse_side(word: &str) -> Option<usize> {
    SIDES
        .iter()
        .position(|name| word.eq_ignore_ascii_case(name) || word.eq_ignore_ascii_case(&name[..1]))
}

/// A letter and a number, as in `b5`: a dot, a box or a cell, counted from `a1` at the bottom left.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Coordinate {
    /// The letter, with `a` as 0.
    pub column: i64,
    /// The number, which is 1 for the bottom row.
    pub rank: i64,
}

impl Coordinate {
    /// Parses the coordinate at the start of `text`, and returns it with the remaining text.
    pub fn parse_prefix(text: &str) -> Option<(Self, &str)> {
        let letter = text
            .bytes()
            .next()
            .filter(u8::is_ascii_alphabetic)?
            .to_ascii_lowercase();
        let digit_count = text
            .bytes()
            .skip(1)
            .take(3)
            .take_while(u8::is_ascii_digit)
            .count();
        let (number, rest) = text[1..].split_at(digit_count);
        let rank = number.parse().ok().filter(|_| digit_count < 3)?;
        Some((
            Self {
                column: (letter - b'a').into(),
                rank,
            },
            rest,
        ))
    }

    pub fn letter(self) -> char {
        char::from(b'a' + self.column as u8)
    }

    /// Returns the line whose left or lower end is this dot.
    pub fn find_line(self, board: Board, orientation: Orientation) -> Option<Line> {
        let row =
            board.rows() as i64 - self.rank + i64::from(orientation == Orientation::Horizontal);
        find_line(board, orientation, row, self.column)
    }
}

impl fmt::Display for Coordinate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.letter(), self.rank)
    }
}

/// A move from a record, before validation.
pub(crate) struct Move {
    line: Line,
    /// The player that the record names, and the notation's names for `A` and `B`.
    player: Option<(Player, [&'static str; 2])>,
}

impl From<Line> for Move {
    fn from(line: Line) -> Self {
        Self { line, player: None }
    }
}

impl Move {
    pub fn with_player(line: Line, player: Player, player_names: [&'static str; 2]) -> Self {
        Self {
            line,
            player: Some((player, player_names)),
        }
    }

    /// Checks that the line is open and that the named player is to move.
    fn check(&self, game: &Game) -> Result<(), Error> {
        if let Some(earlier) = game.moves().iter().position(|&line| line == self.line) {
            return Err(Error::new(format!(
                "line {} is already drawn, by move {}",
                self.line,
                earlier + 1
            )));
        }
        game.position().play(self.line)?;
        match (self.player, game.mover()) {
            (Some((player, player_names)), Some(mover)) if player != mover => {
                let reason = match (game.moves().len(), game.moves().last()) {
                    (_, None) => "who moves first".to_owned(),
                    (last, Some(&line)) if has_completed_box(game, line) => {
                        format!("as move {last} completed a box")
                    }
                    (last, _) => format!("as move {last} completed no box"),
                };
                Err(Error::new(format!(
                    "wrong player: it is the turn of {}, {reason}",
                    player_names[mover.index()]
                )))
            }
            _ => Ok(()),
        }
    }
}

fn has_completed_box(game: &Game, last: Line) -> bool {
    game.position()
        .board()
        .get_adjacent_squares(last)
        .any(|square| game.position().count_open_sides(square) == 0)
}

/// Validates and plays the move `parsed`. An error includes the move's number and `move_text`.
pub(crate) fn play_move(
    game: &mut Game,
    move_text: &str,
    parsed: Result<Move, Error>,
) -> Result<(), Error> {
    let number = game.moves().len() + 1;
    let checked = parsed.and_then(|parsed| parsed.check(game).map(|()| parsed.line));
    Ok(game.play(checked.map_err(|error| {
        error.with_subject(format_args!("move {number} {}", quote_excerpt(move_text)))
    })?)?)
}
