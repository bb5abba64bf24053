//! Writes the text report of `explain`: the board, its chains, and the table of moves.

mod values;

use std::cmp::Reverse;
use std::io::{self, Write};

use boxbase_game::{Line, Square};
use boxbase_notation::{Drawing, Label, Record};
use boxbase_query::Answer;
use boxbase_theory::{Analysis, Chain, NamedMove, Side};

use crate::output::{self, BOLD, format_count, format_signed, write_field, write_list};

pub fn write_report(out: &mut impl Write, record: &Record, analysis: &Analysis) -> io::Result<()> {
    let report = Report {
        record,
        analysis,
        box_marks: build_box_marks(analysis),
    };
    report.write_board(out)?;
    if analysis.position.is_over() {
        return write_field(out, "Game over", "no lines are left");
    }
    if let Some(best) = &analysis.best {
        write_wrapped_field(
            out,
            "Best move",
            &format!("{}. {}", report.format_line(best.line), best.reason),
        )?;
    }
    report.write_chains(out)?;
    report.write_values(out)?;
    report.write_moves(out)?;
    write_terms(out, analysis)
}

struct Report<'a> {
    record: &'a Record,
    analysis: &'a Analysis,
    box_marks: Vec<String>,
}

/// Returns the mark of each box: `c1` in the first chain, `L1` in the first loop, and `+` in a joint.
fn build_box_marks(
    Analysis {
        position,
        explanation,
        ..
    }: &Analysis,
) -> Vec<String> {
    let mut marks = vec!["+".to_owned(); position.board().box_count()];
    for (letter, chains) in [('c', &explanation.chains), ('L', &explanation.loops)] {
        for (chain, number) in chains.iter().zip(1..) {
            for square in &chain.boxes {
                marks[square.index()] = format!("{letter}{number}");
            }
        }
    }
    marks
}

