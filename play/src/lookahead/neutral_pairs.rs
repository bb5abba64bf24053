//! Evaluates moves by drawing pairs of safe lines until a solve is affordable, and comparing the moves in
//! that solve.
//!
//! A pair leaves the same player to move. The less a pair changes the value, the more the solve says about
//! the real position. Each solve therefore also measures the effect of each pair, and later continuations
//! prefer neutral pairs.

use boxbase_game::{Line, Position, Value};
use boxbase_query::Source;
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

use super::budget::{
    CONCURRENT_SOLVES, LeafSolver, MoveBudget, estimate_complexity, estimate_core_seconds,
};
use super::ranking::{MoveRanking, WeightedMean, compute_utility, subtract_mean};
use crate::greedy::{choose_random, find_safe_lines};
use crate::seed;

/// Fraction of the budget for each solve of the first round, which has no measurements yet and must finish even on a
/// loaded machine.
const FIRST_ROUND_FRACTION: f64 = 0.025;
/// Fraction of the budget for each later solve. Larger solves would be too few to average, and smaller ones too far
/// from the real position.
const LATER_ROUND_FRACTION: f64 = 0.13;
/// No further round starts once less than this fraction of the budget remains.
const MIN_REMAINING_FRACTION: f64 = 0.1;
const MAX_ROUNDS: usize = 8;
/// The method is not used if the position's complexity exceeds that of an affordable solve by more than this.
const MAX_COMPLEXITY_GAP: f64 = 15.0;
/// The minimum number of safe moves after a continuation that makes a comparison useful.
const MIN_MOVES_LEFT: usize = 6;
/// The maximum number of positions that are sampled below the root of a solve.
const MAX_SAMPLE_COUNT: f64 = 32.0;
const SAMPLES_PER_CORE_SECOND: f64 = 1000.0;

// A pair is sampled with a weight of exp(-penalty). Its penalty is the sum of the following terms.
/// Penalty per two boxes by which the pair changes values on average.
const MEASURED_PENALTY: f64 = 15.0;
/// Penalty per line of the pair that is not on the border.
const INNER_PENALTY: f64 = 1.1;
/// Penalty per box, after the first, of a chain that a line of the pair creates.
const CHAIN_PENALTY: f64 = 0.8;
/// Penalty per earlier continuation that drew a line of the pair, and so could not evaluate that line as a
/// move.
const REUSE_PENALTY: f64 = 0.3;
/// The number of measurements at which a pair's own mean weighs as much as the prior from its two lines.
const PRIOR_WEIGHT: f64 = 20.0;

type Pair = [Line; 2];

/// Whether a quiet position is close enough to an affordable solve, and has enough safe lines to reach one.
pub(super) fn is_applicable(quiet: &Position, budget: &MoveBudget, rng: &mut impl Rng) -> bool {
    estimate_complexity(quiet) - budget.find_max_complexity(LATER_ROUND_FRACTION)
        <= MAX_COMPLEXITY_GAP
        && PairModel::new(quiet)
            .generate_continuation(quiet, budget.find_max_complexity(FIRST_ROUND_FRACTION), rng)
            .is_some_and(|leaf| find_safe_lines(&leaf).len() >= MIN_MOVES_LEFT)
}

