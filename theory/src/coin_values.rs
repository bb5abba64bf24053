//! Computes the exact values of a strings-and-coins graph, by search or by a full sweep.

use std::cmp::Reverse;

use boxbase_game::{Graph, Value};
use boxbase_query::{Budget, Cost};
use serde::Serialize;

use crate::graph_sweep;
use crate::reach::OutOfReach;
use crate::scoring::Scoring;
use crate::value_search::ValueSearch;

/// The nominal speed of the sweep, which is compared with the budget.
const SWEEP_STATES_PER_SECOND: f64 = 1e8;
/// The fraction of the sweep's estimated time for which the search is tried first.
const TRIAL_FRACTION: f64 = 0.1;

/// The value of a graph and of cutting each string, all for the player to move.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CoinAnswer {
    /// The net gain of the remaining coins.
    pub value: Value,
    /// Every optimal string, in rising order.
    pub best: Vec<usize>,
    /// The moves, in descending order of value and then by string.
    pub moves: Vec<CoinMove>,
}

/// The value of cutting a string, for the player who cuts it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CoinMove {
    /// The string's number.
    pub string: usize,
    /// How many coins the move takes.
    pub coins: u8,
    /// The net gain from this move on, including the coins that it takes.
    pub value: Value,
}

/// Solves `graph` by search, which is fast if it has chains or symmetry, or by a sweep of all 2^strings
/// states if that fits in `budget`.
///
/// # Errors
/// If neither fits the budget.
pub fn solve_coins(graph: &Graph, budget: Budget) -> Result<CoinAnswer, OutOfReach> {
    let after = compute_child_values(graph, budget)?.into_iter().enumerate();
    let mut moves: Vec<_> = after
        .map(|(string, after)| CoinMove::new(graph, string, after))
        .collect();
    moves.sort_by_key(|candidate| Reverse(candidate.value));
    let value = moves
        .first()
        .map_or(graph.penalty().value(), |candidate| candidate.value);
    let best = moves
        .iter()
        .take_while(|candidate| candidate.value == value)
        .map(|candidate| candidate.string)
        .collect();
    Ok(CoinAnswer { value, best, moves })
}

impl CoinMove {
    fn new(graph: &Graph, string: usize, after: Value) -> Self {
        let coins = graph.count_coins_taken_by(string);
        Self {
            string,
            coins,
            value: Value::from_move(coins, after),
        }
    }
}

/// Returns the value of the graph after cutting each string.
fn compute_child_values(graph: &Graph, budget: Budget) -> Result<Vec<Value>, OutOfReach> {
    match estimate_sweep_cost(graph) {
        Some(cost) if budget.allows(cost) => {
            let trial = search_child_values(
                graph,
                Budget {
                    seconds: TRIAL_FRACTION * cost.seconds,
                    memory: Cost::overhead(cost.memory) / 2,
                },
            );
            Ok(trial.unwrap_or_else(|_| graph_sweep::compute_child_values(graph)))
        }
        Some(cost) => {
            search_child_values(graph, budget).map_err(|_| OutOfReach::from_cost(cost, budget))
        }
        None => search_child_values(graph, budget),
    }
}

/// Estimates the cost of a sweep. Returns `None` if `graph` has too many strings.
fn estimate_sweep_cost(graph: &Graph) -> Option<Cost> {
    let string_count = graph.strings().len();
    let state_count = (string_count <= graph_sweep::MAX_STRINGS).then(|| 1_u64 << string_count)?;
    Some(Cost::with_overhead(
        state_count as f64 / SWEEP_STATES_PER_SECOND,
        state_count,
    ))
}

fn search_child_values(graph: &Graph, budget: Budget) -> Result<Vec<Value>, OutOfReach> {
    let mut search = ValueSearch::new(Scoring::Plain, graph.penalty(), budget);
    (0..graph.strings().len())
        .map(|string| {
            search
                .compute_score(&graph.with_string_cut(string))
                .map(Value)
        })
        .collect()
}
