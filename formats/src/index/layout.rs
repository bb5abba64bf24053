//! Derives the blocks of a table from its layers, and converts between slots, strips and tiles.

use std::collections::BTreeSet;
use std::ops::Range;

use super::block::{Block, Cell, Group, Layer, TILE_SIDE, TileId, TileShape};
use super::error::IndexError;
use super::half::Half;

/// The maximum number of pairs of a column layer and a row layer with the same cut.
const MAX_LAYER_PAIRS: u64 = 1 << 21;
/// The maximum number of symmetries other than the identity.
const MAX_SYMMETRIES: usize = 7;
/// Marks a pair of layers that has no block yet.
const NO_BLOCK: u32 = u32::MAX;

/// The layers and blocks of a table. Every pair of layers with the same cut is a block or a
/// symmetric image of one.
///
/// A class is addressed by its *slot*. The groups of all layers are numbered in order, and slot `s`
/// is class `s % TILE_SIDE` of group `s / TILE_SIDE`.
pub struct Layout {
    layers: Vec<Layer>,
    /// The number of groups before each layer, followed by the total.
    group_offsets: Vec<usize>,
    blocks: Vec<Block>,
    /// The index of the block that stores a pair of layers, and whether it stores them transposed.
    /// Indexed by the layer of half 0, and then by the `peer_indices` entry of the layer of half 1.
    blocks_by_pair: Vec<Vec<(u32, bool)>>,
    /// The index of each layer among the layers with the same half and cut.
    peer_indices: Vec<usize>,
}

impl Layout {
    /// Derives the blocks from `layers`.
    ///
    /// # Errors
    /// If the layers contradict each other, or the number of layer pairs or slots exceeds its limit.
    pub fn new(layers: Vec<Layer>) -> Result<Self, IndexError> {
        let mut layers_by_cut = vec![[Vec::new(), Vec::new()]; 1 << Half::MAX_CUT];
        let mut peer_indices = Vec::new();
        let mut group_offsets = vec![0];
        let mut group_count = 0;
        for (index, layer) in (0..).zip(&layers) {
            let is_valid = layer.class_count > 0
                && layer.images.len() <= MAX_SYMMETRIES
                && layer
                    .images
                    .iter()
                    .all(|&image| (image as usize) < layers.len());
            let peers = layers_by_cut
                .get_mut(usize::from(layer.cut))
                .and_then(|halves| halves.get_mut(usize::from(layer.half)))
                .filter(|_| is_valid)
                .ok_or(IndexError::InconsistentLayer { layer: index })?;
            peer_indices.push(peers.len());
            peers.push(index);
            group_count += layer.group_count();
            group_offsets.push(group_count);
        }
        let pair_count = layers_by_cut
            .iter()
            .map(|[column_layers, row_layers]| column_layers.len() as u64 * row_layers.len() as u64)
            .sum();
        IndexError::check_limit("the count of layer pairs", pair_count, MAX_LAYER_PAIRS)?;
        let slot_count = group_count as u64 * TILE_SIDE as u64;
        IndexError::check_limit("the slot count", slot_count, u32::MAX.into())?;

        let blocks = list_blocks(&layers, &layers_by_cut)?;
        let mut blocks_by_pair = vec![Vec::new(); layers.len()];
        for [column_layers, row_layers] in &layers_by_cut {
            for &layer in column_layers {
                blocks_by_pair[layer as usize] = vec![(NO_BLOCK, false); row_layers.len()];
            }
        }
        for (index, block) in (0..).zip(&blocks) {
            for (column_layer, row_layer, is_transposed) in
                iter_pair_images(&layers, block.column_layer, block.row_layer)
            {
                let entry = blocks_by_pair[column_layer as usize]
                    .get_mut(peer_indices[row_layer as usize])
                    .ok_or(IndexError::InconsistentLayer {
                        layer: column_layer,
                    })?;
                *entry = (index, is_transposed);
            }
        }
        for (layer, entries) in (0..).zip(&blocks_by_pair) {
            if entries.iter().any(|&(block, _)| block == NO_BLOCK) {
                return Err(IndexError::InconsistentLayer { layer });
            }
        }
        Ok(Self {
            layers,
            group_offsets,
            blocks,
            blocks_by_pair,
            peer_indices,
        })
    }

