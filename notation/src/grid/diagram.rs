//! Parses the lines and box marks of a grid of dots.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use boxbase_game::{Board, LineLocation, LineSet, Position, Square};

use super::bands::{Band, restore_indent, split_bands};
use super::dots::{DotSet, MAX_ROW_CHARS, expand_tabs, is_label};
use super::strokes;
use crate::caption::{Caption, PlayerName, SeatConvention};
use crate::drawing;
use crate::error::{Error, quote_excerpt};
use crate::rows::{Row, Rows, contains_word};

const MAX_MARK_CHARS: usize = 3;

/// A parsed drawing of a board.
pub(super) struct Diagram {
    pub position: Position,
    /// The mark in each taken box, by index.
    pub owners: Vec<Option<PlayerName>>,
    /// The character column of each dot of a row.
    pub dot_columns: Vec<usize>,
    /// Whether Boxbase drew the board.
    pub is_boxbase_drawing: bool,
    /// The numbers of the text lines that the drawing occupies.
    pub text_lines: RangeInclusive<usize>,
    /// The label to the left of the top row of dots.
    pub top_label: String,
}

impl Diagram {
    /// Reads from the first row of dots to the last. Prose to the right of the board goes to `caption`.
    pub fn read(rows: Rows, dots: DotSet, caption: &mut Caption) -> Result<Self, Error> {
        let bands = split_bands(rows, dots)?;
        let top = bands[0].dots;
        let bottom = bands[bands.len() - 1].dots;
        let top_row = restore_indent(top, bands[1].dots, dots);
        let mut parser = DiagramParser::new(dots.find_columns(&top_row), bands.len() - 1, caption)
            .map_err(|error| top.add_location(error))?;
        for (row_index, band) in bands.iter().enumerate() {
            let row = if row_index == 0 {
                top_row.clone()
            } else {
                expand_tabs(band.dots.text)
            };
            if dots.has_hidden_dots(&row, &parser.dots) {
                return Err(band.dots.add_location(Error::from_expected(
                    "a row of dots with only strokes or spaces between them",
                    band.dots.text.trim(),
                )));
            }
            parser
                .read_dots(row_index, band.dots, &row, &dots.find_columns(&row))
                .map_err(|error| band.dots.add_location(error))?;
            parser.read_boxes(row_index, band)?;
        }
        parser.check_letters()?;
        let top_label = top_row[..parser.dots[0]]
            .iter()
            .collect::<String>()
            .trim()
            .to_lowercase();
        let position = Position::new(parser.board, parser.board.lines().difference(&parser.drawn));
        // Boxbase marks chains in open boxes, with letters that others use for owners.
        let box_width = parser.dots[1] - parser.dots[0];
        let has_notes = top.text.contains('●') && box_width > 4;
        let is_boxbase_drawing = has_notes && box_width == drawing::BOX_WIDTH;
        let owners = collect_owners(&position, &parser.marks, has_notes)?;
        Ok(Self {
            position,
            owners,
            dot_columns: parser.dots,
            is_boxbase_drawing,
            text_lines: top.number..=bottom.number,
            top_label,
        })
    }
}

/// The text in a box, and the row that contains it.
#[derive(Clone)]
struct Mark<'a> {
    text: String,
    row: Row<'a>,
}

struct DiagramParser<'a, 'c> {
    board: Board,
    /// The character column of each dot of a row.
    dots: Vec<usize>,
    drawn: LineSet,
    /// The letters that are written in place of a line, each with its row and column.
    letters: Vec<(char, Row<'a>, usize)>,
    marks: Vec<Option<Mark<'a>>>,
    caption: &'c mut Caption,
}

impl<'a, 'c> DiagramParser<'a, 'c> {
    fn new(dots: Vec<usize>, rows: usize, caption: &'c mut Caption) -> Result<Self, Error> {
        let steps = dots.windows(2).map(|pair| pair[1] - pair[0]);
        let min_step = steps.clone().min().unwrap_or(0);
        let max_step = steps.max().unwrap_or(0);
        if min_step < 2 {
            return Err(Error::new("dots need a - or a space between them"));
        }
        if max_step > min_step + 1 {
            return Err(Error::new(
                "the dots are unevenly spaced, as if two boards stood side by side",
            ));
        }
        let board = Board::new(rows, dots.len() - 1)?;
        Ok(Self {
            board,
            dots,
            drawn: LineSet::EMPTY,
            letters: Vec::new(),
            marks: vec![None; board.box_count()],
            caption,
        })
    }

    fn draw(&mut self, location: LineLocation) {
        if let Some(line) = self.board.get_line_at(location) {
            self.drawn.insert(line);
        }
    }

