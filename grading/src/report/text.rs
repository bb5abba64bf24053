//! Formats a report as text.

use std::fmt;

use boxbase_game::Line;
use boxbase_play::Interval;

use super::{Failure, Report, Scores, Share, SharedFact};
use crate::label::UnlabelledPosition;
use crate::rules::Judge;

/// Maximum number of unchecked fields that the text names.
const MAX_LISTED_FIELDS: usize = 12;
/// Maximum number of preceding positions that the text lists.
const MAX_LISTED_POSITIONS: usize = 20;

/// A column's heading, and a function that formats its cell, or returns `None` if nothing was measured.
type Column = (&'static str, fn(&Scores) -> Option<String>);

const COLUMNS: [Column; 16] = [
    ("positions", |scores| Some(scores.total.to_string())),
    ("wrong", |scores| Some(scores.wrong.to_string())),
    ("right values", |scores| format_share(scores.right_values)),
    ("value error", |scores| format_mean(scores.mean_value_error)),
    ("right results", |scores| format_share(scores.right_results)),
    ("result error", |scores| {
        format_mean(scores.mean_result_error)
    }),
    ("right signs", |scores| format_share(scores.right_signs)),
    ("optimal moves", |scores| format_share(scores.optimal_moves)),
    ("policy mass", |scores| {
        Some(format!("{:.1}%", Interval::to_percent(scores.policy_mass?)))
    }),
    ("boxes lost", |scores| format_mean(scores.mean_boxes_lost)),
    ("outcome thrown away", |scores| {
        format_share(scores.outcome_thrown_away)
    }),
    ("illegal", |scores| format_nonzero(scores.illegal_moves)),
    ("unanswered", |scores| format_nonzero(scores.unanswered)),
    ("timeouts", |scores| format_nonzero(scores.timeouts)),
    ("out of reach", |scores| format_nonzero(scores.out_of_reach)),
    ("unknown score", |scores| {
        format_nonzero(scores.unknown_score)
    }),
];

fn format_share(share: Option<Share>) -> Option<String> {
    share.map(|share| share.interval.to_string())
}

fn format_mean(mean: Option<f64>) -> Option<String> {
    mean.map(|mean| format!("{mean:.3}"))
}

fn format_nonzero(count: u64) -> Option<String> {
    (count > 0).then(|| count.to_string())
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_verdict(f)?;
        self.write_checked_fields(f)?;
        if let Some(failure) = &self.smallest_failure {
            write!(f, "\n{failure}")?;
        }
        if !self.shared_facts.is_empty() {
            writeln!(f)?;
        }
        for fact in &self.shared_facts {
            self.write_fact(f, fact)?;
        }
        for diagnosis in &self.diagnoses {
            writeln!(
                f,
                "\nLikely bug: {}. It explains {} of the {} wrong answers tried.\n{}",
                diagnosis.bug.name(),
                diagnosis.fits,
                diagnosis.of,
                diagnosis.explanation
            )?;
        }
        self.write_advice(f)?;
        self.write_table(f)
    }
}

impl Report {
    fn write_verdict(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scores = &self.overall;
        let status = if self.passed { "Passed" } else { "Failed" };
        write!(f, "{status}: {} of {} wrong", scores.wrong, scores.total)?;
        for (count, reason) in [
            (scores.timeouts, "timed out"),
            (scores.out_of_reach, "out of reach"),
            (scores.unknown_score, "not judged for lack of the score"),
        ] {
            if count > 0 {
                write!(f, ", and {count} {reason}")?;
            }
        }
        writeln!(f)
    }

    fn write_checked_fields(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let format_count = |share: Option<Share>, noun: &str| match share.map(|share| share.of) {
            None => format!("no {noun}s"),
            Some(1) => format!("1 {noun}"),
            Some(count) => format!("{count} {noun}s"),
        };
        let values = format_count(self.overall.right_values, "value");
        let results = format_count(self.overall.right_results, "result");
        let moves = format_count(self.overall.optimal_moves, "move");
        write!(f, "Checked: {values}, {results} and {moves}")?;
        if self.rules.judge() == Judge::Result {
            write!(f, ", judged by the result")?;
        }
        if self.rules.tolerance() > 0.0 {
            write!(f, ", with a tolerance of {}", self.rules.tolerance())?;
        }
        if self.values_are_results {
            write!(
                f,
                ". The values all lie between -1 and 1, and were read as results"
            )?;
        }
        writeln!(f)?;
        let mut chunks = self.unchecked_fields.chunks(MAX_LISTED_FIELDS);
        if let Some(names) = chunks.next() {
            let suffix = chunks.next().map_or("", |_| " and more");
            writeln!(f, "Not checked: `{}`{suffix}", names.join("`, `"))?;
        }
        Ok(())
    }

