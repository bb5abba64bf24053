//! One side of the cut, and the states of that side.

use std::iter;

use boxbase_game::{Line, LineSet};
use serde::{Deserialize, Serialize};

use super::error::IndexError;

/// A set of edges of a half. Bit `i` is set if edge `i` is present, that is, its lines are open.
pub type State = u64;

/// Iterates over the indices of the set bits of `bits`, in ascending order.
#[inline]
pub fn iter_set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    iter::from_fn(move || {
        let index = bits.lowest_one()?;
        bits &= bits - 1;
        Some(index as usize)
    })
}

/// A chain of the root. A quiet position has all of its lines or none.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edge {
    /// Any one line of the chain.
    pub line: Line,
    /// The index of the joint at each end. `None` is the ground or a joint of the other half.
    pub joints: [Option<u8>; 2],
    /// The number of coins between the ends.
    pub coin_count: u8,
    /// Whether the edge has the same ends and coin count as the previous edge. Twins are
    /// interchangeable, so a normalized state with `k` of them has the first `k`.
    pub is_twin: bool,
    /// The index of the edge in the cut, if it leads to the other half.
    pub cut: Option<u8>,
}

/// The properties that the states of a layer share and that are cheap to compute from a state.
/// Several layers may have the same key.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct LayerKey {
    /// The index of the half: 0 or 1.
    pub half: u8,
    /// The bit mask of the cut edges that are present.
    pub cut: u8,
    /// The number of inner edges minus the number of joints.
    pub grade: i8,
}

/// The graph on one side of the cut, including the cut edges.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Half {
    edges: Vec<Edge>,
    /// The edges incident to each joint.
    joints: Vec<State>,
    /// The inner edges that contain coins.
    edges_with_coins: State,
    /// The edges that are a twin of the previous edge.
    twin_edges: State,
    cut_edges: State,
}

impl Half {
    /// The maximum number of edges, and of joints, in a half.
    pub const MAX_EDGES: usize = 63;
    /// The maximum number of edges in the cut.
    pub const MAX_CUT: usize = 7;

    /// Builds a half from its edges.
    ///
    /// # Errors
    /// If the number of edges, joints or cut edges exceeds its limit.
    pub fn new(edges: Vec<Edge>) -> Result<Self, IndexError> {
        let to_count = |last_index: Option<u8>| last_index.map_or(0, |last| usize::from(last) + 1);
        let joint_count = to_count(edges.iter().flat_map(|edge| edge.joints).flatten().max());
        let cut_size = to_count(edges.iter().filter_map(|edge| edge.cut).max());
        for (quantity, count, limit) in [
            ("the edge count of a half", edges.len(), Self::MAX_EDGES),
            ("the joint count of a half", joint_count, Self::MAX_EDGES),
            ("the edge count of the cut", cut_size, Self::MAX_CUT),
        ] {
            IndexError::check_limit(quantity, count as u64, limit as u64)?;
        }
        let select_edges = |predicate: &dyn Fn(&Edge) -> bool| {
            (0..edges.len())
                .filter(|&index| predicate(&edges[index]))
                .map(|index| 1 << index)
                .sum()
        };
        Ok(Self {
            joints: (0..joint_count as u8)
                .map(|joint| select_edges(&|edge| edge.joints.contains(&Some(joint))))
                .collect(),
            edges_with_coins: select_edges(&|edge| edge.coin_count > 0 && edge.cut.is_none()),
            twin_edges: select_edges(&|edge| edge.is_twin) & !1,
            cut_edges: select_edges(&|edge| edge.cut.is_some()),
            edges,
        })
    }

    /// The edges, in the order of a state's bits.
    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }

    /// The set of edges incident to each joint.
    pub fn joints(&self) -> &[State] {
        &self.joints
    }

    /// The set of edges that are a twin of the previous edge.
    #[inline]
    pub fn twin_edges(&self) -> State {
        self.twin_edges
    }

    /// The set of edges that are in the cut.
    #[inline]
    pub fn cut_edges(&self) -> State {
        self.cut_edges
    }

    /// Returns the normalized state of this half in the quiet position that has `open_lines`.
    #[inline]
    pub fn extract_state(&self, open_lines: &LineSet) -> State {
        let mut state = 0;
        for (index, edge) in self.edges.iter().enumerate() {
            state |= u64::from(open_lines.contains(edge.line)) << index;
        }
        self.normalize_twins(state)
    }

    /// Moves the present edges of each run of twins to the start of the run.
    #[inline]
    pub fn normalize_twins(&self, mut state: State) -> State {
        loop {
            let movable = state & self.twin_edges & !(state << 1);
            state ^= movable | movable >> 1;
            if state & self.twin_edges & !(state << 1) == 0 {
                return state;
            }
        }
    }

    /// Returns the layer key of `state`. `half` is the index of this half.
    #[inline]
    pub fn get_layer_key(&self, half: usize, state: State) -> LayerKey {
        let cut = iter_set_bits(state & self.cut_edges)
            .filter_map(|edge| self.edges[edge].cut)
            .fold(0, |cut, cut_index| cut | 1 << cut_index);
        let inner_edge_count = (state & !self.cut_edges).count_ones();
        LayerKey {
            half: half as u8,
            cut,
            grade: inner_edge_count as i8 - self.count_joints(state) as i8,
        }
    }

    /// Counts the joints that have at least one edge in `state`.
    #[inline]
    fn count_joints(&self, state: State) -> usize {
        self.joints
            .iter()
            .filter(|&&edges| state & edges != 0)
            .count()
    }

    /// Counts the coins of `state`, excluding those inside cut edges.
    #[inline]
    pub fn count_coins(&self, state: State) -> usize {
        let chain_coins: usize = iter_set_bits(state & self.edges_with_coins)
            .map(|edge| usize::from(self.edges[edge].coin_count))
            .sum();
        self.count_joints(state) + chain_coins
    }

    /// Counts the coins inside the cut edges of the bit mask `cut`.
    pub fn count_coins_in_cut(&self, cut: u8) -> usize {
        self.edges
            .iter()
            .filter(|edge| edge.cut.is_some_and(|cut_index| cut >> cut_index & 1 == 1))
            .map(|edge| usize::from(edge.coin_count))
            .sum()
    }
}
