//! Reads any grid of dots: Wilson's problem files, forum diagrams, and the output of OpenSpiel, Kaggle and
//! Boxbase.
//!
//! ```text
//! B to move
//! 2 +-+ +
//!   |A|
//! 1 +-+-+
//!   a b c
//! ```

mod bands;
mod diagram;
mod dots;
mod strokes;

use boxbase_game::{Penalty, Player, Position};

use self::diagram::Diagram;
use self::dots::DotSet;
use crate::caption::Caption;
use crate::error::Error;
use crate::format::Format;
use crate::naming::Naming;
use crate::ownership::MarkedBoard;
use crate::record::Record;
use crate::rows::{Row, Rows, contains_word, split_words, starts_with_ignoring_case};
use crate::sentence;

pub(crate) fn matches_syntax(rows: Rows) -> bool {
    DotSet::detect(rows).is_some()
}

pub(crate) fn read(rows: Rows, format: Option<Format>) -> Result<Record, Error> {
    let dots = DotSet::detect(rows)
        .ok_or_else(|| Error::new("there is no board: no two rows of dots such as + +-+"))?;
    let mut surroundings = Surroundings::default();
    let diagram = Diagram::read(rows, dots, &mut surroundings.caption)?;
    for row in rows
        .lines()
        .filter(|row| !diagram.text_lines.contains(&row.number))
    {
        surroundings.read(row, &diagram, dots)?;
    }
    let is_wilson_file = surroundings.has_header || format == Some(Format::Wilson);
    let position = diagram
        .position
        .with_penalty(surroundings.caption.penalty.unwrap_or_default());
    let game = MarkedBoard {
        position,
        marks: diagram.owners,
        has_fixed_seats: is_wilson_file || diagram.is_boxbase_drawing,
    }
    .to_game(&surroundings.caption)?;
    Ok(Record {
        naming: surroundings.naming,
        ..Record::new(
            game,
            if is_wilson_file {
                Format::Wilson
            } else {
                Format::Grid
            },
        )
    })
}

/// The information in the rows above and below the board.
#[derive(Default)]
struct Surroundings {
    caption: Caption,
    /// Whether there is Wilson's first line, `penalty [RAM_MB disk_GB [A|B]]`.
    has_header: bool,
    naming: Naming,
}

impl Surroundings {
    fn read(&mut self, row: Row, diagram: &Diagram, dots: DotSet) -> Result<(), Error> {
        let text = row.text.trim_start();
        let column_count = diagram.position.board().columns();
        if dots.matches_columns(row.text, &diagram.dot_columns) {
            return Err(row.add_location(Error::from_expected(
                "a row of dots with only strokes or spaces between them",
                text,
            )));
        }
        if dots.is_stray(text) {
            return Err(row.add_location(Error::from_expected(
                "a row of dots above and below each row of boxes",
                text,
            )));
        }
        if is_ruler(text) {
            return Ok(());
        }
        if is_column_labels(text, column_count) {
            self.naming = infer_naming(text, diagram).unwrap_or(self.naming);
            return Ok(());
        }
        if row.number < *diagram.text_lines.start() && is_wilson_header(text) {
            return self
                .read_header(text)
                .map_err(|error| row.add_location(error));
        }
        self.check_answer(text, &diagram.position)
            .map_err(|error| row.add_location(error))?;
        self.caption.read(row, text)
    }

    fn read_header(&mut self, text: &str) -> Result<(), Error> {
        let make_header_error = || Error::from_expected("PENALTY [RAM_MB DISK_GB [A|B]]", text);
        let mut words: Vec<_> = split_words(text).take(5).collect();
        if let Some(mover) = words.last().and_then(|word| word.parse::<Player>().ok()) {
            self.caption.add_mover(mover.into());
            words.pop();
        }
        self.has_header = true;
        match &words[..] {
            [points, sizes @ ..]
                if sizes.len() <= 2 && sizes.iter().all(|size| size.parse::<f64>().is_ok()) =>
            {
                let points = points
                    .replace('−', "-")
                    .parse()
                    .map_err(|_| make_header_error())?;
                self.caption.set_penalty(Penalty::new(points)?)
            }
            _ => Err(make_header_error()),
        }
    }

