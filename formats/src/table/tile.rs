//! Encodes and decodes one tile of a whole table.
//!
//! ```text
//! | width - 1, and WIDE_FLAG | height - 1, and dictionary | base | link of row 1 | ... | zstd frame of residuals |
//! ```
//!
//! Row 0 is `base` plus its residuals. Every other row is its parent row, which is the low six bits
//! of its link, plus the link's top two bits, minus [`LINK_BIAS`], plus its residuals. Sums wrap.
//! A residual takes four bits, with the left one in the low bits of a byte, or a byte in a wide tile.

use std::{array, io};

use boxbase_game::Position;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x32, u8x64};

use super::entropy::{Compressor, Decompressor, EncodingPurpose, ResidualStatistics};
use super::error::Fault;
use super::spanning_tree::build_spanning_tree;
use super::vector::{Row, Tile, load_row, make_lane_mask};
use crate::index::TILE_SIDE;

/// An upper bound on the size of an encoded tile: its links and zstd's largest frame.
pub(super) const MAX_ENCODED_BYTES: usize = TILE_SIDE * TILE_SIDE + 256;
/// The bit of a tile's first byte that means that each residual takes a byte.
const WIDE_FLAG: u8 = 0x80;
/// The stored residual of a cell that equals its prediction.
const ZERO_RESIDUAL: u8 = 8;
/// The bias that lets the two top bits of a link shift a row by -1 to 2.
const LINK_BIAS: u8 = ZERO_RESIDUAL + 1;

/// The working memory of the encoder, aligned for vector loads.
#[repr(align(64))]
struct EncoderBuffers {
    /// The input rows, with zeros past the tile's width.
    cells: Tile,
    residuals: Tile,
}

/// Returns the size in bytes of a row of `width` residuals.
fn get_row_size(width: usize, is_wide: bool) -> usize {
    if is_wide { width } else { width.div_ceil(2) }
}

/// Encodes tiles. It holds buffers and zstd contexts, so each thread should reuse one.
pub struct TileEncoder {
    simd_level: Level,
    compressor: Compressor,
    buffers: Box<EncoderBuffers>,
}

impl TileEncoder {
    /// Creates an encoder for the tiles below `root`. The output does not depend on `simd_level`.
    pub fn new(simd_level: Level, root: &Position) -> Self {
        Self {
            simd_level,
            compressor: Compressor::new(simd_level, root),
            buffers: Box::new(EncoderBuffers {
                cells: [[0; TILE_SIDE]; TILE_SIDE],
                residuals: [[0; TILE_SIDE]; TILE_SIDE],
            }),
        }
    }

    /// Appends the encoding of the first `width` columns of 1 to 64 `rows` to `output`.
    pub(super) fn encode(
        &mut self,
        rows: &[Row],
        width: usize,
        purpose: EncodingPurpose,
        output: &mut Vec<u8>,
    ) -> io::Result<()> {
        let (links, statistics) = dispatch!(self.simd_level, simd => compute_residuals(simd, rows, width, &mut self.buffers));
        let residuals = self.buffers.residuals.as_flattened_mut();
        let stride = get_row_size(TILE_SIDE, statistics.is_wide);
        let row_size = get_row_size(width, statistics.is_wide);
        if row_size < stride {
            for row in 1..rows.len() {
                residuals.copy_within(row * stride..row * stride + row_size, row * row_size);
            }
        }
        output.push((width - 1) as u8 | if statistics.is_wide { WIDE_FLAG } else { 0 });
        output.push((rows.len() - 1) as u8 | statistics.dictionary_index() << 6);
        output.extend(&links[..rows.len()]);
        output.reserve(MAX_ENCODED_BYTES);
        self.compressor.compress(
            statistics,
            purpose,
            &residuals[..rows.len() * row_size],
            output,
        )
    }
}

