//! Wilson confidence intervals for a proportion.

use serde::Serialize;

/// A proportion between 0 and 1, with its 95% Wilson confidence interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Interval {
    /// The observed proportion.
    pub share: f64,
    /// The interval's lower end.
    pub low: f64,
    /// The interval's upper end.
    pub high: f64,
}

impl Interval {
    /// Computes the interval of `successes` out of `trials`, which must be positive.
    pub fn new(successes: f64, trials: f64) -> Self {
        const Z_95_PERCENT: f64 = 1.959_963_984_540_054;
        let centre = successes + Z_95_PERCENT * Z_95_PERCENT / 2.0;
        let radius = Z_95_PERCENT
            * (successes * (trials - successes) / trials + Z_95_PERCENT * Z_95_PERCENT / 4.0)
                .sqrt();
        let low = if successes == 0.0 {
            0.0
        } else {
            (centre - radius) / (trials + Z_95_PERCENT * Z_95_PERCENT)
        };
        let high = if successes == trials {
            1.0
        } else {
            (centre + radius) / (trials + Z_95_PERCENT * Z_95_PERCENT)
        };
        Self {
            share: successes / trials,
            low,
            high,
        }
    }

    /// Converts a proportion to a percentage that, at one decimal, rounds to 0 or 100 only if it is exactly
    /// that.
    pub fn to_percent(share: f64) -> f64 {
        if share > 0.0 && share < 1.0 {
            (100.0 * share).clamp(0.1, 99.9)
        } else {
            100.0 * share
        }
    }
}

impl std::fmt::Display for Interval {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [share, low, high] = [self.share, self.low, self.high].map(Self::to_percent);
        write!(f, "{share:.1}% ({low:.1}-{high:.1})")
    }
}
