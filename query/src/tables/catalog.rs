//! The cached listing of one location, which keeps unchanged tables open across refreshes.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::{Mutex, MutexGuard, RwLock};

use super::entry::TableEntry;
use super::health::Health;
use super::provider::{TableFile, TableProvider};
use crate::counters::Telemetry;
use crate::error::Unreadable;
use crate::source::SourceKind;

pub(super) type Entries = Arc<[Arc<TableEntry>]>;

#[derive(Clone)]
struct Listing {
    entries: Entries,
    /// When the location was last listed, whether or not that succeeded.
    listed_at: Instant,
}

pub(super) struct Catalog {
    pub kind: SourceKind,
    /// Records whether the location itself can be listed.
    pub health: Health,
    provider: Arc<dyn TableProvider>,
    /// `None` before the first listing. This lock is never held during I/O.
    listing: RwLock<Option<Listing>>,
    /// Held by the one thread that lists the location.
    refresh_lock: Mutex<()>,
}

impl Catalog {
    pub fn new(provider: impl TableProvider + 'static, telemetry: &Arc<Telemetry>) -> Self {
        Self {
            kind: provider.kind(),
            health: Health::new(telemetry.clone()),
            provider: Arc::new(provider),
            listing: None.into(),
            refresh_lock: Mutex::new(()),
        }
    }

    /// The tables of the location. If the listing has expired, one caller lists the location again
    /// while the others use the old listing. Only the first listing makes every caller wait.
    pub fn load_entries(&self) -> Entries {
        let listing = self.listing.read().clone();
        let guard = match listing {
            Some(listing) if !self.has_expired(&listing) => return listing.entries,
            Some(_) => self.refresh_lock.try_lock(),
            None => {
                let guard = self.refresh_lock.lock();
                // Another thread may have made the first listing while this one waited.
                self.listing.read().is_none().then_some(guard)
            }
        };
        if let Some(guard) = guard {
            // A failure is recorded in `health`, and the last listing stays in use.
            let _ = self.refresh_with(guard);
        }
        self.cached_entries()
    }

    /// The tables of the last listing, without I/O.
    pub fn cached_entries(&self) -> Entries {
        match &*self.listing.read() {
            Some(listing) => listing.entries.clone(),
            None => Entries::default(),
        }
    }

    fn has_expired(&self, listing: &Listing) -> bool {
        let lifetime = self.provider.listing_lifetime();
        let age = listing.listed_at.elapsed();
        let has_failed = || {
            let mut entries = listing.entries.iter();
            self.health.has_failed() || entries.any(|entry| entry.should_reopen())
        };
        age >= lifetime.when_healthy || age >= lifetime.after_failure && has_failed()
    }

    /// Lists the location again now.
    pub fn refresh(&self) -> Result<(), Unreadable> {
        self.refresh_with(self.refresh_lock.lock())
    }

    fn refresh_with(&self, _guard: MutexGuard<()>) -> Result<(), Unreadable> {
        let mut entries = self.cached_entries();
        let result = self.provider.list_tables().map(|files| {
            let files = files.into_iter();
            entries = files.map(|file| self.make_entry(file, &entries)).collect();
        });
        // Recorded first, so that no thread sees an empty listing without its failure.
        self.health.record_result(&result);
        let listed_at = Instant::now();
        *self.listing.write() = Some(Listing { entries, listed_at });
        result
    }

    /// Reuses the entry of `file` in `old_entries`, unless the file has changed or must be reopened.
    fn make_entry(&self, file: TableFile, old_entries: &Entries) -> Arc<TableEntry> {
        let health = match old_entries.iter().find(|entry| entry.file == file) {
            Some(entry) if entry.should_reopen() => entry.health.clone(),
            Some(entry) => return entry.clone(),
            None => Health::new(self.health.telemetry.clone()).into(),
        };
        TableEntry::new(file, self.provider.clone(), health).into()
    }
}