/// Writes the residuals of `rows` to `buffers.residuals`, packed two to a byte unless the tile is
/// wide. Returns the base followed by the links, and the statistics of the residuals.
#[inline(always)]
fn compute_residuals<S: Simd>(
    simd: S,
    rows: &[Row],
    width: usize,
    buffers: &mut EncoderBuffers,
) -> (Row, ResidualStatistics) {
    let EncoderBuffers { cells, residuals } = buffers;
    let used_lanes = make_lane_mask(simd, width);
    let zero = u8x64::splat(simd, 0);
    let zero_residual = u8x64::splat(simd, ZERO_RESIDUAL);
    for (masked_row, row) in cells.iter_mut().zip(rows) {
        used_lanes
            .select(load_row(simd, row), zero)
            .store_array(masked_row);
    }
    let (mut links, row_sums) = build_spanning_tree(simd, &cells[..rows.len()], width);

    let first_row_mean = ((usize::from(row_sums[0]) + width / 2) / width) as u8;
    links[0] = first_row_mean.wrapping_sub(ZERO_RESIDUAL);
    let mut residual_bits = used_lanes.select(load_row(simd, &cells[0]) - links[0], zero_residual);
    residual_bits.store_array(&mut residuals[0]);
    for row in 1..rows.len() {
        let parent = usize::from(links[row]) % TILE_SIDE;
        // The shift is one more than the rounded difference of the row means, clamped to 0..=3.
        let doubled_difference = 2 * (i32::from(row_sums[row]) - i32::from(row_sums[parent]));
        let width = width as i32;
        let shift = u8::from(doubled_difference >= -width)
            + u8::from(doubled_difference > width)
            + u8::from(doubled_difference > 3 * width);
        links[row] |= shift << 6;
        let difference = load_row(simd, &cells[row]) - load_row(simd, &cells[parent]);
        let residual = used_lanes.select(difference + (LINK_BIAS - shift), zero_residual);
        residual_bits |= residual;
        residual.store_array(&mut residuals[row]);
    }

    let mut magnitudes = zero;
    for residual in &residuals[..rows.len()] {
        let residual = load_row(simd, residual);
        magnitudes =
            magnitudes.saturating_add(residual.max(zero_residual) - residual.min(zero_residual));
    }
    let total_magnitude = usize::from(magnitudes.pairwise_widening_add().reduce_sum());
    let statistics = ResidualStatistics {
        mean_magnitude: 64 * total_magnitude / (rows.len() * width),
        is_wide: residual_bits.reduce_max() > 15,
    };

    if !statistics.is_wide {
        for pair in 0..rows.len().div_ceil(2) {
            let (left, right) = load_row(simd, &residuals[2 * pair])
                .deinterleave(load_row(simd, &residuals[2 * pair + 1]));
            (left | right << 4).store_array(&mut residuals[pair]);
        }
    }
    (links, statistics)
}

/// Decodes tiles, and holds the most recent one as residuals and links.
pub struct TileDecoder {
    decompressor: Decompressor,
    residuals: Box<Tile>,
    /// The base, followed by the link of each further row.
    links: Row,
    width: usize,
    /// The number of rows, or 0 if no tile is loaded.
    height: usize,
    is_wide: bool,
}

impl Default for TileDecoder {
    fn default() -> Self {
        Self {
            decompressor: Decompressor::default(),
            residuals: Box::new([[0; TILE_SIDE]; TILE_SIDE]),
            links: [0; TILE_SIDE],
            width: 0,
            height: 0,
            is_wide: false,
        }
    }
}

impl TileDecoder {
    /// Loads the tile whose bytes are `encoded`.
    pub(super) fn decode(&mut self, encoded: &[u8]) -> Result<(), Fault> {
        let make_fault = |part| {
            Fault::Malformed(format!(
                "a tile of {} bytes has invalid {part}",
                encoded.len()
            ))
        };
        self.height = 0;
        let (&[width_byte, height_byte], rest) = encoded
            .split_first_chunk()
            .ok_or_else(|| make_fault("dimensions"))?;
        let height = usize::from(height_byte) % TILE_SIDE + 1;
        let (links, frame) = rest
            .split_at_checked(height)
            .ok_or_else(|| make_fault("links"))?;
        self.width = usize::from(width_byte) % TILE_SIDE + 1;
        self.is_wide = width_byte & WIDE_FLAG != 0;
        let length = self.decompressor.decompress(
            height_byte >> 6,
            frame,
            self.residuals.as_flattened_mut(),
        );
        if length != Some(height * get_row_size(self.width, self.is_wide)) {
            return Err(make_fault("residuals"));
        }
        self.links[..height].copy_from_slice(links);
        self.height = height;
        Ok(())
    }

    /// Computes one cell by following the links from `row` to row 0. Returns `None` if the cell is
    /// outside the tile, or the links do not lead to row 0.
    #[inline]
    pub fn get_cell(&self, mut row: usize, column: usize) -> Option<u8> {
        let residuals = self.residuals.as_flattened();
        let stride = get_row_size(self.width, self.is_wide);
        let (byte, shift, mask) = if self.is_wide {
            (column, 0, u8::MAX)
        } else {
            (column / 2, column % 2 * 4, 15)
        };
        let mut sum = self.links[0];
        for _ in 0..self.height {
            if row >= self.height || column >= self.width {
                break;
            }
            sum = sum.wrapping_add(residuals[row * stride + byte] >> shift & mask);
            if row == 0 {
                return Some(sum);
            }
            sum = sum
                .wrapping_add(self.links[row] >> 6)
                .wrapping_sub(LINK_BIAS);
            row = usize::from(self.links[row]) % TILE_SIDE;
        }
        None
    }

