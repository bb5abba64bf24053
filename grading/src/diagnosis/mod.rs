//! Names a known bug if a model of it reproduces a solver's wrong answers and agrees with its right ones.

mod bug;
mod evidence;
mod models;
mod search;

use boxbase_query::{Error, Tablebase};

pub use self::bug::{Bug, Diagnosis};
pub(crate) use self::evidence::Evidence;
use self::models::{BugModel, Prediction};
use crate::label::limit_solve_time;
use crate::verdict::{Correctness, Verdict};

/// A model must reproduce this share of the wrong answers on which it is tested.
const MIN_FIT_SHARE: f64 = 0.9;
/// A model must reproduce wrong answers at this many distinct positions.
const MIN_FIT_COUNT: usize = 6;
/// The probability that arbitrary errors would fit a model as well must be below this.
const MAX_CHANCE_PROBABILITY: f64 = 0.05;
/// The probability that an arbitrary wrong value equals a prediction. It is high because most errors are small.
const VALUE_MATCH_PROBABILITY: f64 = 1.0 / 3.0;
/// A model is rejected if it predicts this many times the observed number of failures among the right answers.
/// A bug may affect only some answers, as when values are always from the first player's point of view.
const MAX_FAILURE_OVERPREDICTION: f64 = 3.0;
/// Testing of one model ends once its searches have visited this many states.
const MAX_SEARCHED_STATES: usize = 1 << 21;
/// The longest solve for one prediction, in estimated seconds.
const MAX_PREDICTION_SECONDS: f64 = 0.1;
/// Values are taken for signs once this many true values lie outside -1 to 1.
const MIN_VALUES_BEYOND_SIGNS: usize = 3;

/// A diagnosis whose model fits the wrong answers.
struct Candidate {
    diagnosis: Diagnosis,
    /// The mean evidence that one wrong answer gives for the model, in bits.
    mean_bits: f64,
}

/// Returns the bugs that best explain the wrong answers in `evidence`.
pub(crate) fn diagnose(
    tablebase: &Tablebase,
    evidence: &Evidence,
) -> Result<Vec<Diagnosis>, Error> {
    if let Some(diagnosis) = diagnose_sign_values(evidence) {
        return Ok(vec![diagnosis]);
    }
    let tablebase = &limit_solve_time(tablebase, MAX_PREDICTION_SECONDS);
    let mut candidates: Vec<Candidate> = Vec::new();
    for model in &models::build_models() {
        let is_named = candidates
            .iter()
            .any(|found| found.diagnosis.bug == model.bug);
        if !is_named
            && let Some(candidate) = test_on_wrong_answers(tablebase, model, evidence)?
            && is_consistent_with_right_answers(tablebase, model, evidence)?
        {
            candidates.push(candidate);
        }
    }
    // A model that fits much worse than another one fits by coincidence.
    let max_bits = candidates
        .iter()
        .map(|found| found.mean_bits)
        .fold(0.0, f64::max);
    candidates.retain(|found| found.mean_bits >= MIN_FIT_SHARE * max_bits);
    Ok(candidates
        .into_iter()
        .map(|found| found.diagnosis)
        .collect())
}

/// Detects claimed values that stay between -1 and 1 where the true values do not.
fn diagnose_sign_values(evidence: &Evidence) -> Option<Diagnosis> {
    let wrong = evidence
        .wrong
        .iter()
        .filter(|verdict| verdict.has_wrong_value());
    let beyond_count = wrong
        .clone()
        .filter(|verdict| verdict.value.0.abs() > 1)
        .count();
    if !evidence.has_only_sign_values() || beyond_count < MIN_VALUES_BEYOND_SIGNS {
        return None;
    }
    let is_right_as_sign = |verdict: &&Verdict| {
        let expected = verdict
            .result()
            .map_or(verdict.value.0.signum(), |result| result.number().into());
        verdict
            .claimed_value
            .is_some_and(|claimed| (claimed - f64::from(expected)).abs() < 1.0)
    };
    Some(Diagnosis {
        bug: Bug::ValuesAreSigns,
        fits: wrong.clone().filter(is_right_as_sign).count(),
        of: wrong.count(),
        explanation: "Every value lies between -1 and 1, but a value counts boxes. If they mean win, tie or loss, \
                      call the field `result`, or judge by the result."
            .into(),
    })
}

