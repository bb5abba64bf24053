//! Tests of the report on a file of claims.

use std::fs;

use boxbase_grading::{Error, GradingOptions, Rules};
use std::assert_matches;

use crate::{
    CLAIMS_CSV, assert_contains, get_failure, grade_text, grade_text_with, parse_position,
};

#[test]
fn every_published_case_passes_with_its_last_best_move() {
    let cases = [
        include_str!("../../../data/cases/3x3.tsv"),
        include_str!("../../../data/cases/captures.tsv"),
    ];
    let rows = cases.iter().flat_map(|file| file.lines()).map(|row| {
        let [position, value, moves] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let mut best = moves
            .split([' ', ','])
            .filter_map(|option| option.strip_suffix(&format!(":{value}")));
        format!("{position}\t{value}\t{}\n", best.next_back().unwrap_or(""))
    });
    let report = grade_text(format!(
        "position\tvalue\tmove\n{}",
        rows.collect::<String>()
    ))
    .unwrap();
    assert!(report.passed, "{report}");
    assert!(
        report.overall.optimal_moves.unwrap().count > 200,
        "{report}"
    );
}

#[test]
fn the_report_counts_what_is_wrong() {
    let report = grade_text(CLAIMS_CSV).unwrap();
    let scores = &report.overall;
    assert_eq!((report.passed, scores.total, scores.wrong), (false, 4, 1));
    let values = scores.right_values.unwrap();
    let moves = scores.optimal_moves.unwrap();
    assert_eq!(
        [values.count, values.of, moves.count, moves.of],
        [2, 3, 3, 4]
    );
    assert!((moves.interval.low - 0.3006).abs() < 1e-4);
    assert!((moves.interval.high - 0.9544).abs() < 1e-4);
    assert_eq!(
        (
            scores.mean_boxes_lost,
            scores.outcome_thrown_away.unwrap().count
        ),
        (Some(0.5), 1)
    );
    let rows: Vec<_> = report
        .by_open_lines
        .iter()
        .map(|row| (row.open_lines, row.scores.wrong))
        .collect();
    assert_eq!(rows, [(1, 0), (2, 0), (7, 1), (8, 0)]);
    assert_eq!(
        get_failure(&report).problem,
        "the value is 0, not 2; line 0, h(0,0), is worth -2, not 0"
    );
}

#[test]
fn illegal_missing_and_inexact_answers_are_wrong() {
    let report = grade_text(
        "position,value,move\n1x1:1110,,0\n1x1,,-1\n1x1,,65536\n1x1,,h 10 10\n1x1,,\n1x1,-0.9,\n1x1,inf,",
    );
    let scores = report.unwrap().overall;
    assert_eq!(
        [
            scores.total,
            scores.wrong,
            scores.illegal_moves,
            scores.unanswered
        ],
        [7, 7, 4, 2]
    );
}

#[test]
fn a_position_out_of_reach_is_counted_separately_and_never_passes() {
    let report = grade_text("position,value\n1x1,-1\n7x7,1\n").unwrap();
    assert_eq!(
        (
            report.passed,
            report.overall.total,
            report.overall.wrong,
            report.overall.out_of_reach
        ),
        (false, 2, 0, 1)
    );
    assert_contains(&report, "7x7");
    assert_eq!(report.overall.right_values.unwrap().of, 1);
}

#[test]
fn the_outcome_counts_the_score_where_it_is_known() {
    // The mover has taken three boxes, and wins even after giving away the last two.
    let game = "1x5/0,5,10,1,6,2,7,3,8,4,9,11,12,13";
    let count_wrong_and_lost_outcomes = |text: &str| {
        let scores = grade_text(format!("position;move\n{text};15"))
            .unwrap()
            .overall;
        (
            scores.wrong,
            scores.outcome_thrown_away.map(|share| share.count),
        )
    };
    assert_eq!(count_wrong_and_lost_outcomes(game), (1, Some(0)));
    assert_eq!(
        count_wrong_and_lost_outcomes(&parse_position(game).to_string()),
        (1, None)
    );

    let grade_with_standing = |standing| {
        grade_text(format!(
            "position,move\n3x3:110110111111111011111111{standing},15"
        ))
        .unwrap()
    };
    let counts = ["", ":4-3:A", ":3-4:A"]
        .map(|standing| grade_with_standing(standing).overall.outcome_thrown_away);
    assert_eq!(
        counts.map(|share| share.map(|share| share.count)),
        [None, Some(1), Some(0)]
    );
}