    /// Checks the drawing against the size and digits in a Boxbase answer, which detects an incomplete copy.
    fn check_answer(&mut self, text: &str, drawn: &Position) -> Result<(), Error> {
        let heading = text
            .split_once(": ")
            .filter(|(_, rest)| rest.contains(" of boxes"));
        if let Some(board) = heading
            .and_then(|(size, _)| size.parse().ok())
            .filter(|&board| drawn.board() != board)
        {
            return Err(Error::new(format!(
                "the heading says {board}, but the board drawn is {}",
                drawn.board()
            )));
        }
        let digits = sentence::find_position_text(text)
            .filter(|_| starts_with_ignoring_case(text, "position"));
        match digits.and_then(|digits| digits.parse::<Position>().ok()) {
            Some(stated) if stated.with_penalty(Penalty::NONE) == *drawn => {
                self.caption.set_penalty(stated.penalty())
            }
            Some(_) => Err(Error::new(format!(
                "this is not the position that is drawn, which is {drawn}"
            ))),
            None => Ok(()),
        }
    }
}

/// Whether a row starts with a number and has no prose. A problem number such as `3.` is excluded.
fn is_wilson_header(text: &str) -> bool {
    let is_number = |word: &str| word.replace('−', "-").parse::<f64>().is_ok();
    split_words(text).next().is_some_and(is_number)
        && !contains_word(text)
        && !text.ends_with(['.', ')'])
}

/// Whether a row numbers the character columns with no separators, as in `01234`, `1234567890123` or `0123456789ab`.
fn is_ruler(text: &str) -> bool {
    let is_prefix_of = |first: u32, format_number: fn(u32) -> String| {
        let ruler = (first..).flat_map(|number| format_number(number).into_bytes());
        text.bytes()
            .zip(ruler)
            .all(|(actual, expected)| actual.eq_ignore_ascii_case(&expected))
    };
    let formats: [fn(u32) -> String; 3] = [
        |number| number.to_string(),
        |number| (number % 10).to_string(),
        |number| char::from_digit(number % 36, 36).into_iter().collect(),
    ];
    text.len() > 1
        && formats
            .into_iter()
            .any(|format| is_prefix_of(0, format) || is_prefix_of(1, format))
}

/// Whether a row labels the columns of boxes, of dots, or of both.
fn is_column_labels(text: &str, column_count: usize) -> bool {
    let index = |word: &str| match *word.as_bytes() {
        [letter] if letter.is_ascii_alphabetic() => {
            Some(i64::from(letter.to_ascii_lowercase() - b'a'))
        }
        _ => word.parse().ok().filter(|number| (0..100).contains(number)),
    };
    let labels: Option<Vec<i64>> = split_words(text)
        .take(2 * column_count + 2)
        .map(index)
        .collect();
    labels.is_some_and(|labels| {
        let is_run = labels.windows(2).all(|pair| pair[0].abs_diff(pair[1]) == 1);
        is_run
            && [column_count, column_count + 1, 2 * column_count + 1].contains(&labels.len())
            && text != "0"
    })
}

/// Returns the naming whose axes match the labels of `diagram`, among those that can be told apart.
fn infer_naming(text: &str, diagram: &Diagram) -> Option<Naming> {
    let matches_labels = |naming: &Naming| {
        let axes = naming.build_axes(diagram.position.board());
        let columns = axes.columns.iter().filter(|name| !name.is_empty());
        split_words(text)
            .map(str::to_lowercase)
            .eq(columns.cloned())
            && axes.rows[0] == diagram.top_label
    };
    [Naming::Dots, Naming::Trmph, Naming::LittleGolem]
        .into_iter()
        .find(matches_labels)
}
