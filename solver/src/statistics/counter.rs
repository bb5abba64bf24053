//! Accumulates the positions that each tile stands for, in one histogram per thread.

use std::array;

use boxbase_formats::index::{
    Half, Index, IndexError, Layout, TILE_SIDE, TileId, compute_stake, decode_cell,
};
use boxbase_formats::table::Tile;
use boxbase_game::Position;
use parking_lot::Mutex;

use super::PositionCount;
use super::weights::SlotWeights;
use crate::error::Error;
use crate::progress::Monitor;

/// Each histogram bin has this many copies, which adjacent columns use in turn. Adjacent cells
/// usually fall in the same bin, and their additions would otherwise wait for each other.
const BIN_COPIES: usize = 4;

/// The dimensions of a histogram, which is indexed by grade, coin count, cell and copy.
#[derive(Clone, Copy)]
struct HistogramShape {
    /// The distance between consecutive coin counts.
    coin_stride: usize,
    /// The distance between consecutive grades.
    grade_stride: usize,
    length: usize,
}

impl HistogramShape {
    fn new(root: &Position) -> Self {
        let coin_stride = (compute_stake(root) as usize + 1) * BIN_COPIES;
        let grade_stride = (root.boxes_left() + 1) * coin_stride;
        Self {
            coin_stride,
            grade_stride,
            length: (root.grade() + 1) * grade_stride,
        }
    }
}

/// Returns the size of one thread's histogram for the quiet position `root`, in bytes.
pub fn compute_histogram_bytes(root: &Position) -> u64 {
    (HistogramShape::new(root).length * size_of::<u64>()) as u64
}

/// A pair of layers whose cells a block holds: the block's own pair, or a mirror image of it.
#[derive(Clone, Copy)]
struct BlockImage {
    /// The first slot of the layer whose classes are the block's columns.
    column_slot: usize,
    /// The first slot of the layer whose classes are the block's rows.
    row_slot: usize,
}

/// Counts positions from tiles, which any threads may add in any order.
pub struct PositionCounter<'a> {
    index: &'a Index,
    slots: SlotWeights,
    /// The images of each block. The second half of a triangular block's list is the transpose of
    /// the first, and stands for the tiles below the diagonal, which are not stored.
    block_images: Vec<Vec<BlockImage>>,
    /// The number of quiet positions. It fits in 64 bits, so wrapping arithmetic gives exact counts.
    expected_total: u64,
    shape: HistogramShape,
    /// Indexed by rayon thread. Each is empty until its first use.
    histograms: Vec<Mutex<Vec<u64>>>,
}

impl<'a> PositionCounter<'a> {
    /// `read_slot` maps a half and the rank of a state to the state's slot.
    pub fn new(
        index: &'a Index,
        read_slot: impl Fn(usize, usize) -> Result<usize, Error> + Sync,
        monitor: &Monitor<'_>,
    ) -> Result<Self, Error> {
        let slots = SlotWeights::new(index, read_slot, monitor)?;
        let total = count_all_positions(&index.layout, &slots.weights);
        let expected_total = u64::try_from(total).unwrap_or(u64::MAX);
        IndexError::check_limit(
            "the number of quiet positions",
            expected_total,
            u64::MAX - 1,
        )?;
        Ok(Self {
            index,
            slots,
            block_images: list_block_images(&index.layout),
            expected_total,
            shape: HistogramShape::new(&index.root),
            histograms: Vec::from_fn(rayon::current_num_threads(), |_| Mutex::default()),
        })
    }

    /// Adds the positions of the tile `id`. Its unused rows and columns may hold anything.
    pub fn add_tile(&self, id: TileId, cells: &Tile) {
        let layout = &self.index.layout;
        let block_index = layout.find_block_index(id.strip);
        let block = &layout.blocks()[block_index];
        let first_column = (id.strip - block.strips.start) * TILE_SIDE;
        let first_row = id.tile as usize * TILE_SIDE;
        let mut images = &self.block_images[block_index][..];
        if block.is_triangular && first_row == first_column {
            images = &images[..images.len() / 2];
        }

        let SlotWeights {
            weights,
            coin_counts,
        } = &self.slots;
        let tile_shape = layout.get_tile_shape(id);
        let get_column_weights =
            |image: &BlockImage| &weights[image.column_slot + first_column..][..tile_shape.width];
        let mut summed_weights = [0u64; TILE_SIDE];
        let mut column_coins = [0; TILE_SIDE];
        for image in images {
            for (column, &weight) in get_column_weights(image).iter().enumerate() {
                summed_weights[column] = summed_weights[column].wrapping_add(weight);
                column_coins[column] |= coin_counts[image.column_slot + first_column + column];
            }
        }
        let cut = layout.get_layer(block.column_layer).cut;
        let cut_coins = self.index.halves[0].count_coins_in_cut(cut);
        let column_offsets: [usize; TILE_SIDE] = array::from_fn(|column| {
            let coin_count = cut_coins + usize::from(column_coins[column]);
            block.grade * self.shape.grade_stride
                + coin_count * self.shape.coin_stride
                + column % BIN_COPIES
        });

        let thread_index = rayon::current_thread_index().unwrap_or(0);
        let mut histogram = self.histograms[thread_index % self.histograms.len()].lock();
        histogram.resize(self.shape.length, 0);
        for (row, row_cells) in (first_row..).zip(&cells[..tile_shape.height]) {
            let mut add_row = |image: &BlockImage, column_weights: &[u64]| {
                let slot = image.row_slot + row;
                let row_offset = usize::from(coin_counts[slot]) * self.shape.coin_stride;
                let bins = histogram.get_mut(row_offset..).unwrap_or_default();
                add_cells(
                    bins,
                    row_cells,
                    &column_offsets,
                    column_weights,
                    weights[slot],
                );
            };
            // Most rows have the same weight in all images, which one pass then covers.
            let get_row_weight = |image: &BlockImage| weights[image.row_slot + row];
            if images
                .iter()
                .all(|image| get_row_weight(image) == get_row_weight(&images[0]))
            {
                add_row(&images[0], &summed_weights[..tile_shape.width]);
                continue;
            }
            for image in images.iter().filter(|image| get_row_weight(image) != 0) {
                add_row(image, get_column_weights(image));
            }
        }
    }

