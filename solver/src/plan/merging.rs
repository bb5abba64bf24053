//! Merges the equivalent states of a half into classes.
//!
//! Two states are equivalent if they are in the same cohort and have the same successor classes.
//! Cohorts with the same string count are merged together, as a *batch*, in three parallel steps:
//! expand each chunk of states, number the classes of each cohort, and store each chunk's classes.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU32};
use std::{iter, mem};

use boxbase_formats::index::{Half, Ranking, State, iter_set_bits};

use super::classes::{CLASS_BYTES, Class, Classes};
use super::cohorts::{Cohort, CohortKey, list_cohorts};
use super::moves::MAX_SHORT_CHAIN_COINS;
use super::pairing::Pairing;
use super::parallelism::Parallelism;
use super::records::RecordArray;
use super::store::PlanStore;
use super::successors::{ExpandedState, ExpandedStates, StateExpander};
use crate::error::Error;
use crate::progress::Monitor;

/// The number of states from which a chunk takes no further run of its cohort.
const MIN_CHUNK_STATES: usize = 512;
/// With classes in files, a batch takes no further cohort once it has this fraction of all states.
const FILE_BATCH_DIVISOR: usize = 128;
/// Marks an empty entry in the hash table of a cohort.
const VACANT: u32 = u32::MAX;

/// Computes the classes of `half`. `store` decides whether they are kept in files.
pub fn merge_states(
    half: &Half,
    ranking: &Ranking,
    store: &dyn PlanStore,
    monitor: &Monitor<'_>,
) -> Result<Classes, Error> {
    let state_count = ranking.state_count();
    let (cohorts, max_successor_count) = list_cohorts(half, ranking, monitor)?;
    let mut classes = Classes {
        records: RecordArray::new(store.create_class_file()?, state_count)?,
        successors: RecordArray::new(store.create_class_file()?, max_successor_count)?,
        by_rank: vec![0; state_count],
        coin_counts: Vec::with_capacity(state_count),
        grades: Vec::with_capacity(state_count),
        entry_edges: vec![0; state_count],
        cohorts: Vec::with_capacity(cohorts.len()),
        batches: Vec::new(),
        pairings: BTreeSet::new(),
    };
    let batch_limit = if classes.records.is_in_file() {
        state_count.div_ceil(FILE_BATCH_DIVISOR)
    } else {
        state_count
    };
    let expander = StateExpander::new(half, ranking);
    let mut cohorts = cohorts.into_iter().peekable();
    while let Some(string_count) = cohorts.peek().map(|cohort| cohort.key.string_count) {
        let mut batch = Vec::new();
        let mut batch_states = 0;
        while batch_states < batch_limit
            && let Some(cohort) = cohorts.next_if(|cohort| cohort.key.string_count == string_count)
        {
            batch_states += cohort.state_count;
            batch.push(cohort);
        }
        let parallelism = Parallelism::for_states(batch_states);
        let mut chunks = parallelism.try_map(split_into_chunks(batch), |(key, runs)| {
            monitor.check_cancelled()?;
            Ok::<_, Error>(Chunk::new(
                key,
                expander.expand_states(&runs.concat(), key.cut, &classes.by_rank),
            ))
        })?;
        let chunks_by_cohort = chunks.chunk_by_mut(|a, b| a.key == b.key).collect();
        parallelism.map_largest_first(
            chunks_by_cohort,
            |chunks| chunks.len(),
            assign_class_indices,
        );
        store_batch(&mut classes, chunks, parallelism)?;
    }
    Ok(classes)
}

/// Groups the runs of each cohort into chunks, each of which is one task.
fn split_into_chunks(batch: Vec<Cohort>) -> Vec<(CohortKey, Vec<Vec<State>>)> {
    let mut chunks = Vec::new();
    for cohort in batch {
        let mut runs = Vec::new();
        let mut state_count = 0;
        for run in cohort.runs {
            if state_count >= MIN_CHUNK_STATES {
                chunks.push((cohort.key, mem::take(&mut runs)));
                state_count = 0;
            }
            state_count += run.len();
            runs.push(run);
        }
        chunks.push((cohort.key, runs));
    }
    chunks
}

