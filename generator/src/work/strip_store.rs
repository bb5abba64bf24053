//! Maps each finished strip to its record in a work file, and reads records for the sweep.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use boxbase_formats::table::{ChecksumSeed, Fault, InMemory, Storage, StripReader, TileRun};
use boxbase_solver::backend::StripStorage;
use boxbase_solver::plan::Plan;
use parking_lot::RwLock;

use super::appender::Appender;
use super::directory::WorkDirectory;
use super::plan_file;
use crate::error::Error;
use crate::file_system::WithPath;

/// A file of strip records. It is opened when it is first read, because a cluster has more parts
/// than a process may have open files.
pub struct WorkFile {
    path: PathBuf,
    handle: OnceLock<File>,
    /// The writer of the file, if that is this process.
    appender: Option<Arc<Appender>>,
}

impl WorkFile {
    pub fn from_path(path: PathBuf) -> Arc<Self> {
        Arc::new(Self {
            path,
            handle: OnceLock::new(),
            appender: None,
        })
    }

    pub fn from_appender(appender: Arc<Appender>) -> Arc<Self> {
        Arc::new(Self {
            path: appender.path().into(),
            handle: OnceLock::new(),
            appender: Some(appender),
        })
    }
}

/// Converts a fault in the work file at `path` to an error.
pub fn convert_fault(path: &Path, fault: Fault) -> Error {
    match fault {
        Fault::Io { kind, message } => Error::File {
            path: path.into(),
            cause: io::Error::new(kind, message),
        },
        _ => Error::DamagedWorkFile(path.into()),
    }
}

/// The file and the byte range of a strip's record.
#[derive(Clone)]
struct RecordLocation {
    file: Arc<WorkFile>,
    range: Range<u64>,
}

impl RecordLocation {
    /// Returns a handle through which the whole record can be read.
    fn open(&self) -> Result<&File, Error> {
        let file = &*self.file;
        if let Some(appender) = &file.appender {
            appender.flush_until(self.range.end)?;
        }
        if let Some(handle) = file.handle.get() {
            return Ok(handle);
        }
        let handle = File::open(&file.path).with_path(&file.path)?;
        Ok(file.handle.get_or_init(|| handle))
    }
}

/// A build's plan, and the location of each strip that is known to be finished.
pub struct StripStore {
    pub plan: Arc<Plan>,
    pub directory: WorkDirectory,
    pub checksum_seed: ChecksumSeed,
    /// The length of the partial table's header with its class maps, in bytes.
    pub header_length: u64,
    /// Indexed by strip number.
    locations: RwLock<Vec<Option<RecordLocation>>>,
}

impl StripStore {
    pub fn new(
        plan: Plan,
        directory: WorkDirectory,
        checksum_seed: ChecksumSeed,
        header_length: u64,
    ) -> Self {
        Self {
            locations: RwLock::new(vec![None; plan.layout().strip_count()]),
            plan: Arc::new(plan),
            directory,
            checksum_seed,
            header_length,
        }
    }

    /// Loads the plan that a coordinator wrote to `directory`, with at most `move_bytes_limit`
    /// bytes of its moves in memory.
    pub fn load(directory: WorkDirectory, move_bytes_limit: u64) -> Result<Self, Error> {
        let header = directory
            .read_header()
            .map_err(|fault| convert_fault(&directory.partial_table_path(), fault))?;
        let header_length = header.encoded_length();
        let plan = plan_file::read_plan(header.index, &directory.plan_path(), move_bytes_limit)?;
        Ok(Self::new(
            plan,
            directory,
            header.checksum_seed,
            header_length,
        ))
    }

    pub fn strip_count(&self) -> usize {
        self.plan.layout().strip_count()
    }

    pub fn get_grade(&self, strip: usize) -> usize {
        self.plan.layout().find_block(strip).grade
    }

