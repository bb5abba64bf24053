//! Maps each quiet position to the cell that stores its value. Solver and reader share this index.
//!
//! The root's chains are the *edges* of a graph, and a *cut* of a few edges splits that graph into
//! two halves. Equivalent states of a half form a *class*, and a *cell* is a pair of classes.
//!
//! ```text
//!  half 0  o - o - o - o                  a layer of half 0
//!          |   |   |   |                 +------+------+---+
//!          o - o - o - o        a layer  | tile |      |   |
//!  cut     |   |   |   |        of       +------+------+---+  a block
//!          o - o - o - o        half 1   |      |      |   |
//!          |   |   |   |                 +------+------+---+
//!  half 1  o - o - o - o                  a strip
//! ```

mod addressing;
mod automaton;
mod block;
mod cell_value;
mod error;
mod half;
mod layout;
mod lookup;
mod ranking;
mod state_counts;
mod symmetry;

pub use self::addressing::Index;
pub use self::cell_value::{compute_stake, decode_cell};
pub use self::error::{IndexError, PositionNotCovered};
pub use self::lookup::Lookup;
// The solver builds an index from these parts. They may change in any release.
#[doc(hidden)]
pub use self::{
    block::{Block, Cell, Group, Layer, TILE_SIDE, TileId, TileShape},
    half::{Edge, Half, LayerKey, State, iter_set_bits},
    layout::Layout,
    ranking::Ranking,
    state_counts::StateCounts,
    symmetry::CutSymmetry,
};
