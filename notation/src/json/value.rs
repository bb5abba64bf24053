//! Lazily parsed JSON. A value stays text until it is requested as a type, so memory use is bounded by the
//! input size.

use std::fmt;
use std::marker::PhantomData;

use boxbase_game::Game;
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::error::{Error, quote_excerpt};

/// The maximum number of members of an object or items of a list. A game has at most 312 moves.
pub(super) const MAX_ITEM_COUNT: usize = 1000;

/// A JSON object with case-insensitive member lookup.
#[derive(Default)]
pub(super) struct Object<'a>(Vec<(String, &'a RawValue)>);

impl<'a> Object<'a> {
    pub fn has(&self, name: &str) -> bool {
        self.get_raw(name).is_some()
    }

    /// Returns the unparsed member `name`, unless it is missing or null.
    pub fn get_raw(&self, name: &str) -> Option<&'a RawValue> {
        let member = self
            .0
            .iter()
            .find(|member| member.0.eq_ignore_ascii_case(name));
        member
            .map(|member| member.1)
            .filter(|value| value.get() != "null")
    }

    pub fn get<T: Deserialize<'a>>(&self, name: &str) -> Result<Option<T>, Error> {
        self.get_raw(name)
            .map(|value| parse(value.get()).map_err(|error| error.with_subject(name)))
            .transpose()
    }

    pub fn require<T: Deserialize<'a>>(&self, name: &str) -> Result<T, Error> {
        self.get(name)?
            .ok_or_else(|| Error::new(format!("the JSON has no {name}")))
    }

    /// Sets the start score of `game` from the member `name`, if it is present.
    pub fn apply_score(&self, game: Game, name: &str) -> Result<Game, Error> {
        match self.get::<[Count; 2]>(name)? {
            Some(score) => Ok(game.with_start_score(score.map(|boxes| boxes.0))?),
            None => Ok(game),
        }
    }

    /// Parses a member that the game does not depend on. An invalid value is treated as missing.
    pub fn get_optional<T: Deserialize<'a>>(&self, name: &str) -> Option<T> {
        self.get(name).ok().flatten()
    }
}

/// Parses a JSON fragment that is known to be syntactically valid.
pub(super) fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, Error> {
    serde_json::from_str(text).map_err(|error| {
        Error::new(format!(
            "{} in {}",
            format_cause(&error),
            quote_excerpt(text)
        ))
    })
}

/// Formats `error` without its position, which is relative to a fragment, and truncates it to 200 characters.
pub(super) fn format_cause(error: &serde_json::Error) -> String {
    let message = error.to_string();
    format!(
        "{:.200}",
        message.split(" at line ").next().unwrap_or_default()
    )
}

impl<'de: 'a, 'a> Deserialize<'de> for Object<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct ObjectVisitor;

        impl<'de> Visitor<'de> for ObjectVisitor {
            type Value = Object<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                collect_bounded(MAX_ITEM_COUNT, || map.next_entry()).map(Object)
            }
        }

        deserializer.deserialize_map(ObjectVisitor)
    }
}

/// A list of at most `LIMIT` items.
pub(super) struct BoundedList<T, const LIMIT: usize = MAX_ITEM_COUNT>(pub Vec<T>);

impl<'de, T: Deserialize<'de>, const LIMIT: usize> Deserialize<'de> for BoundedList<T, LIMIT> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct ListVisitor<T>(usize, PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for ListVisitor<T> {
            type Value = Vec<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a list")
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
                collect_bounded(self.0, || items.next_element())
            }
        }

        deserializer
            .deserialize_seq(ListVisitor(LIMIT, PhantomData))
            .map(Self)
    }
}

fn collect_bounded<T, E: de::Error>(
    limit: usize,
    mut next: impl FnMut() -> Result<Option<T>, E>,
) -> Result<Vec<T>, E> {
    let mut items = Vec::new();
    while let Some(item) = next()? {
        if items.len() == limit {
            return Err(E::custom(format_args!(
                "more than the limit of {limit} items"
            )));
        }
        items.push(item);
    }
    Ok(items)
}

/// The content of a JSON string, or the source text of any other value. Programs write numbers in both forms.
pub(super) struct ScalarText(pub String);

impl<'de> Deserialize<'de> for ScalarText {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = <&RawValue>::deserialize(deserializer)?.get();
        Ok(Self(
            serde_json::from_str(json).unwrap_or_else(|_| json.to_owned()),
        ))
    }
}

/// A count, written as `2`, `2.0` or `"2"`.
pub(super) struct Count(pub u16);

impl<'de> Deserialize<'de> for Count {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let ScalarText(text) = ScalarText::deserialize(deserializer)?;
        let digits = text.trim().strip_suffix(".0").unwrap_or(text.trim());
        digits
            .parse()
            .map(Self)
            .map_err(|_| de::Error::custom("expected a whole number from 0"))
    }
}
