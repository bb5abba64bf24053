//! Tests whole sweeps under caps that are lower than a build would accept.

use std::assert_matches;
use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use boxbase_formats::table::{ChecksumSeed, EncodedHeader, Fault, InMemory, StripReader, TileRun};
use boxbase_game::Position;
use parking_lot::Mutex;

use super::SweepSize;
use crate::backend::packed::PackedStrip;
use crate::backend::{
    BackendOptions, FinishedStrips, Scoring, SimdLevel, StripDecoder, StripEncoder, StripStorage,
    SweepRequest, create_backend,
};
use crate::error::Error;
use crate::plan::{InMemoryStore, Plan};
use crate::progress::Monitor;

pub const LARGE_CAP: u64 = 1 << 30;

/// A plan whose records are saved in memory, and that counts the accesses to them.
pub struct TestBuild {
    pub plan: Arc<Plan>,
    checksum_seed: ChecksumSeed,
    pub records: Vec<OnceLock<Vec<u8>>>,
    tiles_read: AtomicU64,
    spill_files_created: AtomicU64,
    /// If this is `Some`, it collects the spill files, and each read zeroes the start of them.
    files_to_corrupt: Option<Mutex<Vec<File>>>,
}

impl StripStorage for TestBuild {
    fn checksum_seed(&self) -> ChecksumSeed {
        self.checksum_seed
    }

    fn read_tiles(&self, strip: usize, tiles: Range<usize>) -> Result<TileRun, Error> {
        self.tiles_read.fetch_add(tiles.len() as u64, Relaxed);
        if let Some(files) = &self.files_to_corrupt {
            for file in files.lock().iter_mut() {
                file.seek(SeekFrom::Start(0)).unwrap();
                file.write_all(&[0; 1024]).unwrap();
            }
        }
        let record = self.records[strip]
            .get()
            .expect("a strip is read only once it is saved");
        let reader = StripReader {
            storage: &InMemory(record),
            checksum_seed: self.checksum_seed,
            number: strip,
            offset: 0,
        };
        Ok(reader.read_tiles(tiles).unwrap())
    }

    fn to_corruption_error(&self, strip: usize, fault: Fault) -> Error {
        panic!("strip {strip}: {fault}")
    }

    fn create_spill_file(&self) -> Result<File, Error> {
        self.spill_files_created.fetch_add(1, Relaxed);
        let file = tempfile::tempfile().unwrap();
        if let Some(files) = &self.files_to_corrupt {
            files.lock().push(file.try_clone().unwrap());
        }
        Ok(file)
    }
}

impl TestBuild {
    pub fn new(root: &str) -> Self {
        let root: Position = root.parse().unwrap();
        let (plan, slots) =
            Plan::for_table(root, vec![true; root.grade() + 1], &InMemoryStore).unwrap();
        let checksum_seed = EncodedHeader::new(&plan.index, &slots)
            .unwrap()
            .checksum_seed;
        Self::from_plan(Arc::new(plan), checksum_seed)
    }

    fn from_plan(plan: Arc<Plan>, checksum_seed: ChecksumSeed) -> Self {
        Self {
            records: Vec::from_fn(plan.layout().strip_count(), |_| OnceLock::new()),
            plan,
            checksum_seed,
            tiles_read: 0.into(),
            spill_files_created: 0.into(),
            files_to_corrupt: None,
        }
    }

    /// Returns a build of the same plan that has saved nothing.
    pub fn to_empty(&self) -> Self {
        Self::from_plan(self.plan.clone(), self.checksum_seed)
    }

    pub fn compute_min_cap(&self) -> u64 {
        SweepSize::measure(&self.plan, Scoring::Points, true).compute_min_cap()
    }

    pub fn create_options(&self, memory_cap: u64) -> BackendOptions {
        BackendOptions {
            plan: self.plan.clone(),
            scoring: Scoring::Points,
            simd_level: SimdLevel::default(),
            memory_cap,
            has_storage: true,
        }
    }

    /// Returns a request that computes and saves `strips`.
    pub fn create_request<'a>(&'a self, strips: &'a [Range<usize>]) -> SweepRequest<'a> {
        SweepRequest {
            strips,
            saved_grades: &self.plan.index.stored_grades,
            storage: Some(self),
            ..SweepRequest::default()
        }
    }

    pub fn save_strips(&self, finished: FinishedStrips) -> Result<(), Error> {
        assert_eq!(finished.strips.len(), finished.records.len());
        for (strip, record) in finished.strips.zip(finished.records) {
            self.records[strip].set(record).unwrap();
        }
        Ok(())
    }

