//! The probability model of the cells of an opening table.
//!
//! A row tends to continue like the earlier rows that have matched it best so far, and so does a
//! column. A cell is coded as a sequence of guesses. The matching rows and columns vote on each
//! guess, and a logistic regression converts their votes to the probability that it is correct.

use std::array;
use std::sync::LazyLock;

use super::arithmetic::{Coder, PROBABILITY_SCALE};
use crate::index::{TILE_SIDE, TileShape};
use crate::table::vector::Tile;

/// The votes of a best-matching row. Each further mismatch costs a row one vote.
const MAX_VOTES: usize = 4;
/// Cells that are congruent modulo this number count as equal in a vote.
const RESIDUE_COUNT: usize = 16;
/// The bound on the magnitude of log-odds, which are in 256ths.
const MAX_LOG_ODDS: i32 = 8 * 256;
/// The initial weights, in 65536ths, for the first guess, the second guess and all later guesses.
/// Each has a weight for the rows' log-odds, for the columns' log-odds, and for a constant.
const INITIAL_WEIGHTS: [[i32; 3]; 3] = [
    [39_000, 27_000, 20_000],
    [66_000, 59_000, 36_000],
    [75_000, 92_000, 98_000],
];
/// The bound on the magnitude of a weight, which prevents overflow for any input.
const MAX_WEIGHT: i32 = 1 << 18;
/// The right shift of a weight update, which gives a learning rate of 1/128.
const LEARNING_SHIFT: u32 = 15;

/// Rounded values of two functions. No value is near a tie, so every platform rounds alike.
struct FunctionTables {
    /// `ln(1 + votes)` in 256ths, indexed by `votes`.
    logarithm: [i16; MAX_VOTES * TILE_SIDE],
    /// The probability for each log-odds, indexed by the log-odds plus [`MAX_LOG_ODDS`].
    logistic: [u16; 2 * MAX_LOG_ODDS as usize],
}

static FUNCTION_TABLES: LazyLock<FunctionTables> = LazyLock::new(|| FunctionTables {
    logarithm: array::from_fn(|votes| compute_logarithm(votes).round() as i16),
    logistic: array::from_fn(|index| compute_logistic(index).round() as u16),
});

fn compute_logarithm(votes: usize) -> f64 {
    256.0 * (votes as f64).ln_1p()
}

fn compute_logistic(index: usize) -> f64 {
    let log_odds = f64::from(index as i32 - MAX_LOG_ODDS) / 256.0;
    f64::from(PROBABILITY_SCALE) / (1.0 + (-log_odds).exp())
}

/// The earlier rows of a tile, ranked by how well they match the current row. The same type ranks
/// columns. Each mask has one bit for each row.
#[derive(Clone, Copy)]
struct MatchRanking {
    earlier_rows: u64,
    /// Mask `k` has the rows with at most `k` more mismatches than the best row.
    masks: [u64; MAX_VOTES],
}

impl MatchRanking {
    /// Ranks the rows before `row` equally.
    fn new(row: usize) -> Self {
        let earlier_rows = (1 << row) - 1;
        Self {
            earlier_rows,
            masks: [earlier_rows; MAX_VOTES],
        }
    }

    /// The index of the last best-matching row, or `None` if there is no earlier row.
    #[inline(always)]
    fn best_match(&self) -> Option<usize> {
        self.masks[0].checked_ilog2().map(|row| row as usize)
    }

    /// Sums the votes of the rows in the bit mask `rows`.
    #[inline(always)]
    fn count_votes(&self, rows: u64) -> u32 {
        self.masks
            .iter()
            .map(|mask| (mask & rows).count_ones())
            .sum()
    }

    /// Records a mismatch for every row outside `matching_rows`. If that leaves no row with
    /// [`MAX_VOTES`], the ranks shift up by one.
    #[inline(always)]
    fn record_matches(&mut self, matching_rows: u64) {
        let [first, second, third, fourth] = self.masks;
        let updated = [
            first & matching_rows,
            second & matching_rows | first,
            third & matching_rows | second,
            fourth & matching_rows | third,
        ];
        let shifted = [
            updated[1],
            updated[2],
            updated[3],
            self.earlier_rows & matching_rows | fourth,
        ];
        self.masks = if updated[0] == 0 { shifted } else { updated };
    }
}

