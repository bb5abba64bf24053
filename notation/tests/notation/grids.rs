//! Tests of boards that are drawn as grids of dots.

use boxbase_game::Player;
use boxbase_notation::Naming;

use crate::support::{assert_read_as, assert_rejected, read, read_as_text};

/// B has the top left box, and is to move.
const BOARD: &str = "+-+ + +\n|B|\n+-+-+ +\n\n+ + +-+\n";
const DIGITS: &str = "2x3:10011000111000000";
const EXPECTED_GAME: &str = "2x3:10011000111000000:0-1:B";

#[test]
fn any_dots_strokes_and_open_lines_are_read() {
    let dotted = ["o", "O", "*", ".", "•", "●", "·", "┼", "○"].map(|dot| BOARD.replace('+', dot));
    assert_read_as(
        "",
        &dotted.each_ref().map(|text| (text.as_str(), EXPECTED_GAME)),
    );
    let drawings = [
        "+---+   +   +\n| B |\n+---+---+   +\n\n+   +   +---+",
        "+--+  +  +\n|B |\n+--+--+  +\n\n+  +  +--+",
        "o - o   o   o\n| B |\no - o - o   o\n\no   o   o - o",
        "+---+- -+- -+\n| B |\n+---+---+- -+\n\n+- -+- -+---+",
        "+-+.+.+\n|B| . .\n+-+-+.+\n. . . .\n+.+.+-+",
        "+-+.+.+\n|B|*.*.\n+-+-+.+\n.*.*.*.\n+.+.+-+",
        "+---+...+...+\n| B |   :   :\n+---+---+...+\n:   :   :   :\n+...+...+---+",
        "*---* . * . *\n| B |   .   .\n*---*---* . *\n.   .   .   .\n* . * . *---*",
        ".---.   .   .\n| B | *   *\n.---.---.   .\n  *   *   *\n.   .   .---.",
        "+----+ -1 + +1 +\n| B  |   -1    1\n+----+----+ 1v +\n1^   1    1    1\n+  1 +  1 +----+",
        "+---+-1 + 1 +\n| B |  -1   1\n+---+---+ 1 +\n1   1   1   1\n+ 1 + 1 +---+",
        "╔═══╦   ╦   ╗\n║ B ║\n╠═══╬═══╬   ╣\n\n╚   ╩   ╩═══╝",
        "┌───┬╴ ╶┬╴ ╶┐\n│   │   ╵   ╵\n│ 2 │\n│   │   ╷   ╷\n├───┼───┼╴ ╶┤\n╵   ╵   ╵   ╵\n╷   ╷   ╷   ╷\n└╴ ╶┴╴ ╶┴───┘",
        "+-----+     +     +\n|     |\n|  B  |\n|     |\n+-----+-----+     +\n\n\n\n+     +     +-----+",
        "•—• • •\n|B|\n•—•—• •\n\n• • •—•",
        "+----+    +    +\n| P2 |\n+----+----+    +\n\n+    +    +----+",
        "+-+ + +\n    |B|\n    +-+-+ +\n\n    + + +-+",
    ];
    assert_read_as("", &drawings.map(|text| (text, EXPECTED_GAME)));
}

#[test]
fn labels_and_prose_may_surround_a_board() {
    let framed = [
        "  0 1 2 3\n0 +-+ + +\n  |B|\n1 +-+-+ +\n\n2 + + +-+".to_owned(),
        "   1 2 3\n  +-+ + +\nA |B|\n  +-+-+ +\nB\n  + + +-+".to_owned(),
        "  a b c d\n3 o-o o o 3\n  |B|\n2 o-o-o o 2\n\n1 o o o-o 1\n  a b c d".to_owned(),
        "o-o o o    Who is to move?\n|B|        Not too obvious.\no-o-o o\n\no o o-o".to_owned(),
        format!(
            "Hi all,\n\n12 May 2019: I reached this (C++ says +1)...\n\n{BOARD}\nAny ideas?\n-- \nSam"
        ),
        format!("## Problem 3\n3.\n{BOARD}-------\n* * *\n"),
        format!(
            "On Monday, someone wrote:\n> > {}\nWhat is best to play?",
            BOARD.replace('\n', "\n> > ")
        ),
        format!("[code]{}[/code]", BOARD.trim_end()),
        format!("$ cat board.txt\n{BOARD}"),
    ];
    assert_read_as(
        "",
        &framed.each_ref().map(|text| (text.as_str(), EXPECTED_GAME)),
    );
    assert_eq!(read(&framed[2]).naming, Naming::Dots);
}