    /// All layers of both halves.
    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// Returns the layer with this `index`.
    #[inline]
    pub fn get_layer(&self, index: u32) -> &Layer {
        &self.layers[index as usize]
    }

    /// All blocks, each after the blocks that it depends on.
    #[inline]
    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// The number of strips in all blocks.
    pub fn strip_count(&self) -> usize {
        self.blocks.last().map_or(0, |block| block.strips.end)
    }

    /// Returns the index of the block that contains `strip`.
    pub fn find_block_index(&self, strip: usize) -> usize {
        self.blocks
            .partition_point(|block| block.strips.end <= strip)
    }

    /// Returns the indices of the blocks that overlap `strips`.
    pub fn find_block_range(&self, strips: Range<usize>) -> Range<usize> {
        if strips.is_empty() {
            return 0..0;
        }
        let end = self
            .blocks
            .partition_point(|block| block.strips.start < strips.end);
        self.find_block_index(strips.start)..end
    }

    /// Returns the block that contains `strip`.
    pub fn find_block(&self, strip: usize) -> &Block {
        &self.blocks[self.find_block_index(strip)]
    }

    /// Counts the stored tiles of `strip`, which is a strip of `block`.
    #[inline]
    pub fn count_tiles_in_strip(&self, block: &Block, strip: usize) -> usize {
        if block.is_triangular {
            strip - block.strips.start + 1
        } else {
            self.get_layer(block.row_layer).group_count()
        }
    }

    /// Iterates over the blocks that overlap `strips`, each with its part of `strips`.
    pub fn iter_blocks_in(
        &self,
        strips: Range<usize>,
    ) -> impl Iterator<Item = (&Block, Range<usize>)> {
        let blocks = &self.blocks[self.find_block_range(strips.clone())];
        blocks.iter().map(move |block| {
            let overlap = block.strips.start.max(strips.start)..block.strips.end.min(strips.end);
            (block, overlap)
        })
    }

    /// Returns the strips of all blocks of `grade`.
    pub fn get_strips_of_grade(&self, grade: usize) -> Range<usize> {
        let find_first_strip = |grade| {
            let index = self.blocks.partition_point(|block| block.grade < grade);
            self.blocks
                .get(index)
                .map_or(self.strip_count(), |block| block.strips.start)
        };
        find_first_strip(grade)..find_first_strip(grade + 1)
    }

    /// Splits `strips` into consecutive ranges within which no strip depends on another.
    pub fn split_into_waves(&self, strips: Range<usize>) -> Vec<Range<usize>> {
        let overlaps: Vec<_> = self.iter_blocks_in(strips).collect();
        overlaps
            .chunk_by(|(a, _), (b, _)| (a.grade, a.wave) == (b.grade, b.wave))
            .map(|wave| wave[0].1.start..wave[wave.len() - 1].1.end)
            .collect()
    }

    /// Counts the stored tiles of `strips`.
    pub fn count_tiles(&self, strips: Range<usize>) -> u64 {
        self.iter_blocks_in(strips)
            .map(|(block, overlap)| self.count_tiles_in_block(block, overlap))
            .sum()
    }

    /// Counts the stored tiles of `strips`, which is a nonempty range of strips of `block`.
    pub fn count_tiles_in_block(&self, block: &Block, strips: Range<usize>) -> u64 {
        let first_count = self.count_tiles_in_strip(block, strips.start) as u64;
        let last_count = self.count_tiles_in_strip(block, strips.end - 1) as u64;
        (first_count + last_count) * strips.len() as u64 / 2
    }

