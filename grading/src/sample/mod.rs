//! Seeded samples of labelled positions: their options, generation and export.

mod arrays;
mod checkpoint;
mod cost;
mod export;
mod filter;
mod generator;
mod npz;
mod roots;
mod split;
mod stream;
mod text_rows;

use std::ops::RangeInclusive;

use boxbase_game::{Game, Position, Standing};
use boxbase_query::Tablebase;

pub use self::arrays::Arrays;
pub use self::export::{ExportFormat, Exporter};
pub use self::filter::Filter;
pub use self::generator::Play;
pub use self::split::Split;
pub(crate) use self::stream::{MAX_BATCH_SIZE, SampleStream};
use crate::error::Error;
use crate::label::{LabelledPosition, UnlabelledPosition};

/// The options of a seeded sequence of labelled positions. The sequence is the same on any number of threads, and a
/// larger `count` only extends it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sampler {
    /// Every sampled position is this one or a descendant of it. It is usually an empty board.
    pub root: Position,
    /// The score and mover at `root`. If set, each position has those of the play that led to it.
    pub standing: Option<Standing>,
    /// The number of positions.
    pub count: usize,
    /// The seed of the random choices.
    pub seed: u64,
    /// The distribution of the positions.
    pub play: Play,
    /// The permitted numbers of open lines. A finished game is never sampled.
    pub open_lines: RangeInclusive<usize>,
    /// Whether to keep only positions in which some move is worse than the best.
    pub choice_matters: bool,
    /// Further conditions that every position must meet.
    pub filters: Vec<Filter>,
    /// Whether to skip repeated positions.
    pub distinct: bool,
    /// The split to which every position, and every sampled root, must belong.
    pub split: Option<Split>,
    /// If set, intermediate roots are sampled, and one solve of each labels this many distinct descendants.
    ///
    /// The roots have as many open lines as `open_lines` permits, or more if they would have too few descendants in
    /// that range. If the range ends at `usize::MAX`, they have as many as the budget can solve.
    pub positions_per_root: Option<usize>,
}

impl Sampler {
    /// The maximum of [`Self::positions_per_root`].
    pub const MAX_POSITIONS_PER_ROOT: usize = 1_000_000;

    /// Creates a sampler of `count` positions from random play below `root`, with seed 0, no score and no filter.
    pub fn new(root: Position, count: usize) -> Self {
        Self {
            root,
            standing: None,
            count,
            seed: 0,
            play: Play::default(),
            open_lines: 1..=usize::MAX,
            choice_matters: false,
            filters: Vec::new(),
            distinct: false,
            split: None,
            positions_per_root: None,
        }
    }

    /// Like [`Self::new`] below the last position of `game`, but tracks the score and mover.
    ///
    /// # Errors
    /// If the score or mover of `game` is unknown.
    pub fn with_score(game: &Game, count: usize) -> Result<Self, Error> {
        let standing = game
            .standing()
            .ok_or_else(|| Error::UnknownScore((*game.position()).into()))?;
        Ok(Self {
            standing: Some(standing),
            ..Self::new(*game.position(), count)
        })
    }

    /// Passes the positions to `consume` in order, one batch at a time. Uses the current rayon pool.
    ///
    /// # Errors
    /// If the options are invalid, a position is out of reach, too few pass the filters, a table is damaged, or
    /// `consume` fails.
    pub fn for_each_batch(
        &self,
        tablebase: &Tablebase,
        mut consume: impl FnMut(Vec<LabelledPosition>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut stream = SampleStream::with_checked_cost(self, tablebase)?;
        while let Some(batch) = stream.next_labelled_batch()? {
            consume(batch)?;
        }
        Ok(())
    }

    /// Returns all the positions.
    ///
    /// # Errors
    /// As for [`Self::for_each_batch`].
    pub fn sample(&self, tablebase: &Tablebase) -> Result<Vec<LabelledPosition>, Error> {
        let mut rows = Vec::new();
        self.for_each_batch(tablebase, |batch| {
            rows.extend(batch);
            Ok(())
        })?;
        Ok(rows)
    }

    /// The root with its score and mover.
    pub(crate) fn start(&self) -> UnlabelledPosition {
        UnlabelledPosition {
            position: self.root,
            standing: self.standing,
        }
    }

    /// Returns the numbers of open lines that are both permitted and possible below the root.
    pub(crate) fn resolve_open_line_range(&self) -> Result<RangeInclusive<usize>, Error> {
        let open_lines = self.root.open_lines().len();
        let min = 1.max(*self.open_lines.start());
        let max = open_lines.min(*self.open_lines.end());
        if min > max {
            return Err(Error::EmptyOpenLineRange {
                board: self.root.board(),
                open_lines,
            });
        }
        if max == 1 && (self.choice_matters || self.filters.contains(&Filter::Sacrifice)) {
            return Err(Error::NoChoice);
        }
        Ok(min..=max)
    }
}
