//! Tests of game records from other programs and from forums.

use std::assert_matches;

use boxbase_game::Player;
use boxbase_notation::{
    self as notation, Colour, Ending, ErrorKind, Format, MAX_GAMES, Naming, Reason,
};

use crate::support::{
    assert_read_as, assert_rejected, assert_rejected_with_board, read, read_as_text,
    read_error_kind,
};

const LITTLE_GOLEM: &str = include_str!("../examples/littlegolem-download.txt");
const KAGGLE: &str = include_str!("../examples/kaggle-sized-by-string.json");
const LINK: &str = "http://www.trmph.com/dnb/board#2,b5b3a4";

fn read_all(text: &str) -> Vec<String> {
    let format_record = |record: Result<notation::Record, _>| {
        record.map_or("error".to_owned(), |read| read.game.to_string())
    };
    notation::read_all(text, None, None)
        .map(format_record)
        .collect()
}

#[test]
fn the_dbl_dialect_is_determined_by_a_border_line_or_the_size() {
    let inner = "3,3\n(1, 0) - (1, 1)";
    for text in [inner, "3,3"] {
        let formats = [Format::KSquares, Format::Dabble];
        assert_matches!(read_error_kind(text), ErrorKind::AmbiguousFormat { formats: found, .. } if found == formats);
    }
    assert_eq!(
        [read_as_text(inner, "3x3"), read_as_text(inner, "2x2")],
        ["3x3/13", "2x2/0"]
    );
    assert_read_as(
        "",
        &[
            ("3,3\n(1, 0) - (1, 1)\n(0, 0) - (1, 0)", "3x3/13,0"),
            ("13,13\n(1, 0) - (1, 1)", "12x12/0"),
        ],
    );
}

#[test]
fn a_replay_has_the_size_that_was_played() {
    assert_eq!(read(KAGGLE).game.to_string(), "2x3/0,3,9,10,4,8");
    assert_rejected(&KAGGLE.replace("Resolved", "Lost"), &["2x3", "8x8"]);
    let live = "[Game]\ndots_and_boxes_proxy(num_cols=2,num_rows=2)\n[State]\nhistory=0:10,1:1\nmove_number=2\n__dict__=gA";
    let observation = format!(
        r#"{{"observation": {{"observationString": "", "serializedGameAndState": {live:?}}}}}"#
    );
    assert_read_as(
        "",
        &[
            (live, "2x2/10,1"),
            (&observation, "2x2/10,1"),
            ("dots_and_boxes_proxy() 1", "2x2/1"),
        ],
    );
}

#[test]
fn an_unfinished_game_has_its_declared_winner() {
    let replay =
        |rewards| read(&KAGGLE.replacen('{', &format!("{{\"rewards\": {rewards}, "), 1)).ending;
    let make_ending = |winner, reason| Some(Ending { winner, reason });
    assert_eq!(replay("[1, -1]"), make_ending(Player::A, Reason::Forfeit));
    assert_eq!(
        replay("[null, 1.0]"),
        make_ending(Player::B, Reason::Forfeit)
    );
    assert_eq!([replay("[null, null]"), replay("[0, 0]")], [None, None]);
    assert_eq!(read(LITTLE_GOLEM).ending, None);
    assert_eq!(
        read(&format!("{};r[resign]", LITTLE_GOLEM.trim())).ending,
        make_ending(Player::A, Reason::Resignation)
    );
    assert_eq!(
        read(&LITTLE_GOLEM.replace('*', "0-1")).ending,
        make_ending(Player::B, Reason::Unstated)
    );
    assert_eq!(
        read("2x2 1.b5 2.resign").ending,
        make_ending(Player::A, Reason::Resignation)
    );
}

