//! The choice of positions for an exam, and the enumeration of all positions below a root.

use std::iter;

use boxbase_game::{Board, Line, Position};
use boxbase_play::seed;

use super::suite::Suite;
use crate::error::Error;
use crate::label::UnlabelledPosition;
use crate::sample::Sampler;

/// The positions that an agent is asked about.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Questions {
    /// Exactly the sampler's positions. Use this to measure an agent on a known distribution.
    Sampled(Sampler),
    /// The sampler's positions, with up to about a quarter replaced by positions whose best moves need theory, such
    /// as declining a loop. Those pass the sampler's filters too. Use this to find bugs.
    SampledWithTheory(Sampler),
    /// Every position below the sampler's root that passes its filters. Its count, seed and play are ignored.
    /// The root has at most [`Questions::MAX_LINES`] open lines.
    All(Sampler),
    /// Small positions of every kind on many boards.
    Suite(Suite),
}

impl Questions {
    /// The maximum number of open lines of the root of [`Questions::All`]. The empty 3x3 board has this many.
    pub const MAX_LINES: usize = 24;

    /// The boards on which questions are asked.
    pub fn boards(&self) -> Vec<Board> {
        match self {
            Self::Sampled(sampler) | Self::SampledWithTheory(sampler) | Self::All(sampler) => {
                vec![sampler.root.board()]
            }
            Self::Suite(_) => Suite::boards().collect(),
        }
    }
}

/// Iterates over the positions below the sampler's root that may pass its filters, in ascending order of open lines.
pub(super) fn iter_all_positions(
    sampler: &Sampler,
) -> Result<impl Iterator<Item = UnlabelledPosition>, Error> {
    let open_lines = sampler.root.open_lines().len();
    if open_lines > Questions::MAX_LINES {
        return Err(Error::TooManyPositions {
            open_lines,
            limit: Questions::MAX_LINES,
        });
    }
    let mut rng = seed::create_generator(0, 0);
    Ok(sampler
        .resolve_open_line_range()?
        .flat_map(|open_line_count| iter_descendants(sampler.root, open_line_count))
        .filter(|position| sampler.accept_position(position))
        .map(move |position| sampler.start().play_in_random_order(position, &mut rng)))
}

/// Iterates over the descendants of `root` that have `open_line_count` open lines, which must be at least 1.
fn iter_descendants(root: Position, open_line_count: usize) -> impl Iterator<Item = Position> {
    let lines: Vec<Line> = root.moves().collect();
    // Gosper's hack: the next larger integer with the same number of set bits.
    let next_mask = |&mask: &u64| {
        let carried = mask + (1 << mask.trailing_zeros());
        Some(carried | (mask ^ carried) >> (mask.trailing_zeros() + 2))
    };
    let mask_limit = 1 << lines.len();
    iter::successors(Some((1 << open_line_count) - 1), next_mask)
        .take_while(move |&mask| mask < mask_limit)
        .map(move |mask| {
            let indexes = (0..lines.len()).filter(|index| mask >> index & 1 == 1);
            root.restrict_to(&indexes.map(|index| lines[index]).collect())
        })
}
