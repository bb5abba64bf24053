//! The report of a match, and its text form.

use std::fmt;

use boxbase_game::{FinalScore, Game, Line, Player};
use serde::Serialize;

use crate::game_result::GameResult;
use crate::interval::Interval;

/// The result of a match from the first agent's point of view. `Display` formats it as text, in which the
/// agents are called ONE and OTHER.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct MatchReport {
    /// The number of games that the first agent won, including forfeits.
    pub wins: usize,
    /// The number of ties.
    pub ties: usize,
    /// The number of games that the first agent lost.
    pub losses: usize,
    /// The first agent's proportion of the points, where a tie counts as half a win.
    pub points: Interval,
    /// The seed of the openings.
    pub seed: u64,
    /// The games in order. A forfeited game ends before the offending move.
    pub games: Vec<Game>,
    /// The summary of each game.
    pub summaries: Vec<GameSummary>,
}

/// The result of one game from the first agent's point of view.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct GameSummary {
    /// The first agent's seat.
    pub seat: Player,
    /// The first agent's result.
    pub result: GameResult,
    /// The points of `A` and `B` when the game ended.
    pub final_score: FinalScore,
    /// The cause of the loss, for whichever agent lost. `None` for a tie.
    pub lost: Option<LossCause>,
}

/// The cause of a loss. Moves are numbered from 1, including those of the opening.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "cause", rename_all = "snake_case")]
pub enum LossCause {
    /// The loser gave no legal move in time.
    Forfeit {
        /// The number of the move that the loser failed to make.
        move_number: usize,
        /// The description of the loser's fault.
        fault: String,
    },
    /// The loser gave up a win or a tie, and never regained one.
    Mistake {
        /// The number of the losing move.
        move_number: usize,
        /// The line of the losing move.
        line: Line,
        /// The optimal lines.
        best: Vec<Line>,
    },
    /// The game was already lost when it came within exact reach, and remained lost.
    Unjudged {
        /// The last move that was too early to judge.
        move_number: usize,
    },
    /// The game was already lost after the random opening, and remained lost.
    Opening,
}

impl MatchReport {
    /// Creates the report. Returns `None` if `games` is empty.
    pub(crate) fn new(seed: u64, games: Vec<Game>, summaries: Vec<GameSummary>) -> Option<Self> {
        let count_games = |result| {
            summaries
                .iter()
                .filter(|summary| summary.result == result)
                .count()
        };
        let [wins, ties, losses] =
            [GameResult::Win, GameResult::Tie, GameResult::Loss].map(count_games);
        let points = Interval::new(wins as f64 + ties as f64 / 2.0, games.len() as f64);
        (!games.is_empty()).then_some(Self {
            wins,
            ties,
            losses,
            points,
            seed,
            games,
            summaries,
        })
    }

    /// Writes the number of losses by cause, for the games that ended in `result`. `loser` is the losing
    /// agent's name.
    fn write_losses(
        &self,
        f: &mut fmt::Formatter<'_>,
        loser: &str,
        result: GameResult,
    ) -> fmt::Result {
        let mut forfeits = Vec::new();
        let mut mistakes = Vec::new();
        let mut unjudged = Vec::new();
        let mut lost_opening_count = 0;
        let lost = self
            .summaries
            .iter()
            .filter(|summary| summary.result == result);
        for cause in lost.filter_map(|summary| summary.lost.as_ref()) {
            match cause {
                LossCause::Forfeit { fault, .. } => forfeits.push(fault),
                LossCause::Mistake { move_number, .. } => mistakes.push(*move_number),
                LossCause::Unjudged { move_number } => unjudged.push(*move_number),
                LossCause::Opening => lost_opening_count += 1,
            }
        }
        if let Some(first) = forfeits.first() {
            writeln!(
                f,
                "{loser} lost {} by forfeit. The first: {first}",
                forfeits.len()
            )?;
        }
        if !mistakes.is_empty() {
            writeln!(
                f,
                "{loser} lost {} by a mistake at move {}",
                mistakes.len(),
                format_range(&mut mistakes)
            )?;
        }
        if !unjudged.is_empty() {
            writeln!(
                f,
                "{loser} lost {} before exact reach, by move {}",
                unjudged.len(),
                format_range(&mut unjudged)
            )?;
        }
        if lost_opening_count > 0 {
            writeln!(f, "{loser} lost {lost_opening_count} from a lost opening")?;
        }
        Ok(())
    }
}

/// Formats the nonempty `numbers` as in `14 to 21, median 17`.
fn format_range(numbers: &mut [usize]) -> String {
    numbers.sort_unstable();
    match *numbers {
        [min, .., max] if min < max => {
            format!("{min} to {max}, median {}", numbers[numbers.len() / 2])
        }
        _ => numbers[0].to_string(),
    }
}

impl fmt::Display for MatchReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            wins,
            ties,
            losses,
            points,
            seed,
            ..
        } = self;
        writeln!(
            f,
            "ONE won {wins}, tied {ties} and lost {losses}: {points} of the points, with seed {seed}"
        )?;
        self.write_losses(f, "ONE", GameResult::Loss)?;
        self.write_losses(f, "OTHER", GameResult::Win)?;
        for (number, (game, summary)) in (1..).zip(self.games.iter().zip(&self.summaries)) {
            write!(f, "\nGame {number}: {summary}\n{game}")?;
        }
        Ok(())
    }
}

impl fmt::Display for GameSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [own_score, opponent_score] =
            [self.seat, self.seat.opponent()].map(|player| self.final_score.0[player.index()]);
        write!(
            f,
            "a {} for ONE as {}, {own_score} to {opponent_score}",
            self.result, self.seat
        )?;
        let loser = if self.result == GameResult::Loss {
            "ONE"
        } else {
            "OTHER"
        };
        match &self.lost {
            Some(LossCause::Forfeit { move_number, fault }) => {
                write!(f, ". {loser} forfeited at move {move_number}: {fault}")
            }
            Some(LossCause::Mistake {
                move_number, line, ..
            }) => {
                write!(f, ". {loser} lost it at move {move_number}, line {line}")
            }
            Some(LossCause::Unjudged { move_number }) => {
                write!(f, ". {loser} had lost it by move {move_number}")
            }
            Some(LossCause::Opening) => write!(f, ". {loser} had a lost opening"),
            None => Ok(()),
        }
    }
}
