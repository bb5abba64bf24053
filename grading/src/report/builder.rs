//! Accumulates verdicts in bounded memory, and turns them into a report.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use boxbase_game::Position;
use boxbase_notation::{Drawing, sanitize_text};
use boxbase_query::{OutOfReach, Tablebase};

use super::facts::FactCounter;
use super::failure_file::FailureFile;
use super::scores::{ScoreAccumulator, Scores, Unjudged};
use super::{Failure, OpenLinesScores, Report};
use crate::diagnosis::{Bug, Evidence, diagnose};
use crate::error::Error;
use crate::rules::{GradingOptions, Judge, Rules};
use crate::verdict::{Correctness, Verdict};

/// Maximum number of unchecked field names in a report.
const MAX_FIELD_COUNT: usize = 100;
/// Maximum length of such a name, in characters.
const MAX_FIELD_NAME_LENGTH: usize = 40;
/// The share of illegal moves from which the numbering is suspect. A move in the wrong numbering is legal by chance
/// about half of the time.
const MIN_SUSPECT_ILLEGAL_SHARE: f64 = 1.0 / 3.0;

pub(crate) struct ReportBuilder {
    rules: Rules,
    statistics: VerdictStatistics,
    /// The statistics with claimed values interpreted as results, for as long as that interpretation is possible.
    statistics_as_results: Option<VerdictStatistics>,
    /// Whether `statistics` has been replaced by `statistics_as_results`.
    values_are_results: bool,
    unchecked_fields: BTreeSet<String>,
    /// The names that were added last. Consecutive replies usually have the same ones.
    last_field_names: Arc<[String]>,
    first_out_of_reach: Option<Box<OutOfReach>>,
}

/// The state that is accumulated under one interpretation of the claimed values.
#[derive(Default)]
struct VerdictStatistics {
    overall: ScoreAccumulator,
    by_open_lines: BTreeMap<usize, ScoreAccumulator>,
    smallest_failure: Option<Verdict>,
    evidence: Evidence,
    facts: FactCounter,
    failure_file: Option<FailureFile>,
}

impl VerdictStatistics {
    fn new(options: &GradingOptions) -> Result<Self, Error> {
        let failures_path = options.failures_path.as_deref();
        Ok(Self {
            failure_file: failures_path.map(FailureFile::create).transpose()?,
            ..Self::default()
        })
    }

    /// Returns the two accumulators that count `position`: the overall one, and that of its number of open lines.
    fn get_accumulators(&mut self, position: &Position) -> [&mut ScoreAccumulator; 2] {
        let entry = self.by_open_lines.entry(position.open_lines().len());
        [&mut self.overall, entry.or_default()]
    }

    fn add_verdict(&mut self, verdict: Verdict) -> Result<(), Error> {
        let correctness = verdict.correctness();
        for accumulator in self.get_accumulators(&verdict.position) {
            accumulator.add_verdict(&verdict, correctness);
        }
        self.evidence.add_verdict(&verdict, correctness);
        self.facts.add_verdict(&verdict, correctness);
        if correctness != Correctness::Wrong {
            return Ok(());
        }
        if let Some(file) = &mut self.failure_file {
            file.append(&verdict)?;
        }
        let smallest = self.smallest_failure.as_ref();
        if smallest.is_none_or(|smallest| verdict.size_key() < smallest.size_key()) {
            self.smallest_failure = Some(verdict);
        }
        Ok(())
    }
}

impl ReportBuilder {
    pub fn new(options: &GradingOptions) -> Result<Self, Error> {
        let statistics_as_results = match options.rules.judge() {
            Judge::Margin => None,
            Judge::Result => Some(VerdictStatistics::new(options)?),
        };
        Ok(Self {
            rules: options.rules,
            statistics: VerdictStatistics::new(options)?,
            statistics_as_results,
            values_are_results: false,
            unchecked_fields: BTreeSet::new(),
            last_field_names: Arc::default(),
            first_out_of_reach: None,
        })
    }

    /// Whether `verdict` is wrong under an interpretation that is still possible.
    pub fn is_possible_failure(&self, verdict: &Verdict) -> bool {
        verdict.is_wrong()
            || (self.statistics_as_results.is_some() && verdict.with_value_as_result().is_wrong())
    }

    pub fn add_verdict(&mut self, verdict: Verdict) -> Result<(), Error> {
        if let Some(value) = verdict.claimed_value
            && (value.abs() > 1.0 || verdict.claimed_result.is_some())
        {
            self.statistics_as_results = None;
        }
        if let Some(statistics) = &mut self.statistics_as_results {
            statistics.add_verdict(verdict.with_value_as_result())?;
        }
        self.statistics.add_verdict(verdict)
    }

    pub fn add_timeout(&mut self, position: &Position) {
        self.add_unjudged(position, Unjudged::Timeout);
    }

    /// Counts a position that is out of reach. Any other `error` is returned.
    pub fn add_lookup_error(&mut self, error: boxbase_query::Error) -> Result<(), Error> {
        let boxbase_query::Error::OutOfReach(cause) = error else {
            return Err(error.into());
        };
        self.add_unjudged(&cause.position, Unjudged::OutOfReach);
        self.first_out_of_reach.get_or_insert(cause);
        Ok(())
    }