    /// Merges the histograms into sorted counts, once every tile has been added.
    pub fn finish(self) -> Result<Vec<PositionCount>, Error> {
        let mut totals = vec![0u64; self.shape.length / BIN_COPIES];
        for histogram in self.histograms {
            for (offset, count) in histogram.into_inner().into_iter().enumerate() {
                totals[offset / BIN_COPIES] = totals[offset / BIN_COPIES].wrapping_add(count);
            }
        }

        let root = &self.index.root;
        let board = root.board();
        let mut counts = Vec::new();
        for (bin, count) in totals.into_iter().enumerate() {
            let offset = bin * BIN_COPIES;
            let grade = offset / self.shape.grade_stride;
            let coin_count = offset % self.shape.grade_stride / self.shape.coin_stride;
            let cell = offset % self.shape.coin_stride / BIN_COPIES;
            let stake = coin_count + usize::from(root.penalty().size());
            // The grade is the number of open lines minus the number of coins.
            if let Some(lines_drawn) = board.line_count().checked_sub(grade + coin_count)
                && count > 0
                && cell <= stake
            {
                counts.push(PositionCount {
                    lines_drawn,
                    boxes_taken: board.rows() * board.columns() - coin_count,
                    value: decode_cell(stake as i16, cell as u8),
                    count,
                });
            }
        }
        counts.sort_unstable();

        let total: u128 = counts.iter().map(|row| u128::from(row.count)).sum();
        if total != self.expected_total.into() {
            let message = format!(
                "the cells stand for {total} positions, but the index has {}",
                self.expected_total
            );
            return Err(Error::External(message.into()));
        }
        Ok(counts)
    }
}

/// Adds `row_weight` times each column's weight to the bin of that column's cell.
#[inline]
fn add_cells(
    bins: &mut [u64],
    cells: &[u8; TILE_SIDE],
    column_offsets: &[usize; TILE_SIDE],
    column_weights: &[u64],
    row_weight: u64,
) {
    for ((&weight, &cell), &offset) in column_weights.iter().zip(cells).zip(column_offsets) {
        // An impossible cell is dropped here, and then fails the check of the total.
        if let Some(bin) = bins.get_mut(offset.wrapping_add(usize::from(cell) * BIN_COPIES)) {
            *bin = bin.wrapping_add(row_weight.wrapping_mul(weight));
        }
    }
}

/// Counts the quiet positions: for each set of cut edges, the product of the halves' total weights.
fn count_all_positions(layout: &Layout, weights: &[u64]) -> u128 {
    let mut totals_by_cut = [[0u128; 2]; 1 << Half::MAX_CUT];
    for (layer_index, layer) in (0..).zip(layout.layers()) {
        let layer_weights =
            &weights[layout.get_first_slot(layer_index)..][..layer.class_count as usize];
        let total: u128 = layer_weights.iter().map(|&weight| u128::from(weight)).sum();
        totals_by_cut[usize::from(layer.cut)][usize::from(layer.half)] += total;
    }
    totals_by_cut
        .iter()
        .map(|[first, second]| first.saturating_mul(*second))
        .fold(0, u128::saturating_add)
}

/// Assigns each pair of layers with the same cut edges to the block that holds its cells.
fn list_block_images(layout: &Layout) -> Vec<Vec<BlockImage>> {
    let mut layers_by_cut = vec![[Vec::new(), Vec::new()]; 1 << Half::MAX_CUT];
    for (layer_index, layer) in (0..).zip(layout.layers()) {
        layers_by_cut[usize::from(layer.cut)][usize::from(layer.half)].push(layer_index);
    }
    let transpose = |image: &BlockImage| BlockImage {
        column_slot: image.row_slot,
        row_slot: image.column_slot,
    };

    let mut block_images = vec![Vec::new(); layout.blocks().len()];
    for [column_layers, row_layers] in &layers_by_cut {
        for &column_layer in column_layers {
            for &row_layer in row_layers {
                let (block, is_transposed) = layout.get_block_of_layers(column_layer, row_layer);
                let image = BlockImage {
                    column_slot: layout.get_first_slot(column_layer),
                    row_slot: layout.get_first_slot(row_layer),
                };
                block_images[block].push(if is_transposed {
                    transpose(&image)
                } else {
                    image
                });
            }
        }
    }
    for (block, images) in layout.blocks().iter().zip(&mut block_images) {
        if block.is_triangular {
            let transposed: Vec<_> = images.iter().map(transpose).collect();
            images.extend(transposed);
        }
    }
    block_images
}
