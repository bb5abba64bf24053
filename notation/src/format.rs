//! The enumeration of input notations and their user-facing names.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::name_lookup::{UnknownName, find_by_name};

/// A notation of positions or games.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// Position text such as `4x4`, `1x1:1110` or `2x3/0,3,9`, and Boxbase's JSON and links.
    Boxbase,
    /// A history, moves such as `P1(h,0,1)` or `h 0 1`, a dbn string, or a serialised state.
    OpenSpiel,
    /// A Kaggle replay or observation.
    Kaggle,
    /// A record of the Chinese Computer Games Championship, or a `.dbr` file.
    Championship,
    /// A link to trmph's board, as Little Golem's players use, or its moves alone.
    Trmph,
    /// A game downloaded from Little Golem.
    LittleGolem,
    /// Moves as pairs of dots, such as `e3-f3`.
    Dots,
    /// CodinGame's moves, such as `A1 T`.
    CodinGame,
    /// A board drawn as a grid of dots.
    Grid,
    /// Wilson's problem file, which is a grid below a line of settings.
    Wilson,
    /// KSquares' dialect of the `.dbl` file.
    KSquares,
    /// Dabble's own `.dbl` file.
    Dabble,
    /// Medworth's `.pos` file.
    Medworth,
}

impl Format {
    /// Every format.
    pub const ALL: [Self; 13] = [
        Self::Boxbase,
        Self::OpenSpiel,
        Self::Kaggle,
        Self::Championship,
        Self::Trmph,
        Self::LittleGolem,
        Self::Dots,
        Self::CodinGame,
        Self::Grid,
        Self::Wilson,
        Self::KSquares,
        Self::Dabble,
        Self::Medworth,
    ];

    /// The name by which users choose this format.
    pub fn name(self) -> &'static str {
        match self {
            Self::Boxbase => "boxbase",
            Self::OpenSpiel => "openspiel",
            Self::Kaggle => "kaggle",
            Self::Championship => "championship",
            Self::Trmph => "trmph",
            Self::LittleGolem => "littlegolem",
            Self::Dots => "dots",
            Self::CodinGame => "codingame",
            Self::Grid => "grid",
            Self::Wilson => "wilson",
            Self::KSquares => "dbl",
            Self::Dabble => "dabble",
            Self::Medworth => "pos",
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Serialize for Format {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Format {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?
            .parse()
            .map_err(de::Error::custom)
    }
}

#[cfg(feature = "openapi")]
impl utoipa::PartialSchema for Format {
    fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
        utoipa::openapi::ObjectBuilder::new()
            .schema_type(utoipa::openapi::Type::String)
            .description(Some("A notation of positions or games."))
            .enum_values(Some(Self::ALL.map(Self::name)))
            .into()
    }
}

#[cfg(feature = "openapi")]
impl utoipa::ToSchema for Format {}

impl FromStr for Format {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        find_by_name(&Self::ALL, Self::name, name)
    }
}
