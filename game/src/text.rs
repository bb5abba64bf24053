//! Parses and formats position text: `START[:DIGITS[:SCORE][:MOVER][:OWNERS]][/MOVES]`.
//!
//! | Part | Examples |
//! |---|---|
//! | Start | `4x4`, `5x5-icelandic`, and with a penalty `4x4@-2` |
//! | Digits | `1x2:1010110`, one a line, 1 for drawn |
//! | Score and mover | `1x2:1010110:0-1:B` |
//! | Owners | `1x2:1111111:1-1:A:BA`, one a box: `A`, `B`, `X` for nobody, or `-` |
//! | Moves | `2x3/0,3,9,10` |

use std::fmt::{self, Write};
use std::str::FromStr;

use crate::board::{Board, Square};
use crate::error::Error;
use crate::game::Game;
use crate::line::{Line, Orientation};
use crate::line_set::LineSet;
use crate::player::{Owner, Player, Standing};
use crate::position::Position;
use crate::value::Penalty;

/// The letter for each kind of owner in the `OWNERS` field.
const OWNER_LETTERS: [(char, Option<Owner>); 4] = [
    ('A', Some(Owner::Player(Player::A))),
    ('B', Some(Owner::Player(Player::B))),
    ('X', Some(Owner::Nobody)),
    ('-', None),
];

impl FromStr for Board {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let sides = text.split_once(['x', 'X', '×']);
        match sides.map(|(rows, columns)| (rows.trim().parse(), columns.trim().parse())) {
            Some((Ok(rows), Ok(columns))) => Self::new(rows, columns),
            _ => Err(Error::Text(format!(
                "expected a board size such as 4x4, found \"{text:.40}\""
            ))),
        }
    }
}

impl FromStr for Player {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.trim() {
            "A" | "a" => Ok(Self::A),
            "B" | "b" => Ok(Self::B),
            _ => Err(Error::Text(format!(
                "expected the player A or B, found \"{text:.40}\""
            ))),
        }
    }
}

/// Parses a board size with an optional start name and an optional penalty, in either order.
fn parse_start(text: &str) -> Result<Position, Error> {
    let starts_name = |&dash: &usize| text[dash + 1..].starts_with(char::is_alphabetic);
    let Some(dash) = text
        .match_indices('-')
        .map(|(dash, _)| dash)
        .find(starts_name)
    else {
        return parse_empty_board(text);
    };
    let name_end = text[dash..]
        .find('@')
        .map_or(text.len(), |length| dash + length);
    let empty = parse_empty_board(&[&text[..dash], &text[name_end..]].concat())?;
    apply_named_start(empty, text[dash + 1..name_end].trim())
}

/// Parses a board size with an optional penalty, as an empty board.
fn parse_empty_board(text: &str) -> Result<Position, Error> {
    let (board, points) = text.split_once('@').unwrap_or((text, "0"));
    let empty = Position::empty(board.parse()?);
    let points = points
        .trim()
        .parse()
        .map_err(|_| Error::Penalty(format!("\"{points:.40}\"")))?;
    Ok(empty.with_penalty(Penalty::new(points)?))
}

/// Draws the border lines that the start called `name` has on the board `empty`.
fn apply_named_start(empty: Position, name: &str) -> Result<Position, Error> {
    let board = empty.board();
    let is_left_or_bottom = |line: &Line| {
        let location = board.locate_line(*line);
        match location.orientation {
            Orientation::Horizontal => location.row == board.rows(),
            Orientation::Vertical => location.column == 0,
        }
    };
    let drawn = match name.to_ascii_lowercase().as_str() {
        "american" => LineSet::EMPTY,
        "icelandic" => board.border().iter().filter(is_left_or_bottom).collect(),
        "swedish" => board.border(),
        _ => {
            return Err(Error::Text(format!(
                "a start is american, icelandic or swedish, not \"{name:.40}\""
            )));
        }
    };
    Ok(empty.restrict_to(&board.lines().difference(&drawn)))
}

/// Parses one digit for each line of the board `empty`.
fn parse_digits(empty: Position, digits: &str) -> Result<Position, Error> {
    let board = empty.board();
    let mut open = LineSet::EMPTY;
    let mut count = 0;
    for digit in digits.chars().filter(|digit| !digit.is_whitespace()) {
        match digit {
            '0' => open.insert(Line(count as u16)),
            '1' => {}
            _ => {
                return Err(Error::Text(format!(
                    "line {count} is {digit:?}, not 0 (open) or 1 (drawn)"
                )));
            }
        }
        count += 1;
    }
    if count == board.line_count() {
        return Ok(empty.restrict_to(&open));
    }
    let smaller_board = Board::new(board.rows() - 1, board.columns() - 1)
        .ok()
        .filter(|board| board.line_count() == count);
    let hint = smaller_board.map_or(String::new(), |board| {
        format!("; sizes count boxes, not dots, so this is {board}")
    });
    Err(Error::Text(format!(
        "{board} has {} lines, but {count} digits are given{hint}",
        board.line_count()
    )))
}

