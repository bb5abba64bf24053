//! Classifies the characters between the dots of a grid.

const HORIZONTAL: &str = "-─━═‐‑‒–—―−_=‾⎯－";
const VERTICAL: &str = "|│┃║¦∣‖❘⎮｜";
/// Characters that mark an open line: a point, or a stub at one of its ends.
const OPEN_MARKERS: &str = ".·:╴╶╸╺╵╷╹╻";

pub(super) fn is_horizontal(character: char) -> bool {
    HORIZONTAL.contains(character)
}

pub(super) fn is_vertical(character: char) -> bool {
    VERTICAL.contains(character)
}

pub(super) fn is_open(character: char) -> bool {
    character.is_whitespace() || OPEN_MARKERS.contains(character)
}

/// Whether `text` fills a box without naming an owner.
pub(super) fn is_filler(text: &str) -> bool {
    text.chars().all(|character| ".·*#?".contains(character))
}

/// Whether a character may be part of a value such as `[+1]` or `-2v`.
pub(super) fn is_value_character(character: char) -> bool {
    character.is_ascii_digit() || "+-−[]()^v*!?".contains(character)
}

/// Whether `text` is a move's value, with any brackets and marks. A number inside a stroke is not.
pub(super) fn is_value(text: &str) -> bool {
    let signed = text
        .trim_start_matches(['[', '(', '*'])
        .trim_end_matches([']', ')', '^', 'v', '*', '!', '?']);
    let digits = signed.strip_prefix(['+', '-', '−']).unwrap_or(signed);
    digits.bytes().all(|digit| digit.is_ascii_digit()) && (!digits.is_empty() || text == "?")
}

/// Whether `gap`, the characters between two dots of a row, is a drawn line. Returns `None` if it is
/// ambiguous.
pub(super) fn is_drawn(gap: &[char]) -> Option<bool> {
    let text: String = gap.iter().collect();
    if text.trim().chars().all(is_horizontal) && !text.trim().is_empty() {
        // A stroke that stops short of the middle may be a stub.
        let middle = &gap[(gap.len() - 1) / 2..=gap.len() / 2];
        return middle.iter().copied().any(is_horizontal).then_some(true);
    }
    let between_stubs = text.strip_circumfix(is_horizontal, is_horizontal);
    let inside = between_stubs
        .filter(|inside| inside.starts_with(' ') && inside.ends_with(' '))
        .unwrap_or(&text);
    let label = inside.trim_matches(is_open);
    (label.is_empty() || is_value(label)).then_some(false)
}
