//! Tests of which positions a sample has, and of their labels.

use std::assert_matches;
use std::collections::HashSet;
use std::ops::ControlFlow;

use boxbase_game::{Game, Position, Symmetry};
use boxbase_grading::{Arrays, Error, ExportFormat, Filter, Play, Sampler, Split};
use boxbase_query::{Progress, Tablebase};

use crate::{
    PLAYS, TABLEBASE, assert_contains, create_sampler, export_bytes, grade_text, run_on_threads,
    sample_positions,
};

#[test]
fn labels_equal_the_tablebases_answers() {
    for play in PLAYS {
        for positions_per_root in [None, Some(20)] {
            let sampler = Sampler {
                play,
                positions_per_root,
                open_lines: 5..=12,
                choice_matters: true,
                ..create_sampler("3x2/0,4", 300)
            };
            let rows = sampler.sample(&Tablebase::default()).unwrap();
            assert_eq!(rows.len(), 300);
            for row in rows {
                let answer = TABLEBASE.answer(&row.position).unwrap();
                let mut expected: Vec<_> = answer
                    .moves
                    .iter()
                    .map(|option| (option.line, option.value))
                    .collect();
                expected.sort();
                assert_eq!(row.moves, expected);
                assert_eq!(row.value, answer.value);
                assert!(sampler.root.can_reach(&row.position));
                assert_matches!(row.moves.len(), 5..=12);
                assert!(answer.best.len() < row.moves.len());
            }
        }
    }
}

/// Users reproduce data sets from their seeds. The checksums are those of the files that version 0.2.0 writes.
#[test]
fn seeds_keep_their_released_rows() {
    let with_score = Sampler::with_score(&"2x3".parse().unwrap(), 500).unwrap();
    let random = Sampler {
        seed: 1,
        ..create_sampler("3x3", 500)
    };
    let sensible = Sampler {
        seed: 2,
        play: Play::Sensible,
        choice_matters: true,
        ..with_score.clone()
    };
    let uniform = Sampler {
        seed: 3,
        play: Play::Uniform,
        distinct: true,
        split: Some(Split::Test),
        ..with_score
    };
    for (sampler, format, expected) in [
        (random, ExportFormat::JsonLines, 0xa267_9777),
        (sensible, ExportFormat::Csv, 0xc804_982e),
        (uniform, ExportFormat::Npz, 0x383e_3a66),
    ] {
        assert_eq!(
            crc32fast::hash(&export_bytes(&sampler, format)),
            expected,
            "{sampler:?}"
        );
    }
}

#[test]
fn rows_depend_on_the_seed_and_not_on_threads_or_count() {
    for play in PLAYS {
        for positions_per_root in [None, Some(35)] {
            let sampler = Sampler {
                play,
                positions_per_root,
                distinct: true,
                choice_matters: true,
                ..create_sampler("2x3", 400)
            };
            let export = || export_bytes(&sampler, ExportFormat::JsonLines);
            assert!(
                run_on_threads(1, export) == run_on_threads(5, export),
                "{sampler:?}"
            );

            let positions = sample_positions(&sampler);
            assert_eq!(HashSet::<_>::from_iter(&positions).len(), 400);
            let longer = Sampler {
                count: 600,
                ..sampler.clone()
            };
            assert!(
                sample_positions(&longer).starts_with(&positions),
                "{sampler:?}"
            );
            assert_ne!(sample_positions(&Sampler { seed: 1, ..sampler }), positions);
        }
    }
}

#[test]
fn splits_share_no_position_across_seeds_and_symmetries() {
    let sample_split = |split, board, seed, play| -> HashSet<_> {
        let sampler = Sampler {
            split: Some(split),
            seed,
            play,
            ..create_sampler(board, 3000)
        };
        sample_positions(&sampler)
            .iter()
            .map(Position::canonical)
            .collect()
    };
    for play in PLAYS {
        let train = sample_split(Split::Train, "2x2", 1, play);
        assert!(train.is_disjoint(&sample_split(Split::Test, "2x2", 2, Play::Random)));
        let train = sample_split(Split::Train, "2x3", 3, play);
        assert!(train.is_disjoint(&sample_split(Split::Test, "3x2", 3, play)));
    }
}

#[test]
fn the_test_split_is_a_fixed_tenth() {
    let positions = sample_positions(&Sampler {
        distinct: true,
        play: Play::Uniform,
        ..create_sampler("1x3", 1023)
    });
    for position in &positions {
        for symmetry in Symmetry::ALL {
            assert_eq!(
                Split::from_position(&symmetry.map_position(position)),
                Split::from_position(position)
            );
        }
    }
    let test_positions = positions
        .iter()
        .filter(|position| Split::from_position(position) == Split::Test);
    assert_eq!(test_positions.count(), 110);
}

