//! Tests `query` of a single position.

use serde_json::json;

use crate::TestDirectory;

#[test]
fn an_answer_has_the_documented_fields() {
    let expected = json!({"position": "1x1:1110", "value": 1, "best": [3],
        "moves": [{"line": 3, "boxes": 1, "value": 1}], "source": "solved"});
    assert_eq!(
        TestDirectory::new()
            .run(&["query", "1x1:1110", "--json"])
            .parse_json(),
        expected
    );
}

#[test]
fn the_outcome_lists_every_move_that_keeps_the_winner() {
    // A has four boxes of six. Taking the other two is best, but A wins without them too.
    let diagram = "0 1000 10 A\n+-+-+-+-+-+-+\n|A|A|A|A|\n+-+-+-+-+-+-+";
    let answer = TestDirectory::new()
        .run(&["query", diagram, "--json"])
        .parse_json();
    let expected = json!({"mover": "A", "score": [4, 0], "final_score": [6, 0], "winner": "A", "kept_by": [17, 18]});
    assert_eq!(
        (&answer["best"], &answer["outcome"]),
        (&json!([17]), &expected)
    );

    let closer = TestDirectory::new()
        .run(&["query", &diagram.replace("|A|A|A|", "|A|A|B|"), "--json"])
        .parse_json();
    assert_eq!(closer["outcome"]["kept_by"], json!([17]));
}

#[test]
fn declining_a_box_can_be_the_only_best_move() {
    // Two boxes are on offer, and whoever takes them must open a chain of four.
    let diagram = "+-+-+-+-+\n|A|B|\n+-+-+-+-+\n\n+-+-+-+-+";
    let answer = TestDirectory::new()
        .run_with_input(&["query", "-", "--json"], diagram)
        .parse_json();
    assert_eq!(
        (
            &answer["value"],
            &answer["best"],
            &answer["moves"][0]["boxes"]
        ),
        (&json!(2), &json!([16]), &json!(0))
    );
}

#[test]
fn the_best_line_follows_each_answers_first_move_to_the_end() {
    let directory = TestDirectory::new();
    let mut game = "2x3/4".to_owned();
    let line = directory
        .run(&["query", &game, "--json", "--line"])
        .parse_json()["best_line"]
        .clone();
    assert_eq!(line.as_array().unwrap().len(), 16);
    let result =
        directory.run(&["query", &game, "--json"]).parse_json()["outcome"]["final_score"].clone();
    for step in line.as_array().unwrap() {
        assert_eq!(
            &directory.run(&["query", &game, "--json"]).parse_json()["moves"][0]["line"],
            step
        );
        game += &format!(",{step}");
    }
    assert_eq!(
        directory.run(&["query", &game, "--json"]).parse_json()["outcome"]["score"],
        result
    );
}

#[test]
fn a_penalty_changes_the_answer() {
    let directory = TestDirectory::new();
    directory.write_file("problem.txt", "-3 1000 10 B\n+-+\n|\n+-+");
    let answer = directory
        .run(&["query", "problem.txt", "--json"])
        .parse_json();
    assert_eq!(
        (&answer["position"], &answer["value"]),
        (&json!("1x1@-3:1110"), &json!(-2))
    );
    assert_eq!(
        (
            &answer["outcome"]["final_score"],
            &answer["outcome"]["winner"]
        ),
        (&json!([0, -2]), &json!("A"))
    );
}

#[test]
fn a_position_without_an_answer_gets_an_error_and_no_moves() {
    for position in ["12x12", "2x2/0,0", "missing.txt", "."] {
        let run = TestDirectory::new().run(&["query", position, "--json"]);
        assert!(!run.succeeded);
        assert_eq!(
            run.parse_json()
                .as_object()
                .unwrap()
                .keys()
                .collect::<Vec<_>>(),
            ["error"]
        );
        let run = TestDirectory::new().run(&["query", position]);
        assert!(!run.succeeded, "{run:?}");
        assert!(run.stdout.is_empty(), "{run:?}");
        assert!(run.stderr.starts_with("error: "), "{run:?}");
    }
}

