//! Builds a table again, and compares every cell of the two copies.

use std::ops::ControlFlow;

use boxbase_formats::index::{Cell, Lookup, TILE_SIDE, TileId};
use boxbase_formats::table::Table;
use boxbase_game::{LineSet, Position};
use boxbase_solver::{Monitor, Progress};

use super::comparison::{check_chunks, compare_values};
use super::digest::compute_digest;
use super::rebuild_directory::RebuildDirectory;
use crate::build::{Build, BuildOptions};
use crate::error::Error;

/// Builds `table` again in a temporary directory, compares every cell, and returns the cell count.
///
/// # Errors
/// [`Error::WrongValue`] for the first cell that differs, or any error of [`Build::run`].
pub fn compare_with_rebuild(
    table: &Table,
    options: BuildOptions,
    mut report: impl FnMut(Progress) -> ControlFlow<()> + Send,
) -> Result<u64, Error> {
    let index = table.index();
    let directory = RebuildDirectory::create(table)?;
    let options = BuildOptions {
        keep_every: Some(index.keep_every()),
        depth: index.depth(),
        ..options
    };
    let built = Build::new(&index.root, directory.path(), options)?.run(&mut report)?;
    let rebuilt = Table::open(&built.path)?;
    if rebuilt.checksum_seed() != table.checksum_seed() {
        return Err(Error::LayoutMismatch(table.path().into()));
    }
    // The comparison adds no progress, but it can be cancelled.
    let monitor = Monitor::new(|_| report(Progress { done: 1, total: 1 }));
    if compute_digest(table, &monitor)? != compute_digest(&rebuilt, &monitor)? {
        check_chunks(index.layout.strip_count(), &monitor, |strip| {
            compare_strip(table, &rebuilt, strip)
        })?;
    }
    Ok(index.cell_count())
}

/// Fails for the first cell of `strip` that differs and that a covered position refers to.
fn compare_strip(table: &Table, rebuilt: &Table, strip: usize) -> Result<(), Error> {
    let index = table.index();
    let layout = &index.layout;
    let block = layout.find_block(strip);
    if !index.is_grade_stored(block.grade) {
        return Ok(());
    }
    if index.depth().is_none()
        && table.read_strip_record(strip)? == rebuilt.read_strip_record(strip)?
    {
        return Ok(());
    }

    let (height, width) = layout.get_strip_shape(block, strip);
    let cells = (0..height * width).map(|offset| Cell {
        tile: TileId {
            strip,
            tile: (offset / width / TILE_SIDE) as u32,
        },
        row: (offset / width % TILE_SIDE) as u8,
        column: (offset % width) as u8,
    });
    let stored_cells = table.read_cells(cells.clone())?;
    let expected_cells = rebuilt.read_cells(cells)?;

    let first_row_slot = layout.get_first_slot(block.row_layer);
    let first_column_slot =
        layout.get_first_slot(block.column_layer) + (strip - block.strips.start) * TILE_SIDE;
    for offset in 0..height * width {
        if stored_cells[offset] == expected_cells[offset] {
            continue;
        }
        let slots = [
            first_column_slot + offset % width,
            first_row_slot + offset / width,
        ];
        let positions = [find_position(rebuilt, slots)];
        if table.covers(&positions[0]) {
            compare_values(table, &positions, rebuilt.values(&positions)?)?;
        }
    }
    Ok(())
}

/// Finds a quiet position whose halves have these `slots`. A half keeps all its edges if no state
/// has its slot.
fn find_position(table: &Table, slots: [usize; 2]) -> Position {
    let index = table.index();
    let mut drawn_lines = LineSet::EMPTY;
    for (half, slot) in slots.into_iter().enumerate() {
        let ranking = &index.rankings[half];
        let state = (0..ranking.state_count())
            .find(|&rank| table.read_slot(half, rank) == Ok(slot))
            .and_then(|rank| ranking.unrank(rank))
            .unwrap_or(u64::MAX);
        for (bit, edge) in index.halves[half].edges().iter().enumerate() {
            if state >> bit & 1 == 0 {
                drawn_lines.insert(edge.line);
            }
        }
    }
    let open_lines = index.root.open_lines().difference(&drawn_lines);
    index.root.restrict_to(&open_lines).peel().quiet
}
