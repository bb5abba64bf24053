//! Commits finished grades, so that a build can stop at any point and resume from its work files.
//!
//! The invariant is that a part is deleted only after the grade that replaces it is durable.
//! Syncs and deletions run in that order in the background, so the sweep does not wait for them.

use std::ops::Range;
use std::sync::Arc;

use boxbase_formats::table::EncodedHeader;
use boxbase_solver::plan::{Plan, Slots};

use super::appender::Appender;
use super::background_io::BackgroundIo;
use super::directory::DirectoryLock;
use super::partial_table::PartialTable;
use super::scan::FileScan;
use super::strip_store::{StripStore, WorkFile};
use crate::error::Error;
use crate::file_system::{self, WithPath};
use crate::warning::{Warning, WarningHandler};

/// A background sync of the table starts once this many bytes are unsynced, so the disk works
/// while the sweep computes and the final sync is short.
const SYNC_INTERVAL_BYTES: u64 = 16 << 20;
/// The end of a grade starts a background sync once this many bytes are unsynced.
const GRADE_END_SYNC_BYTES: u64 = 1 << 20;
/// Writes block once `disk_budget / BACKLOG_DIVISOR` bytes have been written since the background
/// jobs were last idle. This bounds the disk space that pending deletions hold.
const BACKLOG_DIVISOR: u64 = 16;
/// The minimum of that backlog limit, in bytes. It is also the limit for an uncached table.
const MIN_BACKLOG_BYTES: u64 = 32 << 20;

/// A grade with strips that remain to be computed.
pub struct PendingGrade {
    pub grade: usize,
    /// Nonempty, in ascending order.
    pub missing_strips: Vec<Range<usize>>,
}

/// The writable state of a build. Only the process that holds the directory lock has one.
pub struct Journal {
    pub store: Arc<StripStore>,
    table: PartialTable,
    /// The part that [`Self::append`] writes to, or `None` if it writes to the table.
    open_part: Option<(Arc<Appender>, Arc<WorkFile>)>,
    background_io: BackgroundIo,
    /// The length of the table, in bytes, when its latest sync was submitted.
    synced_length: u64,
    /// The bytes written since `background_io` was last seen idle.
    backlog_bytes: u64,
    /// The disk space that the work files may take, in bytes.
    disk_budget: u64,
    is_table_cached: bool,
    warnings: WarningHandler,
    /// Declared last, so it is released after all writes and background jobs have ended.
    lock: DirectoryLock,
}

impl Journal {
    /// Opens the journal of a build, and recovers every record of earlier runs that is intact.
    pub fn open(
        lock: DirectoryLock,
        plan: Plan,
        slots: Slots,
        disk_budget: u64,
        warnings: WarningHandler,
    ) -> Result<Self, Error> {
        let directory = lock.directory.clone();
        let header = EncodedHeader::new(&plan.index, &slots)?;
        drop(slots);
        lock.remove_stale_files()?;
        PartialTable::write_header(&directory.partial_table_path(), &header.bytes, &warnings)?;
        let header_length = header.bytes.len() as u64;
        let store = StripStore::new(plan, directory, header.checksum_seed, header_length);
        drop(header);

        let store = Arc::new(store);
        Ok(Self {
            table: recover_work_files(&store, &warnings)?,
            store,
            open_part: None,
            background_io: BackgroundIo::default(),
            synced_length: 0,
            backlog_bytes: 0,
            disk_budget,
            is_table_cached: true,
            warnings,
            lock,
        })
    }

    /// Discards what is known about the work files, and recovers them as [`Self::open`] does.
    pub fn rescan(&mut self) -> Result<(), Error> {
        self.flush()?;
        self.background_io.wait()?;
        self.store.remove(0..self.store.strip_count());
        self.table = recover_work_files(&self.store, &self.warnings)?;
        self.synced_length = 0;
        Ok(())
    }

    /// Evicts the table from the page cache as it is synced, which leaves the cache to the parts.
    pub fn disable_table_caching(&mut self) {
        self.is_table_cached = false;
    }

    /// Lists the grades to compute, in ascending order: each incomplete grade that is stored or
    /// that the next grade to compute reads.
    pub fn list_pending_grades(&self) -> Vec<PendingGrade> {
        let index = &self.store.plan.index;
        let mut pending_grades = Vec::new();
        let mut is_next_pending = false;
        for grade in (0..index.stored_grades.len()).rev() {
            let missing_strips = self.store.list_missing_strips(grade);
            let is_needed = is_next_pending || index.is_grade_stored(grade);
            is_next_pending = is_needed && !missing_strips.is_empty();
            if is_next_pending {
                pending_grades.push(PendingGrade {
                    grade,
                    missing_strips,
                });
            }
        }
        pending_grades.reverse();
        pending_grades
    }

