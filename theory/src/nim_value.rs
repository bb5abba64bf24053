//! The value type of Nimstring, the game in which boxes do not count and whoever takes the last one loses.

use std::fmt;
use std::ops::Add;

use serde::{Serialize, Serializer};

/// A Nimstring value. Its text is `0`, `*1`, `*2`, ... or `loony`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum NimValue {
    /// Plays like a Nim heap of this size, so the player to move loses only at 0.
    Star(u8),
    /// The player to move may take or decline boxes, and so wins whatever lies beside them.
    Loony,
}

impl NimValue {
    /// Whether the player to move wins Nimstring.
    pub fn mover_wins(self) -> bool {
        self != Self::Star(0)
    }

    /// Whether a move that takes `boxes` boxes and leaves this value is winning.
    pub fn is_winning_after(self, boxes: u8) -> bool {
        self.mover_wins() == (boxes > 0)
    }
}

/// The nim-sum.
impl Add for NimValue {
    type Output = Self;

    #[expect(
        clippy::suspicious_arithmetic_impl,
        reason = "nimbers add by exclusive or"
    )]
    fn add(self, other: Self) -> Self {
        match (self, other) {
            (Self::Star(a), Self::Star(b)) => Self::Star(a ^ b),
            _ => Self::Loony,
        }
    }
}

impl fmt::Display for NimValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Star(0) => f.pad("0"),
            Self::Star(size) => f.pad(&format!("*{size}")),
            Self::Loony => f.pad("loony"),
        }
    }
}

impl Serialize for NimValue {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(feature = "openapi")]
impl utoipa::PartialSchema for NimValue {
    fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
        utoipa::openapi::ObjectBuilder::new()
            .schema_type(utoipa::openapi::Type::String)
            .description(Some("A Nimstring value: `0`, `*1`, `*2`, ... or `loony`."))
            .examples(["*2"])
            .into()
    }
}

#[cfg(feature = "openapi")]
impl utoipa::ToSchema for NimValue {}
