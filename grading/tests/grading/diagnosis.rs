//! Tests of what a report concludes from the failures: named bugs, shared facts and advice.

use boxbase_game::{Game, Line, LineLocation, Position, Symmetry};
use boxbase_grading::{Bug, Questions, Rules, Sampler};
use boxbase_play::{Choice, Numbering, Reply};
use boxbase_query::MoveValue;

use crate::{
    TABLEBASE, assert_contains, create_sampler, examine_sample, grade_text, list_bugs,
    reply_perfectly, run_exam, sample_positions,
};

fn find_best_line(position: &Position) -> Line {
    TABLEBASE.answer(position).unwrap().best[0]
}

/// Returns the best capture, or the best move if there is no capture.
fn find_greedy_move(position: &Position) -> MoveValue {
    let moves = TABLEBASE.answer(position).unwrap().moves;
    *moves
        .iter()
        .find(|option| option.boxes > 0)
        .unwrap_or(&moves[0])
}

#[test]
fn swapped_coordinates_are_diagnosed_on_a_square_board() {
    let mirror_move = |game: &Game| {
        let line = find_best_line(game.position());
        Ok(Reply::from_line(
            Symmetry::TRANSPOSE.map_line(game.board(), line),
        ))
    };
    let swap_coordinates = |game: &Game| {
        let location = game.board().locate_line(find_best_line(game.position()));
        let choice = Choice::Place(LineLocation {
            row: location.column,
            column: location.row,
            ..location
        });
        Ok(Reply {
            choice: Some(choice),
            ..Reply::default()
        })
    };
    for report in [
        examine_sample(mirror_move, create_sampler("3x3", 200)),
        examine_sample(swap_coordinates, create_sampler("3x3", 200)),
    ] {
        assert_eq!(list_bugs(&report), [Bug::RowsAndColumnsSwapped]);
    }
}

#[test]
fn bugs_are_diagnosed_from_moves_alone() {
    let play_worst = |game: &Game| {
        let moves = TABLEBASE.answer(game.position()).unwrap().moves;
        Ok(Reply::from_line(moves.last().unwrap().line))
    };
    let report = examine_sample(play_worst, create_sampler("3x3", 300));
    assert_eq!(list_bugs(&report), [Bug::FlippedSign]);

    let play_greedily = |game: &Game| Ok(Reply::from_line(find_greedy_move(game.position()).line));
    let questions = Questions::SampledWithTheory(create_sampler("3x3", 400));
    let report = run_exam(play_greedily, &questions, Rules::default());
    assert_eq!(list_bugs(&report), [Bug::NeverDeclines]);
}

#[test]
fn values_for_the_first_player_are_diagnosed_as_flipped() {
    let sampler = Sampler::with_score(&"2x3".parse().unwrap(), 100).unwrap();
    let mut file = String::from("position,value\n");
    for row in sampler.sample(&TABLEBASE).unwrap() {
        let sign = [1, -1][row.standing.unwrap().mover.index()];
        file += &format!("{},{}\n", row.position, sign * row.value.0);
    }
    assert_eq!(list_bugs(&grade_text(file).unwrap()), [Bug::FlippedSign]);
}

#[test]
fn a_few_matching_errors_give_no_diagnosis() {
    let rows = create_sampler("3x3", 500).sample(&TABLEBASE).unwrap();
    // Four errors are too few on their own, and ten are too few among so many right answers.
    for (row_count, error_count) in [(4, 4), (500, 10)] {
        let mut file = String::from("position,value\n");
        for (index, row) in rows[..row_count].iter().enumerate() {
            let sign = if index < error_count { -1 } else { 1 };
            file += &format!("{},{}\n", row.position, sign * row.value.0);
        }
        let report = grade_text(file).unwrap();
        assert_eq!(report.overall.wrong, error_count as u64);
        assert_eq!(report.diagnoses, []);
    }
}

