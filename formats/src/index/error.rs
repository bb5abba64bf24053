//! The errors of building an index and of looking up a position in it.

use boxbase_game::Position;

use super::half::Half;

/// An index cannot be built, because its parts exceed a limit or contradict each other.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum IndexError {
    /// No cut of the root keeps both halves and the cut within their size limits.
    #[error(
        "too many of its lines are still open ({open_line_count}): no cut of at most {} edges \
         leaves at most {} edges in each half",
        Half::MAX_CUT,
        Half::MAX_EDGES
    )]
    NoValidCut {
        /// The number of open lines in the root.
        open_line_count: usize,
    },
    /// A count exceeds its limit.
    #[error("{quantity} is {count}, above the limit of {limit}")]
    LimitExceeded {
        /// The name of the counted quantity, such as "the edge count of a half".
        quantity: &'static str,
        /// The actual count.
        count: u64,
        /// The maximum count.
        limit: u64,
    },
    /// A layer has an invalid field, or its images contradict those of another layer.
    #[error("layer {layer} is inconsistent with the other layers")]
    InconsistentLayer {
        /// The index of the layer.
        layer: u32,
    },
    /// The slots of a position's two states belong to no block.
    #[error("slots {} and {} belong to no block", slots[0], slots[1])]
    UnpairedSlots {
        /// The slot of the state in each half.
        slots: [usize; 2],
    },
    /// A class map refers to a slot that holds no class.
    #[error("slot {slot} holds no class")]
    UnusedSlot {
        /// The slot that the class map refers to.
        slot: usize,
    },
}

impl IndexError {
    /// Checks that the `count` of the named `quantity` is at most `limit`.
    ///
    /// # Errors
    /// Returns [`IndexError::LimitExceeded`] if `count > limit`.
    pub fn check_limit(quantity: &'static str, count: u64, limit: u64) -> Result<(), Self> {
        if count > limit {
            return Err(Self::LimitExceeded {
                quantity,
                count,
                limit,
            });
        }
        Ok(())
    }
}

/// The position does not lie below the root, or lies deeper than an opening table reaches.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{0} is not covered")]
pub struct PositionNotCovered(pub Position);
