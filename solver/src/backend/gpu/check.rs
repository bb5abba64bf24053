//! Recomputes sampled cells on the CPU from the cells that their moves lead to, as a check of the GPU's results.

use std::hash::BuildHasher;

use boxbase_formats::index::{Cell, TILE_SIDE, TileId};
use foldhash::quality::FixedState;

use super::jobs::{CellProbe, PROBE_BYTES};
use super::move_tables::SourceClass;
use super::store::BlockStore;
use crate::backend::Scoring;
use crate::device::GpuError;
use crate::plan::{MAX_SHORT_CHAIN_COINS, count_declined_coins};

/// The cells that one dispatch of probes reads, and what to do with them.
#[derive(Default)]
pub struct CellChecks {
    pub probes: Vec<CellProbe>,
    checks: Vec<CellCheck>,
}

/// One cell to recompute. Its probe is followed by one for each of its moves.
struct CellCheck {
    cell: Cell,
    probe: usize,
    stake: u8,
    /// For each move that opens a long chain or a loop, the stake after it plus the coins that can be declined.
    moves: Vec<Option<u8>>,
}

impl CellChecks {
    /// Adds a probe of `cell` with no check, and returns its index.
    pub fn add_probe(&mut self, store: BlockStore<'_>, cell: Cell) -> usize {
        self.probes
            .push(store.create_probe(store.get_classes(cell)));
        self.probes.len() - 1
    }

    /// Adds a check of one cell in about every `interval` tiles of `block`. The same cells are chosen in every run.
    pub fn add_samples(&mut self, store: BlockStore<'_>, block: usize, interval: u64) {
        let layout = store.plan.layout();
        let strips = store.get_block(block).strips.clone();
        let row_group_count = u64::from(store.count_groups(store.get_block(block).row_layer));
        let draw =
            |key: u64, bound: u64| FixedState::default().hash_one((block, key, bound)) % bound;
        let tiles = draw(0, interval)..strips.len() as u64 * row_group_count;
        for index in tiles.step_by(interval as usize) {
            let tile = TileId {
                strip: strips.start + (index / row_group_count) as usize,
                tile: (index % row_group_count) as u32,
            };
            // The lower half of a triangular block is not part of the layout.
            if (tile.tile as usize)
                < layout.count_tiles_in_strip(store.get_block(block), tile.strip)
            {
                let shape = layout.get_tile_shape(tile);
                let position = draw(index, (shape.height * shape.width) as u64) as usize;
                let row = (position / shape.width) as u8;
                let column = (position % shape.width) as u8;
                self.add_check(store, Cell { tile, row, column });
            }
        }
    }

    /// Adds a check of `cell`. The blocks that its block reads must still be stored.
    pub fn add_check(&mut self, store: BlockStore<'_>, cell: Cell) {
        let classes = store.get_classes(cell);
        let get_coins =
            |class: SourceClass| store.plan.get_layer_coins(class.layer)[class.class as usize];
        let get_stake = |[column, row]: [SourceClass; 2]| {
            get_coins(column) + get_coins(row) + store.get_cut_stake(row.layer) as u8
        };
        let get_tables = |half: usize| &store.tables.layers[classes[half].layer as usize];
        let stake = get_stake(classes);
        let probe = self.add_probe(store, cell);
        let mut moves = Vec::new();
        for half in 0..2 {
            for (source, remaining_coins) in get_tables(half).list_inner_moves(classes[half].class)
            {
                let mut child = classes;
                child[half] = source;
                self.probes.push(store.create_probe(child));
                moves.push(remaining_coins.map(|coins| stake - get_coins(classes[half]) + coins));
            }
        }
        let cut = store.plan.layout().get_layer(classes[0].layer).cut;
        for crossing in store.plan.get_crossings(cut) {
            let follow_leg =
                |half: usize| get_tables(half).follow_leg(crossing.legs[half], classes[half].class);
            if let Some(column) = follow_leg(0)
                && let Some(row) = follow_leg(1)
            {
                let child_stake = get_stake([column, row]);
                let is_long = stake - child_stake > MAX_SHORT_CHAIN_COINS;
                self.probes.push(store.create_probe([column, row]));
                moves.push(is_long.then(|| child_stake + count_declined_coins(crossing.is_loop)));
            }
        }
        self.checks.push(CellCheck {
            cell,
            probe,
            stake,
            moves,
        });
    }

    /// Returns the cell of each probe in `readback`, if all checks pass.
    pub fn verify(
        &self,
        readback: &[u8],
        scoring: Scoring,
        penalty: u8,
    ) -> Result<Vec<u8>, GpuError> {
        let cells: Vec<u8> = readback.iter().copied().step_by(PROBE_BYTES).collect();
        for check in &self.checks {
            let actual = cells[check.probe];
            let expected = check.compute_cell(&cells[check.probe + 1..], scoring, penalty);
            if i32::from(actual) != expected {
                let Cell { tile, row, column } = check.cell;
                return Err(GpuError::WrongResult(format!(
                    "row {} and column {column} of strip {} hold {actual}, but their moves give {expected}",
                    tile.tile as usize * TILE_SIDE + usize::from(row),
                    tile.strip
                )));
            }
        }
        Ok(cells)
    }
}

impl CellCheck {
    /// Applies the recurrence of `docs/method.md` to `children`, the cells that the moves lead to.
    fn compute_cell(&self, children: &[u8], scoring: Scoring, penalty: u8) -> i32 {
        let mark_bits = scoring.mark_bits();
        let results = self
            .moves
            .iter()
            .zip(children)
            .map(|(&long_move, &child)| match long_move {
                None => i32::from(child),
                Some(total) => {
                    let points = i32::from(child >> mark_bits);
                    points.min(i32::from(total) - points) << mark_bits
                }
            });
        let mark_total = match scoring {
            Scoring::Points => 0,
            Scoring::PointsAndMarks => 1 + i32::from(self.stake > penalty),
        };
        (i32::from(self.stake) << mark_bits) + mark_total - results.max().unwrap_or(0)
    }
}
