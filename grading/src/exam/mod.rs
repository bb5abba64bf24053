//! Examines a running agent: asks it about positions, and judges its replies.

mod endgames;
mod questions;
mod reproduction;
mod session;
mod suite;
mod theory_positions;

use boxbase_play::Agent;
use boxbase_query::Tablebase;

pub use self::questions::Questions;
use self::questions::iter_all_positions;
use self::reproduction::FailureInvestigator;
use self::session::Session;
pub use self::suite::Suite;
use self::theory_positions::select_theory_positions;
use crate::error::Error;
use crate::label::{LabelResult, LabelledPosition};
use crate::report::{Report, ReportBuilder, Timeout};
use crate::rules::GradingOptions;
use crate::sample::{MAX_BATCH_SIZE, SampleStream, Sampler};

/// The exam ends after this many crashes, invalid replies and timeouts.
const MAX_UNANSWERED_COUNT: usize = 10;
/// A sampled exam has one position of each theory kind for every this many positions.
const POSITIONS_PER_THEORY_POSITION: usize = 40;
/// Maximum number of positions of one theory kind in a sampled exam.
const MAX_POSITIONS_PER_KIND: usize = 100;

/// Asks `agent` about the positions of `questions`, and reports how it did. The agent is called on this thread only.
///
/// After a timeout, only positions with fewer open lines are asked. The smallest failure is confirmed in a fresh
/// process if the agent can [restart](Agent::restart), and is then shrunk.
///
/// A question has the sampler's score and mover, if the sampler tracks them. Otherwise, if results are judged, it
/// is a game from the empty board with a nearly level score.
///
/// # Errors
/// If the questions cannot be generated, a table is damaged, the failures cannot be written, or the agent is
/// interrupted.
pub fn examine(
    tablebase: &Tablebase,
    agent: &mut dyn Agent,
    questions: &Questions,
    options: impl Into<GradingOptions>,
) -> Result<Report, Error> {
    let options = options.into();
    let mut exam = Exam {
        tablebase,
        builder: ReportBuilder::new(&options)?,
        session: Session::start(agent, options.rules),
        unanswered_count: 0,
        smallest_timeout: None,
        stop_reason: None,
    };
    match questions {
        Questions::Sampled(sampler) => exam.ask_sample(sampler, Vec::new())?,
        Questions::SampledWithTheory(sampler) => {
            let quota = (sampler.count / POSITIONS_PER_THEORY_POSITION).min(MAX_POSITIONS_PER_KIND);
            exam.ask_sample(sampler, select_theory_positions(tablebase, sampler, quota)?)?;
        }
        Questions::All(sampler) => exam.ask_all_positions(sampler)?,
        Questions::Suite(suite) => {
            for labels in suite.positions() {
                exam.ask_position(labels)?;
            }
        }
    }
    exam.finish()
}

struct Exam<'a> {
    tablebase: &'a Tablebase,
    builder: ReportBuilder,
    session: Session<'a>,
    unanswered_count: usize,
    smallest_timeout: Option<Timeout>,
    stop_reason: Option<String>,
}

