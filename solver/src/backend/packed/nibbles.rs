//! SIMD routines that pack the cells of a tile into planes of nibbles, and unpack them.

use boxbase_formats::index::{TILE_SIDE, TileShape};
use boxbase_formats::table::vector::{load_row, make_lane_mask};
use boxbase_formats::table::{Row, Tile};
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u8x32, u8x64};

use super::geometry::{BASE_OFFSET, TileStakes};
use super::transpose::{self, CHUNK_COLUMNS, HALF_SIDE};
use crate::backend::SimdLevel;
use crate::backend::simd::prefetch_line;

/// Four bits for each lane of a row. Byte `i` has lane `i` in its low nibble, and lane `32 + i` in
/// its high nibble.
pub type PackedRow = [u8; HALF_SIDE];

pub const ZERO_ROW: &PackedRow = &[0; HALF_SIDE];

/// The planes of one tile.
#[derive(Clone, Copy)]
pub struct PackedTile<'a> {
    pub low: &'a [PackedRow],
    /// Empty unless the tile is wide.
    pub high: &'a [PackedRow],
}

impl PackedTile<'_> {
    /// Returns the difference between one cell and its base.
    #[inline]
    pub fn get_delta(&self, row: usize, lane: usize) -> u8 {
        let get_nibble = |plane: &[PackedRow]| {
            let byte = plane.get(row).map_or(0, |row| row[lane % HALF_SIDE]);
            byte >> (lane / HALF_SIDE * 4) & 15
        };
        get_nibble(self.low) | get_nibble(self.high) << 4
    }
}

/// 64 packed rows from any strips, which [`unpack_selection`] turns into the lanes of a tile.
pub struct RowSelection<'a> {
    pub low: [&'a PackedRow; TILE_SIDE],
    /// Meaningless unless `is_wide` is set.
    pub high: [&'a PackedRow; TILE_SIDE],
    pub is_wide: bool,
}

impl RowSelection<'_> {
    pub const EMPTY: RowSelection<'static> = RowSelection {
        low: [ZERO_ROW; TILE_SIDE],
        high: [ZERO_ROW; TILE_SIDE],
        is_wide: false,
    };
}

/// The cells of a tile that is to be packed. Implementations must be `#[inline(always)]`, so that
/// they are compiled for the caller's instruction set.
pub trait RowSource {
    /// The number of rows, at most [`TILE_SIDE`].
    fn height(&self) -> usize;

    fn get_row<S: Simd>(&self, simd: S, row: usize) -> u8x64<S>;
}

/// The bases of a tile's cells. Each is the sum of a term for its lane and a term for its row.
pub struct TileBases<S: Simd> {
    lanes: u8x64<S>,
    rows: Row,
}

impl<S: Simd> TileBases<S> {
    #[inline(always)]
    pub fn new(simd: S, stakes: TileStakes<'_>) -> Self {
        let constant = (stakes.between / 2).wrapping_sub(BASE_OFFSET);
        Self {
            lanes: (load_row(simd, stakes.lanes) >> 1) + constant,
            rows: (load_row(simd, stakes.rows) >> 1).to_array(),
        }
    }

    #[inline(always)]
    fn get_row(&self, row: usize) -> u8x64<S> {
        self.lanes + self.rows[row % TILE_SIDE]
    }
}

#[inline(always)]
fn unpack_row<S: Simd>(simd: S, packed: &PackedRow) -> u8x64<S> {
    let bytes = u8x32::load_array_ref(simd, packed);
    (bytes & 15).combine(bytes >> 4)
}

#[inline(always)]
fn pack_row<S: Simd>(row: u8x64<S>, output: &mut PackedRow) {
    let (first_lanes, last_lanes) = row.split();
    ((first_lanes & 15) | last_lanes << 4).store_array(output);
}

/// Writes the low plane of `rows`. Returns whether their first `width` lanes make the tile wide.
#[inline(always)]
pub fn pack_low_plane<S: Simd>(
    rows: &(impl RowSource + ?Sized),
    bases: &TileBases<S>,
    width: usize,
    plane: &mut [PackedRow],
) -> bool {
    let simd = bases.lanes.simd;
    let zero = u8x64::splat(simd, 0);
    let mut used_bits = zero;
    for (index, output) in plane.iter_mut().enumerate() {
        // The next tile's plane follows this one.
        prefetch_line(output.as_ptr().wrapping_add(TILE_SIDE * HALF_SIDE));
        let deltas = rows.get_row(simd, index) - bases.get_row(index);
        used_bits |= deltas;
        pack_row(deltas, output);
    }
    let high_bits = make_lane_mask(simd, width).select(used_bits, zero) & 0xf0;
    high_bits.simd_eq(0).any_false()
}

