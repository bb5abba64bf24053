//! Counts, shares and means over a set of verdicts.

use boxbase_play::Interval;
use serde::Serialize;

use crate::verdict::{Correctness, Verdict};

/// Counts, shares and means over a set of positions. A measure is `None` if nothing was claimed for it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Scores {
    /// All positions, judged or not.
    pub total: u64,
    /// Positions with a wrong value, result or move, a crash or an invalid reply.
    pub wrong: u64,
    /// Positions that the tablebase cannot solve. They are neither right nor wrong.
    pub out_of_reach: u64,
    /// Positions that the agent did not answer in time. They are neither right nor wrong.
    pub timeouts: u64,
    /// Moves that are already drawn or not on the board. They are included in `wrong`.
    pub illegal_moves: u64,
    /// Crashes and invalid replies. They are included in `wrong`.
    pub unanswered: u64,
    /// Claimed values within the tolerance.
    pub right_values: Option<Share>,
    /// The mean absolute error of claimed values.
    pub mean_value_error: Option<f64>,
    /// Moves that preserve the value.
    pub optimal_moves: Option<Share>,
    /// The mean of the position's value minus the move's value, over legal moves.
    pub mean_boxes_lost: Option<f64>,
    /// Legal moves that turn a win into less or a tie into a loss, among positions with a known score.
    pub outcome_thrown_away: Option<Share>,
    /// The mean probability that policies give to optimal moves.
    pub policy_mass: Option<f64>,
    /// Claimed results within the tolerance.
    pub right_results: Option<Share>,
    /// The mean absolute error of claimed results, over positions with a known result.
    pub mean_result_error: Option<f64>,
    /// Claimed values and results with the true sign, or within 0.5 of zero if the true number is zero.
    pub right_signs: Option<Share>,
    /// Positions at which a claim's correctness depends on an unknown score. They are neither right nor wrong.
    pub unknown_score: u64,
}

/// The proportion `count / of`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Share {
    /// The number of answers that have the property.
    pub count: u64,
    /// The number of answers on which it was measured.
    pub of: u64,
    /// The proportion, with its confidence interval.
    #[serde(flatten)]
    pub interval: Interval,
}

/// The reason why a position has no verdict.
#[derive(Clone, Copy)]
pub(super) enum Unjudged {
    OutOfReach,
    Timeout,
}

#[derive(Clone, Copy, Default)]
struct ShareAccumulator {
    hit_count: u64,
    trial_count: u64,
}

impl ShareAccumulator {
    /// Counts one trial, unless `is_hit` is `None`.
    fn add(&mut self, is_hit: Option<bool>) {
        self.hit_count += u64::from(is_hit == Some(true));
        self.trial_count += u64::from(is_hit.is_some());
    }

    fn to_share(self) -> Option<Share> {
        (self.trial_count > 0).then(|| Share {
            count: self.hit_count,
            of: self.trial_count,
            interval: Interval::new(self.hit_count as f64, self.trial_count as f64),
        })
    }
}

#[derive(Clone, Copy, Default)]
struct MeanAccumulator {
    sum: f64,
    count: u64,
}

impl MeanAccumulator {
    /// Adds one observation, unless it is `None`.
    fn add(&mut self, observation: Option<f64>) {
        self.sum += observation.unwrap_or(0.0);
        self.count += u64::from(observation.is_some());
    }

    fn to_mean(self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / self.count as f64)
    }
}

/// A claimed value or result, and the true one.
#[derive(Clone, Copy)]
struct NumericClaim {
    claimed: f64,
    expected: f64,
}

impl NumericClaim {
    fn absolute_error(self) -> f64 {
        (self.claimed - self.expected).abs()
    }

    fn has_right_sign(self) -> bool {
        if self.expected == 0.0 {
            self.claimed.abs() <= 0.5
        } else {
            self.claimed * self.expected > 0.0
        }
    }
}