#[test]
fn utf16_files_are_read_and_errors_name_the_file() {
    let directory = TestDirectory::new();
    let utf16: Vec<_> = "\u{feff}2,1\r\n(0, 0) - (1, 0)\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    directory.write_file("game.dbl", utf16);
    assert_eq!(
        directory.run(&["query", "game.dbl", "--json"]).parse_json()["position"],
        "1x2:1000000"
    );
    let forced = directory.run(&["query", "game.dbl", "--format", "pos"]);
    assert!(
        forced.stderr.starts_with("error: game.dbl: text line 2"),
        "{forced:?}"
    );
}

#[test]
fn position_text_takes_precedence_over_a_file_of_that_name() {
    let directory = TestDirectory::new();
    directory.write_file("1x2", "1x1");
    assert_eq!(
        directory.run(&["query", "1x2", "--json"]).parse_json()["position"],
        "1x2:0000000"
    );
    assert_eq!(
        directory.run(&["query", "./1x2", "--json"]).parse_json()["position"],
        "1x1:0000"
    );
}

#[test]
fn the_largest_board_is_drawn() {
    let run = TestDirectory::new().run(&["query", &format!("12x12:{}0", "1".repeat(311))]);
    assert_eq!(
        (
            run.stdout.matches('●').count(),
            run.stdout.matches("[+1]").count()
        ),
        (169, 1)
    );
}

#[test]
fn every_form_of_answer_names_the_table_that_gave_it() {
    let directory = TestDirectory::new();
    assert!(directory.run(&["build", "2x3"]).succeeded);
    assert!(
        directory
            .run(&["query", "3x2/0"])
            .stdout
            .ends_with("table 2x3.bbt\n")
    );
    assert_eq!(
        directory.run(&["review", "3x2/0,1", "--json"]).parse_json()["source"],
        "2x3.bbt"
    );
    let answers = directory
        .run_with_input(&["query", "--batch", "-"], "2x2\n2x3/5\n2x3@-1")
        .parse_json_lines();
    assert_eq!(
        answers
            .iter()
            .map(|answer| &answer["source"])
            .collect::<Vec<_>>(),
        ["solved", "2x3.bbt", "solved"]
    );
}

#[test]
fn an_out_of_reach_error_suggests_options_that_succeed() {
    let directory = TestDirectory::new();
    for options in [["--budget", "0"], ["--memory", "100k"]] {
        let error = directory
            .run(&["query", "3x4", options[0], options[1]])
            .stderr;
        assert!(!error.contains("build"), "{error}");
        let advice: Vec<_> = error.split('`').nth(1).unwrap().split(' ').collect();
        assert!(
            directory
                .run(&[&["query", "3x4"], &advice[..]].concat())
                .succeeded,
            "{error}"
        );
    }
    assert!(
        directory
            .run(&["query", "5x5"])
            .stderr
            .contains("`boxbase build 5x5 --estimate`")
    );
}

#[test]
fn an_oversized_board_gets_an_error_about_its_size() {
    let error = TestDirectory::new().run(&["query", "7x7"]).stderr;
    assert!(error.contains("7x7 is out of reach"), "{error}");
    assert!(!error.contains("chains"), "{error}");
}

#[test]
fn moves_use_the_input_notation_or_the_requested_one() {
    let (directory, link) = (
        TestDirectory::new(),
        "http://www.trmph.com/dnb/board#2,b5b3c4e2",
    );
    let best_moves = |options: &[&str]| {
        let report = directory.run(&[&["query", link], options].concat()).stdout;
        report
            .lines()
            .find_map(|row| row.strip_prefix("Best moves  "))
            .unwrap()
            .to_owned()
    };
    assert_eq!(best_moves(&[]), "a4");
    assert_eq!(best_moves(&["--notation", "boxbase"]), "6 v(0,0)");
    assert_eq!(
        directory.run(&["query", link, "--json"]).parse_json()["line_names"][6],
        "a4"
    );
}

