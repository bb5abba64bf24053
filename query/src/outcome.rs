//! How a game ends under best play.

use boxbase_game::{FinalScore, Line, Player};
use serde::Serialize;

/// Who wins a game.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum Winner {
    /// The player who moves first.
    A,
    /// The other player.
    B,
    /// Neither player.
    #[serde(rename = "tie")]
    Tie,
}

impl From<FinalScore> for Winner {
    fn from(score: FinalScore) -> Self {
        match score.winner() {
            Some(Player::A) => Self::A,
            Some(Player::B) => Self::B,
            None => Self::Tie,
        }
    }
}

/// The current score of a game, and its result under best play. Scores list `A`, who moves first, and then `B`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Outcome {
    /// The player to move.
    pub mover: Player,
    /// The boxes taken so far.
    pub score: [u16; 2],
    /// The final score under best play, including the penalty if the game has one.
    pub final_score: FinalScore,
    /// The winner under best play.
    pub winner: Winner,
    /// Every move after which the winner stays the same, in ascending order.
    pub kept_by: Vec<Line>,
}
