//! Reads the files in `tests/examples`. `index.tsv` gives each file's option, expected position, and expected
//! score and mover.

use std::fs;
use std::path::Path;

use boxbase_notation::{self as notation, ErrorKind};

use crate::support::generate_variants;

#[test]
fn every_example_is_read_in_every_variant() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/examples");
    let mut failures = Vec::new();
    for row in fs::read_to_string(directory.join("index.tsv"))
        .unwrap()
        .lines()
    {
        let [name, option, position, standing] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let format = option
            .strip_prefix("--format ")
            .map(|name| name.parse().unwrap());
        let board = option
            .strip_prefix("--board ")
            .map(|size| size.parse().unwrap());
        let text = fs::read_to_string(directory.join(name)).unwrap();
        for text in generate_variants(&text).into_iter().chain([text]) {
            let result = notation::read_with_board(&text, format, board);
            let is_expected = match &result {
                Err(error) => match error.kind() {
                    ErrorKind::AmbiguousFormat { .. } => position == "ambiguous",
                    ErrorKind::Malformed(_) => position == "malformed",
                    _ => false,
                },
                Ok(record) if standing.is_empty() => record.game.position().to_string() == position,
                Ok(record) => {
                    let found = record
                        .game
                        .standing()
                        .map(|standing| record.game.position().format_with_standing(standing));
                    found == Some(format!("{position}:{standing}"))
                }
            };
            if !is_expected {
                failures.push(format!(
                    "{name}: {text:.90?} gave {:?}",
                    result.map(|record| record.game.to_string())
                ));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
