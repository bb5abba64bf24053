//! Turns a failure into the smallest input that reproduces it.
//!
//! A failure that recurs in a fresh process is shrunk by drawing more lines. One that depends on earlier questions is
//! reported with a subsequence of them, which is minimised by bisection.

use std::collections::HashSet;
use std::ops::Range;

use boxbase_game::Position;
use boxbase_query::Tablebase;

use super::session::{HistoryEntry, Session};
use crate::error::Error;
use crate::label::{LabelledPosition, UnlabelledPosition, label_with_standings};
use crate::report::Failure;
use crate::verdict::Verdict;

/// Maximum number of candidate positions that shrinking asks about.
const MAX_SHRINK_CANDIDATES: usize = 400;
/// Maximum number of fresh processes that minimising a sequence starts.
const MAX_REPLAY_COUNT: usize = 100;
/// Minimising a sequence asks at most this multiple of its initial length, in addition to a few short replays.
const MAX_REPLAY_COST_FACTOR: usize = 16;
/// A minimised sequence must fail this many more times, and the failure alone must pass as often.
const CONFIRMATION_COUNT: usize = 2;

pub(super) struct FailureInvestigator<'a> {
    pub tablebase: &'a Tablebase,
    pub session: Session<'a>,
    pub values_are_results: bool,
}

