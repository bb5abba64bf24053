//! Computes everything about a solve that does not depend on its values. A plan is a pure function
//! of the root, whatever the number of threads.
//!
//! | Step | Modules |
//! |---|---|
//! | Convert the root to a graph, and split it into two halves | `chain_graph`, `cut` |
//! | List the states of each half, and merge equivalent ones into classes | `cohorts`, `successors`, `merging` |
//! | Sort the classes into layers, and assign their slots | `profiles`, `clustering`, `layers`, `slots` |
//! | List the moves of each layer | `crossings`, `move_listing` |
//! | List the blocks that each block reads | `dependencies` |
//!
//! `planning` runs the steps in order, and `solve_plan` holds their result.

mod chain_graph;
mod chains;
mod classes;
mod clustering;
mod cohorts;
mod coins;
mod crossings;
mod cut;
mod dependencies;
mod layers;
mod merge_estimates;
mod merging;
mod move_listing;
mod moves;
mod pairing;
mod parallelism;
mod planning;
mod profiles;
mod records;
mod slots;
mod solve_plan;
mod store;
mod successors;
mod symmetries;
#[cfg(test)]
mod tests;

pub use self::coins::CoinCounts;
pub use self::crossings::Crossing;
pub use self::cut::Cut;
pub use self::dependencies::{AccessPattern, BlockSource};
pub use self::merge_estimates::{estimate_deep_merge_fraction, estimate_distinct_state_fraction};
pub use self::moves::{
    InnerMoves, LayerMoves, LegMoves, MAX_SHORT_CHAIN_COINS, NO_SOURCE, ShortMoves, Step,
    count_declined_coins,
};
pub use self::parallelism::Parallelism;
pub use self::slots::Slots;
pub use self::solve_plan::Plan;
#[cfg(test)]
pub use self::store::InMemoryStore;
pub use self::store::{PlanStore, StoredMoves};