/// Parses the part of the text that precedes the moves.
fn parse_setup(text: &str) -> Result<Game, Error> {
    let Some((size, rest)) = text.split_once(':') else {
        return Ok(Game::from_owners(
            parse_start(text)?,
            Some(Player::A),
            |_| None,
        ));
    };
    let mut fields = rest.split(':').map(str::trim).peekable();
    let position = parse_digits(parse_empty_board(size)?, fields.next().unwrap_or_default())?;
    let score = fields.next_if(|field| field.starts_with(|first: char| first.is_ascii_digit()));
    let mover = fields
        .next_if(|field| field.len() == 1)
        .map(str::parse)
        .transpose()?;
    let owners = fields
        .next()
        .map(|letters| parse_owners(&position, letters))
        .transpose()?
        .unwrap_or_default();
    if let Some(extra) = fields.next() {
        return Err(make_field_error(extra));
    }
    let mover = mover.or(position.is_empty_board().then_some(Player::A));
    let game = Game::from_owners(position, mover, |square| *owners.get(square.index())?);
    match score {
        Some(score) => game.with_start_score(parse_score(score)?),
        None => Ok(game),
    }
}

/// Creates the error for the invalid field `found`, which follows the digits.
fn make_field_error(found: &str) -> Error {
    Error::Text(format!(
        "expected a score and a mover after the digits, as in :0-1:B, found \"{found:.40}\""
    ))
}

fn parse_score(text: &str) -> Result<[u16; 2], Error> {
    match text
        .split_once(['-', '–'])
        .map(|(a, b)| (a.trim().parse(), b.trim().parse()))
    {
        Some((Ok(a), Ok(b))) => Ok([a, b]),
        _ => Err(make_field_error(text)),
    }
}

fn parse_owners(position: &Position, letters: &str) -> Result<Vec<Option<Owner>>, Error> {
    if letters.len() != position.board().box_count() {
        return Err(make_field_error(letters));
    }
    let parse = |(square, letter): (Square, char)| match OWNER_LETTERS
        .iter()
        .find(|entry| entry.0 == letter.to_ascii_uppercase())
    {
        Some((_, Some(_))) if !position.is_taken(square) => Err(Error::Text(format!(
            "box {} has an owner, but an open side",
            square.0
        ))),
        Some(&(_, owner)) => Ok(owner),
        None => Err(make_field_error(letters)),
    };
    position
        .board()
        .squares()
        .zip(letters.chars())
        .map(parse)
        .collect()
}

impl FromStr for Game {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (setup, moves) = text.split_once('/').unwrap_or((text, ""));
        let mut game = parse_setup(setup)?;
        for word in moves
            .split(|c: char| c == ',' || c.is_whitespace())
            .filter(|word| !word.is_empty())
        {
            let line = word.parse().map_err(|_| Error::Move {
                number: game.moves().len() + 1,
                cause: game.board().make_no_such_line_error(word).into(),
            })?;
            game.play(Line(line))?;
        }
        Ok(game)
    }
}

/// Parses any position text, and keeps only the position after its last move.
impl FromStr for Position {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.split_once(':') {
            // Fast path for large batches: digits alone need no `Game`.
            Some((size, digits)) if !digits.contains([':', '/']) => {
                parse_digits(parse_empty_board(size)?, digits)
            }
            _ => text.parse().map(|game: Game| *game.position()),
        }
    }
}

impl Position {
    /// The shortest text of this position: its size alone for an empty board, and otherwise its digits.
    pub fn short_text(&self) -> String {
        if self.is_empty_board() {
            self.size_text()
        } else {
            self.to_string()
        }
    }

    /// Formats the position with the score and mover of `standing`, as in `1x2:1010110:0-1:B`.
    pub fn format_with_standing(&self, standing: Standing) -> String {
        let [a, b] = standing.score;
        format!("{self}:{a}-{b}:{}", standing.mover)
    }

    /// The text of the empty board with the same size and penalty, as in `4x4@-2`.
    pub fn size_text(&self) -> String {
        match self.penalty() {
            Penalty::NONE => self.board().to_string(),
            penalty => format!("{}@{}", self.board(), penalty.value()),
        }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:", self.size_text())?;
        self.board().lines().iter().try_for_each(|line| {
            f.write_char(if self.open_lines().contains(line) {
                '0'
            } else {
                '1'
            })
        })
    }
}

/// Formats the starting position with its known score, mover and owners, and then the moves.
impl fmt::Display for Game {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_from_empty_board() {
            f.write_str(&self.start().size_text())?;
        } else {
            write_setup(f, &self.truncate_to(0))?;
        }
        for (index, line) in self.moves().iter().enumerate() {
            write!(f, "{}{line}", if index == 0 { '/' } else { ',' })?;
        }
        Ok(())
    }
}

/// Writes a `game` that has no moves, omitting the fields that the others imply.
fn write_setup(f: &mut fmt::Formatter<'_>, game: &Game) -> fmt::Result {
    let position = game.position();
    write!(f, "{position}")?;
    if let Some([a, b]) = game
        .score()
        .filter(|_| game.mover().is_some() || position.boxes_taken() > 0)
    {
        write!(f, ":{a}-{b}")?;
    }
    if let Some(mover) = game.mover() {
        write!(f, ":{mover}")?;
    }
    let unowned = Game::from_owners(*position, game.mover(), |_| None);
    let implied = game
        .score()
        .and_then(|score| unowned.with_start_score(score).ok())
        .unwrap_or(unowned);
    if implied.owners() != game.owners() {
        f.write_char(':')?;
        let letter = |owner: &Option<Owner>| OWNER_LETTERS.iter().find(|entry| entry.1 == *owner);
        game.owners()
            .iter()
            .filter_map(letter)
            .try_for_each(|&(letter, _)| f.write_char(letter))?;
    }
    Ok(())
}
