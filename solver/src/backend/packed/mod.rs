//! The format of cells in host memory, which back ends produce and a [`crate::Solution`] holds.
//!
//! Most positions are worth little to either player, so a cell is close to half of its stake. It
//! is therefore stored as a *delta* from a *base* just below that, in wrapping byte arithmetic:
//!
//! ```text
//! base  = column coins / 2 + row coins / 2 + points between the halves / 2 - 7
//! delta = cell - base
//! ```
//!
//! | Unit | Content |
//! |---|---|
//! | Packed row | 32 bytes with four bits of 64 deltas. Byte `i` has lane `i` in its low nibble and lane `32 + i` in its high one |
//! | Plane | The packed rows of one tile, padded to a multiple of 32 rows. The low plane has the low four bits of each delta, and the high plane the high four |
//! | [`PackedStrip`] | The low planes of all tiles, and the high planes of only the *wide* tiles, which have a delta above 15 |
//! | [`PackedBlock`] | The strips of a block |
//!
//! Unused rows and lanes hold arbitrary bits. A back end that computes plain tiles converts them
//! with [`PackedStrip::from_tiles`]. The format is never stored in a table.

mod block;
mod geometry;
pub(super) mod nibbles;
pub(super) mod pool;
pub(super) mod strip;
pub(super) mod transpose;

pub use self::block::PackedBlock;
pub use self::geometry::StripGeometry;
pub(super) use self::geometry::{TileStakes, count_classes};
pub use self::strip::{PackedStrip, estimate_bytes_per_cell};
