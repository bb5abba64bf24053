//! The options of grading: which answers count as wrong, and where failures are written.

use std::fs;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::Serialize;

use crate::error::{Error, parse_choice};

/// The difference between a claimed and a true number that is attributed to floating-point rounding.
const ROUNDING_TOLERANCE: f64 = 1e-6;

/// The criterion for a correct move.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Judge {
    /// A move must preserve the value, so it is wrong if it loses a box.
    #[default]
    Margin,
    /// A move must preserve the result, so it is wrong only if it turns a win into less, or a tie into a loss.
    /// If all claimed values lie between -1 and 1, and fewer are wrong when read as results, they are read so.
    Result,
}

impl FromStr for Judge {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let choices = [("margin", Self::Margin), ("result", Self::Result)];
        parse_choice(text, &choices, "the judge", "margin or result")
    }
}

/// The criteria for a correct answer. The default requires exact values and optimal moves.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Rules {
    judge: Judge,
    tolerance: f64,
}

impl Rules {
    /// Creates rules under which a claimed value or result may differ from the true one by `tolerance`.
    ///
    /// # Errors
    /// If `tolerance` is negative or not finite.
    pub fn new(judge: Judge, tolerance: f64) -> Result<Self, Error> {
        if !(0.0..f64::INFINITY).contains(&tolerance) {
            return Err(Error::Tolerance(tolerance));
        }
        Ok(Self { judge, tolerance })
    }

    /// The criterion for a correct move.
    pub fn judge(self) -> Judge {
        self.judge
    }

    /// The maximum difference between a claimed value or result and the true one.
    pub fn tolerance(self) -> f64 {
        self.tolerance
    }

    pub(crate) fn is_within_tolerance(self, claimed: f64, expected: impl Into<f64>) -> bool {
        (claimed - expected.into()).abs() <= self.tolerance + ROUNDING_TOLERANCE
    }
}

/// The options of [`grade`](crate::grade) and [`examine`](crate::examine). [`Rules`] convert into them.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct GradingOptions {
    /// The criteria for a correct answer.
    pub rules: Rules,
    /// A claims file that receives every failure with its correct answer: CSV if the extension is `csv`, and
    /// otherwise JSON Lines.
    pub failures_path: Option<PathBuf>,
}

impl GradingOptions {
    /// Checks that writing the failures would not replace the file at `claims_path`.
    ///
    /// # Errors
    /// If both paths name the same regular file.
    pub fn check_claims_path(&self, claims_path: &Path) -> Result<(), Error> {
        if let Some(Ok(failures_path)) = self.failures_path.as_ref().map(fs::canonicalize)
            && failures_path.is_file()
            && fs::canonicalize(claims_path).is_ok_and(|path| path == failures_path)
        {
            return Err(Error::FailuresOverwriteClaims(claims_path.into()));
        }
        Ok(())
    }
}

impl From<Rules> for GradingOptions {
    fn from(rules: Rules) -> Self {
        Self {
            rules,
            failures_path: None,
        }
    }
}
