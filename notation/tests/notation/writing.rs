//! Round-trip tests: everything that the crate writes can be read back.

use boxbase_game::{Game, Line, Value};
use boxbase_notation::{self as notation, Drawing, ErrorKind, Label, Naming, Record};

use crate::support::{generate_game, read, read_as_text};

fn generate_games() -> impl Iterator<Item = Game> {
    let starts = [
        "1x1",
        "1x4",
        "2x3",
        "3x2@-1",
        "5x5",
        "3x3-icelandic",
        "7x2",
        "12x12",
    ];
    starts.into_iter().flat_map(|start| {
        (0..12).map(move |seed| generate_game(start, seed * seed * seed / 4, seed))
    })
}

#[test]
fn a_drawing_reads_back_with_any_labels_marks_and_colours() {
    for (game, naming) in generate_games().zip(Naming::ALL.into_iter().cycle()) {
        let record = Record {
            naming,
            ..game.clone().into()
        };
        let value = |line: Line| Value(line.0 as i16 * 37 % 201 - 100);
        let labels = game
            .position()
            .moves()
            .map(|line| Label::from_value(line, value(line), line.0 % 3 == 0));
        let marks: Vec<_> = ["+", "+", "c1", "B", "*"]
            .into_iter()
            .cycle()
            .take(144)
            .map(String::from)
            .collect();
        let drawing = Drawing::from_record(&record)
            .with_labels(labels)
            .with_marks(&marks);
        for text in [
            format!("{drawing}"),
            format!("{drawing:#}"),
            Drawing::from_record(&record).with_marks(&marks).to_string(),
        ] {
            let reread = read(&text).game;
            assert_eq!(
                reread.position().open_lines(),
                game.position().open_lines(),
                "{text}"
            );
            assert_eq!(
                (reread.owners(), reread.score()),
                (game.owners(), game.score()),
                "{text}"
            );
            assert!(
                reread.mover().is_none() || reread.mover() == game.mover(),
                "{text}"
            );
        }
    }
}

#[test]
fn links_and_position_text_read_back() {
    for game in generate_games() {
        for text in [
            notation::format_link(&game),
            notation::format_explorer_link(&game, notation::DEFAULT_EXPLORER_URL),
            game.to_string(),
        ] {
            assert_eq!(
                read(&format!("Have a look:\n{text}\n")).game,
                game,
                "{text}"
            );
        }
    }
}

#[test]
fn the_names_of_moves_read_back_in_their_notation() {
    for game in generate_games()
        .filter(|game| game.to_string().contains('/') && !game.to_string().contains([':', '@']))
    {
        let board = game.board();
        let rows = board.rows();
        let columns = board.columns();
        for naming in Naming::ALL {
            let names = game
                .moves()
                .iter()
                .map(|&line| naming.format_short_line(board, line));
            let movers = game
                .movers()
                .into_iter()
                .map(|mover| ["b", "r"][mover.unwrap().index()]);
            let text = match naming {
                Naming::LittleGolem => movers
                    .zip(names)
                    .map(|(mover, name)| format!(";{mover}[{name}]"))
                    .collect(),
                _ => names.collect::<Vec<_>>().join("\n"),
            };
            let header = match naming {
                Naming::Dbl => format!("{columns},{rows}\n"),
                Naming::Dabble => format!("{},{}\n", columns + 1, rows + 1),
                Naming::Pos => format!("{columns} {rows}\n"),
                _ => String::new(),
            };
            assert_eq!(
                read_as_text(&(header + &text), &board.to_string()),
                game.to_string(),
                "{naming}: {text}"
            );
        }
    }
}

#[test]
fn a_game_is_truncated_in_the_units_of_its_notation() {
    let record = read("http://www.trmph.com/dnb/board#2,b5b3a4c4d3e2");
    assert_eq!(
        record.naming.list_move_numbers(&record.game),
        [1, 2, 3, 4, 4, 5]
    );
    let truncate = |naming, number| {
        Record {
            naming,
            ..record.clone()
        }
        .truncate_after(number)
    };
    assert_eq!(
        truncate(Naming::Trmph, 4).unwrap().game.to_string(),
        "2x2/0,2,6,7,3"
    );
    assert_eq!(
        truncate(Naming::Boxbase, 4).unwrap().game.to_string(),
        "2x2/0,2,6,7"
    );
    assert_eq!(truncate(Naming::Trmph, 0).unwrap().game.to_string(), "2x2");
    let expected_error = ErrorKind::MoveOutOfRange {
        unit: "turn",
        requested: 6,
        length: 5,
    };
    assert_eq!(
        truncate(Naming::Trmph, 6).unwrap_err().kind(),
        &expected_error
    );
}
