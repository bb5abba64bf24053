//! Finds finished tables whose grades an opening build can copy instead of computing them.

use std::cmp::Reverse;

use boxbase_formats::index::Lookup;
use boxbase_formats::table::{self, InMemory, StripReader, Table};

use super::target::Target;
use crate::error::Error;
use crate::file_system;
use crate::work::Journal;

/// A finished table with the same root as the opening table that is being built.
pub struct SourceTable {
    pub table: Table,
    /// Its highest stored grade that is at most the opening table's lowest grade.
    pub grade: usize,
    /// Whether it stores every grade of the opening table. Otherwise the sweep starts after `grade`.
    pub has_all_grades: bool,
}

impl SourceTable {
    /// Lists the source tables in the directory of `target`, those that save the most work first.
    pub fn list_for(target: &Target) -> Vec<Self> {
        let Some(depth) = target.grades.depth() else {
            return Vec::new();
        };
        let lowest_grade = target.root.grade() - depth;
        let names = file_system::list_file_names(&target.directory).unwrap_or_default();
        let mut sources: Vec<_> = names
            .into_iter()
            .map(|name| target.directory.join(name))
            .filter(|path| path.extension() == Some(table::EXTENSION.as_ref()))
            .filter(|path| *path != target.path())
            .filter_map(|path| Table::open(&path).ok())
            .filter(|table| table.index().root == target.root)
            .filter_map(|table| Self::new(table, lowest_grade))
            .collect();
        // The smallest is preferred, because the pages of an opening table are copied as they are.
        sources.sort_by_key(|source| {
            (
                !source.has_all_grades,
                Reverse(source.grade),
                source.table.size(),
            )
        });
        sources
    }

    fn new(table: Table, lowest_grade: usize) -> Option<Self> {
        let is_stored = &table.index().stored_grades;
        Some(Self {
            grade: (0..=lowest_grade).rfind(|&grade| is_stored[grade])?,
            has_all_grades: !is_stored[lowest_grade..].contains(&false),
            table,
        })
    }

    /// Copies the missing strips of `self.grade` into `journal`, if it still needs that grade.
    pub fn import_grade(&self, journal: &mut Journal) -> Result<(), Error> {
        let mut pending_grades = journal.list_pending_grades().into_iter();
        let Some(pending) = pending_grades.find(|pending| pending.grade == self.grade) else {
            return Ok(());
        };
        let store = journal.store.clone();
        let header = store.directory.read_header();
        if !header.is_ok_and(|header| header.has_same_strips(self.table.header())) {
            return Err(Error::LayoutMismatch(self.table.path().into()));
        }
        for strips in pending.missing_strips {
            journal.begin_strips(&strips)?;
            for strip in strips {
                let reader = StripReader {
                    storage: &InMemory(self.table.read_strip_record(strip)?.unwrap_or_default()),
                    checksum_seed: self.table.checksum_seed(),
                    number: strip,
                    offset: 0,
                };
                let record = reader
                    .copy_with_seed(store.count_tiles(strip), store.checksum_seed)
                    .map_err(|fault| table::Error::Unreadable {
                        path: self.table.path().into(),
                        fault,
                    })?;
                journal.append(strip, vec![record])?;
            }
        }
        journal.commit_grade(self.grade)
    }
}
