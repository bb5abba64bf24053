//! Decides which blocks are in memory, and admits panels as memory allows.
//!
//! The order of all reads is known, so the cache evicts the block whose next use is furthest away.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

use super::budget::{MemoryBudget, estimate_block_bytes, estimate_packed_bytes};
use super::next_use::{NextUse, NextUseTable};
use super::reservation::{CachedBlock, PanelReservation, PinnedBlocks};
use crate::backend::packed::pool::MemoryPool;
use crate::backend::packed::strip::PLANE_BYTES;
use crate::backend::{RetainedBlocks, Retention, SweepRequest};
use crate::plan::{AccessPattern, BlockSource, Plan};

/// A saved panel that could use less than `usable_bytes / SMALL_PANEL_DIVISOR` bytes starts with
/// the memory that is available, and does not wait for more.
const SMALL_PANEL_DIVISOR: u64 = 16;

struct Entry {
    block: Arc<CachedBlock>,
    grade: usize,
    next_use: NextUse,
}

pub struct BlockCache {
    plan: Arc<Plan>,
    pool: Arc<MemoryPool>,
    usable_bytes: u64,
    bytes_per_cell: f64,
    /// The cached blocks, by block index.
    entries: HashMap<usize, Entry>,
    /// The sum of the reservations of the open panels, in bytes.
    reserved_bytes: u64,
    retention: Retention,
    /// Blocks from this grade up stay after their last use.
    lowest_retained_grade: usize,
    /// For each grade, whether it is in storage or will be.
    saved_grades: Vec<bool>,
}

impl BlockCache {
    /// Creates an empty cache whose blocks are allocated from `pool`.
    pub fn new(plan: Arc<Plan>, budget: &MemoryBudget, pool: Arc<MemoryPool>) -> Self {
        Self {
            plan,
            pool,
            usable_bytes: budget.usable_cell_bytes(),
            bytes_per_cell: budget.size.bytes_per_cell,
            entries: HashMap::default(),
            reserved_bytes: 0,
            retention: Retention::None,
            lowest_retained_grade: usize::MAX,
            saved_grades: Vec::new(),
        }
    }

    /// Prepares for `request`, and keeps the complete blocks of earlier runs that it will read.
    pub fn begin_run(&mut self, request: &SweepRequest<'_>, next_uses: &NextUseTable) {
        let grade_count = self.plan.index.stored_grades.len();
        self.saved_grades = Vec::from_fn(grade_count, |grade| request.is_saved(grade));
        self.reserved_bytes = 0;
        self.retention = request.retention;
        self.lowest_retained_grade = match request.retention {
            Retention::None => usize::MAX,
            Retention::Everything => 0,
            Retention::TopGrades { max_bytes } => self.find_lowest_grade_within(max_bytes),
        };
        self.entries.retain(|&index, entry| {
            entry.next_use = next_uses.first_uses[index];
            // A run that failed may have left a block unsealed.
            entry.block.is_sealed() && entry.block.packed.is_complete()
        });
        self.remove_dead_blocks();
    }

    /// Returns the lowest grade from which all blocks are expected to fit in `max_bytes`.
    fn find_lowest_grade_within(&self, max_bytes: u64) -> usize {
        let mut total_bytes = 0;
        for (index, block) in self.plan.layout().blocks().iter().enumerate().rev() {
            total_bytes += self.estimate_bytes(index);
            if total_bytes > max_bytes {
                return block.grade + 1;
            }
        }
        0
    }