#[test]
fn a_penalty_changes_the_true_value() {
    assert!(
        grade_text("position,value\n1x1:1110,1\n1x1@-2:1110,-1\n")
            .unwrap()
            .passed
    );
}

#[test]
fn nan_is_a_wrong_claim() {
    for file in [
        "position,value,move\n2x2,NaN,0",
        "position,value,move\n2x2,2,nan",
        "position,result,move\n2x2,NaN,0",
        "position;policy\n1x1;[NaN, 1, 1, 1]",
        r#"{"position": "2x2", "value": NaN, "move": 0}"#,
        r#"{"position": "2x2", "value": -Infinity, "move": 0}"#,
    ] {
        assert_eq!(grade_text(file).unwrap().overall.wrong, 1, "{file}");
    }
}

#[test]
fn the_verdict_says_what_was_checked() {
    let report = grade_text("position,move,policy,estimate\n2x2,0,[],9\n").unwrap();
    let verdict = "Passed: 0 of 1 wrong\nChecked: no values, no results and 1 move\nNot checked: `estimate`, `policy`\n";
    assert!(report.to_string().starts_with(verdict), "{report}");
    assert!(!grade_text("position,val,move\n2x2,9,0").unwrap().passed);
    assert_eq!(
        grade_text("position,val,value\n2x2,9,2")
            .unwrap()
            .unchecked_fields,
        ["val"]
    );
}

#[test]
fn the_report_has_the_verdict_first_and_the_table_last() {
    let text = grade_text(CLAIMS_CSV).unwrap().to_string();
    assert!(text.starts_with("Failed: 1 of 4 wrong\n"), "{text}");
    assert!(text.lines().last().unwrap().starts_with(" all"), "{text}");
    assert!(text.find("Smallest failure").unwrap() < text.find("open  positions").unwrap());
}

#[test]
fn every_failure_is_exported_with_its_correct_answer() {
    let claims =
        "position,value,move\n1x2,2,0\n1x1,-1,0\n1x2:1010110:0-1:B,,0\n1x1:1110,NaN,\n1x2,2,0\n";
    let directory = tempfile::tempdir().unwrap();
    for (name, expected_row) in [
        (
            "failures.CSV",
            "\n1x2:0000000,0,tie,5,[5],2.0,,0,\"the value is 0, not 2; line 0, h(0,0), is",
        ),
        (
            "failures.jsonl",
            r#"{"position":"1x2:1010110:0-1:B","value":1,"result":"win","move":1,"best":[1,3,6],"#,
        ),
    ] {
        let path = directory.path().join(name);
        let options = GradingOptions {
            rules: Rules::default(),
            failures_path: Some(path.clone()),
        };
        assert_eq!(
            grade_text_with(options.clone(), claims)
                .unwrap()
                .overall
                .wrong,
            4
        );
        let exported = fs::read_to_string(&path).unwrap();
        assert_contains(&exported, expected_row);
        let report = grade_text(&exported).unwrap();
        assert!(report.passed, "{report}");
        assert_eq!(report.overall.optimal_moves.unwrap().count, 4);

        assert_matches!(
            options.check_claims_path(&path),
            Err(Error::FailuresOverwriteClaims(_))
        );
        assert!(grade_text_with(options.clone(), "position,value\n1x1,1\n1x1,x").is_err());
        assert_eq!(fs::read_to_string(&path).unwrap(), exported);
        assert!(
            grade_text_with(options, "position,value\n1x1,-1")
                .unwrap()
                .passed
        );
        assert_matches!(
            grade_text(fs::read(&path).unwrap()),
            Err(Error::NothingToGrade | Error::NoHeader { .. })
        );
    }
}

#[test]
fn an_unwritable_failure_file_is_an_error() {
    let directory = tempfile::tempdir().unwrap();
    for path in [
        directory.path().join("missing/failures.csv"),
        directory.path().into(),
    ] {
        let options = GradingOptions {
            rules: Rules::default(),
            failures_path: Some(path),
        };
        assert_matches!(
            grade_text_with(options, CLAIMS_CSV),
            Err(Error::FailureFile { .. })
        );
    }
}