/// Writes the high plane of `rows`.
#[inline(always)]
pub fn pack_high_plane<S: Simd>(
    rows: &(impl RowSource + ?Sized),
    bases: &TileBases<S>,
    plane: &mut [PackedRow],
) {
    for (index, output) in plane.iter_mut().enumerate() {
        let deltas = rows.get_row(bases.lanes.simd, index) - bases.get_row(index);
        pack_row(deltas >> 4, output);
    }
}

/// Writes the cells of `packed` to `output`, and meanwhile prefetches the plane `next_plane`.
pub fn unpack(
    simd_level: SimdLevel,
    packed: PackedTile<'_>,
    stakes: TileStakes<'_>,
    next_plane: &[PackedRow],
    output: &mut Tile,
) {
    dispatch!(simd_level.level, simd => {
        let bases = TileBases::new(simd, stakes);
        for (index, (row, output)) in packed.low.iter().zip(&mut *output).enumerate() {
            prefetch_line(next_plane.as_ptr().wrapping_add(index).cast());
            (unpack_row(simd, row) + bases.get_row(index)).store_array(output);
        }
        for (row, output) in packed.high.iter().zip(output) {
            ((unpack_row(simd, row) << 4) + load_row(simd, output)).store_array(output);
        }
    });
}

/// Like [`unpack`], but the rows of `packed` become the lanes of `output`. `packed_width` is the
/// number of lanes that `packed` uses, and `stakes` describes `output`.
pub fn unpack_transposed(
    simd_level: SimdLevel,
    packed: PackedTile<'_>,
    packed_width: usize,
    stakes: TileStakes<'_>,
    next_plane: &[PackedRow],
    output: &mut Tile,
) {
    dispatch!(simd_level.level, simd => {
        let bases = TileBases::new(simd, stakes);
        for (half, rows) in packed.low.as_chunks::<HALF_SIDE>().0.iter().enumerate() {
            let get_row = |row: usize| &rows[row];
            unpack_half::<_, false>(&bases, get_row, half, packed_width, Some(next_plane), output);
        }
        for (half, rows) in packed.high.as_chunks::<HALF_SIDE>().0.iter().enumerate() {
            unpack_half::<_, true>(&bases, |row| &rows[row], half, packed_width, None, output);
        }
    });
}

/// Like [`unpack_transposed`], for the rows of `selection`, which form a tile of `shape`.
pub fn unpack_selection(
    simd_level: SimdLevel,
    selection: &RowSelection<'_>,
    shape: TileShape,
    stakes: TileStakes<'_>,
    output: &mut Tile,
) {
    dispatch!(simd_level.level, simd => {
        let bases = TileBases::new(simd, stakes);
        for half in (0..2).take(shape.height.div_ceil(HALF_SIDE)) {
            let get_low = |row: usize| selection.low[half * HALF_SIDE + row];
            unpack_half::<_, false>(&bases, get_low, half, shape.width, None, output);
            if selection.is_wide {
                let get_high = |row: usize| selection.high[half * HALF_SIDE + row];
                unpack_half::<_, true>(&bases, get_high, half, shape.width, None, output);
            }
        }
    });
}

/// Turns 32 packed rows of `width` lanes into the first or second `half` of the lanes of `output`.
/// Transposing before unpacking halves the number of shuffles. A high plane is added to `output`.
#[inline(always)]
fn unpack_half<'a, S: Simd, const IS_HIGH_PLANE: bool>(
    bases: &TileBases<S>,
    get_row: impl Fn(usize) -> &'a PackedRow,
    half: usize,
    width: usize,
    next_plane: Option<&[PackedRow]>,
    output: &mut Tile,
) {
    let simd = bases.lanes.simd;
    let (first_lanes, last_lanes) = bases.lanes.split();
    let lane_bases = if half == 0 { first_lanes } else { last_lanes };
    for chunk in (0..HALF_SIDE / CHUNK_COLUMNS).take(width.div_ceil(CHUNK_COLUMNS)) {
        let columns = transpose::load_columns(simd, |row| &get_row(row).as_chunks().0[chunk]);
        for (index, &column) in columns.iter().enumerate() {
            let byte = chunk * CHUNK_COLUMNS + index;
            if let Some(plane) = next_plane {
                prefetch_line(plane.as_ptr().wrapping_add(half * HALF_SIDE + byte).cast());
            }
            for (row, nibbles) in [(byte, column & 15), (byte + HALF_SIDE, column >> 4)] {
                let output = &mut output[row].as_chunks_mut().0[half % 2];
                let cells = if IS_HIGH_PLANE {
                    (nibbles << 4) + u8x32::load_array_ref(simd, output)
                } else {
                    nibbles + lane_bases + bases.rows[row]
                };
                cells.store_array(output);
            }
        }
    }
}
