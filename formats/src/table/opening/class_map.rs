//! Codes the class map of an opening table. The map lists only the states that the stored grades
//! use, and only one state of each set of symmetric images.

use foldhash::HashMap;

use super::arithmetic::{Coder, UnaryModel};
use crate::index::{CutSymmetry, Index, LayerKey, State};

/// The number of entries in a full page.
pub const ENTRIES_PER_PAGE: usize = 512;
/// The maximum base-2 logarithm of the difference between two consecutive keys.
const MAX_GAP_LOG2: usize = 33;

/// Identifies a state: its half in the high 32 bits, and its rank in the low 32 bits.
pub type StateKey = u64;

/// An entry of the class map.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Entry {
    pub key: StateKey,
    pub slot: u32,
}

/// The symmetric image of a state that has the lowest key, and is therefore listed in the map.
pub struct CanonicalState {
    half: usize,
    state: State,
    /// The index of the symmetry that gives this image, or `None` if it is the original state.
    pub symmetry: Option<usize>,
}

impl CanonicalState {
    /// Finds the canonical image of `state` of `half`. On a tie, the first symmetry wins.
    pub fn find(index: &Index, symmetries: &[CutSymmetry], half: usize, state: State) -> Self {
        let mut canonical = Self {
            half,
            state,
            symmetry: None,
        };
        for (symmetry_index, symmetry) in symmetries.iter().enumerate() {
            let (half, state) = symmetry.map_state(&index.halves, half, state);
            // Reversing the bits of states orders them by rank.
            if (half, state.reverse_bits()) < (canonical.half, canonical.state.reverse_bits()) {
                canonical = Self {
                    half,
                    state,
                    symmetry: Some(symmetry_index),
                };
            }
        }
        canonical
    }

    pub fn compute_key(&self, index: &Index) -> StateKey {
        (self.half as StateKey) << 32 | index.rankings[self.half].rank(self.state) as StateKey
    }
}

/// The probability model of the pages of the class map.
pub struct EntryModel {
    /// The indices of the layers with each key, in ascending order.
    layers_by_key: HashMap<LayerKey, Vec<u32>>,
}

impl EntryModel {
    pub fn new(index: &Index) -> Self {
        let mut layers_by_key: HashMap<LayerKey, Vec<u32>> = HashMap::default();
        for (layer_index, layer) in (0..).zip(index.layout.layers()) {
            layers_by_key
                .entry(layer.key())
                .or_default()
                .push(layer_index);
        }
        Self { layers_by_key }
    }

    /// Returns whether the table has a layer with this `key`.
    pub fn has_layer(&self, key: LayerKey) -> bool {
        self.layers_by_key.contains_key(&key)
    }

    /// Encodes the `entries` of one page, or decodes into them. The first key is not coded, so the
    /// caller sets it. Returns `None` if a key is not that of a state with a layer.
    pub fn code_page(
        &self,
        coder: &mut impl Coder,
        index: &Index,
        entries: &mut [Entry],
    ) -> Option<()> {
        let layout = &index.layout;
        let mut gap_model = UnaryModel::default();
        let mut layer_model = UnaryModel::default();
        let mut previous_key: Option<StateKey> = None;
        for entry in entries {
            if let Some(previous_key) = previous_key {
                let gap = entry.key.saturating_sub(previous_key).max(1);
                let top_bit = 1 << gap_model.code_value(coder, gap.ilog2() as usize, MAX_GAP_LOG2);
                entry.key = previous_key
                    + top_bit
                    + coder.code_uniform(gap.saturating_sub(top_bit), top_bit);
            }
            previous_key = Some(entry.key);

            let half = (entry.key >> 32) as usize;
            let state = index
                .rankings
                .get(half)?
                .unrank(entry.key as u32 as usize)?;
            let layers = self
                .layers_by_key
                .get(&index.halves[half].get_layer_key(half, state))?;
            let input_slot = entry.slot as usize;
            let input_choice = layers
                .iter()
                .rposition(|&layer| layout.get_first_slot(layer) <= input_slot)
                .unwrap_or(0);
            let layer = layers[layer_model.code_value(coder, input_choice, layers.len() - 1)];
            let first_slot = layout.get_first_slot(layer);
            let class_index = coder.code_uniform(
                input_slot.saturating_sub(first_slot) as u64,
                layout.get_layer(layer).class_count.into(),
            );
            entry.slot = (first_slot as u64 + class_index) as u32;
        }
        Some(())
    }
}
