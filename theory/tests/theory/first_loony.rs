//! Tests of Wilson's marks.

use boxbase_game::{Game, Penalty};
use boxbase_query::{Budget, Tablebase};
use boxbase_theory::{FirstLoony, Side};

use crate::brute_force::{BruteForce, Marked};
use crate::{analyse_game, create_rng, generate_position, parse_positions};

fn to_side((_, mark): Marked) -> Side {
    [Side::Mover, Side::Neither, Side::Opponent][(mark + 1) as usize]
}

fn list_marks(text: &str) -> Vec<Option<&'static str>> {
    let actual = analyse_game(text.parse().unwrap());
    actual
        .first_loony
        .found()
        .unwrap()
        .moves
        .iter()
        .map(|candidate| candidate.mark)
        .collect()
}

#[test]
fn random_positions_and_penalties_match_brute_force() {
    let mut rng = create_rng(11);
    for round in 0..400 {
        let position = generate_position(&mut rng, 12)
            .with_penalty(Penalty::new([0, 0, -1, -4][round % 4]).unwrap());
        let game = Game::from_position(position);
        let mut brute_force = BruteForce::from_position(&position);
        let searched = FirstLoony::search(&game, Budget::default()).unwrap();
        assert_eq!(
            searched.by,
            to_side(brute_force.compute_marked(brute_force.start())),
            "{position}"
        );
        let expected: Vec<_> = brute_force
            .compute_marked_moves(brute_force.start())
            .into_iter()
            .map(to_side)
            .collect();
        assert_eq!(
            searched
                .moves
                .iter()
                .map(|candidate| candidate.by)
                .collect::<Vec<_>>(),
            expected,
            "{position}"
        );
        assert_eq!(
            analyse_game(game).first_loony.found(),
            Some(&searched),
            "{position}"
        );
    }
}

#[test]
fn the_empty_4x4_has_the_marks_that_wilson_published() {
    let tablebase = Tablebase::default().with_budget(Budget {
        seconds: 30.0,
        ..Budget::default()
    });
    let game: Game = "4x4".parse().unwrap();
    let actual = FirstLoony::find(&tablebase, &game, Budget::default()).unwrap();
    let actual = actual.found().unwrap();
    assert_eq!((actual.by, actual.moves.len()), (Side::Opponent, 40));
    for candidate in &actual.moves {
        assert_eq!(
            candidate.mark,
            Some(if [9, 10, 27, 32].contains(&candidate.line.0) {
                ""
            } else {
                "^"
            })
        );
    }
}

/// The solve and the search share only the peeling code, and both reach further than brute force.
#[test]
fn the_solve_and_the_search_agree_in_large_endgames_up_to_the_largest_stake() {
    for plain in parse_positions(include_str!("../../../data/cases/large-endgames.tsv")) {
        let spare_stake = 63 - plain.peel().quiet.boxes_left() as i64;
        for penalty in [0, spare_stake, spare_stake + 1] {
            let game =
                Game::from_position(plain.with_penalty(Penalty::new(-penalty.max(0)).unwrap()));
            let actual = FirstLoony::find(&Tablebase::default(), &game, Budget::default()).unwrap();
            assert_eq!(
                actual.found(),
                Some(&FirstLoony::search(&game, Budget::default()).unwrap()),
                "{game}"
            );
        }
    }
}

#[test]
fn a_mark_names_the_player_only_if_the_mover_is_known() {
    // Only a long chain is left to open.
    assert_eq!(list_marks("1x3/0,1,2,3,4,5"), [Some("v"); 4]);
    assert_eq!(list_marks("1x3:1111110000:0-0:B"), [Some("^"); 4]);
    assert_eq!(list_marks("1x3:1111110000"), [None; 4]);
    assert_eq!(list_marks("1x1"), [Some(""); 4]);
}