/// The running sums from which [`Scores`] are computed.
#[derive(Clone, Copy, Default)]
pub(super) struct ScoreAccumulator {
    total: u64,
    wrong: u64,
    out_of_reach: u64,
    timeouts: u64,
    unknown_score: u64,
    illegal_moves: u64,
    unanswered: u64,
    right_values: ShareAccumulator,
    right_results: ShareAccumulator,
    right_signs: ShareAccumulator,
    optimal_moves: ShareAccumulator,
    outcome_thrown_away: ShareAccumulator,
    value_error: MeanAccumulator,
    result_error: MeanAccumulator,
    boxes_lost: MeanAccumulator,
    policy_mass: MeanAccumulator,
}

impl ScoreAccumulator {
    pub fn add_verdict(&mut self, verdict: &Verdict, correctness: Correctness) {
        self.total += 1;
        self.wrong += u64::from(correctness == Correctness::Wrong);
        self.unknown_score += u64::from(correctness == Correctness::Unknown);
        self.unanswered += u64::from(verdict.is_unanswered());
        self.add_value(verdict);
        self.add_result(verdict);
        self.add_move(verdict);
    }

    fn add_value(&mut self, verdict: &Verdict) {
        let claim = verdict.claimed_value.map(|claimed| NumericClaim {
            claimed,
            expected: verdict.value.0.into(),
        });
        self.right_values
            .add(claim.map(|_| !verdict.has_wrong_value()));
        self.value_error
            .add(claim.map(NumericClaim::absolute_error));
        self.right_signs
            .add(claim.map(NumericClaim::has_right_sign));
    }

    fn add_result(&mut self, verdict: &Verdict) {
        let Some(claimed) = verdict.claimed_result else {
            return;
        };
        let claim = verdict.result().map(|expected| NumericClaim {
            claimed,
            expected: expected.number().into(),
        });
        self.right_results
            .add(match verdict.judge_result(verdict.value) {
                None | Some(Correctness::Unknown) => None,
                Some(correctness) => Some(correctness == Correctness::Right),
            });
        self.result_error
            .add(claim.map(NumericClaim::absolute_error));
        self.right_signs
            .add(claim.map(NumericClaim::has_right_sign));
    }

    fn add_move(&mut self, verdict: &Verdict) {
        self.policy_mass.add(verdict.policy_mass);
        if verdict.is_illegal() {
            self.illegal_moves += 1;
            self.optimal_moves.add(Some(false));
        }
        let Some(move_value) = verdict.move_value else {
            return;
        };
        self.optimal_moves.add(Some(verdict.has_optimal_move()));
        self.boxes_lost
            .add(Some((verdict.value.0 - move_value.0).into()));
        if verdict.lead().is_some() {
            let changes_result = verdict.judge_move_by_result() == Some(Correctness::Wrong);
            self.outcome_thrown_away.add(Some(changes_result));
        }
    }

    pub fn add_unjudged(&mut self, reason: Unjudged) {
        self.total += 1;
        match reason {
            Unjudged::OutOfReach => self.out_of_reach += 1,
            Unjudged::Timeout => self.timeouts += 1,
        }
    }

    pub fn to_scores(self) -> Scores {
        Scores {
            total: self.total,
            wrong: self.wrong,
            out_of_reach: self.out_of_reach,
            timeouts: self.timeouts,
            unknown_score: self.unknown_score,
            illegal_moves: self.illegal_moves,
            unanswered: self.unanswered,
            right_values: self.right_values.to_share(),
            mean_value_error: self.value_error.to_mean(),
            right_results: self.right_results.to_share(),
            mean_result_error: self.result_error.to_mean(),
            right_signs: self.right_signs.to_share(),
            optimal_moves: self.optimal_moves.to_share(),
            mean_boxes_lost: self.boxes_lost.to_mean(),
            outcome_thrown_away: self.outcome_thrown_away.to_share(),
            policy_mass: self.policy_mass.to_mean(),
        }
    }
}
