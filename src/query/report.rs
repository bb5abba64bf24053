//! Formats an answer as text for a person.

use std::io::{self, Write};

use boxbase_game::{Line, Player};
use boxbase_notation::{Drawing, Record};
use boxbase_query::{Answer, BestLine};

use crate::output::{self, format_count, format_signed, write_field, write_list};

pub fn write(
    out: &mut impl Write,
    record: &Record,
    answer: &Answer,
    best_line: &BestLine,
) -> io::Result<()> {
    let position = &answer.position;
    writeln!(
        out,
        "{}\n\n{:#}",
        output::format_heading(record),
        Drawing::from_record(record).with_labels(answer.labels())
    )?;
    write_field(out, "Position", position)?;
    if let Some(players) = output::format_players(record) {
        write_field(out, "Players", players)?;
    }
    if position.is_over() {
        let result = answer
            .outcome
            .as_ref()
            .map_or("the score is unknown".to_owned(), output::format_result);
        write_field(out, "Game over", result)?;
    } else {
        write_analysis(out, record, answer, best_line)?;
    }
    if let Some(ending) = answer.ending {
        write_field(out, "Result", ending)?;
    }
    write_field(out, "Source", output::format_source(&answer.source))
}

/// Writes the score, value and best moves of a position whose game is not over.
fn write_analysis(
    out: &mut impl Write,
    record: &Record,
    answer: &Answer,
    best_line: &BestLine,
) -> io::Result<()> {
    let format_lines = |lines: &[Line]| match lines.len() {
        count if count > 1 && count == answer.moves.len() => vec![format!("all {count} moves")],
        _ => lines
            .iter()
            .map(|&line| record.naming.format_line(answer.position.board(), line))
            .collect(),
    };
    let mover = record.game.mover();
    let mover_name = mover.map_or("the player to move".to_owned(), |mover| mover.to_string());

    output::write_score(out, &record.game)?;
    let boxes_left = format_count(answer.position.boxes_left(), "box");
    write_field(
        out,
        "Value",
        format_args!(
            "{} for {mover_name}, from the {boxes_left} left",
            format_signed(answer.value)
        ),
    )?;
    if let Some(outcome) = &answer.outcome {
        write_field(out, "Best play", output::format_result(outcome))?;
    }
    write_list(out, "Best moves", format_lines(&answer.best))?;
    match answer
        .outcome
        .as_ref()
        .map(|outcome| (outcome.final_score.winner(), outcome))
    {
        Some((None, outcome)) => write_list(out, "Still ties", format_lines(&outcome.kept_by))?,
        Some((winner, outcome)) if winner == mover => {
            write_list(out, "Still wins", format_lines(&outcome.kept_by))?
        }
        _ => {}
    }
    let continuation_hint = (!best_line.end().is_over()).then(|| "and on with --line".to_owned());
    write_list(
        out,
        "Best line",
        format_turns(record, best_line).chain(continuation_hint),
    )
}

/// Formats the lines of each turn as one item, after the player's letter if that is known.
fn format_turns(record: &Record, best_line: &BestLine) -> impl Iterator<Item = String> {
    let mut mover = record.game.mover();
    best_line
        .moves
        .split_inclusive(|step| step.boxes == 0)
        .map(move |turn| {
            let lines = output::format_short_lines(record, turn.iter().map(|step| step.line));
            let text = mover.map_or(lines.clone(), |player| format!("{player} {lines}"));
            mover = mover.map(Player::opponent);
            text
        })
}
