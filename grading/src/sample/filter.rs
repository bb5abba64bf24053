//! The conditions that a sampled position must meet.

use std::str::FromStr;

use boxbase_game::Position;
use boxbase_query::Tablebase;

use super::{Sampler, Split};
use crate::error::{Error, parse_choice};
use crate::label::{LabelResult, LabelledPosition, UnlabelledPosition, label_with_standings};
use crate::theory_kind::TheoryKind;

/// A condition on the best moves of a position, which selects puzzles.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Filter {
    /// Exactly one move is optimal.
    UniqueBest,
    /// Every optimal move gives boxes away, although a safe move exists.
    Sacrifice,
}

impl FromStr for Filter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let choices = [
            ("unique-best", Self::UniqueBest),
            ("sacrifice", Self::Sacrifice),
        ];
        parse_choice(text, &choices, "a filter", "unique-best or sacrifice")
    }
}

impl Sampler {
    pub(super) fn is_in_split(&self, position: &Position) -> bool {
        self.split
            .is_none_or(|split| split == Split::from_position(position))
    }

    /// Whether `position` meets the conditions that can be checked without solving it.
    pub(crate) fn accept_position(&self, position: &Position) -> bool {
        let lacks_sacrifice = || TheoryKind::EarlySacrifice.select_moves(position).is_empty();
        self.is_in_split(position)
            && !(self.filters.contains(&Filter::Sacrifice) && lacks_sacrifice())
    }

    /// Whether `labels` meet the conditions on the values of moves.
    pub(crate) fn accept_labels(&self, labels: &LabelledPosition) -> bool {
        if self.choice_matters && labels.best_lines().len() == labels.moves.len() {
            return false;
        }
        self.filters.iter().all(|filter| match filter {
            Filter::UniqueBest => labels.best_lines().len() == 1,
            Filter::Sacrifice => {
                TheoryKind::EarlySacrifice.matches(&labels.position, &labels.best_lines())
            }
        })
    }

    /// Labels `batch`, and drops the positions whose labels fail a condition. Errors are kept.
    pub(crate) fn label_and_filter(
        &self,
        tablebase: &Tablebase,
        batch: &[UnlabelledPosition],
    ) -> Vec<LabelResult> {
        let mut results = label_with_standings(tablebase, batch);
        results.retain(|result| {
            result
                .as_ref()
                .map_or(true, |labels| self.accept_labels(labels))
        });
        results
    }
}