/// Counts the votes of the earlier rows, or of the earlier columns, on the guesses for one cell.
struct VoteCounter<'a> {
    ranking: &'a MatchRanking,
    /// For each residue, the bit mask of the rows that have it in the current column.
    rows_by_residue: &'a [u64; RESIDUE_COUNT],
    /// The votes for values that have not been guessed yet.
    remaining_votes: u32,
}

impl<'a> VoteCounter<'a> {
    #[inline(always)]
    fn new(ranking: &'a MatchRanking, rows_by_residue: &'a [u64; RESIDUE_COUNT]) -> Self {
        Self {
            ranking,
            rows_by_residue,
            remaining_votes: ranking.count_votes(u64::MAX),
        }
    }

    /// Returns the bit mask of the rows that vote for `guess`.
    #[inline(always)]
    fn get_voters(&self, guess: u8) -> u64 {
        self.rows_by_residue[usize::from(guess) % RESIDUE_COUNT]
    }

    /// Removes the votes for `guess`, and returns its log-odds against all later guesses.
    #[inline(always)]
    fn take_log_odds(&mut self, guess: u8, tables: &FunctionTables) -> i32 {
        let votes = self.ranking.count_votes(self.get_voters(guess));
        self.remaining_votes = self.remaining_votes.saturating_sub(votes);
        let get_logarithm =
            |votes: u32| i32::from(tables.logarithm[votes as usize % tables.logarithm.len()]);
        get_logarithm(votes) - get_logarithm(self.remaining_votes)
    }
}

/// The adaptive state of the model, which carries over between the tiles of one page.
pub struct CellModel {
    tables: &'static FunctionTables,
    weights: [[i32; 3]; 3],
}

impl CellModel {
    pub fn new() -> Self {
        Self {
            tables: &FUNCTION_TABLES,
            weights: INITIAL_WEIGHTS,
        }
    }

    /// Encodes the cells of `tile` within `shape`, or decodes into them.
    #[inline(always)]
    pub fn code_tile(&mut self, coder: &mut impl Coder, tile: &mut Tile, shape: TileShape) {
        let mut column_rankings: [MatchRanking; TILE_SIDE] = array::from_fn(MatchRanking::new);
        let mut rows_by_residue = [[0; RESIDUE_COUNT]; TILE_SIDE];
        for row in 0..shape.height.min(TILE_SIDE) {
            let mut row_ranking = MatchRanking::new(row);
            let mut columns_by_residue = [0; RESIDUE_COUNT];
            for column in 0..shape.width.min(TILE_SIDE) {
                let row_prediction = row_ranking.best_match().map(|best| tile[best][column]);
                let column_prediction = column_rankings[column]
                    .best_match()
                    .map(|best| tile[row][best]);
                let input = tile[row][column];
                let cell = match row_prediction.or(column_prediction) {
                    None => coder.code_uniform(input.into(), 256) as u8,
                    Some(first_guess) => {
                        let counters = [
                            VoteCounter::new(&row_ranking, &rows_by_residue[column]),
                            VoteCounter::new(&column_rankings[column], &columns_by_residue),
                        ];
                        let hint = column_prediction.unwrap_or(first_guess);
                        self.code_cell(coder, input, first_guess, hint, counters)
                    }
                };
                let residue = usize::from(cell) % RESIDUE_COUNT;
                row_ranking.record_matches(rows_by_residue[column][residue]);
                column_rankings[column].record_matches(columns_by_residue[residue]);
                rows_by_residue[column][residue] |= 1 << row;
                columns_by_residue[residue] |= 1 << column;
                tile[row][column] = cell;
            }
        }
    }