    /// Writes every cell to `tile`, and returns the tile's height and width. The cells of `tile`
    /// outside that shape are unspecified.
    #[inline(always)]
    pub fn expand<S: Simd>(&self, simd: S, tile: &mut Tile) -> (usize, usize) {
        let residuals = self.residuals.as_flattened();
        let stride = get_row_size(self.width, self.is_wide);
        for &row in &sort_rows_by_depth(simd, &self.links, self.height)[..self.height] {
            let row = usize::from(row) % TILE_SIDE;
            let link = self.links[row];
            let residual = if self.is_wide {
                u8x64::from_slice(simd, &residuals[row * stride..][..TILE_SIDE])
            } else {
                let packed = u8x32::from_slice(simd, &residuals[row * stride..][..TILE_SIDE / 2]);
                let (low_lanes, high_lanes) = (packed & 15).interleave(packed >> 4);
                low_lanes.combine(high_lanes)
            };
            let cells = if row == 0 {
                residual + link
            } else {
                let parent = load_row(simd, &tile[usize::from(link) % TILE_SIDE]);
                residual + (link >> 6).wrapping_sub(LINK_BIAS) + parent
            };
            cells.store_array(&mut tile[row]);
        }
        (self.height, self.width)
    }
}

/// Returns the indices of the first `height` rows in ascending order of their depth in the tree of
/// `links`, so that each row follows its parent.
#[inline(always)]
fn sort_rows_by_depth<S: Simd>(simd: S, links: &Row, height: usize) -> Row {
    let row_indices = u8x64::load_array(simd, array::from_fn(|row| row as u8));
    let zero = u8x64::splat(simd, 0);
    let has_link = (row_indices - 1).simd_lt(height.saturating_sub(1) as u8);
    let mut ancestors = has_link.select(load_row(simd, links) & (TILE_SIDE as u8 - 1), zero);
    let mut depths = has_link.select(zero + 1, zero);
    // Pointer jumping: each round doubles the distance from a row to its entry in `ancestors`.
    for _ in 0..TILE_SIDE.ilog2() {
        depths += depths.swizzle_dyn(ancestors);
        ancestors = ancestors.swizzle_dyn(ancestors);
    }
    // A row's output index counts the rows of lower depth, and the earlier rows of equal depth.
    let mut order = [0; TILE_SIDE];
    let used_rows = u64::MAX.unbounded_shr((TILE_SIDE - height) as u32);
    for (row, depth) in (0..height).zip(depths.to_array()) {
        let shallower_rows = depths.simd_lt(depth).to_bitmask();
        let earlier_equal_rows = depths.simd_eq(depth).to_bitmask() & ((1 << row) - 1);
        let index = ((shallower_rows | earlier_equal_rows) & used_rows).count_ones();
        order[index as usize % TILE_SIDE] = row as u8;
    }
    order
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use super::*;
    use crate::index::TileShape;
    use crate::table::test_tiles::{generate_tiles, list_cells};

    fn encode_tile(simd_level: Level, root: &str, tile: &Tile, shape: TileShape) -> Vec<u8> {
        let mut bytes = Vec::new();
        TileEncoder::new(simd_level, &root.parse().unwrap())
            .encode(
                &tile[..shape.height],
                shape.width,
                EncodingPurpose::Table,
                &mut bytes,
            )
            .unwrap();
        bytes
    }

    #[test]
    fn tiles_round_trip_through_single_cells_and_expansion() {
        let mut decoder = TileDecoder::default();
        let roots = ["4x4", "1x9", "4x4", "4x4", "1x9"].into_iter().cycle();
        for ((tile, shape), root) in generate_tiles().zip(roots) {
            let bytes = encode_tile(Level::new(), root, &tile, shape);
            assert!(bytes.len() <= MAX_ENCODED_BYTES);
            assert_eq!(bytes, encode_tile(Level::baseline(), root, &tile, shape));

            decoder.decode(&bytes).unwrap();
            let probed: Option<Vec<_>> = (0..shape.height * shape.width)
                .map(|index| decoder.get_cell(index / shape.width, index % shape.width))
                .collect();
            assert_eq!(probed, Some(list_cells(&tile, shape)));
            assert_eq!(decoder.get_cell(shape.height, 0), None);
            assert_eq!(decoder.get_cell(0, shape.width), None);

            let mut expanded = [[0; TILE_SIDE]; TILE_SIDE];
            let size = dispatch!(Level::new(), simd => decoder.expand(simd, &mut expanded));
            assert_eq!(size, (shape.height, shape.width));
            assert_eq!(list_cells(&expanded, shape), list_cells(&tile, shape));
        }
    }

    #[test]
    fn truncated_tile_is_malformed() {
        let (tile, shape) = generate_tiles().last().unwrap();
        let bytes = encode_tile(Level::new(), "4x4", &tile, shape);
        let mut decoder = TileDecoder::default();
        for length in 0..bytes.len() {
            assert_matches!(decoder.decode(&bytes[..length]), Err(Fault::Malformed(_)));
        }
    }

    #[test]
    fn cycle_of_links_gives_no_cell() {
        let (tile, shape) = generate_tiles().last().unwrap();
        let mut bytes = encode_tile(Level::new(), "4x4", &tile, shape);
        // Rows 1 and 2 become each other's parents.
        bytes[3..5].copy_from_slice(&[2, 1]);
        let mut decoder = TileDecoder::default();
        decoder.decode(&bytes).unwrap();
        assert_eq!(decoder.get_cell(1, 0), None);
    }
}
