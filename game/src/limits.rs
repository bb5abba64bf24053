//! The limits on the board size and the penalty.

/// The maximum number of rows or columns of boxes.
pub(crate) const MAX_SIDE: usize = 12;
/// The most negative penalty, in points.
pub(crate) const MIN_PENALTY: i64 = -100;
