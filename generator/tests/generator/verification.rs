//! Verification of correct tables, and of tables with wrong values under correct checksums.

use std::assert_matches;
use std::fs::{self, File};
use std::ops::ControlFlow;

use boxbase_formats::index::{Lookup, TILE_SIDE};
use boxbase_formats::table::{
    self, EncodedHeader, EncodingPurpose, InMemory, StripReader, StripWriter, Table, TileDecoder,
    TileEncoder,
};
use boxbase_generator::verify::{self, Check, CheckKind, VerifyOptions};
use boxbase_generator::{BuildOptions, Error};
use fearless_simd::{Level, dispatch};

use crate::support::*;

/// Returns a copy of `table` with correct checksums, in which every cell of one strip is wrong.
fn forge_table(table: &Table, forged_strip: usize) -> Vec<u8> {
    let index = table.index();
    let layout = &index.layout;
    let slots = [0, 1].map(|half| {
        (0..index.rankings[half].state_count())
            .map(|rank| table.read_slot(half, rank).unwrap() as u32)
            .collect()
    });
    let EncodedHeader {
        checksum_seed,
        mut bytes,
    } = EncodedHeader::new(index, &slots).unwrap();
    let mut offsets = vec![bytes.len() as u64];
    let mut decoder = TileDecoder::default();
    let mut encoder = TileEncoder::new(Level::new(), &index.root);
    for strip in 0..layout.strip_count() {
        let reader = StripReader {
            storage: &InMemory(table.read_strip_record(strip).unwrap().unwrap()),
            checksum_seed,
            number: strip,
            offset: 0,
        };
        let tile_count = layout.count_tiles_in_strip(layout.find_block(strip), strip);
        let mut writer = StripWriter::new(checksum_seed, strip, tile_count, EncodingPurpose::Table);
        for tile in 0..tile_count {
            let mut cells = [[0; TILE_SIDE]; TILE_SIDE];
            reader.decode_tile(tile, &mut decoder).unwrap();
            let (height, width) = dispatch!(Level::new(), simd => decoder.expand(simd, &mut cells));
            let increment = u8::from(strip == forged_strip);
            let cells = cells.map(|row| row.map(|cell| cell.wrapping_add(increment)));
            writer
                .push_tile(&mut encoder, &cells[..height], width)
                .unwrap();
        }
        bytes.extend(writer.finish());
        offsets.push(bytes.len() as u64);
    }
    [bytes, table::encode_trailer(checksum_seed, &offsets)].concat()
}

fn check_all_cells(table: &Table) -> Result<u64, Error> {
    verify::compare_with_rebuild(
        table,
        BuildOptions::default(),
        |_| ControlFlow::Continue(()),
    )
}

fn with_full_check() -> VerifyOptions {
    VerifyOptions {
        full: true,
        ..with_samples(500)
    }
}

#[test]
fn each_check_finds_a_wrong_value_under_correct_checksums() {
    let correct = build_table("2x3", with_keep_every(1));
    let strip = correct.index().layout.get_strips_of_grade(5).start;
    let forged = open_table(forge_table(&correct, strip));
    forged.check().unwrap();

    for result in [
        verify_table(&forged, with_samples(5000)).map(drop),
        check_all_cells(&forged).map(drop),
        check_all_states(&forged).map(drop),
    ] {
        assert_matches!(result, Err(Error::WrongValue { .. }));
    }
    for result in [
        check_all_cells(&forged).map(drop),
        check_all_states(&forged).map(drop),
    ] {
        assert_matches!(
            result,
            Err(Error::WrongValue { position, stored, expected, .. })
                if forged.value(&position) == Ok(stored) && correct.value(&position) == Ok(expected)
        );
    }
}

#[test]
fn the_published_digest_finds_a_wrong_value_that_the_samples_miss() {
    let correct = build_table("2x3", with_keep_every(1));
    let verified = verify_table(&correct, with_samples(0)).unwrap();
    assert_eq!(verified.check, CheckKind::Digest);
    assert_eq!(verified.expected_digest, Some(&*verified.digest));

    let last_strip = correct.index().layout.strip_count() - 1;
    let forged = open_table(forge_table(&correct, last_strip));
    assert_matches!(
        verify_table(&forged, with_samples(0)),
        Err(Error::DigestMismatch { expected_digest, .. }) if expected_digest == verified.digest
    );
}

#[test]
fn a_digest_is_published_only_for_the_same_root_and_grades() {
    for (root, options) in [
        ("2x3", with_keep_every(2)),
        ("2x3", with_depth(3)),
        ("3x2", with_keep_every(1)),
        ("2x3@-1", with_keep_every(1)),
    ] {
        let verified = verify_table(&build_table(root, options), with_samples(10)).unwrap();
        assert_eq!(verified.expected_digest, None);
        assert_eq!(verified.check, CheckKind::Sampled);
    }
    let built_in = open_table(boxbase_data::TABLES[0].bytes.to_vec());
    let verified = verify_table(&built_in, with_samples(10)).unwrap();
    assert_eq!(verified.check, CheckKind::Digest);
}

