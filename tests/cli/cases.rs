//! The cases of `data/cases`, with no tables but the built-in ones.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use crate::{TestDirectory, get_repository_root};

/// Openings take seconds each, or for 5x5 many. The benchmark `openings` checks them all.
fn select_rows(file: &Path) -> Vec<String> {
    let step = match file.file_name().unwrap().to_str().unwrap() {
        "5x5-opening.tsv" => return Vec::new(),
        name if name.ends_with("-opening.tsv") => 5,
        _ => 1,
    };
    fs::read_to_string(file)
        .unwrap()
        .lines()
        .step_by(step)
        .map(String::from)
        .collect()
}

#[test]
fn every_case_is_correct_without_tables() {
    let files = fs::read_dir(get_repository_root().join("data/cases"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let text: String = files
        .flat_map(|path| select_rows(&path))
        .map(|row| row + "\n")
        .collect();
    let cases: Vec<Vec<_>> = text.lines().map(|row| row.split('\t').collect()).collect();
    assert!(cases.len() > 1_500);

    let directory = TestDirectory::new();
    directory.write_file(
        "cases.txt",
        cases
            .iter()
            .map(|case| case[0])
            .collect::<Vec<_>>()
            .join("\n"),
    );
    let answers = directory
        .run(&["query", "--batch", "cases.txt", "--budget", "60"])
        .parse_json_lines();
    assert_eq!(answers.len(), cases.len());
    for (case, answer) in cases.iter().zip(answers) {
        assert_eq!(
            answer["value"].to_string(),
            case[1],
            "{}: {answer}",
            case[0]
        );
        let moves = answer["moves"].as_array().unwrap().iter();
        let by_line: BTreeMap<_, _> = moves
            .map(|option| (option["line"].as_u64().unwrap(), &option["value"]))
            .collect();
        let moves: Vec<_> = by_line
            .iter()
            .map(|(line, value)| format!("{line}:{value}"))
            .collect();
        if let Some(expected) = case.get(2).filter(|moves| !moves.is_empty()) {
            assert_eq!(&moves.join(","), expected, "{}", case[0]);
        }
    }
}
