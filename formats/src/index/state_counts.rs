//! Counts the quiet states of a half by cut and grade, without enumerating them.

use super::automaton::{Automaton, REJECT_NODE, START_NODE};
use super::error::IndexError;
use super::half::Half;

/// The number of quiet states of a half, by cut and grade.
pub struct StateCounts {
    /// The counts, indexed by the bit mask of cut edges and then by the grade minus
    /// [`StateCounts::LOWEST_GRADE`]. The grade of a state is its inner edges minus its joints.
    pub counts: Vec<Vec<f64>>,
}

impl StateCounts {
    /// A lower bound on the grade of a state.
    pub const LOWEST_GRADE: isize = -(Half::MAX_CUT as isize);

    /// Counts the states of `half`.
    ///
    /// # Errors
    /// If the automaton of `half` exceeds its node limit.
    pub fn new(half: &Half) -> Result<Self, IndexError> {
        let automaton = Automaton::new(half)?;
        let cut_size = half.cut_edges().count_ones();
        Ok(Self {
            counts: Vec::from_fn(1 << cut_size, |cut| count_by_grade(half, &automaton, cut)),
        })
    }

    /// The number of states with any cut and grade.
    pub fn total(&self) -> f64 {
        self.counts.iter().flatten().sum()
    }
}

/// Counts the states whose cut edges are the bit mask `cut`, for each grade.
fn count_by_grade(half: &Half, automaton: &Automaton, cut: usize) -> Vec<f64> {
    let grade_offset = StateCounts::LOWEST_GRADE.unsigned_abs();
    let grade_count = grade_offset + half.edges().len() + 1;
    // The number of prefixes that reach each node of the current level, by node and then by grade.
    let mut counts = vec![0.0; 2 * grade_count];
    counts[START_NODE as usize * grade_count + grade_offset] = 1.0;
    for (index, (edge, level)) in half.edges().iter().zip(&automaton.levels).enumerate() {
        let next_node_count = automaton.levels.get(index + 1).map_or(2, Vec::len);
        let mut next_counts = vec![0.0; next_node_count * grade_count];
        for (transitions, node_counts) in level.iter().zip(counts.chunks(grade_count)) {
            for (edge_bit, transition) in transitions.iter().enumerate() {
                let contradicts_cut = edge
                    .cut
                    .is_some_and(|cut_index| cut >> cut_index & 1 != edge_bit);
                if transition.target == REJECT_NODE || contradicts_cut {
                    continue;
                }
                let sums =
                    &mut next_counts[transition.target as usize * grade_count..][..grade_count];
                let inner_edges = if edge.cut.is_some() { 0 } else { edge_bit };
                let addends = &node_counts[transition.completed_joints.into()..];
                for (sum, addend) in sums[inner_edges..].iter_mut().zip(addends) {
                    *sum += addend;
                }
            }
        }
        counts = next_counts;
    }
    counts.split_off(START_NODE as usize * grade_count)
}