    fn add_unjudged(&mut self, position: &Position, reason: Unjudged) {
        for statistics in self
            .statistics_as_results
            .iter_mut()
            .chain([&mut self.statistics])
        {
            for accumulator in statistics.get_accumulators(position) {
                accumulator.add_unjudged(reason);
            }
        }
    }

    pub fn add_unchecked_fields(&mut self, names: &Arc<[String]>) {
        let is_repeated =
            || Arc::ptr_eq(names, &self.last_field_names) || *names == self.last_field_names;
        if names.is_empty() || is_repeated() {
            return;
        }
        for name in names.iter() {
            if self.unchecked_fields.len() < MAX_FIELD_COUNT {
                let name = format!("{name:.MAX_FIELD_NAME_LENGTH$}");
                self.unchecked_fields.insert(sanitize_text(&name));
            }
        }
        self.last_field_names = names.clone();
    }

    /// The number of positions so far, judged or not.
    pub fn position_count(&self) -> usize {
        self.statistics.overall.to_scores().total as usize
    }

    /// Keeps the interpretation under which fewer answers are wrong. No verdict may be added afterwards.
    fn select_interpretation(&mut self) {
        if let Some(as_results) = self.statistics_as_results.take()
            && as_results.overall.to_scores().wrong < self.statistics.overall.to_scores().wrong
        {
            self.statistics = as_results;
            self.values_are_results = true;
        }
    }

    /// Ends the accumulation, and returns the smallest failure and whether values are interpreted as results.
    pub fn get_smallest_failure(&mut self) -> Option<(Verdict, bool)> {
        self.select_interpretation();
        Some((
            self.statistics.smallest_failure.clone()?,
            self.values_are_results,
        ))
    }

    /// Builds the report, and commits the file of failures.
    pub fn build(mut self, tablebase: &Tablebase) -> Result<Report, Error> {
        self.select_interpretation();
        let statistics = self.statistics;
        let overall = statistics.overall.to_scores();
        if overall.total == 0 {
            return Err(Error::NothingToGrade);
        }
        if let Some(file) = statistics.failure_file {
            file.commit()?;
        }
        let by_open_lines = statistics.by_open_lines.iter();
        let by_open_lines = by_open_lines.map(|(&open_lines, accumulator)| OpenLinesScores {
            open_lines,
            scores: accumulator.to_scores(),
        });
        let smallest_failure = statistics.smallest_failure.as_ref();
        let diagnoses = diagnose(tablebase, &statistics.evidence)?;
        let has_numbering_diagnosis = diagnoses
            .iter()
            .any(|found| found.bug == Bug::OtherNumbering);
        Ok(Report {
            passed: overall.wrong + overall.out_of_reach + overall.unknown_score + overall.timeouts
                == 0,
            by_open_lines: by_open_lines.collect(),
            smallest_failure: smallest_failure
                .map(|verdict| Failure::from_verdict(tablebase, verdict))
                .transpose()?,
            shared_facts: statistics.facts.select_shared_facts(),
            diagnoses,
            numbering_advice: format_numbering_advice(&overall, has_numbering_diagnosis),
            smallest_timeout: None,
            stopped: None,
            out_of_reach_advice: self.first_out_of_reach.as_ref().map(ToString::to_string),
            first_out_of_reach: self.first_out_of_reach,
            rules: self.rules,
            values_are_results: self.values_are_results,
            unchecked_fields: self.unchecked_fields.into_iter().collect(),
            overall,
        })
    }
}

/// Suggests the numbering option if at least two moves, and a large share of all moves, are illegal.
fn format_numbering_advice(scores: &Scores, has_numbering_diagnosis: bool) -> Option<String> {
    let illegal_count = scores.illegal_moves;
    let move_count = scores.optimal_moves?.of;
    if illegal_count < 2 || (illegal_count as f64) < MIN_SUSPECT_ILLEGAL_SHARE * move_count as f64 {
        return None;
    }
    let condition = match has_numbering_diagnosis {
        true => "Declare the numbering that fits",
        false => {
            "Lines are numbered from 0, horizontal ones first, row by row. If yours are in another order, declare it"
        }
    };
    Some(format!(
        "{illegal_count} of {move_count} moves are illegal. {condition} with `--numbering` (`numbering=` in Python)."
    ))
}

impl Failure {
    pub(crate) fn from_verdict(tablebase: &Tablebase, verdict: &Verdict) -> Result<Self, Error> {
        let answer = tablebase.answer(&verdict.position)?;
        Ok(Self {
            position: verdict.position,
            standing: verdict.standing,
            value: verdict.value,
            result: verdict.result(),
            claimed_value: verdict.claimed_value,
            claimed_result: verdict.claimed_result,
            claimed_move: verdict.claimed_move,
            problem: verdict.describe_problem(),
            shrunk_from: None,
            reproducible: None,
            preceding_positions: Vec::new(),
            drawing: Drawing::new(&verdict.position)
                .with_labels(answer.labels())
                .to_string(),
            best: answer.best,
        })
    }
}
