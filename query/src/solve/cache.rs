//! The memory that solves on demand share: an LRU cache of finished solves, and the reservations of
//! running ones.

use std::collections::VecDeque;
use std::time::Duration;

use boxbase_game::Position;
use parking_lot::{Condvar, Mutex};

use crate::source::Source;

/// A lookup scans the cached solves linearly, so their number is small.
const MAX_CACHED_SOLVES: usize = 64;
/// The most bytes that cached solves hold, however large the budget is.
const MAX_CACHED_BYTES: u64 = 4 << 30;
/// A thread that waits for another thread's solve polls for cancellation this often.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Default)]
pub(crate) struct SolveCache {
    state: Mutex<CacheState>,
    /// Notified when a [`RootLock`] or a [`Reservation`] is dropped.
    released: Condvar,
}

#[derive(Default)]
struct CacheState {
    /// The most recently used solve comes first.
    entries: VecDeque<CacheEntry>,
    /// The canonical roots that a thread is solving, or is about to solve.
    locked_roots: Vec<Position>,
    /// The bytes that running solves may allocate.
    reserved_bytes: u64,
}

struct CacheEntry {
    solve: Source,
    bytes: u64,
}

impl CacheState {
    /// Evicts the least recently used solves until the rest fit in `max_bytes`.
    fn evict_to(&mut self, max_bytes: u64) {
        let mut total_bytes = 0;
        self.entries.retain(|entry| {
            total_bytes += entry.bytes;
            total_bytes <= max_bytes
        });
    }

    fn reserve(&mut self, bytes: u64, limit: u64) {
        self.reserved_bytes += bytes;
        self.evict_to(limit.saturating_sub(self.reserved_bytes));
    }
}

impl SolveCache {
    pub fn cached_bytes(&self) -> u64 {
        let state = self.state.lock();
        state.entries.iter().map(|entry| entry.bytes).sum()
    }

    pub fn reserved_bytes(&self) -> u64 {
        self.state.lock().reserved_bytes
    }

    /// The most recently used solve that `accept` accepts.
    pub fn find(&self, accept: impl Fn(&Source) -> bool) -> Option<Source> {
        let entries = &mut self.state.lock().entries;
        let index = entries.iter().position(|entry| accept(&entry.solve))?;
        let entry = entries.remove(index)?;
        let solve = entry.solve.clone();
        entries.push_front(entry);
        Some(solve)
    }

    /// Marks `root` as being solved by the caller, unless another thread is solving it or an image of it.
    pub fn try_lock_root(&self, root: &Position) -> Option<RootLock<'_>> {
        let root = root.canonical();
        let mut state = self.state.lock();
        if state.locked_roots.contains(&root) {
            return None;
        }
        state.locked_roots.push(root);
        Some(RootLock { cache: self, root })
    }

    /// Reserves `bytes` if the running solves leave that much of `limit`, or if none is running. Cached
    /// solves are evicted to stay within `limit`.
    pub fn try_reserve(&self, bytes: u64, limit: u64) -> Option<Reservation<'_>> {
        let mut state = self.state.lock();
        if state.reserved_bytes > 0 && state.reserved_bytes + bytes > limit {
            return None;
        }
        state.reserve(bytes, limit);
        Some(Reservation { cache: self, bytes })
    }

    /// Reserves `bytes` even if the running solves then exceed `limit`.
    pub fn reserve(&self, bytes: u64, limit: u64) -> Reservation<'_> {
        self.state.lock().reserve(bytes, limit);
        Reservation { cache: self, bytes }
    }

    /// Blocks until a root or a reservation is released, for at most [`POLL_INTERVAL`].
    pub fn wait_for_release(&self) {
        let mut state = self.state.lock();
        self.released.wait_for(&mut state, POLL_INTERVAL);
    }
}

/// Held while a thread solves a root, so that other threads wait for its result.
pub(crate) struct RootLock<'a> {
    cache: &'a SolveCache,
    root: Position,
}

