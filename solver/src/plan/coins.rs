//! The coin counts from which the stake of each cell is computed.

use boxbase_formats::index::{Group, Index, Layout};
use boxbase_formats::table::Row;
use serde::{Deserialize, Serialize};

/// The stake of a cell is the coin counts of its two classes plus the stake of its cut.
#[derive(Default, Serialize, Deserialize)]
pub struct CoinCounts {
    /// The coin count of each slot's class, or zero for an unused slot.
    by_slot: Vec<u8>,
    /// For each bit mask of cut edges, their coins plus the size of the penalty.
    cut_stakes: Vec<u8>,
}

impl CoinCounts {
    /// Combines `by_slot`, the coin count for every slot of `index`, with the stakes of the cuts.
    pub fn new(index: &Index, by_slot: Vec<u8>) -> Self {
        let full_cut = index
            .layout
            .layers()
            .iter()
            .map(|layer| layer.cut)
            .max()
            .unwrap_or(0);
        let compute_stake =
            |cut| index.halves[0].count_coins_in_cut(cut) as u8 + index.root.penalty().size();
        Self {
            by_slot,
            cut_stakes: (0..=full_cut).map(compute_stake).collect(),
        }
    }

    /// Returns the coin count of each class of `group`.
    #[inline]
    pub fn get_group(&self, layout: &Layout, group: Group) -> &Row {
        &self.get_from_layer(layout, group.layer).as_chunks().0[group.index as usize]
    }

    /// Returns the coin counts of all slots from the first slot of `layer` on.
    #[inline]
    pub fn get_from_layer(&self, layout: &Layout, layer: u32) -> &[u8] {
        &self.by_slot[layout.get_first_slot(layer)..]
    }

    /// Returns the points at stake outside both halves when the cut edges `cut` are present.
    #[inline]
    pub fn get_cut_stake(&self, cut: u8) -> u8 {
        self.cut_stakes[usize::from(cut)]
    }

    /// The memory of the counts in bytes.
    pub fn bytes(&self) -> usize {
        self.by_slot.len()
    }
}
