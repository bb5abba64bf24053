//! Tests `explain` and `coins`.

use serde_json::json;

use crate::TestDirectory;

#[test]
fn a_position_out_of_reach_is_still_explained() {
    let run = TestDirectory::new().run(&["explain", "12x12/0,156", "--json"]);
    let reply = run.parse_json();
    assert!(run.succeeded);
    assert_eq!(reply["chains"][0]["boxes"], json!([0]));
    assert_eq!(reply["moves"].as_array().unwrap().len(), 310);
    for part in ["answer", "nimstring", "control", "first_loony"] {
        assert!(
            reply[part]["error"]
                .as_str()
                .unwrap()
                .starts_with("out of reach: ")
        );
        assert_eq!(
            (&reply[part]["code"], &reply[part]["limit"]),
            (&json!("out_of_reach"), &json!("size"))
        );
        assert!(reply[part]["value"].is_null());
        assert!(reply[part]["moves"].is_null());
    }
    assert!(reply["comparison"].is_null());
    assert!(reply["best"].is_null());
    assert!(
        TestDirectory::new()
            .run(&["explain", "12x12/0,156"])
            .stdout
            .contains("sacrifice, gives 1")
    );
}

#[test]
fn a_table_with_a_penalty_answers_only_its_own_game() {
    let directory = TestDirectory::new();
    assert!(directory.run(&["build", "2x2@-4"]).succeeded);
    let answer =
        |position| directory.run(&["explain", position, "--json"]).parse_json()["answer"].clone();
    let (own, ordinary) = (answer("2x2@-4"), answer("2x2"));
    assert_ne!(own["source"], "solved");
    assert_ne!(own["value"], ordinary["value"]);
    assert_eq!(
        (&ordinary["source"], &ordinary["value"]),
        (&json!("solved"), &json!(2))
    );
    assert_eq!(answer("2x2@-2")["source"], "solved");
}

#[test]
fn boards_out_of_reach_together_get_a_nimstring_value_but_no_moves() {
    let run = TestDirectory::new().run_with_input(
        &["coins", "-", "--json", "--budget", "0.05"],
        "3 2 3 2 3 2 2 2 2 1",
    );
    let reply = run.parse_json();
    assert!(!run.succeeded);
    assert!(run.stderr.contains("out of reach"));
    assert!(reply["error"].is_string());
    assert!(reply["value"].is_null());
    assert!(reply["moves"].is_null());
    assert_eq!(reply["nimstring"]["value"], "0");
}

#[test]
fn an_invalid_graph_is_an_error_that_names_the_file() {
    let directory = TestDirectory::new();
    directory.write_file("graph.txt", "a -- b\nb c");
    let run = directory.run(&["coins", "graph.txt", "--json"]);
    assert!(!run.succeeded);
    assert!(
        run.parse_json()["error"]
            .as_str()
            .unwrap()
            .starts_with("graph.txt: text line 2")
    );
}

#[test]
fn a_part_out_of_reach_gives_its_cost_and_budget_and_the_option_that_helps() {
    let arguments = ["explain", "4x4@-1", "--budget", "0.5", "--memory", "1GB"];
    let answer = &TestDirectory::new()
        .run(&[&arguments[..], &["--json"]].concat())
        .parse_json()["answer"];
    assert_eq!(
        answer["budget"],
        json!({"seconds": 0.5, "memory": 1_000_000_000})
    );
    assert!(answer["cost"]["seconds"].as_f64().unwrap() > 0.5);
    assert!(answer["limit"] == "time");
    assert!(!answer["error"].as_str().unwrap().contains("--"));
    assert!(
        TestDirectory::new()
            .run(&arguments)
            .stdout
            .contains("`--budget")
    );
}

#[test]
fn the_best_move_comes_first_and_the_terms_are_defined() {
    let report = TestDirectory::new()
        .run(&["explain", "2x3:11100111110001011"])
        .stdout;
    let find_offset = |text| {
        report
            .find(text)
            .unwrap_or_else(|| panic!("no {text:?} in\n{report}"))
    };
    assert!(find_offset("\nBest move ") < find_offset("\nChains "));
    assert!(find_offset("\nChains ") < find_offset("\nTerm "));
    assert!(find_offset("\nTerm ") < find_offset("\njoint "));
    assert!(find_offset("\nTerm ") < find_offset("\nloony "));
    assert!(
        report.contains("L1 of 4 boxes with the joint at (0,1)"),
        "{report}"
    );
}

#[test]
fn a_game_is_explained_at_any_move_and_in_its_own_notation() {
    let directory = TestDirectory::new();
    let stopped = directory
        .run(&["explain", "2x2/0,2,6,7", "--at", "2", "--json"])
        .parse_json();
    assert_eq!(
        stopped,
        directory
            .run(&["explain", "2x2/0,2", "--json"])
            .parse_json()
    );

    let link = directory.run(&["query", "3x3/0,5,13,20", "--link"]).stdout;
    let reply = directory
        .run(&["explain", link.trim(), "--json"])
        .parse_json();
    let best = reply["line_names"][reply["best"]["line"].as_u64().unwrap() as usize]
        .as_str()
        .unwrap();
    let report = directory.run(&["explain", link.trim()]).stdout;
    assert!(
        report.contains(&format!("Best move   {best}. ")),
        "{report}"
    );
    assert!(!report.contains(" h("), "{report}");
    assert!(
        directory
            .run(&["explain", link.trim(), "--notation", "boxbase"])
            .stdout
            .contains(" h(")
    );
}

#[test]
fn an_explanation_with_wilsons_marks_reads_back() {
    let directory = TestDirectory::new();
    let game = "2x3/0,3,9,10";
    let expected = directory.run(&["query", game, "--json"]).parse_json();
    let report = directory.run(&["explain", game]).stdout;
    assert!(report.contains("●  +1v  ●"), "{report}");
    for printed in [report, directory.run(&["explain", game, "--json"]).stdout] {
        assert_eq!(
            directory
                .run_with_input(&["query", "-", "--json"], printed)
                .parse_json(),
            expected
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn both_graph_searches_share_the_memory_limit() {
    let directory = TestDirectory::new();
    directory.write_file("board.pos", "4 3");
    let (_, peak) = crate::memory::run_with_peak_memory(
        &directory,
        &["coins", "board.pos", "--budget", "10", "--memory", "64MiB"],
    );
    assert!((32 << 20..64 << 20).contains(&peak), "{peak}");
}
