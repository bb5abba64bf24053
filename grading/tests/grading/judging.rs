//! Tests of judging by the result, and of tolerances.

use boxbase_game::{Game, Position};
use boxbase_grading::{Bug, GradingOptions, Judge, Questions, Rules, Sampler};
use boxbase_play::{Reply, build_full_game};

use crate::{
    TABLEBASE, create_sampler, examine_sample, get_failure, grade_text, grade_text_with, list_bugs,
    reply_perfectly, run_exam,
};

fn create_result_rules() -> Rules {
    Rules::new(Judge::Result, 0.0).unwrap()
}

/// Returns a CSV of 20 positions with their results in `column`, and the one position whose result is negated.
fn create_results_with_one_error(column: &str) -> (String, Position) {
    const WRONG_INDEX: usize = 7;
    let sampler = Sampler {
        distinct: true,
        ..Sampler::with_score(&"3x3".parse().unwrap(), 20).unwrap()
    };
    let rows = sampler.sample(&TABLEBASE).unwrap();
    let mut file = format!("position,{column}\n");
    for (index, row) in rows.iter().enumerate() {
        let sign = if index == WRONG_INDEX { -1 } else { 1 };
        let position = row.position.format_with_standing(row.standing.unwrap());
        file += &format!("{position},{}\n", sign * row.result().unwrap().number());
    }
    (file, rows[WRONG_INDEX].position)
}

#[test]
fn a_planted_wrong_result_is_the_only_failure_reported_and_exported() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("failures.jsonl");
    for (column, rules) in [
        ("result", Rules::default()),
        ("result", create_result_rules()),
        ("value", create_result_rules()),
    ] {
        let (file, wrong_position) = create_results_with_one_error(column);
        let failures_path = Some(path.clone());
        let report = grade_text_with(
            GradingOptions {
                rules,
                failures_path,
            },
            file,
        )
        .unwrap();
        assert_eq!(report.overall.wrong, 1, "{report}");
        assert_eq!(report.values_are_results, column == "value");
        assert_eq!(get_failure(&report).position, wrong_position);
        assert_eq!(std::fs::read_to_string(&path).unwrap().lines().count(), 1);
    }
}

#[test]
fn values_that_look_like_signs_are_diagnosed() {
    let report = grade_text(create_results_with_one_error("value").0).unwrap();
    assert_eq!(list_bugs(&report), [Bug::ValuesAreSigns]);
}

#[test]
fn results_are_words_or_numbers() {
    let file = "position,result\n2x2,Win\n2x2/0,loss\n1x2,tie\n1x2,draw\n2x2,1.0\n1x1,-1\n1x2,0\n";
    assert!(grade_text(file).unwrap().passed);
    let report = grade_text("position,result\n2x2,tie").unwrap();
    assert_eq!(
        get_failure(&report).problem,
        "the result is a win (1), not 0"
    );
}

#[test]
fn a_claim_that_depends_on_an_unknown_score_is_not_judged() {
    for (suffix, expected_wrong, expected_unknown) in [
        (":4-3:A,15,", 1, 0),
        (":3-4:A,15,", 0, 0),
        (",15,", 0, 1),
        (",,win", 0, 1),
        // A game of nine boxes never ends in a tie.
        (",,tie", 1, 0),
    ] {
        let file = format!("position,move,result\n3x3:110110111111111011111111{suffix}");
        let report = grade_text_with(create_result_rules(), file).unwrap();
        assert_eq!(report.overall.wrong, expected_wrong, "{suffix}");
        assert_eq!(report.overall.unknown_score, expected_unknown, "{suffix}");
        assert_eq!(
            report.passed,
            expected_wrong + expected_unknown == 0,
            "{suffix}"
        );
    }
}

#[test]
fn an_agent_that_plays_to_win_passes_only_by_the_result() {
    let play_worst_sufficient_move = |game: &Game| {
        let game = build_full_game(game);
        let answer = TABLEBASE.answer_game(&game).unwrap();
        let sufficient_lines = answer.outcome.unwrap().kept_by;
        let worst = answer
            .moves
            .iter()
            .rfind(|option| sufficient_lines.contains(&option.line));
        Ok(Reply {
            standing: game.standing(),
            ..Reply::from_line(worst.unwrap().line)
        })
    };
    let with_score = Sampler::with_score(&"2x3".parse().unwrap(), 300).unwrap();
    assert!(!examine_sample(play_worst_sufficient_move, with_score.clone()).passed);
    for sampler in [with_score, create_sampler("2x3", 300)] {
        let questions = Questions::SampledWithTheory(sampler);
        assert!(
            run_exam(
                play_worst_sufficient_move,
                &questions,
                create_result_rules()
            )
            .passed
        );
        assert!(run_exam(reply_perfectly, &questions, create_result_rules()).passed);
    }
}

#[test]
fn approximate_values_pass_within_a_tolerance() {
    let file = "position,value\n2x2,1.5\n2x2/0,0.25\n1x2,0.25\n";
    let compute_scores = |tolerance| {
        let rules = Rules::new(Judge::Margin, tolerance).unwrap();
        grade_text_with(rules, file).unwrap().overall
    };
    assert_eq!(
        [0.0, 0.5, 2.25].map(|tolerance| compute_scores(tolerance).wrong),
        [3, 1, 0]
    );
    assert_eq!(compute_scores(0.5).mean_value_error, Some(1.0));
    assert_eq!(compute_scores(0.5).right_signs.unwrap().count, 2);
    for tolerance in [-1.0, f64::NAN, f64::INFINITY] {
        assert!(Rules::new(Judge::Margin, tolerance).is_err(), "{tolerance}");
    }
}
