//! Transposes tiles of bytes, in chunks of 32 rows by 16 columns.
//!
//! Byte shuffles are fast only within 16 bytes. Each vector is therefore loaded with 16 columns of
//! two rows that are 16 apart. Four perfect shuffles of 16 such vectors leave one column of all 32
//! rows in each vector.

use boxbase_formats::index::{TILE_SIDE, TileShape};
use boxbase_formats::table::Tile;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u8x16, u8x32};

use crate::backend::SimdLevel;

/// Half of a tile's side, which is also the number of rows in a chunk.
pub const HALF_SIDE: usize = TILE_SIDE / 2;
/// The number of columns in a chunk.
pub const CHUNK_COLUMNS: usize = 16;

/// Writes the transpose of `tile`, which has `shape`, to `output`.
pub fn transpose_tile(simd_level: SimdLevel, tile: &Tile, shape: TileShape, output: &mut Tile) {
    dispatch!(simd_level.level, simd => {
        let chunks = output.as_chunks_mut::<CHUNK_COLUMNS>().0.iter_mut().enumerate();
        for (chunk, rows) in chunks.take(shape.width.div_ceil(CHUNK_COLUMNS)) {
            for half in (0..2).take(shape.height.div_ceil(HALF_SIDE)) {
                let get_row = |row: usize| &tile[half * HALF_SIDE + row].as_chunks().0[chunk];
                for (column, row) in load_columns(simd, get_row).iter().zip(&mut *rows) {
                    column.store_array(&mut row.as_chunks_mut().0[half]);
                }
            }
        }
    });
}

/// Returns the 16 columns of the 32 rows that `get_row` gives.
#[inline(always)]
pub fn load_columns<'a, S: Simd>(
    simd: S,
    get_row: impl Fn(usize) -> &'a [u8; CHUNK_COLUMNS],
) -> [u8x32<S>; CHUNK_COLUMNS] {
    let mut vectors = [u8x32::splat(simd, 0); CHUNK_COLUMNS];
    for (index, vector) in vectors.iter_mut().enumerate() {
        *vector = u8x16::load_array_ref(simd, get_row(index))
            .combine(u8x16::load_array_ref(simd, get_row(index + CHUNK_COLUMNS)));
    }
    shuffle_vectors(shuffle_vectors(shuffle_vectors(shuffle_vectors(vectors))))
}

/// Applies one perfect shuffle.
#[inline(always)]
fn shuffle_vectors<S: Simd>(vectors: [u8x32<S>; CHUNK_COLUMNS]) -> [u8x32<S>; CHUNK_COLUMNS] {
    let mut shuffled = vectors;
    for (index, pair) in shuffled.as_chunks_mut().0.iter_mut().enumerate() {
        *pair = interleave_halves(vectors[index], vectors[index + CHUNK_COLUMNS / 2]);
    }
    shuffled
}

/// Interleaves the first 16 bytes of two vectors, and separately their last 16 bytes.
#[inline(always)]
fn interleave_halves<S: Simd>(left: u8x32<S>, right: u8x32<S>) -> [u8x32<S>; 2] {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = left.simd.level().as_avx2() {
        let [low, high] = interleave_halves_avx2(avx2, left.to_array(), right.to_array());
        return [
            u8x32::load_array(left.simd, low),
            u8x32::load_array(left.simd, high),
        ];
    }
    let left = left.split();
    let right = right.split();
    let first = left.0.interleave(right.0);
    let last = left.1.interleave(right.1);
    [first.0.combine(last.0), first.1.combine(last.1)]
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn interleave_halves_avx2(
        avx2: Avx2,
        left: [u8; HALF_SIDE],
        right: [u8; HALF_SIDE],
    ) -> [[u8; HALF_SIDE]; 2] {
        use std::arch::x86_64::{_mm256_unpackhi_epi8, _mm256_unpacklo_epi8};
        let left = u8x32::load_array(avx2, left).into();
        let right = u8x32::load_array(avx2, right).into();
        let low: u8x32<_> = _mm256_unpacklo_epi8(left, right).simd_into(avx2);
        let high: u8x32<_> = _mm256_unpackhi_epi8(left, right).simd_into(avx2);
        [low.to_array(), high.to_array()]
    }
);
