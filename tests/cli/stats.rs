//! `stats`: its JSON, its summary, and its choice of source.

use std::fs;

use serde_json::json;

use crate::TestDirectory;

#[test]
fn the_counts_of_one_box_are_listed_and_summarised() {
    let directory = TestDirectory::new();
    let expected_rows = [(0, 0, -1, 1), (1, 0, 1, 4), (2, 0, -1, 6), (4, 1, 0, 1)];
    let expected_counts = expected_rows.map(|(lines_drawn, boxes_taken, value, count)| {
        json!({"lines_drawn": lines_drawn, "boxes_taken": boxes_taken, "value": value, "count": count})
    });
    let statistics = directory.run(&["stats", "1x1", "--json"]).parse_json();
    assert_eq!(statistics["counts"], json!(expected_counts));
    assert_eq!(statistics["total"], 12);

    let summary = directory.run(&["stats", "1x1"]).stdout;
    let last_row: Vec<_> = summary.lines().last().unwrap().split_whitespace().collect();
    assert_eq!(
        last_row,
        ["All", "12", "58.3%", "8.3%", "33.3%", "-1", "-0.25", "+1"]
    );
}

#[test]
fn only_an_intact_table_of_the_same_root_replaces_the_solve() {
    let directory = TestDirectory::new();
    let count = |arguments: &[&str]| directory.run(&[&["stats", "--json"], arguments].concat());
    let solved = count(&["3x2"]).parse_json();
    assert_eq!(solved["source"], "solved");
    assert!(
        count(&["3x2", "--budget=0"])
            .stderr
            .contains("out of reach")
    );

    assert!(directory.run(&["build", "2x3"]).succeeded);
    let from_table = count(&["3x2", "--budget=0"]).parse_json();
    assert_eq!(from_table["source"], "2x3.bbt");
    assert_eq!(from_table["counts"], solved["counts"]);
    assert_eq!(count(&["2x3/0"]).parse_json()["source"], "solved");

    let path = directory.0.path().join("tables/2x3.bbt");
    let mut bytes = fs::read(&path).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle..][..200].fill(0);
    fs::write(path, bytes).unwrap();
    let output = count(&["3x2"]);
    assert_eq!(output.parse_json(), solved);
    assert!(output.stderr.contains("2x3.bbt"), "{output:?}");
}

#[test]
fn a_position_that_is_too_large_is_refused() {
    for root in ["5x5", "12x12"] {
        let output = TestDirectory::new().run(&["stats", root]);
        assert!(output.stderr.contains("out of reach"), "{output:?}");
    }
}