    fn write_fact(&self, f: &mut fmt::Formatter<'_>, fact: &SharedFact) -> fmt::Result {
        match fact.count == fact.of {
            true => write!(f, "In all {} failures", fact.of)?,
            false => write!(f, "In {} of the {} failures", fact.count, fact.of)?,
        }
        if fact.of < self.overall.wrong {
            write!(f, " that were measured")?;
        }
        write!(f, ", {}.", fact.description)?;
        if fact.right_of > 0 {
            write!(
                f,
                " That holds for {} of {} right answers.",
                fact.right_count, fact.right_of
            )?;
        }
        writeln!(f)
    }

    fn write_advice(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(advice) = &self.numbering_advice {
            writeln!(f, "\n{advice}")?;
        }
        if let Some(timeout) = &self.smallest_timeout {
            writeln!(
                f,
                "\nSmallest timeout: {}, {}",
                timeout.position, timeout.problem
            )?;
            if self.stopped.is_none() {
                let open_line_count = timeout.position.open_lines().len();
                writeln!(
                    f,
                    "After it, only positions with fewer than {open_line_count} open lines were asked."
                )?;
            }
        }
        if let Some(reason) = &self.stopped {
            writeln!(f, "\nStopped early: {reason}")?;
        }
        if let Some(advice) = &self.out_of_reach_advice {
            writeln!(f, "\n{advice}")?;
        }
        if self.overall.unknown_score > 0 {
            f.write_str(
                "\nWho wins depends on the boxes already taken. Give score and mover with each position, as\n\
                 in 1x2:1010110:0-1:B. A program gets them once it replies {\"want\": \"score\"}.\n",
            )?;
        }
        Ok(())
    }

    /// Returns the columns that have data. The measures of approximate numbers appear only with a tolerance.
    fn select_columns(&self) -> Vec<Column> {
        let is_shown = |(heading, format_cell): &Column| match *heading {
            "right signs" | "result error" if self.rules.tolerance() == 0.0 => false,
            _ => format_cell(&self.overall).is_some(),
        };
        COLUMNS.into_iter().filter(is_shown).collect()
    }

    fn write_table(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let columns = self.select_columns();
        let format_row = |label: String, scores| -> Vec<_> {
            let cells = columns
                .iter()
                .map(|(_, format_cell)| format_cell(scores).unwrap_or_else(|| "-".into()));
            [label].into_iter().chain(cells).collect()
        };
        let headings = columns.iter().map(|&(heading, _)| heading);
        let mut rows = vec![
            ["open"]
                .into_iter()
                .chain(headings)
                .map(String::from)
                .collect(),
        ];
        for group in &self.by_open_lines {
            rows.push(format_row(group.open_lines.to_string(), &group.scores));
        }
        rows.push(format_row("all".into(), &self.overall));

        let widths = Vec::from_fn(columns.len() + 1, |column| {
            rows.iter().map(|row| row[column].len()).max().unwrap_or(0)
        });
        for row in &rows {
            let cells = row.iter().zip(&widths);
            let cells = Vec::from_iter(cells.map(|(cell, &width)| format!("{cell:>width$}")));
            write!(f, "\n{}", cells.join("  "))?;
        }
        Ok(())
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let position = UnlabelledPosition {
            position: self.position,
            standing: self.standing.filter(|_| self.position.boxes_taken() > 0),
        };
        writeln!(f, "Smallest failure: {position}")?;
        if let Some(original) = self.shrunk_from {
            writeln!(f, "Shrunk from {original}")?;
        }
        writeln!(f, "\n{}\n", self.drawing.trim_end())?;
        writeln!(f, "Problem: {}", self.problem)?;
        let best: Vec<_> = self.best.iter().map(Line::to_string).collect();
        writeln!(
            f,
            "Truth: value {}, best lines [{}]",
            self.value,
            best.join(", ")
        )?;

        if self.reproducible == Some(false) {
            writeln!(
                f,
                "\nIt did not recur reliably in a fresh process, either alone or after the same questions."
            )?;
        }
        if !self.preceding_positions.is_empty() {
            writeln!(
                f,
                "\nA fresh process answers it correctly, so the solver keeps state between questions, such as a \
                 transposition table.\nThe failure recurs if a fresh process is first asked:"
            )?;
        }
        for position in self.preceding_positions.iter().take(MAX_LISTED_POSITIONS) {
            writeln!(f, "  {position}")?;
        }
        match self
            .preceding_positions
            .len()
            .saturating_sub(MAX_LISTED_POSITIONS)
        {
            0 => Ok(()),
            count => writeln!(
                f,
                "  and {count} more, which `preceding_positions` lists in JSON"
            ),
        }
    }
}