    /// Whether the table stores the grade of `strip`.
    pub fn is_stored(&self, strip: usize) -> bool {
        self.plan.index.is_grade_stored(self.get_grade(strip))
    }

    pub fn count_tiles(&self, strip: usize) -> usize {
        let layout = self.plan.layout();
        layout.count_tiles_in_strip(layout.find_block(strip), strip)
    }

    pub fn contains(&self, strip: usize) -> bool {
        self.locations.read()[strip].is_some()
    }

    /// Registers records of `file`, given as pairs of strip number and byte range.
    pub fn insert(
        &self,
        file: &Arc<WorkFile>,
        records: impl IntoIterator<Item = (usize, Range<u64>)>,
    ) {
        let mut locations = self.locations.write();
        for (strip, range) in records {
            let file = file.clone();
            locations[strip] = Some(RecordLocation { file, range });
        }
    }

    /// Unregisters `strips`, which closes each file that has no registered strip left.
    pub fn remove(&self, strips: Range<usize>) {
        self.locations.write()[strips].fill(None);
    }

    /// Lists the maximal ranges of unregistered strips in `grade`.
    pub fn list_missing_strips(&self, grade: usize) -> Vec<Range<usize>> {
        let locations = self.locations.read();
        let strips = self.plan.layout().get_strips_of_grade(grade);
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for strip in strips.filter(|&strip| locations[strip].is_none()) {
            match ranges.last_mut() {
                Some(range) if range.end == strip => range.end += 1,
                _ => ranges.push(strip..strip + 1),
            }
        }
        ranges
    }

    /// Reads the whole record of `strip`, and checks its checksums.
    pub fn read_record(&self, strip: usize) -> Result<Vec<u8>, Error> {
        let location = self.get_location(strip)?;
        self.read_record_at(location.open()?, strip, location.range.clone())
            .map_err(|fault| convert_fault(&location.file.path, fault))
    }

    /// Reads the record of `strip` from the byte `range` of `file`, and checks its checksums.
    pub(super) fn read_record_at(
        &self,
        file: &File,
        strip: usize,
        range: Range<u64>,
    ) -> Result<Vec<u8>, Fault> {
        let mut record = vec![0; (range.end - range.start) as usize];
        file.read_bytes(range.start, &mut record)?;
        self.create_reader(&InMemory(&record), strip, 0)
            .check(self.count_tiles(strip))?;
        Ok(record)
    }

    /// Creates a reader for the record of `strip`, which starts at `offset` in `storage`.
    pub(super) fn create_reader<'a>(
        &self,
        storage: &'a dyn Storage,
        strip: usize,
        offset: u64,
    ) -> StripReader<'a> {
        StripReader {
            storage,
            checksum_seed: self.checksum_seed,
            number: strip,
            offset,
        }
    }

    fn get_location(&self, strip: usize) -> Result<RecordLocation, Error> {
        let location = self.locations.read()[strip].clone();
        location.ok_or(Error::MissingStrip(strip))
    }
}

impl StripStorage for StripStore {
    fn checksum_seed(&self) -> ChecksumSeed {
        self.checksum_seed
    }

    fn read_tiles(
        &self,
        strip: usize,
        tiles: Range<usize>,
    ) -> Result<TileRun, boxbase_solver::Error> {
        let location = self.get_location(strip)?;
        self.create_reader(location.open()?, strip, location.range.start)
            .read_tiles(tiles)
            .map_err(|fault| convert_fault(&location.file.path, fault).into())
    }

    fn to_corruption_error(&self, strip: usize, fault: Fault) -> boxbase_solver::Error {
        match self.get_location(strip) {
            Ok(location) => convert_fault(&location.file.path, fault).into(),
            Err(error) => error.into(),
        }
    }

    fn create_spill_file(&self) -> Result<File, boxbase_solver::Error> {
        let directory = self.directory.path();
        Ok(tempfile::tempfile_in(directory).with_path(directory)?)
    }
}
