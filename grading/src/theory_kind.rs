//! Classifies the moves that need Dots-and-Boxes theory, and that solvers therefore often prune by mistake.

use boxbase_game::{Line, LineSet, Position};

/// A kind of move. A position is of a kind if all its best moves are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TheoryKind {
    /// Leaves the last two boxes of a chain to the opponent.
    DeclineChain,
    /// Leaves the last four boxes of a loop to the opponent.
    DeclineLoop,
    /// Gives boxes away while a safe move exists.
    EarlySacrifice,
    /// Opens a chain of two in the middle, after the safe moves have run out.
    HardHeartedHandout,
    /// Captures from one of two open offers, where capturing from the other would spoil the option to decline.
    CaptureOrder,
    /// Gives away more boxes than necessary, after the safe moves have run out.
    LargerOffer,
}

impl TheoryKind {
    pub const ALL: [Self; 6] = [
        Self::DeclineChain,
        Self::DeclineLoop,
        Self::EarlySacrifice,
        Self::HardHeartedHandout,
        Self::CaptureOrder,
        Self::LargerOffer,
    ];

    /// Whether the move leaves boxes that the mover could capture.
    pub fn is_decline(self) -> bool {
        matches!(self, Self::DeclineChain | Self::DeclineLoop)
    }

    /// A lower bound on the boxes that remain in a position of this kind, if the game has no penalty.
    pub fn min_box_count(self) -> usize {
        match self {
            Self::DeclineChain => 5,
            Self::DeclineLoop => 9,
            Self::CaptureOrder => 6,
            Self::EarlySacrifice | Self::HardHeartedHandout | Self::LargerOffer => 2,
        }
    }

    /// Whether every move in `best_lines`, which are the optimal moves of `position`, is of this kind.
    pub fn matches(self, position: &Position, best_lines: &LineSet) -> bool {
        !best_lines.is_empty() && best_lines.is_subset(&self.select_moves(position))
    }

    /// Returns the moves of this kind, whatever their values. They are never all the legal moves.
    pub fn select_moves(self, position: &Position) -> LineSet {
        let offer = position.peel();
        let peel_after = |line| position.with_line_drawn(line).peel();
        let is_capture = |line| position.count_boxes_completed_by(line) > 0;
        let select = |predicate: &dyn Fn(Line) -> bool| -> LineSet {
            position.moves().filter(|&line| predicate(line)).collect()
        };
        let has_safe_move = || position.moves().any(|line| is_safe_move(position, line));
        match self {
            Self::DeclineChain | Self::DeclineLoop => {
                let declined_count = if self == Self::DeclineChain { 2 } else { 4 };
                if offer.coins != declined_count || offer.declinable != Some(declined_count) {
                    return LineSet::EMPTY;
                }
                select(&|line| !is_capture(line) && !offer.quiet.open_lines().contains(line))
            }
            Self::CaptureOrder if offer.declinable.is_some() => {
                let captures = select(&is_capture);
                let preserving = select(&|line| {
                    captures.contains(line) && peel_after(line).declinable == offer.declinable
                });
                if preserving == captures {
                    return LineSet::EMPTY;
                }
                preserving
            }
            _ if offer.coins > 0 => LineSet::EMPTY,
            Self::EarlySacrifice if has_safe_move() => {
                select(&|line| !is_safe_move(position, line))
            }
            Self::HardHeartedHandout if !has_safe_move() => select(&|line| {
                let handout = peel_after(line);
                handout.coins == 2 && handout.declinable.is_none()
            }),
            Self::LargerOffer if !has_safe_move() => {
                let min_coins = position.moves().map(|line| peel_after(line).coins).min();
                select(&|line| Some(peel_after(line).coins) > min_coins)
            }
            _ => LineSet::EMPTY,
        }
    }
}

/// Whether drawing `line` gives no box its third or fourth side.
pub(crate) fn is_safe_move(position: &Position, line: Line) -> bool {
    let mut squares = position.board().get_adjacent_squares(line);
    squares.all(|square| position.count_open_sides(square) > 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_selects_its_moves() {
        // On 3x3, a loop of four in the top left corner (lines 3, 4, 13, 17), and a chain of five around it.
        const LOOP_AND_CHAIN: &str = "3x3/0,1,6,7,9,10,11,12,14,15,16,18,19,23";
        let opened_loop = format!("{LOOP_AND_CHAIN},3");
        for (text, kind, expected) in [
            ("1x2:1111100", TheoryKind::DeclineChain, &[6][..]),
            ("1x2:1111100", TheoryKind::DeclineLoop, &[]),
            (&opened_loop, TheoryKind::DeclineLoop, &[4]),
            (&opened_loop, TheoryKind::DeclineChain, &[]),
            (&opened_loop, TheoryKind::CaptureOrder, &[]),
            ("1x2/0,2", TheoryKind::EarlySacrifice, &[4, 5]),
            ("1x2:1111000", TheoryKind::EarlySacrifice, &[]),
            ("1x2:1111000", TheoryKind::HardHeartedHandout, &[5]),
            ("1x3:1101111010", TheoryKind::CaptureOrder, &[]),
            ("1x3:1011111011", TheoryKind::CaptureOrder, &[]),
            ("1x3:1011111010", TheoryKind::CaptureOrder, &[9]),
            (
                LOOP_AND_CHAIN,
                TheoryKind::LargerOffer,
                &[2, 5, 8, 20, 21, 22],
            ),
        ] {
            let moves = kind.select_moves(&text.parse().unwrap());
            let numbers: Vec<_> = moves.iter().map(|line| line.0).collect();
            assert_eq!(numbers, expected, "{kind:?} in {text}");
        }
    }
}
