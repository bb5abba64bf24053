//! The parts of a layout: layers and groups of classes, and blocks, tiles and cells of values.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::half::LayerKey;

/// The height and width of a full tile, in cells.
pub const TILE_SIDE: usize = 64;

/// An ordered list of classes of one half that have the same cut, grade and loop count.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layer {
    /// The index of the half: 0 or 1.
    pub half: u8,
    /// The bit mask of the cut edges that are present.
    pub cut: u8,
    /// The number of inner edges minus the number of joints.
    pub grade: i8,
    /// The number of isolated loops that lie entirely inside the half.
    pub loop_count: u8,
    /// The number of classes, which is at least 1.
    pub class_count: u32,
    /// For each symmetry of the table, the index of the layer that holds the images of this
    /// layer's classes, in the same order.
    pub images: Vec<u32>,
}

impl Layer {
    /// The half, cut and grade of the layer.
    pub fn key(&self) -> LayerKey {
        LayerKey {
            half: self.half,
            cut: self.cut,
            grade: self.grade,
        }
    }

    /// The number of groups, including a last one that is partly filled.
    #[inline]
    pub fn group_count(&self) -> usize {
        (self.class_count as usize).div_ceil(TILE_SIDE)
    }
}

/// Up to [`TILE_SIDE`] consecutive classes of a layer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Group {
    /// The index of the layer.
    pub layer: u32,
    /// The index of the group in its layer.
    pub index: u32,
}

/// A stored matrix of cells: one layer of half 0 against one layer of half 1.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Block {
    /// The index of a layer of half 0.
    pub column_layer: u32,
    /// The index of a layer of half 1 with the same cut.
    pub row_layer: u32,
    /// Whether the matrix is symmetric, so that only tiles on or above the diagonal are stored.
    pub is_triangular: bool,
    /// Strings minus coins. A move lowers the grade by one, except that opening a loop keeps it.
    pub grade: usize,
    /// Cut edges plus loops. Opening a loop lowers the wave, so blocks with the same grade and
    /// wave do not depend on each other.
    pub wave: usize,
    /// The indices of the block's strips among all strips of the layout.
    pub strips: Range<usize>,
}

/// The address of a tile.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct TileId {
    /// The index of the strip among all strips of the layout.
    pub strip: usize,
    /// The index of the tile, counted from the top of the strip.
    pub tile: u32,
}

/// The address of a cell.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cell {
    /// The tile that contains the cell.
    pub tile: TileId,
    /// The row within the tile.
    pub row: u8,
    /// The column within the tile.
    pub column: u8,
}

/// The size of the used part of a tile.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TileShape {
    /// The number of used rows.
    pub height: usize,
    /// The number of used columns.
    pub width: usize,
}
