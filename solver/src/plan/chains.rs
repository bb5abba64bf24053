//! Finds the chains and loops of a state. Each is one move, since opening it at any string gives
//! away all of its coins.

use boxbase_formats::index::{Half, State};

/// The joint index that stands for the ground and for the other half. It has no edges.
const NO_JOINT: u8 = Half::MAX_EDGES as u8;
const STATE_BITS: usize = State::BITS as usize;

/// The incidence tables of a half, in fixed-size arrays that need no bounds checks.
pub struct ChainFinder {
    /// The edges incident to each joint.
    joint_edges: [State; STATE_BITS],
    joint_count: usize,
    /// The joints at the ends of each edge.
    edge_ends: [[u8; 2]; STATE_BITS],
    /// The edges that have both ends at one joint.
    self_loops: State,
}

/// A chain or loop that was traced through joints with two strings.
pub struct TracedChain {
    pub edges: State,
    /// Whether it is an isolated loop. Opening one is the only move that keeps the grade.
    pub is_isolated_loop: bool,
    /// Whether it is a loop that hangs on a three-way joint. Opening such a loop is never better
    /// than opening its stem, so that move is omitted.
    pub is_dominated: bool,
}

impl ChainFinder {
    pub fn new(half: &Half) -> Self {
        let mut finder = Self {
            joint_edges: [0; STATE_BITS],
            joint_count: half.joints().len(),
            edge_ends: [[NO_JOINT; 2]; STATE_BITS],
            self_loops: 0,
        };
        finder.joint_edges[..finder.joint_count].copy_from_slice(half.joints());
        for (index, edge) in half.edges().iter().enumerate() {
            finder.edge_ends[index] = edge.joints.map(|joint| joint.unwrap_or(NO_JOINT));
            let is_self_loop = edge.joints[0].is_some() && edge.joints[0] == edge.joints[1];
            finder.self_loops |= u64::from(is_self_loop) << index;
        }
        finder
    }

    /// Returns the edges of the quiet `state` that need [`Self::trace_chain`]. Every other edge is
    /// a chain by itself.
    #[inline(always)]
    pub fn find_edges_to_trace(&self, state: State) -> State {
        let mut edges_to_trace = state & self.self_loops;
        for &edges in &self.joint_edges[..self.joint_count] {
            let has_at_most_two = clear_lowest_bit(clear_lowest_bit(state & edges)) == 0;
            edges_to_trace |= if has_at_most_two { state & edges } else { 0 };
        }
        edges_to_trace
    }

    /// Traces the chain of `state` that contains `start_edge`, as far as the cut.
    #[inline(always)]
    pub fn trace_chain(&self, state: State, start_edge: usize) -> TracedChain {
        let mut edges = 1 << start_edge;
        let mut ends = self.edge_ends[start_edge % STATE_BITS];
        if edges & self.self_loops == 0 {
            for joint in &mut ends {
                let mut last_edge = 1 << start_edge;
                while let Some(next_edge) = self.find_only_string(*joint, state & !last_edge)
                    && next_edge & edges == 0
                {
                    let [end, other_end] =
                        self.edge_ends[next_edge.trailing_zeros() as usize % STATE_BITS];
                    *joint ^= end ^ other_end;
                    edges |= next_edge;
                    last_edge = next_edge;
                }
            }
        }
        let is_closed = ends[0] == ends[1] && ends[0] != NO_JOINT;
        let other_edges = state & !edges;
        TracedChain {
            edges,
            is_isolated_loop: is_closed
                && other_edges & self.joint_edges[usize::from(ends[0]) % STATE_BITS] == 0,
            is_dominated: is_closed && self.find_only_string(ends[0], other_edges).is_some(),
        }
    }

    /// Returns the edge of `edges` at `joint`, if it gives the joint exactly one string.
    #[inline(always)]
    fn find_only_string(&self, joint: u8, edges: State) -> Option<State> {
        let incident = edges & self.joint_edges[usize::from(joint) % STATE_BITS];
        (incident & !self.self_loops != 0 && clear_lowest_bit(incident) == 0).then_some(incident)
    }
}

#[inline(always)]
fn clear_lowest_bit(edges: State) -> State {
    edges & edges.wrapping_sub(1)
}
