//! A packed strip, and the builder that packs it tile by tile.

use boxbase_formats::index::{Block, Cell, Group, Layout, TILE_SIDE};
use boxbase_formats::table::vector::load_row;
use boxbase_formats::table::{Row, Tile};
use boxbase_game::Position;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u8x64};

use super::geometry::{StripGeometry, TileStakes};
use super::nibbles::{self, PackedRow, PackedTile, RowSource, TileBases, ZERO_ROW};
use super::pool::{Allocation, MemoryPool};
use super::transpose::HALF_SIDE;
use crate::backend::{Scoring, SimdLevel};
use crate::error::Error;
use crate::plan::{CoinCounts, Plan};

/// The size of one plane of a full tile, in bytes.
pub const PLANE_BYTES: usize = TILE_SIDE * size_of::<PackedRow>();

/// Estimates the packed size of a cell below `root`, in bytes. The share of wide tiles grows with
/// the points at stake, and marks make nearly every tile wide.
pub fn estimate_bytes_per_cell(root: &Position, scoring: Scoring) -> f64 {
    let weighted_stake = root.boxes_left() + 4 * usize::from(root.penalty().size());
    match scoring {
        Scoring::Points => ((weighted_stake as f64 - 3.0) / 38.0).clamp(0.53, 1.0),
        Scoring::PointsAndMarks => 1.0,
    }
}

/// Returns the size in bytes of the low planes of a strip with `height` rows.
pub fn compute_low_bytes(height: usize) -> usize {
    height.next_multiple_of(HALF_SIDE) * size_of::<PackedRow>()
}

/// The indices of a strip's wide tiles, as a bit set with constant-time rank queries.
#[derive(Default)]
pub struct WideTileSet(Vec<RankedWord>);

#[derive(Clone, Copy)]
struct RankedWord {
    bits: u64,
    /// The number of set bits in all earlier words.
    rank: usize,
}

impl WideTileSet {
    /// Adds `tile`, which must be above all members.
    pub fn push(&mut self, tile: usize) {
        let empty_word = RankedWord {
            bits: 0,
            rank: self.count_below(tile),
        };
        self.0.resize(tile / 64 + 1, empty_word);
        self.0[tile / 64].bits |= 1 << (tile % 64);
    }

    #[inline]
    pub fn contains(&self, tile: usize) -> bool {
        let word = self.0.get(tile / 64);
        word.is_some_and(|word| word.bits >> (tile % 64) & 1 == 1)
    }

    /// Returns the number of members below `tile`.
    #[inline]
    pub fn count_below(&self, tile: usize) -> usize {
        let count =
            |word: &RankedWord, mask: u64| word.rank + (word.bits & mask).count_ones() as usize;
        match self.0.get(tile / 64) {
            Some(word) => count(word, (1 << (tile % 64)) - 1),
            None => self.0.last().map_or(0, |word| count(word, u64::MAX)),
        }
    }
}

/// Consecutive packed tiles of a strip. The strips of a block start at tile 0.
pub struct PackedStrip {
    pub(crate) first_tile: usize,
    pub(crate) low: Allocation,
    /// The high planes of the wide tiles, or `None` if no tile is wide.
    pub(crate) high: Option<Allocation>,
    pub(crate) wide_tiles: WideTileSet,
}

impl PackedStrip {
    /// Packs the strip with index `strip`. `fill_tile` writes the cells of the tile with the given
    /// index, and may leave anything in the rows and columns that the strip does not use.
    ///
    /// # Errors
    /// If the system refuses the memory.
    pub fn from_tiles(
        plan: &Plan,
        simd_level: SimdLevel,
        strip: usize,
        mut fill_tile: impl FnMut(usize, &mut Tile),
    ) -> Result<Self, Error> {
        let geometry = StripGeometry::new(plan, strip);
        let pool = MemoryPool::new(0, u64::MAX);
        let mut high_rows = Vec::new();
        let low = pool.allocate(compute_low_bytes(geometry.height))?;
        let mut builder = StripBuilder::new(0, low, &mut high_rows);
        let mut tile = [[0; TILE_SIDE]; TILE_SIDE];
        for index in 0..geometry.tile_count() {
            fill_tile(index, &mut tile);
            let rows = &tile[..geometry.count_rows(index)];
            builder.push_tile(simd_level, rows, geometry.width, geometry.get_stakes(index));
        }
        builder.finish(|bytes| pool.allocate(bytes))
    }

    /// Writes the cells of the tile with index `tile` to `output`.
    pub fn unpack_tile(
        &self,
        simd_level: SimdLevel,
        geometry: &StripGeometry<'_>,
        tile: usize,
        output: &mut Tile,
    ) {
        let stakes = geometry.get_stakes(tile);
        let next_rows = self.low_rows().get((tile + 1) * TILE_SIDE..);
        let next_rows = next_rows.unwrap_or_default();
        nibbles::unpack(simd_level, self.get_tile(tile), stakes, next_rows, output);
    }

