//! Reads OpenSpiel's histories, moves, dbn strings and serialised states, and position text that uses those
//! moves.

use boxbase_game::{Board, Game, Line, Orientation, Player};

use crate::dot_pairs;
use crate::error::{Error, ErrorKind};
use crate::format::Format;
use crate::moves::{self, Move};
use crate::record::Record;
use crate::rows::{
    Row, Rows, contains_word, split_words, starts_with_ignoring_case, starts_with_size,
};

const PLAYER_NAMES: [&str; 2] = ["P1", "P2"];
/// OpenSpiel's name for the game. Kaggle appends `_proxy`.
const GAME_NAME: &str = "dots_and_boxes";
/// OpenSpiel's default for `num_rows` and `num_cols`.
const DEFAULT_SIDE: i64 = 2;
/// The heading of the game string in a serialised state.
pub(crate) const GAME_SECTION: &str = "[Game]";
const STATE_SECTION: &str = "[State]";

pub(crate) fn is_game_name(text: &str) -> bool {
    starts_with_ignoring_case(text.trim_start_matches("open_spiel_"), GAME_NAME)
}

/// Whether `text` starts with a size or a game string.
pub(crate) fn is_header(text: &str) -> bool {
    starts_with_size(text)
        || is_game_name(text) && (text.contains('(') || !text.contains(char::is_whitespace))
}

/// Whether `text` starts with a header, or with a move that is not a bare number.
pub(crate) fn is_start(text: &str) -> bool {
    is_header(text)
        || split_move_words(text)
            .next()
            .is_some_and(|word| count_move_words(word) > 1)
}

/// Whether the text looks like OpenSpiel input. Without a header or `board`, numbers must form a legal game
/// on the largest board, which rules out most tables.
pub(crate) fn matches_syntax(rows: Rows, board: Option<Board>) -> bool {
    let Some(first) = { rows }.take_header(is_start) else {
        return false;
    };
    let first_word = split_move_words(first.text).next().unwrap_or("0");
    if is_header(first.text.trim_start()) || is_dbn(first_word) {
        return true;
    }
    let largest = Board::new(Board::MAX_SIDE, Board::MAX_SIDE).ok();
    match board {
        Some(_) => count_move_words(first_word) > 1 || first_word.parse::<f64>().is_ok(),
        None => read(rows, largest).is_ok(),
    }
}

pub(crate) fn read(rows: Rows, board: Option<Board>) -> Result<Record, Error> {
    let mut body = rows;
    let Some(first) = body
        .take_header(is_start)
        .filter(|row| is_header(row.text.trim_start()))
    else {
        return Ok(Record::new(
            read_without_header(rows, board)?,
            Format::OpenSpiel,
        ));
    };
    let header = first.text.trim_start();
    let format = if starts_with_size(header) {
        Format::Boxbase
    } else {
        Format::OpenSpiel
    };
    let (start, rest) = split_header(header).map_err(|error| first.add_location(error))?;
    let body_rows = || {
        [Row {
            text: rest,
            ..first
        }]
        .into_iter()
        .chain(body.iter())
    };

    let first_word = body_rows()
        .flat_map(|row| split_words(row.text))
        .next()
        .unwrap_or_default();
    let has_digits = rest.starts_with(':') || !rest.starts_with('/') && is_dbn(first_word);
    if !has_digits {
        return Ok(Record::new(play_rows(start, body_rows())?, format));
    }
    // Digits, score and mover run up to the first slash, and moves follow it.
    let mut position_text = format!("{}:", start.start().size_text());
    let mut remaining_rows = body_rows();
    let mut moves = None;
    for row in remaining_rows.by_ref() {
        let text = row.text.split('/').next().unwrap_or_default();
        position_text.extend(split_words(if position_text.ends_with(':') {
            text.trim_start_matches(':')
        } else {
            text
        }));
        if text.len() < row.text.len() {
            moves = Some(Row {
                text: &row.text[text.len()..],
                ..row
            });
            break;
        }
    }
    let start = position_text
        .parse()
        .map_err(|error| first.add_location(Error::from(error)))?;
    Ok(Record::new(
        play_rows(start, moves.into_iter().chain(remaining_rows))?,
        format,
    ))
}

