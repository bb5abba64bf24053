//! Serializes boards, positions and games as their text.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::board::Board;
use crate::game::Game;
use crate::position::Position;

macro_rules! impl_serde_as_text {
    ($type:ty, $description:literal, $example:literal) => {
        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(&self.to_string())
            }
        }

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?
                    .parse()
                    .map_err(de::Error::custom)
            }
        }

        #[cfg(feature = "openapi")]
        impl utoipa::PartialSchema for $type {
            fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
                utoipa::openapi::ObjectBuilder::new()
                    .schema_type(utoipa::openapi::Type::String)
                    .description(Some($description))
                    .examples([$example])
                    .into()
            }
        }

        #[cfg(feature = "openapi")]
        impl utoipa::ToSchema for $type {}
    };
}

impl_serde_as_text!(Board, "Rows and columns of boxes.", "2x3");
impl_serde_as_text!(
    Position,
    "A position as text: its size, then one digit a line, 1 for drawn.",
    "1x1:1110"
);
impl_serde_as_text!(
    Game,
    "A game as text: its start, then its moves.",
    "2x3/0,3,9"
);
