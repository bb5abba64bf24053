//! The references that every job of a run needs.

use std::sync::Arc;

use parking_lot::Mutex;

use super::kernel::Kernel;
use super::memory::block_cache::BlockCache;
use super::memory::budget::MemoryBudget;
use crate::backend::packed::nibbles::PackedRow;
use crate::backend::packed::pool::{Allocation, Lifetime, MemoryPool};
use crate::backend::packed::strip::{PackedStrip, StripBuilder, compute_low_bytes};
use crate::backend::{StripStorage, SweepRequest};
use crate::error::Error;
use crate::plan::Plan;

/// The inputs and the shared memory of one run.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub plan: &'a Plan,
    pub request: &'a SweepRequest<'a>,
    pub kernel: Kernel,
    pub budget: &'a MemoryBudget,
    pub cache: &'a Mutex<BlockCache>,
    /// Holds the strips that outlive a job: cached blocks and intermediate strips.
    pub cell_pool: &'a Arc<MemoryPool>,
    /// Holds the strips that a job is writing or has read. The size of jobs bounds its usage.
    pub io_pool: &'a Arc<MemoryPool>,
}

/// Where a new strip may be allocated.
#[derive(Clone, Copy)]
pub enum Placement {
    /// In the cell pool. The run fails if that is full.
    RequireCellPool(Lifetime),
    /// In the cell pool if there is space, and otherwise in the I/O pool.
    PreferCellPool(Lifetime),
    /// In the I/O pool.
    Transient,
}

/// A new strip, by the pool that holds it.
pub enum BuiltStrip {
    /// The strip may be kept after the job.
    InCellPool(PackedStrip),
    /// The job must write or drop the strip.
    InIoPool(PackedStrip),
}

impl<'a> Context<'a> {
    /// Returns the storage, in order to access `strip`.
    pub fn get_storage(&self, strip: usize) -> Result<&'a dyn StripStorage, Error> {
        self.request.storage.ok_or(Error::MissingStrip(strip))
    }

    /// Allocates a strip of `height` rows from `first_tile` on, and has `fill` push its tiles.
    pub fn build_strip(
        &self,
        mut placement: Placement,
        first_tile: usize,
        height: usize,
        high_rows: &mut Vec<PackedRow>,
        fill: impl FnOnce(&mut StripBuilder<'_>) -> Result<(), Error>,
    ) -> Result<BuiltStrip, Error> {
        let low = self.allocate(compute_low_bytes(height), &mut placement)?;
        let mut builder = StripBuilder::new(first_tile, low, high_rows);
        fill(&mut builder)?;
        let strip = builder.finish(|length| self.allocate(length, &mut placement))?;
        Ok(match placement {
            Placement::Transient => BuiltStrip::InIoPool(strip),
            _ => BuiltStrip::InCellPool(strip),
        })
    }

    /// Allocates `length` bytes, and sets `placement` to `Transient` if they come from the I/O pool.
    fn allocate(&self, length: usize, placement: &mut Placement) -> Result<Allocation, Error> {
        if let Placement::RequireCellPool(lifetime) | Placement::PreferCellPool(lifetime) =
            *placement
            && let Some(allocation) = self.allocate_cells(length, lifetime)?
        {
            return Ok(allocation);
        }
        if let Placement::RequireCellPool(_) = placement {
            return Err(self.budget.make_exhausted_error());
        }
        *placement = Placement::Transient;
        self.io_pool.allocate(length)
    }

    /// Allocates from the cell pool, evicting blocks as needed. Returns `None` if none is evictable.
    fn allocate_cells(
        &self,
        length: usize,
        lifetime: Lifetime,
    ) -> Result<Option<Allocation>, Error> {
        loop {
            if let Some(allocation) = self.cell_pool.try_allocate(length, lifetime)? {
                return Ok(Some(allocation));
            }
            if !self.cache.lock().evict_block() {
                // Another thread may have evicted the last block in the meantime.
                return self.cell_pool.try_allocate(length, lifetime);
            }
        }
    }
}
