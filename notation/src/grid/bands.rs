//! Groups the text rows of a drawn board by the row of boxes that they belong to.

use boxbase_game::Board;

use super::dots::{DotSet, expand_tabs};
use crate::error::Error;
use crate::rows::{Row, Rows, contains_word};

/// The maximum number of text rows between two rows of dots.
const MAX_BAND_ROWS: usize = 15;

/// A row of dots and the nonempty text rows between it and the next row of dots.
pub(super) struct Band<'a> {
    pub dots: Row<'a>,
    pub boxes: Vec<Row<'a>>,
}

pub(super) fn split_bands(rows: Rows, dots: DotSet) -> Result<Vec<Band>, Error> {
    let dot_row_count = rows.iter().filter(|row| dots.is_row(row.text)).count();
    let mut bands: Vec<Band> = Vec::new();
    for row in rows.iter() {
        if dots.is_row(row.text) {
            bands.push(Band {
                dots: row,
                boxes: Vec::new(),
            });
        } else if let Some(band) = bands.last_mut() {
            if row
                .text
                .split_whitespace()
                .next()
                .is_some_and(|word| contains_word(word) && row.is_prose())
            {
                return Err(row.add_location(Error::new(
                    "there is prose between rows of dots; give one board at a time",
                )));
            }
            if band.boxes.len() == MAX_BAND_ROWS {
                return Err(row.add_location(Error::from_expected("a row of dots", row.text)));
            }
            band.boxes.push(row);
        }
        if bands.len() == dot_row_count {
            break;
        }
        if bands.len() > Board::MAX_SIDE {
            let columns = dots.find_columns(&expand_tabs(bands[0].dots.text)).len() - 1;
            return Err(boxbase_game::Error::BoardSize {
                rows: dot_row_count - 1,
                columns,
            }
            .into());
        }
    }
    Ok(bands)
}

/// Returns the top row. If it starts the text without indentation, it gets that of `next`, because copying
/// often drops the first row's indentation.
pub(super) fn restore_indent(top: Row, next: Row, dots: DotSet) -> Vec<char> {
    let row = expand_tabs(top.text);
    let is_trimmed = top.number == 1 && !top.text.starts_with(char::is_whitespace);
    let lost_indent =
        dots.find_columns(&expand_tabs(next.text))[0].saturating_sub(dots.find_columns(&row)[0]);
    [vec![' '; if is_trimmed { lost_indent } else { 0 }], row].concat()
}