    /// Reserves memory for the next panel, which computes `strips` of the block with index
    /// `block_index`. Returns `None` if the panel should wait for an earlier one to release
    /// memory, which is never the case if `is_first_unfinished` is set.
    ///
    /// Intermediate strips and the sources of crossings have priority, because they are otherwise
    /// written and read back. Any other block is cached if it displaces none with an earlier use.
    pub fn admit_panel(
        &mut self,
        block_index: usize,
        strips: &Range<usize>,
        next_uses: &mut NextUseTable,
        is_first_unfinished: bool,
    ) -> Option<PanelReservation> {
        let plan = self.plan.clone();
        let block = &plan.layout().blocks()[block_index];
        let sources = &plan.summary.sources[block_index];
        let is_saved = self.saved_grades[block.grade];
        let is_dense = |source: &BlockSource| source.access > AccessPattern::Sparse;
        // Pinning first keeps these sources out of the bytes that count as evictable.
        let mut reservation = PanelReservation {
            pinned: self.pin_blocks(
                sources
                    .iter()
                    .filter(|source| is_dense(source) || !is_saved),
            ),
            ..PanelReservation::default()
        };
        let is_missing =
            |source: &BlockSource| is_dense(source) && !self.entries.contains_key(&source.block);
        let missing_positions =
            Vec::from_iter((0..sources.len()).filter(|&position| is_missing(&sources[position])));

        let output_bytes = self.estimate_bytes(block_index);
        let tile_count = plan.layout().count_tiles_in_block(block, strips.clone()) as usize;
        let intermediate_bytes =
            estimate_packed_bytes(tile_count * PLANE_BYTES, self.bytes_per_cell);
        let missing_bytes = missing_positions
            .iter()
            .map(|&position| self.estimate_bytes(sources[position].block));
        let useful_bytes = output_bytes + intermediate_bytes + missing_bytes.sum::<u64>();
        let is_small = is_saved && useful_bytes < self.usable_bytes / SMALL_PANEL_DIVISOR;
        let can_wait = !is_first_unfinished && !is_small;
        if can_wait && self.compute_available_bytes(useful_bytes, NextUse::Now) < useful_bytes {
            return None;
        }

        let (output_use, source_uses) = next_uses.pop_panel(sources.len());
        if !is_saved {
            self.reserve_bytes(output_bytes, &mut reservation);
            reservation.output = Some(self.insert_block(block_index, output_use));
        }
        self.reserve_intermediate_bytes(intermediate_bytes, &mut reservation);

        let mut candidates = Vec::new();
        for position in missing_positions {
            let BlockSource { block, access } = sources[position];
            if access < AccessPattern::Rows {
                if source_uses[position] < NextUse::Sparse {
                    candidates.push((source_uses[position], block));
                }
            } else if self
                .try_insert_block(block, NextUse::Now, &mut reservation)
                .is_some()
            {
                reservation.fetched_blocks.push(block);
            } else {
                // The rows that the crossing needs are then gathered into intermediate strips.
                self.reserve_intermediate_bytes(self.estimate_bytes(block), &mut reservation);
            }
        }
        if is_saved && *strips == block.strips && output_use < NextUse::Never {
            candidates.push((output_use, block_index));
        }
        candidates.sort_unstable();
        for (next_use, index) in candidates {
            match self.try_insert_block(index, next_use, &mut reservation) {
                Some(output) if index == block_index => reservation.output = Some(output),
                Some(_) => reservation.fetched_blocks.push(index),
                None => {}
            }
        }

        reservation.pinned = self.pin_blocks(sources.iter());
        for (source, next_use) in sources.iter().zip(source_uses) {
            self.set_next_use(source.block, next_use);
        }
        self.set_next_use(block_index, output_use);
        Some(reservation)
    }

    /// Releases the reservation of a finished panel, and drops the blocks that it left incomplete.
    pub fn release_panel(&mut self, block_index: usize, reservation: &PanelReservation) {
        debug_assert!(reservation.reserved_bytes <= self.reserved_bytes);
        self.reserved_bytes -= reservation.reserved_bytes;
        for index in reservation.fetched_blocks.iter().chain([&block_index]) {
            if let Some(Entry { block, .. }) = self.entries.get(index)
                && block.is_sealed()
                && !block.packed.is_complete()
            {
                self.entries.remove(index);
            }
        }
    }

    /// Evicts the evictable block with the furthest next use. If that block is only retained, its
    /// whole grade stops being retained. Returns whether any block was evictable.
    pub fn evict_block(&mut self) -> bool {
        let evictable = self
            .entries
            .iter()
            .filter(|(_, entry)| self.is_evictable(entry));
        let victim = evictable.max_by_key(|&(index, entry)| (entry.next_use, Reverse(index)));
        let Some((&index, entry)) = victim else {
            return false;
        };
        if entry.next_use == NextUse::Never {
            self.lowest_retained_grade = entry.grade + 1;
            self.remove_dead_blocks();
        }
        self.entries.remove(&index);
        true
    }