#[test]
fn a_download_has_names_colours_and_checked_turns() {
    let record = read(LITTLE_GOLEM);
    assert_eq!(record.names, [Some("one".into()), Some("two".into())]);
    assert_eq!(record.colours, Some([Colour::Yellow, Colour::Red]));
    assert_eq!(
        read(&LITTLE_GOLEM.replace("hbb]", "\nhbb]\n")).game,
        record.game
    );
    assert_rejected(
        &LITTLE_GOLEM.replace("vabhbb", "vab"),
        &["move 5", "turn of r"],
    );
    assert_rejected(
        &LITTLE_GOLEM.replace("vbc", "vcc"),
        &["move 6", "no such line"],
    );
    assert_rejected(&LITTLE_GOLEM.replace("vbc]", "vb"), &["a turn such as"]);
    assert_eq!(read_error_kind(";b[haa]"), ErrorKind::MissingSize);
}

#[test]
fn forum_moves_are_read_as_they_are_typed() {
    let game = "2x2/0,2,6,7,3,11";
    let texts = [
        "b5 b3 a4 c4 d3 e2",
        "b5b3a4c4d3e2",
        "2,b5b3a4c4d3e2",
        "1. b5\n2. b3\n3. a4\n4. c4d3\n5. e2",
        "1) B5, 2) B3, 3) A4?? 4) C4, D3! 5) E2.",
        "1. b5 b3 2. a4 c4d3 3. e2",
        "The game went 1.b5 2.b3 3.a4 4.c4 d3 5.e2 and I lost.\nWhere did I go wrong?",
        "1.b5 2.b3 3.a4 4.c4d3 5.e2 1-0",
        "Moves: b5, b3, a4, c4, d3, e2",
        "a3-b3 a2-b2 a2-a3 b3-b2 b2-c2 c1-c2",
        "1. a3 - b3 2. a2–b2 3. a2-a3 4. b2-b3, b2-c2 5. c1-c2",
        "A2 T, A2 B, A2 L, B2 L, B1 T, B1 R",
        "a2t\na1t\na2l\na2r\nb2b\nb1r",
        "a3h a2h a2v b2v b2h c1v",
        "(a3,h), (a2,h), (a2,v), (b2,v), (b2,h), (c1,v)",
    ];
    assert_read_as("2x2", &texts.map(|text| (text, game)));
    assert_read_as(
        "",
        &[
            ("2x2/b5b3", "2x2/0,2"),
            ("My 2x2 game\n1.b5 2.b3", "2x2/0,2"),
            ("2,b5b3", "2x2/0,2"),
        ],
    );
    for text in [
        "1.b5 2.b3",
        "a3-b3",
        "A2 T",
        "0, 3, 9",
        "My 3x3 dots\na3-b3",
    ] {
        assert_eq!(read_error_kind(text), ErrorKind::MissingSize, "{text}");
    }
}

#[test]
fn an_invalid_move_list_is_rejected_and_never_truncated() {
    assert_rejected_with_board("b5 b3 4a", "2x2", &["a move", "4a"]);
    assert_rejected_with_board("b5 b3 a", "2x2", &["a move"]);
    assert_rejected_with_board("5b b3 a4", "2x2", &["a move", "5b"]);
    assert_rejected_with_board("b5 b3 then a4", "2x2", &["a move", "then"]);
    assert_rejected_with_board("7.b5 8.b3", "2x2", &["number 7", "missing"]);
    assert_rejected_with_board("1.b5 2.b3 4.c4", "2x2", &["number 4", "turn 3"]);
    assert_rejected_with_board("b5 a2-b2", "2x2", &["a2-b2", "first move"]);
    assert_rejected_with_board("a1-c1", "2x2", &["not neighbours"]);
    assert_rejected_with_board("a3-a4", "2x2", &["a1 to c3"]);
    assert_rejected("2x3/0,3,9\nthen 10", &["text line 2", "then"]);
    assert_rejected_with_board("C1 T", "2x2", &["a1 to b2"]);
}

