//! Solves every state of a small graph, sixteen at a time.
//!
//! Bit `i` of a state says whether string `i` is uncut. A *run* is the sixteen states that differ only
//! in the first four strings, so cutting any other string leads from a whole run to another. As in a
//! table, a cell holds the points that go to the player who is *not* to move, which always fit a byte.

use std::array;

use boxbase_formats::index::decode_cell;
use boxbase_game::{Graph, Value};

/// The maximum number of strings. The sweep needs 2^strings bytes.
pub const MAX_STRINGS: usize = 32;

const RUN_BITS: usize = 4;
const RUN_LENGTH: usize = 1 << RUN_BITS;

/// A byte for each state of a run.
type Run = [u8; RUN_LENGTH];

/// A set of strings, stored so that a whole run can be tested for having all of them cut.
struct StringMask {
    /// The strings whose bits are part of the run's index.
    high_bits: usize,
    /// For each state of a run, all ones if the set's strings among the first [`RUN_BITS`] are cut.
    low_cut_mask: Run,
}

impl StringMask {
    /// The set for the ground, which is never captured.
    const NEVER_CUT: Self = Self {
        high_bits: 0,
        low_cut_mask: [0; RUN_LENGTH],
    };

    /// Returns the strings of `coin`, without the string `except`.
    fn from_coin(graph: &Graph, coin: u8, except: Option<usize>) -> Self {
        if coin == Graph::GROUND {
            return Self::NEVER_CUT;
        }
        let strings = graph.strings().iter().enumerate();
        let attached =
            strings.filter(|&(string, ends)| ends.contains(&coin) && Some(string) != except);
        let bits: usize = attached.map(|(string, _)| 1 << string).sum();
        Self {
            high_bits: bits >> RUN_BITS,
            low_cut_mask: array::from_fn(|low| to_mask(low & bits == 0)),
        }
    }

    #[inline(always)]
    fn compute_cut_mask(&self, run: usize) -> Run {
        let high_cut_mask = to_mask(run & self.high_bits == 0);
        self.low_cut_mask.map(|low| low & high_cut_mask)
    }
}

#[inline(always)]
fn to_mask(condition: bool) -> u8 {
    u8::from(condition).wrapping_neg()
}

/// Returns the mover's points for a move that leads to the cell `after`. `captures` is all ones or zero.
#[inline(always)]
fn compute_points(captures: u8, stake: u8, after: u8) -> u8 {
    captures & stake.wrapping_sub(after) | !captures & after
}

struct GraphSweep {
    /// The strings of each coin.
    coins: Vec<StringMask>,
    /// For each string, the other strings of the coin at each end.
    adjacent_strings: Vec<[StringMask; 2]>,
    /// The number of coins plus the size of the penalty.
    stake: u8,
}

impl GraphSweep {
    fn new(graph: &Graph) -> Self {
        let coins = (0..Graph::GROUND).filter(|coin| graph.strings().as_flattened().contains(coin));
        let coins: Vec<_> = coins
            .map(|coin| StringMask::from_coin(graph, coin, None))
            .collect();
        let adjacent_strings = |(string, ends): (usize, &[u8; 2])| {
            ends.map(|end| StringMask::from_coin(graph, end, Some(string)))
        };
        Self {
            stake: coins.len() as u8 + graph.penalty().size(),
            adjacent_strings: graph
                .strings()
                .iter()
                .enumerate()
                .map(adjacent_strings)
                .collect(),
            coins,
        }
    }

    /// The points at stake in each state of a run.
    #[inline(always)]
    fn compute_stakes(&self, run: usize) -> Run {
        let mut stakes = [self.stake; RUN_LENGTH];
        for coin in &self.coins {
            // Adding all ones subtracts 1 modulo 256.
            let is_taken = coin.compute_cut_mask(run);
            stakes = array::from_fn(|low| stakes[low].wrapping_add(is_taken[low]));
        }
        stakes
    }

    /// All ones for each state of a run in which cutting `string` takes a coin.
    #[inline(always)]
    fn compute_capture_mask(&self, string: usize, run: usize) -> Run {
        let Some([first, second]) = self.adjacent_strings.get(string) else {
            return [0; RUN_LENGTH];
        };
        let first = first.compute_cut_mask(run);
        let second = second.compute_cut_mask(run);
        array::from_fn(|low| first[low] | second[low])
    }

    /// Computes the cells of the run that follows the `finished` runs.
    fn compute_next_run(&self, finished: &[Run]) -> Run {
        let run = finished.len();
        let stakes = self.compute_stakes(run);
        let mut best = [0; RUN_LENGTH];
        let mut remaining_bits = run;
        while let Some(bit) = remaining_bits.lowest_one() {
            let bit = bit as usize;
            remaining_bits &= remaining_bits - 1;
            let captures = self.compute_capture_mask(RUN_BITS + bit, run);
            let after = &finished[run ^ (1 << bit)];
            best = array::from_fn(|low| {
                best[low].max(compute_points(captures[low], stakes[low], after[low]))
            });
        }

        // The first strings lead to earlier states of the same run.
        let captures: [Run; RUN_BITS] =
            array::from_fn(|string| self.compute_capture_mask(string, run));
        let mut cells = [0; RUN_LENGTH];
        for low in 0..RUN_LENGTH {
            for (string, captures) in captures.iter().enumerate() {
                if low >> string & 1 == 1 {
                    best[low] = best[low].max(compute_points(
                        captures[low],
                        stakes[low],
                        cells[low ^ (1 << string)],
                    ));
                }
            }
            cells[low] = stakes[low].wrapping_sub(best[low]);
        }
        cells
    }
}

/// Returns the value after cutting each string of `graph`, which has at most [`MAX_STRINGS`] strings.
pub fn compute_child_values(graph: &Graph) -> Vec<Value> {
    let sweep = GraphSweep::new(graph);
    let states = 1_usize << graph.strings().len();
    let mut runs = Vec::with_capacity(states.div_ceil(RUN_LENGTH));
    while runs.len() * RUN_LENGTH < states {
        runs.push(sweep.compute_next_run(&runs));
    }
    let value = |state: usize| {
        let stake = sweep.compute_stakes(state / RUN_LENGTH)[state % RUN_LENGTH];
        decode_cell(stake.into(), runs[state / RUN_LENGTH][state % RUN_LENGTH])
    };
    (0..graph.strings().len())
        .map(|string| value(states - 1 - (1 << string)))
        .collect()
}
