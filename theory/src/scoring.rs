//! Marked scores, which combine a value with who must make the first loony move.
//!
//! Boxes come first. Among moves that are equal on boxes, each player prefers that the opponent makes
//! the first loony move, and then that nobody does. A *marked* score holds both as one number: three
//! times the value, and a mark of +2, 0 or -2. Values differ in steps of two, so marked scores do too.

use boxbase_game::{Peeled, Value};

use crate::side::Side;

/// The quantity that a search maximises.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scoring {
    /// The value.
    Plain,
    /// The marked score.
    Marked,
}

/// The difference between adjacent possible scores of one position.
pub const SCORE_STEP: i16 = 2;
/// The weight of one point in a marked score.
const MARKED_SCORE_PER_POINT: i16 = 3;

impl Scoring {
    /// The score for a net gain of `points`, if nobody makes a loony move.
    pub fn score_points(self, points: i16) -> i16 {
        if self == Self::Marked {
            MARKED_SCORE_PER_POINT * points
        } else {
            points
        }
    }

    /// The highest score with `points` at stake.
    pub fn compute_max_score(self, points: i16) -> i16 {
        self.score_points(points) + if self == Self::Marked { SCORE_STEP } else { 0 }
    }

    /// Returns the score for taking all coins of `offer`, excluding the remaining position.
    pub fn score_taking<T>(self, offer: &Peeled<T>) -> i16 {
        self.score_points(offer.coins.into())
    }

    /// Returns the score for double-dealing, excluding the remaining position, or `None` if `offer` cannot be
    /// declined.
    pub fn score_declining<T>(self, offer: &Peeled<T>) -> Option<i16> {
        offer
            .declinable
            .map(|declined| self.score_points(i16::from(offer.coins) - 2 * i16::from(declined)))
    }

    /// Returns the score of the player who receives `offer`, given the score `quiet` of the remaining
    /// position.
    pub fn score_offer<T>(self, offer: &Peeled<T>, quiet: i16) -> i16 {
        let taking = self.score_taking(offer) + quiet;
        self.score_declining(offer)
            .map_or(taking, |declining| taking.max(declining - quiet))
    }

    /// Returns the score that the rest of the game must reach for a loony move to score `target`. A loony
    /// move sets the mark against its player, whatever marks follow, so `target` is rounded up to a score
    /// with that mark.
    pub fn adjust_goal_for_loony_move(self, mut target: i16) -> i16 {
        while self == Self::Marked && decode_first_loony_side(target) != Side::Mover {
            target += SCORE_STEP;
        }
        target
    }
}

/// Encodes `value` and the side that must make the first loony move as a marked score.
pub fn encode_marked_score(value: Value, first_loony: Side) -> i16 {
    let mark = match first_loony {
        Side::Mover => -SCORE_STEP,
        Side::Neither => 0,
        Side::Opponent => SCORE_STEP,
    };
    MARKED_SCORE_PER_POINT * value.0 + mark
}

/// Who must make the first loony move, by the mover's marked score.
pub fn decode_first_loony_side(score: i16) -> Side {
    match score.rem_euclid(MARKED_SCORE_PER_POINT) {
        0 => Side::Neither,
        SCORE_STEP => Side::Opponent,
        _ => Side::Mover,
    }
}

/// Returns the marked score of a loony move whose score would otherwise be `score`.
pub fn apply_loony_mark(mut score: i16) -> i16 {
    while decode_first_loony_side(score) != Side::Mover {
        score -= SCORE_STEP;
    }
    score
}