    /// Computes all strips on one back end, in requests of at most `strips_per_request`.
    pub fn run_requests(self, memory_cap: u64, strips_per_request: usize) -> Result<Self, Error> {
        let strip_count = self.records.len();
        let mut backend = create_backend(self.create_options(memory_cap))?;
        for start in (0..strip_count).step_by(strips_per_request) {
            let strips = start..strip_count.min(start.saturating_add(strips_per_request));
            let mut sink = |finished| self.save_strips(finished);
            backend.run(
                self.create_request(&[strips]),
                &Monitor::silent(),
                &mut sink,
            )?;
        }
        Ok(self)
    }
}

pub fn create_pool(thread_count: usize) -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new()
        .num_threads(thread_count)
        .build()
        .unwrap()
}

#[test]
fn any_cap_gives_the_same_bytes_on_64_threads_with_few_reads_for_each_tile() {
    let pool = create_pool(64);
    // The roots have both symmetries, neither, and a penalty that makes tiles wide.
    for root in ["2x6", "4x4/0,5,22,37,11,30", "3x4@-9"] {
        let expected = pool
            .install(|| TestBuild::new(root).run_requests(LARGE_CAP, usize::MAX))
            .unwrap();
        assert_eq!(expected.tiles_read.load(Relaxed), 0);
        assert_eq!(expected.spill_files_created.load(Relaxed), 0);

        let min_cap = expected.compute_min_cap();
        let refused = expected
            .to_empty()
            .run_requests(min_cap - 1, usize::MAX)
            .err();
        assert_matches!(refused, Some(Error::Memory { needed, .. }) if needed == min_cap);
        let tile_count = expected
            .plan
            .layout()
            .count_tiles(0..expected.records.len());
        for extra_bytes in [0, 100 << 10, 500 << 10, 6 << 20] {
            let build = expected.to_empty();
            let actual = pool
                .install(|| build.run_requests(min_cap + extra_bytes, usize::MAX))
                .unwrap();
            assert!(actual.records == expected.records, "{root} {extra_bytes}");
            assert!(
                actual.tiles_read.into_inner() < 8 * tile_count,
                "{root} {extra_bytes}"
            );
            if extra_bytes == 0 {
                assert!(actual.spill_files_created.into_inner() > 0, "{root}");
            }
        }
        for cap in [min_cap, LARGE_CAP] {
            let actual = expected.to_empty().run_requests(cap, 7).unwrap();
            assert!(
                actual.records == expected.records,
                "{root} in requests of 7 strips"
            );
        }
    }
}

#[test]
fn a_lost_write_to_a_spill_file_fails_the_sweep() {
    let mut build = TestBuild::new("2x6");
    build.files_to_corrupt = Some(Mutex::default());
    let min_cap = build.compute_min_cap();
    let error = create_pool(1)
        .install(|| build.run_requests(min_cap, usize::MAX))
        .err();
    assert_matches!(error, Some(Error::CorruptSpillFile { offset: 0 }));
}

#[test]
fn plain_tiles_give_the_same_records_directly_and_through_a_packed_strip() {
    let build = TestBuild::new("3x4@-9")
        .run_requests(LARGE_CAP, usize::MAX)
        .unwrap();
    let plan = &build.plan;
    let simd_level = SimdLevel::default();
    let mut decoder = StripDecoder::new(simd_level);
    let mut encoder = StripEncoder::new(plan, simd_level, &build);
    for (strip, record) in build.records.iter().enumerate() {
        let mut tiles = Vec::new();
        decoder
            .read_strip(plan, &build, strip, |_, tile| tiles.push(*tile))
            .unwrap();
        let direct = encoder.encode_tiles(plan, strip, |index, tile| *tile = tiles[index]);
        assert_eq!(direct.ok().as_ref(), record.get());
        let packed =
            PackedStrip::from_tiles(plan, simd_level, strip, |index, tile| *tile = tiles[index]);
        let repacked = encoder.encode_packed(plan, strip, &packed.unwrap());
        assert_eq!(repacked.ok().as_ref(), record.get());
    }
}

#[test]
fn the_observer_sees_each_strip_once() {
    let build = TestBuild::new("2x5");
    let observed = Mutex::new(Vec::new());
    let strips = 0..build.records.len();
    let request = SweepRequest {
        observer: Some(&|strip, _: &PackedStrip| observed.lock().push(strip)),
        ..build.create_request(std::slice::from_ref(&strips))
    };
    let mut backend = create_backend(build.create_options(LARGE_CAP)).unwrap();
    backend
        .run(request, &Monitor::silent(), &mut |finished| {
            build.save_strips(finished)
        })
        .unwrap();
    observed.lock().sort_unstable();
    assert!(observed.into_inner().into_iter().eq(strips));
}
