//! Tests of the file formats of samples, and of streaming and resuming an export.

use std::assert_matches;
use std::fs::{self, File};
use std::io::{self, Cursor, Read};
use std::ops::ControlFlow;
use std::path::Path;
use std::time::Duration;

use boxbase_grading::{Arrays, Error, ExportFormat, Exporter, Sampler};
use boxbase_query::Tablebase;

use crate::{TABLEBASE, assert_contains, create_sampler, export_bytes, grade_text};

const NPY_HEADER_BYTES: usize = 128;

fn read_array(sampler: &Sampler, name: &str) -> Vec<u8> {
    let bytes = export_bytes(sampler, ExportFormat::Npz);
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).unwrap();
    let mut array = Vec::new();
    archive
        .by_name(name)
        .unwrap()
        .read_to_end(&mut array)
        .unwrap();
    array
}

/// A sample of 100 rows in batches of 10.
fn create_batched_sampler() -> Sampler {
    Sampler {
        positions_per_root: Some(10),
        distinct: true,
        ..Sampler::with_score(&"2x3".parse().unwrap(), 100).unwrap()
    }
}

/// Saves `sampler`, but cancels once `row_limit` rows are done. Returns the result and the number of restored rows.
fn save_until(sampler: &Sampler, path: &Path, row_limit: u64) -> (Result<(), Error>, Option<u64>) {
    let mut restored_count = None;
    let result = Exporter::new(
        sampler,
        &Tablebase::default(),
        ExportFormat::from_path(path).unwrap(),
    )
    .with_checkpoint_interval(Duration::ZERO)
    .with_progress(|progress| {
        restored_count.get_or_insert(progress.done);
        if progress.done < row_limit {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    })
    .save(path);
    (result, restored_count)
}

/// Saves all of `sampler`, checks the file against an uninterrupted export, and returns the number of restored rows.
#[track_caller]
fn resume_and_verify(sampler: &Sampler, path: &Path) -> u64 {
    let (result, restored_count) = save_until(sampler, path, u64::MAX);
    result.unwrap();
    let expected = export_bytes(sampler, ExportFormat::from_path(path).unwrap());
    assert!(fs::read(path).unwrap() == expected, "{sampler:?}");
    assert!(!path.with_added_extension("partial").exists());
    restored_count.unwrap()
}

#[test]
fn arrays_and_text_hold_the_same_labels() {
    let sampler = Sampler {
        open_lines: 2..=2,
        ..create_sampler("1x2:1111100", 1)
    };
    let arrays = Arrays::from_iter(&sampler.sample(&TABLEBASE).unwrap());
    assert_eq!(arrays.lines, [1, 1, 1, 1, 1, 0, 0]);
    assert_eq!(arrays.value, [2]);
    assert_eq!(arrays.move_values[4..], [Arrays::ILLEGAL, 2, -2]);
    assert_eq!(arrays.legal[4..], [false, true, true]);
    assert_eq!(arrays.optimal[4..], [false, true, false]);
    assert_contains(
        String::from_utf8(export_bytes(&sampler, ExportFormat::Csv)).unwrap(),
        "optimal_6\n1x2:1111100,2,1,1,1,1,1,0,0,,,,,,2,-2,0,0,0,0,0,1,1,0,0,0,0,0,1,0\n",
    );

    let array = read_array(&sampler, "move_values.npy");
    let (header, content) = array.split_at(NPY_HEADER_BYTES);
    assert_contains(
        String::from_utf8_lossy(header),
        "'descr': '<i2', 'fortran_order': False, 'shape': (1, 7)",
    );
    let expected: Vec<_> = arrays
        .move_values
        .iter()
        .flat_map(|value| value.to_le_bytes())
        .collect();
    assert_eq!(content, expected);
}

#[test]
fn every_format_has_the_root() {
    let sampler = create_batched_sampler();
    let root = sampler.sample(&TABLEBASE).unwrap()[0]
        .root
        .unwrap()
        .to_string();
    let export_text = |format| String::from_utf8(export_bytes(&sampler, format)).unwrap();
    assert_contains(
        export_text(ExportFormat::JsonLines),
        &format!(",\"root\":\"{root}\"}}\n"),
    );
    assert_contains(export_text(ExportFormat::Csv), ",root\n");
    assert_contains(export_text(ExportFormat::Csv), &format!(",{root}\n"));
    let digits: Vec<_> = root["2x3:".len()..]
        .bytes()
        .map(|digit| digit - b'0')
        .collect();
    assert!(read_array(&sampler, "root.npy")[NPY_HEADER_BYTES..].starts_with(&digits));
}

#[test]
fn exported_text_passes_as_claims() {
    for sampler in [create_sampler("3x3", 700), create_batched_sampler()] {
        for format in [ExportFormat::JsonLines, ExportFormat::Csv] {
            let report = grade_text(export_bytes(&sampler, format)).unwrap();
            assert!(report.passed, "{report}");
            assert_eq!(report.overall.total, sampler.count as u64);
        }
    }
}

#[test]
fn each_archive_entry_has_its_size_in_its_local_header() {
    let bytes = export_bytes(&create_sampler("2x2", 10), ExportFormat::Npz);
    let mut stream = bytes.as_slice();
    let mut sizes = Vec::new();
    while let Some(array) = zip::read::read_zipfile_from_stream(&mut stream).unwrap() {
        sizes.push(array.size() as usize - NPY_HEADER_BYTES);
    }
    assert_eq!(sizes, [120, 20, 240, 120, 120, 2, 2]);
}

#[test]
fn rows_are_written_before_the_sample_is_complete() {
    // Each of these positions needs its own solve, and together they would take hours.
    let sampler = Sampler {
        open_lines: 38..=38,
        ..create_sampler("5x5", 1_000_000)
    };
    let mut output = Vec::new();
    let result = Exporter::new(&sampler, &Tablebase::default(), ExportFormat::JsonLines)
        .with_progress(|progress| {
            if progress.done == 0 {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        })
        .write(&mut output);
    assert_matches!(result, Err(Error::Interrupted));
    let row_count = output.iter().filter(|&&byte| byte == b'\n').count();
    assert_matches!(row_count, 1..20_000);
}

#[test]
fn an_interrupted_export_resumes_with_the_same_bytes() {
    let directory = tempfile::tempdir().unwrap();
    for name in ["sample.npz", "sample.csv", "sample.jsonl"] {
        let path = directory.path().join(name);
        let sampler = create_batched_sampler();
        assert_matches!(
            save_until(&sampler, &path, 30),
            (Err(Error::Interrupted), Some(0))
        );
        assert_matches!(
            save_until(&sampler, &path, 60),
            (Err(Error::Interrupted), Some(30))
        );
        assert!(!path.exists());
        assert_eq!(resume_and_verify(&sampler, &path), 60);
    }

    // The filters reject part of the first batch, so this sample has more than one.
    let sampler = Sampler {
        distinct: true,
        choice_matters: true,
        ..create_sampler("2x2", 500)
    };
    let path = directory.path().join("separate.csv");
    assert_matches!(save_until(&sampler, &path, 1).0, Err(Error::Interrupted));
    assert_matches!(resume_and_verify(&sampler, &path), 1..500);
}

#[test]
fn a_checkpoint_serves_another_count_but_not_another_seed() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("sample.csv");
    for (count, seed, expected_restored_count) in [(150, 0, 50), (25, 0, 25), (100, 1, 0)] {
        assert!(save_until(&create_batched_sampler(), &path, 50).0.is_err());
        let sampler = Sampler {
            count,
            seed,
            ..create_batched_sampler()
        };
        assert_eq!(resume_and_verify(&sampler, &path), expected_restored_count);
    }
}

#[test]
fn a_damaged_checkpoint_loses_only_the_rows_from_the_damage_on() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("sample.csv");
    let checkpoint_path = path.with_added_extension("partial");
    let sampler = create_batched_sampler();
    assert!(save_until(&sampler, &path, 90).0.is_err());
    let intact = fs::read(&checkpoint_path).unwrap();
    let mut flipped = intact.clone();
    flipped[intact.len() / 2] ^= 1;
    for (content, expected_range) in [
        (&flipped[..], 10..=60),
        (&intact[..intact.len() - 1], 80..=80),
        (&intact[..5], 0..=0),
        (&[0; 100], 0..=0),
    ] {
        fs::write(&checkpoint_path, content).unwrap();
        let restored_count = resume_and_verify(&sampler, &path);
        assert!(expected_range.contains(&restored_count), "{restored_count}");
    }
}

#[test]
fn a_foreign_or_locked_checkpoint_file_is_left_alone() -> io::Result<()> {
    let directory = tempfile::tempdir()?;
    let path = directory.path().join("sample.csv");
    let checkpoint_path = path.with_added_extension("partial");
    let sampler = create_batched_sampler();
    fs::write(&checkpoint_path, "notes")?;
    assert_matches!(
        save_until(&sampler, &path, u64::MAX).0,
        Err(Error::ForeignCheckpoint(_))
    );
    assert_eq!(fs::read_to_string(&checkpoint_path)?, "notes");

    let file = File::create(&checkpoint_path)?;
    file.lock()?;
    assert_matches!(
        save_until(&sampler, &path, u64::MAX).0,
        Err(Error::CheckpointLocked(_))
    );
    Ok(())
}
