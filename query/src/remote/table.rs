//! Reads a table by HTTP range requests, through a bounded cache.
//!
//! The table reader checks every piece against a checksum that depends on the table's header and on
//! the piece's position, so bytes of another file or another offset cannot pass.
//!
//! One value takes a chain of dependent reads: its class maps, then a strip offset, a page of tile
//! offsets and a tile. The chains of different values are independent and run concurrently, so an
//! answer waits for as many round trips as one value does.

use std::cell::{self, RefCell};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use boxbase_formats::index::{Cell, Index, IndexError, Lookup, PositionNotCovered};
use boxbase_formats::table::{Error, Fault, Storage, Table};
use boxbase_game::Position;
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

use super::client::{Client, MAX_CONCURRENT_REQUESTS};
use crate::error::get_file_name;

/// Opening a table fetches this many bytes from its start, which usually include its whole header.
const HEAD_BYTES: u64 = 64 << 10;
/// The bytes that a cache entry takes in addition to its range.
const ENTRY_OVERHEAD_BYTES: u64 = 128;
/// The mean size in bytes of a cached range, from which the cache sizes its tables.
const TYPICAL_RANGE_BYTES: u64 = 1 << 10;

thread_local! {
    /// While this is set, a read that is not cached fails with [`ErrorKind::WouldBlock`].
    static IS_CACHE_ONLY: cell::Cell<bool> = const { cell::Cell::new(false) };
}

/// Identifies a cached range. The reader always requests a piece with the same range.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct RangeKey {
    /// Differs for each opening of a table, so that a reopened table never sees old bytes.
    storage_id: u64,
    offset: u64,
    length: usize,
}

#[derive(Clone)]
pub(crate) struct RangeWeighter;

impl Weighter<RangeKey, Arc<[u8]>> for RangeWeighter {
    fn weight(&self, _: &RangeKey, bytes: &Arc<[u8]>) -> u64 {
        bytes.len() as u64 + ENTRY_OVERHEAD_BYTES
    }
}

pub(crate) type RangeCache = Cache<RangeKey, Arc<[u8]>, RangeWeighter>;

pub(crate) fn create_range_cache(capacity_bytes: u64) -> RangeCache {
    let entry_count = (capacity_bytes / TYPICAL_RANGE_BYTES).clamp(1, 1 << 24);
    Cache::with_weighter(entry_count as usize, capacity_bytes, RangeWeighter)
}

/// What the tables of one URL share.
pub(super) struct Server {
    pub client: Client,
    cache: Arc<RangeCache>,
    /// The threads that wait for responses. They start when they are first needed.
    request_pool: OnceLock<Result<ThreadPool, ThreadPoolBuildError>>,
}

impl Server {
    pub fn new(client: Client, cache: Arc<RangeCache>) -> Self {
        Self {
            client,
            cache,
            request_pool: OnceLock::new(),
        }
    }

    fn get_request_pool(&self) -> Result<&ThreadPool, &ThreadPoolBuildError> {
        let pool = self.request_pool.get_or_init(|| {
            ThreadPoolBuilder::new()
                .num_threads(MAX_CONCURRENT_REQUESTS)
                .thread_name(|index| format!("boxbase-http-{index}"))
                .build()
        });
        pool.as_ref()
    }
}

/// The bytes of one remote file.
struct RemoteStorage {
    server: Arc<Server>,
    id: u64,
    name: String,
    size: u64,
    /// The first [`HEAD_BYTES`] of the file.
    head: Vec<u8>,
}

impl RemoteStorage {
    fn new(server: Arc<Server>, name: String, size: u64) -> Result<Self, Fault> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        if size == 0 {
            return Err(Fault::Truncated);
        }
        let head_range = 0..size.min(HEAD_BYTES);
        Ok(Self {
            head: server.client.fetch_range(&name, head_range, size)?,
            id: NEXT_ID.fetch_add(1, Relaxed),
            server,
            name,
            size,
        })
    }

    /// The cached range, or else a fetched one. Threads that need the same range share one request.
    fn load_range(&self, offset: u64, length: usize) -> io::Result<Arc<[u8]>> {
        let Server { client, cache, .. } = &*self.server;
        let key = RangeKey {
            storage_id: self.id,
            offset,
            length,
        };
        if let Some(bytes) = cache.get(&key) {
            client.telemetry.remote_cache_hits.add(1);
            return Ok(bytes);
        }
        if IS_CACHE_ONLY.get() {
            return Err(ErrorKind::WouldBlock.into());
        }
        cache.get_or_insert_with(&key, || {
            client.telemetry.remote_cache_misses.add(1);
            let bytes = client.fetch_range(&self.name, offset..offset + length as u64, self.size);
            bytes.map(Arc::from).map_err(io::Error::other)
        })
    }
}

