//! Tests that a plan depends only on its root, and that damage to its files is detected.

use std::assert_matches;
use std::fs::File;
use std::io::{Seek, SeekFrom, Write};

use boxbase_formats::table::EncodedHeader;
use boxbase_game::Position;
use parking_lot::Mutex;

use super::{InMemoryStore, LayerMoves, Plan, PlanStore, StoredMoves};
use crate::error::Error;

/// Keeps classes in files, however small the root is.
#[derive(Default)]
struct FileStore {
    files: Mutex<Vec<File>>,
    /// The index of a file that loses its first page when the third file is created.
    damaged_file: Option<usize>,
}

impl PlanStore for FileStore {
    fn create_class_file(&self) -> Result<Option<File>, Error> {
        let mut files = self.files.lock();
        if let Some(index) = self.damaged_file
            && files.len() == 2
        {
            files[index].seek(SeekFrom::Start(0)).unwrap();
            files[index].write_all(&[0; 4096]).unwrap();
        }
        let file = tempfile::tempfile().unwrap();
        files.push(file.try_clone().unwrap());
        Ok(Some(file))
    }

    fn store_moves(&self, moves: LayerMoves) -> Result<StoredMoves, Error> {
        InMemoryStore.store_moves(moves)
    }
}

/// Plans the table of `root`, and returns its header followed by the other serialized parts.
fn serialize_plan(root: &str, store: &dyn PlanStore) -> Result<Vec<Vec<u8>>, Error> {
    let root: Position = root.parse().unwrap();
    let (plan, slots) = Plan::for_table(root, vec![true; root.grade() + 1], store)?;
    let mut parts = vec![
        EncodedHeader::new(&plan.index, &slots)?.bytes,
        postcard::to_vec(&plan.summary).unwrap(),
    ];
    for moves in &plan.moves {
        parts.push(postcard::to_vec(&*moves.load()?).unwrap());
    }
    Ok(parts)
}

/// Roots with an empty half, with both kinds of symmetry, with none, and with several batches.
const ROOTS: [&str; 4] = ["1x1", "2x6", "4x4/0,5,22,37,11,30", "3x5"];

#[test]
fn classes_in_files_give_the_same_plan() {
    for root in ROOTS {
        let expected = serialize_plan(root, &InMemoryStore).unwrap();
        assert!(
            serialize_plan(root, &FileStore::default()).unwrap() == expected,
            "{root}"
        );
    }
}

#[test]
fn the_thread_count_does_not_change_the_plan() {
    for root in ROOTS {
        let [serial, parallel] = [1, 5].map(|thread_count| {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(thread_count)
                .build()
                .unwrap();
            pool.install(|| serialize_plan(root, &InMemoryStore).unwrap())
        });
        assert!(serial == parallel, "{root}");
    }
}

#[test]
fn a_lost_write_to_a_class_file_is_an_error() {
    // The halves of 2x6 are symmetric, so its files are the classes, successors and profiles of one.
    for index in 0..2 {
        let store = FileStore {
            damaged_file: Some(index),
            ..FileStore::default()
        };
        assert_matches!(
            serialize_plan("2x6", &store).err(),
            Some(Error::CorruptSpillFile { offset: 0 })
        );
    }
}
