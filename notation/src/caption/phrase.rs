//! Splits prose into words and matches phrases against them, ignoring case.

/// The maximum number of words of a row that are examined.
pub(super) const MAX_WORDS: usize = 1000;

/// Two-word names of a player, and the single word that replaces each.
const PLAYER_PHRASES: [(&str, &str); 9] = [
    ("player 0", "P0"),
    ("player 1", "P1"),
    ("player 2", "P2"),
    ("player one", "P1"),
    ("player two", "P2"),
    ("first player", "1st"),
    ("second player", "2nd"),
    ("1st player", "1st"),
    ("2nd player", "2nd"),
];

/// Splits `text` into words. "Player B" becomes `B`, "Player 2" becomes `P2`, and "second player" becomes `2nd`.
pub(super) fn split_prose(text: &str) -> Vec<&str> {
    let is_separator = |c: char| !(c.is_alphanumeric() || c == '-' || c == '−');
    let mut words: Vec<_> = text
        .split(is_separator)
        .filter(|word| word.contains(char::is_alphanumeric))
        .take(MAX_WORDS)
        .collect();
    for index in 1..words.len() {
        let pair = &mut words[index - 1..=index];
        if let Some((_, name)) = PLAYER_PHRASES
            .iter()
            .find(|(phrase, _)| is_phrase(pair, phrase))
        {
            pair.copy_from_slice(&["player", name]);
        }
    }
    words.retain(|word| !word.eq_ignore_ascii_case("player"));
    words
}

/// Whether `word` is one of the space-separated words of `list`.
pub(super) fn is_listed(word: &str, list: &str) -> bool {
    list.split(' ')
        .any(|listed| word.eq_ignore_ascii_case(listed))
}

pub(super) fn is_phrase(words: &[&str], phrase: &str) -> bool {
    has_prefix(words, phrase) && words.len() == phrase.split(' ').count()
}

pub(super) fn has_prefix(words: &[&str], phrase: &str) -> bool {
    let mut words = words.iter();
    phrase.split(' ').all(|expected| {
        words
            .next()
            .is_some_and(|word| word.eq_ignore_ascii_case(expected))
    })
}

pub(super) fn has_suffix(words: &[&str], phrase: &str) -> bool {
    let start = words.len().saturating_sub(phrase.split(' ').count());
    has_prefix(&words[start..], phrase)
}
