//! Tests of how box marks, a stated mover and a stated score determine who leads.

use crate::support::{assert_rejected, read};

/// Draws a 2x2 board with `mark` in its one taken box. By the count of lines, the first player is to move.
fn draw_board(mark: &str, caption: &str) -> String {
    format!("+---+   +\n| {mark} |\n+---+   +\n        |\n+   +   +\n{caption}")
}

/// Asserts that each `(mark, caption)` pair gives `expected`, the text of the score and mover.
#[track_caller]
fn assert_standing(expected: &str, cases: &[(&str, &str)]) {
    for (mark, caption) in cases {
        let game = read(&draw_board(mark, caption)).game;
        assert_eq!(
            game.to_string(),
            format!("2x2:101000110001:{expected}"),
            "{mark}: {caption}"
        );
    }
}

#[test]
fn players_may_be_numbered_from_zero() {
    assert_standing(
        "0-1:A",
        &[
            ("1", "Player 0 to move"),
            ("1", "Current player: 0"),
            ("1", "You are Player 0."),
            ("1", "Player 0 opened the game"),
            ("1", "Scores: {0: 0, 1: 1}"),
            ("1", "Player 0: 0\nPlayer 1: 1"),
            ("1", "Player 1 score: 1\nPlayer 0 score: 0"),
            ("1", "P0 = 0, P1 = 1\nFirst player to move"),
        ],
    );
    assert_standing(
        "1-0:A",
        &[
            ("0", ""),
            ("0", "Player 0 to move"),
            ("1", "Player 1 to move"),
        ],
    );
}

#[test]
fn an_initial_is_not_a_seat() {
    assert_standing(
        "0-1:A",
        &[
            ("A", "H to move"),
            ("A", "Human to move. Score: Human 0, AI 1"),
            ("A", "Score: Alice 1 - 0 Zoe\nZoe's turn"),
            ("A", "Player 1 to move\nScore: Player 1: 0, Player 2: 1"),
            ("A", "A is the AI and B is Blue. B to move"),
            ("#", "Red to move\nRed: 0 boxes, Blue: 1 box"),
            ("X", "O to move. Score: X 1, O 0"),
        ],
    );
    assert_standing(
        "1-0:A",
        &[
            ("B", "Blue to move"),
            ("B", "B to move. Score: B 1, R 0"),
            ("B", "B = Blue, R = Red. B to move"),
        ],
    );
}

#[test]
fn the_score_is_unknown_if_the_mover_cannot_be_matched_to_it() {
    assert_standing(
        "A",
        &[
            ("A", "Score: H 0, A 1"),
            ("A", "H is the human and A is the AI."),
            ("A", "Human to move"),
            ("B", "Score: Red 0, Blue 1"),
        ],
    );
}

#[test]
fn conflicting_statements_are_rejected() {
    for (mark, caption, cause) in [
        ("1", "Score: Player 0: 1, Player 1: 0", "1 marked \"1\""),
        ("A", "H to move. Score: H 1, A 0", "1 marked \"a\""),
        ("A", "H to move. Score: H 2, A 1", "2-1"),
        ("A", "Score: H 2, A 1", "2-1"),
        ("A", "Score: A 1, B 0\nScore: A 0, B 1", "two scores"),
        ("A", "Score: A 1, B 0\nScore: A 1, H 0", "three players"),
        ("A", "Red to move. Score: H 0, A 1", "the score is for"),
        ("1", "Player 0 to move\nPlayer 1 to move", "both"),
        ("1", "Z to move", "which of the marks"),
    ] {
        assert_rejected(&draw_board(mark, caption), &[cause]);
    }
}
