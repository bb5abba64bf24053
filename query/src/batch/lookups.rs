//! Answers the questions of a batch from tables and finished solves, and falls back to the next
//! source when a table fails.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::{Batch, IndexedResults, Results};
use crate::cancellation::Poller;
use crate::error::Error;
use crate::question::Found;
use crate::source::{Source, SourceKind};

/// Fewer questions than this are not worth handing to another thread.
const MIN_SLICE_QUESTIONS: usize = 64;
/// The most values that a thread reads in one call. A table decodes each tile once for them.
const MAX_SLICE_VALUES: usize = 1 << 20;
/// The most values that are read from a remote table between two polls for cancellation.
const MAX_REMOTE_SLICE_VALUES: usize = 512;
/// How many questions have their sources found between two polls for cancellation.
const QUESTIONS_PER_SEARCH: usize = 1024;

impl<T: Send> Batch<'_, T> {
    /// Answers each question from its first source whose id is not in `excluded_ids`, and returns the
    /// indexes of the questions that no such source can answer.
    pub(super) fn look_up_existing(
        &self,
        indexes: &[usize],
        excluded_ids: &[usize],
        results: &mut Results<T>,
    ) -> Result<Vec<usize>, Error> {
        let mut groups = BTreeMap::new();
        let mut uncovered = Vec::new();
        for (&index, source) in indexes
            .iter()
            .zip(self.find_sources(indexes, excluded_ids)?)
        {
            match source {
                // Remote tables come last, so that they do not delay the local lookups.
                Some(source) => {
                    let entry = groups.entry((source.is_remote(), source.id()));
                    entry.or_insert((source, Vec::new())).1.push(index);
                }
                None => uncovered.push(index),
            }
        }
        for (source, indexes) in groups.into_values() {
            let failed = self.look_up(&source, &indexes, results)?;
            if !failed.is_empty() {
                let excluded_ids = [excluded_ids, &[source.id()]].concat();
                uncovered.extend(self.look_up_existing(&failed, &excluded_ids, results)?);
            }
        }
        Ok(uncovered)
    }

    /// The first source that can answer each question, other than those with `excluded_ids`.
    fn find_sources(
        &self,
        indexes: &[usize],
        excluded_ids: &[usize],
    ) -> Result<Vec<Option<Source>>, Error> {
        let find_source = |&index: &usize| {
            let question = self.get_question(index);
            let accept = |source: &Source| {
                !excluded_ids.contains(&source.id()) && source.can_answer(&question)
            };
            let position = question.position();
            self.tablebase
                .find_source(&SourceKind::ALL, position, accept)
        };
        let mut sources = Vec::with_capacity(indexes.len());
        for chunk in indexes.chunks(QUESTIONS_PER_SEARCH) {
            if !sources.is_empty() {
                self.cancellation.check()?;
            }
            // Opening a remote table waits for the network, which rayon's threads must not do.
            if self.tablebase.has_remote_locations() {
                sources.extend(chunk.iter().map(find_source));
            } else {
                let chunk = chunk.par_iter().with_min_len(MIN_SLICE_QUESTIONS);
                sources.par_extend(chunk.map(find_source));
            }
        }
        Ok(sources)
    }

    /// Answers the questions from `source`, and returns the indexes of those whose reads failed.
    pub(super) fn look_up(
        &self,
        source: &Source,
        indexes: &[usize],
        results: &mut Results<T>,
    ) -> Result<Vec<usize>, Error> {
        let mut failed = Vec::new();
        let Some(&first_index) = indexes.first() else {
            return Ok(failed);
        };
        // A remote table is read from the calling thread, and has its own threads for requests.
        let thread_count = if source.is_remote() {
            1
        } else {
            rayon::current_num_threads()
        };
        let round_length = thread_count * self.choose_slice_length(source, first_index);
        for (round_number, round) in indexes.chunks(round_length).enumerate() {
            if round_number > 0 {
                self.cancellation.check()?;
            }
            let slice_length = round.len().div_ceil(thread_count).max(MIN_SLICE_QUESTIONS);
            let slices = self.look_up_slices(source, round, slice_length);
            for (index, result) in slices.into_iter().flatten() {
                match result {
                    Err(Error::Table(_)) => failed.push(index),
                    result => results[index] = result,
                }
            }
        }
        self.cancellation.check_flag()?;
        Ok(failed)
    }

    /// How many questions like the one at `index` a thread reads from `source` in one call.
    fn choose_slice_length(&self, source: &Source, index: usize) -> usize {
        let question = self.get_question(index);
        let values_per_question = if question.lines().is_empty() {
            1
        } else {
            question.position().board().line_count()
        };
        match (source.is_remote(), source.is_thin()) {
            (true, true) => 1,
            (true, false) => MAX_REMOTE_SLICE_VALUES.div_ceil(values_per_question),
            (false, true) => MIN_SLICE_QUESTIONS,
            (false, false) => MAX_SLICE_VALUES / values_per_question,
        }
    }

    /// Looks up slices of `indexes` in parallel. The calling thread takes the first slice, so that it
    /// goes on polling the supervisor, which may act only on that thread.
    fn look_up_slices(
        &self,
        source: &Source,
        indexes: &[usize],
        slice_length: usize,
    ) -> Vec<IndexedResults<T>> {
        let (first_slice, rest) = indexes.split_at(slice_length.min(indexes.len()));
        if rest.is_empty() {
            return vec![self.look_up_slice(source, first_slice)];
        }
        let mut slices = Vec::new();
        let first_results = rayon::in_place_scope(|scope| {
            scope.spawn(|_| {
                let rest = rest.par_chunks(slice_length);
                slices = rest
                    .map(|slice| self.look_up_slice(source, slice))
                    .collect();
            });
            self.look_up_slice(source, first_slice)
        });
        slices.push(first_results);
        slices
    }

    /// Looks up the questions on this thread. After a cancellation, some have no result.
    pub(super) fn look_up_slice(&self, source: &Source, indexes: &[usize]) -> IndexedResults<T> {
        let mut results = Vec::with_capacity(indexes.len());
        if self.cancellation.check_flag().is_ok() {
            let poller = self.cancellation.create_poller();
            let _ = self.append_results(source, indexes, &poller, &mut results);
        }
        results
    }

    fn append_results(
        &self,
        source: &Source,
        indexes: &[usize],
        poller: &Poller,
        results: &mut IndexedResults<T>,
    ) -> Result<(), Error> {
        let mut positions = Vec::with_capacity(indexes.len());
        for &index in indexes {
            positions.extend(self.get_question(index).positions());
        }
        let values = source.read_values(&positions, Some(poller));
        drop(positions);
        let values = match values {
            Ok(values) => values,
            Err(Error::Stopped) => return Err(Error::Stopped),
            // Bisecting a remote slice would repeat the failing requests many times.
            Err(error) if indexes.len() == 1 || source.is_remote() => {
                results.extend(indexes.iter().map(|&index| (index, Err(error.clone()))));
                return Ok(());
            }
            // Bisect, so that a damaged tile fails only the questions that need it.
            Err(_) => {
                let (left, right) = indexes.split_at(indexes.len() / 2);
                self.append_results(source, left, poller, results)?;
                return self.append_results(source, right, poller, results);
            }
        };
        source.count_answers(indexes.len());
        let mut unread_values = values.as_slice();
        for &index in indexes {
            poller.poll()?;
            let question = &self.get_question(index);
            let (values, rest) = unread_values.split_at(question.position_count());
            unread_values = rest;
            let found = Found {
                question,
                source,
                values,
            };
            results.push((index, Ok((self.finish)(index, found))));
        }
        Ok(())
    }
}
