//! Reads Medworth's `.pos` files: `columns rows` for each board, then commands such as `[board] x y side`.

use boxbase_game::{Game, Line, Position, Square};

use crate::error::{Error, ErrorKind, quote_excerpt};
use crate::format::Format;
use crate::moves;
use crate::naming::Naming;
use crate::record::Record;
use crate::rows::{Rows, split_words};

const MAX_BOARDS: usize = 100;
/// Commands that do not change the position.
const QUERY_COMMANDS: [&str; 5] = ["nv", "eval", "help", "quit", "exit"];

fn is_query(word: &str) -> bool {
    QUERY_COMMANDS
        .iter()
        .any(|query| query.eq_ignore_ascii_case(word))
}

fn is_command(text: &str) -> bool {
    let starts_as_move = split_words(text)
        .take(3)
        .filter(|word| word.parse::<i64>().is_ok())
        .count()
        >= 2;
    let is_side = |word: &str| word.starts_with(char::is_alphabetic) && starts_as_move;
    split_words(text)
        .last()
        .is_some_and(|word| is_query(word) || is_side(word))
}

pub(crate) fn matches_syntax(mut rows: Rows) -> bool {
    let is_sizes = |text| {
        split_words(text).all(|word| word.parse::<i64>().is_ok())
            && split_words(text).count().is_multiple_of(2)
    };
    rows.take_header(|_| false)
        .is_some_and(|row| is_sizes(row.text))
        && rows.take_row().is_some_and(|row| is_command(row.text))
}

/// The state of one board. Undoing any line but the last resets `start`, because the move order is then
/// unknown.
struct BoardHistory {
    start: Position,
    moves: Vec<Line>,
    position: Position,
}

impl BoardHistory {
    fn new(start: Position) -> Self {
        Self {
            start,
            moves: Vec::new(),
            position: start,
        }
    }

    fn parse_line(&self, x: &str, y: &str, side: &str) -> Result<Line, Error> {
        let board = self.start.board();
        let side = moves::parse_side(side)
            .ok_or_else(|| Error::new("a side is t, l, b or r, or the whole word"))?;
        match (x.parse::<usize>(), y.parse::<usize>()) {
            (Ok(x), Ok(y)) if x < board.columns() && y < board.rows() => {
                Ok(board.get_sides(Square((y * board.columns() + x) as u8))[side])
            }
            _ => {
                let last_x = board.columns() - 1;
                let last_y = board.rows() - 1;
                Err(Error::new(format!(
                    "on {board}, x runs from 0 to {last_x} and y from 0 to {last_y}"
                )))
            }
        }
    }

    fn draw(&mut self, line: Line) -> Result<(), Error> {
        self.position = self.position.play(line)?;
        self.moves.push(line);
        Ok(())
    }

    fn undo_line(&mut self, line: Line) -> Result<(), Error> {
        let mut open = *self.position.open_lines();
        if open.contains(line) {
            return Err(Error::new(format!(
                "line {line} is not drawn, so it cannot be taken back"
            )));
        }
        open.insert(line);
        self.position = Position::new(self.position.board(), open);
        if self.moves.pop() != Some(line) {
            *self = Self::new(self.position);
        }
        Ok(())
    }
}

pub(crate) fn read(rows: Rows) -> Result<Record, Error> {
    match &read_histories(rows)?[..] {
        [history] => {
            let mut game = Game::from_position(history.start);
            for &line in &history.moves {
                game.play(line)?;
            }
            Ok(Record {
                naming: Naming::Pos,
                ..Record::new(game, Format::Medworth)
            })
        }
        histories => Err(ErrorKind::SeveralBoards {
            count: histories.len(),
        }
        .into()),
    }
}

pub(crate) fn read_boards(rows: Rows) -> Result<Vec<Position>, Error> {
    Ok(read_histories(rows)?
        .iter()
        .map(|board| board.position)
        .collect())
}

fn read_histories(mut rows: Rows) -> Result<Vec<BoardHistory>, Error> {
    let header = rows
        .take_header(|_| false)
        .ok_or_else(|| Error::new("a .pos file starts with COLUMNS ROWS"))?;
    let mut boards = read_sizes(header.text).map_err(|error| header.add_location(error))?;
    for row in rows.iter() {
        execute_command(&mut boards, row.text)
            .map_err(|error| row.add_location(error.with_subject(quote_excerpt(row.text))))?;
    }
    Ok(boards)
}

fn read_sizes(text: &str) -> Result<Vec<BoardHistory>, Error> {
    if split_words(text).nth(2 * MAX_BOARDS).is_some() {
        return Err(Error::new(format!(
            "a file may declare at most {MAX_BOARDS} boards"
        )));
    }
    let sides: Option<Vec<i64>> = split_words(text).map(|word| word.parse().ok()).collect();
    let sides = sides.filter(|sides| !sides.is_empty() && sides.len().is_multiple_of(2));
    let sides = sides.ok_or_else(|| Error::from_expected("COLUMNS ROWS for each board", text))?;
    sides
        .chunks(2)
        .map(|size| {
            Ok(BoardHistory::new(Position::empty(moves::build_board(
                size[1], size[0],
            )?)))
        })
        .collect()
}

fn execute_command(boards: &mut [BoardHistory], text: &str) -> Result<(), Error> {
    // The longest command has five words, so six are enough to reject a longer row.
    let words: Vec<_> = split_words(text).take(6).collect();
    let (is_undo, words) = match &words[..] {
        [word] if is_query(word) => return Ok(()),
        ["u" | "U", rest @ ..] => (true, rest),
        all => (false, all),
    };
    let board_count = boards.len();
    let (index, x, y, side) = match *words {
        [x, y, side] if board_count == 1 => ("0", x, y, side),
        [index, x, y, side] => (index, x, y, side),
        _ if board_count == 1 => return Err(Error::new("a move is written X Y SIDE")),
        _ => {
            return Err(Error::new(
                "with several boards, a move is written BOARD X Y SIDE",
            ));
        }
    };
    let board = index
        .parse()
        .ok()
        .and_then(|index: usize| boards.get_mut(index));
    let board = board
        .ok_or_else(|| Error::new(format!("the boards are numbered 0 to {}", board_count - 1)))?;
    let line = board.parse_line(x, y, side)?;
    if is_undo {
        board.undo_line(line)
    } else {
        board.draw(line)
    }
}
