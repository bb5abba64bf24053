//! Determines the winner of Nimstring, the fight for control, and the winning moves.

use boxbase_game::{Line, Penalty, Position, Value};
use boxbase_query::{Answer, Error, Tablebase};
use serde::Serialize;

use crate::nimstring::Nimstring;
use crate::side::Side;

/// The winner of Nimstring and the winning moves. They are within reach much earlier than the Nimstring
/// value.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Control {
    /// The mover or the opponent.
    pub winner: Side,
    /// Every line that wins Nimstring, in rising order.
    pub winning: Vec<Line>,
}

impl Control {
    fn new(winning: Vec<Line>) -> Self {
        Self {
            winner: if winning.is_empty() {
                Side::Opponent
            } else {
                Side::Mover
            },
            winning,
        }
    }

    /// Solves `position` with the largest penalty. The loser of Nimstring draws the last line, so the values
    /// reveal the winner. Returns `None` if they are inconclusive, which requires at least as many boxes left
    /// as the size of the penalty.
    ///
    /// # Errors
    /// As for [`Tablebase::answer`].
    pub fn solve_with_penalty(
        tablebase: &Tablebase,
        position: &Position,
    ) -> Result<Option<Self>, Error> {
        let penalty = Penalty::new(Penalty::MIN).unwrap_or_default();
        tablebase
            .answer(&position.with_penalty(penalty))
            .map(|answer| Self::from_penalised_answer(&answer))
    }

    fn from_penalised_answer(answer: &Answer) -> Option<Self> {
        let mut winning = Vec::new();
        for candidate in &answer.moves {
            if infer_nimstring_win(&answer.position, candidate.value)? {
                winning.push(candidate.line);
            }
        }
        winning.sort_unstable();
        Some(Self::new(winning))
    }
}

/// Returns whether a move with `value` wins Nimstring, or `None` if the value is inconclusive.
fn infer_nimstring_win(position: &Position, value: Value) -> Option<bool> {
    // The loser can be made to pay the penalty, and at best takes every box.
    let max_loser_value = position.boxes_left() as i16 + position.penalty().value().0;
    (value.0.abs() > max_loser_value).then_some(value.0 > 0)
}

impl From<&Nimstring> for Control {
    fn from(nimstring: &Nimstring) -> Self {
        Self::new(
            nimstring
                .moves
                .iter()
                .filter(|candidate| candidate.wins)
                .map(|candidate| candidate.line)
                .collect(),
        )
    }
}