    /// Returns the numbers of stored rows and columns of `strip`, which is a strip of `block`.
    pub fn get_strip_shape(&self, block: &Block, strip: usize) -> (usize, usize) {
        let column_count = self.get_layer(block.column_layer).class_count as usize;
        let row_count = self.get_layer(block.row_layer).class_count as usize;
        let height = row_count.min(self.count_tiles_in_strip(block, strip) * TILE_SIDE);
        let width = TILE_SIDE.min(column_count - (strip - block.strips.start) * TILE_SIDE);
        (height, width)
    }

    /// Returns the size of the used part of the tile `id`.
    pub fn get_tile_shape(&self, id: TileId) -> TileShape {
        let (strip_height, width) = self.get_strip_shape(self.find_block(id.strip), id.strip);
        TileShape {
            height: TILE_SIDE.min(strip_height - id.tile as usize * TILE_SIDE),
            width,
        }
    }

    /// Lists the layers of the blocks from `lowest_grade` up, and their images, in ascending order.
    pub fn list_used_layers(&self, lowest_grade: usize) -> Vec<u32> {
        let block_layers: BTreeSet<u32> = self
            .blocks
            .iter()
            .filter(|block| block.grade >= lowest_grade)
            .flat_map(|block| [block.column_layer, block.row_layer])
            .collect();
        let images = block_layers
            .iter()
            .flat_map(|&layer| &self.get_layer(layer).images)
            .copied()
            .collect();
        block_layers.union(&images).copied().collect()
    }

    /// Returns the slot of the class that the symmetry with index `symmetry` maps to `slot`.
    pub fn find_preimage_slot(&self, slot: usize, symmetry: usize) -> Option<usize> {
        let layer = self.find_group(slot)?.layer;
        let is_preimage =
            |&&other: &&u32| self.get_layer(other).images.get(symmetry) == Some(&layer);
        let preimage = *self.get_layer(layer).images.iter().find(is_preimage)?;
        Some(self.get_first_slot(preimage) + slot - self.get_first_slot(layer))
    }

    /// Counts the cells of `block`. The two mirrored cells of a triangular block count once.
    pub fn count_cells(&self, block: &Block) -> u64 {
        let column_count = u64::from(self.get_layer(block.column_layer).class_count);
        let row_count = u64::from(self.get_layer(block.row_layer).class_count);
        if block.is_triangular {
            column_count * (row_count + 1) / 2
        } else {
            column_count * row_count
        }
    }

    /// Returns the slot of the first class of `layer`.
    #[inline]
    pub fn get_first_slot(&self, layer: u32) -> usize {
        self.group_offsets[layer as usize] * TILE_SIDE
    }

    /// Returns the group that contains `slot`, or `None` if the slot holds no class.
    #[inline]
    pub fn find_group(&self, slot: usize) -> Option<Group> {
        let layer = self
            .group_offsets
            .partition_point(|&offset| offset <= slot / TILE_SIDE)
            - 1;
        let class = slot - self.group_offsets[layer] * TILE_SIDE;
        (class < self.layers.get(layer)?.class_count as usize).then_some(Group {
            layer: layer as u32,
            index: (class / TILE_SIDE) as u32,
        })
    }

    /// Returns the index of the block that stores `column_layer` of half 0 against `row_layer` of
    /// half 1, and whether it stores them transposed. The layers must have the same cut.
    #[inline]
    pub fn get_block_of_layers(&self, column_layer: u32, row_layer: u32) -> (usize, bool) {
        let (block, is_transposed) =
            self.blocks_by_pair[column_layer as usize][self.peer_indices[row_layer as usize]];
        (block as usize, is_transposed)
    }

    /// Returns the tile that stores the group `rows` against the group `columns`, and whether it
    /// stores them transposed. The groups must be from opposite halves and have the same cut.
    #[inline]
    pub fn locate_tile(&self, rows: Group, columns: Group) -> (TileId, bool) {
        let is_swapped = self.get_layer(columns.layer).half == 1;
        let (group0, group1) = if is_swapped {
            (rows, columns)
        } else {
            (columns, rows)
        };
        let (block_index, is_block_transposed) =
            self.get_block_of_layers(group0.layer, group1.layer);
        let block = &self.blocks[block_index];
        let is_transposed = if block.is_triangular {
            group1.index > group0.index
        } else {
            is_block_transposed
        };
        let (strip, tile) = if is_transposed {
            (group1.index, group0.index)
        } else {
            (group0.index, group1.index)
        };
        let id = TileId {
            strip: block.strips.start + strip as usize,
            tile,
        };
        (id, is_transposed != is_swapped)
    }

