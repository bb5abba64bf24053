//! Tests of reply counts, and of the summary of reviews by player.

use std::assert_matches;

use boxbase_query::notation::{self, Record};
use boxbase_query::{Error, Game, Line, PlayerSummaries, PlayerSummary, Tablebase};

use crate::play_random_game;

fn read_record(text: &str) -> Record {
    notation::read(text, None).unwrap()
}

#[test]
fn reply_counts_equal_the_answers_one_move_later() {
    let tablebase = Tablebase::default();
    let positions = ["2x2", "2x3@-2", "3x3/0,2,9,11"]
        .into_iter()
        .flat_map(|root| play_random_game(&read_record(root).game.position().to_string(), 1));
    let records: Vec<Record> = positions
        .map(|position| Game::from_position(position).into())
        .collect();
    for (record, answer) in records
        .iter()
        .zip(tablebase.answer_records_with_replies(&records))
    {
        let position = record.game.position();
        let answer = answer.unwrap();
        for entry in &answer.moves {
            let child = tablebase
                .answer(&position.with_line_drawn(entry.move_value.line))
                .unwrap();
            assert_eq!(
                (entry.reply_count, entry.best_reply_count),
                (child.moves.len(), child.best.len()),
                "{position}"
            );
            for &line in &entry.symmetric_lines {
                assert_eq!(
                    position.with_line_drawn(line).canonical(),
                    child.position.canonical()
                );
            }
        }
        let expected = tablebase.answer(position).unwrap().in_record(record);
        assert_eq!(answer.map_moves(|entry| entry.move_value), expected);
    }
}

#[test]
fn moves_are_folded_by_the_symmetries_of_the_position() {
    let list_representatives = |text| {
        let answer = Tablebase::default()
            .answer_with_replies(&read_record(text))
            .unwrap();
        let representatives = answer
            .moves
            .iter()
            .filter(|entry| entry.is_representative());
        let mut lines: Vec<_> = representatives.map(|entry| entry.move_value.line).collect();
        lines.sort_unstable();
        lines
    };
    assert_eq!(list_representatives("4x4"), [0, 1, 4, 5, 8, 9].map(Line));
    assert_eq!(list_representatives("1x2"), [0, 4, 5].map(Line));
    assert_eq!(list_representatives("2x2/0").len(), 11);
}

#[test]
fn a_position_out_of_reach_does_not_affect_the_others() {
    let results =
        Tablebase::default().answer_records_with_replies(&["7x7", "1x1"].map(read_record));
    assert_matches!(&results[0], Err(Error::OutOfReach(cause)) if cause.position.is_empty_board());
    assert_eq!(results[1].as_ref().unwrap().moves[0].reply_count, 3);
}

#[test]
fn reviews_are_totalled_by_name_across_seats() {
    let tablebase = Tablebase::default();
    let mut summaries = PlayerSummaries::default();
    for (text, names) in [
        ("2x2/0,2,6,7,1,4,9,10,5,11,3,8", ["Ann", "Bob"]),
        ("2x2/2", ["Bob", "Ann"]),
        ("2x2 1.b5 2.resign", ["Bob", "Ann"]),
    ] {
        let record = Record {
            names: names.map(|name| Some(name.into())),
            ..read_record(text)
        };
        summaries.add(&tablebase.review_record(&record).unwrap());
    }
    let ann = PlayerSummary {
        name: "Ann".into(),
        game_count: 3,
        wins: 1,
        ties: 0,
        losses: 1,
        judged_move_count: 7,
        mistake_count: 1,
        decisive_mistake_count: 1,
        total_loss: 2,
    };
    let bob = PlayerSummary {
        name: "Bob".into(),
        mistake_count: 2,
        decisive_mistake_count: 2,
        total_loss: 4,
        ..ann.clone()
    };
    assert_eq!(summaries.iter().collect::<Vec<_>>(), [&ann, &bob]);
}
