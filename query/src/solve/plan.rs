//! Chooses the root to solve for a position, and estimates its time and memory.

use boxbase_game::{Position, Symmetry};
use boxbase_solver::backend::Scoring;
use boxbase_solver::cost::Throughput;
use boxbase_solver::{Device, Estimate};

use crate::budget::Cost;
use crate::question::Question;

/// Other roots are not estimated for a solve that takes fewer seconds than this.
const MIN_SECONDS_FOR_ALTERNATIVES: f64 = 0.05;
/// The largest factor by which a symmetric ancestor can be estimated faster: 8 for the symmetries,
/// and 2 for the error of the estimates.
const MAX_SYMMETRY_SPEEDUP: f64 = 16.0;
/// Each grade nearly doubles the work, so no symmetry makes up for more extra grades than this.
const MAX_EXTRA_GRADES: usize = 6;

/// Which values a solve must retain.
#[derive(Clone, Copy)]
pub(crate) enum Purpose<'a> {
    /// The values of these questions. Questions about the next few moves may follow.
    Questions(&'a [Question]),
    /// The values of these questions. Many more, from all grades, are expected to follow.
    ManyQuestions(&'a [Question]),
    /// The value of every position below the root.
    Everything,
}

/// A root to solve, with its estimated cost.
#[derive(Debug, Clone, Copy)]
pub(crate) struct SolvePlan {
    /// A quiet position.
    pub root: Position,
    pub seconds: f64,
    /// The bytes that the solve needs if it retains only the live grades.
    pub live_memory: u64,
    /// The bytes that the solve needs if it retains every grade.
    pub whole_memory: u64,
}

impl SolvePlan {
    /// `None` if the root is too large to estimate.
    pub fn new(root: &Position) -> Option<Self> {
        let estimate = Estimate::new(root).ok()?;
        Some(Self {
            root: root.peel().quiet,
            seconds: estimate.solve_seconds(),
            live_memory: estimate.live_memory().min(estimate.solve_memory()),
            whole_memory: estimate.solve_memory(),
        })
    }

    /// The plan for the same root on the GPU, if `device` allows one that takes under `max_seconds`.
    pub fn move_to_gpu(self, device: Device, max_seconds: f64) -> Option<Self> {
        let estimate = Estimate::new(&self.root).ok()?;
        let planning_seconds = estimate.compute_planning_seconds(Throughput::detect());
        let gpu =
            estimate.predict_gpu_sweep(device, Scoring::Points, max_seconds - planning_seconds)?;
        Some(Self {
            seconds: planning_seconds + gpu.seconds,
            live_memory: gpu.host_bytes,
            whole_memory: self.whole_memory + gpu.host_bytes,
            ..self
        })
    }

    /// The minimum cost at which this solve serves `purpose`.
    pub fn estimate_cost(&self, purpose: Purpose) -> Cost {
        let bytes = match purpose {
            Purpose::Everything => self.whole_memory,
            Purpose::Questions(_) | Purpose::ManyQuestions(_) => self.live_memory,
        };
        Cost::with_overhead(self.seconds, bytes)
    }

    /// This plan and the plans of its symmetric ancestors, fastest first.
    ///
    /// A symmetric root takes a fraction of the time, so a move that breaks a symmetry can make a
    /// position more expensive than its parent. Solving the ancestor instead keeps it within reach.
    /// Ancestors are not estimated if none could take less than `max_seconds`.
    pub fn list_alternatives(self, max_seconds: f64) -> Vec<Self> {
        let mut plans = vec![self];
        let min_seconds = MIN_SECONDS_FOR_ALTERNATIVES.min(max_seconds);
        if (min_seconds..=MAX_SYMMETRY_SPEEDUP * max_seconds).contains(&self.seconds) {
            let ancestors = list_symmetric_ancestors(&self.root);
            plans.extend(ancestors.iter().filter_map(Self::new));
            plans.sort_by(|left, right| left.seconds.total_cmp(&right.seconds));
        }
        plans
    }
}

/// The latest position that can reach both `left` and `right`, which have the same board and penalty.
pub(crate) fn find_common_ancestor(left: &Position, right: &Position) -> Position {
    let open_lines = left.open_lines().union(right.open_lines());
    Position::new(left.board(), open_lines).with_penalty(left.penalty())
}

/// For each subgroup of the board's symmetries, the latest proper ancestor of `root` that is invariant
/// under it. Two symmetries generate any subgroup.
fn list_symmetric_ancestors(root: &Position) -> Vec<Position> {
    let board = root.board();
    let symmetries: Vec<_> = Symmetry::ALL
        .into_iter()
        .filter(|symmetry| symmetry.map_board(board) == board)
        .collect();
    let mut ancestors = Vec::new();
    for &first in &symmetries {
        for &second in &symmetries {
            ancestors.push(find_invariant_ancestor(*root, [first, second]));
        }
    }
    ancestors.sort_unstable();
    ancestors.dedup();
    let max_grade = root.grade() + MAX_EXTRA_GRADES;
    ancestors.retain(|ancestor| ancestor != root && ancestor.grade() <= max_grade);
    ancestors
}

/// The latest position that can reach `position` and that both `generators` map to itself.
fn find_invariant_ancestor(position: Position, generators: [Symmetry; 2]) -> Position {
    let mut ancestor = position;
    for symmetry in generators {
        ancestor = find_common_ancestor(&ancestor, &symmetry.map_position(&ancestor));
    }
    if ancestor == position {
        position
    } else {
        find_invariant_ancestor(ancestor, generators)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_position_before_a_symmetry_broke_is_among_the_ancestors() {
        let list_ancestors = |text: &str| list_symmetric_ancestors(&text.parse().unwrap());
        assert!(list_ancestors("3x6/0,5,18,23,7").contains(&"3x6/0,5,18,23".parse().unwrap()));
        // This ancestor is invariant under the rotations alone.
        assert!(list_ancestors("3x3/0,15,11,20,4").contains(&"3x3/0,15,11,20".parse().unwrap()));
        assert_eq!(list_ancestors("4x4"), []);
    }
}
