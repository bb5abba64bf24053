//! Formatting that the commands share: text for a terminal, and JSON.

use std::fmt::Display;
use std::io::{self, Write};

use anstyle::Style;
use boxbase_game::{Game, Line, Penalty, Player, Value};
use boxbase_notation::{Format, Record};
use boxbase_query::{OutOfReach, Outcome, SourceName, units};

pub const BOLD: Style = Style::new().bold();
const LABEL_WIDTH: usize = 12;
const PAGE_WIDTH: usize = 100;

/// Formats the board's size in words, because programs disagree on whether a size counts dots or boxes, and
/// on its order.
pub fn format_heading(record: &Record) -> String {
    let position = record.game.position();
    let board = position.board();
    let rows = format_count(board.rows(), "row");
    let columns = format_count(board.columns(), "column");
    let mut heading = format!("{BOLD}{board}{BOLD:#}: {rows} and {columns} of boxes");
    if position.penalty() != Penalty::NONE {
        heading += &format!(
            ", with {} for whoever moves last",
            position.penalty().value()
        );
    }
    if record.format != Format::Boxbase {
        heading += &format!(", read as {}", record.format);
    }
    heading
}

/// Formats `count` with `noun`, pluralised if necessary.
pub fn format_count(count: usize, noun: &str) -> String {
    let plural_suffix = match count {
        1 => "",
        _ if noun.ends_with('x') => "es",
        _ => "s",
    };
    format!("{count} {noun}{plural_suffix}")
}

pub fn format_signed(value: Value) -> String {
    if value.0 == 0 {
        "0".to_owned()
    } else {
        format!("{:+}", value.0)
    }
}

/// Formats the players' names and colours, if `record` has any.
pub fn format_players(record: &Record) -> Option<String> {
    let describe = |player: Player| {
        let name = record.names[player.index()]
            .as_ref()
            .map(|name| format!("\"{name}\""));
        let colour = record.colours.map(|colours| colours[player.index()]);
        Some(match (name, colour) {
            (Some(name), Some(colour)) => format!("{player} is {name} ({colour})"),
            (Some(name), None) => format!("{player} is {name}"),
            (None, colour) => format!("{player} is {}", colour?),
        })
    };
    let known: Vec<_> = Player::BOTH.into_iter().filter_map(describe).collect();
    (!known.is_empty()).then(|| known.join(", "))
}

/// Formats a sequence of `lines` with the short names of the record's naming.
pub fn format_short_lines(record: &Record, lines: impl IntoIterator<Item = Line>) -> String {
    let names: Vec<_> = lines
        .into_iter()
        .map(|line| record.naming.format_short_line(record.game.board(), line))
        .collect();
    names.join(if names.iter().any(|name| name.contains(' ')) {
        "; "
    } else {
        " "
    })
}

/// Formats the final score, as in `B wins 4 to 2`.
pub fn format_result(outcome: &Outcome) -> String {
    let [a, b] = outcome.final_score.0;
    match outcome.final_score.winner() {
        Some(winner) => format!("{winner} wins {} to {}", a.max(b), a.min(b)),
        None => format!("a tie, {a} to {b}"),
    }
}

pub fn format_source(name: &SourceName) -> String {
    match name {
        SourceName::Table(file) => format!("table {file}"),
        SourceName::Solved => "solved on demand".to_owned(),
    }
}

/// Whether `error` means that the reader closed the pipe, as `head` does. That is not a failure.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// Formats `error` with its causes, and the option or command that would resolve it.
pub fn format_error(error: &anyhow::Error) -> String {
    let out_of_reach = error.chain().find_map(|cause| match cause.downcast_ref() {
        Some(boxbase_query::Error::OutOfReach(cause)) => format_advice(cause),
        _ => None,
    });
    out_of_reach.map_or_else(
        || format!("{error:#}"),
        |advice| format!("{error:#}. {advice}"),
    )
}

/// Suggests the options or the command that would bring the position within reach, if any can.
pub fn format_advice(cause: &OutOfReach) -> Option<String> {
    let cost = cause.cost?;
    let root = cause.position.short_text();
    let memory = cause
        .memory_needed()
        .map(|bytes| format!("--memory {}", units::memory(bytes).replace(' ', "")));
    Some(match (cause.seconds_needed(), memory) {
        (Some(seconds), None) => format!("`--budget {seconds}` answers it"),
        (Some(seconds), Some(memory)) => format!("`--budget {seconds} {memory}` answers it"),
        (None, Some(memory)) if cost.seconds <= cause.budget.seconds => {
            format!("`{memory}` answers it")
        }
        _ => format!("`boxbase build {root} --estimate` says what its table would take"),
    })
}

/// Writes one row with `label` in the left column.
pub fn write_field(out: &mut impl Write, label: &str, text: impl Display) -> io::Result<()> {
    writeln!(out, "{BOLD}{label:LABEL_WIDTH$}{BOLD:#}{text}")
}

/// Writes the score and the mover, where they are known.
pub fn write_score(out: &mut impl Write, game: &Game) -> io::Result<()> {
    match (game.score(), game.mover()) {
        (Some([a, b]), Some(mover)) => write_field(
            out,
            "Score",
            format_args!("A {a}, B {b}, with {mover} to move"),
        ),
        (Some([a, b]), None) => write_field(out, "Score", format_args!("A {a}, B {b}")),
        (None, Some(mover)) => {
            write_field(out, "Score", format_args!("unknown, with {mover} to move"))
        }
        (None, None) => Ok(()),
    }
}

/// Writes a labelled list, wrapped between its items.
pub fn write_list(
    out: &mut impl Write,
    label: &str,
    items: impl IntoIterator<Item = String>,
) -> io::Result<()> {
    let mut text = String::new();
    let mut width = LABEL_WIDTH;
    for item in items {
        if width + item.len() + 2 > PAGE_WIDTH && !text.is_empty() {
            text += &format!(",\n{:LABEL_WIDTH$}", "");
            width = LABEL_WIDTH;
        } else if !text.is_empty() {
            text += ", ";
            width += 2;
        }
        width += item.len();
        text += &item;
    }
    write_field(out, label, text)
}

/// Prints `result` as one line of JSON. An error is printed as `{"error": ...}` and also returned.
pub fn print_json(result: anyhow::Result<impl serde::Serialize>) -> anyhow::Result<()> {
    writeln!(io::stdout(), "{}", to_json(&result))?;
    result.map(drop)
}

pub fn to_json(result: &anyhow::Result<impl serde::Serialize>) -> String {
    let error = |error: &dyn Display| serde_json::json!({ "error": error.to_string() }).to_string();
    match result {
        Ok(value) => serde_json::to_string(value).unwrap_or_else(|cause| error(&cause)),
        Err(cause) => error(&format_error(cause)),
    }
}

/// Prints a report, in colour if standard output is a terminal.
pub fn print(write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> io::Result<()> {
    let mut report = Vec::new();
    write(&mut report)?;
    anstream::stdout().write_all(&report)
}
