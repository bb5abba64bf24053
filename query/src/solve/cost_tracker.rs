//! Decides when one solve of a common ancestor becomes cheaper than many solves below it.
//!
//! The number of future questions is unknown. So, as in the ski rental problem, separate solves
//! continue until they have cost as much as the one solve that would have answered them all. That
//! keeps the total within a small factor of the optimum.

use std::collections::HashMap;

use boxbase_game::{Board, Penalty, Position};

use super::plan::find_common_ancestor;

/// The seconds that even the smallest solve takes.
pub(crate) const SOLVE_SETUP_SECONDS: f64 = 0.0003;
/// The common ancestor is first estimated once solves have cost this many seconds.
const INITIAL_THRESHOLD_SECONDS: f64 = 0.005;
/// The tracker is cleared when it has this many combinations of board and penalty.
const MAX_GAME_COUNT: usize = 1024;

/// The cost of the recent solves of each board and penalty.
#[derive(Default)]
pub(crate) struct SolveCostTracker(HashMap<(Board, Penalty), GameCosts>);

struct GameCosts {
    /// The latest position that can reach every recorded root.
    ancestor: Position,
    /// The root that was recorded last. Threads that ask about it concurrently share one solve.
    last_root: Option<Position>,
    /// The seconds of the most expensive solve. They are left out of `other_seconds`, since solving
    /// that root again would gain nothing.
    max_seconds: f64,
    /// The total seconds of all other solves.
    other_seconds: f64,
    /// A known lower bound on the seconds of solving `ancestor`.
    threshold_seconds: f64,
}

impl SolveCostTracker {
    fn get_game_costs(&mut self, root: &Position) -> &mut GameCosts {
        if self.0.len() >= MAX_GAME_COUNT {
            self.0.clear();
        }
        let entry = self.0.entry((root.board(), root.penalty()));
        entry.or_insert(GameCosts {
            ancestor: *root,
            last_root: None,
            max_seconds: 0.0,
            other_seconds: 0.0,
            threshold_seconds: INITIAL_THRESHOLD_SECONDS,
        })
    }

    /// Records that `root` is about to be solved in an estimated `seconds`.
    pub fn record_solve(&mut self, root: &Position, seconds: f64) {
        let costs = self.get_game_costs(root);
        if costs.last_root.replace(*root) == Some(*root) {
            return;
        }
        costs.ancestor = find_common_ancestor(&costs.ancestor, root);
        costs.other_seconds += seconds.min(costs.max_seconds) + SOLVE_SETUP_SECONDS;
        costs.max_seconds = seconds.max(costs.max_seconds);
    }

    /// The common ancestor of the recent roots in the game of `root`, and the seconds up to which
    /// solving it pays off. `None` below the threshold. `pending_seconds` is a lower bound on the cost
    /// of the solves that are certain to follow.
    pub fn find_candidate(
        &mut self,
        root: &Position,
        pending_seconds: f64,
    ) -> Option<(Position, f64)> {
        let costs = self.get_game_costs(root);
        let seconds = costs.other_seconds + pending_seconds;
        (seconds >= costs.threshold_seconds).then_some((costs.ancestor, seconds))
    }

    /// Proposes no ancestor in the game of `root` until its solves have cost `seconds`.
    pub fn set_threshold(&mut self, root: &Position, seconds: f64) {
        self.get_game_costs(root).threshold_seconds = seconds;
    }

    /// Discards the recorded costs of the game of `root`.
    pub fn reset(&mut self, root: &Position) {
        self.0.remove(&(root.board(), root.penalty()));
    }
}
