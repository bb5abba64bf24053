//! Tests of the exam of a running agent: its questions, shrinking, timeouts and stateful failures.

use std::assert_matches;
use std::collections::HashSet;

use boxbase_game::{Game, Line, Position};
use boxbase_grading::{Error, Filter, Questions, Report, Rules, Sampler, Split, examine};
use boxbase_play::{Agent, Choice, Fault, Reply};

use crate::{
    TABLEBASE, assert_contains, create_sampler, examine_sample, get_failure, parse_position,
    reply_perfectly, run_exam, sample_positions,
};

fn examine_all(mut agent: impl Agent, sampler: Sampler) -> Result<Report, Error> {
    examine(
        &TABLEBASE,
        &mut agent,
        &Questions::All(sampler),
        Rules::default(),
    )
}

/// Returns the positions that an exam asks about, in order.
fn record_questions(questions: &Questions) -> Vec<Position> {
    let mut positions = Vec::new();
    let agent = |game: &Game| {
        positions.push(*game.position());
        reply_perfectly(game)
    };
    assert!(run_exam(agent, questions, Rules::default()).passed);
    positions
}

/// A restartable agent that is wrong if `is_wrong(earlier_questions, position)`.
struct StatefulAgent<F> {
    earlier_questions: Vec<Position>,
    is_wrong: F,
}

impl<F: FnMut(&[Position], &Position) -> bool> StatefulAgent<F> {
    fn new(is_wrong: F) -> Self {
        Self {
            earlier_questions: Vec::new(),
            is_wrong,
        }
    }
}

impl<F: FnMut(&[Position], &Position) -> bool> Agent for StatefulAgent<F> {
    fn reply(&mut self, game: &Game) -> Result<Reply, Fault> {
        let is_wrong = (self.is_wrong)(&self.earlier_questions, game.position());
        self.earlier_questions.push(*game.position());
        if is_wrong {
            Ok(Reply::from_value(99.0))
        } else {
            reply_perfectly(game)
        }
    }

    fn restart(&mut self) -> bool {
        self.earlier_questions.clear();
        true
    }
}

#[test]
fn an_exhaustive_exam_asks_every_position_once() {
    let positions = record_questions(&Questions::All(create_sampler("2x2", 0)));
    assert_eq!(positions.len(), 4095);
    assert_eq!(HashSet::<_>::from_iter(positions).len(), 4095);
}

#[test]
fn an_exhaustive_exam_is_limited_to_24_lines() {
    let examine_top = |root| {
        let sampler = Sampler {
            open_lines: 23..=24,
            ..create_sampler(root, 0)
        };
        examine_all(reply_perfectly, sampler)
    };
    assert_eq!(examine_top("3x3").unwrap().overall.total, 25);
    assert_contains(examine_top("1x8").unwrap_err(), "the limit is 24");
}

#[test]
fn theory_positions_replace_part_of_the_sample_and_pass_its_filters() {
    let sampler = Sampler {
        open_lines: 6..=14,
        distinct: true,
        split: Some(Split::Train),
        filters: vec![Filter::UniqueBest],
        ..create_sampler("3x3/0", 400)
    };
    let positions = record_questions(&Questions::SampledWithTheory(sampler.clone()));
    assert!(positions.is_sorted_by_key(|position| position.open_lines().len()));
    assert_eq!(HashSet::<_>::from_iter(&positions).len(), 400);
    for position in &positions {
        assert!(sampler.root.can_reach(position), "{position}");
        assert_matches!(position.open_lines().len(), 6..=14);
        assert_eq!(Split::from_position(position), Split::Train);
        assert_eq!(TABLEBASE.answer(position).unwrap().best.len(), 1);
    }
    let sampled = HashSet::from_iter(sample_positions(&sampler));
    assert_matches!(
        positions
            .iter()
            .filter(|&position| !sampled.contains(position))
            .count(),
        30..=100
    );
    assert_eq!(
        HashSet::<_>::from_iter(record_questions(&Questions::Sampled(sampler))),
        sampled
    );
}

#[test]
fn a_failure_is_shrunk() {
    let required_lines = [Line(3), Line(20)];
    let is_wrong = |_: &[Position], position: &Position| {
        required_lines
            .iter()
            .all(|&line| position.open_lines().contains(line))
    };
    let sampler = Sampler {
        open_lines: 18..=20,
        ..create_sampler("3x3", 50)
    };
    let mut inner = StatefulAgent::new(is_wrong);
    let without_restart = examine_sample(|game: &Game| inner.reply(game), sampler.clone());
    let with_restart = examine_sample(StatefulAgent::new(is_wrong), sampler);
    for (report, expected_reproducible) in [(without_restart, None), (with_restart, Some(true))] {
        let failure = get_failure(&report);
        assert!(failure.position.moves().eq(required_lines), "{report}");
        assert_eq!(failure.shrunk_from.unwrap().open_lines().len(), 18);
        assert_eq!(failure.reproducible, expected_reproducible);
        assert!(failure.preceding_positions.is_empty());
        assert_eq!(report.overall.total, 50);
        assert_eq!(report.diagnoses, []);
    }
}