fn read_without_header(rows: Rows, board: Option<Board>) -> Result<Game, Error> {
    // With no header to mark where a title ends, a row with several numbers could be moves.
    let is_title = |row: &Row| {
        let numbers = split_words(row.text)
            .filter(|word| word.contains(char::is_numeric))
            .count();
        let is_label = row
            .text
            .split_once(':')
            .is_some_and(|(_, after)| numbers > 0 && !contains_word(after));
        row.is_prose()
            && split_words(row.text).next().is_some_and(contains_word)
            && numbers < 2
            && !is_label
    };
    let body = rows.iter().skip_while(is_title);
    // An empty text is a valid history, but a title with nothing below it is prose.
    if body.clone().next().is_none() && rows.iter().next().is_some() {
        return Err(rows.to_unrecognised_error());
    }
    if body
        .clone()
        .flat_map(|row| split_words(row.text))
        .next()
        .is_some_and(is_dbn)
    {
        let digits: String = body.flat_map(|row| split_words(row.text)).collect();
        let board = board.map_or_else(|| infer_dbn_board(digits.len()), Ok)?;
        return Ok(format!("{board}:{digits}").parse()?);
    }
    play_rows(Game::new(board.ok_or(ErrorKind::MissingSize)?), body)
}

fn play_rows<'a>(
    mut game: Game,
    rows: impl Iterator<Item = Row<'a>> + Clone,
) -> Result<Game, Error> {
    let has_dot_pairs = rows.clone().any(|row| dot_pairs::is_move_row(row.text));
    let play = if has_dot_pairs {
        dot_pairs::play_moves
    } else {
        play_moves
    };
    for row in rows {
        play(&mut game, row.text.trim_start_matches('/'))
            .map_err(|error| row.add_location(error))?;
    }
    Ok(game)
}

pub(crate) fn is_serialised(rows: Rows) -> bool {
    let has = |section| {
        rows.iter()
            .any(|row| row.text.trim_start().eq_ignore_ascii_case(section))
    };
    has(GAME_SECTION) && has(STATE_SECTION)
}

/// Reads `serialize_game_and_state`. A state is one action a row, or for Kaggle's games `history=0:10,1:1`.
pub(crate) fn read_serialised(rows: Rows) -> Result<Game, Error> {
    let section = |name| {
        rows.iter()
            .skip_while(move |row| !row.text.trim_start().eq_ignore_ascii_case(name))
            .skip(1)
    };
    let game_string = section(GAME_SECTION)
        .next()
        .ok_or_else(|| Error::new("the state has no [Game]"))?;
    let mut game = Game::new(
        parse_game_string(game_string.text).map_err(|error| game_string.add_location(error))?,
    );
    let state = section(STATE_SECTION)
        .take_while(|row| !starts_with_ignoring_case(row.text.trim_start(), "[Meta]"));
    let Some(history) = state
        .clone()
        .find(|row| starts_with_ignoring_case(row.text.trim_start(), "history="))
    else {
        return play_rows(game, state);
    };
    for step in history.text.split(['=', ',']).skip(1) {
        let action = step.split_once(':').map_or(step, |(_, action)| action);
        play_moves(&mut game, action).map_err(|error| history.add_location(error))?;
    }
    Ok(game)
}

/// Parses the size or game string at the start of `text`, and returns it with the remaining text.
fn split_header(text: &str) -> Result<(Game, &str), Error> {
    if starts_with_size(text) {
        let (size, rest) = text.split_at(find_size_end(text));
        return Ok((size.parse()?, rest.trim_start()));
    }
    let (game_string, rest) = text.split_once(')').unwrap_or((text, ""));
    Ok((
        Game::new(parse_game_string(game_string)?),
        rest.trim_start(),
    ))
}

/// Parses the board of a game string such as `dots_and_boxes(num_rows=2,num_cols=3)`.
pub(crate) fn parse_game_string(text: &str) -> Result<Board, Error> {
    if !is_game_name(text.trim_start()) {
        return Err(Error::from_expected("the game dots_and_boxes", text));
    }
    let [mut rows, mut columns] = [DEFAULT_SIDE; 2];
    for parameter in text
        .split(['(', ',', ')'])
        .skip(1)
        .filter(|parameter| !parameter.trim().is_empty())
    {
        let make_parameter_error =
            || Error::from_expected("num_rows=R, num_cols=C or utility_margin", parameter);
        let (name, value) = parameter.split_once('=').ok_or_else(make_parameter_error)?;
        match name.trim().to_ascii_lowercase().as_str() {
            "num_rows" => rows = value.trim().parse().map_err(|_| make_parameter_error())?,
            "num_cols" => columns = value.trim().parse().map_err(|_| make_parameter_error())?,
            "utility_margin" => {}
            _ => return Err(make_parameter_error()),
        }
    }
    moves::build_board(rows, columns)
}

