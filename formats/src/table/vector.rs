//! SIMD operations on tile rows, which the tile codec and the solver share.

use fearless_simd::prelude::*;
use fearless_simd::{mask8x64, u8x64};

use crate::index::TILE_SIDE;

/// One row of a tile, with one byte for each cell.
pub type Row = [u8; TILE_SIDE];
/// The cells of a tile, in row-major order.
pub type Tile = [Row; TILE_SIDE];

/// Loads `row` into a vector, with one cell in each lane.
#[inline(always)]
pub fn load_row<S: Simd>(simd: S, row: &Row) -> u8x64<S> {
    u8x64::load_array_ref(simd, row)
}

/// Returns the mask of the first `width` lanes. `width` is from 1 to [`TILE_SIDE`].
#[inline(always)]
pub fn make_lane_mask<S: Simd>(simd: S, width: usize) -> mask8x64<S> {
    mask8x64::from_bitmask(simd, u64::MAX >> (TILE_SIDE - width))
}

/// Applies a perfect shuffle to 512 bytes, which rotates each byte's 9-bit index left by one.
#[inline(always)]
pub fn shuffle<S: Simd>([a, b, c, d, e, f, g, h]: [u8x64<S>; 8]) -> [u8x64<S>; 8] {
    let ae = a.interleave(e);
    let bf = b.interleave(f);
    let cg = c.interleave(g);
    let dh = d.interleave(h);
    [ae.0, ae.1, bf.0, bf.1, cg.0, cg.1, dh.0, dh.1]
}