    /// Returns the cell and the grade of a slot of half 0 against a slot of half 1, or `None` if a
    /// slot is unused, is in the wrong half, or has a different cut.
    #[inline]
    pub fn locate_cell(&self, [column_slot, row_slot]: [usize; 2]) -> Option<(Cell, usize)> {
        let columns = self.find_group(column_slot)?;
        let rows = self.find_group(row_slot)?;
        let column_layer = self.get_layer(columns.layer);
        let row_layer = self.get_layer(rows.layer);
        if column_layer.half != 0 || row_layer.half != 1 || column_layer.cut != row_layer.cut {
            return None;
        }
        let (tile, is_transposed) = self.locate_tile(rows, columns);
        let (row, column) = if is_transposed {
            (column_slot, row_slot)
        } else {
            (row_slot, column_slot)
        };
        let cell = Cell {
            tile,
            row: (row % TILE_SIDE) as u8,
            column: (column % TILE_SIDE) as u8,
        };
        let (block_index, _) = self.get_block_of_layers(columns.layer, rows.layer);
        Some((cell, self.blocks[block_index].grade))
    }
}

/// Iterates over the symmetric images of a pair of layers, ending with the pair itself. Each item
/// is a layer of half 0, a layer of half 1, and whether the image is transposed.
fn iter_pair_images(
    layers: &[Layer],
    column_layer: u32,
    row_layer: u32,
) -> impl Iterator<Item = (u32, u32, bool)> {
    let column_images = &layers[column_layer as usize].images;
    let row_images = &layers[row_layer as usize].images;
    column_images
        .iter()
        .zip(row_images)
        .map(
            |(&column_image, &row_image)| match layers[column_image as usize].half {
                0 => (column_image, row_image, false),
                _ => (row_image, column_image, true),
            },
        )
        .chain([(column_layer, row_layer, false)])
}

/// Lists the stored blocks in file order, and assigns their strips. Of the symmetric images of a
/// pair of layers, the smallest is stored. `layers_by_cut` is indexed by cut and then by half.
fn list_blocks(
    layers: &[Layer],
    layers_by_cut: &[[Vec<u32>; 2]],
) -> Result<Vec<Block>, IndexError> {
    let mut blocks = Vec::new();
    for [column_layers, row_layers] in layers_by_cut {
        for &column_layer in column_layers {
            for &row_layer in row_layers {
                let iter_images = || iter_pair_images(layers, column_layer, row_layer);
                if iter_images().any(|(column, row, _)| (column, row) < (column_layer, row_layer)) {
                    continue;
                }
                let columns = &layers[column_layer as usize];
                let rows = &layers[row_layer as usize];
                let cut_size = columns.cut.count_ones() as usize;
                let grade = cut_size
                    .checked_add_signed(isize::from(columns.grade) + isize::from(rows.grade))
                    .ok_or(IndexError::InconsistentLayer {
                        layer: column_layer,
                    })?;
                blocks.push(Block {
                    column_layer,
                    row_layer,
                    is_triangular: iter_images()
                        .any(|image| image == (column_layer, row_layer, true)),
                    grade,
                    wave: cut_size + usize::from(columns.loop_count) + usize::from(rows.loop_count),
                    strips: 0..0,
                });
            }
        }
    }
    blocks.sort_unstable_by_key(|block| {
        (block.grade, block.wave, block.column_layer, block.row_layer)
    });
    let mut next_strip = 0;
    for block in &mut blocks {
        block.strips = next_strip..next_strip + layers[block.column_layer as usize].group_count();
        next_strip = block.strips.end;
    }
    Ok(blocks)
}
