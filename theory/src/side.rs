//! Identifies a player relative to the player to move.

use std::cmp::Ordering;

use boxbase_game::Player;
use serde::Serialize;

/// One of the players, seen from the player to move, or neither.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum Side {
    /// The player to move.
    Mover,
    /// The other player.
    Opponent,
    /// Neither, as in a tie.
    Neither,
}

impl Side {
    /// The player on this side when `mover` is to move.
    pub fn to_player(self, mover: Player) -> Option<Player> {
        match self {
            Self::Mover => Some(mover),
            Self::Opponent => Some(mover.opponent()),
            Self::Neither => None,
        }
    }

    /// Returns the side that is ahead if the mover leads by `lead` boxes.
    pub(crate) fn from_lead(lead: i16) -> Self {
        match lead.cmp(&0) {
            Ordering::Greater => Self::Mover,
            Ordering::Less => Self::Opponent,
            Ordering::Equal => Self::Neither,
        }
    }
}