/// Returns the byte offset at which the size and penalty end: at `:` or `/`, or at the first space after a
/// number or name that is not followed by `x` or `@`.
fn find_size_end(text: &str) -> usize {
    let mut last = ' ';
    let end = text.char_indices().find(|&(index, character)| {
        let previous = std::mem::replace(&mut last, character);
        let follows_number = previous.is_ascii_alphanumeric() && !matches!(previous, 'x' | 'X');
        let ends_here = || !text[index..].trim_start().starts_with(['x', 'X', '×', '@']);
        matches!(character, ':' | '/') || character.is_whitespace() && follows_number && ends_here()
    });
    end.map_or(text.len(), |(index, _)| index)
}

/// Whether `word` is a dbn string. No line number has four digits, and every board has at least four lines.
fn is_dbn(word: &str) -> bool {
    word.len() >= 4 && word.bytes().all(|digit| matches!(digit, b'0' | b'1'))
}

/// Returns the unique board with `line_count` lines.
fn infer_dbn_board(line_count: usize) -> Result<Board, Error> {
    let sides = || 1..=Board::MAX_SIDE;
    let all = sides().flat_map(|rows| sides().flat_map(move |columns| Board::new(rows, columns)));
    let boards: Vec<_> = all
        .filter(|board| board.line_count() == line_count)
        .collect();
    match boards[..] {
        [] => Err(Error::new(format!(
            "no board has {line_count} lines, so these digits are not a position"
        ))),
        [only] => Ok(only),
        _ => Err(ErrorKind::AmbiguousSize { boards }.into()),
    }
}

fn parse_player(word: &str) -> Option<Player> {
    [Player::A, Player::B]
        .into_iter()
        .find(|player| word.eq_ignore_ascii_case(PLAYER_NAMES[player.index()]))
}

/// Splits `text` like [`split_words`], and also at the colons of a move such as `h:0:1`.
fn split_move_words(text: &str) -> impl Iterator<Item = &str> {
    split_words(text).flat_map(|word| {
        let is_move = word
            .split_once(':')
            .is_some_and(|(direction, _)| moves::parse_orientation(direction).is_some());
        word.splitn(if is_move { 3 } else { 1 }, ':')
    })
}

/// Returns the number of words in a move whose first word is `word`.
fn count_move_words(word: &str) -> usize {
    match (parse_player(word), moves::parse_orientation(word)) {
        (Some(_), _) => 4,
        (_, Some(_)) => 3,
        _ => 1,
    }
}

/// Plays a list of moves, each written as `7`, `h 0 1`, `h:0:1`, `h(0,1)` or `P1(h,0,1)`.
pub(crate) fn play_moves(game: &mut Game, text: &str) -> Result<(), Error> {
    let mut words = split_move_words(text).peekable();
    while let Some(length) = words.peek().map(|word| count_move_words(word)) {
        let words: Vec<_> = words.by_ref().take(length).collect();
        moves::play_move(
            game,
            &words.join(" "),
            read_move(game.position().board(), &words),
        )?;
    }
    Ok(())
}

fn read_move(board: Board, words: &[&str]) -> Result<Move, Error> {
    let make_syntax_error =
        || Error::new("a move is a line number, h ROW COLUMN, v ROW COLUMN or P1(h,ROW,COLUMN)");
    let parse_line = |direction, row: &str, column: &str| match (
        moves::parse_orientation(direction),
        row.parse(),
        column.parse(),
    ) {
        (Some(orientation), Ok(row), Ok(column)) => {
            moves::find_line(board, orientation, row, column)
                .ok_or_else(|| make_range_error(board, orientation))
        }
        _ => Err(make_syntax_error()),
    };
    match *words {
        [number] if number.parse::<i128>().is_ok() => {
            let line = number
                .parse()
                .ok()
                .map(Line)
                .filter(|line| line.index() < board.line_count());
            Ok(line
                .ok_or_else(|| board.make_no_such_line_error(number))?
                .into())
        }
        [direction, row, column] => Ok(parse_line(direction, row, column)?.into()),
        [player_word, direction, row, column] => Ok(Move::with_player(
            parse_line(direction, row, column)?,
            parse_player(player_word).ok_or_else(make_syntax_error)?,
            PLAYER_NAMES,
        )),
        _ => Err(make_syntax_error()),
    }
}

fn make_range_error(board: Board, orientation: Orientation) -> Error {
    let (letter, rows, columns) = match orientation {
        Orientation::Horizontal => ('h', board.rows(), board.columns() - 1),
        Orientation::Vertical => ('v', board.rows() - 1, board.columns()),
    };
    Error::new(format!(
        "on {board}, {letter} takes rows 0 to {rows} and columns 0 to {columns}"
    ))
}