#[test]
fn a_query_can_stop_at_a_move_and_give_a_link_that_reads_back() {
    let directory = TestDirectory::new();
    let expected = directory.run(&["query", "2x3/0,3", "--json"]).parse_json();
    assert_eq!(
        directory
            .run(&["query", "2x3/0,3,9,10", "--at", "2", "--json"])
            .parse_json(),
        expected
    );
    let link = directory
        .run(&["query", "2x3/0,3,9,10", "--at", "2", "--link"])
        .stdout;
    assert_eq!(
        directory
            .run(&["query", link.trim(), "--json"])
            .parse_json(),
        expected
    );
    assert!(directory.run(&["query", "12x12/0", "--link"]).succeeded);
}

#[test]
fn every_report_reads_back_with_its_score_and_mover() {
    let directory = TestDirectory::new();
    for game in [
        "2x3/0,3,9,10",
        "2x3@-1/0,3,9,10,4",
        "2x3:10011000111000000:0-1:B/2",
        "1x1/0,1,2,3",
    ] {
        let expected = directory.run(&["query", game, "--json"]).parse_json();
        for command in [
            &["query"][..],
            &["query", "--json"],
            &["review"],
            &["review", "--json"],
            &["explain"],
        ] {
            let printed = directory.run(&[command, &[game]].concat()).stdout;
            let read = directory
                .run_with_input(&["query", "-", "--json"], printed.as_str())
                .parse_json();
            assert_eq!(read, expected, "{printed}");
        }
    }
}

#[test]
fn replies_are_counted_and_mirror_images_are_folded() {
    let directory = TestDirectory::new();
    let answer = directory
        .run(&["query", "1x1/0", "--replies", "--json"])
        .parse_json();
    let expected = json!({"line": 2, "boxes": 0, "value": 1, "reply_count": 2, "best_reply_count": 2, "symmetric_lines": [3]});
    assert_eq!(answer["moves"][1], expected);
    let batch = directory.run_with_input(&["query", "--batch", "-", "--replies"], "1x1/0");
    assert_eq!(batch.parse_json(), answer);
    let report = directory.run(&["query", "1x1/0", "--replies"]).stdout;
    assert!(
        report.ends_with("1 h(1,0)     +1        2 of 2\n2 v(0,0)     +1        2 of 2  3\n"),
        "{report}"
    );
}

#[test]
fn the_input_may_use_another_numbering() {
    let directory = TestDirectory::new();
    // The numbers alternate between vertical and horizontal lines.
    let numbering = ["--json", "--numbering", "6,0,7,1,8,2,9,3,10,4,11,5"];
    let run = |arguments: &[&str]| directory.run(&[arguments, &numbering].concat());
    directory.write_file("moves.txt", "# A log\r\n0\r\n1\r\n3\r\n");
    for arguments in [
        &["query", "2x2/0,1,3"][..],
        &["query", "2x2:110100000000"],
        &["query", "110100000000", "--board", "2x2"],
        &["query", "moves.txt", "--board", "2x2"],
    ] {
        assert_eq!(
            run(arguments).parse_json()["position"],
            "2x2:110000100000",
            "{arguments:?}"
        );
    }
    directory.write_file("games.txt", "2x2/0,\n1\n\n2x2/3\n");
    let reviews = run(&["review", "games.txt"]).parse_json_lines();
    assert_eq!(
        [&reviews[0]["game"], &reviews[1]["game"]],
        ["2x2/6,0", "2x2/1"]
    );
    for (position, cause) in [
        ("2x2/0,h(0,1)", "a numbering applies to"),
        ("games.txt", "a numbering applies to"),
        ("1x1/0", "lists 12 lines"),
    ] {
        let output = run(&["query", position]);
        assert!(output.stderr.contains(cause), "{output:?}");
    }
}
