//! Writes the summary by player that ends a review of many games.

use std::io::{self, Write};

use boxbase_query::{PlayerSummaries, PlayerSummary};

use crate::output::BOLD;

pub fn write_table(out: &mut impl Write, summaries: &PlayerSummaries) -> io::Result<()> {
    let width = summaries
        .iter()
        .map(|summary| summary.name.chars().count())
        .fold("Player".len(), usize::max);
    writeln!(
        out,
        "{BOLD}{:width$}  Games  Won  Tied  Lost  Judged moves  Mistakes  Decisive  Total loss{BOLD:#}",
        "Player"
    )?;
    for summary in summaries.iter() {
        let PlayerSummary {
            name,
            game_count,
            wins,
            ties,
            losses,
            judged_move_count,
            mistake_count,
            decisive_mistake_count,
            total_loss,
        } = summary;
        writeln!(
            out,
            "{name:width$}  {game_count:5}  {wins:3}  {ties:4}  {losses:4}  {judged_move_count:12}  {mistake_count:8}  \
             {decisive_mistake_count:8}  {total_loss:10}"
        )?;
    }
    Ok(())
}
