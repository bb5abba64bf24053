//! Computes the successor classes of states, which decide whether two states are equivalent.

use std::hash::BuildHasher;

use boxbase_formats::index::{Half, Ranking, State, iter_set_bits};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u32x16};
use foldhash::fast::FixedState;

use super::chains::ChainFinder;
use super::pairing::Pairing;

/// The number of states whose successors are looked up together. The lookups then run in one loop
/// without branches, so that their cache misses overlap.
const STATES_PER_LOOKUP: usize = 64;
/// The number of children that one vector comparison ranks.
const SORT_LANES: usize = 16;

/// A state with the properties that its class would have.
#[derive(Clone, Copy)]
pub struct ExpandedState {
    pub state: State,
    pub rank: u32,
    /// The hash of the successors.
    pub hash: u32,
    pub pairing: Pairing,
    /// The index of the first successor in [`ExpandedStates::successors`].
    pub first_successor: u32,
    pub child_count: u8,
    pub successor_count: u8,
    pub loop_count: u8,
}

/// Consecutive states of a cohort, with their successors in the order that a class has them.
pub struct ExpandedStates {
    pub states: Vec<ExpandedState>,
    successors: Vec<u32>,
}

impl ExpandedStates {
    #[inline(always)]
    pub fn get_successors(&self, state: &ExpandedState) -> &[u32] {
        &self.successors[state.first_successor as usize..][..state.successor_count.into()]
    }
}

/// Computes successors for the states of one half.
pub struct StateExpander<'a> {
    half: &'a Half,
    ranking: &'a Ranking,
    chain_finder: ChainFinder,
    /// The index in the cut of each cut edge of the half.
    cut_indices: [u8; State::BITS as usize],
}

impl<'a> StateExpander<'a> {
    pub fn new(half: &'a Half, ranking: &'a Ranking) -> Self {
        let mut cut_indices = [0; _];
        for (cut_index, edge) in cut_indices.iter_mut().zip(half.edges()) {
            *cut_index = edge.cut.unwrap_or(0);
        }
        Self {
            half,
            ranking,
            chain_finder: ChainFinder::new(half),
            cut_indices,
        }
    }

    /// Expands the nonempty `states`, whose cut edges are `cut`. `classes_by_rank` must have the
    /// class of every state with fewer strings.
    pub fn expand_states(
        &self,
        states: &[State],
        cut: u8,
        classes_by_rank: &[u32],
    ) -> ExpandedStates {
        dispatch!(Level::new(), simd => {
            let edge_count = states.iter().map(|state| state.count_ones() as usize).sum();
            let mut expanded = ExpandedStates {
                states: Vec::with_capacity(states.len()),
                successors: Vec::with_capacity(edge_count),
            };
            let capacity = edge_count.min(STATES_PER_LOOKUP * Half::MAX_EDGES) + SORT_LANES;
            let mut successor_states = Vec::with_capacity(capacity);
            let mut classes = Vec::with_capacity(capacity);
            for batch in states.chunks(STATES_PER_LOOKUP) {
                let first_state = expanded.states.len();
                successor_states.clear();
                for &state in batch {
                    expanded.states.push(self.list_successor_states(state, cut, &mut successor_states));
                }
                classes.clear();
                classes.extend(successor_states.iter().map(|&state| self.ranking.rank(state) as u32));
                for entry in &mut classes {
                    *entry = classes_by_rank[*entry as usize];
                }
                classes.extend([0; SORT_LANES]);
                for state in &mut expanded.states[first_state..] {
                    append_successors(simd, state, &classes, &mut expanded.successors);
                }
            }
            expanded
        })
    }

    /// Appends the state after each inner move of `state` to `output`, and then the state without
    /// each cut edge's chain. The result refers to that part of `output`, and has no hash yet.
    #[inline(always)]
    fn list_successor_states(
        &self,
        state: State,
        cut: u8,
        output: &mut Vec<State>,
    ) -> ExpandedState {
        let cut_edges = self.half.cut_edges();
        let first_successor = output.len();
        let mut losses = [0; Half::MAX_CUT + 1];
        let mut pairing = Pairing::default();
        let mut loop_count = 0;

        let mut edges_to_trace = self.chain_finder.find_edges_to_trace(state);
        // Of several twins only the last is removed, which keeps the state normalized.
        let single_edges = state & !edges_to_trace & !((state & self.half.twin_edges()) >> 1);
        for edge in iter_set_bits(single_edges & !cut_edges) {
            output.push(state ^ 1 << edge);
        }
        // A traced cut edge overwrites its entry below.
        for edge in iter_set_bits(state & cut_edges) {
            losses[usize::from(self.cut_indices[edge]) % losses.len()] = state ^ 1 << edge;
        }
        while let Some(start_edge) = edges_to_trace.lowest_one() {
            let chain = self.chain_finder.trace_chain(state, start_edge as usize);
            edges_to_trace &= !chain.edges;
            loop_count += u8::from(chain.is_isolated_loop);
            let successor = self.half.normalize_twins(state & !chain.edges);
            let mut ends =
                iter_set_bits(chain.edges & cut_edges).map(|edge| self.cut_indices[edge]);
            if let Some(end) = ends.next() {
                losses[usize::from(end) % losses.len()] = successor;
                if let Some(other_end) = ends.next() {
                    losses[usize::from(other_end) % losses.len()] = successor;
                    pairing.add_pair(end, other_end);
                }
            } else if !chain.is_dominated {
                output.push(successor);
            }
        }
        let child_count = output.len() - first_successor;
        for cut_index in iter_set_bits(cut.into()) {
            output.push(losses[cut_index]);
        }
        ExpandedState {
            state,
            rank: self.ranking.rank(state) as u32,
            hash: 0,
            pairing,
            first_successor: first_successor as u32,
            child_count: child_count as u8,
            successor_count: (output.len() - first_successor) as u8,
            loop_count,
        }
    }
}

/// Copies the successors of `state` from `classes` to `output`, with the children sorted and
/// deduplicated, and updates `state` to refer to them. `classes` ends in [`SORT_LANES`] of padding.
#[inline(always)]
fn append_successors<S: Simd>(
    simd: S,
    state: &mut ExpandedState,
    classes: &[u32],
    output: &mut Vec<u32>,
) {
    let classes = &classes[state.first_successor as usize..];
    let (children, losses) =
        classes[..state.successor_count.into()].split_at(state.child_count.into());

    // Each child goes to the index that counts the smaller children, so duplicates coincide. This
    // is faster than a comparison sort, whose branches are unpredictable.
    let mut sorted = [0; u64::BITS as usize];
    let mut used_indices = 0;
    for (chunk_index, chunk) in children.chunks(SORT_LANES).enumerate() {
        let lanes = u32x16::from_slice(simd, &classes[chunk_index * SORT_LANES..][..SORT_LANES]);
        let mut indices = u32x16::splat(simd, 0);
        for &child in children {
            indices = lanes.simd_gt(child).select(indices + 1, indices);
        }
        for (&child, index) in chunk.iter().zip(indices.to_array()) {
            sorted[(index % u64::BITS) as usize] = child;
            used_indices |= 1 << (index % u64::BITS);
        }
    }

    let start = output.len();
    for index in iter_set_bits(used_indices) {
        output.push(sorted[index]);
    }
    state.child_count = (output.len() - start) as u8;
    for &loss in losses {
        output.push(loss);
    }
    state.successor_count = (output.len() - start) as u8;
    state.first_successor = start as u32;
    state.hash = FixedState::default().hash_one(&output[start..]) as u32;
}
