//! Keeps a bounded sample of a solver's answers for the diagnosis.

use std::collections::BTreeMap;

use crate::theory_kind::TheoryKind;
use crate::verdict::{Correctness, Verdict};

/// Maximum number of wrong answers that are kept for each number of open lines.
const MAX_WRONG_PER_SIZE: usize = 24;
/// Maximum number of right answers that are kept for each number of open lines.
const MAX_RIGHT_PER_SIZE: usize = 8;

/// Verdicts at distinct positions, keyed by their number of open lines.
#[derive(Default)]
pub(super) struct VerdictSample {
    groups: BTreeMap<usize, Vec<Verdict>>,
    /// The number of verdicts that were offered, whether or not they were kept.
    pub population: usize,
}

impl VerdictSample {
    fn add(&mut self, verdict: &Verdict, max_group_size: usize) {
        self.population += 1;
        let group = self
            .groups
            .entry(verdict.position.open_lines().len())
            .or_default();
        if group.len() < max_group_size
            && group.iter().all(|kept| kept.position != verdict.position)
        {
            group.push(verdict.clone());
        }
    }

    /// Iterates in ascending order of open lines.
    pub fn iter(&self) -> impl Iterator<Item = &Verdict> + Clone {
        self.groups.values().flatten()
    }
}

#[derive(Default)]
pub(crate) struct Evidence {
    /// Wrong answers that a bug's model could reproduce.
    pub(super) wrong: VerdictSample,
    /// Right answers with an optimal move or a value.
    pub(super) right: VerdictSample,
    /// Whether some right answer is possible only for a solver that declines boxes.
    pub(super) has_right_decline: bool,
    /// The minimum and maximum of all claimed values.
    value_bounds: Option<(f64, f64)>,
}

impl Evidence {
    pub fn add_verdict(&mut self, verdict: &Verdict, correctness: Correctness) {
        if let Some(value) = verdict.claimed_value {
            let (min, max) = self.value_bounds.unwrap_or((value, value));
            self.value_bounds = Some((min.min(value), max.max(value)));
        }
        if correctness == Correctness::Wrong {
            let is_off_board = verdict.is_illegal() && verdict.claimed_move.is_none();
            if !verdict.is_unanswered() && !is_off_board {
                self.wrong.add(verdict, MAX_WRONG_PER_SIZE);
            }
        } else if verdict.has_optimal_move() || verdict.claimed_value.is_some() {
            self.right.add(verdict, MAX_RIGHT_PER_SIZE);
            self.has_right_decline = self.has_right_decline || is_right_decline(verdict);
        }
    }

    /// Whether all claimed values lie between -1 and 1 without being equal.
    pub(super) fn has_only_sign_values(&self) -> bool {
        self.value_bounds
            .is_some_and(|(min, max)| -1.0 <= min && min < max && max <= 1.0)
    }
}

/// Whether the right answer `verdict` plays a move that declines boxes, or has the exact value of such a move.
fn is_right_decline(verdict: &Verdict) -> bool {
    let lines = match verdict.claimed_line() {
        Some(line) if verdict.has_optimal_move() => Some([line].into_iter().collect()),
        _ => verdict
            .best_lines
            .filter(|_| verdict.rules.tolerance() < 1.0),
    };
    lines.is_some_and(|lines| {
        [TheoryKind::DeclineChain, TheoryKind::DeclineLoop]
            .iter()
            .any(|kind| kind.matches(&verdict.position, &lines))
    })
}
