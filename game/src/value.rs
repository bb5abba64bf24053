//! The value of a position, and the penalty for moving last.

use std::fmt;
use std::ops::Neg;

use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::limits::MIN_PENALTY;

/// The net gain of the remaining boxes for the player to move, under best play by both.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(transparent)]
pub struct Value(pub i16);

impl Value {
    /// Returns the value of a move that completes `box_count` boxes and leads to a position worth
    /// `child_value`. A player who completes a box moves again.
    #[inline]
    pub fn from_move(box_count: u8, child_value: Value) -> Value {
        if box_count == 0 {
            -child_value
        } else {
            Value(i16::from(box_count) + child_value.0)
        }
    }
}

impl Neg for Value {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Wilson's penalty: points, zero or negative, for whoever draws the last line.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Penalty(i8);

impl Penalty {
    /// No penalty, as in the standard game.
    pub const NONE: Self = Self(0);
    /// The most negative penalty, in points.
    pub const MIN: i64 = MIN_PENALTY;

    /// Creates a penalty of `points`.
    ///
    /// # Errors
    /// If `points` is positive or below [`Penalty::MIN`].
    pub fn new(points: i64) -> Result<Self, Error> {
        if (Self::MIN..=0).contains(&points) {
            Ok(Self(points as i8))
        } else {
            Err(Error::Penalty(points.to_string()))
        }
    }

    /// The value of the full board, where the player to move has just drawn the last line.
    pub fn value(self) -> Value {
        Value(self.0.into())
    }

    /// The absolute value of the penalty.
    pub fn size(self) -> u8 {
        self.0.unsigned_abs()
    }
}