#[test]
fn a_link_is_found_anywhere_in_a_text() {
    let texts = [
        format!("See {LINK}."),
        format!("({LINK}), where c4 is best"),
        format!("{LINK} c4 is a mistake"),
        format!("{LINK}\nc4 is a mistake"),
        format!("[the game]({LINK})"),
        format!("[{LINK}]({LINK})"),
        format!("<a href=\"{LINK}\">game 2</a>"),
        format!("[url={LINK}]2x2[/url]"),
        format!("> 1. Look:\n> <{LINK}>!"),
        LINK.replace("b3", "\nb3"),
        LINK.replace("b3a4", "b\n3a4 What now?"),
        LINK.replace(',', "%2C").replace("http://www.", ""),
        "#2,b5b3a4".to_owned(),
        "Try http://127.0.0.1:8080/?p=2x2/0,2,6&vs=B.".to_owned(),
        "localhost:8080/?hints=off&p=2x2%2F0&then=2,6".to_owned(),
        "http://localhost/?p=2x2/0,2,9,10&at=2&then=6".to_owned(),
        "I played 2x2/0,2,6, and lost.".to_owned(),
        "`2x2/0,2,6`".to_owned(),
    ];
    assert_read_as(
        "",
        &texts.each_ref().map(|text| (text.as_str(), "2x2/0,2,6")),
    );
    let shared = read(
        "http://localhost/?p=2x2/0&a=Ann+B%C3%A9&colours=red,blue&notation=trmph&ending=B:forfeit",
    );
    assert_eq!(
        (shared.names[0].as_deref(), shared.naming),
        (Some("Ann Bé"), Naming::Trmph)
    );
    assert_eq!(
        shared.ending,
        Some(Ending {
            winner: Player::B,
            reason: Reason::Forfeit
        })
    );
    assert_rejected("http://www.trmph.com/dnb/game/abc", &["no moves"]);
    assert_rejected("?p=?p=2x2", &["another link"]);
}

#[test]
fn boxbases_json_is_read_back() {
    assert_read_as(
        "",
        &[
            (
                r#"{"position": "1x2:1010110", "value": 1, "moves": [{"line": 1}]}"#,
                "1x2:1010110",
            ),
            (
                r#"{"position": "1x2:1010110", "score": [1, 0], "mover": "A"}"#,
                "1x2:1010110:1-0:A",
            ),
            ("It said: {\"position\": \"1x1:1000\"}\nWhy?", "1x1:1000"),
            (
                "// saved\n{\"position\": \"1x2:1010110\", \"score\": [1.0, \"0\"]}",
                "1x2:1010110:1-0",
            ),
            (
                r#"{"start": "1x2:0000000", "moves": [{"line": 1}, {"line": 4}]}"#,
                "1x2/1,4",
            ),
            (
                r#"{"game": "1x2/1,4", "position": "1x2:0100100"}"#,
                "1x2/1,4",
            ),
        ],
    );
}

