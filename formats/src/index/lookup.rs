//! Converts positions to values, for both tables on disk and solutions in memory.

use boxbase_game::{Peeled, Position, Value};

use super::addressing::Index;
use super::block::Cell;
use super::cell_value::decode_cell;
use super::error::{IndexError, PositionNotCovered};

/// The number of positions of unstored grades that are expanded at a time, which bounds memory.
const SEARCH_CHUNK_LEN: usize = 2048;

/// A store of cells that answers value queries. [`decode_cell`] defines the meaning of a cell.
pub trait Lookup {
    /// The error of a failed lookup.
    type Error: From<PositionNotCovered>;

    /// The index that maps a position to its cell.
    fn index(&self) -> &Index;

    /// Reads the slot of the state of `half` that has `rank`.
    ///
    /// # Errors
    /// If the store is damaged.
    fn read_slot(&self, half: usize, rank: usize) -> Result<usize, Self::Error>;

    /// Called by [`Self::values`] before it reads the slots of `positions` one by one, so that a
    /// store with high latency can load them concurrently. The default does nothing.
    ///
    /// # Errors
    /// If a position is not covered, or the store is damaged.
    fn prefetch_slots(&self, _positions: &[Position]) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Reads `cells`, in order. This is fastest if the cells of each tile are consecutive.
    ///
    /// # Errors
    /// If the store is damaged.
    fn read_cells(&self, cells: impl Iterator<Item = Cell>) -> Result<Vec<u8>, Self::Error>;

    /// Converts an inconsistency in the index to this store's error type.
    fn make_index_error(&self, cause: IndexError) -> Self::Error;

    /// Returns whether the store has the value of `position` or of a symmetric image of it.
    fn covers(&self, position: &Position) -> bool {
        self.index().covers(&position.peel().quiet)
    }

    /// Returns the value of `position`.
    ///
    /// # Errors
    /// If the position is not covered, or the store is damaged.
    fn value(&self, position: &Position) -> Result<Value, Self::Error> {
        Ok(self.values(std::slice::from_ref(position))?[0])
    }

    /// Returns the values of `positions`, in order. Each tile is read once.
    ///
    /// # Errors
    /// If a position is not covered, or the store is damaged.
    fn values(&self, positions: &[Position]) -> Result<Vec<Value>, Self::Error> {
        self.prefetch_slots(positions)?;
        let index = self.index();
        let has_unstored_grades = index.stored_grades.contains(&false);
        let mut probes = Vec::with_capacity(positions.len());
        let mut unstored = Vec::new();
        for (output_index, position) in positions.iter().enumerate() {
            let peeled = position.peel();
            if has_unstored_grades && !index.is_grade_stored(peeled.quiet.grade()) {
                if !index.covers(&peeled.quiet) {
                    return Err(PositionNotCovered(peeled.quiet).into());
                }
                unstored.push((peeled, output_index));
                continue;
            }
            let (cell, grade) = index
                .locate_cell(&peeled.quiet, |half, rank| self.read_slot(half, rank))?
                .map_err(|cause| self.make_index_error(cause))?;
            // The grade gives the box count faster than `compute_stake` does.
            let box_count = peeled.quiet.open_lines().len() as i16 - grade as i16;
            probes.push(Probe {
                cell,
                output_index,
                stake: box_count + i16::from(position.penalty().size()),
                peeled: peeled.map(drop),
            });
        }

        let mut values = vec![Value(0); positions.len()];
        probes.sort_unstable_by_key(|probe| {
            (probe.cell.tile.strip as u64) << 32 | u64::from(probe.cell.tile.tile)
        });
        let cells = self.read_cells(probes.iter().map(|probe| probe.cell))?;
        for (probe, cell) in probes.iter().zip(cells) {
            values[probe.output_index] = probe.peeled.compute_value(decode_cell(probe.stake, cell));
        }
        search_unstored(self, unstored, &mut values)?;
        Ok(values)
    }
}

/// A pending read of one cell, with the data that converts the cell to a value.
struct Probe {
    cell: Cell,
    /// The index of the position in the query.
    output_index: usize,
    stake: i16,
    peeled: Peeled<()>,
}

/// Computes the values of positions whose grade is not stored from the values of their children.
/// Each item of `unstored` is a peeled position and its index in `values`.
fn search_unstored<L: Lookup + ?Sized>(
    lookup: &L,
    mut unstored: Vec<(Peeled, usize)>,
    values: &mut [Value],
) -> Result<(), L::Error> {
    unstored.sort_unstable_by_key(|(peeled, _)| peeled.quiet);
    let groups: Vec<_> = unstored.chunk_by(|a, b| a.0.quiet == b.0.quiet).collect();
    for chunk in groups.chunks(SEARCH_CHUNK_LEN) {
        let children: Vec<_> = chunk
            .iter()
            .map(|group| group[0].0.quiet)
            .flat_map(|quiet| quiet.moves().map(move |line| quiet.with_line_drawn(line)))
            .collect();
        let mut child_values = lookup.values(&children)?.into_iter();
        for &group in chunk {
            let quiet = group[0].0.quiet;
            let quiet_value = child_values
                .by_ref()
                .take(quiet.open_lines().len())
                .min()
                .map_or(quiet.penalty().value(), |min_value| -min_value);
            for (peeled, output_index) in group {
                values[*output_index] = peeled.compute_value(quiet_value);
            }
        }
    }
    Ok(())
}
