//! Tests that the suite finds bugs that are planted in an alpha-beta solver, and passes the correct solver.

use std::env;

use boxbase_game::Game;
use boxbase_grading::{Bug, Failure, Questions, Rules, Suite};
use boxbase_play::{Agent, Choice};

use crate::alpha_beta::{AlphaBetaSolver, PlantedBug, STATEFUL_BUGS, STATELESS_BUGS};
use crate::{TABLEBASE, get_failure, list_bugs, run_exam};

/// Replays `failure` as a user would, and checks that a fresh solver repeats the wrong answer.
fn assert_recurs(bug: PlantedBug, failure: &Failure) {
    let mut solver = AlphaBetaSolver::new(Some(bug));
    for text in &failure.preceding_positions {
        solver.reply(&text.parse().unwrap()).unwrap();
    }
    let reply = solver
        .reply(&Game::from_position(failure.position))
        .unwrap();
    assert_eq!(reply.value, failure.claimed_value, "{bug:?}");
    assert_eq!(
        reply.choice,
        failure.claimed_move.map(Choice::Number),
        "{bug:?}"
    );
}

/// `SUITE_SEED_COUNT=10` runs more seeds, and `--nocapture` prints the number of failures of each bug.
#[test]
fn the_suite_finds_every_planted_bug_and_passes_the_correct_solver() {
    let seed_count = env::var("SUITE_SEED_COUNT").map_or(1, |text| text.parse().unwrap());
    for seed in 0..seed_count {
        let questions = Questions::Suite(Suite::generate(&TABLEBASE, seed).unwrap());
        let report = run_exam(AlphaBetaSolver::new(None), &questions, Rules::default());
        assert!(report.passed, "seed {seed}: {report}");

        for bug in STATELESS_BUGS.into_iter().chain(STATEFUL_BUGS) {
            let report = run_exam(
                AlphaBetaSolver::new(Some(bug)),
                &questions,
                Rules::default(),
            );
            assert!(!report.passed, "seed {seed} misses {bug:?}");
            let failure = get_failure(&report);
            let facts = Vec::from_iter(
                report
                    .shared_facts
                    .iter()
                    .map(|fact| (fact.property, fact.count)),
            );
            let sequence_length = failure.preceding_positions.len();
            let scores = &report.overall;
            println!(
                "seed {seed} {bug:?}: {} of {} wrong, {sequence_length} preceding, {facts:?}",
                scores.wrong, scores.total
            );

            assert_eq!(failure.reproducible, Some(true), "seed {seed}, {bug:?}");
            assert_recurs(bug, failure);
            if STATEFUL_BUGS.contains(&bug) {
                assert!(
                    (1..=8).contains(&sequence_length),
                    "seed {seed}, {bug:?}: {report}"
                );
            }
            let expected_bugs = match bug {
                PlantedBug::BoardTransposed => &[Bug::RowsAndColumnsSwapped][..],
                _ => &[],
            };
            assert_eq!(list_bugs(&report), expected_bugs, "seed {seed}, {bug:?}");
        }
    }
}
