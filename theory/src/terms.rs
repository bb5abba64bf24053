//! Definitions of the game's terms, which an explanation includes for readers who are new to them.

use boxbase_game::Square;
use serde::Serialize;

use crate::chains::Chain;
use crate::move_names::{MoveName, NamedMove};

/// A word that players use, and what it means.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Term {
    /// The word, as an explanation uses it.
    pub term: &'static str,
    /// A phrase that defines it.
    pub meaning: &'static str,
}

const fn make_term(term: &'static str, meaning: &'static str) -> Term {
    Term { term, meaning }
}

const CHAIN: Term = make_term(
    "chain",
    "a run of boxes that fall together; long with three or more, else short",
);
const LOOP: Term = make_term(
    "loop",
    "a chain that closes on itself, or returns to the joint that it left",
);
const JOINT: Term = make_term(
    "joint",
    "a box with three or four open sides, where chains end",
);

/// The terms that describe the fight for control, which every explanation includes.
const STRATEGY_TERMS: [Term; 5] = [
    make_term(
        "double-dealing",
        "declining the last two boxes on offer, or four of a loop, to pass the move",
    ),
    make_term(
        "loony",
        "a move that lets the opponent double-deal, or the position after it",
    ),
    make_term(
        "control",
        "making the opponent open every long chain and loop",
    ),
    make_term(
        "parity",
        "whether the long chains end up even or odd in number, which decides control",
    ),
    make_term(
        "Nimstring",
        "the game for control alone, whose value is 0 if the player to move loses it",
    ),
];

const MOVE_TERMS: [(MoveName, Term); 5] = [
    (
        MoveName::Safe,
        make_term(
            "safe",
            "a move that takes nothing, and leaves nothing to take",
        ),
    ),
    (
        MoveName::Sacrifice,
        make_term("sacrifice", "a move that gives boxes away"),
    ),
    (
        MoveName::DoubleCross,
        make_term("double-cross", "a line that completes two boxes at once"),
    ),
    (
        MoveName::HardHeartedHandout,
        make_term(
            "hard-hearted handout",
            "opening a chain of two in the middle, so that it cannot be declined",
        ),
    ),
    (
        MoveName::HalfHeartedHandout,
        make_term(
            "half-hearted handout",
            "opening a chain of two at an end, so that it can be declined",
        ),
    ),
];

impl Term {
    /// Selects the terms that apply to a position with these `loops`, `joints` and `moves`.
    pub(crate) fn select(loops: &[Chain], joints: &[Square], moves: &[NamedMove]) -> Vec<Self> {
        if moves.is_empty() {
            return Vec::new();
        }
        let mut terms = vec![CHAIN];
        terms.extend((!loops.is_empty()).then_some(LOOP));
        terms.extend((!joints.is_empty()).then_some(JOINT));
        terms.extend(STRATEGY_TERMS);
        for (name, term) in MOVE_TERMS {
            if moves.iter().any(|candidate| candidate.name == name) {
                terms.push(term);
            }
        }
        terms
    }
}
