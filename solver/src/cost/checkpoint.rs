//! Decides which grades a build saves to disk.

/// An interruption loses at most this share of an opening build's sweep.
const MAX_UNSAVED_SHARE: f64 = 1.0 / 3.0;
/// An interruption loses at most about this many seconds of an opening build's sweep.
const MAX_UNSAVED_SECONDS: f64 = 30.0;

/// Is asked about each grade in ascending order, by a build and by its estimate.
#[derive(Debug, Clone, Copy)]
pub struct CheckpointPolicy {
    /// The number of cells after which a grade is saved.
    max_unsaved_cells: f64,
    /// The cells since the last saved grade.
    unsaved_cells: f64,
}

impl CheckpointPolicy {
    /// The policy of a whole table, which saves every grade.
    pub const EVERY_GRADE: Self = Self {
        max_unsaved_cells: 0.0,
        unsaved_cells: 0.0,
    };

    /// The policy of an opening table whose sweep computes `cell_count` cells at `cells_per_second`.
    pub fn for_opening_table(cell_count: f64, cells_per_second: f64) -> Self {
        Self {
            max_unsaved_cells: (MAX_UNSAVED_SHARE * cell_count)
                .min(MAX_UNSAVED_SECONDS * cells_per_second),
            unsaved_cells: 0.0,
        }
    }

    /// The policy of an opening table on a GPU that computes `cells_per_second`. Saving a grade takes
    /// far longer than computing it there, so only the time since the last checkpoint counts.
    pub fn for_opening_table_on_gpu(cells_per_second: f64) -> Self {
        Self::for_opening_table(f64::INFINITY, cells_per_second)
    }

    /// Returns whether to save `grade`, which has `cell_count` cells. It is saved if `is_required`
    /// is set, if it or its reader does not satisfy `fits_in_memory`, or if a checkpoint is due.
    pub fn decide_grade(
        &mut self,
        grade: usize,
        cell_count: f64,
        is_required: bool,
        fits_in_memory: impl Fn(usize) -> bool,
    ) -> bool {
        self.unsaved_cells += cell_count;
        let is_saved = is_required
            || !fits_in_memory(grade)
            || !fits_in_memory(grade + 1)
            || self.unsaved_cells >= self.max_unsaved_cells;
        if is_saved {
            self.unsaved_cells = 0.0;
        }
        is_saved
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Lists the saved grades among 12 of 10 cells each. Grade 11 is required, and 9 does not fit.
    fn list_saved_grades(mut policy: CheckpointPolicy) -> Vec<usize> {
        let is_saved =
            |&grade: &usize| policy.decide_grade(grade, 10.0, grade == 11, |grade| grade != 9);
        (0..12).filter(is_saved).collect()
    }

    #[test]
    fn a_checkpoint_follows_a_third_of_the_cells_or_half_a_minute() {
        let fast = CheckpointPolicy::for_opening_table(119.0, 1e9);
        assert_eq!(list_saved_grades(fast), [3, 7, 8, 9, 11]);
        let slow = CheckpointPolicy::for_opening_table(119.0, 1.0);
        assert_eq!(list_saved_grades(slow), [2, 5, 8, 9, 11]);
        assert_eq!(list_saved_grades(CheckpointPolicy::EVERY_GRADE).len(), 12);
    }
}