/// Returns a candidate if `model` reproduces enough of the wrong answers, and chance would not.
fn test_on_wrong_answers(
    tablebase: &Tablebase,
    model: &BugModel,
    evidence: &Evidence,
) -> Result<Option<Candidate>, Error> {
    let max_miss_count = (1.0 - MIN_FIT_SHARE) * evidence.wrong.iter().count() as f64;
    let mut fit_count = 0;
    let mut test_count = 0;
    let mut bits = 0.0;
    let mut state_count = 0;
    for verdict in evidence.wrong.iter() {
        let miss_count = test_count - fit_count;
        let is_rejected =
            miss_count as f64 > max_miss_count || miss_count >= fit_count + MIN_FIT_COUNT;
        if is_rejected || (test_count >= MIN_FIT_COUNT && state_count > MAX_SEARCHED_STATES) {
            break;
        }
        let Some(prediction) = (model.predict)(tablebase, &verdict.position)? else {
            continue;
        };
        state_count += prediction.state_count;
        test_count += 1;
        if let Some(probability) = compute_match_probability(verdict, &prediction) {
            fit_count += 1;
            bits -= (probability * model.bug.effect_probability()).log2();
        }
    }
    let is_significant = fit_count >= MIN_FIT_COUNT
        && fit_count as f64 >= MIN_FIT_SHARE * test_count as f64
        && bits > -MAX_CHANCE_PROBABILITY.log2();
    Ok(is_significant.then(|| Candidate {
        diagnosis: Diagnosis {
            bug: model.bug,
            fits: fit_count,
            of: test_count,
            explanation: model.explanation.clone(),
        },
        mean_bits: bits / test_count as f64,
    }))
}

/// Whether a solver with the bug of `model` could also have given the right answers.
fn is_consistent_with_right_answers(
    tablebase: &Tablebase,
    model: &BugModel,
    evidence: &Evidence,
) -> Result<bool, Error> {
    if model.bug == Bug::NeverDeclines && evidence.has_right_decline {
        return Ok(false);
    }
    let mut conflict_count = 0;
    let mut test_count = 0;
    let mut state_count = 0;
    for verdict in evidence.right.iter() {
        if state_count > MAX_SEARCHED_STATES {
            break;
        }
        let Some(prediction) = (model.predict)(tablebase, &verdict.position)? else {
            continue;
        };
        state_count += prediction.state_count;
        test_count += 1;
        let is_other_value =
            verdict.claimed_value.is_some() && !verdict.matches_value(prediction.value);
        let is_other_move = !prediction.best_lines.is_empty()
            && verdict
                .claimed_line()
                .is_some_and(|line| !prediction.best_lines.contains(line));
        conflict_count += usize::from(is_other_value || is_other_move);
    }
    // A weak solver often plays the very move that a bug predicts, so without wrong values no conflict is tolerated.
    if model.bug == Bug::NeverDeclines || !evidence.wrong.iter().any(Verdict::has_wrong_value) {
        return Ok(conflict_count == 0);
    }
    let predicted_failure_count = conflict_count * evidence.right.population / test_count.max(1);
    Ok(predicted_failure_count as f64
        <= MAX_FAILURE_OVERPREDICTION * evidence.wrong.population as f64)
}

/// Returns `None` unless `prediction` reproduces every wrong claim of `verdict`. Otherwise returns the approximate
/// probability that an arbitrary error would match too.
fn compute_match_probability(verdict: &Verdict, prediction: &Prediction) -> Option<f64> {
    let mut probability = 1.0;
    if verdict.has_wrong_value() {
        if !verdict.matches_value(prediction.value) {
            return None;
        }
        probability *= VALUE_MATCH_PROBABILITY;
    }
    // A result has at most two wrong values, so a match is no evidence.
    if verdict.has_wrong_result()
        && verdict.judge_result(prediction.value) == Some(Correctness::Wrong)
    {
        return None;
    }
    if verdict.has_wrong_move() {
        if !prediction.best_lines.contains(verdict.claimed_line()?) {
            return None;
        }
        let max_wrong_move_count = verdict.position.open_lines().len().saturating_sub(1);
        probability *= (prediction.best_lines.len() as f64 / max_wrong_move_count as f64).min(1.0);
    }
    Some(probability)
}
