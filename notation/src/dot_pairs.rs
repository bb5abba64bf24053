//! Reads moves of the form `[row, column, row, column]`, which give the two dots of a line from the top left.

use boxbase_game::{Board, Game, Line, Orientation};

use crate::error::Error;
use crate::moves;
use crate::rows::{parse_numbers, split_words};

/// Splits `text` into its bracketed groups. In `((0, 0), (0, 1))`, the two inner pairs form one group.
fn split_groups(text: &str) -> impl Iterator<Item = &str> {
    let mut word_count = 0;
    let mut previous = ' ';
    let ends_group = move |character: char| {
        word_count += usize::from(character.is_alphanumeric() && !previous.is_alphanumeric());
        previous = character;
        let is_end = matches!(character, ']' | ')') && word_count > 2;
        if is_end {
            word_count = 0;
        }
        is_end
    };
    text.split_inclusive(ends_group)
        .filter(|group| split_words(group).next().is_some())
        .map(|group| group.trim_start_matches(|c: char| c.is_whitespace() || "/,;])".contains(c)))
}

/// Whether `text` starts with such a move. It cannot be a history of four line numbers, because two dots of a line
/// share their row or column, and a history never repeats a number.
pub(crate) fn is_move_row(text: &str) -> bool {
    let group = split_groups(text)
        .next()
        .filter(|group| group.starts_with(['[', '(']));
    group
        .and_then(parse_numbers)
        .and_then(find_orientation)
        .is_some()
}

/// Returns the orientation of the line between two dots, if they are adjacent.
fn find_orientation([row, column, other_row, other_column]: [i64; 4]) -> Option<Orientation> {
    match [row.abs_diff(other_row), column.abs_diff(other_column)] {
        [0, 1] => Some(Orientation::Horizontal),
        [1, 0] => Some(Orientation::Vertical),
        _ => None,
    }
}

pub(crate) fn play_moves(game: &mut Game, text: &str) -> Result<(), Error> {
    for group in split_groups(text) {
        moves::play_move(game, group, parse_line(game.board(), group).map(Into::into))?;
    }
    Ok(())
}

fn parse_line(board: Board, text: &str) -> Result<Line, Error> {
    let numbers = parse_numbers(text)
        .ok_or_else(|| Error::new("a move is written [ROW, COLUMN, ROW, COLUMN]"))?;
    let orientation =
        find_orientation(numbers).ok_or_else(|| Error::new("the two dots are not neighbours"))?;
    let [row, column, other_row, other_column] = numbers;
    moves::find_line(
        board,
        orientation,
        row.min(other_row),
        column.min(other_column),
    )
    .ok_or_else(|| {
        Error::new(format!(
            "on {board}, dots have rows 0 to {} and columns 0 to {}",
            board.rows(),
            board.columns()
        ))
    })
}
