//! Parses the named fields of an agent's reply or of a row in a claims file.

use std::collections::BTreeMap;
use std::sync::Arc;

use boxbase_game::LineLocation;
use boxbase_notation::sanitize_text;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::reply::{Choice, Reply};

/// The spellings of an empty cell in pandas, R and databases. NaN is excluded, because a solver may compute
/// it.
const MISSING_VALUES: [&str; 6] = ["", "na", "n/a", "<na>", "null", "none"];

/// A recognised field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Field {
    /// The position that the other fields describe.
    Position,
    /// The position's value.
    Value,
    /// `val`, a fallback for `value`.
    Val,
    /// Win, tie or loss.
    Result,
    /// A line.
    Move,
    /// A weight for each line.
    Policy,
    /// The extra information that an agent requests in its queries.
    Want,
    /// How an agent numbers the lines.
    Numbering,
}

impl Field {
    const NAMES: [(&str, Self); 8] = [
        ("position", Self::Position),
        ("value", Self::Value),
        ("val", Self::Val),
        ("result", Self::Result),
        ("move", Self::Move),
        ("policy", Self::Policy),
        ("want", Self::Want),
        ("numbering", Self::Numbering),
    ];

    /// Returns the field called `name`, ignoring case.
    pub fn from_name(name: &str) -> Option<Self> {
        let name = name.trim_start_matches('#').trim();
        Self::NAMES
            .into_iter()
            .find(|(known, _)| name.eq_ignore_ascii_case(known))
            .map(|(_, field)| field)
    }

    /// Whether the field holds a claim that can be graded.
    pub fn is_claim(self) -> bool {
        !matches!(self, Self::Position | Self::Want | Self::Numbering)
    }
}

/// The error of parsing fields. Each variant holds the offending text.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum FieldError {
    /// A line is not a JSON object.
    #[error("expected a JSON object, found `{:.80}`", sanitize_text(.0))]
    Object(String),
    /// Two names are spellings of one field.
    #[error("{} is given twice, in different spellings", sanitize_text(.0))]
    Twice(String),
    /// A value is not a number.
    #[error("the value \"{:.40}\" is no number", sanitize_text(.0))]
    Value(String),
    /// A result is not a win, tie or loss.
    #[error("the result \"{:.40}\" is not win, tie or loss, nor a number from -1 to 1", sanitize_text(.0))]
    Result(String),
    /// A move names no line.
    #[error("the move \"{:.40}\" is neither a line's number nor like h(0,1)", sanitize_text(.0))]
    Move(String),
    /// A policy is not a list of numbers.
    #[error("the policy \"{:.40}\" is not a list of numbers", sanitize_text(.0))]
    Policy(String),
}

/// The text of each field of one JSON object or one row.
#[derive(Default)]
pub struct Fields {
    texts: [Option<String>; Field::NAMES.len()],
    unread: Arc<[String]>,
}

impl Fields {
    /// Creates an empty set of fields. `unread` lists the names of the unrecognised fields.
    pub fn with_unread(unread: Arc<[String]>) -> Self {
        Self {
            texts: Default::default(),
            unread,
        }
    }

    /// Reads one JSON object. It may hold `NaN` and `Infinity`, as Python writes them.
    ///
    /// # Errors
    /// If `text` is not a JSON object, or has a field twice.
    pub fn from_json(text: &str) -> Result<Self, FieldError> {
        let with_quoted_constants;
        let object: BTreeMap<String, &RawValue> = match serde_json::from_str(text) {
            Ok(object) => object,
            Err(_) => {
                with_quoted_constants = text
                    .replace("NaN", "\"NaN\"")
                    .replace("-Infinity", "\"-inf\"")
                    .replace("Infinity", "\"inf\"");
                serde_json::from_str(&with_quoted_constants)
                    .map_err(|_| FieldError::Object(text.into()))?
            }
        };
        let mut fields = Self::default();
        let mut unread = Vec::new();
        for (name, content) in object {
            match Field::from_name(&name) {
                None => unread.push(name),
                Some(field) if fields.get(field).is_some() => return Err(FieldError::Twice(name)),
                Some(field) if content.get().starts_with('"') => {
                    fields.set(
                        field,
                        &String::deserialize(content)
                            .map_err(|_| FieldError::Object(text.into()))?,
                    );
                }
                Some(field) => fields.set(field, content.get()),
            }
        }
        Ok(Self {
            unread: unread.into(),
            ..fields
        })
    }

