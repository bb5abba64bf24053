//! Compares every state that a table covers with the plain sweep, which shares no index with it.

use std::ops::ControlFlow;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use boxbase_formats::index::Lookup;
use boxbase_formats::table::Table;
use boxbase_solver::cost::PROCESS_OVERHEAD_BYTES;
use boxbase_solver::plain::PlainSweep;
use boxbase_solver::{Monitor, Progress};

use super::Check;
use super::comparison::{check_chunks, compare_values};
use crate::error::Error;

/// The number of states that are looked up in one call.
const CHUNK_SIZE: usize = 1 << 12;
/// With this many open lines, the comparison takes 2 GiB of memory and a few minutes.
const MAX_OPEN_LINES: usize = 31;

/// Compares every state that `table` covers with the plain sweep, and returns their number.
/// Returns `None` if the root has over 31 open lines, or the sweep exceeds `memory_cap` bytes.
///
/// # Errors
/// [`Error::WrongValue`] for the first state that differs.
pub fn compare_with_plain_sweep(
    table: &Table,
    memory_cap: u64,
    mut report: impl FnMut(Check, Progress) -> ControlFlow<()> + Send,
) -> Result<Option<usize>, Error> {
    let index = table.index();
    let line_count = index.root.open_lines().len();
    if line_count > MAX_OPEN_LINES || PROCESS_OVERHEAD_BYTES + (1 << line_count) > memory_cap {
        return Ok(None);
    }
    let sweep = PlainSweep::with_monitor(
        &index.root,
        &Monitor::new(|step| report(Check::PlainSweep, step)),
    )?;
    let Some(sweep) = sweep else { return Ok(None) };

    let compared_count = AtomicUsize::new(0);
    let monitor = Monitor::new(|step| report(Check::States, step));
    check_chunks(
        sweep.state_count().div_ceil(CHUNK_SIZE),
        &monitor,
        |chunk| {
            let (positions, values): (Vec<_>, Vec<_>) = (chunk * CHUNK_SIZE..sweep.state_count())
                .take(CHUNK_SIZE)
                .map(|state| sweep.get_state(state))
                .filter(|(position, _)| index.depth().is_none() || table.covers(position))
                .unzip();
            compared_count.fetch_add(positions.len(), Relaxed);
            compare_values(table, &positions, values)
        },
    )?;
    Ok(Some(compared_count.into_inner()))
}
