//! Tests of the detection and the error messages of each format.

use boxbase_game::{Player, Square, Standing};
use boxbase_notation::{self as notation, ErrorKind, Format, MAX_BYTES};

use crate::support::{assert_rejected, generate_variants, read, read_error_kind};

/// One game on 2x3, in which B takes the top left box, in each notation that allows that board.
const GAME: &str = "2x3/0,3,9,10,16";
const KSQUARES: &str =
    "3,2\n(0, 0) - (1, 0)\n(1, 1) - (0, 1)\n(0, 0) - (0, 1)\n(1, 1) - (1, 0)\n(3, 1) - (3, 2)\n";
const MEDWORTH: &str = "3 2\n0 0 t\n# a comment\n0 1 Top\nnv\n0 0 l\n2 0 r\nu 2 0 right\n1 0 left\n0 2 1 r\neval\nquit\n";
const KAGGLE: &str = r#"{"configuration": {"openSpielGameParameters": {"num_cols": 3, "num_rows": 2}},
    "info": {"TeamNames": ["Left", "Right"], "actionHistory": ["0", "3", "9", "v 0 1", 16]}}"#;
const WILSON: &str = "0 1000 10 A\n+-+ + +\n|B|\n+-+ + +\n      |\n+ + + +";

/// The moves of [`GAME`] in the bottom left corner of 5x5.
const CORNER: &str = "5x5/25,20,54,55,4";
const CHAMPIONSHIP: &str = r#"{"R": "红", "B": "", "winner": "U", "game": [{"piece": "r(a1,h)"},
    {"piece": "b(a2,h)", "annotation": "?"}, {"piece": "r(a1,v)"}, {"piece": "b(b1,v)"}, {"piece": "b(e6,h)"}]}"#;

/// A text, its notation, and the game that it holds.
const SAMPLES: &[(&str, Format, &str)] = &[
    (GAME, Format::Boxbase, GAME),
    ("2x3\n0, 3, 9, 10, 16", Format::Boxbase, GAME),
    (
        "2x3/h 0 0, h(1,0), v 0 0, v 0 1, v 1 3",
        Format::Boxbase,
        GAME,
    ),
    (
        "2x3 P1(h,0,0) P2(h,1,0)\nP1(v,0,0) P2(v,0,1) P2(v,1,3)",
        Format::Boxbase,
        GAME,
    ),
    (
        "dots_and_boxes(num_cols=3,num_rows=2,utility_margin=True)\n[0, 3, 9, 10, 16]",
        Format::OpenSpiel,
        GAME,
    ),
    (KAGGLE, Format::Kaggle, GAME),
    (KSQUARES, Format::KSquares, GAME),
    ("13,2\n(1, 0) - (1, 1)", Format::Dabble, "1x12/0"),
    ("2x3\na3-b3 a2-b2 a2-a3 b2-b3 d1-d2", Format::Dots, GAME),
    ("2x3\nA2 T\nA1 T\nA2 L\nA2 R\nC1 R", Format::CodinGame, GAME),
    (
        "[Size \"5\"]\n;b[hfa];r[hea];b[vea];r[vebhae]",
        Format::LittleGolem,
        CORNER,
    ),
    ("o-o\n\no o", Format::Grid, "1x1:1000:0-0:B"),
    (
        "2x3:10010000011000001:0-1:A/1,2",
        Format::Boxbase,
        "2x3:10010000011000001:0-1:A/1,2",
    ),
    (
        "2x3:10010000011000001:0-1:A/h 0 1\n2",
        Format::Boxbase,
        "2x3:10010000011000001:0-1:A/1,2",
    ),
    (
        "1x2-icelandic@-1 h 0 0",
        Format::Boxbase,
        "1x2@-1:0011100:0-0:A/0",
    ),
    (MEDWORTH, Format::Medworth, GAME),
    (WILSON, Format::Wilson, "2x3:10010000011000001:0-1:A"),
    (
        "2x3:10010000011000001",
        Format::Boxbase,
        "2x3:10010000011000001",
    ),
    ("2x3@-2/0", Format::Boxbase, "2x3@-2/0"),
    (CHAMPIONSHIP, Format::Championship, CORNER),
    (
        r#"{"game": "R(a1,h);B(a2,h);R(a1,v);B(b1,v);B(e6,h);"}"#,
        Format::Championship,
        CORNER,
    ),
    (
        "R(a1,h);B(a2,h);R(a1,v);B(b1,v);B(e6,h)",
        Format::Championship,
        CORNER,
    ),
    (
        "http://www.trmph.com/dnb/board#5,b1b3a2c2j11",
        Format::Trmph,
        CORNER,
    ),
];

