//! Tests of chains, loops, parity and move names.

use boxbase_game::{Board, Line, Position, Square};
use boxbase_theory::MoveName::{self, *};
use boxbase_theory::{NimValue, Parity, explain};

use crate::brute_force::BruteForce;
use crate::{create_rng, generate_position};

/// Builds the position on `board` whose open lines are `open`.
fn build_position(board: &str, open: &[u16]) -> Position {
    Position::new(
        board.parse().unwrap(),
        open.iter().copied().map(Line).collect(),
    )
}

fn list_move_names(board: &str, open: &[u16]) -> Vec<MoveName> {
    explain(&build_position(board, open))
        .moves
        .iter()
        .map(|candidate| candidate.name)
        .collect()
}

#[test]
fn each_move_has_its_usual_name() {
    assert_eq!(list_move_names("1x1", &[0, 1, 2]), [Safe; 3]);
    assert_eq!(list_move_names("1x1", &[2, 3]), [Sacrifice; 2]);
    assert_eq!(list_move_names("1x2", &[5]), [DoubleCross]);
    assert_eq!(list_move_names("1x2", &[5, 6]), [Capture, DoubleDealing]);
    assert_eq!(
        list_move_names("1x2", &[4, 5, 6]),
        [HalfHeartedHandout, HardHeartedHandout, HalfHeartedHandout]
    );
    assert_eq!(list_move_names("1x3", &[6, 7, 8, 9]), [OpensLongChain; 4]);
    assert_eq!(list_move_names("2x2", &[2, 3, 7, 10]), [OpensLoop; 4]);
    assert_eq!(
        list_move_names("2x2", &[2, 3, 7]),
        [Capture, Capture, DoubleDealing]
    );
    // Declining one opened chain is no double-dealing while another can still be declined.
    assert_eq!(
        list_move_names("2x2", &[7, 8, 10, 11]),
        [Capture, Sacrifice, Capture, Sacrifice]
    );
    // A move elsewhere is not safe while a box is on offer.
    assert_eq!(
        list_move_names("1x2", &[0, 1, 3, 6]),
        [Capture, Sacrifice, Sacrifice, Sacrifice]
    );
}

#[test]
fn an_opened_loop_is_not_a_long_chain() {
    let opened_loop = explain(&build_position("2x2", &[2, 3, 7]));
    assert_eq!(opened_loop.chains, []);
    assert_eq!(
        (opened_loop.loops[0].length, opened_loop.loops[0].opened),
        (4, true)
    );
    for (board, open_lines) in [("1x4", &[9, 10, 11, 12][..]), ("1x3", &[7, 8])] {
        assert_eq!(
            explain(&build_position(board, open_lines)).loops,
            [],
            "{board}"
        );
    }
}

#[test]
fn a_loop_may_pass_through_a_joint() {
    let actual = explain(&build_position("2x3", &[3, 4, 10, 14, 11, 12]));
    assert_eq!(actual.joints, [Square(1)]);
    assert_eq!(actual.loops[0].boxes, [0, 3, 4].map(Square));
    assert_eq!(actual.loops[0].joints, [Square(1); 2]);
    assert_eq!(actual.loops[0].length, 4, "the loop runs through its joint");
    assert_eq!(actual.chains[0].boxes, [Square(2)]);
    assert_eq!(actual.chains[0].joints, [Square(1)]);
    assert_eq!(actual.chains[0].length, 1);
    assert_eq!(
        (
            actual.moves[0].name,
            actual.moves[0].gives,
            actual.moves[0].loony
        ),
        (OpensLoop, 5, true)
    );
    assert_eq!(
        (
            actual.moves[3].name,
            actual.moves[3].gives,
            actual.moves[3].loony
        ),
        (Sacrifice, 1, false)
    );
}

#[test]
fn only_the_terms_that_apply_are_listed() {
    let terms = |position| {
        explain(&position)
            .terms
            .iter()
            .map(|entry| entry.term)
            .collect::<Vec<_>>()
    };
    let pair = terms(build_position("1x2", &[4, 5, 6]));
    assert!(
        [
            "chain",
            "loony",
            "hard-hearted handout",
            "half-hearted handout"
        ]
        .iter()
        .all(|term| pair.contains(term))
    );
    assert!(
        !["loop", "joint", "safe", "double-cross"]
            .iter()
            .any(|term| pair.contains(term))
    );
    let hanging_loop = terms(build_position("2x3", &[3, 4, 10, 14, 11, 12]));
    assert!(
        ["loop", "joint", "sacrifice"]
            .iter()
            .all(|term| hanging_loop.contains(term))
    );
    assert!(terms(build_position("1x1", &[])).is_empty());
}

#[test]
fn the_first_player_wants_dots_and_long_chains_to_add_up_to_an_even_number() {
    for (rows, columns) in [(2, 2), (3, 3), (3, 4), (4, 4), (5, 5), (12, 12)] {
        let empty = Position::empty(Board::new(rows, columns).unwrap());
        let expected = if (rows + 1) * (columns + 1) % 2 == 0 {
            Parity::Even
        } else {
            Parity::Odd
        };
        assert_eq!(explain(&empty).long_chains_wanted.mover, expected);
        assert_eq!(
            explain(&empty.with_line_drawn(Line(0)))
                .long_chains_wanted
                .opponent,
            expected
        );
    }
}

#[test]
fn every_box_is_listed_once_and_loony_matches_brute_force() {
    let mut rng = create_rng(5);
    for _ in 0..500 {
        let position = generate_position(&mut rng, 11);
        let actual = explain(&position);
        let mut brute_force = BruteForce::from_position(&position);
        let mut boxes = actual.joints.clone();
        boxes.extend(
            actual
                .chains
                .iter()
                .chain(&actual.loops)
                .flat_map(|chain| &chain.boxes),
        );
        boxes.sort_unstable();
        let left = position
            .board()
            .squares()
            .filter(|&square| position.count_open_sides(square) > 0);
        assert_eq!(boxes, left.collect::<Vec<_>>(), "{position}");

        assert_eq!(
            actual.loony,
            brute_force.compute_nim_value(brute_force.start()) == NimValue::Loony,
            "{position}"
        );
        for (candidate, (after, taken)) in actual
            .moves
            .iter()
            .zip(brute_force.list_moves(brute_force.start()))
        {
            assert_eq!(
                candidate.loony,
                taken == 0 && brute_force.compute_nim_value(after) == NimValue::Loony,
                "{position}"
            );
            let gives_nothing = brute_force
                .list_moves(after)
                .iter()
                .all(|&(_, taken)| taken == 0);
            assert_eq!(
                candidate.name == Safe,
                taken == 0 && gives_nothing,
                "{position}"
            );
        }
    }
}
