//! Ranks moves by their average utility across solves.

use boxbase_game::{Line, Position, Value};

/// Returns the utility for a player who is `lead` boxes ahead and gains `value` from the remaining boxes. The
/// result dominates, because a wide margin is mostly noise from the random continuation.
pub(super) fn compute_utility(lead: i16, value: Value) -> f64 {
    const UTILITY_PER_BOX: f64 = 0.05;
    let margin = lead + value.0;
    f64::from(margin.signum()) + UTILITY_PER_BOX * f64::from(margin)
}

/// A weighted mean.
#[derive(Clone, Copy, Default)]
pub(super) struct WeightedMean {
    sum: f64,
    weight: f64,
}

impl WeightedMean {
    pub fn add(&mut self, sample: f64, weight: f64) {
        self.sum += weight * sample;
        self.weight += weight;
    }

    /// Returns the mean with `prior` added as a sample of the given `weight`, which regularises a mean of few
    /// samples.
    pub fn shrink_towards(self, prior: f64, weight: f64) -> f64 {
        (self.sum + weight * prior) / (self.weight + weight)
    }
}

/// Subtracts the mean of `numbers` from each of them.
pub(super) fn subtract_mean(mut numbers: Vec<f64>) -> Vec<f64> {
    let mean = numbers.iter().sum::<f64>() / numbers.len() as f64;
    for number in &mut numbers {
        *number -= mean;
    }
    numbers
}

/// For each line, its mean advantage over the other moves of the same continuations.
pub(super) struct MoveRanking(Vec<WeightedMean>);

impl MoveRanking {
    pub fn new(position: &Position) -> Self {
        Self(vec![WeightedMean::default(); position.board().line_count()])
    }

    pub fn add(&mut self, line: Line, advantage: f64, weight: f64) {
        self.0[line.index()].add(advantage, weight);
    }

    /// Returns the first of `lines` with the highest score, among those that have samples.
    pub fn find_best(&self, lines: impl IntoIterator<Item = Line>) -> Option<Line> {
        // Shrinking towards zero keeps a move with a single lucky sample from ranking first.
        const PRIOR_WEIGHT: f64 = 5.0;
        let score = |line: Line| self.0[line.index()].shrink_towards(0.0, PRIOR_WEIGHT);
        let tried = lines
            .into_iter()
            .filter(|line| self.0[line.index()].weight > 0.0);
        tried.reduce(|best, line| {
            if score(line) > score(best) {
                line
            } else {
                best
            }
        })
    }
}
