//! Tests of Nimstring values and of the search's limits.

use boxbase_game::{Game, Graph, Line, Penalty, Position};
use boxbase_query::{Budget, Tablebase};
use boxbase_theory::NimValue::{self, Star};
use boxbase_theory::{
    Limit, Side, compute_graph_nimstring, compute_nimstring, compute_nimstring_within,
};

use crate::brute_force::BruteForce;
use crate::{create_rng, find_published_position, generate_position};

fn compute_value(text: &str) -> NimValue {
    compute_nimstring(&text.parse().unwrap()).unwrap().value
}

#[test]
fn berlekamps_page_50_is_star_7() {
    let actual = compute_nimstring(&find_published_position("page 50")).unwrap();
    assert_eq!(actual.value, Star(7));
    assert_eq!(
        actual
            .regions
            .iter()
            .map(|region| region.value)
            .collect::<Vec<_>>(),
        [Star(1), Star(4), Star(2)]
    );
    assert_eq!(
        actual
            .moves
            .iter()
            .filter(|candidate| candidate.wins)
            .count(),
        3
    );
}

#[test]
fn small_boards_have_their_values() {
    // The empty 2x2 board is 0. It is the Icelandic one, with two borders drawn, that is *2.
    for (text, expected) in [
        ("2x2", Star(0)),
        ("2x2:000011100100", Star(2)),
        ("2x3", Star(1)),
    ] {
        assert_eq!(compute_value(text), expected, "{text}");
        let mut brute_force = BruteForce::from_position(&text.parse().unwrap());
        assert_eq!(
            brute_force.compute_nim_value(brute_force.start()),
            expected,
            "{text}"
        );
    }
}

#[test]
fn random_positions_their_regions_and_their_moves_match_brute_force() {
    let mut rng = create_rng(4);
    for _ in 0..300 {
        let position = generate_position(&mut rng, 13);
        let actual = compute_nimstring(&position).unwrap();
        let mut brute_force = BruteForce::from_position(&position);
        assert_eq!(
            actual.value,
            brute_force.compute_nim_value(brute_force.start()),
            "{position}"
        );
        for (candidate, (after, taken)) in actual
            .moves
            .iter()
            .zip(brute_force.list_moves(brute_force.start()))
        {
            assert_eq!(
                (candidate.value, candidate.wins),
                (
                    brute_force.compute_nim_value(after),
                    brute_force.is_winning(after, 0) == (taken > 0)
                )
            );
        }
        assert_eq!(
            actual
                .regions
                .iter()
                .fold(Star(0), |sum, region| sum + region.value),
            actual.value
        );
        assert_eq!(
            actual
                .regions
                .iter()
                .map(|region| region.boxes.len())
                .sum::<usize>(),
            position.boxes_left()
        );
        for region in actual.regions {
            let lines = region
                .boxes
                .iter()
                .flat_map(|&square| position.board().get_sides(square))
                .collect();
            let mut alone = BruteForce::from_position(&position.restrict_to(&lines));
            assert_eq!(
                region.value,
                alone.compute_nim_value(alone.start()),
                "{position}"
            );
        }
    }
}

#[test]
fn the_nimstring_winner_can_lose_on_boxes() {
    let compare = |text: &str| {
        let game: Game = text.parse().unwrap();
        compute_nimstring(game.position())
            .unwrap()
            .compare(&Tablebase::default().answer_game(&game).unwrap())
    };
    let empty = compare("2x2");
    assert_eq!(
        (empty.nimstring_winner, empty.boxes_winner, empty.agree),
        (Side::Opponent, Side::Mover, false)
    );
    assert!(compare("1x3:1111110000").agree);
    // Every first move on 1x2 wins Nimstring, but only the middle line saves the tie.
    let pair = compare("1x2");
    assert_eq!(
        (pair.boxes_winner, pair.misleading),
        (Side::Neither, [0, 1, 2, 3, 4, 6].map(Line).to_vec())
    );
    // The mover takes the last box, but the opponent has the other two.
    assert_eq!(
        compare("1x3/0,1,3,4,6,8,2,7,5").boxes_winner,
        Side::Opponent
    );
}

#[test]
fn limits_are_enforced() {
    let parallel = |count| {
        compute_graph_nimstring(
            &Graph::new(vec![[0, 1]; count], Penalty::NONE).unwrap(),
            Budget::default(),
        )
    };
    assert_eq!(parallel(48).unwrap().value, Star(1));
    assert_eq!(parallel(49).unwrap_err().limit, Limit::Size);
    assert!(
        compute_nimstring(&"12x12".parse().unwrap())
            .unwrap_err()
            .to_string()
            .contains("312 safe moves")
    );
    // 4x4 is refused before the search uses any memory.
    let error = compute_nimstring_within(
        &"4x4".parse().unwrap(),
        Budget {
            seconds: 4.0,
            memory: 0,
        },
    )
    .unwrap_err();
    assert_eq!(error.limit, Limit::Time);
    assert!(error.cost.unwrap().seconds > 4.0);
    let position: Position = "3x3".parse().unwrap();
    let limit = |seconds, memory| {
        compute_nimstring_within(&position, Budget { seconds, memory })
            .unwrap_err()
            .limit
    };
    assert_eq!(limit(0.001, 1 << 30), Limit::Time);
    assert_eq!(limit(10.0, 1000), Limit::Memory);
}

#[test]
fn the_default_budget_admits_a_region_of_32_different_moves_and_each_doubling_one_more() {
    // With no memory, a search that is admitted stops at its first step.
    let is_admitted = |moves, seconds| {
        let pairs = (0..9).flat_map(|coin| (0..coin).map(move |other| [other, coin]));
        let graph = Graph::new(pairs.take(moves).collect(), Penalty::NONE).unwrap();
        compute_graph_nimstring(&graph, Budget { seconds, memory: 0 })
            .unwrap_err()
            .limit
            == Limit::Memory
    };
    let default = Budget::default().seconds;
    assert!(is_admitted(32, default));
    assert!(!is_admitted(33, default));
    assert!(is_admitted(33, 2.0 * default));
    assert!(!is_admitted(34, 2.0 * default));
}

#[test]
fn the_size_limit_is_for_each_region() {
    let lone_coins = (0..255)
        .flat_map(|coin| [[coin, Graph::GROUND]; 2])
        .collect();
    let actual = compute_graph_nimstring(
        &Graph::new(lone_coins, Penalty::NONE).unwrap(),
        Budget::default(),
    )
    .unwrap();
    assert_eq!((actual.value, actual.regions.len()), (Star(1), 255));
}
