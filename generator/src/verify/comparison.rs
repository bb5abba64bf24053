//! Compares a table's values with expected ones, in parallel chunks.

use boxbase_formats::index::Lookup;
use boxbase_formats::table::Table;
use boxbase_game::{Position, Value};
use boxbase_solver::Monitor;
use rayon::prelude::*;

use crate::error::Error;

/// Fails for the first of `positions` whose value in `table` differs from `expected_values`.
pub fn compare_values(
    table: &Table,
    positions: &[Position],
    expected_values: impl IntoIterator<Item = Value>,
) -> Result<(), Error> {
    let value_pairs = table.values(positions)?.into_iter().zip(expected_values);
    for (&position, (stored, expected)) in positions.iter().zip(value_pairs) {
        if stored != expected {
            return Err(Error::WrongValue {
                path: table.path().into(),
                position,
                stored,
                expected,
            });
        }
    }
    Ok(())
}

/// Calls `check_chunk` for `0..chunk_count` in parallel. Returns the error of the lowest failing
/// index, so the result does not depend on the thread count.
pub fn check_chunks(
    chunk_count: usize,
    monitor: &Monitor<'_>,
    check_chunk: impl Fn(usize) -> Result<(), Error> + Sync,
) -> Result<(), Error> {
    monitor.set_total(chunk_count as u64);
    let run_chunk = |chunk| {
        monitor.check_cancelled()?;
        check_chunk(chunk)?;
        monitor.advance(1);
        Ok(())
    };
    let first_error = (0..chunk_count)
        .into_par_iter()
        .find_map_first(|chunk| run_chunk(chunk).err());
    first_error.map_or(Ok(()), Err)
}