    fn read_dots(
        &mut self,
        row_index: usize,
        source: Row<'a>,
        row: &[char],
        dots: &[usize],
    ) -> Result<(), Error> {
        if dots != self.dots {
            let cause = match (dots.len(), self.dots.len()) {
                (found, expected) if found == expected => {
                    "its dots are not below those of the top row".to_owned()
                }
                (found, expected) => format!("it has {found} dots, but the top row has {expected}"),
            };
            return Err(Error::new(format!("the board is ragged: {cause}")));
        }
        for (column, pair) in dots.windows(2).enumerate() {
            let gap = &row[pair[0] + 1..pair[1]];
            let make_gap_error = || {
                let gap = quote_excerpt(&gap.iter().collect::<String>());
                Error::new(format!(
                    "{gap} in column {} is neither a drawn line nor an open one",
                    pair[0] + 2
                ))
            };
            if let [letter] = *String::from_iter(gap).trim().as_bytes()
                && letter.is_ascii_alphabetic()
            {
                let offset = gap
                    .iter()
                    .take_while(|&&character| character == ' ')
                    .count();
                self.letters
                    .push((letter.into(), source, pair[0] + 1 + offset));
            } else if strokes::is_drawn(gap).ok_or_else(make_gap_error)? {
                self.draw(LineLocation::horizontal(row_index, column));
            }
        }
        self.read_margins(source, row)
    }

    /// Parses the text rows of `band`. A drawn vertical line has a stroke in every row, and an open one may
    /// have stubs in the first and last.
    fn read_boxes(&mut self, row_index: usize, band: &Band<'a>) -> Result<(), Error> {
        let mut strokes_by_row = Vec::new();
        for &source in &band.boxes {
            if source.text.matches('\t').count() > band.dots.text.matches('\t').count() {
                return Err(source.add_location(Error::new(
                    "a tab makes the columns of this row ambiguous; use spaces",
                )));
            }
            let strokes = self
                .read_box_row(row_index, source)
                .map_err(|error| source.add_location(error))?;
            strokes_by_row.push(strokes);
        }
        for column in 0..self.dots.len() {
            let strokes: Vec<bool> = strokes_by_row.iter().map(|row| row[column]).collect();
            match strokes[..] {
                _ if !strokes.contains(&true) => {}
                _ if !strokes.contains(&false) => {
                    self.draw(LineLocation::vertical(row_index, column))
                }
                [true, .., true] if !strokes[strokes.len() / 2] => {}
                _ => {
                    let text_column = self.dots[column] + 1;
                    let error = format!(
                        "the line in column {text_column} is only partly drawn; is a row of dots missing?"
                    );
                    return Err(band.boxes[0].add_location(Error::new(error)));
                }
            }
        }
        Ok(())
    }

    /// Records the box marks of one text row. Returns whether each dot column has a vertical stroke.
    fn read_box_row(&mut self, row_index: usize, source: Row<'a>) -> Result<Vec<bool>, Error> {
        let mut row = expand_tabs(source.text);
        row.resize(row.len().max(self.dots[self.dots.len() - 1] + 1), ' ');
        let strokes = self
            .dots
            .iter()
            .map(|&offset| strokes::is_vertical(row[offset]))
            .collect();
        for &offset in &self.dots {
            if row[offset].is_ascii_alphabetic() && !is_in_word(&row, offset) {
                self.letters.push((row[offset], source, offset));
            } else if !strokes::is_vertical(row[offset]) && !strokes::is_open(row[offset]) {
                erase_value(&mut row, offset)?;
            }
        }
        for (column, pair) in self.dots.windows(2).enumerate() {
            let inside = pair[0] + 1..pair[1];
            let is_stroke = |&offset: &usize| {
                strokes::is_vertical(row[offset]) || strokes::is_horizontal(row[offset])
            };
            if let Some(offset) = inside.clone().find(is_stroke) {
                return Err(make_character_error(&row, offset));
            }
            let text = row[inside].iter().collect::<String>().trim().to_lowercase();
            let mark = &mut self.marks[row_index * self.board.columns() + column];
            if strokes::is_filler(&text) {
                continue;
            }
            let has_other_mark =
                mark.as_ref().is_some_and(|earlier| earlier.text != text) || text.contains(' ');
            if has_other_mark
                || text.chars().count() > MAX_MARK_CHARS && !text.chars().all(char::is_alphabetic)
            {
                return Err(Error::new(format!(
                    "box {} of this row has more than one mark",
                    column + 1
                )));
            }
            *mark = Some(Mark { text, row: source });
        }
        self.read_margins(source, &row)?;
        Ok(strokes)
    }