    /// Prepares to append `strips`, which are of one grade. They go to the table if it stores them
    /// and does not extend past them yet, and otherwise to a new part.
    pub fn begin_strips(&mut self, strips: &Range<usize>) -> Result<(), Error> {
        self.close_part()?;
        if self.store.is_stored(strips.start) && strips.start >= self.table.next_strip() {
            return self.copy_parts_before(strips.start);
        }
        let appender = Arc::new(Appender::open(
            self.store.directory.get_part_path(strips),
            0,
        )?);
        self.open_part = Some((appender.clone(), WorkFile::from_appender(appender)));
        Ok(())
    }

    /// Appends the records of the strips from `first_strip` on, which continue the range given to
    /// [`Self::begin_strips`]. The store can read them as soon as this returns.
    pub fn append(&mut self, first_strip: usize, records: Vec<Vec<u8>>) -> Result<(), Error> {
        self.backlog_bytes += records.iter().map(Vec::len).sum::<usize>() as u64;
        if let Some((appender, file)) = &self.open_part {
            let ranges = appender.append(records)?;
            self.store.insert(file, (first_strip..).zip(ranges));
        } else {
            debug_assert_eq!(first_strip, self.table.next_strip());
            self.table.append(records)?;
        }
        self.poll_background_io(SYNC_INTERVAL_BYTES)
    }

    /// Adds a completely computed `grade` to the table if it is stored, and schedules the deletion
    /// of the parts that it makes obsolete.
    pub fn commit_grade(&mut self, grade: usize) -> Result<(), Error> {
        if let Some(missing) = self.store.list_missing_strips(grade).first() {
            return Err(Error::MissingStrip(missing.start));
        }
        let strips = self.store.plan.layout().get_strips_of_grade(grade);
        self.copy_parts_before(strips.end)?;
        self.flush()?;
        self.poll_background_io(GRADE_END_SYNC_BYTES)?;

        let directory = self.store.directory.clone();
        let parts = directory.list_parts()?;
        let obsolete_parts = self.select_obsolete_parts(grade, &parts);
        if obsolete_parts.is_empty() {
            return Ok(());
        }
        for strips in &obsolete_parts {
            if !self.store.is_stored(strips.start) {
                self.store.remove(strips.clone());
            }
        }
        let mut parts_to_sync = parts;
        parts_to_sync
            .retain(|part| strips.contains(&part.start) && !self.store.is_stored(part.start));

        self.submit_table_sync()?;
        self.background_io.submit(move || {
            for strips in parts_to_sync {
                let path = directory.get_part_path(&strips);
                file_system::sync_file(&file_system::open_for_writing(&path)?).with_path(&path)?;
            }
            file_system::sync_directory(directory.path())?;
            for strips in obsolete_parts {
                file_system::remove_file(&directory.get_part_path(&strips))?;
            }
            Ok(())
        })
    }

    /// Completes the partial table, syncs it if it is the final table, and returns the lock.
    pub fn finish(mut self) -> Result<DirectoryLock, Error> {
        self.copy_parts_before(self.store.strip_count())?;
        self.table.append_trailer()?;
        self.background_io.wait()?;
        if self.store.plan.index.depth().is_none() {
            self.table.appender.sync()?;
        }
        Ok(self.lock)
    }

    /// Selects the parts that can be deleted once `grade` is durable.
    ///
    /// An opening table stores no low grade, so a damaged checkpoint would restart its build from
    /// grade 0. The previous checkpoint is therefore retained if it fits in the disk budget.
    fn select_obsolete_parts(&self, grade: usize, parts: &[Range<usize>]) -> Vec<Range<usize>> {
        let index = &self.store.plan.index;
        let first_strip = index.layout.get_strips_of_grade(grade).start;
        let mut obsolete_parts = parts.to_vec();
        obsolete_parts.retain(|part| part.end <= first_strip);

        let previous_checkpoint = (0..grade.min(index.lowest_grade()))
            .rfind(|&lower_grade| self.store.list_missing_strips(lower_grade).is_empty());
        if let Some(checkpoint) = previous_checkpoint
            && self.estimate_disk_usage(checkpoint, grade, parts) <= self.disk_budget
        {
            obsolete_parts.retain(|part| self.store.get_grade(part.start) != checkpoint);
        }
        obsolete_parts
    }

