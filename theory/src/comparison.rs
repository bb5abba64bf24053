//! Compares the winner of Nimstring with the winner on boxes.

use boxbase_game::{Game, Line, Standing};
use boxbase_query::{Answer, Budget, Error, Outcome, Tablebase};
use serde::Serialize;

use crate::control::Control;
use crate::nimstring::{Nimstring, search_nimstring};
use crate::reach::Searched;
use crate::side::Side;

/// How the result of Nimstring, the fight for control, differs from the result on boxes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Comparison {
    /// The mover or the opponent.
    pub nimstring_winner: Side,
    /// The winner of the game where the score is known, and otherwise of the remaining boxes.
    pub boxes_winner: Side,
    /// Whether the two winners are the same.
    pub agree: bool,
    /// The moves that win Nimstring but are not best on boxes, in rising order.
    pub misleading: Vec<Line>,
}

impl Comparison {
    pub(crate) fn new(control: &Control, answer: &Answer) -> Self {
        let lead = |outcome: &Outcome| {
            Standing {
                score: outcome.score,
                mover: outcome.mover,
            }
            .lead()
        };
        let boxes_winner =
            Side::from_lead(answer.outcome.as_ref().map_or(0, lead) + answer.value.0);
        Self {
            nimstring_winner: control.winner,
            boxes_winner,
            agree: control.winner == boxes_winner,
            misleading: control
                .winning
                .iter()
                .copied()
                .filter(|line| !answer.best.contains(line))
                .collect(),
        }
    }
}

impl Nimstring {
    /// Compares with the answer for the same position.
    pub fn compare(&self, answer: &Answer) -> Comparison {
        Comparison::new(&self.into(), answer)
    }
}

/// The Nimstring part of an [`Analysis`](crate::Analysis) alone.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ComparedNimstring {
    /// The Nimstring values.
    #[serde(flatten)]
    pub nimstring: Nimstring,
    /// Null if the value on boxes is out of reach.
    pub comparison: Option<Comparison>,
}

/// Computes only the `nimstring` and `comparison` of [`analyse`](crate::analyse).
///
/// # Errors
/// If the search is stopped.
pub fn compare_nimstring(
    tablebase: &Tablebase,
    game: &Game,
    search_budget: Budget,
) -> Result<Searched<ComparedNimstring>, Error> {
    Ok(
        search_nimstring(tablebase, game.position(), search_budget)?.map(|nimstring| {
            ComparedNimstring {
                comparison: tablebase
                    .answer_game(game)
                    .ok()
                    .map(|answer| nimstring.compare(&answer)),
                nimstring,
            }
        }),
    )
}