    /// Checks that any letters are labels of open lines: distinct, and one for every open line. Otherwise a letter
    /// may as well be a drawn line, as `x` and `I` often are.
    fn check_letters(&self) -> Result<(), Error> {
        let Some(&(letter, row, offset)) = self.letters.first() else {
            return Ok(());
        };
        let distinct: BTreeSet<_> = self.letters.iter().map(|&(letter, ..)| letter).collect();
        let open_count = self.board.line_count() - self.drawn.len();
        let is_stroke = open_count == 1 && "xXI".contains(letter);
        if distinct.len() == self.letters.len() && distinct.len() == open_count && !is_stroke {
            return Ok(());
        }
        Err(row.add_location(Error::new(format!(
            "{letter:?} in column {} is ambiguous: letters label open lines only if each open line \
             has a different one",
            offset + 1
        ))))
    }

    /// Validates the text beside the board: a label on the left, and a label or prose on the right.
    fn read_margins(&mut self, source: Row, row: &[char]) -> Result<(), Error> {
        let first = self.dots[0];
        let end = self.dots[self.dots.len() - 1] + 1;
        if source.text.chars().nth(MAX_ROW_CHARS).is_some() {
            return Err(Error::new(format!(
                "a row of a board has at most {MAX_ROW_CHARS} characters"
            )));
        }
        let right: String = row[end..].iter().collect();
        let find_nonblank = |from: usize| {
            (from..row.len())
                .find(|&offset| row[offset] != ' ')
                .unwrap_or(0)
        };
        if !is_label(&row[..first].iter().collect::<String>()) {
            return Err(make_character_error(row, find_nonblank(0)));
        }
        let is_stroke =
            |character| strokes::is_vertical(character) || strokes::is_horizontal(character);
        if right.trim_start().starts_with(is_stroke) && !contains_word(&right) {
            return Err(make_character_error(row, find_nonblank(end)));
        }
        self.caption.read(source, &right)
    }
}

/// Whether the character at `offset` is adjacent to a letter or digit.
fn is_in_word(row: &[char], offset: usize) -> bool {
    let before = row[..offset].last();
    before
        .into_iter()
        .chain(row.get(offset + 1))
        .any(|character| character.is_alphanumeric())
}

/// Replaces with spaces the value that is written across the open vertical line at `offset`.
fn erase_value(row: &mut [char], offset: usize) -> Result<(), Error> {
    let length = |side: &mut dyn Iterator<Item = &char>| {
        side.take_while(|&&c| strokes::is_value_character(c))
            .count()
    };
    let start = offset - length(&mut row[..offset].iter().rev());
    let end = offset + length(&mut row[offset..].iter());
    // A box's mark may touch the brackets of a value.
    let start = (start..end.min(offset + 1))
        .rfind(|&index| row[index] == '[')
        .unwrap_or(start);
    let end = (offset..end)
        .find(|&index| row[index] == ']')
        .map_or(end, |bracket| bracket + 1);
    if end == offset || !strokes::is_value(&row[start..end].iter().collect::<String>()) {
        return Err(make_character_error(row, offset));
    }
    row[start..end].fill(' ');
    Ok(())
}

fn make_character_error(row: &[char], offset: usize) -> Error {
    let rule = "- goes between two dots, | below a dot, and an owner in a box";
    Error::new(format!(
        "{:?} is not valid in column {}: {rule}",
        row[offset],
        offset + 1
    ))
}

/// Returns the mark of each taken box. An owner's mark in an open box is an error, because it implies a
/// missing line. `has_notes` allows any mark there.
fn collect_owners(
    position: &Position,
    marks: &[Option<Mark>],
    has_notes: bool,
) -> Result<Vec<Option<PlayerName>>, Error> {
    let board = position.board();
    let owner = |square: Square| {
        marks[square.index()]
            .as_ref()
            .filter(|_| position.is_taken(square))
    };
    let owners: Vec<_> = board
        .squares()
        .map(|square| owner(square).map(|mark| PlayerName::new(&mark.text)))
        .collect();
    for (square, mark) in board.squares().zip(marks) {
        let Some(Mark { text, row }) = mark
            .as_ref()
            .filter(|_| !has_notes && !position.is_taken(square))
        else {
            continue;
        };
        let name = PlayerName::new(text);
        if SeatConvention::default().get_seat(&name).is_some() || owners.contains(&Some(name)) {
            let column = square.index() % board.columns() + 1;
            let mark = text.to_uppercase();
            return Err(row.add_location(Error::new(format!(
                "box {column} of this row holds {mark}, but has an open side"
            ))));
        }
    }
    Ok(owners)
}