#[test]
fn a_text_may_hold_many_games() {
    let golem = "2x2/0,2,6,7,3,11";
    assert_eq!(
        read_all(&format!(
            "Games of one\n\n{LITTLE_GOLEM}\n{}\n{LITTLE_GOLEM}",
            LITTLE_GOLEM.replace("haa", "hzz")
        )),
        [golem, "error", golem]
    );
    assert_eq!(
        read_all("Title\n2x2/0,\n1\n\n3x3/99\n1x1"),
        ["2x2/0,1", "error", "1x1"]
    );
    assert_eq!(
        read_all(&format!("Compare {LINK} and {LINK}c4.")),
        ["2x2/0,2,6", "2x2/0,2,6,7"]
    );
    assert_eq!(
        read_all(r#"{"wins": 1, "games": ["2x2/0", "2x2/1"]}"#),
        ["2x2/0", "2x2/1"]
    );
    assert_eq!(
        read_all("{\"position\": \"1x1:1000\"}\n{\"position\": \"1x1\"}"),
        ["1x1:1000", "1x1"]
    );
    assert_eq!(
        read_all("position,value\n1x1:1000,1\n1x1:1100,-1"),
        ["1x1:1000", "1x1:1100"]
    );
    assert_eq!(read_all(""), ["error"]);
    let second = notation::read_all("1x1\n\n1x1/9", None, None)
        .nth(1)
        .unwrap();
    assert_eq!(second.unwrap_err().text_line(), Some(3));
    assert_eq!(
        read_error_kind(&format!("{LITTLE_GOLEM}{LITTLE_GOLEM}")),
        ErrorKind::SeveralGames
    );
    assert_eq!(
        read_error_kind(&"1x1\n".repeat(MAX_GAMES)),
        ErrorKind::SeveralGames
    );
    assert_eq!(
        read_error_kind(&"1x1\n".repeat(MAX_GAMES + 1)),
        ErrorKind::TooManyGames { limit: MAX_GAMES }
    );
}

#[test]
fn prose_and_unrelated_files_are_unrecognised() {
    let texts = [
        "Dear all,\n\n12 of us met on Monday.\n3 left early.",
        "name,age\n1,Ann\n2,Bob",
        "1,2,3\n4,5,6\n1,2,9",
        "3.14 2.71\n1.41 1.73",
        "[Event \"chess\"]\n\n1. e4 e5 2. Nf3 Nc6",
        "[package]\nname = \"x\"\nversion = \"0.1.0\"",
        "1. Preheat the oven\n2. Add 2 eggs",
        "Vitamin b2 is in figure a4.",
        "A 4x4 truck",
        "v 2 is out",
        "<html><body>+ and +</body></html>",
        "2024-01-01 12:00:00 started",
        "{\"name\": \"x\"}",
        "\u{7f}ELF\0\0",
    ];
    for text in texts {
        assert_matches!(
            read_error_kind(text),
            ErrorKind::Unrecognised { .. },
            "{text:?}"
        );
    }
    assert!(
        notation::read_with_board("Hello there", Some(Format::Boxbase), "2x3".parse().ok())
            .is_err()
    );
}

#[test]
fn oversized_json_is_rejected_early() {
    assert_rejected(
        &format!("{{\"game\": [{}0]}}", "{\"\":0},".repeat(100_000)),
        &["limit of 1000 items"],
    );
    assert_rejected(
        &format!("{{\"game\": {}", "[".repeat(100_000)),
        &["not valid JSON"],
    );
}

#[test]
fn moves_from_agent_logs_are_read() {
    let texts = [
        "h:0:0 v:1:2 h:2:1",
        "H:0:0\nV:1:2\nH:2:1",
        r#"["h:0:0", "v:1:2", "h:2:1"]"#,
        "2x2/h:0:0,v:1:2,5",
        "[0,0,0,1] [1,2,2,2] [2,1,2,2]",
        "[[0, 0, 0, 1], [2, 2, 1, 2], [2, 2, 2, 1]]",
        "[0 0 0 1]\n[1 2 2 2]\n[2 1 2 2]",
        "[\n  [0, 0, 0, 1],\n  [1, 2, 2, 2],\n  [2, 1, 2, 2]\n]",
        "[((0, 0), (0, 1)), ((1, 2), (2, 2)), ((2, 1), (2, 2))]",
        "2x2 [0,0,0,1] [1,2,2,2] [2,1,2,2]",
    ];
    assert_read_as("2x2", &texts.map(|text| (text, "2x2/0,11,5")));
    assert_read_as("2x2", &[("[0, 1, 2, 3]", "2x2/0,1,2,3")]);
    assert_eq!(read_error_kind("h:0:0"), ErrorKind::MissingSize);
    assert_eq!(read_error_kind("[0,0,0,1]"), ErrorKind::MissingSize);
    assert_rejected_with_board("h:0:0 v:0:3", "2x2", &["move 2", "columns 0 to 2"]);
    assert_rejected_with_board("[0,1,2,3]\n[0,0,0,1]", "2x2", &["move 1", "not neighbours"]);
    assert_rejected_with_board("[0,0,0,1] [2,2,2,3]", "2x2", &["move 2", "columns 0 to 2"]);
    assert_rejected_with_board("[0,0,0,1] 7", "2x2", &["move 2", "[ROW, COLUMN"]);
}
