//! Generates the unlabelled positions of a sample. Each is a function of the seed and of its index alone.
//!
//! Users reproduce data sets from their seeds, so the use of random numbers here must never change.

use std::ops::{Range, RangeInclusive};
use std::str::FromStr;

use boxbase_game::Position;
use boxbase_play::{choose_greedy_move, seed};
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};
use rayon::prelude::*;

use super::Sampler;
use crate::error::{Error, parse_choice};
use crate::label::UnlabelledPosition;

/// The distribution of sampled positions.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Play {
    /// Every position is equally likely, so most have about half of the lines open.
    Uniform,
    /// Random moves. Every number of open lines is equally likely.
    #[default]
    Random,
    /// Like `Random`, but both players capture boxes and give away as few as they can.
    Sensible,
}

impl FromStr for Play {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let choices = [
            ("uniform", Self::Uniform),
            ("random", Self::Random),
            ("sensible", Self::Sensible),
        ];
        parse_choice(text, &choices, "play", "uniform, random or sensible")
    }
}

/// An infinite sequence of random descendants of one position.
pub(super) struct PositionGenerator<'a> {
    sampler: &'a Sampler,
    min_open_lines: usize,
    /// Entry `i` is the total weight of the positions with at most `min_open_lines + i` open lines.
    cumulative_weights: Vec<f64>,
}

impl<'a> PositionGenerator<'a> {
    pub fn new(sampler: &'a Sampler) -> Result<Self, Error> {
        Ok(Self::with_range(
            sampler,
            sampler.resolve_open_line_range()?,
        ))
    }

    /// Overrides the sampler's numbers of open lines with `range`, which must be non-empty and possible.
    pub fn with_range(sampler: &'a Sampler, range: RangeInclusive<usize>) -> Self {
        let mut total_weight = 0.0;
        let min_open_lines = *range.start();
        let cumulative_weights = range.map(|open_line_count| {
            total_weight += match sampler.play {
                Play::Uniform => count_subsets(sampler.root.open_lines().len(), open_line_count),
                Play::Random | Play::Sensible => 1.0,
            };
            total_weight
        });
        Self {
            sampler,
            min_open_lines,
            cumulative_weights: cumulative_weights.collect(),
        }
    }

    pub fn generate(&self, index: usize) -> UnlabelledPosition {
        let sampler = self.sampler;
        let weights = &self.cumulative_weights;
        let mut rng = seed::create_generator(sampler.seed, index as u64);
        let threshold = rng.random::<f64>() * weights[weights.len() - 1];
        let open_line_count =
            self.min_open_lines + weights.partition_point(|&weight| weight < threshold);
        if sampler.play == Play::Sensible {
            return sampler.start().play_greedily(open_line_count, &mut rng);
        }
        let mut lines: Vec<_> = sampler.root.moves().collect();
        let (open_lines, _) = lines.partial_shuffle(&mut rng, open_line_count);
        let position = sampler
            .root
            .restrict_to(&open_lines.iter().copied().collect());
        sampler.start().play_in_random_order(position, &mut rng)
    }

    /// Generates the positions at `indexes` in parallel, and keeps those that may pass the sampler's filters.
    pub fn generate_accepted(&self, indexes: Range<usize>) -> Vec<UnlabelledPosition> {
        indexes
            .into_par_iter()
            .map(|index| self.generate(index))
            .filter(|item| self.sampler.accept_position(&item.position))
            .collect()
    }
}

impl UnlabelledPosition {
    /// Plays greedy moves until `open_line_count` lines are open.
    fn play_greedily(mut self, open_line_count: usize, rng: &mut impl Rng) -> Self {
        while self.position.open_lines().len() > open_line_count
            && let Some(line) = choose_greedy_move(&self.position, rng)
        {
            self = self.with_line_drawn(line);
        }
        self
    }

    /// Advances to the descendant `target`. If the score is tracked, the lines are drawn in a random order.
    pub(crate) fn play_in_random_order(self, target: Position, rng: &mut impl Rng) -> Self {
        if self.standing.is_none() {
            return Self {
                position: target,
                standing: None,
            };
        }
        let drawn_lines = self.position.open_lines().difference(target.open_lines());
        let mut lines: Vec<_> = drawn_lines.iter().collect();
        lines.shuffle(rng);
        lines.into_iter().fold(self, Self::with_line_drawn)
    }
}

/// Returns the binomial coefficient. `subset_size` must not exceed `set_size`.
pub(super) fn count_subsets(set_size: usize, subset_size: usize) -> f64 {
    (0..subset_size)
        .map(|index| (set_size - index) as f64 / (index + 1) as f64)
        .product()
}