#[test]
fn each_play_has_its_distribution() {
    let measure_share = |play, predicate: fn(&Position) -> bool| {
        let positions = sample_positions(&Sampler {
            play,
            ..create_sampler("2x2", 6000)
        });
        positions.into_iter().filter(predicate).count() as f64 / 6000.0
    };
    let is_half_open = |position: &Position| position.open_lines().len() == 6;
    assert!((measure_share(Play::Uniform, is_half_open) - 924.0 / 4095.0).abs() < 0.02);
    assert!((measure_share(Play::Random, is_half_open) - 1.0 / 12.0).abs() < 0.02);
    let has_early_offer =
        |position: &Position| position.open_lines().len() >= 8 && position.peel().coins > 0;
    assert_eq!(measure_share(Play::Sensible, has_early_offer), 0.0);
    assert!(measure_share(Play::Random, has_early_offer) > 0.0);
}

#[test]
fn filters_keep_exactly_the_positions_that_meet_their_definitions() {
    let is_unique_best = |position: &Position| TABLEBASE.answer(position).unwrap().best.len() == 1;
    let is_sacrifice = |position: &Position| {
        let allows_capture = |line| {
            let next = position.with_line_drawn(line);
            next.moves()
                .any(|reply| next.count_boxes_completed_by(reply) > 0)
        };
        let is_capture = |line| position.count_boxes_completed_by(line) > 0;
        let best = TABLEBASE.answer(position).unwrap().best;
        !position.moves().any(is_capture)
            && !position.moves().all(allows_capture)
            && best.into_iter().all(allows_capture)
    };
    let base = Sampler {
        open_lines: 13..=16,
        play: Play::Sensible,
        ..create_sampler("3x3", 3000)
    };
    let unfiltered = sample_positions(&base);
    for filters in [
        vec![Filter::UniqueBest],
        vec![Filter::Sacrifice],
        vec![Filter::UniqueBest, Filter::Sacrifice],
    ] {
        let mut expected = unfiltered.clone();
        expected.retain(|position| {
            filters.iter().all(|filter| match filter {
                Filter::UniqueBest => is_unique_best(position),
                Filter::Sacrifice => is_sacrifice(position),
            })
        });
        assert!(!expected.is_empty(), "{filters:?}");
        let sampler = Sampler {
            filters,
            count: expected.len(),
            ..base.clone()
        };
        assert_eq!(sample_positions(&sampler), expected);
    }
}

#[test]
fn impossible_samples_are_refused() {
    let assert_refused = |sampler: Sampler, expected| {
        assert_contains(sampler.sample(&TABLEBASE).unwrap_err(), expected)
    };
    assert_refused(
        Sampler {
            distinct: true,
            ..create_sampler("1x1", 16)
        },
        "only 15 of 16",
    );
    assert_refused(
        Sampler {
            open_lines: 5..=9,
            ..create_sampler("1x1", 1)
        },
        "1 to 4",
    );
    assert_refused(
        Sampler {
            open_lines: 110..=112,
            ..create_sampler("7x7", 3)
        },
        "out of reach",
    );
}

#[test]
fn infeasible_samples_are_refused_before_any_solve() {
    let cancelling_tablebase =
        Tablebase::default().with_supervisor(|_: Progress| ControlFlow::Break(()));
    let without_choice = Sampler {
        open_lines: 1..=1,
        choice_matters: true,
        play: Play::Sensible,
        ..create_sampler("12x12", 1)
    };
    assert_matches!(
        without_choice.sample(&cancelling_tablebase),
        Err(Error::NoChoice)
    );
    for positions_per_root in [None, Some(100)] {
        let sampler = Sampler {
            positions_per_root,
            open_lines: 1..=60,
            ..create_sampler("5x5", 1000)
        };
        assert_matches!(
            sampler.sample(&cancelling_tablebase),
            Err(Error::SampleOutOfReach {
                quick_open_lines: Some(30..48),
                ..
            })
        );
    }
}

#[test]
fn a_score_adds_results_to_the_same_positions() {
    let start: Game = "2x3/0,3,9,10".parse().unwrap();
    for play in PLAYS {
        let sampler = Sampler {
            play,
            ..Sampler::with_score(&start, 200).unwrap()
        };
        let without_score = Sampler {
            standing: None,
            ..sampler.clone()
        };
        assert_eq!(sample_positions(&sampler), sample_positions(&without_score));
        for row in sampler.sample(&TABLEBASE).unwrap() {
            let standing = row.standing.unwrap();
            let game = Game::from_standing(row.position, standing).unwrap();
            let outcome = TABLEBASE.answer_game(&game).unwrap().outcome.unwrap();
            let arrays = Arrays::from_iter([&row]);
            let expected_result = match outcome.final_score.winner() {
                None => 0,
                Some(winner) if winner == standing.mover => 1,
                Some(_) => -1,
            };
            assert_eq!(arrays.result, [expected_result]);
            assert!(arrays.score[1] >= 1);
            let lines = game.board().lines().iter();
            assert!(
                lines
                    .filter(|line| arrays.keeps_result[line.index()])
                    .eq(outcome.kept_by)
            );
        }
        for format in [ExportFormat::JsonLines, ExportFormat::Csv] {
            let report = grade_text(export_bytes(&sampler, format)).unwrap();
            assert!(report.passed, "{report}");
            assert_eq!(report.overall.right_results.unwrap().count, 200);
        }
    }
    assert_matches!(
        Sampler::with_score(&"1x2:1010110".parse().unwrap(), 1),
        Err(Error::UnknownScore(_))
    );
}
