//! Saves the rows of an unfinished sample, so that an interrupted run can resume.
//!
//! The file `OUTPUT.partial` holds [`MAGIC`] and then records, each a little-endian length, a CRC-32 and a payload.
//! The first record identifies the sample, and each later one holds a batch. Reading stops at the first damaged
//! record, so the file needs no sync.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use boxbase_game::{Line, Player, Position, Standing, Value};
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::label::LabelledPosition;

const MAGIC: &[u8] = b"Boxbase sample checkpoint\n";
/// Size of a record's length and checksum, in bytes.
const RECORD_HEADER_BYTES: usize = 8;

#[derive(Serialize, Deserialize)]
struct StoredBatch {
    /// The index at which the generated sequence continues after this batch.
    next_index: usize,
    /// The root of every row.
    root: Option<Position>,
    rows: Vec<StoredRow>,
}

/// A labelled position. Its moves determine its open lines.
#[derive(Serialize, Deserialize)]
struct StoredRow {
    value: i16,
    moves: Vec<(u16, i16)>,
    /// The score, and whether `A` is to move.
    standing: Option<([u16; 2], bool)>,
}

impl StoredRow {
    fn new(labels: &LabelledPosition) -> Self {
        Self {
            value: labels.value.0,
            moves: labels
                .moves
                .iter()
                .map(|(line, value)| (line.0, value.0))
                .collect(),
            standing: labels
                .standing
                .map(|standing| (standing.score, standing.mover == Player::A)),
        }
    }

    fn to_labels(&self, ancestor: &Position, root: Option<Position>) -> LabelledPosition {
        let moves = self
            .moves
            .iter()
            .map(|&(line, value)| (Line(line), Value(value)));
        LabelledPosition {
            position: ancestor.restrict_to(&moves.clone().map(|(line, _)| line).collect()),
            standing: self.standing.map(|(score, is_a_to_move)| Standing {
                score,
                mover: if is_a_to_move { Player::A } else { Player::B },
            }),
            value: Value(self.value),
            moves: moves.collect(),
            root,
        }
    }
}

pub(super) struct Checkpoint {
    path: PathBuf,
    /// Describes the options that determine the rows.
    identity: String,
    /// The locked file. It is created at the first write, so that a short run leaves nothing behind.
    file: Option<File>,
    /// The length of the part of the file that belongs to this sample and is intact.
    valid_length: u64,
    /// Records that are not written yet.
    buffer: Vec<u8>,
    write_interval: Duration,
    last_write: Instant,
}

impl Checkpoint {
    /// Opens and locks the checkpoint of `output_path`, if it has one.
    pub fn open(
        output_path: &Path,
        identity: String,
        write_interval: Duration,
    ) -> Result<Self, Error> {
        let path = output_path.with_added_extension("partial");
        let file = match File::options().read(true).write(true).open(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            file => Some(lock_file(file?, &path)?),
        };
        if let Some(file) = &file {
            let mut prefix = Vec::new();
            file.take(MAGIC.len() as u64).read_to_end(&mut prefix)?;
            // A crash of the system can leave a file of zeros.
            if !MAGIC.starts_with(&prefix) && prefix.iter().any(|&byte| byte != 0) {
                return Err(Error::ForeignCheckpoint(path));
            }
        }
        Ok(Self {
            path,
            identity,
            file,
            valid_length: 0,
            buffer: Vec::new(),
            write_interval,
            last_write: Instant::now(),
        })
    }

    /// Passes each saved batch and the index after it to `consume`. `ancestor` is the sampler's root. A checkpoint of
    /// another sample has no batches, and is replaced at the first write.
    pub fn replay(
        &mut self,
        ancestor: &Position,
        mut consume: impl FnMut(Vec<LabelledPosition>, usize) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Some(file) = &self.file else {
            return Ok(());
        };
        let mut reader = BufReader::new(file);
        if read_record(&mut reader)?.as_deref() != Some(self.identity.as_bytes()) {
            return Ok(());
        }
        loop {
            self.valid_length = reader.stream_position()?;
            let payload = read_record(&mut reader)?.unwrap_or_default();
            let Ok(batch) = postcard::from_bytes::<StoredBatch>(&payload) else {
                return Ok(());
            };
            let rows = batch
                .rows
                .iter()
                .map(|row| row.to_labels(ancestor, batch.root));
            consume(rows.collect(), batch.next_index)?;
        }
    }

    /// Adds a batch, and writes the buffered ones if the interval has passed.
    pub fn append(&mut self, rows: &[LabelledPosition], next_index: usize) -> Result<(), Error> {
        if self.valid_length == 0 && self.buffer.is_empty() {
            self.buffer.extend(MAGIC);
            encode_record(self.identity.as_bytes(), &mut self.buffer);
        }
        let batch = StoredBatch {
            next_index,
            root: rows.first().and_then(|row| row.root),
            rows: rows.iter().map(StoredRow::new).collect(),
        };
        encode_record(
            &postcard::to_vec(&batch).map_err(io::Error::other)?,
            &mut self.buffer,
        );
        if self.last_write.elapsed() < self.write_interval {
            return Ok(());
        }

        let file = match &mut self.file {
            Some(file) => file,
            None => {
                let file = File::options()
                    .write(true)
                    .create(true)
                    .truncate(false)
                    .open(&self.path)?;
                self.file.insert(lock_file(file, &self.path)?)
            }
        };
        file.set_len(self.valid_length)?;
        file.seek(SeekFrom::Start(self.valid_length))?;
        file.write_all(&self.buffer)?;
        self.valid_length += self.buffer.len() as u64;
        self.buffer.clear();
        self.last_write = Instant::now();
        Ok(())
    }

    /// Deletes the file, once the sample is complete.
    pub fn remove(self) -> io::Result<()> {
        match self.file {
            Some(_) => fs::remove_file(&self.path),
            None => Ok(()),
        }
    }
}

/// Locks `file` for this process. A file system that has no locks is used without one.
fn lock_file(file: File, path: &Path) -> Result<File, Error> {
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Err(Error::CheckpointLocked(path.into())),
        _ => Ok(file),
    }
}

fn encode_record(payload: &[u8], buffer: &mut Vec<u8>) {
    buffer.extend((payload.len() as u32).to_le_bytes());
    buffer.extend(crc32fast::hash(payload).to_le_bytes());
    buffer.extend(payload);
}

/// Returns the next payload, or `None` at the end of the file or at a damaged record.
fn read_record(reader: &mut impl Read) -> io::Result<Option<Vec<u8>>> {
    let mut header = Vec::new();
    reader
        .take(RECORD_HEADER_BYTES as u64)
        .read_to_end(&mut header)?;
    let &[length, checksum] = header.as_chunks().0 else {
        return Ok(None);
    };
    let mut payload = Vec::new();
    reader
        .take(u32::from_le_bytes(length).into())
        .read_to_end(&mut payload)?;
    Ok((crc32fast::hash(&payload) == u32::from_le_bytes(checksum)).then_some(payload))
}
