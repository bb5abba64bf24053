//! The SIMD arithmetic of the game on tiles, written once for all instruction sets.
//!
//! A finished cell holds the points that go to the player who is *not* to move. A move that leaves
//! the opponent no choice is therefore worth the cell that it leads to, and the best move is a
//! maximum. After a long chain or a loop is opened, the opponent may instead decline its last coins
//! and return the move, and chooses whichever gives the opener less. Zero is the worst result, so
//! it also represents a move that does not exist.

use std::hint::black_box;

use boxbase_formats::index::TILE_SIDE;
use boxbase_formats::table::vector::load_row;
use boxbase_formats::table::{Row, Tile};
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, mask8x64, u8x64};

use crate::backend::packed::TileStakes;
use crate::backend::packed::nibbles::{PackedRow, RowSource};
use crate::backend::packed::strip::StripBuilder;
use crate::backend::simd::prefetch_line;
use crate::backend::{Scoring, SimdLevel};
use crate::plan::{InnerMoves, MAX_SHORT_CHAIN_COINS, ShortMoves, Step};

/// The number of values of [`Step::taken_coins`], from zero to the shortest long chain.
const TAKEN_COUNTS: usize = MAX_SHORT_CHAIN_COINS as usize + 2;

/// The arithmetic for one instruction set and one scoring mode.
#[derive(Clone, Copy)]
pub struct Kernel {
    pub simd_level: SimdLevel,
    pub scoring: Scoring,
    /// The size of the root's penalty, which is the stake of the finished game.
    pub penalty_size: u8,
}

/// What the half in the lanes contributes to a crossing, for each lane.
pub struct LaneCoins {
    /// The points left outside the rows' half after the move, plus the coins that may be declined.
    pub remaining: Row,
    /// The coins that the move takes outside the rows' half.
    pub taken: Row,
}

/// The lane constants of a crossing. The arrays are indexed by [`Step::taken_coins`].
#[repr(align(64))]
pub struct CrossingMasks {
    remaining: Row,
    /// All ones in the lanes where the chain is too short to decline.
    is_short: [Row; TAKEN_COUNTS],
    /// The bits of the source cell that count. They are zero in a lane that lacks the move.
    source_bits: [Row; TAKEN_COUNTS],
}

impl Kernel {
    /// The bits of a cell that hold points. A long move is loony, so it gets the lowest mark.
    fn points_mask(self) -> u8 {
        u8::MAX << self.scoring.mark_bits()
    }

    /// Raises `best` to the value of each inner move of the classes in the group with index
    /// `group`. `outside_stakes` has each lane's stake outside the moves' half.
    pub fn apply_inner_moves(
        self,
        moves: &InnerMoves,
        group: usize,
        outside_stakes: &Row,
        sources: &[Row],
        best: &mut Tile,
    ) {
        let mark_bits = self.scoring.mark_bits();
        dispatch!(self.simd_level.level, simd => {
            for &ShortMoves { class, sources: [a, b, c, d] } in moves.short.get_group(group) {
                let first = load_row(simd, &sources[a as usize]).max(load_row(simd, &sources[b as usize]));
                let second = load_row(simd, &sources[c as usize]).max(load_row(simd, &sources[d as usize]));
                let best = &mut best[class as usize % TILE_SIDE];
                first.max(second).max(load_row(simd, best)).store_array(best);
            }
            let remaining = load_row(simd, outside_stakes) << mark_bits;
            let points_mask = self.points_mask();
            for step in moves.long.get_group(group) {
                let if_taken = load_row(simd, &sources[step.source as usize]) & points_mask;
                let if_declined = remaining + (step.remaining_coins << mark_bits) - if_taken;
                let best = &mut best[step.class as usize % TILE_SIDE];
                if_taken.min(if_declined).max(load_row(simd, best)).store_array(best);
            }
        });
    }

    /// Computes the constants of a crossing that exists in the lanes whose bits are in `lane_mask`.
    pub fn compute_crossing_masks(self, coins: &LaneCoins, lane_mask: u64) -> CrossingMasks {
        let mut masks = CrossingMasks {
            remaining: [0; TILE_SIDE],
            is_short: [[0; TILE_SIDE]; TAKEN_COUNTS],
            source_bits: [[0; TILE_SIDE]; TAKEN_COUNTS],
        };
        dispatch!(self.simd_level.level, simd => {
            let has_move = mask8x64::from_bitmask(simd, lane_mask);
            let zero = u8x64::splat(simd, 0);
            let remaining = load_row(simd, &coins.remaining) << self.scoring.mark_bits();
            remaining.store_array(&mut masks.remaining);
            for taken in 0..TAKEN_COUNTS {
                let chain_coins = load_row(simd, &coins.taken) + taken as u8;
                let is_short = chain_coins.simd_le(MAX_SHORT_CHAIN_COINS).select(!zero, zero);
                is_short.store_array(&mut masks.is_short[taken]);
                let source_bits = has_move.select(is_short | self.points_mask(), zero);
                source_bits.store_array(&mut masks.source_bits[taken]);
            }
        });
        masks
    }

