//! Finished tables that are damaged give errors, never wrong values.

use std::fs;

use boxbase_formats::index::Lookup;
use boxbase_formats::table::{self, Fault, Table};
use boxbase_solver::plain::PlainSweep;

use crate::support::*;

fn try_open(bytes: Vec<u8>) -> Result<Table, table::Error> {
    Table::from_bytes("some.bbt".as_ref(), bytes)
}

/// Returns the fault that opening or checking `bytes` must find.
fn expect_fault(bytes: Vec<u8>) -> Fault {
    let error = try_open(bytes).and_then(|table| table.check()).unwrap_err();
    assert!(error.to_string().starts_with("some.bbt: "), "{error}");
    match error {
        table::Error::Unreadable { fault, .. } => fault,
        other => panic!("expected an unreadable table, got {other:?}"),
    }
}

#[test]
fn any_flipped_bit_is_detected_and_never_gives_a_wrong_value() {
    let sweep = PlainSweep::new(&"2x2".parse().unwrap()).unwrap();
    let quiet_states: Vec<_> = (0..sweep.state_count())
        .map(|state| sweep.get_state(state))
        .filter(|(position, _)| position.peel().coins == 0)
        .step_by(7)
        .collect();
    for options in [with_keep_every(1), with_depth(4)] {
        let intact = build_bytes("2x2", options);
        for offset in 0..intact.len() {
            let mut damaged = intact.clone();
            damaged[offset] ^= 1 << (offset % 8);
            expect_fault(damaged.clone());
            let Ok(table) = try_open(damaged) else {
                continue;
            };
            for (position, expected) in &quiet_states {
                if let Ok(value) = table.value(position) {
                    assert_eq!(value, *expected, "{position} with byte {offset} damaged");
                }
            }
        }
    }
}

#[test]
fn a_table_of_any_other_length_does_not_open() {
    for options in [with_keep_every(2), with_depth(3)] {
        let intact = build_bytes("2x2", options);
        for length in (0..intact.len() + 200).filter(|&length| length != intact.len()) {
            let mut resized = intact.clone();
            resized.resize(length, 0);
            assert!(try_open(resized).is_err(), "length {length}");
        }
        assert_eq!(
            expect_fault(intact[..intact.len() / 2].to_vec()),
            Fault::Truncated
        );
    }
}

#[test]
fn other_files_are_distinguished_from_tables_of_a_newer_format() {
    assert_eq!(expect_fault(Vec::new()), Fault::BadMagic);
    assert_eq!(
        expect_fault(b"position,value\n2x2,2\n".to_vec()),
        Fault::BadMagic
    );
    let mut newer = build_bytes("1x1", with_keep_every(1));
    newer[8] = 3;
    assert_eq!(expect_fault(newer), Fault::UnsupportedVersion(3));
}

#[test]
fn a_table_that_is_overwritten_or_truncated_while_open_gives_errors() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("2x3.bbt");
    let position = "2x3".parse().unwrap();
    fs::write(&path, build_bytes("2x3", with_keep_every(1))).unwrap();
    let table = Table::open(&path).unwrap();
    assert!(table.value(&position).is_ok());
    for replacement in [build_bytes("2x3@-1", with_keep_every(1)), Vec::new()] {
        fs::write(&path, replacement).unwrap();
        assert!(table.value(&position).is_err());
    }
}
