//! The fixed partition of all positions into a training set and a test set.

use std::str::FromStr;

use boxbase_game::{Position, Symmetry};
use boxbase_play::seed;

use crate::error::{Error, parse_choice};

/// One position in this many belongs to the test set.
pub(super) const TEST_SPLIT_DIVISOR: u64 = 10;

/// A part of the fixed partition of all positions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Split {
    /// About nine tenths of the positions.
    Train,
    /// The remaining tenth.
    Test,
}

impl Split {
    /// Returns the split of `position`. It depends on no seed, and is the same for all reflections and rotations.
    pub fn from_position(position: &Position) -> Self {
        let hash = Symmetry::ALL
            .iter()
            .map(|symmetry| seed::mix_bits(seed::hash_position(&symmetry.map_position(position))))
            .fold(0, u64::wrapping_add);
        if seed::mix_bits(hash).is_multiple_of(TEST_SPLIT_DIVISOR) {
            Self::Test
        } else {
            Self::Train
        }
    }
}

impl FromStr for Split {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let choices = [("train", Self::Train), ("test", Self::Test)];
        parse_choice(text, &choices, "a split", "train or test")
    }
}
