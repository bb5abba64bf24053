//! The process of a cluster build that computes tasks into parts.

use std::iter;
use std::ops::Range;

use boxbase_formats::index::Layout;
use boxbase_solver::Monitor;
use boxbase_solver::backend::{Backend, SweepRequest};
use rayon::ThreadPool;

use crate::build::{Build, create_build_backend};
use crate::error::{Error, OptionError};
use crate::work::{AtomicFile, FileScan, StripStore};

/// A worker of a cluster build. It loads the plan once and caches blocks between tasks, so reuse
/// it until a task fails.
pub struct Worker {
    pool: ThreadPool,
    backend: Box<dyn Backend>,
    store: StripStore,
}

impl Worker {
    /// Joins the [`Coordinator`](crate::Coordinator) whose build has the same root, depth and
    /// directory as `build`. The thread count and the memory cap of `build` apply to this worker.
    ///
    /// # Errors
    /// Fails if the memory cap is too low, or the plan is missing, damaged or from another release.
    pub fn new(build: &Build) -> Result<Self, Error> {
        let needed = build.cost().least_worker_memory;
        let available = build.usable_memory();
        if needed > available {
            return Err(Error::Memory { needed, available });
        }
        let options = build.options();
        let pool = options.create_thread_pool()?;
        let store = StripStore::load(build.work_directory(), build.move_bytes_limit())?;
        let backend =
            pool.install(|| create_build_backend(&store.plan, options.vectors, available))?;
        Ok(Self {
            pool,
            backend,
            store,
        })
    }

    /// Computes a task's `strips` into a part, which appears only once it is complete and synced.
    /// Returns the part's BLAKE3 digest in hexadecimal. Running a task again is harmless.
    ///
    /// # Errors
    /// Fails if a strip that the task reads is missing or damaged, or the disk is full.
    pub fn run(&mut self, strips: Range<usize>) -> Result<String, Error> {
        let Self {
            pool,
            backend,
            store,
        } = self;
        let layout = store.plan.layout();
        if strips.end > store.strip_count() || layout.split_into_waves(strips.clone()).len() != 1 {
            return Err(OptionError::UnknownTask(strips).into());
        }
        let parts = store.directory.list_parts()?;
        let upcoming_blocks = list_upcoming_blocks(layout, &strips, &parts);
        register_sources(store, &strips, &parts)?;

        let part = AtomicFile::new(store.directory.get_part_path(&strips))?;
        let mut hasher = blake3::Hasher::new();
        let request = SweepRequest {
            strips: &[strips],
            upcoming_blocks: &upcoming_blocks,
            saved_grades: &vec![true; store.plan.index.stored_grades.len()],
            storage: Some(store),
            ..SweepRequest::default()
        };
        pool.install(|| {
            backend.run(request, &Monitor::silent(), &mut |finished| {
                for record in &finished.records {
                    hasher.update(record);
                }
                Ok(part.append(finished.records)?)
            })
        })?;
        part.commit()?;
        Ok(hasher.finalize().to_string())
    }
}

/// Lists the blocks that this worker may be given after the task `strips`. Tasks arrive in any
/// order, so these are all blocks within one grade of the task that have strips in no part yet.
fn list_upcoming_blocks(
    layout: &Layout,
    strips: &Range<usize>,
    parts: &[Range<usize>],
) -> Vec<usize> {
    let grade = layout.find_block(strips.start).grade;
    let start = layout.get_strips_of_grade(grade.saturating_sub(1)).start;
    let end = layout.get_strips_of_grade(grade + 1).end;
    let mut assigned_ranges: Vec<_> = parts
        .iter()
        .filter(|part| (start..end).contains(&part.start))
        .chain([strips])
        .cloned()
        .collect();
    assigned_ranges.sort_unstable_by_key(|range| range.start);

    let mut blocks = Vec::new();
    let mut gap_start = start;
    for range in assigned_ranges.into_iter().chain(iter::once(end..end)) {
        blocks.extend(layout.find_block_range(gap_start..range.start));
        gap_start = gap_start.max(range.end);
    }
    blocks
}

/// Registers the strips that the task `strips` reads, and closes the files of earlier tasks.
fn register_sources(
    store: &StripStore,
    strips: &Range<usize>,
    parts: &[Range<usize>],
) -> Result<(), Error> {
    let blocks = store.plan.layout().blocks();
    let source_blocks = store.plan.list_source_blocks(strips.clone());
    let sources: Vec<_> = source_blocks
        .into_iter()
        .map(|block| blocks[block].strips.clone())
        .collect();

    store.remove(0..store.strip_count());
    for part in parts {
        let next_source = sources.get(sources.partition_point(|source| source.end <= part.start));
        if next_source.is_some_and(|source| source.start < part.end) {
            FileScan::from_part(store, part)?.register();
        }
    }
    if sources
        .into_iter()
        .flatten()
        .any(|strip| !store.contains(strip))
    {
        // A part takes precedence, since it may replace a damaged record of the table.
        let mut scan = FileScan::from_partial_table(store)?;
        scan.records.retain(|&(strip, _)| !store.contains(strip));
        scan.register();
    }
    Ok(())
}
