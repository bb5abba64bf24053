//! Writes the fields of the `explain` report that need a solve or a search: the value, Nimstring and Wilson's marks.

use std::io::{self, Write};

use boxbase_game::Line;
use boxbase_theory::{
    Analysis, Comparison, Control, FirstLoony, Nimstring, Region, Searched, Side,
};

use super::{Report, write_wrapped_field};
use crate::explain::advice::format_with_advice;
use crate::output::{format_count, format_signed, write_field, write_list};

impl Report<'_> {
    pub(super) fn write_values(&self, out: &mut impl Write) -> io::Result<()> {
        let Analysis {
            answer,
            nimstring,
            control,
            comparison,
            first_loony,
            ..
        } = self.analysis;
        match answer {
            Searched::Found(answer) => {
                write_field(
                    out,
                    "Value",
                    format_args!(
                        "{} for {}",
                        format_signed(answer.value),
                        self.format_player(Side::Mover)
                    ),
                )?;
            }
            Searched::OutOfReach(cause) => {
                write_wrapped_field(out, "Value", &format_with_advice(cause))?
            }
        }
        match (nimstring, control.found()) {
            (Searched::Found(nimstring), _) => self.write_nimstring(out, nimstring)?,
            (Searched::OutOfReach(cause), None) => {
                write_wrapped_field(out, "Nimstring", &format_with_advice(cause))?
            }
            (Searched::OutOfReach(cause), Some(control)) => {
                let text = format!(
                    "{}. The Nimstring value is {}",
                    self.format_control(control),
                    format_with_advice(cause)
                );
                write_wrapped_field(out, "Nimstring", &text)?;
            }
        }
        if let Some(comparison) = comparison {
            self.write_comparison(out, comparison)?;
        }
        if let Some(control) = control
            .found()
            .filter(|control| !control.winning.is_empty())
        {
            write_list(out, "Control by", self.format_lines(&control.winning))?;
        }
        match first_loony {
            Searched::Found(first_loony) => self.write_first_loony(out, first_loony),
            Searched::OutOfReach(_) if answer.found().is_none() => Ok(()),
            Searched::OutOfReach(cause) => {
                write_wrapped_field(out, "First loony", &format_with_advice(cause))
            }
        }
    }

    fn format_control(&self, control: &Control) -> String {
        format!(
            "{} wins the fight for control",
            self.format_player(control.winner)
        )
    }

    fn write_nimstring(&self, out: &mut impl Write, nimstring: &Nimstring) -> io::Result<()> {
        write_field(
            out,
            "Nimstring",
            format_args!(
                "{}, so {}",
                nimstring.value,
                self.format_control(&nimstring.into())
            ),
        )?;
        if nimstring.regions.len() > 1 {
            let describe = |Region { boxes, value }: &Region| {
                format!(
                    "{value} for {} from {}",
                    format_count(boxes.len(), "box"),
                    self.format_square(boxes[0])
                )
            };
            write_list(out, "Regions", nimstring.regions.iter().map(describe))?;
        }
        Ok(())
    }

    fn write_comparison(&self, out: &mut impl Write, comparison: &Comparison) -> io::Result<()> {
        if !comparison.agree {
            let objective = if self.record.game.standing().is_some() {
                "the game"
            } else {
                "more of the boxes left"
            };
            write_field(
                out,
                "But",
                format_args!(
                    "{} wins {objective}",
                    self.format_player(comparison.boxes_winner)
                ),
            )?;
        }
        if !comparison.misleading.is_empty() {
            let count = format_count(comparison.misleading.len(), "move");
            write_field(
                out,
                "Misleading",
                format_args!("{count} that would win Nimstring but cost boxes, marked ?"),
            )?;
        }
        Ok(())
    }

    /// Wilson's marks name A and B. Where the mover is unknown, the moves are listed instead.
    fn write_first_loony(&self, out: &mut impl Write, first_loony: &FirstLoony) -> io::Result<()> {
        let summary = format!(
            "with best play, {} must make the first loony move",
            self.format_player(first_loony.by)
        );
        if self.record.game.mover().is_some() {
            return write_wrapped_field(
                out,
                "First loony",
                &format!("{summary}. A value is marked v where A must, and ^ where B must"),
            );
        }
        let list_lines = |side| {
            first_loony
                .moves
                .iter()
                .filter(|candidate| candidate.by == side)
                .map(|candidate| candidate.line)
                .collect()
        };
        let mut groups: Vec<(Side, Vec<Line>)> = [Side::Opponent, Side::Neither, Side::Mover]
            .map(|side| (side, list_lines(side)))
            .into();
        groups.retain(|(_, lines)| !lines.is_empty());
        groups.sort_by_key(|(_, lines)| lines.len());
        let mut text = summary;
        for (index, (side, lines)) in groups.iter().enumerate().filter(|_| groups.len() > 1) {
            let is_largest = index + 1 == groups.len();
            let moves = if is_largest {
                "any other move".to_owned()
            } else {
                self.format_lines(lines).join(" or ")
            };
            text += &format!(". After {moves}, {} must", self.format_player(*side));
        }
        write_wrapped_field(out, "First loony", &text)
    }
}