impl Report<'_> {
    fn format_line(&self, line: Line) -> String {
        self.record
            .naming
            .format_line(self.record.game.board(), line)
    }

    /// Formats legal moves as list items, or as one item if they are all of the moves.
    fn format_lines(&self, lines: &[Line]) -> Vec<String> {
        match lines.len() {
            count if count > 1 && count == self.analysis.explanation.moves.len() => {
                vec![format!("all {count} moves")]
            }
            _ => lines.iter().map(|&line| self.format_line(line)).collect(),
        }
    }

    /// Formats a box as its row and column.
    fn format_square(&self, square: Square) -> String {
        let columns = self.record.game.board().columns();
        format!(
            "({},{})",
            square.index() / columns,
            square.index() % columns
        )
    }

    fn format_player(&self, side: Side) -> String {
        match (
            self.record
                .game
                .mover()
                .and_then(|mover| side.to_player(mover)),
            side,
        ) {
            (Some(player), _) => player.to_string(),
            (None, Side::Mover) => "the player to move".to_owned(),
            (None, Side::Opponent) => "the opponent".to_owned(),
            (None, Side::Neither) => "neither player".to_owned(),
        }
    }

    /// Wilson's mark for a move, where the mover is known.
    fn get_wilson_mark(&self, line: Line) -> Option<&str> {
        self.analysis
            .first_loony
            .found()?
            .moves
            .iter()
            .find(|candidate| candidate.line == line)?
            .mark
    }

    fn write_board(&self, out: &mut impl Write) -> io::Result<()> {
        let append_mark = |label: Label| Label {
            text: label.text + self.get_wilson_mark(label.line).unwrap_or(""),
            ..label
        };
        let labels = self
            .analysis
            .answer
            .found()
            .into_iter()
            .flat_map(Answer::labels)
            .map(append_mark);
        let drawing = Drawing::from_record(self.record)
            .with_marks(&self.box_marks)
            .with_labels(labels);
        writeln!(
            out,
            "{}\n\n{drawing:#}",
            output::format_heading(self.record)
        )?;
        write_field(out, "Position", self.analysis.position)?;
        if let Some(players) = output::format_players(self.record) {
            write_field(out, "Players", players)?;
        }
        if let Some(ending) = self.record.ending {
            write_field(out, "Result", ending)?;
        }
        output::write_score(out, &self.record.game)
    }

    fn write_chains(&self, out: &mut impl Write) -> io::Result<()> {
        let explanation = &self.analysis.explanation;
        for (label, chains) in [
            ("Chains", &explanation.chains),
            ("Loops", &explanation.loops),
        ] {
            if !chains.is_empty() {
                write_list(
                    out,
                    label,
                    chains.iter().map(|chain| self.describe_chain(chain)),
                )?;
            }
        }
        if !explanation.joints.is_empty() {
            write_field(
                out,
                "Joints",
                format_args!("{}, marked +", explanation.joints.len()),
            )?;
        }
        let mover = self.format_player(Side::Mover);
        if explanation.loony {
            write_field(
                out,
                "Loony",
                format_args!(
                    "{mover} may take every box on offer, or double-deal and keep control"
                ),
            )?;
        }
        let parity = explanation.long_chains_wanted;
        let condition = if self.analysis.position.peel().coins > 0 {
            "after the boxes on offer, "
        } else {
            ""
        };
        let opponent = format!(
            "{} an {} one",
            self.format_player(Side::Opponent),
            parity.opponent
        );
        write_field(
            out,
            "Parity",
            format_args!(
                "{condition}{mover} wants an {} number of long chains, {opponent}",
                parity.mover
            ),
        )
    }

    fn describe_chain(&self, chain: &Chain) -> String {
        let mut text = format!(
            "{} of {}",
            self.box_marks[chain.boxes[0].index()],
            format_count(chain.length, "box")
        );
        if chain.length > chain.boxes.len() {
            text += &format!(" with the joint at {}", self.format_square(chain.joints[0]));
        }
        if chain.opened {
            text += " (opened)";
        }
        text
    }

    /// Writes one row per move, in descending order of value if the values are known.
    fn write_moves(&self, out: &mut impl Write) -> io::Result<()> {
        let value = |line| self.analysis.answer.found()?.value_of(line);
        let best = self.analysis.best.as_ref().map(|best| best.line);
        let mut moves = self.analysis.explanation.moves.clone();
        moves.sort_by_cached_key(|candidate| {
            (Reverse(value(candidate.line)), Some(candidate.line) != best)
        });
        writeln!(
            out,
            "\n{BOLD}{:14}{:>5}  {:14}Name{BOLD:#}",
            "Move", "Value", "Nimstring"
        )?;
        for NamedMove {
            line,
            name,
            gives,
            loony,
        } in moves
        {
            let value = value(line).map_or("-".to_owned(), format_signed);
            let mark = self.get_wilson_mark(line).unwrap_or("");
            let gives = if gives > 0 {
                format!(", gives {gives}")
            } else {
                String::new()
            };
            let loony = if loony { ", loony" } else { "" };
            writeln!(
                out,
                "{:14}{value:>5}{mark:2}{:14}{name}{gives}{loony}",
                self.format_line(line),
                self.format_nimstring_cell(line)
            )?;
        }
        Ok(())
    }

    /// Formats the Nimstring column of `line`.
    fn format_nimstring_cell(&self, line: Line) -> String {
        let Analysis {
            nimstring,
            control,
            comparison,
            ..
        } = self.analysis;
        let Some(control) = control.found() else {
            return "-".to_owned();
        };
        let candidate = nimstring.found().and_then(|nimstring| {
            nimstring
                .moves
                .iter()
                .find(|candidate| candidate.line == line)
        });
        let summary = match (candidate, control.winning.contains(&line)) {
            (Some(candidate), true) => format!("{} wins", candidate.value),
            (Some(candidate), false) => candidate.value.to_string(),
            (None, true) => "wins".to_owned(),
            (None, false) => "loses".to_owned(),
        };
        let is_misleading = comparison
            .as_ref()
            .is_some_and(|comparison| comparison.misleading.contains(&line));
        if is_misleading {
            summary + " ?"
        } else {
            summary
        }
    }
}

fn write_terms(out: &mut impl Write, analysis: &Analysis) -> io::Result<()> {
    let terms = &analysis.explanation.terms;
    let width = terms
        .iter()
        .map(|entry| entry.term.len())
        .max()
        .unwrap_or(0);
    writeln!(out, "\n{BOLD}{:width$}  Meaning{BOLD:#}", "Term")?;
    for entry in terms {
        writeln!(out, "{:width$}  {}", entry.term, entry.meaning)?;
    }
    Ok(())
}

/// Writes a labelled field, wrapped at spaces.
fn write_wrapped_field(out: &mut impl Write, label: &str, text: &str) -> io::Result<()> {
    const WIDTH: usize = 88;
    let mut label = label;
    let mut row = String::new();
    for word in text.split_inclusive(' ') {
        if row.len() + word.len() > WIDTH {
            write_field(
                out,
                std::mem::take(&mut label),
                std::mem::take(&mut row).trim_end(),
            )?;
        }
        row += word;
    }
    write_field(out, label, row)
}
