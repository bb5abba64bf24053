//! Writes a sample as NumPy's `.npz`, which is a zip archive of `.npy` arrays.

use std::fs::File;
use std::io::{self, BufReader, Seek, Write};
use std::path::Path;

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZIP64_BYTES_THR, ZipWriter};

use super::Sampler;
use super::arrays::{Arrays, encode_mask};
use crate::label::LabelledPosition;
use crate::output_file::create_staging_file;

/// The magic string, format version 1.0, and the length of the rest of the header, which is 118 bytes.
const NPY_PREFIX: &[u8] = b"\x93NUMPY\x01\x00\x76\x00";
const COPY_BUFFER_BYTES: usize = 1 << 20;

/// Returns the bytes that one batch adds to an array.
type BatchEncoder = fn(&Arrays) -> Vec<u8>;

/// An array that grows in a staging file, because an archive stores its entries one after another.
struct StagedArray {
    name: &'static str,
    file: File,
    encode_batch: BatchEncoder,
}

pub(super) struct NpzWriter {
    arrays: Vec<StagedArray>,
}

impl NpzWriter {
    /// Stages the arrays in the directory of `output_path`.
    pub fn new(sampler: &Sampler, output_path: Option<&Path>) -> io::Result<Self> {
        let board = sampler.root.board();
        let vector = &format!("{},", sampler.count);
        let pairs = &format!("{}, 2", sampler.count);
        let matrix = &format!("{}, {}", sampler.count, board.line_count());
        let stage = |name, dtype: &str, shape: &str, encode_batch: BatchEncoder| {
            let mut file = create_staging_file(output_path)?;
            let header =
                format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': ({shape})}}");
            file.write_all(NPY_PREFIX)?;
            writeln!(file, "{header:117}")?;
            io::Result::Ok(StagedArray {
                name,
                file,
                encode_batch,
            })
        };
        let mut arrays = vec![
            stage("lines", "|u1", matrix, |batch| batch.lines.clone())?,
            stage("value", "<i2", vector, |batch| encode_i16(&batch.value))?,
            stage("move_values", "<i2", matrix, |batch| {
                encode_i16(&batch.move_values)
            })?,
            stage("legal", "|b1", matrix, |batch| encode_mask(&batch.legal))?,
            stage("optimal", "|b1", matrix, |batch| {
                encode_mask(&batch.optimal)
            })?,
        ];
        if sampler.standing.is_some() {
            arrays.extend([
                stage("score", "<i2", pairs, |batch| encode_i16(&batch.score))?,
                stage("mover", "|u1", vector, |batch| batch.mover.clone())?,
                stage("result", "|i1", vector, |batch| encode_i8(&batch.result))?,
                stage("keeps_result", "|b1", matrix, |batch| {
                    encode_mask(&batch.keeps_result)
                })?,
            ]);
        }
        if sampler.positions_per_root.is_some() {
            arrays.push(stage("root", "|u1", matrix, |batch| batch.root.clone())?);
        }
        for (name, dtype, shape, content) in [
            (
                "board",
                "|u1",
                "2,",
                vec![board.rows() as u8, board.columns() as u8],
            ),
            (
                "penalty",
                "<i2",
                "",
                encode_i16(&[sampler.root.penalty().value().0]),
            ),
        ] {
            let mut array = stage(name, dtype, shape, |_| Vec::new())?;
            array.file.write_all(&content)?;
            arrays.push(array);
        }
        Ok(Self { arrays })
    }

    pub fn append_rows(&mut self, rows: &[LabelledPosition]) -> io::Result<()> {
        let batch = Arrays::from_iter(rows);
        for array in &mut self.arrays {
            array.file.write_all(&(array.encode_batch)(&batch))?;
        }
        Ok(())
    }

    /// Writes the archive. Each staging file is deleted as soon as it is copied.
    ///
    /// Streaming readers, such as Java's, need each entry's size and checksum in front of it, so `output` must seek.
    pub fn write_archive(self, output: &File) -> io::Result<()> {
        let mut archive = ZipWriter::new(output);
        for mut array in self.arrays {
            let options = SimpleFileOptions::DEFAULT
                .compression_method(CompressionMethod::Stored)
                .large_file(array.file.stream_position()? >= ZIP64_BYTES_THR);
            archive.start_file(format!("{}.npy", array.name), options)?;
            copy_from_start(array.file, &mut archive)?;
        }
        archive.finish()?;
        Ok(())
    }
}

pub(super) fn copy_from_start(mut file: File, output: &mut impl Write) -> io::Result<()> {
    file.rewind()?;
    io::copy(
        &mut BufReader::with_capacity(COPY_BUFFER_BYTES, file),
        output,
    )?;
    output.flush()
}

fn encode_i16(values: &[i16]) -> Vec<u8> {
    values
        .iter()
        .flat_map(|value| value.to_le_bytes())
        .collect()
}

fn encode_i8(values: &[i8]) -> Vec<u8> {
    values.iter().map(|value| value.cast_unsigned()).collect()
}