    /// Returns `cell`, which lies in this strip of `block`.
    #[inline]
    pub fn get_cell(&self, layout: &Layout, coins: &CoinCounts, block: &Block, cell: Cell) -> u8 {
        let columns = Group {
            layer: block.column_layer,
            index: (cell.tile.strip - block.strips.start) as u32,
        };
        let rows = Group {
            layer: block.row_layer,
            index: cell.tile.tile,
        };
        let row = cell.row.into();
        let lane = cell.column.into();
        let base = TileStakes::from_coins(layout, coins, rows, columns).compute_base(row, lane);
        base.wrapping_add(self.get_tile(rows.index as usize).get_delta(row, lane))
    }

    /// The size of the planes, in bytes.
    pub fn bytes(&self) -> u64 {
        (self.low.len() + self.high.as_ref().map_or(0, |high| high.len())) as u64
    }

    /// The rows of all low planes.
    #[inline]
    pub(crate) fn low_rows(&self) -> &[PackedRow] {
        self.low.as_chunks().0
    }

    /// Returns the high plane of `tile`, which is empty unless the tile is wide.
    #[inline]
    fn get_high_plane(&self, tile: usize) -> &[PackedRow] {
        match &self.high {
            Some(high) if self.wide_tiles.contains(tile) => {
                get_plane(high.as_chunks().0, self.wide_tiles.count_below(tile))
            }
            _ => &[],
        }
    }

    /// Returns the high bits for an index into [`Self::low_rows`], if that row's tile is wide.
    #[inline]
    pub(crate) fn get_high_row(&self, row: usize) -> Option<&PackedRow> {
        self.get_high_plane(self.first_tile + row / TILE_SIDE)
            .get(row % TILE_SIDE)
    }

    #[inline]
    pub(crate) fn get_tile(&self, tile: usize) -> PackedTile<'_> {
        PackedTile {
            low: get_plane(self.low_rows(), tile - self.first_tile),
            high: self.get_high_plane(tile),
        }
    }
}

#[inline]
fn get_plane(rows: &[PackedRow], index: usize) -> &[PackedRow] {
    &rows[index * TILE_SIDE..rows.len().min((index + 1) * TILE_SIDE)]
}

/// Packs a [`PackedStrip`] one tile at a time.
pub struct StripBuilder<'a> {
    strip: PackedStrip,
    next_tile: usize,
    /// Collects the high planes, whose total size is not known until the last tile.
    high_rows: &'a mut Vec<PackedRow>,
}

impl<'a> StripBuilder<'a> {
    /// `low` has the size that [`compute_low_bytes`] gives. `high_rows` is a reusable buffer.
    pub fn new(first_tile: usize, low: Allocation, high_rows: &'a mut Vec<PackedRow>) -> Self {
        high_rows.clear();
        let strip = PackedStrip {
            first_tile,
            low,
            high: None,
            wide_tiles: WideTileSet::default(),
        };
        Self {
            strip,
            next_tile: first_tile,
            high_rows,
        }
    }

    /// Appends a tile that consists of the first `width` lanes of `rows`.
    pub fn push_tile(
        &mut self,
        simd_level: SimdLevel,
        rows: &[Row],
        width: usize,
        stakes: TileStakes<'_>,
    ) {
        dispatch!(simd_level.level, simd => self.push_rows(simd, rows, width, stakes));
    }

    /// Like [`Self::push_tile`], for rows that are computed as they are packed.
    #[inline(always)]
    pub fn push_rows<S: Simd>(
        &mut self,
        simd: S,
        rows: &(impl RowSource + ?Sized),
        width: usize,
        stakes: TileStakes<'_>,
    ) {
        let bases = TileBases::new(simd, stakes);
        let first_row = (self.next_tile - self.strip.first_tile) * TILE_SIDE;
        let low = &mut self.strip.low.as_chunks_mut().0[first_row..][..rows.height()];
        if nibbles::pack_low_plane(rows, &bases, width, low) {
            let start = self.high_rows.len();
            let padded_height = rows.height().next_multiple_of(HALF_SIDE);
            self.high_rows.resize(start + padded_height, *ZERO_ROW);
            nibbles::pack_high_plane(rows, &bases, &mut self.high_rows[start..][..rows.height()]);
            self.strip.wide_tiles.push(self.next_tile);
        }
        self.next_tile += 1;
    }

    /// Returns the strip. If any tile is wide, `allocate` provides the bytes for the high planes.
    pub fn finish(
        mut self,
        allocate: impl FnOnce(usize) -> Result<Allocation, Error>,
    ) -> Result<PackedStrip, Error> {
        let high_bytes = self.high_rows.as_flattened();
        if !high_bytes.is_empty() {
            let high = self.strip.high.insert(allocate(high_bytes.len())?);
            high.copy_from_slice(high_bytes);
        }
        Ok(self.strip)
    }
}

impl RowSource for [Row] {
    #[inline(always)]
    fn height(&self) -> usize {
        self.len()
    }

    #[inline(always)]
    fn get_row<S: Simd>(&self, simd: S, row: usize) -> u8x64<S> {
        load_row(simd, &self[row])
    }
}
