//! Supervisors and deadlines observe and cancel solves and batches.

use std::assert_matches;
use std::ops::ControlFlow;
use std::thread;
use std::time::Instant;

use boxbase_query::{Error, Progress, Tablebase};

use crate::{SolveRecorder, parse_position, play_random_game};

#[test]
fn a_supervisor_observes_a_solve_on_the_calling_thread_and_cancels_it() {
    let caller_id = thread::current().id();
    let cancel_after_start = move |progress: Progress| {
        assert_eq!(thread::current().id(), caller_id);
        if progress.done > 0 {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let tablebase = Tablebase::default().with_supervisor(cancel_after_start);
    let result = tablebase.value(&parse_position("4x4@-1"));
    assert_matches!(result, Err(Error::Stopped));
}

/// Uncancelled, these lookups take seconds: one call decodes thousands of pages of the 4x5 table.
#[test]
fn the_lookups_of_a_batch_are_cancelled_from_the_calling_thread() {
    let positions = Vec::from_fn(1000, |seed| play_random_game("4x5", seed as u64)[7]);
    let caller_id = thread::current().id();
    let cancel_on_caller = move |_| {
        if thread::current().id() == caller_id {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let tablebase = Tablebase::default().with_supervisor(cancel_on_caller);
    for result in tablebase.answers(&positions) {
        assert_matches!(result, Err(Error::Stopped));
    }
}

#[test]
fn a_cancelled_batch_starts_no_solve() {
    let positions = Vec::from_fn(500, |seed| play_random_game("3x3", seed as u64)[12]);
    let tablebase = Tablebase::default().with_supervisor(|_| ControlFlow::Break(()));
    for result in tablebase.values(&positions) {
        assert_matches!(result, Err(Error::Stopped));
    }
    assert_eq!(tablebase.counters().solve_cache_bytes, 0);
}

#[test]
fn after_its_deadline_a_tablebase_only_looks_up() {
    let position = parse_position("2x2");
    let tablebase = Tablebase::default();
    let expired = tablebase.clone().with_deadline(Instant::now());
    assert_matches!(expired.value(&position), Err(Error::Stopped));
    let expected = tablebase.value(&position).unwrap();
    assert_eq!(expired.value(&position).unwrap(), expected);
}

#[test]
fn concurrent_identical_questions_share_one_solve() {
    let recorder = SolveRecorder::default();
    let tablebase = Tablebase::default().with_supervisor(recorder.clone());
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| tablebase.answer(&parse_position("3x4@-1")).unwrap());
        }
    });
    assert_eq!(recorder.solve_count(), 1);
}