#[test]
fn a_verification_that_checks_no_value_fails() {
    let without_memory = VerifyOptions {
        memory: Some(16_000_000),
        ..VerifyOptions::default()
    };
    for (build_options, options) in [
        (with_depth(0), without_memory),
        (with_keep_every(2), with_samples(0)),
    ] {
        let table = build_table("2x3", build_options);
        assert_matches!(
            verify_table(&table, options),
            Err(Error::NoValueChecked { .. })
        );
    }
}

#[test]
fn solves_find_a_wrong_value_in_an_opening_table_that_the_recurrence_cannot_check() {
    let correct = build_table("2x3", with_keep_every(1));
    let directory = tempfile::tempdir().unwrap();
    let forged_bytes = forge_table(&correct, correct.index().layout.strip_count() - 1);
    fs::write(directory.path().join("2x3.bbt"), forged_bytes).unwrap();
    let build = create_build("2x3", directory.path(), with_depth(0));
    let table = open_table(run_to_end(&build));
    assert_matches!(
        verify_table(&table, with_samples(100)),
        Err(Error::WrongValue { .. })
    );
    assert_matches!(check_all_cells(&table), Err(Error::WrongValue { .. }));
}

#[test]
fn a_correct_opening_table_passes_every_check() {
    let table = build_table("2x4", with_depth(5));
    let verified = verify_table(&table, with_full_check()).unwrap();
    assert_eq!(verified.check, CheckKind::Full);
    assert_eq!(verified.samples, 500);
    assert_eq!(verified.cells, Some(table.index().cell_count()));
    assert!(verified.solved > Some(10), "{verified:?}");
    assert!(verified.states > Some(10_000), "{verified:?}");
}

#[test]
fn a_finished_or_cancelled_full_check_leaves_no_directory() {
    let directory = tempfile::tempdir().unwrap();
    let build = create_build("3x4", directory.path(), with_keep_every(2));
    let table = Table::open(&try_run(&build).unwrap().path).unwrap();
    check_all_cells(&table).unwrap();
    assert_eq!(list_names(directory.path()), ["3x4.bbt"]);

    let result = verify::verify(&table, with_full_check(), |check, _| {
        if check != Check::Build {
            return ControlFlow::Continue(());
        }
        // A concurrent verification must not take this one's directory for a stale one.
        std::thread::scope(|scope| {
            scope.spawn(|| verify_table(&table, with_samples(1)).unwrap());
        });
        assert_eq!(list_names(directory.path()).len(), 2);
        ControlFlow::Break(())
    });
    assert_matches!(result, Err(Error::Interrupted));
    assert_eq!(list_names(directory.path()), ["3x4.bbt"]);
}

#[test]
fn the_directory_of_a_killed_full_check_is_deleted_by_the_next_verification() {
    let directory = tempfile::tempdir().unwrap();
    let build = create_build("2x2", directory.path(), with_keep_every(1));
    let table = Table::open(&try_run(&build).unwrap().path).unwrap();
    for name in ["boxbase-verify-a1b2c3/2x2.work", "boxbase-verify-notes"] {
        fs::create_dir_all(directory.path().join(name)).unwrap();
    }
    File::create(directory.path().join("boxbase-verify-a1b2c3/verify.lock")).unwrap();
    verify_table(&table, with_samples(1)).unwrap();
    assert_eq!(
        list_names(directory.path()),
        ["2x2.bbt", "boxbase-verify-notes"]
    );
}

#[test]
fn unfinished_builds_are_listed_with_the_positions_that_they_cover() {
    let directory = tempfile::tempdir().unwrap();
    run_to_end(&create_build("2x2", directory.path(), with_keep_every(1)));
    run_until(
        &create_build("3x4/0", directory.path(), with_keep_every(1)),
        10,
    );
    // One build has not written its header yet, and the other directory is not a build's.
    for name in ["2x5-depth3.work", "thesis.work"] {
        fs::create_dir(directory.path().join(name)).unwrap();
    }
    File::create(directory.path().join("2x5-depth3.work/lock")).unwrap();

    let builds = verify::list_unfinished_builds(directory.path());
    assert_eq!(builds.len(), 2);
    for (position, expected) in [
        ("5x2", [true, false]),
        ("2x5@-1", [false, false]),
        ("3x4/3,7", [false, true]),
        ("3x4", [false, false]),
    ] {
        let covers = [0, 1].map(|index| builds[index].covers(&position.parse().unwrap()));
        assert_eq!(covers, expected, "{position}");
    }
}
