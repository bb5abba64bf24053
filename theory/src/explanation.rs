//! The part of an analysis that needs no search: chains, loops, joints, parity and move names.

use std::fmt;

use boxbase_game::{Position, Square};
use serde::Serialize;

use crate::chains::{Chain, is_joint};
use crate::move_names::NamedMove;
use crate::terms::Term;

/// A position in the terms of the game's theory. It needs no search, so it is never out of reach.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Explanation {
    /// The long and short chains, in ascending order of their lowest box.
    pub chains: Vec<Chain>,
    /// The loops, including those that pass through a joint and those that have been opened.
    pub loops: Vec<Chain>,
    /// The boxes with three or four open sides, numbered row by row from the top left.
    pub joints: Vec<Square>,
    /// Whether the player to move has a double-dealing move, and so chooses who opens the rest.
    pub loony: bool,
    /// The parity of long chains that each player needs, by the long chain rule.
    pub long_chains_wanted: WantedParity,
    /// Every legal move, by line.
    pub moves: Vec<NamedMove>,
    /// The definitions of the terms that apply to this position.
    pub terms: Vec<Term>,
}

/// The long chain rule: how many long chains each player wants in the endgame, once the mover has
/// taken all boxes on offer. Loops do not count.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct WantedParity {
    /// The parity that favours the player to move.
    pub mover: Parity,
    /// The parity that favours the opponent.
    pub opponent: Parity,
}

/// Whether a number is even or odd.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum Parity {
    /// 0, 2, 4, ...
    Even,
    /// 1, 3, 5, ...
    Odd,
}

impl fmt::Display for Parity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Self::Even { "even" } else { "odd" })
    }
}

/// Finds the chains, loops and joints of a position, and names its moves.
pub fn explain(position: &Position) -> Explanation {
    let peeled = position.peel();
    let (loops, chains): (Vec<_>, Vec<_>) = Chain::find_all(position)
        .into_iter()
        .partition(Chain::is_loop);
    let joints: Vec<_> = position
        .board()
        .squares()
        .filter(|&square| is_joint(position, square))
        .collect();
    let moves = NamedMove::list_all(position, &peeled);
    Explanation {
        terms: Term::select(&loops, &joints, &moves),
        chains,
        loops,
        joints,
        loony: peeled.declinable.is_some(),
        long_chains_wanted: WantedParity::from_quiet_position(&peeled.quiet),
        moves,
    }
}

impl WantedParity {
    /// The turn passes `lines - boxes + double-crosses` more times, and the mover wants the last
    /// turn. Each long chain but the last ends in one double-cross, and each loop in two.
    fn from_quiet_position(quiet: &Position) -> Self {
        if (quiet.open_lines().len() + quiet.boxes_left()).is_multiple_of(2) {
            Self {
                mover: Parity::Odd,
                opponent: Parity::Even,
            }
        } else {
            Self {
                mover: Parity::Even,
                opponent: Parity::Odd,
            }
        }
    }
}