/// Consecutive states of one cohort. [`assign_class_indices`] fills in the fields after `expanded`.
struct Chunk {
    key: CohortKey,
    expanded: ExpandedStates,
    /// The class of each state, counted from the first class of the cohort.
    class_indices: Vec<u32>,
    /// The number of classes whose first state is in an earlier chunk of the cohort.
    earlier_class_count: u32,
    /// The number of classes whose first state is in this chunk.
    new_class_count: usize,
    /// The total number of successors of those classes.
    new_successor_count: usize,
}

impl Chunk {
    fn new(key: CohortKey, expanded: ExpandedStates) -> Self {
        Self {
            key,
            expanded,
            class_indices: Vec::new(),
            earlier_class_count: 0,
            new_class_count: 0,
            new_successor_count: 0,
        }
    }
}

/// Numbers the classes of the cohort that consists of `chunks`, in the order of their first states.
fn assign_class_indices(chunks: &mut [Chunk]) {
    let state_count: usize = chunks.iter().map(|chunk| chunk.expanded.states.len()).sum();
    // An open-addressing hash table of class indices, and the hash and successors of each class.
    let mut table = vec![VACANT; (2 * state_count).next_power_of_two()];
    let mut classes: Vec<(u32, &[u32])> = Vec::with_capacity(state_count);
    let index_mask = table.len() - 1;
    for chunk in chunks {
        chunk.earlier_class_count = classes.len() as u32;
        chunk
            .class_indices
            .reserve_exact(chunk.expanded.states.len());
        for state in &chunk.expanded.states {
            let signature = (state.hash, chunk.expanded.get_successors(state));
            let mut entry = state.hash as usize & index_mask;
            while table[entry] != VACANT && classes[table[entry] as usize] != signature {
                entry = (entry + 1) & index_mask;
            }
            if table[entry] == VACANT {
                table[entry] = classes.len() as u32;
                classes.push(signature);
                chunk.new_class_count += 1;
                chunk.new_successor_count += signature.1.len();
            }
            chunk.class_indices.push(table[entry]);
        }
    }
}

/// Appends the classes of the nonempty `chunks` to `classes`.
fn store_batch(
    classes: &mut Classes,
    chunks: Vec<Chunk>,
    parallelism: Parallelism,
) -> Result<(), Error> {
    let first_class = classes.len() as u32;
    // A move that opens a long chain or a loop removes more strings than a short chain has.
    let min_short_strings = chunks[0].key.string_count - i16::from(MAX_SHORT_CHAIN_COINS + 1);
    let long_cohort_count = classes
        .cohorts
        .partition_point(|(key, _)| key.string_count < min_short_strings);
    let writer = ChunkWriter {
        by_rank: AtomicU32::from_mut_slice(&mut classes.by_rank),
        entry_edges: AtomicU8::from_mut_slice(&mut classes.entry_edges),
        first_short_child: classes
            .cohorts
            .get(long_cohort_count)
            .map_or(first_class, |(_, range)| range.start),
    };

    let mut end_class = first_class;
    for cohort in chunks.chunk_by(|a, b| a.key == b.key) {
        let key = cohort[0].key;
        let class_count = cohort.iter().map(|chunk| chunk.new_class_count).sum();
        classes
            .cohorts
            .push((key, end_class..end_class + class_count as u32));
        classes
            .coin_counts
            .extend(iter::repeat_n(key.coin_count, class_count));
        classes
            .grades
            .extend(iter::repeat_n(key.grade, class_count));
        end_class += class_count as u32;
    }
    classes.batches.push(first_class..end_class);

    let successor_count = chunks.iter().map(|chunk| chunk.new_successor_count).sum();
    let mut next_class = first_class;
    let mut next_successor = classes.successors.len();
    let pairings =
        classes
            .records
            .append_with((end_class - first_class) as usize, |_, mut records| {
                classes
                    .successors
                    .append_with(successor_count, |_, mut successors| {
                        let mut tasks = Vec::with_capacity(chunks.len());
                        for chunk in chunks {
                            let output = ChunkOutput {
                                first_class: next_class,
                                first_successor: next_successor,
                                records: records
                                    .split_off_mut(..chunk.new_class_count)
                                    .expect("each class is counted"),
                                successors: successors
                                    .split_off_mut(..chunk.new_successor_count)
                                    .expect("each successor is counted"),
                            };
                            next_class += chunk.new_class_count as u32;
                            next_successor += chunk.new_successor_count;
                            tasks.push((chunk, output));
                        }
                        Ok(parallelism
                            .map(tasks, |(chunk, output)| writer.write_chunk(&chunk, output)))
                    })
            })?;
    classes.pairings.extend(pairings.into_iter().flatten());
    Ok(())
}

