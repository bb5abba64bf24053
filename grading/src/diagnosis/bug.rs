//! The bugs that a report can name.

use serde::Serialize;

/// A common mistake in solvers, or a convention that differs from Boxbase's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Bug {
    /// Values are from the opponent's point of view, or the worst move is chosen.
    FlippedSign,
    /// The player who completes a box does not move again.
    NoExtraTurn,
    /// Captures are compulsory.
    NeverDeclines,
    /// Rows and columns are transposed.
    RowsAndColumnsSwapped,
    /// Lines are numbered in another order.
    OtherNumbering,
    /// Values give the winner, not the margin.
    ValuesAreSigns,
}

impl Bug {
    /// The name that the text report shows.
    pub fn name(self) -> &'static str {
        match self {
            Self::FlippedSign => "flipped sign",
            Self::NoExtraTurn => "no extra turn",
            Self::NeverDeclines => "never declining a box",
            Self::RowsAndColumnsSwapped => "rows and columns swapped",
            Self::OtherNumbering => "other line numbers",
            Self::ValuesAreSigns => "values that look like signs",
        }
    }

    /// The approximate probability that the bug changes the answer for a position, and so can match an error at all.
    pub(super) fn effect_probability(self) -> f64 {
        match self {
            Self::NeverDeclines => 0.1,
            _ => 1.0,
        }
    }
}

/// A bug that reproduces a solver's wrong answers.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Diagnosis {
    /// The bug.
    pub bug: Bug,
    /// The number of wrong answers that it reproduces.
    pub fits: usize,
    /// The number of wrong answers on which it was tested.
    pub of: usize,
    /// A description of the mistake and of the correct behaviour.
    pub explanation: String,
}