#[test]
fn a_stated_mover_overrides_the_line_count() {
    let phrases = [
        "A to move",
        "a to play.",
        "# A to move",
        "**A** is to move and win",
        "It's A's turn.",
        "It’s player A’s move",
        "To move: A",
        "Turn: A",
        "Player 1 to move",
        "P1 to play",
        "First player to move",
        "Current player: 1",
        "Next player: A",
        "(A on move)",
        "A moves next",
        "You are Player 1.",
    ];
    for phrase in phrases {
        for text in [
            format!("{phrase}\n{BOARD}"),
            format!("{BOARD}\n{phrase}"),
            BOARD.replace("|B|", &format!("|B|       {phrase}")),
        ] {
            assert_eq!(read_as_text(&text, ""), format!("{DIGITS}:0-1:A"), "{text}");
        }
    }
    for prose in [
        "Turn 1",
        "Turn: 1",
        "Go to move 1",
        "A's move was bad",
        "After A's move",
        "A blunder by A on move 9",
        "The first moves",
        "What a move",
        "Best to play safe",
        "A moves first",
        "Time to move on",
        "A blundered on move 1",
    ] {
        assert_eq!(
            read_as_text(&format!("{prose}\n{BOARD}"), ""),
            EXPECTED_GAME,
            "{prose}"
        );
    }
    assert_rejected(&format!("A to move\n{BOARD}B to move"), &["both"]);
}

#[test]
fn a_mover_is_read_without_a_score_and_around_digits() {
    assert_read_as(
        "",
        &[
            (
                &format!("A to move\n{}", BOARD.replace('B', " ")),
                &format!("{DIGITS}:A"),
            ),
            (
                &format!("Score: A 1, B 0\n{}", BOARD.replace('B', "#")),
                &format!("{DIGITS}:1-0:B"),
            ),
            (&format!("A to move\n{DIGITS}"), &format!("{DIGITS}:A")),
            (&format!("{DIGITS}, B to move"), &format!("{DIGITS}:B")),
            (
                &format!(
                    "Position    {DIGITS}\nScore       A 0, B 1, with B to move\nValue       +1 for B"
                ),
                EXPECTED_GAME,
            ),
            (DIGITS, DIGITS),
        ],
    );
    assert_rejected(
        &format!("Score A 1, B 0\n{BOARD}"),
        &["1 for \"a\"", "1 marked \"b\""],
    );
}

#[test]
fn the_mover_is_not_inferred_if_one_line_may_have_taken_two_boxes() {
    let mover = |owners| read(&format!("+-+-+ +\n{owners}\n+-+-+ +")).game.mover();
    assert_eq!(
        [mover("|A|B|"), mover("|A|A|"), mover("| | |")],
        [Some(Player::B), None, None]
    );
}

#[test]
fn any_two_marks_are_owners_and_an_undetermined_score_stays_unknown() {
    let board = |owners: &str, caption: &str| format!("+-+-+-+ +\n{owners}\n+-+-+-+ +\n{caption}");
    let lead = |owners, caption| {
        read(&board(owners, caption))
            .game
            .standing()
            .map(|standing| standing.lead())
    };
    assert_eq!(lead("|J|M|J|", ""), None);
    assert_eq!(lead("|J|M|J|", "J to move"), Some(1));
    assert_eq!(lead("|J|M|J|", "Mary's turn"), Some(-1));
    assert_eq!(lead("|x|o|o|", "O to play"), Some(1));
    assert_eq!(lead("|X|Y|Y|", "X to move"), Some(-1));
    assert_eq!(lead("|R|B|B|", "Red to move"), Some(-1));
    assert_eq!(lead("|R|B|B|", "B to move"), Some(1));
    assert_eq!(lead("|B|B|B|", "Red to move"), Some(-3));
    assert_eq!(lead("|A|B|B|", "Bob to move"), Some(1));
    assert_eq!(lead("|R|Y|Y|", "B to move"), None);
    assert_eq!(read("+-+-+ +\n|R|Y|\n+-+-+ +").game.score(), Some([1, 1]));
    assert_rejected(
        &board("|A|B|B|", "Red to move"),
        &["red", "which of the marks"],
    );
    assert_rejected(&board("|J|K|L|", ""), &["3 owners"]);
}

#[test]
fn wilsons_x_and_y_count_for_nobody() {
    assert_read_as(
        "",
        &[
            (
                "0 1000 10 B\n+-+-+-+ +\n|X|Y|A|\n+-+-+-+ +",
                "1x4:1110111011110:1-0:B:XXA-",
            ),
            ("0 1000 10 A\n+-+ +\n|X|\n+-+ +", "1x2:1010110:0-0:A:X-"),
        ],
    );
}

#[test]
fn a_penalty_is_never_ignored() {
    for header in [
        "-2",
        "−2 1000 10",
        "Penalty: -2",
        "1x1: 1 row and 1 column of boxes, with -2 for whoever moves last",
    ] {
        assert_eq!(
            read_as_text(&format!("{header}\n+ +\n\n+ +"), ""),
            "1x1@-2",
            "{header}"
        );
    }
    assert_rejected(
        "2 1000 10\n+ +\n\n+ +",
        &["text line 1", "penalty", "not 2"],
    );
    for header in ["-2.5", "-2 1000 10 C", "-2\n0"] {
        assert_rejected(&format!("{header}\n+ +\n\n+ +"), &["text line"]);
    }
}

