//! Chooses for each row of a tile a similar parent row, from which it is predicted.
//!
//! The parents form a minimum spanning tree of the rows. The distance between two rows is the
//! Hamming distance of their *signatures*. A signature has two bits for each cell, which say
//! whether the cell is above, near or below the value that its row's and column's means predict.

use std::array;

use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u8x64};

use super::vector::{Row, Tile, load_row, shuffle};
use crate::index::TILE_SIDE;

/// The number of fractional bits in a fixed-point mean.
const FRACTION_BITS: u32 = 3;

/// The two bit planes of a row, each with one bit for each cell.
type Signature = [[u8; 8]; 2];

/// The Hamming distance from the low and the high nibble of each byte to each of the 16 nibbles.
static NIBBLE_DISTANCES: [[[u8; 16]; 2]; 256] = {
    let mut table = [[[0; 16]; 2]; 256];
    let mut index = 0usize;
    while index < 256 * 2 * 16 {
        let byte = index / 32;
        let nibble_index = index / 16 % 2;
        let other = index % 16;
        table[byte][nibble_index][other] =
            (byte >> (4 * nibble_index) & 15 ^ other).count_ones() as u8;
        index += 1;
    }
    table
};

/// Returns the parent of each row in a spanning tree rooted at row 0, and the sum of each row.
/// The cells of `rows` past `width` must be zero.
#[inline(always)]
pub(super) fn build_spanning_tree<S: Simd>(
    simd: S,
    rows: &[Row],
    width: usize,
) -> (Row, [u16; TILE_SIDE]) {
    let mut column_sums = [0u16; TILE_SIDE];
    let mut row_sums = [0u16; TILE_SIDE];
    for (row, row_sum) in rows.iter().zip(&mut row_sums) {
        *row_sum = load_row(simd, row).pairwise_widening_add().reduce_sum();
        for (sum, &cell) in column_sums.iter_mut().zip(row) {
            *sum += u16::from(cell);
        }
    }
    let total: usize = row_sums.iter().map(|&sum| usize::from(sum)).sum();
    let tile_mean = ((total << FRACTION_BITS) / (rows.len() * width)) as u8;
    let column_offsets = load_row(simd, &compute_means(&column_sums, rows.len())) - tile_mean;

    let mut signatures = [Signature::default(); TILE_SIDE];
    let used_lanes = u64::MAX >> (TILE_SIDE - width);
    let row_means = compute_means(&row_sums, width);
    for ((row, row_mean), signature) in rows.iter().zip(row_means).zip(&mut signatures) {
        let deviation =
            ((load_row(simd, row) << FRACTION_BITS) - column_offsets - row_mean).cast_signed();
        signature[0] = (deviation.simd_gt(4).to_bitmask() & used_lanes).to_le_bytes();
        signature[1] = (deviation.simd_gt(-4).to_bitmask() & used_lanes).to_le_bytes();
    }
    let distances = compute_distances(simd, &signatures, rows.len());
    (find_parents(simd, &distances, rows.len()), row_sums)
}

/// Runs Prim's algorithm on the first `row_count` rows of `distances`, and returns their parents.
#[inline(always)]
fn find_parents<S: Simd>(simd: S, distances: &Tile, row_count: usize) -> Row {
    // Each lane is a row. A row that is in the tree, or unused, has all bits set in `is_excluded`.
    let row_indices = u8x64::load_array(simd, array::from_fn(|row| row as u8));
    let zero = u8x64::splat(simd, 0);
    let all_ones = u8x64::splat(simd, u8::MAX);
    let mut is_excluded = row_indices.simd_lt(row_count as u8).select(zero, all_ones);
    let mut parents = zero;
    let mut tree_distances = all_ones;
    let mut newest_row = 0;
    for _ in 1..row_count {
        is_excluded |= row_indices.simd_eq(newest_row as u8).select(all_ones, zero);
        let new_distances = load_row(simd, &distances[newest_row % TILE_SIDE]);
        let is_nearer = (new_distances | is_excluded).simd_le(tree_distances & !is_excluded);
        parents = is_nearer.select(u8x64::splat(simd, newest_row as u8), parents);
        tree_distances = tree_distances.min(new_distances) | is_excluded;
        newest_row = tree_distances
            .simd_eq(tree_distances.reduce_min())
            .to_bitmask()
            .trailing_zeros() as usize;
    }
    parents.to_array()
}

/// Computes the Hamming distance from each of the first `row_count` signatures to every signature.
#[inline(always)]
fn compute_distances<S: Simd>(
    simd: S,
    signatures: &[Signature; TILE_SIDE],
    row_count: usize,
) -> Tile {
    // SSE2 has no byte shuffle, and emulating it is several times slower than a scalar bit count.
    #[cfg(target_arch = "x86_64")]
    if simd.level().as_sse4_2().is_none() {
        let signatures = signatures.map(|planes| planes.map(u64::from_le_bytes));
        return signatures.map(|[a, b]| {
            signatures.map(|[c, d]| ((a ^ c).count_ones() + (b ^ d).count_ones()) as u8)
        });
    }

    // The transposed signatures: one vector for each nibble of each byte, with one row in each lane.
    let mut nibbles = [[u8x64::splat(simd, 0); 2]; 16];
    for (plane, plane_nibbles) in nibbles.as_chunks_mut::<8>().0.iter_mut().enumerate() {
        let plane_bytes: [[u8; 8]; TILE_SIDE] = array::from_fn(|row| signatures[row][plane]);
        let mut vectors = [u8x64::splat(simd, 0); 8];
        for (vector, bytes) in vectors
            .iter_mut()
            .zip(plane_bytes.as_flattened().as_chunks().0)
        {
            *vector = load_row(simd, bytes);
        }
        for _ in 0..TILE_SIDE.ilog2() {
            vectors = shuffle(vectors);
        }
        for (byte_nibbles, vector) in plane_nibbles.iter_mut().zip(vectors) {
            *byte_nibbles = [vector & 15, vector >> 4];
        }
    }

    let mut distances = [[0; TILE_SIDE]; TILE_SIDE];
    for (signature, row_distances) in signatures.iter().zip(&mut distances).take(row_count) {
        let mut sums = [u8x64::splat(simd, 0); 2];
        for (&byte, byte_nibbles) in signature.as_flattened().iter().zip(&nibbles) {
            for index in 0..2 {
                let table =
                    u8x16::load_array_ref(simd, &NIBBLE_DISTANCES[usize::from(byte)][index]);
                sums[index] +=
                    u8x64::block_splat(table).swizzle_dyn_within_blocks(byte_nibbles[index]);
            }
        }
        (sums[0] + sums[1]).store_array(row_distances);
    }
    distances
}

/// Divides each of `sums` by `count`, and returns the low byte of each fixed-point quotient.
#[inline(always)]
fn compute_means(sums: &[u16; TILE_SIDE], count: usize) -> Row {
    let reciprocal = (1 << (12 + FRACTION_BITS)) / count as u32;
    let mut means = [0; TILE_SIDE];
    for (mean, &sum) in means.iter_mut().zip(sums) {
        *mean = ((u32::from(sum) * reciprocal + (1 << 11)) >> 12) as u8;
    }
    means
}
