//! Which solves a budget allows, and the interface through which other crates solve.

use std::assert_matches;

use boxbase_query::{Budget, Cost, Error, Game, Limit, Position, Question, Tablebase};

use crate::{SolveRecorder, parse_position, play_random_game};

/// A tablebase whose budget is exactly the estimated time of `root`.
fn create_with_minimum_budget(root: &Position) -> Tablebase {
    let unlimited = Tablebase::default().with_budget_seconds(1e4);
    Tablebase::default().with_budget_seconds(unlimited.estimate(root).unwrap().seconds)
}

#[test]
fn the_descendants_of_a_position_within_reach_are_within_reach() {
    for root in [
        "3x6/0,5,18,23",
        "4x4@-1",
        "3x5",
        "5x5-swedish",
        "4x4/0,3,16,19",
    ] {
        let root = parse_position(root);
        let tablebase = create_with_minimum_budget(&root);
        for child in root.moves().map(|line| root.with_line_drawn(line)) {
            assert_matches!(tablebase.estimate(&child), Ok(_));
            let line = child.moves().nth(child.open_lines().len() / 3).unwrap();
            assert_matches!(tablebase.estimate(&child.with_line_drawn(line)), Ok(_));
        }
    }
}

#[test]
fn a_review_that_reaches_the_start_judges_the_moves_that_break_its_symmetry() {
    let game: Game = "3x4@-1/0,17,5,22,9".parse().unwrap();
    let review = create_with_minimum_budget(game.start()).review(&game);
    let review = review.unwrap();
    assert_eq!(review.unjudged, 0);
    assert_eq!(review, Tablebase::default().review(&game).unwrap());
    let child_value = create_with_minimum_budget(game.start()).value(&game.positions()[1]);
    assert_eq!(Some(child_value.unwrap()), review.moves[1].value);
}

#[test]
fn a_refusal_has_the_position_its_cost_and_the_budget() {
    let root = parse_position("3x4@-1");
    let budget = Budget {
        seconds: 1e-6,
        memory: 1 << 30,
    };
    let result = Tablebase::default().with_budget(budget).value(&root);
    let Err(Error::OutOfReach(cause)) = result else {
        panic!("expected a refusal, got {result:?}");
    };
    assert_eq!(cause.position, root);
    assert_eq!(cause.budget, budget);
    assert_eq!(cause.limit, Limit::Time);
    assert_eq!(cause.cost, Tablebase::default().estimate(&root).ok());
    assert_eq!(cause.seconds_needed(), Some(1));
    assert_eq!(cause.memory_needed(), None);
}

#[test]
fn a_memory_budget_above_half_of_the_machine_is_honoured() {
    let half_of_machine = Budget::of_seconds(f64::INFINITY).memory;
    let memory = half_of_machine / 2 * 3;
    let tablebase = Tablebase::default().with_budget_memory(memory);
    assert_eq!(tablebase.budget().memory, memory);
    let result = tablebase.value(&parse_position("5x5/0,7"));
    assert_matches!(result, Err(Error::OutOfReach(cause)) if cause.budget.memory == memory);
}

#[test]
fn a_solve_larger_than_the_machine_is_refused_with_that_cause() {
    let budget = Budget {
        seconds: f64::INFINITY,
        memory: u64::MAX,
    };
    let tablebase = Tablebase::default().with_budget(budget);
    let error = tablebase.estimate(&parse_position("5x6/0,7")).unwrap_err();
    assert!(
        error.to_string().contains("this machine has only"),
        "{error}"
    );
}

#[test]
fn a_large_solve_takes_less_memory_than_a_whole_one_and_retains_its_top_grades() {
    let root = parse_position("4x4@-1/0,7");
    let memory = Tablebase::default().estimate(&root).unwrap().memory * 5 / 4;
    assert!(Tablebase::default().estimate_source(&root).unwrap().memory > memory);
    let recorder = SolveRecorder::default();
    let tablebase = Tablebase::default()
        .with_budget_memory(memory)
        .with_supervisor(recorder.clone());
    assert_matches!(tablebase.source(&root).err(), Some(Error::OutOfReach(_)));

    let deep_position = play_random_game("4x4@-1/0,7", 0)[25];
    let source = tablebase.solve_for(&root, &[Question::all_moves(&deep_position)]);
    let expected = Tablebase::default().answer(&deep_position).unwrap();
    assert_eq!(source.unwrap().answer(&deep_position).unwrap(), expected);

    let answer = tablebase.answer(&root).unwrap();
    let child = root.with_line_drawn(answer.best[0]);
    assert_eq!(tablebase.answer(&child).unwrap().value, -answer.value);
    assert_eq!(recorder.solve_count(), 1);

    assert!(tablebase.best_line(&root).unwrap().end().is_over());
    assert!(recorder.solve_count() > 1);
}

#[test]
fn a_question_that_is_not_below_the_root_is_an_error() {
    let question = Question::value(&parse_position("2x2"));
    let result = Tablebase::default().solve_for(&parse_position("2x2/0"), &[question]);
    assert_matches!(result.err(), Some(Error::NotCovered(_)));
}

#[test]
fn work_with_a_reservation_solves_within_its_memory_limit() {
    let tablebase = Tablebase::default();
    let root = parse_position("3x3");
    let cost = Cost {
        seconds: 1.0,
        memory: 32 << 20,
    };
    let work = || {
        assert_eq!(tablebase.counters().reserved_bytes, cost.memory);
        let refusal = tablebase.solve_within(&root, 1000).err();
        assert_matches!(refusal, Some(Error::OutOfReach(cause)) if cause.limit == Limit::Memory);
        tablebase.solve_within(&root, cost.memory).unwrap()
    };
    let source = tablebase.run_with_reservation(cost, work).unwrap();
    assert_eq!(tablebase.counters().reserved_bytes, 0);
    assert_eq!(tablebase.counters().solve_cache_bytes, 0);
    assert_eq!(
        source.value(&root).unwrap(),
        tablebase.value(&root).unwrap()
    );
}
