//! Holds the strips that one stage of a panel leaves for the next, in memory or in a spill file.

use std::ops::{Deref, Range};
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::budget::estimate_packed_bytes;
use super::spill::{SpillFile, SpilledStrip};
use crate::backend::cpu::context::{BuiltStrip, Context, Placement};
use crate::backend::packed::nibbles::PackedRow;
use crate::backend::packed::pool::Lifetime;
use crate::backend::packed::strip::{PackedStrip, StripBuilder, compute_low_bytes};
use crate::error::Error;

/// The output of the column pass or of a gather, for one group of lanes.
pub enum IntermediateStrip {
    InMemory(PackedStrip),
    Spilled(SpilledStrip),
}

/// The tiles of an [`IntermediateStrip`] that one job needs.
pub enum StripWindow<'a> {
    Borrowed(&'a PackedStrip),
    Loaded(PackedStrip),
}

impl Deref for StripWindow<'_> {
    type Target = PackedStrip;

    #[inline]
    fn deref(&self) -> &PackedStrip {
        match self {
            Self::Borrowed(strip) => strip,
            Self::Loaded(strip) => strip,
        }
    }
}

/// Allocates the intermediate strips of one panel.
pub struct IntermediateStore<'a> {
    context: Context<'a>,
    /// The limit on the strips in memory, in bytes.
    limit_bytes: u64,
    /// The estimated size of all strips so far, in bytes.
    requested_bytes: AtomicU64,
    spill_file: OnceLock<SpillFile>,
}

impl<'a> IntermediateStore<'a> {
    pub fn new(context: Context<'a>, limit_bytes: u64) -> Self {
        Self {
            context,
            limit_bytes,
            requested_bytes: 0.into(),
            spill_file: OnceLock::new(),
        }
    }

    pub fn has_spilled(&self) -> bool {
        self.spill_file.get().is_some()
    }

    /// Like [`Context::build_strip`]. With storage, strips past the store's limit are spilled.
    pub fn build_strip(
        &self,
        first_tile: usize,
        height: usize,
        high_rows: &mut Vec<PackedRow>,
        fill: impl FnOnce(&mut StripBuilder<'_>) -> Result<(), Error>,
    ) -> Result<IntermediateStrip, Error> {
        let context = self.context;
        let bytes = estimate_packed_bytes(
            compute_low_bytes(height),
            context.budget.size.bytes_per_cell,
        );
        let placement = if context.request.storage.is_none() {
            Placement::RequireCellPool(Lifetime::Short)
        } else if self.requested_bytes.fetch_add(bytes, Relaxed) + bytes <= self.limit_bytes {
            Placement::PreferCellPool(Lifetime::Short)
        } else {
            Placement::Transient
        };
        match context.build_strip(placement, first_tile, height, high_rows, fill)? {
            BuiltStrip::InCellPool(strip) => Ok(IntermediateStrip::InMemory(strip)),
            BuiltStrip::InIoPool(strip) => {
                let spilled = self
                    .open_spill_file()?
                    .write_strip(strip, context.io_pool)?;
                Ok(IntermediateStrip::Spilled(spilled))
            }
        }
    }

    /// Gives access to `tiles` of a strip that an earlier stage built.
    pub fn load_window<'s>(
        &self,
        strip: &'s OnceLock<IntermediateStrip>,
        tiles: Range<usize>,
    ) -> Result<StripWindow<'s>, Error> {
        match strip.get().expect("an earlier stage built the strip") {
            IntermediateStrip::InMemory(strip) => Ok(StripWindow::Borrowed(strip)),
            IntermediateStrip::Spilled(strip) => {
                let loaded =
                    self.open_spill_file()?
                        .read_tiles(strip, tiles, self.context.io_pool)?;
                Ok(StripWindow::Loaded(loaded))
            }
        }
    }

    /// Returns the panel's spill file, which is created on first use.
    fn open_spill_file(&self) -> Result<&SpillFile, Error> {
        if let Some(file) = self.spill_file.get() {
            return Ok(file);
        }
        let storage = self.context.request.storage;
        let file = storage
            .expect("strips spill only with storage")
            .create_spill_file()?;
        let file = SpillFile::new(file)?;
        Ok(self.spill_file.get_or_init(|| file))
    }
}
