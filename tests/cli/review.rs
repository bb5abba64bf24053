//! Tests `review`.

use serde_json::{Value, json};

use crate::TestDirectory;

fn extract_column(review: &Value, name: &str) -> Value {
    review["moves"]
        .as_array()
        .unwrap()
        .iter()
        .map(|step| step[name].clone())
        .collect()
}

#[test]
fn each_move_is_judged_as_query_judges_it() {
    let directory = TestDirectory::new();
    let lines = [7, 0, 16, 3, 9, 12, 10, 1, 5, 2, 14, 11, 4, 6, 13, 8, 15];
    let game = |length: usize| {
        format!(
            "2x3/{}",
            json!(lines[..length]).to_string().trim_matches(['[', ']'])
        )
    };
    let review = directory
        .run(&["review", &game(lines.len()), "--json"])
        .parse_json();
    let positions: Vec<_> = (0..=lines.len()).map(game).collect();
    let answers = directory
        .run_with_input(&["query", "--batch", "-"], positions.join("\n"))
        .parse_json_lines();

    assert_eq!(
        (extract_column(&review, "line"), &review["unjudged"]),
        (json!(lines), &json!(0))
    );
    for (step, [before, after]) in review["moves"]
        .as_array()
        .unwrap()
        .iter()
        .zip(answers.windows(2).map(|w| [&w[0], &w[1]]))
    {
        let played = before["moves"]
            .as_array()
            .unwrap()
            .iter()
            .find(|option| option["line"] == step["line"])
            .unwrap();
        let loss = before["value"].as_i64().unwrap() - played["value"].as_i64().unwrap();
        let expected = json!({"line": played["line"], "player": before["outcome"]["mover"], "boxes": played["boxes"],
            "value": before["value"], "loss": loss, "best": before["best"],
            "winner_before": before["outcome"]["winner"], "winner_after": after["outcome"]["winner"]});
        assert_eq!(step, &expected);
    }
    assert_eq!(review["outcome"], answers[lines.len()]["outcome"]);
}

#[test]
fn early_moves_are_counted_and_never_guessed() {
    let directory = TestDirectory::new();
    let game = format!(
        "6x6/{}",
        (0..84)
            .map(|step| (step * 37 % 84).to_string())
            .collect::<Vec<_>>()
            .join(",")
    );
    let review = directory
        .run(&["review", &game, "--json", "--budget", "0.05"])
        .parse_json();
    let unjudged = review["unjudged"].as_u64().unwrap() as usize;
    assert!((1..80).contains(&unjudged));
    for name in ["value", "loss", "best", "winner_before"] {
        assert!(
            extract_column(&review, name)
                .as_array()
                .unwrap()
                .iter()
                .enumerate()
                .all(|(index, field)| field.is_null() == (index < unjudged))
        );
    }
    assert!(
        directory
            .run(&["review", &game, "--budget", "0.05"])
            .stdout
            .contains(&format!("the first {unjudged} moves"))
    );
}

#[test]
fn a_game_wholly_out_of_reach_has_no_values() {
    let review = TestDirectory::new()
        .run(&["review", "12x12/0,1", "--json"])
        .parse_json();
    assert_eq!(
        (extract_column(&review, "loss"), &review["unjudged"]),
        (json!([null, null]), &json!(2))
    );
    assert!(review["value"].is_null());
    assert!(review["outcome"].is_null());
    assert!(review["source"].is_null());
}

#[test]
fn a_record_with_the_wrong_player_is_refused() {
    let directory = TestDirectory::new();
    directory.write_file(
        "record.txt",
        r#"{"game": "R(a1,h);B(a2,h);R(a1,v);B(b1,v);R(e6,h)"}"#,
    );
    let run = directory.run(&["review", "record.txt", "--json"]);
    assert!(!run.succeeded, "{run:?}");
    assert!(
        run.parse_json()["error"]
            .as_str()
            .unwrap()
            .starts_with("record.txt: move 5 "),
        "{run:?}"
    );
}

#[test]
fn many_games_are_reviewed_in_order_and_an_invalid_one_fails_independently() {
    let directory = TestDirectory::new();
    let games = ["2x2/0,1", "2x2/0,0", "1x2/5"];
    let expected = games.map(|game| directory.run(&["review", game, "--json"]).parse_json());
    let run = directory.run(&["review", games[0], games[1], games[2], "--json"]);
    assert_eq!(run.parse_json_lines(), expected);
    assert!(!run.succeeded, "{run:?}");
    assert!(run.stderr.contains("1 of 3 games"), "{run:?}");

    directory.write_file("games.txt", "2x2/0,1\n1x2/5\n");
    assert_eq!(
        directory
            .run(&["review", "games.txt", "--json"])
            .parse_json_lines(),
        [expected[0].clone(), expected[2].clone()]
    );
    assert!(
        directory
            .run(&["review", "games.txt"])
            .stdout
            .contains("Game 2 of 2")
    );
}

#[test]
fn a_review_has_margins_names_and_the_move_that_lost_the_game() {
    let review = TestDirectory::new()
        .run(&["review", "2x2/0,2,6,7,1,4,9,10,5,11,3,8", "--json"])
        .parse_json();
    assert_eq!(
        review["margins"],
        json!([2, 2, 2, 0, 0, 2, 2, 2, 2, 2, 2, 2, 2])
    );
    assert_eq!(
        (&review["decisive"], &review["names"]),
        (&json!(4), &json!([null, null]))
    );
}

#[test]
fn a_trmph_game_is_counted_in_turns() {
    let report = TestDirectory::new()
        .run(&["review", "http://www.trmph.com/dnb/board#2,b5b3a4c4d5b1"])
        .stdout;
    let rows = report
        .lines()
        .skip_while(|row| !row.starts_with("Turn"))
        .skip(1)
        .take(6);
    let rows: Vec<_> = rows
        .map(|row| row.split_whitespace().take(3).collect::<Vec<_>>().join(" "))
        .collect();
    assert_eq!(
        rows,
        ["1 A b5", "2 B b3", "3 A a4", "4 B c4", "4 B d5", "5 A b1"]
    );
}

#[test]
fn a_review_of_many_games_ends_with_a_summary_by_player() {
    let directory = TestDirectory::new();
    let arguments = ["review", "2x2/0,2,6,7,1,4,9,10,5,11,3,8", "2x2/2"];
    let run = |options: &[&str]| directory.run(&[&arguments, options].concat());
    let table = run(&["--summary"]).stdout;
    assert_eq!(table.lines().count(), 3, "{table}");
    assert!(run(&[]).stdout.ends_with(&table));
    assert_eq!(run(&["--json"]).parse_json_lines().len(), 2);
    let expected = json!({
        "name": "A", "game_count": 2, "wins": 1, "ties": 0, "losses": 0, "judged_move_count": 8,
        "mistake_count": 2, "decisive_mistake_count": 2, "total_loss": 4,
    });
    assert_eq!(
        run(&["--summary", "--json"]).parse_json()["players"][0],
        expected
    );
}
