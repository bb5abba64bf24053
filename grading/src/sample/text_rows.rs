//! Formats the rows of a sample as JSON Lines or CSV.

use std::io::{self, Write};

use boxbase_game::{Position, Standing, Value};
use rayon::prelude::*;
use serde::Serialize;

use super::Sampler;
use super::arrays::{Arrays, encode_mask};
use crate::label::LabelledPosition;

/// Number of rows that one thread formats into one buffer.
const CHUNK_SIZE: usize = 256;

/// Appends one row, including its line ending, to a buffer.
pub(super) type RowFormatter = fn(&LabelledPosition, &mut Vec<u8>) -> io::Result<()>;

/// Formats `rows` in parallel, and writes them in order.
pub(super) fn write_rows(
    rows: &[LabelledPosition],
    format_row: RowFormatter,
    output: &mut impl Write,
) -> io::Result<()> {
    let format_chunk = |chunk: &[LabelledPosition]| {
        let mut buffer = Vec::new();
        for labels in chunk {
            format_row(labels, &mut buffer)?;
        }
        Ok(buffer)
    };
    let buffers: io::Result<Vec<_>> = rows.par_chunks(CHUNK_SIZE).map(format_chunk).collect();
    for buffer in buffers? {
        output.write_all(&buffer)?;
    }
    Ok(())
}

/// The fields of one row.
#[derive(Serialize)]
struct TextRow {
    position: String,
    value: Value,
    lines: Vec<u8>,
    move_values: Vec<Option<i16>>,
    legal: Vec<u8>,
    optimal: Vec<u8>,
    #[serde(flatten)]
    score_fields: Option<ScoreFields>,
    #[serde(skip_serializing_if = "Option::is_none")]
    root: Option<Position>,
}

/// The fields that only a position with a score has.
#[derive(Serialize)]
struct ScoreFields {
    #[serde(flatten)]
    standing: Standing,
    result: i8,
    keeps_result: Vec<u8>,
}

impl TextRow {
    fn new(labels: &LabelledPosition) -> Self {
        let arrays = Arrays::from_iter([labels]);
        let move_values = arrays.move_values.iter();
        Self {
            position: labels.to_unlabelled().to_string(),
            value: labels.value,
            move_values: move_values
                .map(|&value| (value != Arrays::ILLEGAL).then_some(value))
                .collect(),
            legal: encode_mask(&arrays.legal),
            optimal: encode_mask(&arrays.optimal),
            score_fields: labels.standing.map(|standing| ScoreFields {
                standing,
                result: arrays.result[0],
                keeps_result: encode_mask(&arrays.keeps_result),
            }),
            lines: arrays.lines,
            root: labels.root,
        }
    }
}

pub(super) fn format_json_row(labels: &LabelledPosition, buffer: &mut Vec<u8>) -> io::Result<()> {
    serde_json::to_writer(&mut *buffer, &TextRow::new(labels))?;
    writeln!(buffer)
}

pub(super) fn format_csv_header(sampler: &Sampler) -> String {
    let line_count = sampler.root.board().line_count();
    let format_columns = |name| (0..line_count).map(move |line| format!(",{name}_{line}"));
    let mut header = String::from("position,value");
    for name in ["line", "move_value", "legal", "optimal"] {
        header.extend(format_columns(name));
    }
    if sampler.standing.is_some() {
        header += ",score_a,score_b,mover,result";
        header.extend(format_columns("keeps_result"));
    }
    if sampler.positions_per_root.is_some() {
        header += ",root";
    }
    header + "\n"
}

pub(super) fn format_csv_row(labels: &LabelledPosition, buffer: &mut Vec<u8>) -> io::Result<()> {
    let format_bits = |bits: Vec<u8>| bits.into_iter().flat_map(|bit| [b',', b'0' + bit]);
    let row = TextRow::new(labels);
    write!(buffer, "{},{}", row.position, row.value)?;
    buffer.extend(format_bits(row.lines));
    for value in row.move_values {
        buffer.push(b',');
        if let Some(value) = value {
            write!(buffer, "{value}")?;
        }
    }
    buffer.extend(format_bits(row.legal));
    buffer.extend(format_bits(row.optimal));
    if let Some(fields) = row.score_fields {
        let Standing { score, mover } = fields.standing;
        write!(
            buffer,
            ",{},{},{mover},{}",
            score[0], score[1], fields.result
        )?;
        buffer.extend(format_bits(fields.keeps_result));
    }
    if let Some(root) = row.root {
        write!(buffer, ",{root}")?;
    }
    writeln!(buffer)
}
