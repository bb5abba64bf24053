//! The moves of a layer, as flat lists that a kernel runs without branching.
//!
//! The value of a move is read from its *source*, the class that it leads to. A `class` field is an
//! index in the layer. A source `s` is class `s % TILE_SIDE` of the group `groups[s / TILE_SIDE]`.
//! Symmetric layers differ only in `groups`, so they share all other lists.

use std::ops::{Deref, Range};
use std::sync::Arc;

use boxbase_formats::index::{Group, TILE_SIDE};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The maximum number of coins in a chain that the opponent cannot decline.
pub const MAX_SHORT_CHAIN_COINS: u8 = 2;
/// The source of a class that lacks the move in question.
pub const NO_SOURCE: u32 = u32::MAX;

/// Returns the number of coins that the opponent gives up to keep control of a chain or loop.
pub fn count_declined_coins(is_loop: bool) -> u8 {
    if is_loop { 4 } else { 2 }
}

/// Up to four moves of one class that give away at most a short chain.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct ShortMoves {
    /// The index of the class in its layer.
    pub class: u32,
    /// The sources of the moves, padded with repetitions.
    pub sources: [u32; 4],
}

/// The effect on one half of a move that may open a long chain or a loop.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Step {
    /// The index of the class in its layer.
    pub class: u32,
    /// The source of the move.
    pub source: u32,
    /// The coins that remain in this half, plus the declined coins if the move is inside it.
    pub remaining_coins: u8,
    /// The coins that the move removes from this half, saturated at the shortest long chain.
    pub taken_coins: u8,
}

/// An immutable value that symmetric layers share. Serialization copies it.
#[derive(Clone, Default)]
pub struct Shared<T>(Arc<T>);

impl<T> From<T> for Shared<T> {
    fn from(value: T) -> Self {
        Self(Arc::new(value))
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Serialize> Serialize for Shared<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        T::serialize(self, serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Shared<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        T::deserialize(deserializer).map(Self::from)
    }
}

/// One list for each group, concatenated.
#[derive(Clone, Serialize, Deserialize)]
pub struct ByGroup<T> {
    pub(super) items: Vec<T>,
    /// The index in `items` at which each list starts, followed by the end of the last.
    pub(super) offsets: Vec<usize>,
}

impl<T> Default for ByGroup<T> {
    fn default() -> Self {
        Self {
            items: Vec::new(),
            offsets: vec![0],
        }
    }
}

impl<T> ByGroup<T> {
    /// Returns the list of `group`.
    #[inline]
    pub fn get_group(&self, group: usize) -> &[T] {
        &self.items[self.offsets[group]..self.offsets[group + 1]]
    }

    fn bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(&*self.items) + size_of_val(&*self.offsets)
    }
}

/// The moves of a layer that lie entirely inside its half.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct InnerMoves {
    /// The groups that contain sources. Those of one layer are adjacent and in ascending order.
    pub groups: Vec<Group>,
    /// The moves that give away at most a short chain, by the group of their class.
    pub short: Shared<ByGroup<ShortMoves>>,
    /// The moves that open a long chain or a loop, by the group of their class.
    pub long: Shared<ByGroup<Step>>,
}

/// The steps of a layer along one leg of a crossing. Each class has at most one.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct LegMoves {
    /// The groups that contain sources. Those of one layer are adjacent and in ascending order.
    pub groups: Vec<Group>,
    /// The indices of the layer's groups that have a step. Empty unless the classes serve as lanes.
    pub targets: Vec<u32>,
    /// The source of each class of each group in `targets`, or [`NO_SOURCE`].
    pub(super) sources: Shared<Vec<u32>>,
    /// The steps, by the index in `groups` of their source. Empty unless the classes serve as rows.
    pub steps: Shared<ByGroup<Step>>,
}

impl LegMoves {
    /// Returns the source of each class of the group `targets[target]`, or [`NO_SOURCE`].
    #[inline]
    pub fn get_sources(&self, target: usize) -> &[u32; TILE_SIDE] {
        &self.sources.as_chunks().0[target]
    }

    /// Returns the indices of the entries of `targets` that lie in `groups`.
    pub fn find_targets(&self, groups: &Range<usize>) -> Range<usize> {
        let find_index = |group| {
            self.targets
                .partition_point(|&target| (target as usize) < group)
        };
        find_index(groups.start)..find_index(groups.end)
    }
}

/// All moves of one layer.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct LayerMoves {
    /// The moves inside the half.
    pub inner: InnerMoves,
    /// The steps along each leg that the half has for the layer's cut.
    pub legs: Vec<LegMoves>,
}

impl LayerMoves {
    /// The source groups of the inner moves, followed by those of each leg.
    pub fn source_groups(&self) -> impl Iterator<Item = &[Group]> {
        let leg_groups = self.legs.iter().map(|leg| &leg.groups);
        [&self.inner.groups]
            .into_iter()
            .chain(leg_groups)
            .map(Vec::as_slice)
    }

    /// The memory of the lists in bytes, including those that other layers share.
    pub fn bytes(&self) -> u64 {
        let leg_bytes: usize = self
            .legs
            .iter()
            .map(|leg| size_of_val(leg) + leg.steps.bytes() + size_of_val(&**leg.sources))
            .sum();
        // The factor covers spare capacity and `targets`.
        let group_bytes: usize = self
            .source_groups()
            .map(|groups| 3 * size_of_val(groups))
            .sum();
        let inner_bytes = size_of::<Self>() + self.inner.short.bytes() + self.inner.long.bytes();
        (inner_bytes + group_bytes + leg_bytes) as u64
    }
}
