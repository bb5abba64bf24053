//! A finished plan, and the queries that a sweep makes of it.

use std::ops::Range;

use boxbase_formats::index::{Block, Group, Index, Layout};
use boxbase_formats::table::Row;
use serde::{Deserialize, Serialize};

use super::coins::CoinCounts;
use super::crossings::{Crossing, CrossingSet};
use super::dependencies::BlockSource;
use super::store::StoredMoves;

/// Everything that a sweep needs except the values themselves.
pub struct Plan {
    /// The halves and the layout.
    pub index: Index,
    /// The moves of each layer. They are empty for a layer that is in no stored block.
    pub moves: Vec<StoredMoves>,
    /// The remaining data.
    pub summary: Summary,
}

/// The small part of a plan, which is always in memory.
#[derive(Serialize, Deserialize)]
pub struct Summary {
    /// The coin counts of the classes and cuts.
    pub coins: CoinCounts,
    /// The crossings for each bit mask of cut edges.
    pub(super) crossing_sets: Vec<CrossingSet>,
    /// For each block, the blocks that it reads, in ascending order.
    pub sources: Vec<Vec<BlockSource>>,
    /// The maximum number of groups that any layer has, or reads for its inner moves or one leg.
    pub max_group_count: usize,
}

impl Plan {
    /// The layers and blocks.
    pub fn layout(&self) -> &Layout {
        &self.index.layout
    }

    /// Returns the coin count of each class of `group`.
    #[inline]
    pub fn get_group_coins(&self, group: Group) -> &Row {
        self.summary.coins.get_group(self.layout(), group)
    }

    /// Returns the coin counts of all slots from the first slot of `layer` on.
    #[inline]
    pub fn get_layer_coins(&self, layer: u32) -> &[u8] {
        self.summary.coins.get_from_layer(self.layout(), layer)
    }

    /// Returns the crossings that are possible when the cut edges `cut` are present.
    pub fn get_crossings(&self, cut: u8) -> &[Crossing] {
        &self.summary.crossing_sets[usize::from(cut)].crossings
    }

    /// Lists the indices of the blocks that `strips` read, in ascending order.
    pub fn list_source_blocks(&self, strips: Range<usize>) -> Vec<usize> {
        let sources = &self.summary.sources[self.layout().find_block_range(strips)];
        let mut blocks = Vec::from_iter(sources.iter().flatten().map(|source| source.block));
        blocks.sort_unstable();
        blocks.dedup();
        blocks
    }

    /// Returns the memory in bytes that loading the moves of `block` from a file takes.
    pub fn compute_loading_bytes(&self, block: &Block) -> u64 {
        [block.column_layer, block.row_layer]
            .iter()
            .map(|&layer| self.moves[layer as usize].loading_bytes())
            .sum()
    }

    /// An upper bound on the memory of the plan in bytes.
    pub fn bytes(&self) -> u64 {
        let move_bytes: u64 = self.moves.iter().map(StoredMoves::resident_bytes).sum();
        let block_bytes: usize = self
            .summary
            .sources
            .iter()
            .map(|sources| 2 * size_of::<Block>() + 2 * size_of_val(&**sources))
            .sum();
        move_bytes + (self.summary.coins.bytes() + block_bytes) as u64
    }
}
