//! Stores a plan in a file: all of it for cluster workers, or the moves that exceed the memory cap.
//!
//! ```text
//! file    | release | summary | size of layer 0's moves | its moves | size of layer 1's moves | ...
//! record  | length (8 bytes) | CRC-32 (4 bytes) | postcard encoding |
//! ```

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use boxbase_formats::index::Index;
use boxbase_formats::table::Storage;
use boxbase_solver::append_only_file::AppendOnlyFile;
use boxbase_solver::plan::{LayerMoves, Plan, PlanStore, StoredMoves};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::atomic_file::AtomicFile;
use crate::error::Error;
use crate::file_system::WithPath;

/// A plan file lasts for one run, so its format may change in any release.
const RELEASE: &str = env!("CARGO_PKG_VERSION");
const RECORD_HEADER_BYTES: usize = 12;
/// Moves of a layer that take fewer bytes than this always stay in memory.
const MIN_SPILLED_BYTES: u64 = 16 << 10;

/// The remaining bytes of moves that may be held in memory.
struct MoveBudget(AtomicU64);

impl MoveBudget {
    /// Reserves `bytes`, and returns whether they fit.
    fn try_reserve(&self, bytes: u64) -> bool {
        bytes < MIN_SPILLED_BYTES
            || self
                .0
                .try_update(Relaxed, Relaxed, |remaining| remaining.checked_sub(bytes))
                .is_ok()
    }
}

/// A file of checksummed records.
struct RecordFile {
    content: AppendOnlyFile,
    /// The path for error messages. For an anonymous file, it is the path of its directory.
    path: PathBuf,
}

impl RecordFile {
    fn new(file: io::Result<File>, path: &Path) -> Result<Arc<Self>, Error> {
        Ok(Arc::new(Self {
            content: file.and_then(AppendOnlyFile::new).with_path(path)?,
            path: path.into(),
        }))
    }

    fn make_damage_error(&self) -> Error {
        Error::DamagedWorkFile(self.path.clone())
    }

    fn read_bytes(&self, offset: u64, buffer: &mut [u8]) -> Result<(), Error> {
        match Storage::read_bytes(&self.content.file, offset, buffer) {
            Err(cause) if cause.kind() == ErrorKind::UnexpectedEof => Err(self.make_damage_error()),
            result => result.with_path(&self.path),
        }
    }

    /// Advances `offset` past a record, and returns the record's length and checksum.
    fn skip_record(&self, offset: &mut u64) -> Result<(u64, [u8; 4]), Error> {
        let mut header = [0; RECORD_HEADER_BYTES];
        self.read_bytes(*offset, &mut header)?;
        let length = u64::from_le_bytes(header.as_chunks().0[0]);
        *offset = (*offset + RECORD_HEADER_BYTES as u64)
            .checked_add(length)
            .filter(|&end| end <= self.content.length())
            .ok_or_else(|| self.make_damage_error())?;
        Ok((length, header.as_chunks().0[2]))
    }

    /// Checks and decodes the record at `offset`, and advances `offset` past it.
    fn read_record<T: DeserializeOwned>(&self, offset: &mut u64) -> Result<T, Error> {
        let (length, checksum) = self.skip_record(offset)?;
        let mut bytes = vec![0; length as usize];
        self.read_bytes(*offset - length, &mut bytes)?;
        // A lost write reads as zeros, which would pass as an empty record with a CRC of zero.
        if length == 0 || crc32fast::hash(&bytes).to_le_bytes() != checksum {
            return Err(self.make_damage_error());
        }
        postcard::from_bytes(&bytes).map_err(|_| self.make_damage_error())
    }

    /// Returns a handle that loads the moves in the record at `offset`, which take `bytes` in memory.
    fn create_move_loader(self: &Arc<Self>, bytes: u64, offset: u64) -> StoredMoves {
        let file = self.clone();
        StoredMoves::OnDisk {
            bytes,
            load: Box::new(move || Ok(file.read_record(&mut { offset })?)),
        }
    }
}

fn encode_record(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut record = vec![0; RECORD_HEADER_BYTES];
    postcard::to_extend(value, &mut record).map_err(io::Error::other)?;
    let (header, content) = record.split_at_mut(RECORD_HEADER_BYTES);
    header[..8].copy_from_slice(&(content.len() as u64).to_le_bytes());
    header[8..].copy_from_slice(&crc32fast::hash(content).to_le_bytes());
    Ok(record)
}

