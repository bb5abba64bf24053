//! Searches for the exact score of any graph, by null-window alpha-beta with a transposition table.

use boxbase_game::{Graph, Peeled, Penalty};
use boxbase_query::Budget;
use foldhash::HashMap;

use crate::chain_graph::ChainGraph;
use crate::reach::OutOfReach;
use crate::scoring::{SCORE_STEP, Scoring};
use crate::search_budget::SearchBudget;

/// Inclusive lower and upper bounds on the score of a graph.
#[derive(Clone, Copy)]
struct Bounds {
    low: i16,
    high: i16,
}

impl Bounds {
    /// Tightens the bounds with the result of testing `target`.
    fn narrow(self, target: i16, is_reached: bool) -> Self {
        if is_reached {
            Self {
                low: target,
                ..self
            }
        } else {
            Self {
                high: target - SCORE_STEP,
                ..self
            }
        }
    }
}

/// Finds a score by bisection. Each step tests whether the mover can reach a target score, which one move can
/// prove.
pub struct ValueSearch {
    search_budget: SearchBudget,
    scoring: Scoring,
    penalty: Penalty,
    table: HashMap<ChainGraph, Bounds>,
}

impl ValueSearch {
    /// Creates a search for graphs that have `penalty`.
    pub fn new(scoring: Scoring, penalty: Penalty, budget: Budget) -> Self {
        Self {
            search_budget: SearchBudget::new(budget),
            scoring,
            penalty,
            table: HashMap::default(),
        }
    }

    /// Computes the score of the player to move.
    pub fn compute_score(&mut self, graph: &Graph) -> Result<i16, OutOfReach> {
        let offer = ChainGraph::peel(graph).map(ChainGraph::canonicalize);
        let mut bounds = self.compute_initial_bounds(i16::from(offer.coins) + offer.quiet.coins());
        while bounds.low < bounds.high {
            let middle = bounds.high - (bounds.high - bounds.low) / (2 * SCORE_STEP) * SCORE_STEP;
            bounds = bounds.narrow(middle, self.can_reach_from_offer(&offer, middle)?);
        }
        Ok(bounds.low)
    }

    fn compute_initial_bounds(&self, coins: i16) -> Bounds {
        let max_score = self
            .scoring
            .compute_max_score(coins + i16::from(self.penalty.size()));
        Bounds {
            low: -max_score,
            high: max_score,
        }
    }

    /// Whether the player who receives `offer` can score at least `target`, by taking it or by
    /// double-dealing.
    fn can_reach_from_offer(
        &mut self,
        offer: &Peeled<ChainGraph>,
        target: i16,
    ) -> Result<bool, OutOfReach> {
        if self.can_reach(&offer.quiet, target - self.scoring.score_taking(offer))? {
            return Ok(true);
        }
        match self.scoring.score_declining(offer) {
            Some(gain) => Ok(!self.can_reach(&offer.quiet, gain - target + SCORE_STEP)?),
            None => Ok(false),
        }
    }

    /// Whether the player to move in `graph` scores at least `target`, which has the parity of its score.
    fn can_reach(&mut self, graph: &ChainGraph, target: i16) -> Result<bool, OutOfReach> {
        if graph.links().is_empty() {
            return Ok(self.scoring.score_points(self.penalty.value().0) >= target);
        }
        let cached_bounds = self.table.get(graph).copied();
        let bounds = cached_bounds.unwrap_or_else(|| self.compute_initial_bounds(graph.coins()));
        if target <= bounds.low || target > bounds.high {
            return Ok(target <= bounds.low);
        }
        if cached_bounds.is_none() {
            self.search_budget.charge_entry(graph)?;
        }
        let is_reached = self.has_move_reaching(graph, target)?;
        self.table
            .insert(graph.clone(), bounds.narrow(target, is_reached));
        Ok(is_reached)
    }

    fn has_move_reaching(&mut self, graph: &ChainGraph, target: i16) -> Result<bool, OutOfReach> {
        for (index, _) in graph.moves() {
            self.search_budget.charge_step(graph)?;
            let offer = graph.open(index).map(ChainGraph::canonicalize);
            let target = if offer.declinable.is_some() {
                self.scoring.adjust_goal_for_loony_move(target)
            } else {
                target
            };
            if !self.can_reach_from_offer(&offer, SCORE_STEP - target)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
