//! The full analysis of a strings-and-coins graph.

use boxbase_game::Value;
use boxbase_query::notation::NamedGraph;
use boxbase_query::{Budget, Error, Tablebase};
use serde::Serialize;

use crate::coin_nimstring::{CoinNimstring, compute_graph_nimstring};
use crate::coin_values::{CoinAnswer, solve_coins};
use crate::reach::Searched;
use crate::stages::search_in_stages;

/// The values of a graph, for coins and in Nimstring. Coins and strings are given by number, from 0.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct GraphAnalysis {
    /// The name of each coin.
    pub coins: Vec<String>,
    /// The name of each string.
    pub strings: Vec<String>,
    /// The points for whoever moves last: zero or negative.
    pub penalty: Value,
    /// The value of the graph and of each move.
    #[serde(flatten)]
    pub answer: Searched<CoinAnswer>,
    /// The Nimstring values, which are often within reach when `answer` is not.
    pub nimstring: Searched<CoinNimstring>,
}

/// Solves a graph for coins and then for Nimstring, each within `budget` and the tablebase's memory.
///
/// ```
/// use boxbase_query::{Budget, Tablebase, notation};
///
/// let triangle = notation::read_coins("a -- b -- c -- a")?;
/// let analysis = boxbase_theory::analyse_graph(&Tablebase::default(), triangle, Budget::default())?;
/// assert_eq!(analysis.answer.found().map(|answer| answer.value.0), Some(-3));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If the work is stopped. A part that is out of reach is no error.
pub fn analyse_graph(
    tablebase: &Tablebase,
    named: NamedGraph,
    budget: Budget,
) -> Result<GraphAnalysis, Error> {
    let NamedGraph {
        graph,
        coins,
        strings,
    } = named;
    Ok(GraphAnalysis {
        coins,
        strings,
        penalty: graph.penalty().value(),
        answer: search_in_stages(tablebase, budget, |budget| solve_coins(&graph, budget))?,
        nimstring: search_in_stages(tablebase, budget, |budget| {
            compute_graph_nimstring(&graph, budget)
        })?,
    })
}