/// Returns the safe move of a quiet position that scores best across continuations.
pub(super) fn find_best_move(
    quiet: &Position,
    lead: i16,
    budget: &MoveBudget,
    rng: &mut impl Rng,
) -> Option<Line> {
    let mut model = PairModel::new(quiet);
    let mut ranking = MoveRanking::new(quiet);
    let mut remaining_fraction = 1.0;
    for round in 0..MAX_ROUNDS {
        let fraction = if round == 0 {
            FIRST_ROUND_FRACTION
        } else {
            LATER_ROUND_FRACTION.min(remaining_fraction / CONCURRENT_SOLVES as f64)
        };
        let max_complexity = budget.find_max_complexity(fraction);
        let draw = |_| model.generate_continuation(quiet, max_complexity, rng);
        let leaves: Vec<_> = (0..CONCURRENT_SOLVES).filter_map(draw).collect();
        let seed = rng.random();
        let analyse = |leaf: &Position, solver: LeafSolver| {
            SolveStatistics::new(&solver.solve(leaf)?, leaf, lead, seed)
        };
        for statistics in budget
            .map_with_solver(&leaves, max_complexity, analyse)
            .into_iter()
            .flatten()
        {
            let fraction =
                estimate_core_seconds(estimate_complexity(&statistics.leaf)) / budget.core_seconds;
            // A larger solve is closer to the real position, so it gets more weight. A typical solve has
            // weight 1.
            let weight = (2.0 * fraction / LATER_ROUND_FRACTION).sqrt();
            for observation in statistics.moves {
                ranking.add(
                    observation.line,
                    observation.advantage,
                    observation.weight * weight,
                );
            }
            for (pair, change) in statistics.pairs {
                model.add(pair, change);
            }
            remaining_fraction -= fraction;
        }
        if remaining_fraction < MIN_REMAINING_FRACTION || budget.is_expired() {
            break;
        }
    }
    ranking.find_best(quiet.moves())
}

/// Lists the pairs of lines that give no box its third side, even when both are drawn.
fn list_safe_pairs(position: &Position) -> Vec<Pair> {
    let partners = |first: Line| {
        find_safe_lines(&position.with_line_drawn(first))
            .iter()
            .filter(move |&second| second > first)
    };
    find_safe_lines(position)
        .iter()
        .flat_map(|first| partners(first).map(move |second| [first, second]))
        .collect()
}

fn draw_pair(position: &Position, [first, second]: Pair) -> Position {
    position.with_line_drawn(first).with_line_drawn(second)
}

/// Estimates from the board's geometry how much the safe `line` changes the game.
fn compute_shape_penalty(position: &Position, line: Line) -> f64 {
    let board = position.board();
    let after = position.with_line_drawn(line);
    let chain_boxes = board
        .get_adjacent_squares(line)
        .filter(|&square| after.count_open_sides(square) == 2);
    let openings = chain_boxes
        .flat_map(|square| board.get_sides(square))
        .filter(|&side| after.open_lines().contains(side));
    let chain_length = openings
        .map(|side| after.with_line_drawn(side).peel().coins)
        .max()
        .unwrap_or(0);
    let is_inner = board.get_adjacent_squares(line).count() == 2;
    INNER_PENALTY * f64::from(is_inner) + CHAIN_PENALTY * f64::from(chain_length.saturating_sub(1))
}

/// Measures how much each pair of lines, and each line in any pair, changes values relative to the average
/// pair.
struct PairModel {
    /// Indexed by the first line, then by the second.
    pairs: Vec<Vec<WeightedMean>>,
    lines: Vec<WeightedMean>,
    /// For each line, the number of continuations that drew it.
    use_counts: Vec<f64>,
}

impl PairModel {
    fn new(position: &Position) -> Self {
        let count = position.board().line_count();
        let lines = vec![WeightedMean::default(); count];
        Self {
            pairs: vec![lines.clone(); count],
            lines,
            use_counts: vec![0.0; count],
        }
    }

    fn add(&mut self, pair: Pair, change: f64) {
        self.pairs[pair[0].index()][pair[1].index()].add(change, 1.0);
        for line in pair {
            self.lines[line.index()].add(change, 1.0);
        }
    }

    fn estimate_change(&self, pair: Pair) -> f64 {
        let line_sum = pair
            .iter()
            .map(|line| self.lines[line.index()].shrink_towards(0.0, PRIOR_WEIGHT))
            .sum();
        self.pairs[pair[0].index()][pair[1].index()].shrink_towards(line_sum, PRIOR_WEIGHT)
    }

