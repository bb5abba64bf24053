//! Computes the Nimstring values of a board position.

use boxbase_game::{Graph, Line, Position, Square};
use boxbase_query::{Budget, Error, Tablebase};
use serde::Serialize;

use crate::coin_nimstring::{CoinNimMove, CoinRegion, compute_graph_nimstring};
use crate::nim_search::NimSearch;
use crate::nim_value::NimValue;
use crate::reach::{OutOfReach, Searched};
use crate::stages::search_in_stages;

/// The budget of [`compute_nimstring`].
pub const NIMSTRING_BUDGET: Budget = Budget {
    seconds: 1.0,
    memory: 256 << 20,
};

/// The Nimstring value of a position, of its regions and of its moves. A value is `0`, `*1`, `*2`,
/// ... or `loony`, and the player to move loses only at `0`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Nimstring {
    /// The nim-sum of the regions.
    pub value: NimValue,
    /// The regions, in ascending order of their lowest box.
    pub regions: Vec<Region>,
    /// Every legal move, by line.
    pub moves: Vec<NimMove>,
}

/// Boxes that open lines connect to each other and to no other box.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Region {
    /// The region's boxes, numbered row by row from the top left.
    pub boxes: Vec<Square>,
    /// The value of the region alone.
    pub value: NimValue,
}

/// The Nimstring result of drawing a line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct NimMove {
    /// The line that is drawn.
    pub line: Line,
    /// The value of the whole position after the move.
    pub value: NimValue,
    /// Whether the move wins Nimstring: it leaves the opponent `0`, or it captures and leaves anything else.
    pub wins: bool,
}

/// Computes the Nimstring values of `position`.
///
/// # Errors
/// If a region is too large, or the search exceeds [`NIMSTRING_BUDGET`].
pub fn compute_nimstring(position: &Position) -> Result<Nimstring, OutOfReach> {
    compute_nimstring_within(position, NIMSTRING_BUDGET)
}

/// Computes the Nimstring values of `position` within `budget`.
///
/// # Errors
/// If a region is too large, or the search exceeds the budget.
pub fn compute_nimstring_within(
    position: &Position,
    budget: Budget,
) -> Result<Nimstring, OutOfReach> {
    let graph_values = compute_graph_nimstring(&Graph::from(position), budget)?;
    let region = |CoinRegion { coins, value }| Region {
        boxes: coins.into_iter().map(|coin| Square(coin as u8)).collect(),
        value,
    };
    let to_move = |(line, CoinNimMove { value, wins, .. })| NimMove { line, value, wins };
    Ok(Nimstring {
        value: graph_values.value,
        regions: graph_values.regions.into_iter().map(region).collect(),
        moves: position
            .moves()
            .zip(graph_values.moves)
            .map(to_move)
            .collect(),
    })
}

/// Runs [`compute_nimstring_within`] under the scheduler and memory limit of `tablebase`.
pub(crate) fn search_nimstring(
    tablebase: &Tablebase,
    position: &Position,
    budget: Budget,
) -> Result<Searched<Nimstring>, Error> {
    match NimSearch::new(budget).check_graph(&Graph::from(position)) {
        Ok(()) => search_in_stages(tablebase, budget, |budget| {
            compute_nimstring_within(position, budget)
        }),
        Err(cause) => Ok(Searched::OutOfReach(cause)),
    }
}
