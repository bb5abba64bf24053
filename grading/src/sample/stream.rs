//! Produces the rows of a sample in order, one batch at a time. The size of the batches never affects the rows.

use std::collections::HashSet;

use boxbase_game::Position;
use boxbase_query::{Question, Tablebase};
use rayon::prelude::*;

use super::generator::PositionGenerator;
use super::roots::{RootQueue, SolvedRoot};
use super::{Play, Sampler};
use crate::error::Error;
use crate::label::{LabelResult, LabelledPosition};

/// Maximum number of positions that are generated and labelled together.
pub(crate) const MAX_BATCH_SIZE: usize = 1 << 15;
/// Sampling fails after this many consecutive rejected positions, or fewer if they are slow to generate.
const MAX_REJECTED_POSITIONS: usize = 200_000;
/// A root is exhausted after this many consecutive rejected or repeated descendants.
const MAX_REJECTED_DESCENDANTS: usize = 2048;
/// A greedy game takes time cubic in its length. Above this many open lines, fewer rejections are allowed for it.
const SLOW_PLAY_OPEN_LINES: usize = 40;

pub(crate) struct SampleStream<'a> {
    sampler: &'a Sampler,
    tablebase: &'a Tablebase,
    generator: PositionGenerator<'a>,
    /// The intermediate roots, if the sample has several positions per root.
    roots: Option<RootQueue<'a>>,
    batch_size: usize,
    /// The index of the next position, or of the next root, in the generated sequence.
    next_index: usize,
    row_count: usize,
    /// If the sample is distinct, the positions that must not appear again.
    seen_positions: HashSet<Position>,
}

impl<'a> SampleStream<'a> {
    pub fn new(
        sampler: &'a Sampler,
        tablebase: &'a Tablebase,
        batch_size: usize,
    ) -> Result<Self, Error> {
        Ok(Self {
            sampler,
            tablebase,
            generator: PositionGenerator::new(sampler)?,
            roots: RootQueue::new(sampler, tablebase)?,
            batch_size,
            next_index: 0,
            row_count: 0,
            seen_positions: HashSet::new(),
        })
    }

    /// Creates a stream whose batches take a few seconds at most. Fails if the sample is evidently out of reach.
    pub fn with_checked_cost(
        sampler: &'a Sampler,
        tablebase: &'a Tablebase,
    ) -> Result<Self, Error> {
        Self::new(
            sampler,
            tablebase,
            sampler.estimate_cost(tablebase)?.batch_size,
        )
    }

    pub fn next_index(&self) -> usize {
        self.next_index
    }

    /// The number of rows that were returned or restored.
    pub fn row_count(&self) -> usize {
        self.row_count
    }

    /// Counts `rows` as already produced, and continues the sequence at `next_index`.
    pub fn restore(&mut self, rows: &[LabelledPosition], next_index: usize) {
        self.row_count += rows.len();
        self.next_index = next_index;
        if self.sampler.distinct {
            self.exclude_positions(rows.iter().map(|row| row.position));
        }
        if let Some(roots) = &mut self.roots
            && let Some(root) = rows.first().and_then(|row| row.root)
        {
            roots.mark_used(root);
        }
    }

    /// Keeps `positions` out of a distinct sample.
    pub fn exclude_positions(&mut self, positions: impl Iterator<Item = Position>) {
        self.seen_positions.extend(positions);
    }

    /// Returns the next non-empty batch, or `None` once the sample is complete. A position that is out of reach is
    /// an error within the batch.
    pub fn next_batch(&mut self) -> Result<Option<Vec<LabelResult>>, Error> {
        let remaining_count = self.sampler.count.saturating_sub(self.row_count);
        if remaining_count == 0 {
            return Ok(None);
        }
        let batch = match self.roots {
            None => self.sample_independently(remaining_count),
            Some(_) => self.sample_below_next_root(remaining_count)?,
        };
        if batch.is_empty() {
            return Err(Error::TooFewPositions {
                found: self.row_count,
                count: self.sampler.count,
            });
        }
        self.row_count += batch.len();
        Ok(Some(batch))
    }

