//! Finds the statements of a player's score in a row of prose.

use super::name::PlayerName;
use super::phrase::{is_listed, split_prose};

/// Words that are skipped between the names and numbers of a score. The `s` is that of "B's".
const FILLER_WORDS: &str = "s and vs to is are was has have now box boxes point points pts";

/// A player's name and the number of boxes that the text gives them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct ScoreEntry {
    pub name: PlayerName,
    pub box_count: u16,
}

impl ScoreEntry {
    fn parse(name: &str, box_count: &str) -> Option<Self> {
        let name = PlayerName::new(name);
        let is_name = name.as_str().starts_with(char::is_alphabetic) || name.is_unambiguous();
        let box_count = box_count.parse().ok()?;
        is_name.then_some(Self { name, box_count })
    }
}

/// Returns the score entries in `text`. Two bare numbers are ignored, because they do not say whose is first.
pub(super) fn find_entries(text: &str) -> Vec<ScoreEntry> {
    let mut words = split_prose(text);
    words.retain(|word| !is_listed(word, FILLER_WORDS));
    // "A 3-4 B" has both numbers in one word.
    let words: Vec<_> = words.iter().flat_map(|word| word.split('-')).collect();
    let is_keyword = |word: &str| is_listed(word, "score scores");
    let mut after_keywords = (0..words.len()).filter(|&index| is_keyword(words[index]));
    if let Some(pair) = after_keywords.find_map(|index| parse_pair(&words[index + 1..])) {
        return pair.into();
    }

    // Otherwise the row must consist of entries such as "Red score: 3" or "Player 0: 3".
    let has_keyword = words.iter().any(|word| is_keyword(word));
    let words: Vec<_> = words.into_iter().filter(|word| !is_keyword(word)).collect();
    let (pairs @ ([_] | [_, _]), []) = words.as_chunks() else {
        return Vec::new();
    };
    let parse_entry = |&[name, box_count]: &[&str; 2]| {
        let entry = ScoreEntry::parse(name, box_count)?;
        let is_name = name.starts_with(char::is_alphabetic)
            && (entry.name.is_unambiguous() || entry.name.is_role());
        (is_name && (has_keyword || text.contains([':', '=']))).then_some(entry)
    };
    pairs
        .iter()
        .map(parse_entry)
        .collect::<Option<_>>()
        .unwrap_or_default()
}

/// Parses "A 3, B 4" or "A 3 - 4 B" at the start of `words`.
fn parse_pair(words: &[&str]) -> Option<[ScoreEntry; 2]> {
    let &[first_name, first_count, third, fourth] = words.first_chunk()?;
    let first = ScoreEntry::parse(first_name, first_count)?;
    let second = ScoreEntry::parse(third, fourth).or_else(|| ScoreEntry::parse(fourth, third))?;
    (first.name != second.name).then_some([first, second])
}
