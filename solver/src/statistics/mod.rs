//! Counts the quiet positions below a root exactly, by lines drawn, boxes taken and value.
//!
//! A cell stands for many positions: each state in its column's class with each state in its row's
//! class, in each mirror image of its block. `weights` counts the positions of each class, and
//! `counter` adds the product of two weights to a histogram for every cell. The cells come from a
//! table or from a solve, in one pass.

mod counter;
mod weights;

use std::ops::ControlFlow;
use std::sync::Arc;

use boxbase_formats::index::{Lookup, TILE_SIDE, TileId};
use boxbase_formats::table::{self, InMemory, StripReader, Table, TileDecoder, TileRun};
use boxbase_game::{Position, Value};
use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use self::counter::PositionCounter;
use crate::backend::packed::{PackedStrip, StripGeometry};
use crate::backend::{BackendOptions, Scoring, SimdLevel, SweepRequest, create_backend};
use crate::error::Error;
use crate::plan::{Cut, Plan};
use crate::progress::{Monitor, Progress};

/// The number of quiet positions that agree in lines drawn, boxes taken and value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct PositionCount {
    /// The number of drawn lines on the board, including those of the root.
    pub lines_drawn: usize,
    /// The number of completed boxes on the board, including those of the root.
    pub boxes_taken: usize,
    /// The value for the player to move.
    pub value: Value,
    /// The number of positions. Mirror images count separately.
    pub count: u64,
}

/// Returns the bytes that counting adds to a solve or an open table, on the current rayon pool.
/// `state_count` is the number of states in both halves of the quiet position `root`.
pub fn estimate_counting_memory(root: &Position, state_count: u64) -> u64 {
    let thread_count = rayon::current_num_threads() as u64;
    let histogram_bytes = thread_count * counter::compute_histogram_bytes(root);
    state_count
        .saturating_mul(weights::BYTES_PER_SLOT)
        .saturating_add(histogram_bytes)
}

/// Solves `root` on the current rayon pool, and counts the quiet positions below it. The counts
/// are sorted. The solve holds only its live grades, in at most `memory_cap` bytes.
///
/// # Errors
/// If `root` is too large to index, `memory_cap` is too low, or `report` cancels.
pub fn count_by_solving(
    root: &Position,
    memory_cap: u64,
    report: impl FnMut(Progress) -> ControlFlow<()> + Send,
) -> Result<Vec<PositionCount>, Error> {
    let monitor = Monitor::new(report);
    let root = root.peel().quiet;
    let (plan, slots) = Plan::for_solve(root, Cut::choose(&root)?, &monitor)?;
    let plan = Arc::new(plan);
    let read_slot = |half: usize, rank: usize| Ok(slots[half][rank] as usize);
    let counter = PositionCounter::new(&plan.index, read_slot, &monitor)?;
    drop(slots);

    let simd_level = SimdLevel::default();
    let count_strip = |strip, packed: &PackedStrip| {
        let geometry = StripGeometry::new(&plan, strip);
        let mut cells = [[0; TILE_SIDE]; TILE_SIDE];
        for tile in 0..geometry.tile_count() {
            packed.unpack_tile(simd_level, &geometry, tile, &mut cells);
            let tile = tile as u32;
            counter.add_tile(TileId { strip, tile }, &cells);
        }
    };
    let layout = plan.layout();
    let strips = 0..layout.strip_count();
    monitor.set_total(layout.count_tiles(strips.clone()));
    let request = SweepRequest {
        strips: &[strips],
        observer: Some(&count_strip),
        ..SweepRequest::default()
    };
    let mut backend = create_backend(BackendOptions {
        plan: plan.clone(),
        scoring: Scoring::Points,
        simd_level,
        memory_cap,
        has_storage: false,
    })?;
    backend.run(request, &monitor, &mut |finished| {
        monitor.advance(layout.count_tiles(finished.strips));
        Ok(())
    })?;
    counter.finish()
}

/// Counts the quiet positions below the root of `table`, on the current rayon pool. The counts are
/// sorted. Returns `None` unless the table stores every grade.
///
/// # Errors
/// If `report` cancels. An unreadable table gives [`Error::External`] with a [`table::Error`].
pub fn count_in_table(
    table: &Table,
    report: impl FnMut(Progress) -> ControlFlow<()> + Send,
) -> Result<Option<Vec<PositionCount>>, Error> {
    let index = table.index();
    if index.stored_grades.contains(&false) {
        return Ok(None);
    }
    let monitor = Monitor::new(report);
    let wrap_error = |error: table::Error| Error::External(Box::new(error));
    let read_slot = |half, rank| table.read_slot(half, rank).map_err(wrap_error);
    let counter = PositionCounter::new(index, read_slot, &monitor)?;

    let strips = 0..index.layout.strip_count();
    monitor.set_total(index.layout.count_tiles(strips.clone()));
    // Strips differ greatly in size, so each is a task of its own.
    let strips = strips.into_par_iter().with_max_len(1);
    strips.try_for_each_init(TileDecoder::default, |decoder, strip| {
        monitor.check_cancelled()?;
        count_table_strip(table, strip, decoder, &counter).map_err(wrap_error)?;
        monitor.advance(index.layout.count_tiles(strip..strip + 1));
        Ok::<_, Error>(())
    })?;
    counter.finish().map(Some)
}

fn count_table_strip(
    table: &Table,
    strip: usize,
    decoder: &mut TileDecoder,
    counter: &PositionCounter<'_>,
) -> Result<(), table::Error> {
    let make_error = |fault| table::Error::Unreadable {
        path: table.path().into(),
        fault,
    };
    let reader = StripReader {
        storage: &InMemory(table.read_strip_record(strip)?.unwrap_or_default()),
        checksum_seed: table.checksum_seed(),
        number: strip,
        offset: 0,
    };
    let layout = &table.index().layout;
    let tile_count = layout.count_tiles_in_strip(layout.find_block(strip), strip);
    let mut cells = [[0; TILE_SIDE]; TILE_SIDE];
    for start in (0..tile_count).step_by(TileRun::MAX_TILES) {
        let tiles = start..tile_count.min(start + TileRun::MAX_TILES);
        let run = reader.read_tiles(tiles.clone()).map_err(make_error)?;
        for tile in tiles {
            run.decode_tile(tile, decoder).map_err(make_error)?;
            dispatch!(Level::new(), simd => decoder.expand(simd, &mut cells));
            let tile = tile as u32;
            counter.add_tile(TileId { strip, tile }, &cells);
        }
    }
    Ok(())
}