#[test]
fn a_solver_that_never_declines_a_loop_gets_the_fact_and_no_diagnosis() {
    let reply_without_loop_decline = |game: &Game| {
        if game.position().peel().declinable != Some(4) {
            return reply_perfectly(game);
        }
        let MoveValue { line, value, .. } = find_greedy_move(game.position());
        Ok(Reply {
            value: Some(value.0.into()),
            ..Reply::from_line(line)
        })
    };
    for seed in 0..10 {
        let sampler = Sampler {
            seed,
            ..create_sampler("3x3", 1000)
        };
        let questions = Questions::SampledWithTheory(sampler);
        let report = run_exam(reply_without_loop_decline, &questions, Rules::default());
        let wrong_count = report.overall.wrong;
        assert!(wrong_count >= 10, "seed {seed}: {report}");
        assert_eq!(report.diagnoses, []);
        assert_contains(
            &report,
            &format!(
                "In all {wrong_count} failures, the only best move declines a loop. That holds for 0 of"
            ),
        );
    }
}

#[test]
fn facts_are_measured_in_a_file_of_claims() {
    let sampler = Sampler {
        filters: vec!["sacrifice".parse().unwrap()],
        ..create_sampler("2x3", 8)
    };
    let mut file = String::from("position,value\n1x1,-1\n");
    for position in sample_positions(&sampler) {
        file += &format!("{position},-50\n");
    }
    let facts = grade_text(file).unwrap().shared_facts;
    let summary: Vec<_> = facts
        .iter()
        .map(|fact| (fact.property, fact.count, fact.of))
        .collect();
    assert_eq!(
        summary,
        [("early_sacrifice", 8, 8), ("value_too_low", 8, 8)]
    );
}

#[test]
fn a_weak_agent_gets_no_diagnosis() {
    let play_first_line =
        |game: &Game| Ok(Reply::from_line(game.position().moves().next().unwrap()));
    let claim_zero = |_: &Game| Ok(Reply::from_value(0.0));
    let overestimate = |game: &Game| {
        Ok(Reply::from_value(
            reply_perfectly(game)?.value.unwrap() + 2.0,
        ))
    };
    for (seed, board) in (0..).zip(["1x3", "2x2", "2x3", "3x3"]) {
        let sampler = Sampler {
            seed,
            ..create_sampler(board, 100)
        };
        for report in [
            examine_sample(play_first_line, sampler.clone()),
            examine_sample(claim_zero, sampler.clone()),
            examine_sample(overestimate, sampler),
        ] {
            assert!(!report.passed);
            assert_eq!(report.diagnoses, []);
            assert_eq!(report.numbering_advice, None);
        }
    }
}

#[test]
fn other_numberings_are_diagnosed_on_any_board() {
    for numbering in [Numbering::VerticalFirst, Numbering::VerticalByColumn] {
        for board in ["2x2", "2x3", "3x2", "3x3"] {
            let lines = numbering.list_lines(board.parse().unwrap()).unwrap();
            let reply_with_best_number = |position: &Position| {
                let best_line = find_best_line(position);
                let number = lines.iter().position(|&line| line == best_line).unwrap();
                Ok(Reply::from_line(Line(number as u16)))
            };
            let convert_both_ways = |game: &Game| {
                let open_lines = game.position().moves().map(|number| lines[number.index()]);
                reply_with_best_number(&Position::new(game.board(), open_lines.collect()))
            };
            let convert_moves_only = |game: &Game| reply_with_best_number(game.position());
            for report in [
                examine_sample(convert_both_ways, create_sampler(board, 200)),
                examine_sample(convert_moves_only, create_sampler(board, 200)),
            ] {
                assert_eq!(
                    list_bugs(&report).first(),
                    Some(&Bug::OtherNumbering),
                    "{report}"
                );
                assert_contains(&report.diagnoses[0].explanation, &format!("`{numbering}`"));
            }
        }
    }
}

#[test]
fn many_illegal_moves_suggest_the_numbering_option() {
    let reverse_numbers = |game: &Game| {
        Ok(Reply::from_line(Line(
            23 - find_best_line(game.position()).0,
        )))
    };
    let report = examine_sample(reverse_numbers, create_sampler("3x3", 200));
    assert_eq!(report.diagnoses, []);
    assert_contains(&report, "of 200 moves are illegal");
    assert_contains(report.numbering_advice.unwrap(), "`--numbering`");
}