impl FailureInvestigator<'_> {
    /// Confirms and minimises `verdict`, which is a failure of the exam.
    pub fn investigate(mut self, verdict: Verdict) -> Result<Failure, Error> {
        let question = UnlabelledPosition {
            position: verdict.position,
            standing: verdict.standing.filter(|_| self.session.has_standings),
        };
        let labels = label_with_standings(self.tablebase, &[question]).remove(0)?;
        let is_restartable = self.session.is_restartable;
        // The report shows the fresh process's answer, which may be wrong in another way than the exam's.
        let confirmed = match is_restartable {
            true => self.replay(&[], &labels)?,
            false => Some(verdict.clone()),
        };
        if let Some(confirmed) = confirmed {
            let original = verdict.position;
            let smallest = self.shrink(question, confirmed)?;
            return Ok(Failure {
                shrunk_from: (smallest.position != original).then_some(original),
                reproducible: is_restartable.then_some(true),
                ..Failure::from_verdict(self.tablebase, &smallest)?
            });
        }

        let Some(history) = self.session.get_preceding_questions(verdict.question_index) else {
            return Failure::from_verdict(self.tablebase, &verdict);
        };
        let Some((sequence, verdict)) = self.find_sequence(history.to_vec(), &labels)? else {
            return Ok(Failure {
                reproducible: Some(false),
                ..Failure::from_verdict(self.tablebase, &verdict)?
            });
        };
        let format_entry = |entry: &HistoryEntry| {
            let sent = UnlabelledPosition {
                standing: entry.sent_standing,
                ..entry.question
            };
            sent.to_string()
        };
        Ok(Failure {
            reproducible: Some(true),
            preceding_positions: sequence.iter().map(format_entry).collect(),
            ..Failure::from_verdict(self.tablebase, &verdict)?
        })
    }

    /// Asks the running process, and interprets its reply as the report does.
    fn ask(&mut self, labels: &LabelledPosition) -> Result<Verdict, Error> {
        let (verdict, _) = self.session.ask_and_judge(labels)?;
        Ok(match self.values_are_results {
            true => verdict.with_value_as_result(),
            false => verdict,
        })
    }

    /// Asks a fresh process `sequence` and then `labels.position`. Returns the last verdict if it is a failure.
    fn replay(
        &mut self,
        sequence: &[HistoryEntry],
        labels: &LabelledPosition,
    ) -> Result<Option<Verdict>, Error> {
        self.session.restart_agent();
        for entry in sequence {
            if self.session.ask(entry.question)?.is_err() {
                return Ok(None);
            }
        }
        let verdict = self.ask(labels)?;
        Ok((verdict.is_wrong() && !verdict.is_timeout()).then_some(verdict))
    }

    /// Draws one or two more lines for as long as the agent still fails, in a fresh process if it can restart.
    fn shrink(
        &mut self,
        mut question: UnlabelledPosition,
        mut failure: Verdict,
    ) -> Result<Verdict, Error> {
        let list_children = |parent: UnlabelledPosition| {
            parent
                .position
                .moves()
                .map(move |line| parent.with_line_drawn(line))
        };
        let mut visited = HashSet::<Position>::new();
        'shrinking: loop {
            let grandchildren = list_children(question).flat_map(list_children);
            for candidate in list_children(question).chain(grandchildren) {
                if visited.len() == MAX_SHRINK_CANDIDATES {
                    break;
                }
                if candidate.position.is_over() || !visited.insert(candidate.position) {
                    continue;
                }
                let Ok(labels) = label_with_standings(self.tablebase, &[candidate]).remove(0)
                else {
                    continue;
                };
                let verdict = self.ask(&labels)?;
                let confirmed = match verdict.is_wrong() {
                    _ if verdict.is_timeout() => break,
                    true if self.session.is_restartable => self.replay(&[], &labels)?,
                    is_wrong => is_wrong.then_some(verdict),
                };
                if let Some(verdict) = confirmed {
                    question = candidate;
                    failure = verdict;
                    continue 'shrinking;
                }
            }
            return Ok(failure);
        }
    }

    /// Returns a short subsequence of `history` after which the agent reliably fails on `labels`, and that failure.
    fn find_sequence(
        &mut self,
        history: Vec<HistoryEntry>,
        labels: &LabelledPosition,
    ) -> Result<Option<(Vec<HistoryEntry>, Verdict)>, Error> {
        // The questions whose searches overlap with the failure's are the likeliest cause, and cheap to replay.
        let failed = &labels.position;
        let mut same_board = history.clone();
        same_board.retain(|entry| entry.question.position.board() == failed.board());
        let mut ancestors = same_board.clone();
        ancestors.retain(|entry| entry.question.position.can_reach(failed));
        let mut subsequences = vec![ancestors, same_board, history];
        subsequences.dedup_by_key(|sequence| sequence.len());

        for sequence in subsequences {
            if sequence.is_empty() || self.confirm_sequence(&sequence, labels, 1)?.is_none() {
                continue;
            }
            let sequence = self.minimise_sequence(sequence, labels)?;
            let verdict = self.confirm_sequence(&sequence, labels, CONFIRMATION_COUNT)?;
            return Ok(verdict.map(|verdict| (sequence, verdict)));
        }
        Ok(None)
    }

    /// Returns the failure if, `repeat_count` times, it occurs after `sequence` and does not occur alone. This
    /// distinguishes a stateful solver from one that answers at random.
    fn confirm_sequence(
        &mut self,
        sequence: &[HistoryEntry],
        labels: &LabelledPosition,
        repeat_count: usize,
    ) -> Result<Option<Verdict>, Error> {
        let mut failure = None;
        for _ in 0..repeat_count {
            failure = self.replay(sequence, labels)?;
            if failure.is_none() || self.replay(&[], labels)?.is_some() {
                return Ok(None);
            }
        }
        Ok(failure)
    }

    /// Removes questions from `sequence`, which reproduces the failure, for as long as it still does.
    ///
    /// Each round bisects for the shortest prefix of the undecided questions that suffices. The last question of that
    /// prefix is required, and those after it are dropped. A last pass drops required ones that have become redundant.
    fn minimise_sequence(
        &mut self,
        mut sequence: Vec<HistoryEntry>,
        labels: &LabelledPosition,
    ) -> Result<Vec<HistoryEntry>, Error> {
        let mut remaining_replays = MAX_REPLAY_COUNT;
        let mut remaining_questions = MAX_REPLAY_COST_FACTOR * sequence.len() + MAX_REPLAY_COUNT;
        // Removes `range` if the failure still occurs without it. Once a limit is reached, it removes nothing.
        let mut try_remove = |sequence: &mut Vec<HistoryEntry>, range: Range<usize>| {
            let length = sequence.len() - range.len();
            if length == 0 || remaining_replays == 0 || remaining_questions < length {
                return Ok(false);
            }
            remaining_replays -= 1;
            remaining_questions -= length;
            let shorter = [&sequence[..range.start], &sequence[range.end..]].concat();
            let is_failure = self.replay(&shorter, labels)?.is_some();
            if is_failure {
                *sequence = shorter;
            }
            Ok::<_, Error>(is_failure)
        };

        let mut undecided_count = sequence.len();
        while undecided_count > 0 && !try_remove(&mut sequence, 0..undecided_count)? {
            let mut insufficient_count = 0;
            while undecided_count - insufficient_count > 1 {
                let middle = insufficient_count.midpoint(undecided_count);
                if try_remove(&mut sequence, middle..undecided_count)? {
                    undecided_count = middle;
                } else {
                    insufficient_count = middle;
                }
            }
            undecided_count -= 1;
        }
        for index in (0..sequence.len().min(MAX_REPLAY_COUNT)).rev() {
            try_remove(&mut sequence, index..index + 1)?;
        }
        Ok(sequence)
    }
}
