//! The cached blocks and the bytes that the block cache grants to one panel.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use boxbase_formats::index::Block;

use crate::backend::packed::PackedBlock;

/// A block in the cache. It cannot be evicted while a panel or a job holds a reference to it.
pub struct CachedBlock {
    pub packed: PackedBlock,
    is_sealed: AtomicBool,
}

impl CachedBlock {
    pub fn new(block: &Block) -> Self {
        Self {
            packed: PackedBlock::new(block),
            is_sealed: false.into(),
        }
    }

    /// Records that no more strips will be inserted. Some are absent if memory ran out.
    pub fn seal(&self) {
        self.is_sealed.store(true, Release);
    }

    pub fn is_sealed(&self) -> bool {
        self.is_sealed.load(Acquire)
    }
}

/// The cached sources of a panel with their block indices, in ascending order.
#[derive(Default)]
pub struct PinnedBlocks(pub Vec<(usize, Arc<CachedBlock>)>);

impl PinnedBlocks {
    pub fn get_block(&self, block: usize) -> Option<&Arc<CachedBlock>> {
        let position = self.0.binary_search_by_key(&block, |(index, _)| *index);
        Some(&self.0[position.ok()?].1)
    }
}

/// The memory of one panel.
#[derive(Default)]
pub struct PanelReservation {
    pub pinned: PinnedBlocks,
    /// The indices of the pinned blocks that this panel must first read from storage.
    pub fetched_blocks: Vec<usize>,
    /// The cache entry for the panel's own strips, if they stay in memory.
    pub output: Option<Arc<CachedBlock>>,
    /// The limit in bytes on intermediate strips in memory. The rest are spilled.
    pub intermediate_bytes: u64,
    /// The bytes that the panel is expected to allocate for all of the above.
    pub(super) reserved_bytes: u64,
}
