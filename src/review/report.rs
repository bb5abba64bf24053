//! Formats a review as text for a person.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use boxbase_game::Player;
use boxbase_notation::{Drawing, Record};
use boxbase_query::{Review, ReviewedMove, Winner};

use crate::output::{self, BOLD, format_count, format_signed, write_field, write_list};

/// The most best moves that a row of the table names.
const MAX_BEST_MOVES: usize = 6;
/// The minimum width in characters of the column of lines.
const MIN_LINE_COLUMN_WIDTH: usize = 12;

pub fn write(out: &mut impl Write, record: &Record, review: &Review) -> io::Result<()> {
    writeln!(
        out,
        "{}\n\n{:#}",
        output::format_heading(record),
        Drawing::from_record(record)
    )?;
    write_moves(out, record, review)?;
    if let Some(players) = output::format_players(record) {
        write_field(out, "Players", players)?;
    }
    if let Some(unjudged_moves) = format_unjudged_moves(review) {
        write_field(
            out,
            "Too early",
            format_args!("{unjudged_moves}; a larger --budget or a table reaches further back"),
        )?;
    }
    if review.outcome.is_some() {
        write_losses(out, review)?;
    }
    match (review.ending, &review.outcome) {
        (Some(ending), _) => write_field(out, "Result", ending)?,
        (None, Some(outcome)) if review.game.position().is_over() => {
            write_field(out, "Result", output::format_result(outcome))?
        }
        (None, Some(outcome)) => {
            write_field(
                out,
                "Result",
                format_args!(
                    "unfinished; with best play from here, {}",
                    output::format_result(outcome)
                ),
            )?;
        }
        (None, None) => {}
    }
    if let Some(source) = &review.source {
        write_field(out, "Source", output::format_source(source))?;
    }
    Ok(())
}

/// Describes the moves that are not judged, as in `the first 12 moves`.
fn format_unjudged_moves(review: &Review) -> Option<String> {
    let first = review.numbers[review.moves.iter().position(|step| step.value.is_none())?];
    let last = review.numbers[review.unjudged - 1];
    let unit = review.notation.unit();
    Some(match first {
        1 => format!("the first {}", format_count(last, unit)),
        _ if first == last => format!("{unit} {last}"),
        _ => format!("{unit}s {first} to {last}"),
    })
}

/// Writes one row for each judged move.
fn write_moves(out: &mut impl Write, record: &Record, review: &Review) -> io::Result<()> {
    if review.moves.iter().all(|step| step.value.is_none()) {
        return Ok(());
    }
    let names = record.naming.list_line_names(record.game.board());
    let width = names
        .iter()
        .map(String::len)
        .fold(MIN_LINE_COLUMN_WIDTH, usize::max);
    let unit = if record.naming.counts_turns() {
        "Turn"
    } else {
        "Move"
    };
    writeln!(
        out,
        "{BOLD}{unit}  By  {:width$}  Value  Loss     Best moves{BOLD:#}",
        "Line"
    )?;
    for (number, step) in review.numbers.iter().zip(&review.moves) {
        let (Some(value), Some(loss), Some(best)) = (step.value, step.loss, &step.best) else {
            continue;
        };
        let (style, mark) = match loss {
            0 => (Style::new(), ""),
            _ if step.changed_winner() => (AnsiColor::Red.on_default().bold(), "??"),
            _ => (AnsiColor::Yellow.on_default(), "?"),
        };
        let mut best_names =
            output::format_short_lines(record, best.iter().copied().take(MAX_BEST_MOVES));
        if best.len() > MAX_BEST_MOVES {
            best_names += &format!(" and {} more", best.len() - MAX_BEST_MOVES);
        }
        let player = step
            .player
            .map_or("-".to_owned(), |player| player.to_string());
        let line = &names[step.line.index()];
        let value = format_signed(value);
        writeln!(
            out,
            "{style}{number:4}  {player:2}  {line:width$}  {value:>5}  {loss:4} {mark:2}  {best_names}{style:#}"
        )?;
    }
    writeln!(out)
}

fn write_losses(out: &mut impl Write, review: &Review) -> io::Result<()> {
    let sum_losses = |player| -> u32 {
        let player_moves = review
            .moves
            .iter()
            .filter(|step| step.player == Some(player));
        player_moves
            .filter_map(|step| step.loss)
            .map(u32::from)
            .sum()
    };
    write_field(
        out,
        "Total loss",
        format_args!("A {}, B {}", sum_losses(Player::A), sum_losses(Player::B)),
    )?;

    let decisive_moves = review
        .numbers
        .iter()
        .zip(&review.moves)
        .filter(|(_, step)| step.changed_winner());
    let unit = review.notation.unit();
    let decisive_moves: Vec<_> = decisive_moves
        .map(|(number, step)| format!("{unit} {number} ({})", format_winner_change(step)))
        .collect();
    if decisive_moves.is_empty() {
        return write_field(out, "Decisive", "no judged move changed the winner");
    }
    write_list(out, "Decisive", decisive_moves)
}

/// Describes how a move changed the winner, as in `A's win to a tie`.
fn format_winner_change(step: &ReviewedMove) -> String {
    let format_winner = |winner| match winner {
        Some(Winner::A) => "A's win",
        Some(Winner::B) => "B's win",
        _ => "a tie",
    };
    format!(
        "{} to {}",
        format_winner(step.winner_before),
        format_winner(step.winner_after)
    )
}