    /// After a successful run, removes and returns the blocks that its request retains.
    pub fn take_retained_blocks(&mut self) -> RetainedBlocks {
        debug_assert_eq!(self.reserved_bytes, 0, "a panel is still open");
        match self.retention {
            Retention::None => return RetainedBlocks::default(),
            Retention::Everything => {}
            Retention::TopGrades { max_bytes } => {
                while self.pool.release_free_chunks() > max_bytes && self.evict_block() {}
            }
        }
        let mut retained = RetainedBlocks {
            blocks: Vec::from_fn(self.plan.layout().blocks().len(), |_| None),
            lowest_grade: self.lowest_retained_grade,
            bytes: self.pool.release_free_chunks(),
        };
        for (index, entry) in self.entries.drain() {
            let block = Arc::into_inner(entry.block).expect("no job outlives its run");
            retained.bytes += block.packed.metadata_bytes();
            retained.blocks[index] = Some(block.packed);
        }
        retained
    }

    fn estimate_bytes(&self, block_index: usize) -> u64 {
        let layout = self.plan.layout();
        estimate_block_bytes(layout, &layout.blocks()[block_index], self.bytes_per_cell)
    }

    /// Returns references to the cached blocks among `sources`.
    fn pin_blocks<'a>(&self, sources: impl Iterator<Item = &'a BlockSource>) -> PinnedBlocks {
        let cached = sources.filter_map(|source| {
            let entry = self.entries.get(&source.block)?;
            Some((source.block, entry.block.clone()))
        });
        let pinned = PinnedBlocks(cached.collect());
        debug_assert!(pinned.0.is_sorted_by_key(|(index, _)| *index));
        pinned
    }

    fn reserve_bytes(&mut self, bytes: u64, reservation: &mut PanelReservation) {
        self.reserved_bytes += bytes;
        reservation.reserved_bytes += bytes;
    }

    /// Reserves as many of `requested_bytes` as are available.
    fn reserve_intermediate_bytes(
        &mut self,
        requested_bytes: u64,
        reservation: &mut PanelReservation,
    ) {
        let bytes = self.compute_available_bytes(requested_bytes, NextUse::Now);
        self.reserve_bytes(bytes, reservation);
        reservation.intermediate_bytes += bytes;
    }

    /// Adds an empty entry for the block with index `index`.
    fn insert_block(&mut self, index: usize, next_use: NextUse) -> Arc<CachedBlock> {
        let block = &self.plan.layout().blocks()[index];
        let cached = Arc::new(CachedBlock::new(block));
        let entry = Entry {
            block: cached.clone(),
            grade: block.grade,
            next_use,
        };
        self.entries.insert(index, entry);
        cached
    }

    /// Adds an empty entry and reserves its bytes, unless that would displace a block whose next
    /// use is no later than `next_use`.
    fn try_insert_block(
        &mut self,
        index: usize,
        next_use: NextUse,
        reservation: &mut PanelReservation,
    ) -> Option<Arc<CachedBlock>> {
        let bytes = self.estimate_bytes(index);
        if self.compute_available_bytes(bytes, next_use) < bytes {
            return None;
        }
        self.reserve_bytes(bytes, reservation);
        Some(self.insert_block(index, next_use))
    }

    fn set_next_use(&mut self, index: usize, next_use: NextUse) {
        if let Some(entry) = self.entries.get_mut(&index) {
            entry.next_use = next_use;
            if entry.is_dead(self.lowest_retained_grade) {
                self.entries.remove(&index);
            }
        }
    }

    /// Returns how many of `requested_bytes` are available if every evictable block with a use
    /// later than `next_use` is evicted.
    fn compute_available_bytes(&self, requested_bytes: u64, next_use: NextUse) -> u64 {
        let used_bytes = self.reserved_bytes + self.pool.allocated_bytes();
        if used_bytes + requested_bytes <= self.usable_bytes {
            return requested_bytes;
        }
        let displaced = self
            .entries
            .values()
            .filter(|entry| entry.next_use > next_use && self.is_evictable(entry));
        let displaced_bytes: u64 = displaced.map(|entry| entry.block.packed.cell_bytes()).sum();
        requested_bytes.min((self.usable_bytes + displaced_bytes).saturating_sub(used_bytes))
    }

    fn is_evictable(&self, entry: &Entry) -> bool {
        let is_optional =
            entry.next_use == NextUse::Never && self.retention != Retention::Everything;
        let is_pinned = Arc::strong_count(&entry.block) > 1;
        (self.saved_grades[entry.grade] || is_optional) && !is_pinned
    }

    fn remove_dead_blocks(&mut self) {
        self.entries
            .retain(|_, entry| !entry.is_dead(self.lowest_retained_grade));
    }
}

impl Entry {
    /// Whether the block is neither read again nor retained.
    fn is_dead(&self, lowest_retained_grade: usize) -> bool {
        self.next_use == NextUse::Never && self.grade < lowest_retained_grade
    }
}