    /// Draws pairs until the complexity is at most `target`. Returns `None` if no safe pair is left before
    /// that.
    fn generate_continuation(
        &mut self,
        quiet: &Position,
        target: f64,
        rng: &mut impl Rng,
    ) -> Option<Position> {
        let mut leaf = *quiet;
        while estimate_complexity(&leaf) > target {
            let mut penalties: Vec<_> = self
                .use_counts
                .iter()
                .map(|count| REUSE_PENALTY * count)
                .collect();
            for line in find_safe_lines(&leaf).iter() {
                penalties[line.index()] += compute_shape_penalty(&leaf, line);
            }
            let get_weight = |&pair: &Pair| {
                let line_sum: f64 = pair.iter().map(|line| penalties[line.index()]).sum();
                (-line_sum - MEASURED_PENALTY * self.estimate_change(pair)).exp()
            };
            let pair = *list_safe_pairs(&leaf)
                .choose_weighted(rng, get_weight)
                .ok()?;
            for line in pair {
                self.use_counts[line.index()] += 1.0;
            }
            leaf = draw_pair(&leaf, pair);
        }
        Some(leaf)
    }
}

/// A move's utility relative to the other safe moves of one position.
struct Observation {
    line: Line,
    advantage: f64,
    weight: f64,
}

/// The measurements from one solve.
struct SolveStatistics {
    leaf: Position,
    moves: Vec<Observation>,
    /// Each pair's change to the value of one position, relative to the other pairs.
    pairs: Vec<(Pair, f64)>,
}

impl SolveStatistics {
    /// Samples the solve's root and positions one or two safe lines below it, which need only lookups.
    fn new(solution: &Source, leaf: &Position, lead: i16, seed: u64) -> Option<Self> {
        let mut rng = seed::create_generator(seed, seed::hash_position(leaf));
        let mut draw_safe_line = |at: &Position| {
            choose_random(&find_safe_lines(at), &mut rng).map(|line| at.with_line_drawn(line))
        };
        let mut statistics = Self {
            leaf: *leaf,
            moves: Vec::new(),
            pairs: Vec::new(),
        };
        statistics.compare_moves(solution, leaf, lead, 1.0)?;
        let round_count = ((estimate_core_seconds(estimate_complexity(leaf))
            * SAMPLES_PER_CORE_SECOND)
            .min(MAX_SAMPLE_COUNT)
            / 2.0)
            .ceil();
        for _ in 0..round_count as usize {
            let Some(reply) = draw_safe_line(leaf) else {
                break;
            };
            statistics.compare_pairs(solution, &reply, -lead)?;
            let Some(next) = draw_safe_line(&reply) else {
                continue;
            };
            statistics.compare_pairs(solution, &next, lead)?;
            statistics.compare_moves(solution, &next, lead, 1.0 / round_count)?;
        }
        Some(statistics)
    }

    fn compare_moves(
        &mut self,
        solution: &Source,
        position: &Position,
        lead: i16,
        weight: f64,
    ) -> Option<()> {
        let lines = find_safe_lines(position);
        let children: Vec<_> = lines
            .iter()
            .map(|line| position.with_line_drawn(line))
            .collect();
        let utilities = solution
            .values(&children)
            .ok()?
            .into_iter()
            .map(|after| compute_utility(lead, -after));
        let advantages = lines.iter().zip(subtract_mean(utilities.collect()));
        self.moves
            .extend(advantages.map(|(line, advantage)| Observation {
                line,
                advantage,
                weight,
            }));
        Some(())
    }

    fn compare_pairs(&mut self, solution: &Source, position: &Position, lead: i16) -> Option<()> {
        // A change between two wide margins does not affect the result.
        let clamp_margin = |value: Value| (lead + value.0).clamp(-3, 3);
        let before = clamp_margin(solution.value(position).ok()?);
        let pairs = list_safe_pairs(position);
        let later: Vec<_> = pairs
            .iter()
            .map(|&pair| draw_pair(position, pair))
            .collect();
        let change = |after: Value| f64::from(clamp_margin(after).abs_diff(before)) / 2.0;
        let changes = subtract_mean(
            solution
                .values(&later)
                .ok()?
                .into_iter()
                .map(change)
                .collect(),
        );
        self.pairs.extend(pairs.into_iter().zip(changes));
        Some(())
    }
}
