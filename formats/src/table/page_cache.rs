//! Caches pages of tile offsets, so that most probes of a whole table take one read.

use std::array;
use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;

use super::error::Fault;
use super::strip::{OffsetPage, StripReader};

/// The number of independently locked shards, which keeps lock contention low.
const SHARD_COUNT: usize = 64;
/// A shard is cleared when it has this many pages. All pages of 4x4 fit, in under 6 MiB.
const MAX_PAGES_PER_SHARD: usize = 896;

/// Verified pages of tile offsets, keyed by strip index and page index.
pub(super) struct PageCache([Mutex<HashMap<(usize, usize), OffsetPage>>; SHARD_COUNT]);

impl PageCache {
    pub fn new() -> Self {
        Self(array::from_fn(|_| Mutex::default()))
    }

    /// Returns the page of `strip` that lists `tile`, and reads it on a cache miss.
    pub fn get_page(&self, strip: &StripReader<'_>, tile: usize) -> Result<OffsetPage, Fault> {
        let page_index = OffsetPage::get_page_index(tile);
        let key = (strip.number, page_index);
        let shard = &self.0[strip.number.wrapping_add(page_index) % SHARD_COUNT];
        let lock_shard = || shard.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&page) = lock_shard().get(&key) {
            return Ok(page);
        }
        let page = strip.read_page(page_index)?;
        let mut pages = lock_shard();
        if pages.len() == MAX_PAGES_PER_SHARD {
            pages.clear();
        }
        pages.insert(key, page);
        Ok(page)
    }
}
