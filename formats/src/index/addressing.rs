//! The index of a table, which maps a quiet position to its cell.

use boxbase_game::{Position, Symmetry};

use super::block::Cell;
use super::error::{IndexError, PositionNotCovered};
use super::half::Half;
use super::layout::Layout;
use super::ranking::Ranking;

/// The data that maps a position to its cell, except the class map, which gives each state's slot.
pub struct Index {
    /// The quiet position that the table starts from.
    pub root: Position,
    /// The two sides of the cut.
    pub halves: [Half; 2],
    /// The ranking of the states of each half.
    pub rankings: [Ranking; 2],
    /// The layers and blocks.
    pub layout: Layout,
    /// Whether the cells of each grade are stored, indexed by grade.
    pub stored_grades: Vec<bool>,
}

impl Index {
    /// The maximum distance between two consecutive stored grades.
    pub const MAX_KEEP_EVERY: usize = 4;

    /// Returns a symmetric image of the quiet position `quiet` that is reachable from `root`.
    pub fn find_image_below(root: &Position, quiet: &Position) -> Option<Position> {
        Symmetry::ALL
            .iter()
            .filter(|symmetry| symmetry.map_board(quiet.board()) == root.board())
            .map(|symmetry| symmetry.map_position(quiet))
            .find(|image| root.can_reach(image))
    }

    /// The lowest stored grade, which is 0 unless this is an opening table.
    pub fn lowest_grade(&self) -> usize {
        self.stored_grades
            .iter()
            .position(|&is_stored| is_stored)
            .unwrap_or(0)
    }

    /// The number of grades below the root's that an opening table stores. `None` for a whole table.
    pub fn depth(&self) -> Option<usize> {
        let lowest_grade = self.lowest_grade();
        (lowest_grade > 0).then(|| self.stored_grades.len() - 1 - lowest_grade)
    }

    /// Returns whether the table determines the value of the quiet position `quiet`: one of its
    /// symmetric images is reachable from the root, and its grade is at least [`Self::lowest_grade`].
    pub fn covers(&self, quiet: &Position) -> bool {
        Self::find_image_below(&self.root, quiet).is_some()
            && (self.is_grade_stored(0) || quiet.grade() >= self.lowest_grade())
    }

    /// The distance from one stored grade to the next.
    pub fn keep_every(&self) -> usize {
        self.stored_grades
            .iter()
            .skip(self.lowest_grade() + 1)
            .position(|&is_stored| is_stored)
            .map_or(1, |gap| gap + 1)
    }

    /// The number of stored cells.
    pub fn cell_count(&self) -> u64 {
        self.layout
            .blocks()
            .iter()
            .filter(|block| self.is_grade_stored(block.grade))
            .map(|block| self.layout.count_cells(block))
            .fold(0, u64::saturating_add)
    }

    /// Returns whether the cells of `grade` are stored.
    pub fn is_grade_stored(&self, grade: usize) -> bool {
        self.stored_grades.get(grade) == Some(&true)
    }

    /// Returns the cell and the grade of the quiet position `quiet`. `read_slot(half, rank)` reads
    /// the class map. The inner error means that the class map contradicts the layout.
    ///
    /// # Errors
    /// If no image of `quiet` is reachable from the root, or `read_slot` fails.
    #[inline]
    pub fn locate_cell<E: From<PositionNotCovered>>(
        &self,
        quiet: &Position,
        read_slot: impl Fn(usize, usize) -> Result<usize, E>,
    ) -> Result<Result<(Cell, usize), IndexError>, E> {
        let image = Self::find_image_below(&self.root, quiet).ok_or(PositionNotCovered(*quiet))?;
        let find_slot = |half: usize| {
            let state = self.halves[half].extract_state(image.open_lines());
            read_slot(half, self.rankings[half].rank(state))
        };
        let slots = [find_slot(0)?, find_slot(1)?];
        Ok(self
            .layout
            .locate_cell(slots)
            .ok_or(IndexError::UnpairedSlots { slots }))
    }
}