#[test]
fn shrinking_skips_failures_that_need_earlier_questions() {
    let is_wrong = |earlier: &[Position], position: &Position| {
        position.open_lines().len() >= 6
            || earlier.iter().any(|other| other.open_lines().len() >= 6)
    };
    let report = examine_sample(StatefulAgent::new(is_wrong), create_sampler("2x2", 100));
    assert_eq!(get_failure(&report).position.open_lines().len(), 6);
    assert!(get_failure(&report).preceding_positions.is_empty());
}

#[test]
fn a_stateful_failure_comes_with_the_shortest_sequence() {
    let causes = ["1x2:0111111", "1x2:1100111", "1x2:0001111"];
    let is_wrong = |earlier: &[Position], position: &Position| {
        position.open_lines().len() >= 5
            && causes
                .iter()
                .all(|text| earlier.contains(&parse_position(text)))
    };
    let report = examine_all(StatefulAgent::new(is_wrong), create_sampler("1x2", 0)).unwrap();
    assert_eq!(get_failure(&report).preceding_positions, causes);
    assert_eq!(get_failure(&report).reproducible, Some(true));
    assert_contains(
        &report,
        &format!("first asked:\n  {}\n", causes.join("\n  ")),
    );
}

#[test]
fn a_failure_after_many_questions_needs_that_many() {
    let is_wrong = |earlier: &[Position], _: &Position| earlier.len() >= 256;
    let report = examine_sample(StatefulAgent::new(is_wrong), create_sampler("2x2", 400));
    assert_eq!(get_failure(&report).preceding_positions.len(), 256);
    assert_contains(&report, "and 236 more");
}

#[test]
fn a_failure_that_never_recurs_is_marked() {
    let mut question_count = 0;
    let is_wrong = |_: &[Position], _: &Position| {
        question_count += 1;
        question_count == 30
    };
    let report = examine_sample(StatefulAgent::new(is_wrong), create_sampler("2x2", 50));
    assert_eq!(get_failure(&report).reproducible, Some(false));
    assert!(get_failure(&report).preceding_positions.is_empty());
    assert_contains(&report, "did not recur");
}

#[test]
fn a_timeout_is_not_wrong_and_the_exam_continues_with_smaller_positions() {
    let time_out_above_8_lines = |game: &Game| match game.position().open_lines().len() {
        ..=8 => reply_perfectly(game),
        _ => Err(Fault::Hung("no reply within 1s".into())),
    };
    let deep_sampler = Sampler {
        open_lines: 15..=17,
        ..create_sampler("2x3", 200)
    };
    for (questions, expected_total, expected_timeouts) in [
        (
            Questions::SampledWithTheory(create_sampler("2x3", 200)),
            200,
            1,
        ),
        (Questions::Sampled(deep_sampler), 200, 2),
        // There are 2^12 - 1 - 299 positions with at most 8 open lines.
        (Questions::All(create_sampler("2x2", 0)), 3797, 1),
    ] {
        let report = run_exam(time_out_above_8_lines, &questions, Rules::default());
        assert!(!report.passed);
        assert_eq!([report.overall.wrong, report.overall.unanswered], [0, 0]);
        assert_eq!(report.overall.timeouts, expected_timeouts);
        assert_eq!(report.overall.total, expected_total);
        assert_eq!(
            report.overall.right_values.unwrap().count,
            expected_total - expected_timeouts
        );
        assert_eq!(report.smallest_failure, None);
        assert_eq!(report.stopped, None);
        assert_contains(&report, "only positions with fewer than 9 open lines");
    }
}

#[test]
fn a_policy_is_judged_by_its_mass_on_open_lines() {
    let examine_policy = |weights: &[f64]| {
        let reply = Reply {
            choice: Some(Choice::Policy(weights.into())),
            ..Reply::default()
        };
        let sampler = Sampler {
            open_lines: 2..=2,
            ..create_sampler("1x2:1111100", 1)
        };
        examine_sample(move |_: &Game| Ok(reply.clone()), sampler)
    };
    // Line 5 captures both boxes in turn, and line 6 gives them away.
    let report = examine_policy(&[9.0, 0.0, 0.0, 0.0, 0.0, 3.0, 1.0]);
    assert!(report.passed);
    assert_eq!(report.overall.policy_mass, Some(0.75));
    for (weights, expected) in [
        (&[1.0; 6][..], "6 weights, but 1x2 has 7 lines"),
        (&[0.0; 7], "no weight"),
        (&[-1.0; 7], "probability"),
        (&[f64::NAN; 7], "probability"),
    ] {
        assert_contains(&get_failure(&examine_policy(weights)).problem, expected);
    }
}

#[test]
fn an_interrupted_exam_has_no_report() {
    let result = examine_all(|_: &Game| Err(Fault::Interrupted), create_sampler("1x1", 0));
    assert_matches!(result, Err(Error::Interrupted));
}
