//! A finite automaton that accepts exactly the normalized quiet states of a half.

use foldhash::HashMap;

use super::error::IndexError;
use super::half::Half;

/// The rejecting node of every level.
pub(super) const REJECT_NODE: u32 = 0;
/// The start node of the first level, and the accepting node after the last level.
pub(super) const START_NODE: u32 = 1;
const MAX_NODES_PER_LEVEL: u64 = 4096;

/// What the automaton knows about the edges read so far. Bits `2j` and `2j + 1` hold the degree,
/// saturated at 2, of joint `j` if that joint still has unread edges.
type Frontier = u128;
/// The bit of a [`Frontier`] that means that the next edge is the twin of an absent edge.
const TWIN_ABSENT: Frontier = 1 << 127;

/// The effect of reading one edge. The default rejects the state.
#[derive(Clone, Copy, Default)]
pub(super) struct Transition {
    /// The node in the next level.
    pub target: u32,
    /// The number of present joints whose last edge this is.
    pub completed_joints: u8,
}

/// Reads a state edge by edge, and accepts it if its twins are normalized and no joint has exactly
/// one string. Each node stands for one [`Frontier`].
pub(super) struct Automaton {
    /// The transitions, indexed by edge, by node, and by whether the edge is present.
    pub levels: Vec<Vec<[Transition; 2]>>,
}

impl Automaton {
    /// Builds the automaton of `half`, unless a level has more than [`MAX_NODES_PER_LEVEL`] nodes.
    pub fn new(half: &Half) -> Result<Self, IndexError> {
        let mut frontiers: Vec<Frontier> = vec![0];
        let mut levels = Vec::new();
        for edge_index in 0..half.edges().len() {
            let mut next_frontiers = Vec::new();
            let mut nodes = HashMap::default();
            let mut make_transition = |frontier, is_present| {
                let (next, completed_joints) = read_edge(half, edge_index, frontier, is_present)?;
                let target = *nodes.entry(next).or_insert_with(|| {
                    next_frontiers.push(next);
                    next_frontiers.len() as u32
                });
                Some(Transition {
                    target,
                    completed_joints,
                })
            };
            let mut level = vec![[Transition::default(); 2]];
            level.extend(frontiers.iter().map(|&frontier| {
                [false, true]
                    .map(|is_present| make_transition(frontier, is_present).unwrap_or_default())
            }));
            levels.push(level);
            frontiers = next_frontiers;
            IndexError::check_limit(
                "the node count of a level of the ranking automaton",
                frontiers.len() as u64,
                MAX_NODES_PER_LEVEL,
            )?;
        }
        Ok(Self { levels })
    }

    /// Counts the accepted suffixes from each node, indexed by level and then by node.
    pub fn count_suffixes(&self) -> Vec<Vec<u64>> {
        let mut counts = vec![vec![0, 1]];
        for level in self.levels.iter().rev() {
            let next_counts = &counts[counts.len() - 1];
            let level_counts = level.iter().map(|[absent, present]| {
                next_counts[absent.target as usize] + next_counts[present.target as usize]
            });
            counts.push(level_counts.collect());
        }
        counts.reverse();
        counts
    }
}

/// Returns the frontier after edge `edge_index` and the number of present joints that the edge
/// completes, or `None` if the state is rejected.
fn read_edge(
    half: &Half,
    edge_index: usize,
    mut frontier: Frontier,
    is_present: bool,
) -> Option<(Frontier, u8)> {
    if is_present && frontier & TWIN_ABSENT != 0 {
        return None;
    }
    frontier &= !TWIN_ABSENT;
    if !is_present
        && half
            .edges()
            .get(edge_index + 1)
            .is_some_and(|next| next.is_twin)
    {
        frontier |= TWIN_ABSENT;
    }
    let joints = half.edges()[edge_index].joints.iter().flatten();
    for &joint in joints.clone() {
        frontier += u128::from(is_present && frontier >> (2 * joint) & 3 < 2) << (2 * joint);
    }
    let mut completed_joints = 0;
    for &joint in joints {
        let is_last_edge = half.joints()[usize::from(joint)] >> edge_index == 1;
        if is_last_edge {
            match frontier >> (2 * joint) & 3 {
                1 => return None,
                degree => completed_joints += u8::from(degree > 0),
            }
            frontier &= !(3 << (2 * joint));
        }
    }
    Some((frontier, completed_joints))
}
