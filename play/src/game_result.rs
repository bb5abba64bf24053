//! The result of a game for one player: win, tie or loss.

use std::cmp::Ordering;
use std::fmt;

use boxbase_game::Value;
use serde::Serialize;

/// How a game ends for one player. As a number it is -1, 0 or 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum GameResult {
    /// Fewer points than the opponent.
    Loss = -1,
    /// As many points as the opponent.
    Tie = 0,
    /// More points than the opponent.
    Win = 1,
}

impl GameResult {
    /// Returns the result for a player who is `lead` boxes ahead and gains `value` from the remaining boxes.
    pub fn new(lead: i16, value: Value) -> Self {
        match (lead + value.0).cmp(&0) {
            Ordering::Less => Self::Loss,
            Ordering::Equal => Self::Tie,
            Ordering::Greater => Self::Win,
        }
    }

    /// The result as -1, 0 or 1.
    pub fn number(self) -> i8 {
        self as i8
    }
}

impl fmt::Display for GameResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Loss => "loss",
            Self::Tie => "tie",
            Self::Win => "win",
        })
    }
}
