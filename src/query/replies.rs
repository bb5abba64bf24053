//! Writes the table of `query --replies`.

use std::cmp::Reverse;
use std::io::{self, Write};

use boxbase_notation::Record;
use boxbase_query::MoveReplies;

use crate::output::{self, BOLD, format_signed};

/// Writes one row per class of mirror images, in descending order of value. Among moves of equal value, the captures
/// come first, and then those that leave the opponent the fewest best replies.
pub fn write_table(out: &mut impl Write, record: &Record, moves: &[MoveReplies]) -> io::Result<()> {
    let mut rows: Vec<_> = moves
        .iter()
        .filter(|entry| entry.is_representative())
        .collect();
    if rows.is_empty() {
        return Ok(());
    }
    rows.sort_by_key(|entry| {
        (
            Reverse(entry.move_value.value),
            entry.move_value.boxes == 0,
            entry.best_reply_count,
        )
    });
    let names = record.naming.list_line_names(record.game.board());
    let width = names
        .iter()
        .map(String::len)
        .max()
        .unwrap_or(0)
        .max("Move".len());
    writeln!(
        out,
        "\n{BOLD}{:width$}  Value  Best replies  Mirror images{BOLD:#}",
        "Move"
    )?;
    for entry in rows {
        let name = &names[entry.move_value.line.index()];
        let value = format_signed(entry.move_value.value);
        let replies = match entry.move_value.boxes {
            0 => format!("{} of {}", entry.best_reply_count, entry.reply_count),
            _ => "moves again".to_owned(),
        };
        let images = output::format_short_lines(record, entry.symmetric_lines.iter().copied());
        let row = format!("{name:width$}  {value:>5}  {replies:>12}  {images}");
        writeln!(out, "{}", row.trim_end())?;
    }
    Ok(())
}