impl Drop for RootLock<'_> {
    fn drop(&mut self) {
        let locked_roots = &mut self.cache.state.lock().locked_roots;
        locked_roots.retain(|root| *root != self.root);
        self.cache.released.notify_all();
    }
}

/// The memory of one running solve.
pub(crate) struct Reservation<'a> {
    cache: &'a SolveCache,
    bytes: u64,
}

impl Reservation<'_> {
    /// Caches the finished `solve`, and evicts the solves that it covers.
    pub fn commit(self, solve: Source) {
        let bytes = solve.bytes();
        let mut state = self.cache.state.lock();
        let is_covered = |entry: &CacheEntry| solve.covers_all_below(&entry.solve.index().root);
        state.entries.retain(|entry| !is_covered(entry));
        state.entries.truncate(MAX_CACHED_SOLVES - 1);
        state.evict_to(MAX_CACHED_BYTES.saturating_sub(bytes));
        state.entries.push_front(CacheEntry { solve, bytes });
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.cache.state.lock().reserved_bytes -= self.bytes;
        self.cache.released.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use boxbase_solver::Solution;

    use super::*;

    fn parse_position(text: &str) -> Position {
        text.parse().unwrap()
    }

    /// Solves and caches a position, and returns the size of the solve in bytes.
    fn insert_solve(cache: &SolveCache, text: &str) -> u64 {
        let solve = Source::from(Solution::new(&parse_position(text)).unwrap());
        let bytes = solve.bytes();
        cache.reserve(bytes, u64::MAX).commit(solve);
        bytes
    }

    fn covers(cache: &SolveCache, text: &str) -> bool {
        let position = parse_position(text);
        cache.find(|solve| solve.covers(&position)).is_some()
    }

    #[test]
    fn a_solve_evicts_the_solves_that_it_covers() {
        let cache = SolveCache::default();
        for text in ["2x2/0", "1x3", "2x2"] {
            insert_solve(&cache, text);
        }
        assert_eq!(cache.state.lock().entries.len(), 2);
        assert!(covers(&cache, "2x2/4"));
        assert!(covers(&cache, "3x1"));
        assert!(!covers(&cache, "2x2@-1"));
    }

    #[test]
    fn a_reservation_evicts_the_least_recently_used_solve() {
        let cache = SolveCache::default();
        let bytes = insert_solve(&cache, "2x2");
        insert_solve(&cache, "1x3");
        assert!(covers(&cache, "2x2"));
        drop(cache.reserve(1000, 1000 + bytes));
        assert!(covers(&cache, "2x2"));
        assert!(!covers(&cache, "1x3"));
        assert_eq!(cache.cached_bytes(), bytes);
    }

    #[test]
    fn the_number_of_cached_solves_is_bounded() {
        let cache = SolveCache::default();
        for penalty in 0..=MAX_CACHED_SOLVES {
            insert_solve(&cache, &format!("1x1@-{penalty}"));
        }
        assert!(!covers(&cache, "1x1"));
        assert!(covers(&cache, "1x1@-1"));
    }

    #[test]
    fn running_solves_share_the_limit() {
        let cache = SolveCache::default();
        let reservation = cache.try_reserve(60, 100).unwrap();
        assert!(cache.try_reserve(41, 100).is_none());
        assert!(cache.try_reserve(40, 100).is_some());
        drop(reservation);
        assert!(cache.try_reserve(100, 100).is_some());
    }

    #[test]
    fn one_thread_at_a_time_locks_a_root_or_its_images() {
        let cache = SolveCache::default();
        let lock = cache.try_lock_root(&parse_position("2x3/0")).unwrap();
        assert!(cache.try_lock_root(&parse_position("2x3/2")).is_none());
        assert!(cache.try_lock_root(&parse_position("2x3/1")).is_some());
        drop(lock);
        assert!(cache.try_lock_root(&parse_position("2x3/2")).is_some());
    }
}
