//! The one path from questions to values, for one question or for millions.
//!
//! A batch is grouped by board and penalty. `lookups.rs` answers the questions that a table or a
//! cached solve covers, and `solves.rs` chooses and runs solves for the rest. Every phase polls for
//! cancellation.

mod lookups;
mod solves;

use std::collections::BTreeMap;

use boxbase_game::Position;

use crate::cancellation::Cancellation;
use crate::error::Error;
use crate::question::{Found, Question};
use crate::solve::find_common_ancestor;
use crate::source::{Source, SourceKind};
use crate::tablebase::Tablebase;

/// How many questions are assigned to sources at a time, if no one source answers them all.
const CHUNK_QUESTIONS: usize = 1 << 14;

impl Tablebase {
    /// Asks `make_question(item)` for each item, and returns what `finish` makes of each reply, in order.
    ///
    /// This uses every core, and reads each tile of a table once for many questions. Whatever their
    /// order, positions below another share its solve, and so do positions for which one solve of a
    /// common ancestor is cheaper. After a cancellation, the unanswered items have [`Error::Stopped`].
    ///
    /// ```
    /// use boxbase_query::{Position, Question, Tablebase};
    ///
    /// let positions: [Position; 2] = ["1x2".parse()?, "12x12".parse()?];
    /// let best_counts = Tablebase::default().map_batch(&positions, Question::all_moves, |_, found| {
    ///     found.moves().filter(|&(_, value)| value == found.value()).count()
    /// });
    /// assert!(matches!(best_counts[..], [Ok(1), Err(_)]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn map_batch<I: Sync, T: Send>(
        &self,
        items: &[I],
        make_question: impl Fn(&I) -> Question + Sync,
        finish: impl Fn(&I, Found) -> T + Sync,
    ) -> Vec<Result<T, Error>> {
        let batch = Batch {
            tablebase: self,
            cancellation: Cancellation::new(&self.solver),
            make_question: &|index| make_question(&items[index]),
            finish: &|index, found| finish(&items[index], found),
        };
        let mut results = Vec::from_fn(items.len(), |_| Err(Error::Stopped));
        // The only error is cancellation, which the unanswered results already hold.
        let _ = batch.run(&mut results);
        results
    }

    /// Like [`Self::map_batch`] for one question, with a fast path for a lookup.
    pub(crate) fn map_question<T: Send>(
        &self,
        question: Question,
        finish: impl Fn(Found) -> T + Sync,
    ) -> Result<T, Error> {
        let accept = |source: &Source| !source.has_failed() && source.can_answer(&question);
        if let Some(source) = self.find_source(&SourceKind::ALL, question.position(), accept)
            && let Ok(result) = source.look_up(&question, &finish)
        {
            return Ok(result);
        }
        let mut results = self.map_batch(&[question], |&item| item, |_, found| finish(found));
        results.remove(0)
    }
}

/// The result of each question of a batch, by index.
type Results<T> = [Result<T, Error>];

/// Results, each with the index of its question.
type IndexedResults<T> = Vec<(usize, Result<T, Error>)>;

/// A batch whose questions are identified by index. Its methods fail only if it is cancelled.
struct Batch<'a, T> {
    tablebase: &'a Tablebase,
    cancellation: Cancellation<'a>,
    make_question: &'a (dyn Fn(usize) -> Question + Sync),
    finish: &'a (dyn Fn(usize, Found) -> T + Sync),
}

/// The questions of a batch that have the same board and penalty.
struct GameGroup {
    /// The latest position that can reach all their positions.
    ancestor: Position,
    indexes: Vec<usize>,
}

impl<T: Send> Batch<'_, T> {
    fn get_question(&self, index: usize) -> Question {
        (self.make_question)(index)
    }

    fn get_position(&self, index: usize) -> Position {
        *self.get_question(index).position()
    }

    fn run(&self, results: &mut Results<T>) -> Result<(), Error> {
        for (group_number, group) in self.group_by_game(results.len())?.enumerate() {
            if group_number > 0 {
                self.cancellation.check()?;
            }
            self.answer_game_group(&group, results)?;
        }
        Ok(())
    }

    fn group_by_game(
        &self,
        question_count: usize,
    ) -> Result<impl Iterator<Item = GameGroup>, Error> {
        let poller = self.cancellation.create_poller();
        let mut groups = BTreeMap::new();
        for index in 0..question_count {
            poller.poll()?;
            let position = self.get_position(index);
            let entry = groups.entry((position.board(), position.penalty()));
            let group = entry.or_insert_with(|| GameGroup {
                ancestor: position,
                indexes: Vec::new(),
            });
            group.ancestor = find_common_ancestor(&group.ancestor, &position);
            group.indexes.push(index);
        }
        Ok(groups.into_values())
    }

    fn answer_game_group(&self, group: &GameGroup, results: &mut Results<T>) -> Result<(), Error> {
        let mut remaining = group.indexes.as_slice();
        let mut kinds = &[SourceKind::Directory][..];
        while !remaining.is_empty() {
            let covers_group = |source: &Source| source.covers_all_below(&group.ancestor);
            if let Some(source) = self
                .tablebase
                .find_source(kinds, &group.ancestor, covers_group)
            {
                let failed = self.look_up(&source, remaining, results)?;
                for chunk in failed.chunks(CHUNK_QUESTIONS) {
                    self.answer_chunk(chunk, &[source.id()], results)?;
                }
                break;
            }
            let (chunk, rest) = remaining.split_at(remaining.len().min(CHUNK_QUESTIONS));
            self.answer_chunk(chunk, &[], results)?;
            remaining = rest;
            // A solve for the chunks so far may cover all the remaining ones.
            kinds = &[SourceKind::Directory, SourceKind::Solve];
        }
        Ok(())
    }

    /// Answers each question from its own first source other than `excluded_ids`, or else by a solve.
    fn answer_chunk(
        &self,
        indexes: &[usize],
        excluded_ids: &[usize],
        results: &mut Results<T>,
    ) -> Result<(), Error> {
        self.tablebase.tables.refresh_directories();
        let uncovered = self.look_up_existing(indexes, excluded_ids, results)?;
        self.solve_all(&uncovered, results)
    }
}

/// Runs `batch` on the items that are not errors, such as the texts that parsed, and returns one
/// result for each of `items`, in order.
pub fn for_valid<I, T, E>(
    items: Vec<Result<I, E>>,
    batch: impl FnOnce(&[I]) -> Vec<Result<T, E>>,
) -> Vec<Result<T, E>> {
    let mut valid_items = Vec::with_capacity(items.len());
    let statuses: Vec<_> = items
        .into_iter()
        .map(|item| item.map(|item| valid_items.push(item)))
        .collect();
    let mut results = batch(&valid_items).into_iter();
    let get_result = |status| match status {
        Ok(()) => results.next(),
        Err(error) => Some(Err(error)),
    };
    statuses.into_iter().filter_map(get_result).collect()
}
