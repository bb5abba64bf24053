//! The packed strips of one block.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};

use boxbase_formats::index::{Block, Cell, Layout};

use super::strip::PackedStrip;
use crate::plan::CoinCounts;

/// A block in host memory. Threads insert its strips concurrently, and some may stay absent.
pub struct PackedBlock {
    strips: Range<usize>,
    packed: Box<[OnceLock<PackedStrip>]>,
    inserted_count: AtomicUsize,
    cell_bytes: AtomicU64,
}

impl PackedBlock {
    /// The metadata of one strip, in bytes.
    pub const METADATA_BYTES_PER_STRIP: u64 = size_of::<OnceLock<PackedStrip>>() as u64;

    /// Creates `block` with none of its strips.
    pub fn new(block: &Block) -> Self {
        Self {
            strips: block.strips.clone(),
            packed: block.strips.clone().map(|_| OnceLock::new()).collect(),
            inserted_count: 0.into(),
            cell_bytes: 0.into(),
        }
    }

    /// The indices of the block's strips.
    #[inline]
    pub fn strips(&self) -> Range<usize> {
        self.strips.clone()
    }

    /// Returns the strip with index `strip`, if it has been inserted.
    #[inline]
    pub fn get_strip(&self, strip: usize) -> Option<&PackedStrip> {
        self.packed[strip - self.strips.start].get()
    }

    /// Adds the strip with index `strip`, which must be absent.
    pub fn insert_strip(&self, strip: usize, packed: PackedStrip) {
        self.cell_bytes.fetch_add(packed.bytes(), Release);
        let is_new = self.packed[strip - self.strips.start].set(packed).is_ok();
        debug_assert!(is_new, "strip {strip} was inserted twice");
        self.inserted_count.fetch_add(is_new.into(), Release);
    }

    /// Whether every strip has been inserted.
    pub fn is_complete(&self) -> bool {
        self.inserted_count.load(Acquire) == self.packed.len()
    }

    /// The bytes of the inserted strips' planes.
    pub fn cell_bytes(&self) -> u64 {
        self.cell_bytes.load(Acquire)
    }

    /// The bytes that the block occupies apart from [`Self::cell_bytes`].
    pub fn metadata_bytes(&self) -> u64 {
        size_of::<Self>() as u64 + Self::METADATA_BYTES_PER_STRIP * self.packed.len() as u64
    }

    /// Returns `cell`, or `None` if its strip is absent. `block` is this block's entry in `layout`.
    #[inline]
    pub fn get_cell(
        &self,
        layout: &Layout,
        coins: &CoinCounts,
        block: &Block,
        cell: Cell,
    ) -> Option<u8> {
        Some(
            self.get_strip(cell.tile.strip)?
                .get_cell(layout, coins, block, cell),
        )
    }
}
