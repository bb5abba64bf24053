//! Receives the strips that a local sweep finishes, and commits each grade at its last strip.

use std::collections::VecDeque;
use std::ops::Range;

use super::journal::{Journal, PendingGrade};
use crate::error::Error;

/// Writes the missing strips of some grades to a journal. They must arrive in ascending order.
pub struct JournalSink<'a> {
    journal: &'a mut Journal,
    /// The grade and the strips of each range that is not completely written.
    pending_ranges: VecDeque<(usize, Range<usize>)>,
}

impl<'a> JournalSink<'a> {
    pub fn new(journal: &'a mut Journal, grades: impl Iterator<Item = PendingGrade>) -> Self {
        let mut pending_ranges = VecDeque::new();
        for pending in grades {
            let ranges = pending.missing_strips.into_iter();
            pending_ranges.extend(ranges.map(|strips| (pending.grade, strips)));
        }
        Self {
            journal,
            pending_ranges,
        }
    }

    /// Writes `strips`, which are of one block. `records` is empty if their grade is not saved.
    pub fn write(&mut self, strips: Range<usize>, records: Vec<Vec<u8>>) -> Result<(), Error> {
        if records.is_empty() {
            return Ok(());
        }
        let Some((grade, range)) = self.pending_ranges.front().cloned() else {
            return Ok(());
        };
        if strips.start == range.start {
            self.journal.begin_strips(&range)?;
        }
        self.journal.append(strips.start, records)?;
        if strips.end == range.end {
            self.pending_ranges.pop_front();
            let next_grade = self.pending_ranges.front().map(|&(grade, _)| grade);
            if next_grade != Some(grade) {
                self.journal.commit_grade(grade)?;
            }
        }
        Ok(())
    }
}