    /// Like [`Self::next_batch`], but fails if a position is out of reach.
    pub fn next_labelled_batch(&mut self) -> Result<Option<Vec<LabelledPosition>>, Error> {
        let labelled_batch = self.next_batch().and_then(|batch| {
            let rows = batch.map(|batch| batch.into_iter().collect::<Result<_, _>>());
            Ok(rows.transpose()?)
        });
        labelled_batch.map_err(|error| self.sampler.explain_out_of_reach(self.tablebase, error))
    }

    /// Returns up to `max_count` rows that are labelled separately, or none if the filters reject too many.
    fn sample_independently(&mut self, max_count: usize) -> Vec<LabelResult> {
        let sampler = self.sampler;
        let slowdown = match sampler.play {
            Play::Sensible => sampler.root.open_lines().len().pow(3) / SLOW_PLAY_OPEN_LINES.pow(3),
            Play::Uniform | Play::Random => 1,
        };
        let mut rejected_count = 0;
        while rejected_count < MAX_REJECTED_POSITIONS / slowdown.max(1) {
            // The batches grow for as long as the filters reject everything.
            let size = max_count.max(rejected_count).min(self.batch_size);
            let mut batch = self
                .generator
                .generate_accepted(self.next_index..self.next_index + size);
            self.next_index += size;
            batch.retain(|item| !sampler.distinct || self.seen_positions.insert(item.position));

            let mut rows = sampler.label_and_filter(self.tablebase, &batch);
            if !rows.is_empty() {
                rows.truncate(max_count);
                return rows;
            }
            rejected_count += size;
        }
        Vec::new()
    }

    /// Returns up to `max_count` rows below the next root that has any, or none if no such root is found.
    fn sample_below_next_root(&mut self, max_count: usize) -> Result<Vec<LabelResult>, Error> {
        let Some(roots) = &mut self.roots else {
            return Ok(Vec::new());
        };
        let start_index = self.next_index;
        let row_limit = max_count.min(roots.positions_per_root());
        while let Some(root) = roots.next_solved_root(start_index, max_count)? {
            self.next_index = root.index + 1;
            let rows = sample_descendants(&root, row_limit, &self.seen_positions)?;
            if !rows.is_empty() {
                roots.mark_used(root.sampler.root);
                if self.sampler.distinct {
                    self.seen_positions
                        .extend(rows.iter().map(|row| row.position));
                }
                return Ok(rows.into_iter().map(Ok).collect());
            }
        }
        Ok(Vec::new())
    }
}

/// Returns up to `max_count` distinct descendants of `root` that pass the filters and are not in `excluded`.
fn sample_descendants(
    root: &SolvedRoot,
    max_count: usize,
    excluded: &HashSet<Position>,
) -> Result<Vec<LabelledPosition>, Error> {
    let sampler = &root.sampler;
    let generator = PositionGenerator::new(sampler)?;
    let mut visited = HashSet::new();
    let mut rows = Vec::new();
    let mut next_index = 0;
    // Each accepted descendant extends the search. Only indexes decide where it ends, so `max_count` does not.
    let mut end_index = MAX_REJECTED_DESCENDANTS;
    while rows.len() < max_count && next_index < end_index {
        let size = (max_count - rows.len()).max(next_index / 4);
        let indexes = next_index..end_index.min(next_index + size);
        next_index = indexes.end;
        let generate = |index| {
            let item = generator.generate(index);
            sampler
                .accept_position(&item.position)
                .then_some((index, item))
        };
        let mut batch: Vec<_> = indexes.into_par_iter().filter_map(generate).collect();
        batch.retain(|(_, item)| {
            !excluded.contains(&item.position) && visited.insert(item.position)
        });

        let results = batch.par_iter().map(|(_, item)| {
            root.source
                .look_up(&Question::all_moves(&item.position), |found| {
                    LabelledPosition {
                        root: Some(sampler.root),
                        ..LabelledPosition::new(&found, item.standing)
                    }
                })
        });
        let labelled_batch: Vec<_> = results.collect::<Result<_, _>>()?;
        for (&(index, _), labels) in batch.iter().zip(labelled_batch) {
            if rows.len() < max_count && sampler.accept_labels(&labels) {
                rows.push(labels);
                end_index = index + MAX_REJECTED_DESCENDANTS;
            }
        }
    }
    Ok(rows)
}
