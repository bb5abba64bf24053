//! Computes the Nimstring values of a strings-and-coins graph.

use boxbase_game::Graph;
use boxbase_query::Budget;
use serde::Serialize;

use crate::nim_search::NimSearch;
use crate::nim_value::NimValue;
use crate::reach::OutOfReach;
use crate::union_find::UnionFind;

/// The Nimstring value of a graph, of its regions and of cutting each string.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CoinNimstring {
    /// The nim-sum of the regions.
    pub value: NimValue,
    /// The regions, in ascending order of their lowest coin.
    pub regions: Vec<CoinRegion>,
    /// The moves, indexed by string.
    pub moves: Vec<CoinNimMove>,
}

/// Coins that strings connect to each other and to no other coin.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CoinRegion {
    /// The indices of the coins, in ascending order.
    pub coins: Vec<usize>,
    /// The value of the region alone.
    pub value: NimValue,
}

/// The Nimstring result of cutting a string.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CoinNimMove {
    /// The string's number.
    pub string: usize,
    /// The value of the whole graph after the move.
    pub value: NimValue,
    /// Whether the move wins Nimstring.
    pub wins: bool,
}

/// Computes the Nimstring values of `graph`.
///
/// # Errors
/// If a region is too large, or the search exceeds the budget.
pub fn compute_graph_nimstring(graph: &Graph, budget: Budget) -> Result<CoinNimstring, OutOfReach> {
    let mut search = NimSearch::new(budget);
    let value = search.compute_value(graph)?;

    let groups = UnionFind::new(graph.strings().iter().copied());
    let mut regions = Vec::new();
    for root in 0..Graph::GROUND {
        let region = graph.restrict_to(|coin| groups.find_root(coin) == root);
        if !region.strings().is_empty() {
            let coins = (root..Graph::GROUND).filter(|&coin| groups.find_root(coin) == root);
            regions.push(CoinRegion {
                coins: coins.map(usize::from).collect(),
                value: search.compute_value(&region)?,
            });
        }
    }

    let mut moves = Vec::new();
    for string in 0..graph.strings().len() {
        let value = search.compute_value(&graph.with_string_cut(string))?;
        moves.push(CoinNimMove {
            string,
            value,
            wins: value.is_winning_after(graph.count_coins_taken_by(string)),
        });
    }
    Ok(CoinNimstring {
        value,
        regions,
        moves,
    })
}