    /// Estimates the peak bytes on disk until the next commit, if the parts of `checkpoint` stay.
    fn estimate_disk_usage(&self, checkpoint: usize, grade: usize, parts: &[Range<usize>]) -> u64 {
        let index = &self.store.plan.index;
        let count_tiles = |grade| {
            let strips = index.layout.get_strips_of_grade(grade);
            index.layout.count_tiles(strips) as f64
        };
        let checkpoint_bytes: u64 = parts
            .iter()
            .filter(|part| {
                index
                    .layout
                    .get_strips_of_grade(checkpoint)
                    .contains(&part.start)
            })
            .filter_map(|part| self.store.directory.get_part_path(part).metadata().ok())
            .map(|metadata| metadata.len())
            .sum();
        let bytes_per_tile = checkpoint_bytes as f64 / count_tiles(checkpoint);
        let largest_later_grade = (grade + 1..index.stored_grades.len())
            .map(count_tiles)
            .fold(0.0, f64::max);
        let tile_count = count_tiles(checkpoint) + count_tiles(grade) + largest_later_grade;
        self.table.length() + (tile_count * bytes_per_tile) as u64
    }

    /// Extends the table up to the strip `end`, with records from parts.
    fn copy_parts_before(&mut self, end: usize) -> Result<(), Error> {
        self.table.repair_strips_before(end)?;
        while self.table.next_strip() < end {
            let previous_length = self.table.length();
            self.table.copy_next_strip()?;
            self.backlog_bytes += self.table.length() - previous_length;
            self.poll_background_io(SYNC_INTERVAL_BYTES)?;
        }
        Ok(())
    }

    /// Returns the error of any finished background job, and starts a sync if none is running and
    /// the table has `min_unsynced_bytes` unsynced bytes. Blocks only if the backlog is at its limit.
    fn poll_background_io(&mut self, min_unsynced_bytes: u64) -> Result<(), Error> {
        let backlog_limit = match self.is_table_cached {
            true => MIN_BACKLOG_BYTES.max(self.disk_budget / BACKLOG_DIVISOR),
            false => MIN_BACKLOG_BYTES,
        };
        if !self.background_io.is_idle() && self.backlog_bytes < backlog_limit {
            return Ok(());
        }
        self.background_io.wait()?;
        self.backlog_bytes = 0;
        if self.table.length() - self.synced_length >= min_unsynced_bytes {
            self.submit_table_sync()?;
        }
        Ok(())
    }

    fn submit_table_sync(&mut self) -> Result<(), Error> {
        self.synced_length = self.table.length();
        let appender = self.table.appender.clone();
        let is_cached = self.is_table_cached;
        self.background_io.submit(move || {
            appender.sync()?;
            if !is_cached {
                appender.evict_from_page_cache();
            }
            Ok(())
        })
    }

    fn close_part(&mut self) -> Result<(), Error> {
        match self.open_part.take() {
            Some((appender, _)) => appender.flush(),
            None => Ok(()),
        }
    }

    fn flush(&mut self) -> Result<(), Error> {
        self.close_part()?;
        self.table.appender.flush()
    }
}

/// Registers the intact records of all work files. The table's records take precedence.
fn recover_work_files(
    store: &Arc<StripStore>,
    warnings: &WarningHandler,
) -> Result<PartialTable, Error> {
    for strips in store.directory.list_parts()? {
        recover_part(store, &strips, warnings)?;
    }
    PartialTable::recover(store.clone(), warnings)
}

/// Registers the intact prefix of a part and truncates the rest, which cluster workers would
/// otherwise find, since they scan only the lengths of records.
fn recover_part(
    store: &StripStore,
    strips: &Range<usize>,
    warnings: &WarningHandler,
) -> Result<(), Error> {
    let mut scan = FileScan::from_part(store, strips)?;
    let path = scan.path.clone();
    if let Some((damaged_strip, range)) = scan.find_damaged_records()?.first() {
        scan.records.retain(|(strip, _)| strip < damaged_strip);
        scan.damaged_offset = Some(range.start);
    }
    if let Some(offset) = scan.damaged_offset {
        let path = path.clone();
        warnings.emit(Warning::DamagedWorkFile { path, offset });
    }
    // A part with strips that this build does not have is from a table with another layout.
    let is_in_range = strips.end <= store.strip_count();
    let Some((_, last_range)) = scan.records.last().filter(|_| is_in_range) else {
        drop(scan);
        return file_system::remove_file(&path);
    };
    let file = file_system::open_for_writing(&path)?;
    file.set_len(last_range.end).with_path(&path)?;
    scan.register();
    Ok(())
}