/// The part of the record arrays that the new classes of one chunk occupy.
struct ChunkOutput<'a> {
    first_class: u32,
    first_successor: usize,
    records: &'a mut [[u8; CLASS_BYTES]],
    successors: &'a mut [[u8; 4]],
}

/// The arrays of [`Classes`] that all chunks of a batch write to concurrently.
struct ChunkWriter<'a> {
    by_rank: &'a [AtomicU32],
    entry_edges: &'a [AtomicU8],
    /// The lowest class that a state of the batch can reach by giving away at most a short chain.
    first_short_child: u32,
}

impl ChunkWriter<'_> {
    /// Stores the classes of `chunk`, and returns their distinct combinations of cut and pairing.
    fn write_chunk(&self, chunk: &Chunk, output: ChunkOutput<'_>) -> Vec<(u8, Pairing)> {
        let cut = chunk.key.cut;
        let first_cohort_class = output.first_class - chunk.earlier_class_count;
        let mut pairings = Vec::new();
        let mut class_count = 0;
        let mut successor_count = 0;
        for (state, &class_index) in chunk.expanded.states.iter().zip(&chunk.class_indices) {
            self.by_rank[state.rank as usize].store(first_cohort_class + class_index, Relaxed);
            if class_index != chunk.earlier_class_count + class_count {
                continue;
            }
            let successors = chunk.expanded.get_successors(state);
            let (children, losses) = successors.split_at(state.child_count.into());
            let class = Class {
                state: state.state,
                first_successor: output.first_successor + successor_count,
                pairing: state.pairing,
                cut,
                loop_count: state.loop_count,
                child_count: state.child_count,
                long_child_count: children
                    .iter()
                    .take_while(|&&child| child < self.first_short_child)
                    .count() as u8,
            };
            output.records[class_count as usize] = class.to_record();
            for (record, successor) in output.successors[successor_count..]
                .iter_mut()
                .zip(successors)
            {
                *record = successor.to_le_bytes();
            }
            class_count += 1;
            successor_count += successors.len();
            if state.pairing != Pairing::default() {
                self.mark_entry_edges(state, cut, losses);
            }
            if !pairings.contains(&(cut, state.pairing)) {
                pairings.push((cut, state.pairing));
            }
        }
        pairings
    }

    /// Records each pair of cut edges of `state` in the class that remains without it.
    fn mark_entry_edges(&self, state: &ExpandedState, cut: u8, losses: &[u32]) {
        for (edge, &loss) in iter_set_bits(cut.into()).zip(losses) {
            if state
                .pairing
                .get_partner(edge)
                .is_some_and(|partner| partner > edge)
            {
                self.entry_edges[loss as usize]
                    .fetch_or(state.pairing.get_chain_edges(edge), Relaxed);
            }
        }
    }
}
