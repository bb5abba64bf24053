//! Computes marked scores with a solve, which reaches as far as a solve for plain values.

use boxbase_formats::index::{compute_stake, decode_cell};
use boxbase_game::{Peeled, Position};
use boxbase_query::{Error, Tablebase};

use crate::reach::Searched;
use crate::scoring::{Scoring, encode_marked_score};
use crate::side::Side;

/// A marked cell is a byte. Its two low bits are the mark.
const MARK_COUNT: u8 = 4;
/// The maximum number of points that the remaining six bits can hold.
const MAX_STAKE: i16 = (u8::MAX / MARK_COUNT) as i16;

/// Whether the points at stake in `position` fit in a marked cell.
pub fn is_supported(position: &Position) -> bool {
    compute_stake(&position.peel().quiet) <= MAX_STAKE
}

/// Computes the marked score after each legal move of `position`, which must satisfy [`is_supported`].
pub fn compute_child_scores(
    tablebase: &Tablebase,
    position: &Position,
) -> Result<Searched<Vec<i16>>, Error> {
    let offers: Vec<_> = position
        .moves()
        .map(|line| position.with_line_drawn(line).peel())
        .collect();
    let quiet: Vec<_> = offers.iter().map(|offer| offer.quiet).collect();
    let cells = Searched::from_query_result(tablebase.solve_marked(position, &quiet))?;
    let to_score = |(offer, cell): (&Peeled, u8)| {
        Scoring::Marked.score_offer(offer, decode_score(&offer.quiet, cell))
    };
    Ok(cells.map(|cells| offers.iter().zip(cells).map(to_score).collect()))
}

/// Decodes the mover's marked score from `cell`, which holds the points and the mark of the other player.
fn decode_score(quiet: &Position, cell: u8) -> i16 {
    let first_loony = match cell % MARK_COUNT {
        0 => Side::Opponent,
        1 => Side::Neither,
        _ => Side::Mover,
    };
    encode_marked_score(
        decode_cell(compute_stake(quiet), cell / MARK_COUNT),
        first_loony,
    )
}
