//! Finds the rows of dots in a text.

use super::strokes;
use crate::rows::{Rows, contains_word};

/// Character sets that are always dots. If a text has rows of both sets, the one that occurs first is used.
const UNAMBIGUOUS_DOTS: [&str; 2] = ["●•○◦∙⋅", "+＋┌┬┐├┼┤└┴┘┏┳┓┣╋┫┗┻┛╔╦╗╠╬╣╚╩╝╭╮╰╯"];
/// Characters that may also mark open lines, boxes or owners. They are dots only if the text has no
/// unambiguous ones.
const AMBIGUOUS_DOTS: [&str; 5] = ["o", "O", "*", ".", "·"];
/// The maximum length of a row of a board, in characters.
pub(super) const MAX_ROW_CHARS: usize = 1000;
const TAB_STOP: usize = 8;
const MAX_LABEL_CHARS: usize = 3;

/// The set of characters that a board uses for its dots.
#[derive(Clone, Copy)]
pub(super) struct DotSet(&'static str);

/// Converts a row to one character per display column, expanding tabs.
pub(super) fn expand_tabs(text: &str) -> Vec<char> {
    let mut row = Vec::new();
    for character in text.chars().take(MAX_ROW_CHARS) {
        match character {
            '\t' => row.resize((row.len() + 1).next_multiple_of(TAB_STOP), ' '),
            _ => row.push(if character.is_whitespace() {
                ' '
            } else {
                character
            }),
        }
    }
    row
}

/// Whether `text` is valid to the left of a board: empty, or a row label.
pub(super) fn is_label(text: &str) -> bool {
    let name = text.trim().trim_end_matches([':', ')']);
    name.len() <= MAX_LABEL_CHARS
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && !contains_word(name)
}

impl DotSet {
    /// Detects the dot characters. The text must have at least two rows of them.
    pub fn detect(rows: Rows) -> Option<Self> {
        let find_first_row = |dots: Self| {
            let mut found = rows.iter().filter(|row| dots.is_row(row.text));
            found
                .next()
                .zip(found.next())
                .map(|(first, _)| first.number)
        };
        let find_topmost = |sets: &[&'static str]| {
            sets.iter()
                .filter_map(|&set| Some((find_first_row(Self(set))?, set)))
                .min()
        };
        find_topmost(&UNAMBIGUOUS_DOTS)
            .or_else(|| find_topmost(&AMBIGUOUS_DOTS))
            .map(|(_, set)| Self(set))
    }

    /// Whether `text` is a row of dots.
    pub fn is_row(self, text: &str) -> bool {
        // The first few characters are enough to reject most rows.
        let start = text.trim_start();
        let first = start
            .char_indices()
            .take(4 * MAX_LABEL_CHARS)
            .find(|&(_, character)| self.0.contains(character));
        if !first.is_some_and(|(column, _)| is_label(&start[..column])) {
            return false;
        }
        let row = expand_tabs(text);
        let dots = self.find_columns(&row);
        let is_spaced = dots.windows(2).any(|pair| pair[1] > pair[0] + 1);
        // A table of decimal numbers is not a board.
        let is_decimal_point =
            |&column: &usize| row[column] == '.' && column > 0 && row[column - 1].is_ascii_digit();
        is_spaced && !dots.iter().any(is_decimal_point)
    }

    /// Returns the column of each dot in `row`, ignoring any prose to the right of the board.
    pub fn find_columns(self, row: &[char]) -> Vec<usize> {
        let prose_start = row
            .windows(2)
            .position(|pair| pair.iter().all(|character| character.is_alphabetic()));
        let mut dots = Vec::new();
        for column in 0..prose_start.unwrap_or(row.len()) {
            if self.0.contains(row[column]) && (dots.is_empty() || !is_sign(row, column)) {
                dots.push(column);
            }
        }
        dots
    }

    /// Whether `text` has dots spaced like `dot_columns`, whatever is between them. Such a row is part of the board
    /// even if it also looks like prose, as `oxo o` does.
    pub fn matches_columns(self, text: &str, dot_columns: &[usize]) -> bool {
        let row = expand_tabs(text);
        let is_dot = |column: usize| {
            row.get(column)
                .is_some_and(|&character| self.0.contains(character))
        };
        let Some(start) = (0..row.len()).find(|&column| is_dot(column)) else {
            return false;
        };
        // The columns are relative to the row's first dot, because its indentation may have been lost.
        let columns: Vec<_> = dot_columns
            .iter()
            .map(|column| column - dot_columns[0] + start)
            .collect();
        let end = columns[columns.len() - 1] + 1;
        let match_count = columns.iter().filter(|&&column| is_dot(column)).count();
        let has_every_dot =
            match_count == columns.len() && row.get(end).is_none_or(|&next| next == ' ');
        let is_incomplete_row = match_count >= 2 && start == dot_columns[0] && row.len() <= end;
        is_label(&String::from_iter(&row[..start])) && has_every_dot || is_incomplete_row
    }

    /// Whether more dots follow `dot_columns` in `row` at the same spacing, in what [`Self::find_columns`] took for prose.
    pub fn has_hidden_dots(self, row: &[char], dot_columns: &[usize]) -> bool {
        let [.., previous, last] = *dot_columns else {
            return false;
        };
        // A letter may be in the next dot's column by chance, so letters must match twice.
        let required_count = if self.0.contains(char::is_alphabetic) {
            2
        } else {
            1
        };
        (1..=required_count).all(|step| {
            row.get(last + step * (last - previous))
                .is_some_and(|&character| self.0.contains(character))
        })
    }

    /// Whether `text`, a row above or below the board, looks like a fragment of the board.
    pub fn is_stray(self, text: &str) -> bool {
        let has_dot = text.contains(|character| self.0.contains(character));
        let is_fragment = has_dot
            && (UNAMBIGUOUS_DOTS.contains(&self.0) || text.contains(strokes::is_horizontal));
        let is_value = || text.contains(char::is_numeric) && !text.contains(strokes::is_horizontal);
        !contains_word(text) && (text.contains(strokes::is_vertical) || is_fragment && !is_value())
    }
}

/// Whether the character in `column` is the sign of a value, as in `+ +1 +`.
fn is_sign(row: &[char], column: usize) -> bool {
    let digits = row[column + 1..]
        .iter()
        .take_while(|character| character.is_ascii_digit())
        .count();
    row[column] == '+'
        && digits > 0
        && row.get(column + 1 + digits) != Some(&'+')
        && " [(+".contains(row[column - 1])
}
