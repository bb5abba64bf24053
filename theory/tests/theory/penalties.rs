//! Tests of values with a penalty.

use boxbase_game::{Graph, Penalty};
use boxbase_query::{Budget, Tablebase};
use boxbase_theory::solve_coins;
use rand::RngExt;

use crate::brute_force::BruteForce;
use crate::{create_rng, generate_position, parse_positions};

/// All positions share one tablebase, which checks that a cached solve is not reused for another penalty.
#[test]
fn random_penalties_match_brute_force() {
    let mut rng = create_rng(3);
    let tablebase = Tablebase::default();
    for _ in 0..150 {
        let plain = generate_position(&mut rng, 13);
        for points in [0, -1, -rng.random_range(2..12), -rng.random_range(12..=100)] {
            let position = plain.with_penalty(Penalty::new(points).unwrap());
            let mut brute_force = BruteForce::from_position(&position);
            let mut actual = tablebase.answer(&position).unwrap().moves;
            actual.sort_by_key(|candidate| candidate.line);
            let actual: Vec<_> = actual.iter().map(|candidate| candidate.value.0).collect();
            assert_eq!(
                actual,
                brute_force.compute_move_values(brute_force.start()),
                "{position}"
            );
        }
    }
}

/// The solver and the graph search share no code, and both reach further than brute force.
#[test]
fn the_solver_and_the_graph_search_agree_on_penalties_in_large_endgames() {
    let mut rng = create_rng(8);
    for plain in parse_positions(include_str!("../../../data/cases/large-endgames.tsv")) {
        let max_count = [3, 20, 100][rng.random_range(0..3)];
        let position = plain.with_penalty(Penalty::new(-rng.random_range(1..=max_count)).unwrap());
        let searched = solve_coins(&Graph::from(&position), Budget::default()).unwrap();
        assert_eq!(
            Tablebase::default().value(&position).unwrap(),
            searched.value,
            "{position}"
        );
    }
}