#[test]
fn every_notation_is_recognised_and_can_be_named() {
    for &(text, format, game) in SAMPLES {
        let record = read(text);
        assert_eq!(
            (record.format, record.game.to_string().as_str()),
            (format, game),
            "{text}"
        );
        assert_eq!(notation::read(text, format.name().parse().ok()), Ok(record));
    }
    assert!(
        Format::ALL
            .iter()
            .all(|format| SAMPLES.iter().any(|sample| sample.1 == *format))
    );
}

#[test]
fn saved_and_quoted_variants_read_the_same() {
    for (text, ..) in SAMPLES {
        for variant in generate_variants(text) {
            assert_eq!(read(&variant).game, read(text).game, "{variant:?}");
        }
    }
}

#[test]
fn records_name_their_players() {
    assert_eq!(read(CHAMPIONSHIP).names, [Some("红".into()), None]);
    assert_eq!(
        read(KAGGLE).names,
        [Some("Left".into()), Some("Right".into())]
    );
    assert_eq!(
        read(r#"{"R": "a\u001b[2Jb", "game": []}"#).names[0].as_deref(),
        Some("a [2Jb")
    );
}

#[test]
fn a_text_without_a_size_takes_the_given_board() {
    let board = "2x3".parse().ok();
    for text in [
        "0, 3, 9, 10, 16",
        "0\n3\n9\n10\n16",
        "h 0 0\nh 1 0\nv 0 0\nv 0 1\nv 1 3",
        "P1(h,0,0),3,9,10,16",
    ] {
        assert_eq!(
            notation::read_with_board(text, None, board)
                .unwrap()
                .game
                .to_string(),
            GAME
        );
        assert_rejected(text, &["size"]);
    }
    assert_eq!(
        notation::read_with_board("2, 3", None, board)
            .unwrap()
            .game
            .to_string(),
        "2x3/2,3"
    );
    assert_eq!(
        notation::read_with_board("3x2", None, board)
            .unwrap_err()
            .to_string(),
        "the text is for 3x2, not 2x3"
    );
    assert!(notation::read_with_board("Q1(h,0,0)\nP1(h,1,0)", None, board).is_err());
}

#[test]
fn a_dbn_string_needs_a_size_only_if_several_boards_fit() {
    assert_eq!(read("100110001110").game.to_string(), "2x2:100110001110");
    assert_rejected("10011000111000001", &["2x3 or 3x2"]);
    assert_rejected("10011", &["no board has 5 lines"]);
    let record = notation::read_with_board("10011000111000001", None, "3x2".parse().ok()).unwrap();
    assert_eq!(
        (record.game.to_string().as_str(), record.game.standing()),
        ("3x2:10011000111000001", None)
    );
}

#[test]
fn two_numbers_alone_are_a_size_unless_they_look_like_a_history() {
    assert_eq!(read("3,1").game.to_string(), "1x3");
    assert_eq!(read("3 2").game.to_string(), "2x3");
    assert_rejected("3, 2", &["two moves or a size"]);
    assert_eq!(
        notation::read("3, 2", Some(Format::KSquares))
            .unwrap()
            .game
            .to_string(),
        "2x3"
    );
}

#[test]
fn a_size_counted_in_dots_gets_a_specific_error() {
    assert_rejected(&format!("5x5:{}", "0".repeat(40)), &["not dots", "4x4"]);
}

#[test]
fn an_out_of_range_move_is_rejected_with_the_valid_range() {
    assert_rejected("2x3/h 10 10", &["move 1", "rows 0 to 2 and columns 0 to 2"]);
    assert_rejected(
        "2x3/0,v -1 0",
        &["move 2", "rows 0 to 1 and columns 0 to 3"],
    );
    for line in ["-1", "17", "65536"] {
        assert_rejected(&format!("2x3/{line}"), &["lines 0 to 16"]);
    }
    assert_rejected(
        "3,2\n(3, 0) - (4, 0)",
        &["text line 2", "x runs from 0 to 3 and y from 0 to 2"],
    );
    assert_rejected("3,2\n(0, 0) - (-1, 0)", &["x runs from 0 to 3"]);
    assert_rejected("3,2\n(0, 0) - (1, 1)", &["not neighbours"]);
    assert_rejected(
        "3 2\n\n0 2 t",
        &["text line 3", "x runs from 0 to 2 and y from 0 to 1"],
    );
    assert_rejected("3 2\n0 0 up", &["t, l, b or r"]);
    assert_rejected(r#"{"game": "R(f1,h)"}"#, &["move 1", "a1 to e6"]);
    assert_rejected(r#"{"game": "R(a6,v)"}"#, &["a1 to f5"]);
    assert_rejected("#5,f3l2", &["move 2", "a to k", "1 to 11"]);
    assert_rejected("#5,f3a1", &["move 2", "a dot or a box"]);
}

#[test]
fn a_repeated_line_is_rejected_with_its_location() {
    assert_rejected(
        &KAGGLE.replace("v 0 1", "h 1 0"),
        &["move 4", "already drawn, by move 2"],
    );
    assert_rejected(
        "3,2\r\n(0, 0) - (1, 0)\r\n(1, 0) - (0, 0)",
        &["text line 3", "move 2", "already drawn"],
    );
    assert_rejected("3 2\n0 0 b\n0 1 t", &["text line 3", "already drawn"]);
}

#[test]
fn the_first_move_by_the_wrong_player_is_named() {
    assert_rejected(
        &CHAMPIONSHIP.replace("b(e6", "r(e6"),
        &["move 5", "turn of blue", "move 4 completed a box"],
    );
    assert_rejected(r#"{"game": "B(a1,h)"}"#, &["move 1", "turn of red"]);
    // Two boxes at once earn one extra turn, not two.
    assert_rejected(
        "1x3/0,1,3,4,6,8,P1(v,0,1),P1(h,0,2),P1(h,1,2)",
        &["move 9", "turn of P2", "move 8 completed no box"],
    );
}

#[test]
fn wilsons_file_gives_owners_mover_and_penalty() {
    let game = read(WILSON).game;
    assert_eq!(
        game.standing(),
        Some(Standing {
            score: [0, 1],
            mover: Player::A
        })
    );
    assert_eq!(game.get_owner(Square(0)), Some(Player::B));
    assert_eq!(
        read(&WILSON.replace("0 1000", "-3 1000"))
            .game
            .position()
            .size_text(),
        "2x3@-3"
    );
    assert_eq!(read(&WILSON.replace(" A\n", "\n")).game, game);
    assert_eq!(read(&WILSON.replace("|B|", "| |")).game.standing(), None);
}

#[test]
fn undoing_an_earlier_line_leaves_the_score_unknown() {
    let game = read("1 1\n0 0 t\n0 0 l\nu 0 0 t\n0 0 r").game;
    assert_eq!(
        (game.position().to_string().as_str(), game.standing()),
        ("1x1:0011", None)
    );
    assert_rejected("1 1\nu 0 0 t", &["text line 2", "not drawn"]);
}

#[test]
fn several_boards_are_read_only_as_boards() {
    let text = "2 1 1 1\n0 1 0 r\n1 0 0 t\n1 0 0 b\nu 1 0 0 t";
    assert_eq!(read_error_kind(text), ErrorKind::SeveralBoards { count: 2 });
    assert_eq!(notation::read_coins(text).unwrap().strings.len(), 6 + 3);
    assert!(notation::read_coins("2 1 1 1\n0 0 t").is_err());
    assert!(notation::read_coins("2 1 1 1\n2 0 0 t").is_err());
}

#[test]
fn invalid_texts_are_rejected_with_the_cause() {
    assert_rejected(" \n", &["no position"]);
    assert_rejected("hello", &["4x4", "\"hello\""]);
    assert_rejected("2x2\n3x3", &["text line 2", "second"]);
    assert_rejected("Title\n{\"game\": [}", &["JSON", "line 2"]);
    assert_rejected("{\"moves\": []}", &["game", "actionHistory"]);
    assert_rejected(&KAGGLE.replace("num_rows", "height"), &["num_rows"]);
    assert_rejected(
        r#"{"configuration": {"openSpielGameName": "go", "openSpielGameParameters": {}}}"#,
        &["\"go\""],
    );
    assert_rejected("http://www.trmph.com/hex/board#5,a1", &["/dnb/"]);
    assert_rejected("dots_and_boxes(rows=3) 0", &["num_rows"]);
}

#[test]
fn limits_are_enforced_at_their_exact_boundary() {
    let pad_to = |length: usize| "1x1".to_owned() + &" ".repeat(length - 3);
    assert_eq!(read(&pad_to(MAX_BYTES)).game.to_string(), "1x1");
    assert!(
        notation::read(&pad_to(MAX_BYTES + 1), None)
            .unwrap_err()
            .to_string()
            .contains("64 MiB")
    );
    assert_eq!(read("12 12").game.to_string(), "12x12");
    assert_rejected(&format!("+ +\n+ +\n{}", "x".repeat(1 << 20)), &["1 MiB"]);
    assert_rejected("13 12", &["1 to 12"]);
    assert_rejected(
        &format!("{}\nnv", "1 1 ".repeat(100)),
        &["100 boards played"],
    );
    assert_rejected(&format!("{}\nnv", "1 1 ".repeat(101)), &["at most 100"]);
}
