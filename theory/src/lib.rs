//! Explains why a move is good: chains, loony moves, Nimstring values, and strings-and-coins on any graph.
//!
//! [`analyse`] returns the full analysis of a position, and [`analyse_graph`] that of a graph.
//!
//! ```
//! use boxbase_query::{Budget, Tablebase, notation};
//! use boxbase_theory::{Side, analyse};
//!
//! let record = notation::read("2x2", None)?;
//! let analysis = analyse(&Tablebase::default(), &record, Budget::default())?;
//! assert_eq!(analysis.control.found().map(|control| control.winner), Some(Side::Opponent));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The parts that need no tablebase are also available separately.
//!
//! ```
//! use boxbase_theory::{MoveName, NimValue, compute_nimstring, explain};
//!
//! let chain = "1x3:1111110000".parse()?;
//! assert_eq!(explain(&chain).moves[0].name, MoveName::OpensLongChain);
//! assert_eq!(compute_nimstring(&chain)?.value, NimValue::Star(0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

mod analysis;
mod best_move;
mod chain_graph;
mod chains;
mod coin_nimstring;
mod coin_values;
mod comparison;
mod control;
mod explanation;
mod first_loony;
mod graph_analysis;
mod graph_sweep;
mod marked_solve;
mod move_names;
mod nim_search;
mod nim_value;
mod nimstring;
mod reach;
mod scoring;
mod search_budget;
mod side;
mod stages;
mod terms;
mod union_find;
mod value_search;

pub use analysis::{Analysis, analyse};
pub use best_move::BestMove;
pub use chains::Chain;
pub use coin_nimstring::{CoinNimMove, CoinNimstring, CoinRegion, compute_graph_nimstring};
pub use coin_values::{CoinAnswer, CoinMove, solve_coins};
pub use comparison::{ComparedNimstring, Comparison, compare_nimstring};
pub use control::Control;
pub use explanation::{Explanation, Parity, WantedParity, explain};
pub use first_loony::{FirstLoony, MarkedMove};
pub use graph_analysis::{GraphAnalysis, analyse_graph};
pub use move_names::{MoveName, NamedMove};
pub use nim_value::NimValue;
pub use nimstring::{
    NIMSTRING_BUDGET, NimMove, Nimstring, Region, compute_nimstring, compute_nimstring_within,
};
pub use reach::{Limit, OutOfReach, Searched};
pub use side::Side;
pub use terms::Term;