    /// Sets the text of `field`, or clears it if `text` denotes an empty cell.
    pub fn set(&mut self, field: Field, text: &str) {
        let text = text.trim();
        let is_missing = MISSING_VALUES
            .iter()
            .any(|word| word.eq_ignore_ascii_case(text));
        self.texts[field as usize] = (!is_missing).then(|| text.into());
    }

    /// Returns the text of `field`, if it is set.
    pub fn get(&self, field: Field) -> Option<&str> {
        self.texts[field as usize].as_deref()
    }

    /// Parses the fields as a reply. `val` is ignored if there is a `value`, and `policy` if there is a
    /// `move`.
    ///
    /// # Errors
    /// If a field cannot be parsed.
    pub fn reply(&self) -> Result<Reply, FieldError> {
        let mut unread = self.unread.clone();
        for (preferred, fallback, name) in [
            (Field::Value, Field::Val, "val"),
            (Field::Move, Field::Policy, "policy"),
        ] {
            if self.get(preferred).is_some() && self.get(fallback).is_some() {
                unread = unread.iter().cloned().chain([name.into()]).collect();
            }
        }
        let choice = self
            .get(Field::Move)
            .map(read_move)
            .or_else(|| self.get(Field::Policy).map(read_policy));
        Ok(Reply {
            value: self
                .get(Field::Value)
                .or(self.get(Field::Val))
                .map(read_value)
                .transpose()?,
            result: self.get(Field::Result).map(read_result).transpose()?,
            choice: choice.transpose()?,
            standing: None,
            unread,
        })
    }
}

/// Parses a number with a decimal point or comma, and an ASCII or Unicode minus sign.
fn parse_number(text: &str) -> Option<f64> {
    text.parse()
        .or_else(|_| text.replace(',', ".").replace('−', "-").parse())
        .ok()
}

fn read_value(text: &str) -> Result<f64, FieldError> {
    parse_number(text).ok_or_else(|| FieldError::Value(text.into()))
}

fn read_result(text: &str) -> Result<f64, FieldError> {
    match text.to_ascii_lowercase().as_str() {
        "win" | "won" | "w" => Ok(1.0),
        "tie" | "draw" | "t" | "d" => Ok(0.0),
        "loss" | "lose" | "lost" | "l" => Ok(-1.0),
        _ => parse_number(text)
            .filter(|result| result.is_nan() || result.abs() <= 1.0)
            .ok_or_else(|| FieldError::Result(text.into())),
    }
}

fn read_move(text: &str) -> Result<Choice, FieldError> {
    match parse_number(text) {
        Some(number) if number.is_nan() => Ok(Choice::NotANumber),
        Some(number) if number.fract() == 0.0 => Ok(Choice::Number(number as i64)),
        _ => read_location(text)
            .map(Choice::Place)
            .ok_or_else(|| FieldError::Move(text.into())),
    }
}

/// Parses `h(0,1)`, `h 0 1` or `h:0:1`.
fn read_location(text: &str) -> Option<LineLocation> {
    let (letter, rest) = text.split_at_checked(1)?;
    let words = rest
        .split([' ', ',', ':', '(', ')'])
        .filter(|word| !word.is_empty());
    let numbers: Vec<usize> = words.map(|word| word.parse().ok()).collect::<Option<_>>()?;
    match (letter, numbers.as_slice()) {
        ("h" | "H", &[row, column]) => Some(LineLocation::horizontal(row, column)),
        ("v" | "V", &[row, column]) => Some(LineLocation::vertical(row, column)),
        _ => None,
    }
}

fn read_policy(text: &str) -> Result<Choice, FieldError> {
    let list = text.strip_circumfix('[', ']');
    let weight = |word: &str| word.trim().trim_matches('"').parse().ok();
    let weights = list.and_then(|list| list.split(',').map(weight).collect());
    weights
        .map(Choice::Policy)
        .ok_or_else(|| FieldError::Policy(text.into()))
}
