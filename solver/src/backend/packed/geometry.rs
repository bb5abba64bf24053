//! The shapes of tiles and the stakes of their cells, which packing and unpacking need.

use boxbase_formats::index::{Block, Group, Layout, TILE_SIDE};
use boxbase_formats::table::Row;

use crate::plan::{CoinCounts, Plan};

/// How far the base of a cell is below half of its stake.
pub const BASE_OFFSET: u8 = 7;

/// Returns the number of classes in `group`.
#[inline]
pub fn count_classes(layout: &Layout, group: Group) -> usize {
    let layer_classes = layout.get_layer(group.layer).class_count as usize;
    TILE_SIDE.min(layer_classes - group.index as usize * TILE_SIDE)
}

/// The three terms of the stake of each cell of a tile.
#[derive(Clone, Copy)]
pub struct TileStakes<'a> {
    /// The coins of the class in each lane.
    pub lanes: &'a Row,
    /// The coins of the class in each row.
    pub rows: &'a Row,
    /// The points at stake outside both halves.
    pub between: u8,
}

impl<'a> TileStakes<'a> {
    /// The stakes of the tile that has the group `rows` against the group `lanes`.
    #[inline]
    pub fn new(plan: &'a Plan, rows: Group, lanes: Group) -> Self {
        Self::from_coins(plan.layout(), &plan.summary.coins, rows, lanes)
    }

    /// Like [`Self::new`], for a solution that no longer has its plan.
    #[inline]
    pub fn from_coins(layout: &Layout, coins: &'a CoinCounts, rows: Group, lanes: Group) -> Self {
        Self {
            lanes: coins.get_group(layout, lanes),
            rows: coins.get_group(layout, rows),
            between: coins.get_cut_stake(layout.get_layer(lanes.layer).cut),
        }
    }

    /// Returns the base of one cell.
    #[inline]
    pub fn compute_base(&self, row: usize, lane: usize) -> u8 {
        (self.lanes[lane] / 2 + self.rows[row] / 2 + self.between / 2).wrapping_sub(BASE_OFFSET)
    }
}

/// The shape of a stored strip, and the groups of its tiles.
pub struct StripGeometry<'a> {
    plan: &'a Plan,
    block: &'a Block,
    /// The group of the strip's columns.
    pub columns: Group,
    /// The number of rows in all tiles together.
    pub height: usize,
    /// The number of columns in use.
    pub width: usize,
}

impl<'a> StripGeometry<'a> {
    /// Looks up the strip with index `strip`.
    pub fn new(plan: &'a Plan, strip: usize) -> Self {
        let block = plan.layout().find_block(strip);
        let (height, width) = plan.layout().get_strip_shape(block, strip);
        let columns = Group {
            layer: block.column_layer,
            index: (strip - block.strips.start) as u32,
        };
        Self {
            plan,
            block,
            columns,
            height,
            width,
        }
    }

    /// The number of tiles.
    pub fn tile_count(&self) -> usize {
        self.height.div_ceil(TILE_SIDE)
    }

    /// Returns the group in the rows of the tile with index `tile`.
    #[inline]
    pub fn get_row_group(&self, tile: usize) -> Group {
        Group {
            layer: self.block.row_layer,
            index: tile as u32,
        }
    }

    /// Returns the number of rows in use in the tile with index `tile`.
    #[inline]
    pub fn count_rows(&self, tile: usize) -> usize {
        TILE_SIDE.min(self.height - tile * TILE_SIDE)
    }

    #[inline]
    pub(crate) fn get_stakes(&self, tile: usize) -> TileStakes<'a> {
        TileStakes::new(self.plan, self.get_row_group(tile), self.columns)
    }
}
