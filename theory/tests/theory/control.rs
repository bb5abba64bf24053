//! Compares the winner of Nimstring from a solve with a large penalty with that from the Nimstring search.

use boxbase_game::{Board, Game, Penalty, Position};
use boxbase_query::notation::Record;
use boxbase_query::{Budget, Tablebase};
use boxbase_theory::{Control, analyse, compute_nimstring};

use crate::{build_four_box_loops, create_rng, generate_position, parse_positions};

fn search_control(position: &Position) -> Control {
    Control::from(&compute_nimstring(position).unwrap())
}

#[test]
fn the_penalty_agrees_with_the_search_on_random_positions_whatever_their_own_penalty() {
    let mut rng = create_rng(10);
    let tablebase = Tablebase::default();
    for round in 0..400 {
        let position = generate_position(&mut rng, 2 + round % 20)
            .with_penalty(Penalty::new(-(round as i64 % 3)).unwrap());
        assert_eq!(
            Control::solve_with_penalty(&tablebase, &position).unwrap(),
            Some(search_control(&position)),
            "{position}"
        );
    }
}

#[test]
fn the_penalty_agrees_with_the_search_in_large_endgames() {
    for position in parse_positions(include_str!("../../../data/cases/large-endgames.tsv")) {
        let actual = Control::solve_with_penalty(&Tablebase::default(), &position).unwrap();
        assert_eq!(actual, Some(search_control(&position)), "{position}");
    }
}

#[test]
fn with_more_boxes_than_the_penalty_the_winner_is_right_or_unknown() {
    let board = Board::new(12, 12).unwrap();
    let solve_with_penalty =
        |position| Control::solve_with_penalty(&Tablebase::default(), position).unwrap();

    // Each row is a long chain, so control is worth most of the boxes.
    let rows = Position::new(board, board.lines().iter().skip(13 * 12).collect());
    assert_eq!(solve_with_penalty(&rows), Some(search_control(&rows)));

    // Control of four-box loops costs 140 of the 144 boxes, so the penalty decides nothing.
    let loops = build_four_box_loops();
    assert_eq!(solve_with_penalty(&loops), None);
}

#[test]
fn the_winner_is_known_where_the_nimstring_value_is_not() {
    let game: Game = "3x3".parse().unwrap();
    let no_search = Budget {
        seconds: 0.0,
        memory: 0,
    };
    let actual = analyse(
        &Tablebase::default(),
        &Record::from(game.clone()),
        no_search,
    )
    .unwrap();
    assert!(actual.nimstring.found().is_none());
    assert!(actual.comparison.is_some());
    assert_eq!(
        actual.control.found(),
        Some(&search_control(game.position()))
    );
}