impl Storage for RemoteStorage {
    fn read_bytes(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let end = offset.saturating_add(buffer.len() as u64);
        if end > self.size {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        if end <= self.head.len() as u64 {
            buffer.copy_from_slice(&self.head[offset as usize..end as usize]);
        } else if !buffer.is_empty() {
            buffer.copy_from_slice(&self.load_range(offset, buffer.len())?);
        }
        Ok(())
    }
}

/// A table on a server, whose independent reads are issued concurrently.
pub(crate) struct RemoteTable {
    pub table: Table,
    server: Arc<Server>,
}

impl RemoteTable {
    /// Reads the header of the table at `url`, whose size the manifest gives as `size`.
    pub(super) fn open(server: Arc<Server>, url: &Path, size: u64) -> Result<Self, Error> {
        let storage = RemoteStorage::new(server.clone(), get_file_name(url), size);
        let storage = storage.map_err(|fault| Error::Unreadable {
            path: url.into(),
            fault,
        })?;
        let table = Table::from_storage(url, Box::new(storage), size)?;
        Ok(Self { table, server })
    }

    /// Calls `read` for each item: on this thread if all its bytes are cached, and otherwise
    /// concurrently on the request pool.
    fn read_concurrently<I: Sync, T: Send>(
        &self,
        items: &[I],
        read: impl Fn(&I) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        if let [item] = items {
            return Ok(vec![read(item)?]);
        }
        IS_CACHE_ONLY.set(true);
        let mut results: Vec<_> = items.iter().map(&read).collect();
        IS_CACHE_ONLY.set(false);
        if results.iter().any(is_cache_miss) {
            let pool = self.server.get_request_pool();
            let pool = pool.map_err(|error| Error::Unreadable {
                path: self.table.path().into(),
                fault: io::Error::other(format!("cannot start request threads: {error}")).into(),
            })?;
            pool.in_place_scope(|scope| {
                for (item, result) in items.iter().zip(&mut results) {
                    if is_cache_miss(result) {
                        scope.spawn(|_| *result = read(item));
                    }
                }
            });
        }
        results.into_iter().collect()
    }
}

fn is_cache_miss<T>(result: &Result<T, Error>) -> bool {
    matches!(
        result,
        Err(Error::Unreadable { fault: Fault::Io { kind, .. }, .. }) if *kind == ErrorKind::WouldBlock
    )
}

impl Lookup for RemoteTable {
    type Error = Error;

    fn index(&self) -> &Index {
        self.table.index()
    }

    fn prefetch_slots(&self, positions: &[Position]) -> Result<(), Error> {
        let index = self.index();
        let states = RefCell::new(Vec::new());
        let record_state = |half, rank| {
            states.borrow_mut().push((half, rank));
            Ok::<_, PositionNotCovered>(0)
        };
        for position in positions {
            let quiet = position.peel().quiet;
            if index.is_grade_stored(quiet.grade()) {
                // Only the requested states matter: the cell that slot 0 gives is meaningless.
                let _ = index.locate_cell(&quiet, record_state)?;
            }
        }
        let mut states = states.into_inner();
        states.sort_unstable();
        states.dedup();
        self.read_concurrently(&states, |&(half, rank)| self.table.read_slot(half, rank))?;
        Ok(())
    }

    fn read_slot(&self, half: usize, rank: usize) -> Result<usize, Error> {
        self.table.read_slot(half, rank)
    }

    fn read_cells(&self, cells: impl Iterator<Item = Cell>) -> Result<Vec<u8>, Error> {
        let cells: Vec<_> = cells.collect();
        let tiles: Vec<_> = cells
            .chunk_by(|left, right| left.tile == right.tile)
            .collect();
        let read_tile = |cells: &&[Cell]| self.table.read_cells(cells.iter().copied());
        Ok(self.read_concurrently(&tiles, read_tile)?.concat())
    }

    fn make_index_error(&self, cause: IndexError) -> Error {
        self.table.make_index_error(cause)
    }
}