/// The planner's storage in a build. What exceeds its limits goes to anonymous files.
pub struct SpillingStore {
    move_budget: MoveBudget,
    should_spill_classes: bool,
    move_file: Arc<RecordFile>,
    directory: PathBuf,
}

impl SpillingStore {
    pub fn new(
        directory: &Path,
        move_bytes_limit: u64,
        should_spill_classes: bool,
    ) -> Result<Self, Error> {
        Ok(Self {
            move_budget: MoveBudget(move_bytes_limit.into()),
            should_spill_classes,
            move_file: RecordFile::new(tempfile::tempfile_in(directory), directory)?,
            directory: directory.into(),
        })
    }
}

impl PlanStore for SpillingStore {
    fn create_class_file(&self) -> Result<Option<File>, boxbase_solver::Error> {
        if !self.should_spill_classes {
            return Ok(None);
        }
        let file = tempfile::tempfile_in(&self.directory).with_path(&self.directory)?;
        Ok(Some(file))
    }

    fn store_moves(&self, moves: LayerMoves) -> Result<StoredMoves, boxbase_solver::Error> {
        if self.move_budget.try_reserve(moves.bytes()) {
            return Ok(StoredMoves::new_in_memory(moves));
        }
        let range = encode_record(&moves)
            .and_then(|record| self.move_file.content.append(&record))
            .with_path(&self.directory)?;
        Ok(self
            .move_file
            .create_move_loader(moves.bytes(), range.start))
    }
}

/// Writes `plan` to `path` atomically, except for its index, which is in the table's header.
pub fn write_plan(plan: &Plan, path: &Path) -> Result<(), Error> {
    let file = AtomicFile::new(path.into())?;
    let append = |record: io::Result<Vec<u8>>| file.append(vec![record.with_path(path)?]);
    append(encode_record(&RELEASE))?;
    append(encode_record(&plan.summary))?;
    for moves in &plan.moves {
        let moves = moves.load()?;
        append(encode_record(&moves.bytes()))?;
        append(encode_record(&*moves))?;
    }
    file.commit()
}

/// Reads the output of [`write_plan`]. Moves beyond `move_bytes_limit` are loaded on demand.
pub fn read_plan(index: Index, path: &Path, move_bytes_limit: u64) -> Result<Plan, Error> {
    let file = RecordFile::new(File::open(path), path)?;
    let mut offset = 0;
    let release: String = file.read_record(&mut offset)?;
    if release != RELEASE {
        return Err(Error::ReleaseMismatch {
            coordinator: release,
            worker: RELEASE,
        });
    }
    let summary = file.read_record(&mut offset)?;

    let move_budget = MoveBudget(move_bytes_limit.into());
    let mut moves = Vec::new();
    for _ in index.layout.layers() {
        let bytes = file.read_record(&mut offset)?;
        if move_budget.try_reserve(bytes) {
            moves.push(StoredMoves::new_in_memory(file.read_record(&mut offset)?));
        } else {
            moves.push(file.create_move_loader(bytes, offset));
            file.skip_record(&mut offset)?;
        }
    }
    Ok(Plan {
        index,
        moves,
        summary,
    })
}

#[cfg(test)]
mod tests {
    use std::assert_matches;
    use std::io::{Seek, SeekFrom, Write};

    use super::*;

    #[test]
    fn a_lost_write_of_moves_is_an_error() {
        let file = RecordFile::new(tempfile::tempfile(), Path::new("moves")).unwrap();
        let record = encode_record(&LayerMoves::default()).unwrap();
        // The write loses either the whole record or only its content.
        for intact_length in [0, RECORD_HEADER_BYTES] {
            let offset = file.content.append(&record).unwrap().start;
            let moves = file.create_move_loader(0, offset);
            assert!(moves.load().is_ok());
            let mut handle = &file.content.file;
            let zeros = vec![0; record.len() - intact_length];
            let lost_offset = offset + intact_length as u64;
            handle.seek(SeekFrom::Start(lost_offset)).unwrap();
            handle.write_all(&zeros).unwrap();
            let error = moves.load().err().map(Error::from);
            assert_matches!(error, Some(Error::DamagedWorkFile(_)));
        }
    }
}
