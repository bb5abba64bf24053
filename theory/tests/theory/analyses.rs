//! Tests of the full analysis of a position.

use boxbase_game::{Game, Line, Value};
use boxbase_theory::{BestMove, NimValue, Side};

use crate::{analyse_game, build_four_box_loops, create_rng, generate_position};

fn find_best_move(text: &str) -> BestMove {
    analyse_game(text.parse().unwrap()).best.unwrap()
}

#[test]
fn the_best_move_is_optimal_and_wins_control_if_an_optimal_move_does() {
    let mut rng = create_rng(12);
    for _ in 0..200 {
        let position = generate_position(&mut rng, 14);
        let actual = analyse_game(Game::from_position(position));
        let optimal = &actual.answer.found().unwrap().best;
        let winning = &actual.control.found().unwrap().winning;
        let best = actual.best.as_ref().unwrap();
        assert!(optimal.contains(&best.line), "{position}");
        let can_win = optimal.iter().any(|line| winning.contains(line));
        assert_eq!(winning.contains(&best.line), can_win, "{position}");
        assert_eq!(
            best.reason.contains("It wins the fight"),
            can_win,
            "{position}"
        );
    }
}

#[test]
fn the_reason_says_what_the_move_does_and_what_the_others_lose() {
    let safe = find_best_move("3x3:110011000010100011000101");
    assert_eq!(safe.line, Line(8));
    assert!(safe.reason.starts_with("It gives nothing away."));
    assert!(safe.reason.ends_with("at least 4 less."));
    assert!(
        find_best_move("1x2:1111100")
            .reason
            .contains("It gives up control")
    );
    assert!(
        find_best_move("1x3:1111110000")
            .reason
            .starts_with("It opens a long chain, and so offers 3 boxes, as every")
    );
    assert!(
        find_best_move("1x1:1110")
            .reason
            .ends_with("It is the only move.")
    );
    assert_eq!(analyse_game("1x1:1111".parse().unwrap()).best, None);
}

#[test]
fn a_board_of_36_loops_has_every_part() {
    let actual = analyse_game(Game::from_position(build_four_box_loops()));
    assert_eq!(actual.explanation.loops.len(), 36);
    assert_eq!(actual.answer.found().unwrap().value, Value(0));
    assert_eq!(actual.nimstring.found().unwrap().value, NimValue::Star(0));
    assert_eq!(actual.control.found().unwrap().winner, Side::Opponent);
    assert_eq!(actual.first_loony.found().unwrap().by, Side::Mover);
}