#[test]
fn empty_rows_of_boxes_may_be_missing() {
    assert_eq!(
        read("+-+ +\n+ + +\n    |\n+ +-+")
            .game
            .position()
            .to_string(),
        "2x2:100001000001"
    );
}

#[test]
fn an_invalid_board_is_rejected_with_its_location() {
    assert_rejected(
        "+ + +\n\n+ +\n\n+ + +",
        &["text line 3", "ragged", "2 dots", "has 3"],
    );
    assert_rejected("+ +\n\n+ +\n\n + +", &["text line 5", "ragged"]);
    assert_rejected("+ +\n |\n+ +", &["text line 2", "column 2"]);
    assert_rejected("+ +\n    |\n+ +", &["text line 2", "column 5"]);
    assert_rejected("+ + + + +\n\t|\n+ + + + +", &["text line 2", "tab"]);
    assert_rejected("+-+\n|A\n+-+", &["text line 2", "holds A", "open side"]);
    assert_rejected("+ +\n|\n  |\n+ +", &["text line 2", "partly drawn"]);
    assert_rejected("+ +\n\n+ +\n|", &["text line 4"]);
    assert_rejected("+ +\n\n+ +\n\n+-", &["text line 5"]);
    assert_rejected("|\n+ +\n\n+ +", &["text line 1"]);
    assert_rejected("+-  +\n\n+   +", &["text line 1", "neither"]);
    assert_rejected("+-3-+\n\n+   +", &["text line 1", "neither"]);
    assert_rejected("+ +\nI\n+ +", &["text line 2", "column 1"]);
    assert_rejected("+-+ +   + + +\n\n+ + +   + +-+", &["side by side"]);
    assert_rejected(
        &format!("{BOARD}and then\n{BOARD}"),
        &["text line 6", "one board"],
    );
    assert_rejected(&"+ + +\n".repeat(15), &["1 to 12", "14x2"]);
    assert_rejected(
        &format!("3x3: 3 rows and 3 columns of boxes\n{BOARD}"),
        &["heading", "2x3"],
    );
    assert_rejected(
        &format!("{BOARD}Position 2x3:10011000111000001"),
        &["text line 6", "not the position"],
    );
}

#[test]
fn an_unreadable_row_of_dots_is_never_taken_for_a_caption() {
    for (text, location) in [
        ("oxo o\n\no o o\n\no o o", "text line 1"),
        ("o o o\n\no o o\n\noxoxo", "text line 5"),
        ("oxo\n\no o o\n\no o o", "text line 1"),
        ("1 oxo o\n\n2 o o o\n\n3 o o o", "text line 1"),
        ("+abc+   +\n\n+   +   +\n\n+   +   +", "text line 1"),
        ("o o oxo\n\no o oxo", "text line 1"),
    ] {
        assert_rejected(text, &[location, "a row of dots"]);
    }
    for caption in [
        "oh dear",
        "Who to move",
        "Too good",
        "ok, so on to move two",
    ] {
        assert_eq!(
            read(&format!("{caption}\no o o\n\no o o"))
                .game
                .board()
                .to_string(),
            "1x2"
        );
    }
}

#[test]
fn a_ruler_is_not_a_penalty() {
    for ruler in [
        "0123456",
        "1234567",
        "012",
        "0123456789012",
        "0123456789101112",
        "0123456789AB",
    ] {
        assert_eq!(
            read_as_text(&format!("{ruler}\n{BOARD}{ruler}"), ""),
            EXPECTED_GAME,
            "{ruler}"
        );
    }
    assert_rejected(&format!("13\n{BOARD}"), &["penalty"]);
}

#[test]
fn letters_are_open_lines_only_if_every_open_line_has_its_own() {
    assert_read_as(
        "",
        &[
            ("+-+a+\nb | v\n+d+e+", "1x2:1000010:0-0:A"),
            ("●───● A ●\nB   │   a\n● D ● b ●", "1x2:1000010:0-0:A"),
        ],
    );
    for text in [
        "+x+ +\n\n+ + +",
        "+x+\nx x\n+x+",
        "+-+\nI |\n+-+",
        "+ a +\nb\n+ c +",
    ] {
        assert_rejected(text, &["text line", "ambiguous"]);
    }
}

#[test]
fn any_dash_is_a_horizontal_stroke() {
    for dash in ["‐", "‒", "–", "—", "―", "−", "‾"] {
        assert_eq!(
            read_as_text(&BOARD.replace('-', dash), ""),
            EXPECTED_GAME,
            "{dash}"
        );
    }
}
