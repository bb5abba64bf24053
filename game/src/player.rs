//! The two players, the score and the player to move.

use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::position::Position;
use crate::value::Value;

/// `A` moves first on the empty board.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum Player {
    /// The first player.
    A,
    /// The second player.
    B,
}

impl Player {
    /// Both players: `A`, then `B`.
    pub const BOTH: [Self; 2] = [Self::A, Self::B];

    /// The other player.
    #[must_use]
    pub fn opponent(self) -> Self {
        match self {
            Self::A => Self::B,
            Self::B => Self::A,
        }
    }

    /// The array index of the player: 0 for `A` and 1 for `B`.
    pub fn index(self) -> usize {
        self as usize
    }
}

impl fmt::Display for Player {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["A", "B"][self.index()])
    }
}

/// The owner of a taken box.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Owner {
    /// The box counts for this player.
    Player(Player),
    /// The box counts for neither player, like those that fill the unused part of a composed
    /// problem.
    Nobody,
}

/// The boxes that each player has taken, and who is to move.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Standing {
    /// The boxes of `A` and of `B`.
    pub score: [u16; 2],
    /// Who is to move.
    pub mover: Player,
}

impl Standing {
    /// Returns the standing after a move that completes `box_count` boxes. Completing one or two
    /// boxes earns one extra turn.
    #[must_use]
    pub fn apply_move(mut self, box_count: u8) -> Self {
        self.score[self.mover.index()] += u16::from(box_count);
        if box_count == 0 {
            self.mover = self.mover.opponent();
        }
        self
    }

    /// The mover's box count minus the opponent's.
    pub fn lead(self) -> i16 {
        self.score[self.mover.index()] as i16 - self.score[self.mover.opponent().index()] as i16
    }

    /// Returns the score at the end of the game, if `position` is worth `value` to the mover.
    pub fn compute_final_score(self, position: &Position, value: Value) -> FinalScore {
        let stake = position.boxes_left() as i16 + position.penalty().value().0;
        let mut points = self.score.map(|box_count| box_count as i16);
        points[self.mover.index()] += (stake + value.0) / 2;
        points[self.mover.opponent().index()] += (stake - value.0) / 2;
        FinalScore(points)
    }
}

/// The points of `A` and `B` at the end: their boxes, plus any penalty for whoever moved last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(transparent)]
pub struct FinalScore(pub [i16; 2]);

impl FinalScore {
    /// The player with more points, or `None` for a tie.
    pub fn winner(self) -> Option<Player> {
        match self.0[0].cmp(&self.0[1]) {
            Ordering::Greater => Some(Player::A),
            Ordering::Less => Some(Player::B),
            Ordering::Equal => None,
        }
    }
}
