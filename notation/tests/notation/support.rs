//! Assertions and input generators that the tests share.

use boxbase_game::{Game, Line};
use boxbase_notation::{self as notation, ErrorKind, Record};

#[track_caller]
pub fn read(text: &str) -> Record {
    notation::read(text, None).unwrap_or_else(|error| panic!("{text:?}: {error}"))
}

/// Reads `text` with the given `board`, which may be empty. Returns the game as position text, or the error
/// message.
pub fn read_as_text(text: &str, board: &str) -> String {
    notation::read_with_board(text, None, board.parse().ok())
        .map_or_else(|error| error.to_string(), |read| read.game.to_string())
}

/// Asserts that each `(text, expected)` pair reads as the expected position text, and reports all failures.
#[track_caller]
pub fn assert_read_as(board: &str, cases: &[(&str, &str)]) {
    let results = cases
        .iter()
        .map(|&(text, expected)| (text, expected, read_as_text(text, board)));
    let failures: Vec<_> = results
        .filter(|(_, expected, found)| found != expected)
        .collect();
    assert!(failures.is_empty(), "{failures:#?}");
}

#[track_caller]
pub fn assert_rejected(text: &str, parts: &[&str]) {
    assert_rejected_with_board(text, "", parts);
}

#[track_caller]
pub fn assert_rejected_with_board(text: &str, board: &str, parts: &[&str]) {
    let message = notation::read_with_board(text, None, board.parse().ok())
        .expect_err(text)
        .to_string();
    assert!(
        parts.iter().all(|part| message.contains(part)),
        "{text:?} gave {message:?}"
    );
}

#[track_caller]
pub fn read_error_kind(text: &str) -> ErrorKind {
    notation::read(text, None).expect_err(text).kind().clone()
}

/// Generates a pseudorandom game of at most `length` moves.
pub fn generate_game(board: &str, length: usize, seed: usize) -> Game {
    let mut game: Game = board.parse().unwrap();
    for step in 0..length.min(game.position().open_lines().len()) {
        let open: Vec<Line> = game.position().moves().collect();
        game.play(open[(seed + step * step * 7919 + step * seed) % open.len()])
            .unwrap();
    }
    game
}

/// Returns `text` as it looks after being saved, quoted or pasted in common ways.
pub fn generate_variants(text: &str) -> Vec<String> {
    let prefix_rows = |prefix: &str| text.lines().flat_map(|row| [prefix, row, "\n"]).collect();
    vec![
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.replace('\n', " \t\n\n"),
        text.replace(' ', if text.contains('{') { "  " } else { "\u{a0}" }),
        text.lines()
            .filter(|row| !row.trim().is_empty())
            .flat_map(|row| ["  ", row, "\n"])
            .collect(),
        prefix_rows("\t"),
        prefix_rows("> "),
        prefix_rows(">>"),
        text.to_uppercase().replace("FALSE", "false"),
        text.to_lowercase(),
        format!("\u{feff}{text}"),
        format!("\n\n{text}\n\n"),
        format!("Club night, round 2\n# exported\n\n{text}"),
        format!("```text\n{text}\n```\n"),
        format!("[code]\n{text}\n[/code]"),
    ]
}
