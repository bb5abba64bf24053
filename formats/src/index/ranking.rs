//! Converts between the quiet states of a half and their ranks, without storing the states.

use std::ops::Range;

use super::automaton::{Automaton, START_NODE};
use super::error::IndexError;
use super::half::{Half, State};

/// The number of edges that one table lookup of [`Ranking::rank`] reads.
const STRIDE: usize = 6;

/// The number of last edges whose patterns [`Ranking::visit_states`] lists once for each node.
const SUFFIX_EDGES: usize = 7;

/// Numbers the quiet states of a half in lexicographic order, with edge 0 the most significant.
/// Each state therefore has a higher rank than every state that is reachable from it.
pub struct Ranking {
    automaton: Automaton,
    /// The number of accepted suffixes, indexed by level and then by node.
    suffix_counts: Vec<Vec<u64>>,
    /// One table for each [`STRIDE`] edges, indexed by node and then by the bits of those edges.
    /// An entry is the increment of the rank, and the next node.
    stride_tables: Vec<Vec<(u32, u32)>>,
}

impl Ranking {
    /// Builds the ranking of `half`.
    ///
    /// # Errors
    /// If the automaton of `half` exceeds its node limit, or `half` has 2^32 states or more.
    pub fn new(half: &Half) -> Result<Self, IndexError> {
        let automaton = Automaton::new(half)?;
        let suffix_counts = automaton.count_suffixes();
        let state_count = suffix_counts[0][START_NODE as usize];
        IndexError::check_limit("the state count of a half", state_count, u32::MAX.into())?;
        let mut stride_tables = Vec::new();
        for (levels, counts) in automaton
            .levels
            .chunks(STRIDE)
            .zip(suffix_counts[1..].chunks(STRIDE))
        {
            stride_tables.push(Vec::from_fn(levels[0].len() << STRIDE, |index| {
                let mut increment = 0;
                let mut node = index >> STRIDE;
                for (edge, (level, next_counts)) in levels.iter().zip(counts).enumerate() {
                    let edge_bit = index >> edge & 1;
                    increment += edge_bit as u64 * next_counts[level[node][0].target as usize];
                    node = level[node][edge_bit].target as usize;
                }
                (increment as u32, node as u32)
            }));
        }
        Ok(Self {
            automaton,
            suffix_counts,
            stride_tables,
        })
    }

    /// The number of quiet states.
    pub fn state_count(&self) -> usize {
        self.suffix_counts[0][START_NODE as usize] as usize
    }

    /// Returns the rank of `state`. The result is arbitrary unless `state` is normalized and quiet.
    #[inline]
    pub fn rank(&self, mut state: State) -> usize {
        let mut rank = 0;
        let mut node = START_NODE;
        for table in &self.stride_tables {
            let (increment, next_node) =
                table[((node as usize) << STRIDE) + (state % (1 << STRIDE)) as usize];
            rank += increment as usize;
            node = next_node;
            state >>= STRIDE;
        }
        rank
    }

    /// Returns the state with this `rank`, or `None` if `rank` is out of range.
    pub fn unrank(&self, rank: usize) -> Option<State> {
        let mut state = 0;
        let mut node = START_NODE;
        let mut remainder = rank as u64;
        let levels = self.automaton.levels.iter().zip(&self.suffix_counts[1..]);
        for (edge, (level, next_counts)) in levels.enumerate() {
            let transitions = level[node as usize];
            let absent_count = next_counts[transitions[0].target as usize];
            let is_present = remainder >= absent_count;
            remainder -= if is_present { absent_count } else { 0 };
            state |= u64::from(is_present) << edge;
            node = transitions[usize::from(is_present)].target;
        }
        (rank < self.state_count()).then_some(state)
    }

    /// Calls `visit` with each state whose rank is in `ranks`, in ascending order of rank.
    pub fn visit_states(&self, ranks: Range<usize>, mut visit: impl FnMut(State)) {
        let edge_count = self.automaton.levels.len();
        let split = edge_count.saturating_sub(SUFFIX_EDGES);
        let mut suffixes_by_node = vec![Vec::new(); self.suffix_counts[split].len()];
        self.visit_paths(0..split, START_NODE, &ranks, |prefix, node, first_rank| {
            let suffixes = &mut suffixes_by_node[node as usize];
            if suffixes.is_empty() {
                self.visit_paths(split..edge_count, node, &(0..usize::MAX), |suffix, _, _| {
                    suffixes.push(suffix)
                });
            }
            for &suffix in suffixes
                .iter()
                .take(ranks.end - first_rank)
                .skip(ranks.start.saturating_sub(first_rank))
            {
                visit(prefix | suffix);
            }
        });
    }

    /// Follows each path over `edges` from `start_node` that leads to a state with a rank in `ranks`,
    /// in order. `visit` gets the path's edges, its last node, and the lowest rank that it leads to.
    /// Ranks count from the first state through `start_node`.
    fn visit_paths(
        &self,
        edges: Range<usize>,
        start_node: u32,
        ranks: &Range<usize>,
        mut visit: impl FnMut(State, u32, usize),
    ) {
        let mut stack = vec![(edges.start, start_node, 0, 0)];
        while let Some((edge, node, state, first_rank)) = stack.pop() {
            if edge == edges.end {
                visit(state, node, first_rank);
                continue;
            }
            let mut end = first_rank + self.suffix_counts[edge][node as usize] as usize;
            for (edge_bit, transition) in self.automaton.levels[edge][node as usize]
                .iter()
                .enumerate()
                .rev()
            {
                let start = end - self.suffix_counts[edge + 1][transition.target as usize] as usize;
                if start.max(ranks.start) < end.min(ranks.end) {
                    stack.push((
                        edge + 1,
                        transition.target,
                        state | (edge_bit as u64) << edge,
                        start,
                    ));
                }
                end = start;
            }
        }
    }
}
