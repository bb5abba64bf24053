//! Computes the weight of each class: the number of line sets of its half that it stands for.

use std::iter;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU64};

use boxbase_formats::index::{Half, Index, IndexError, State, TILE_SIDE};
use rayon::prelude::*;

use crate::error::Error;
use crate::progress::Monitor;

/// The memory of [`SlotWeights`] for each slot.
pub const BYTES_PER_SLOT: u64 = 9;
/// The number of states that one task lists.
const CHUNK_SIZE: usize = 1 << 14;

/// The weight and the coin count of the class in each slot.
///
/// A class that is its own mirror image has a slot in several layers. The class map refers to only
/// one of them, and both numbers are zero in the others, so no position is counted twice.
pub struct SlotWeights {
    pub weights: Vec<u64>,
    /// These exclude the coins inside cut edges. All states of a class have the same count.
    pub coin_counts: Vec<u8>,
}

impl SlotWeights {
    /// `read_slot` maps a half and the rank of a state to the state's slot.
    pub fn new(
        index: &Index,
        read_slot: impl Fn(usize, usize) -> Result<usize, Error> + Sync,
        monitor: &Monitor<'_>,
    ) -> Result<Self, Error> {
        let layers = index.layout.layers().iter();
        let slot_count = layers.map(|layer| layer.group_count() * TILE_SIDE).sum();
        let weights = Vec::from_fn(slot_count, |_| AtomicU64::new(0));
        let coin_counts = Vec::from_fn(slot_count, |_| AtomicU8::new(0));

        for (half_index, half) in index.halves.iter().enumerate() {
            let ranking = &index.rankings[half_index];
            let twin_sets = list_twin_sets(half);
            let chunk_starts = (0..ranking.state_count())
                .into_par_iter()
                .step_by(CHUNK_SIZE);
            chunk_starts.try_for_each(|first_rank| {
                monitor.check_cancelled()?;
                let mut states = Vec::new();
                ranking.visit_states(first_rank..first_rank + CHUNK_SIZE, |state| {
                    states.push(state)
                });
                for (rank, state) in (first_rank..).zip(states) {
                    let slot = read_slot(half_index, rank)?;
                    let weight = weights.get(slot).ok_or(IndexError::UnusedSlot { slot })?;
                    weight.fetch_add(count_line_sets(state, &twin_sets), Relaxed);
                    coin_counts[slot].store(half.count_coins(state) as u8, Relaxed);
                }
                Ok::<_, Error>(())
            })?;
        }
        Ok(Self {
            weights: weights.into_iter().map(AtomicU64::into_inner).collect(),
            coin_counts: coin_counts.into_iter().map(AtomicU8::into_inner).collect(),
        })
    }
}

/// Two or more interchangeable edges of a half.
struct TwinSet {
    edges: State,
    /// The number of ways to choose `k` of the edges, indexed by `k`.
    binomials: Vec<u64>,
}

fn list_twin_sets(half: &Half) -> Vec<TwinSet> {
    let mut twin_sets = Vec::new();
    let mut first_edge = 0;
    for twins in half.edges().chunk_by(|_, next| next.is_twin) {
        if twins.len() > 1 {
            twin_sets.push(TwinSet {
                edges: ((1 << twins.len()) - 1) << first_edge,
                binomials: list_binomials(twins.len()),
            });
        }
        first_edge += twins.len();
    }
    twin_sets
}

/// Returns row `n` of Pascal's triangle.
fn list_binomials(n: usize) -> Vec<u64> {
    let mut row = vec![1];
    for _ in 0..n {
        let sums = row.windows(2).map(|pair| pair[0] + pair[1]);
        row = iter::once(1).chain(sums).chain([1]).collect();
    }
    row
}

/// Returns the number of line sets that have `state`, which records only how many twins are present.
fn count_line_sets(state: State, twin_sets: &[TwinSet]) -> u64 {
    twin_sets
        .iter()
        .map(|twins| twins.binomials[(state & twins.edges).count_ones() as usize])
        .product()
}
