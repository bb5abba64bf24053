//! Evaluates moves by playouts, which play greedily until a solve is cheap. This method is used when few safe
//! lines are left.

use boxbase_game::{Line, Peeled, Position, Value};
use rand::{Rng, RngExt};

use super::budget::{LeafSolver, MoveBudget, estimate_complexity, estimate_core_seconds};
use super::ranking::{MoveRanking, compute_utility, subtract_mean};
use crate::greedy::{choose_random, find_safe_lines, select_cheapest};
use crate::seed;

/// The maximum number of sacrifices among the candidate moves.
const MAX_SACRIFICES: usize = 8;
/// The target number of playouts per move while safe lines remain. Without safe lines, playouts hardly
/// differ.
const PLAYOUTS_WITH_SAFE_LINES: usize = 48;
const PLAYOUTS_WITHOUT_SAFE_LINES: usize = 4;
/// The maximum complexity at which a playout ends in a solve.
const MAX_LEAF_COMPLEXITY: f64 = 23.0;
/// Core-seconds of one playout step, per square of the number of open lines.
const STEP_SECONDS: f64 = 1e-8;

/// Returns a sort key for the boxes that a move offers. Offers that cannot be declined come first, in
/// ascending size. Among the others a loop ranks before a chain, because declining a loop costs more.
fn rank_sacrifice(after: &Peeled) -> impl Ord + use<> {
    (
        after.declinable.is_some(),
        i16::from(after.coins) - 2 * i16::from(after.declinable.unwrap_or(0)),
    )
}

/// Lists the safe moves and the smallest sacrifices of a quiet position, ordered by [`rank_sacrifice`]. Each
/// chain is represented by one line.
pub(super) fn list_candidates(quiet: &Position) -> Vec<Line> {
    let mut moves: Vec<_> = quiet
        .moves()
        .map(|line| (line, quiet.with_line_drawn(line).peel()))
        .collect();
    moves.sort_by_key(|(_, after)| (rank_sacrifice(after), after.quiet));
    moves.dedup_by_key(|(_, after)| after.quiet);
    // Loony moves are not considered while a safe move exists.
    let safe_count = find_safe_lines(quiet).len();
    moves.retain(|(_, after)| safe_count == 0 || after.declinable.is_none());
    moves
        .into_iter()
        .map(|(line, _)| line)
        .take(safe_count + MAX_SACRIFICES)
        .collect()
}

/// Returns the line of `lines` that scores best in playouts from a quiet position.
pub(super) fn find_best_move(
    quiet: &Position,
    lead: i16,
    lines: &[Line],
    budget: &MoveBudget,
    rng: &mut impl Rng,
) -> Option<Line> {
    let plan = PlayoutPlan::new(quiet, lines.len(), budget);
    let mut ranking = MoveRanking::new(quiet);
    for _ in (0..plan.round_count).take_while(|_| !budget.is_expired()) {
        let seed = rng.random();
        let play = |&line: &Line, solver: LeafSolver| {
            let after = quiet.with_line_drawn(line).peel();
            let remaining_value = play_out(
                &after.quiet,
                Some((solver, plan.leaf_complexity)),
                &mut seed::create_generator(seed, 0),
            )?;
            Some(compute_utility(lead, -after.compute_value(remaining_value)))
        };
        let Some(utilities) = budget
            .map_with_solver(lines, plan.leaf_complexity, play)
            .into_iter()
            .collect()
        else {
            break;
        };
        for (&line, advantage) in lines.iter().zip(subtract_mean(utilities)) {
            ranking.add(line, advantage, 1.0);
        }
    }
    ranking
        .find_best(lines.iter().copied())
        .or(lines.first().copied())
}

/// Whether declining the coins of `peeled`, all of which can be declined, scores better than taking them.
pub(super) fn should_decline(
    peeled: &Peeled,
    lead: i16,
    budget: &MoveBudget,
    rng: &mut impl Rng,
) -> bool {
    let plan = PlayoutPlan::new(&peeled.quiet, 1, budget);
    let seed = rng.random();
    let play = |&round: &u64, solver: LeafSolver| {
        if budget.is_expired() {
            return None;
        }
        play_out(
            &peeled.quiet,
            Some((solver, plan.leaf_complexity)),
            &mut seed::create_generator(seed, round),
        )
    };
    let rounds: Vec<_> = (0..plan.round_count as u64).collect();
    let results = budget.map_with_solver(&rounds, plan.leaf_complexity, play);
    let mut remaining_values: Vec<_> = results.into_iter().flatten().collect();
    if remaining_values.is_empty() {
        // Without time for a solve, a playout to the end of the game still shows who has control.
        remaining_values.extend(play_out(&peeled.quiet, None, rng));
    }
    let gain = |remaining_value: &Value| {
        let taking = Value(i16::from(peeled.coins) + remaining_value.0);
        compute_utility(lead, -taking) - compute_utility(lead, taking)
    };
    remaining_values.iter().map(gain).sum::<f64>() > 0.0
}

/// The division of a move's budget among playouts.
struct PlayoutPlan {
    /// The number of playouts per move.
    round_count: usize,
    /// The complexity at which a playout ends in a solve.
    leaf_complexity: f64,
}

impl PlayoutPlan {
    fn new(quiet: &Position, move_count: usize, budget: &MoveBudget) -> Self {
        let target_count = if find_safe_lines(quiet).is_empty() {
            PLAYOUTS_WITHOUT_SAFE_LINES
        } else {
            PLAYOUTS_WITH_SAFE_LINES
        };
        let leaf_complexity = budget
            .find_max_complexity(1.0 / (target_count * move_count) as f64)
            .min(MAX_LEAF_COMPLEXITY);
        let step_count = (estimate_complexity(quiet) - leaf_complexity).max(0.0);
        let playout_seconds = estimate_core_seconds(leaf_complexity)
            + step_count * quiet.open_lines().len().pow(2) as f64 * STEP_SECONDS;
        let round_count = (budget.core_seconds / (playout_seconds * move_count as f64)) as usize;
        Self {
            round_count: round_count.min(target_count),
            leaf_complexity,
        }
    }
}

/// Estimates the value of a quiet position. Each player makes the smallest sacrifice until a solve is
/// affordable, and each offer is then taken or declined, whichever is better. Returns `None` if the
/// budget expires.
///
/// `leaf_solver` is the solver and the complexity at which it takes over. Without one, the game is played to its end.
fn play_out(
    quiet: &Position,
    leaf_solver: Option<(LeafSolver, f64)>,
    rng: &mut impl Rng,
) -> Option<Value> {
    let mut position = *quiet;
    let mut offers = Vec::new();
    let leaf_value = loop {
        if position.is_over() {
            break position.penalty().value();
        }
        if let Some((solver, leaf_complexity)) = leaf_solver
            && leaf_complexity > 0.0
            && estimate_complexity(&position) <= leaf_complexity
        {
            break solver.solve(&position)?.value(&position).ok()?;
        }
        let mut lines = find_safe_lines(&position);
        if lines.is_empty() {
            lines = select_cheapest(position.open_lines(), |line| {
                rank_sacrifice(&position.with_line_drawn(line).peel())
            });
        }
        let after = position.with_line_drawn(choose_random(&lines, rng)?).peel();
        position = after.quiet;
        offers.push(after);
    };
    Some(
        offers
            .iter()
            .rev()
            .fold(leaf_value, |remaining_value, after| {
                -after.compute_value(remaining_value)
            }),
    )
}
