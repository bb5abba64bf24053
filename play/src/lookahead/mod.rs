//! Chooses a move out of exact reach, from exact solves of continuations of the game. `docs/playing.md`
//! describes the method.

mod budget;
mod neutral_pairs;
mod playout;
mod ranking;

use std::time::Instant;

use boxbase_game::{Game, Line, Position, Standing};
use boxbase_query::{Error, Tablebase};
use rand_chacha::ChaCha8Rng;

use self::budget::MoveBudget;
pub use self::budget::estimate_complexity;
use crate::greedy::{
    choose_greedy_move, choose_random, find_captures, find_safe_lines, select_cheapest,
};

/// Playouts are used if at most this many safe lines are left.
const MAX_PLAYOUT_SAFE_LINES: usize = 20;

/// Chooses a move within the tablebase's budget and by `deadline`. Returns `None` if the game is over.
pub(crate) fn choose_move(
    tablebase: &Tablebase,
    game: &Game,
    deadline: Instant,
    rng: &mut ChaCha8Rng,
) -> Result<Option<Line>, Error> {
    let position = game.position();
    let lead = game.standing().map_or(0, Standing::lead);
    let budget = MoveBudget::new(tablebase, deadline);

    let chosen = if !find_captures(position).is_empty() {
        match find_free_capture(position, rng) {
            None => budget.run_reserved(|| choose_declining_move(position, lead, &budget, rng))?,
            free => free,
        }
    } else if neutral_pairs::is_applicable(position, &budget, rng) {
        budget.run_reserved(|| neutral_pairs::find_best_move(position, lead, &budget, rng))?
    } else if find_safe_lines(position).len() <= MAX_PLAYOUT_SAFE_LINES {
        budget.run_reserved(|| {
            playout::find_best_move(
                position,
                lead,
                &playout::list_candidates(position),
                &budget,
                rng,
            )
        })?
    } else {
        // This early in a large game, no affordable solve distinguishes the safe moves.
        None
    };
    Ok(chosen.or_else(|| choose_greedy_move(position, rng)))
}

/// Returns a capture that preserves the option to decline the same number of boxes.
fn find_free_capture(position: &Position, rng: &mut ChaCha8Rng) -> Option<Line> {
    let declinable = position.peel().declinable;
    let is_free = |&line: &Line| position.with_line_drawn(line).peel().declinable == declinable;
    choose_random(
        &find_captures(position).iter().filter(is_free).collect(),
        rng,
    )
}

/// Returns the move that declines the last two boxes of a chain or four of a loop, or `None` if taking them
/// is better.
fn choose_declining_move(
    position: &Position,
    lead: i16,
    budget: &MoveBudget,
    rng: &mut ChaCha8Rng,
) -> Option<Line> {
    let peeled = position.peel();
    let offered = position
        .open_lines()
        .difference(peeled.quiet.open_lines())
        .difference(&find_captures(position));
    let declining = choose_random(
        &select_cheapest(&offered, |line| {
            position.with_line_drawn(line).peel().declinable
        }),
        rng,
    )?;
    playout::should_decline(&peeled, lead, budget, rng).then_some(declining)
}