    /// Codes the cell `input`. The guesses are `first_guess`, and then values at increasing
    /// distances on alternate sides of it. They start on the side of `hint`, or on the side with
    /// more voters if `hint` equals `first_guess`.
    #[inline(always)]
    fn code_cell(
        &mut self,
        coder: &mut impl Coder,
        input: u8,
        first_guess: u8,
        hint: u8,
        mut counters: [VoteCounter<'_>; 2],
    ) -> u8 {
        if self.code_guess(coder, input, first_guess, 0, &mut counters) {
            return first_guess;
        }
        let count_voters = |guess: u8| {
            counters
                .iter()
                .map(|counter| counter.get_voters(guess).count_ones())
                .sum::<u32>()
        };
        let starts_above = if hint == first_guess {
            count_voters(first_guess.wrapping_add(1)) >= count_voters(first_guess.wrapping_sub(1))
        } else {
            hint > first_guess
        };
        for attempt in 1..u8::MAX {
            let distance = attempt.div_ceil(2);
            let guess = if (attempt % 2 == 1) == starts_above {
                first_guess.wrapping_add(distance)
            } else {
                first_guess.wrapping_sub(distance)
            };
            if self.code_guess(coder, input, guess, attempt, &mut counters) {
                return guess;
            }
        }
        first_guess.wrapping_add(128)
    }

    /// Codes whether `guess` is correct, and updates the weights. `attempt` counts earlier guesses.
    #[inline(always)]
    fn code_guess(
        &mut self,
        coder: &mut impl Coder,
        input: u8,
        guess: u8,
        attempt: u8,
        [row_counter, column_counter]: &mut [VoteCounter<'_>; 2],
    ) -> bool {
        let features = [
            row_counter.take_log_odds(guess, self.tables),
            column_counter.take_log_odds(guess, self.tables),
            256,
        ];
        let weights = &mut self.weights[usize::from(attempt.min(2))];
        let sum: i32 = weights
            .iter()
            .zip(features)
            .map(|(weight, feature)| weight * feature)
            .sum();
        let log_odds = (sum >> 16).clamp(-MAX_LOG_ODDS, MAX_LOG_ODDS - 1);
        let probability = self.tables.logistic[(log_odds + MAX_LOG_ODDS) as usize];
        let is_correct = coder.code_bit(input == guess, probability.into());
        let error = if is_correct {
            PROBABILITY_SCALE as i32
        } else {
            0
        } - i32::from(probability);
        for (weight, feature) in weights.iter_mut().zip(features) {
            *weight =
                (*weight + ((error * feature) >> LEARNING_SHIFT)).clamp(-MAX_WEIGHT, MAX_WEIGHT);
        }
        is_correct
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::table::opening::arithmetic::{ArithmeticDecoder, ArithmeticEncoder};
    use crate::table::test_tiles::{generate_tiles, list_cells};

    fn encode_tiles(tiles: impl Iterator<Item = (Tile, TileShape)>) -> Vec<u8> {
        let mut encoder = ArithmeticEncoder::new();
        let mut model = CellModel::new();
        for (mut tile, shape) in tiles {
            model.code_tile(&mut encoder, &mut tile, shape);
        }
        encoder.finish()
    }

    #[test]
    fn tiles_round_trip() {
        let mut decoder = ArithmeticDecoder::new(encode_tiles(generate_tiles()));
        let mut model = CellModel::new();
        let mut decoded = [[0; TILE_SIDE]; TILE_SIDE];
        for (tile, shape) in generate_tiles() {
            model.code_tile(&mut decoder, &mut decoded, shape);
            assert_eq!(list_cells(&decoded, shape), list_cells(&tile, shape));
        }
    }

    #[test]
    fn low_variance_tiles_take_a_fraction_of_a_bit_per_cell() {
        const CELL_COUNT: usize = TILE_SIDE * TILE_SIDE;
        let [constant_bits, low_variance_bits] = [0, 1].map(|pattern| {
            let full_tiles =
                generate_tiles().filter(|(_, shape)| shape.height * shape.width == CELL_COUNT);
            8 * encode_tiles(full_tiles.skip(pattern).take(1)).len()
        });
        assert!(constant_bits < CELL_COUNT / 20, "{constant_bits} bits");
        assert!(
            low_variance_bits < CELL_COUNT / 4,
            "{low_variance_bits} bits"
        );
    }

    #[test]
    fn no_table_value_is_near_a_rounding_tie() {
        let logarithms = (0..FUNCTION_TABLES.logarithm.len()).map(compute_logarithm);
        let probabilities = (0..FUNCTION_TABLES.logistic.len()).map(compute_logistic);
        for value in logarithms.chain(probabilities) {
            assert!((value.fract() - 0.5).abs() > 1e-6, "{value}");
        }
    }
}