impl Exam<'_> {
    /// The largest number of open lines that may still be asked. It is 0 once the exam has stopped.
    fn max_open_lines(&self) -> usize {
        match &self.smallest_timeout {
            _ if self.stop_reason.is_some() => 0,
            Some(timeout) => timeout.position.open_lines().len() - 1,
            None => usize::MAX,
        }
    }

    /// Asks about one position and records the verdict, unless the position has too many open lines.
    fn ask_position(&mut self, labels: &LabelledPosition) -> Result<(), Error> {
        let position = labels.position;
        if position.open_lines().len() > self.max_open_lines() {
            return Ok(());
        }
        let (verdict, unchecked_fields) = self.session.ask_and_record(labels)?;
        self.builder.add_unchecked_fields(&unchecked_fields);
        if verdict.is_unanswered() {
            let problem = verdict.describe_problem();
            self.unanswered_count += 1;
            if self.unanswered_count == MAX_UNANSWERED_COUNT {
                self.stop_reason = Some(format!(
                    "{MAX_UNANSWERED_COUNT} positions got no answer; on {position}, {problem}"
                ));
            }
            if verdict.is_timeout() {
                if position.open_lines().len() == 1 {
                    self.stop_reason =
                        Some("no position is smaller than the one that timed out".into());
                }
                self.smallest_timeout = Some(Timeout { position, problem });
                self.builder.add_timeout(&position);
                return Ok(());
            }
        }
        self.builder.add_verdict(verdict)
    }

    /// Asks about the positions of `batch`, in ascending order of open lines.
    fn ask_batch(&mut self, mut batch: Vec<LabelResult>) -> Result<(), Error> {
        batch.sort_by_key(|result| result.as_ref().map_or(0, |labels| labels.moves.len()));
        for result in batch {
            match result {
                Ok(labels) => self.ask_position(&labels)?,
                Err(error) => self.builder.add_lookup_error(error)?,
            }
        }
        Ok(())
    }

    /// Asks about `sampler.count` positions: all `theory_positions`, and the rest from `sampler`. Those that are
    /// skipped after a timeout are replaced by smaller ones.
    fn ask_sample(
        &mut self,
        sampler: &Sampler,
        theory_positions: Vec<LabelledPosition>,
    ) -> Result<(), Error> {
        self.ask_until_timeout(sampler, theory_positions)?;
        let mut replacement = sampler.clone();
        while self.builder.position_count() < sampler.count && self.max_open_lines() > 0 {
            let min_open_lines = match *replacement.open_lines.start() {
                start if start <= self.max_open_lines() => start,
                _ => 1,
            };
            replacement.open_lines = min_open_lines..=self.max_open_lines();
            replacement.count = sampler.count - self.builder.position_count();
            replacement.seed = replacement.seed.wrapping_add(1);
            match self.ask_until_timeout(&replacement, Vec::new()) {
                // The filters may leave no smaller position. The report then has fewer positions.
                Err(Error::TooFewPositions { .. } | Error::NoChoice) => break,
                result => result?,
            }
        }
        Ok(())
    }

    /// Asks about batches of the sample, up to and including the first batch in which the agent times out or stops.
    fn ask_until_timeout(
        &mut self,
        sampler: &Sampler,
        theory_positions: Vec<LabelledPosition>,
    ) -> Result<(), Error> {
        let mut stream = SampleStream::new(sampler, self.tablebase, MAX_BATCH_SIZE)?;
        stream.restore(&theory_positions, 0);
        if sampler.distinct {
            stream.exclude_positions(self.session.iter_asked_positions());
        }
        let mut batch: Vec<_> = theory_positions.into_iter().map(Ok).collect();
        let initial_max_open_lines = self.max_open_lines();
        while self.max_open_lines() == initial_max_open_lines {
            while batch.len() < MAX_BATCH_SIZE
                && let Some(rows) = stream.next_batch()?
            {
                batch.extend(rows);
            }
            if batch.is_empty() {
                break;
            }
            self.ask_batch(std::mem::take(&mut batch))?;
        }
        Ok(())
    }

    fn ask_all_positions(&mut self, sampler: &Sampler) -> Result<(), Error> {
        let mut positions = iter_all_positions(sampler)?.peekable();
        while let Some(next) = positions.peek()
            && next.position.open_lines().len() <= self.max_open_lines()
        {
            let batch: Vec<_> = positions.by_ref().take(MAX_BATCH_SIZE).collect();
            self.ask_batch(sampler.label_and_filter(self.tablebase, &batch))?;
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Report, Error> {
        let smallest_failure = self.builder.get_smallest_failure();
        let mut report = self.builder.build(self.tablebase)?;
        if let Some((verdict, values_are_results)) = smallest_failure {
            let investigator = FailureInvestigator {
                tablebase: self.tablebase,
                session: self.session,
                values_are_results,
            };
            report.smallest_failure = Some(investigator.investigate(verdict)?);
        }
        report.smallest_timeout = self.smallest_timeout;
        report.stopped = self.stop_reason;
        Ok(report)
    }
}