    /// Raises `best`, which spans a whole layer, to the value of each of the crossing's `steps`
    /// that lead to the tile `sources`. Meanwhile it prefetches `next_rows`.
    pub fn apply_crossing_steps(
        self,
        steps: &[Step],
        masks: &CrossingMasks,
        sources: &Tile,
        next_rows: &[&PackedRow; TILE_SIDE],
        best: &mut [Row],
    ) {
        let mark_bits = self.scoring.mark_bits();
        dispatch!(self.simd_level.level, simd => {
            let remaining = load_row(simd, &masks.remaining);
            for row in next_rows.iter().skip(steps.len()) {
                prefetch_line(row.as_ptr());
            }
            for (index, step) in steps.iter().enumerate() {
                prefetch_line(next_rows[index % TILE_SIDE].as_ptr());
                let taken = usize::from(step.taken_coins) % TAKEN_COUNTS;
                let source = load_row(simd, &sources[step.source as usize % TILE_SIDE]);
                let if_taken = source & load_row(simd, &masks.source_bits[taken]);
                let if_declined = remaining + (step.remaining_coins << mark_bits) - if_taken;
                let value = if_taken.min(if_declined | load_row(simd, &masks.is_short[taken]));
                let best = &mut best[step.class as usize];
                value.max(load_row(simd, best)).store_array(best);
            }
        });
    }

    /// Converts the mover's points in `best` to cells, appends their first `width` lanes to
    /// `output`, and clears `best`. `other_pass` has the same cells from the other pass's moves.
    pub fn finish_tile(
        self,
        best: &mut [Row],
        other_pass: Option<&Tile>,
        width: usize,
        stakes: TileStakes<'_>,
        output: &mut StripBuilder<'_>,
    ) {
        dispatch!(self.simd_level.level, simd => {
            let rows = FinishedRows {
                kernel: self,
                best,
                other_pass,
                outside_stakes: (load_row(simd, stakes.lanes) + stakes.between).to_array(),
                row_coins: stakes.rows,
            };
            output.push_rows(simd, &rows, width, stakes);
            store_zeros(simd, best);
        });
    }

    /// Sets `rows` to zero.
    pub fn clear_rows(self, rows: &mut [Row]) {
        dispatch!(self.simd_level.level, simd => store_zeros(simd, rows));
    }
}

#[inline(always)]
fn store_zeros<S: Simd>(simd: S, rows: &mut [Row]) {
    // `black_box` prevents a call to `memset`, which is much slower for so few bytes.
    let zero = load_row(simd, black_box(&[0; TILE_SIDE]));
    for row in rows {
        zero.store_array(row);
    }
}

/// The cells of a tile, computed from the mover's points as they are packed.
struct FinishedRows<'a> {
    kernel: Kernel,
    best: &'a [Row],
    other_pass: Option<&'a Tile>,
    outside_stakes: Row,
    row_coins: &'a Row,
}

impl RowSource for FinishedRows<'_> {
    #[inline(always)]
    fn height(&self) -> usize {
        self.best.len()
    }

    #[inline(always)]
    fn get_row<S: Simd>(&self, simd: S, row: usize) -> u8x64<S> {
        let mut stake = load_row(simd, &self.outside_stakes) + self.row_coins[row % TILE_SIDE];
        if self.kernel.scoring == Scoring::PointsAndMarks {
            // The players' marks add up to 2. In the finished game there is no move, and the mark is 1.
            let is_unfinished = (stake - self.kernel.penalty_size).min(u8x64::splat(simd, 1));
            stake = (stake << Scoring::PointsAndMarks.mark_bits()) + 1 + is_unfinished;
        }
        let cells = stake - load_row(simd, &self.best[row]);
        match self.other_pass {
            // The mover chooses the pass that leaves the opponent less.
            Some(other) => cells.min(load_row(simd, &other[row % TILE_SIDE])),
            None => cells,
        }
    }
}
