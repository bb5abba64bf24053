//! What the byte of a cell holds.

/// The scoring mode of a sweep. In either mode, the size of the root's penalty counts as points.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Scoring {
    /// The points that go to the player who is not to move.
    #[default]
    Points,
    /// Those points in the high six bits, and in the low two a mark that says which player makes
    /// the first loony move. See [`crate::solve_marked_cells`].
    PointsAndMarks,
}

impl Scoring {
    /// The number of low bits of a cell that hold its mark.
    pub const fn mark_bits(self) -> u32 {
        match self {
            Self::Points => 0,
            Self::PointsAndMarks => 2,
        }
    }
}
