//! Classifies each legal move, as safe, a capture, a handout and so on.

use std::fmt;

use boxbase_game::{Line, Peeled, Position};
use serde::Serialize;

use crate::chains::Chain;

/// A legal move and its classification.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct NamedMove {
    /// The line that is drawn.
    pub line: Line,
    /// What kind of move it is.
    pub name: MoveName,
    /// How many boxes the opponent can take in reply. 0 for a capture, which keeps the turn.
    pub gives: u8,
    /// Whether the move hands the opponent a loony position.
    pub loony: bool,
}

/// The kinds of move that the game's theory distinguishes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum MoveName {
    /// Takes nothing and gives nothing.
    Safe,
    /// Completes one box.
    Capture,
    /// Completes two boxes at once.
    DoubleCross,
    /// Declines boxes on offer so that the opponent, who takes them, must move next.
    DoubleDealing,
    /// Gives boxes away in a way that has no other name.
    Sacrifice,
    /// Opens a chain of two in the middle, so that it cannot be declined.
    HardHeartedHandout,
    /// Opens a chain of two at an end, so that it can be declined.
    HalfHeartedHandout,
    /// Offers a chain of three or more.
    OpensLongChain,
    /// Offers a loop.
    OpensLoop,
}

impl fmt::Display for MoveName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Safe => "safe",
            Self::Capture => "capture",
            Self::DoubleCross => "double-cross",
            Self::DoubleDealing => "double-dealing",
            Self::Sacrifice => "sacrifice",
            Self::HardHeartedHandout => "hard-hearted handout",
            Self::HalfHeartedHandout => "half-hearted handout",
            Self::OpensLongChain => "opens a long chain",
            Self::OpensLoop => "opens a loop",
        })
    }
}

impl NamedMove {
    /// Classifies every legal move, in ascending order of line. `peeled` is `position.peel()`.
    pub(crate) fn list_all(position: &Position, peeled: &Peeled) -> Vec<Self> {
        let loops = Chain::find_all(&peeled.quiet)
            .into_iter()
            .filter(Chain::is_loop);
        let loop_lines: Vec<_> = loops.flat_map(|chain| chain.lines).collect();
        position
            .moves()
            .map(|line| classify_move(position, peeled, line, loop_lines.contains(&line)))
            .collect()
    }
}

fn classify_move(position: &Position, peeled: &Peeled, line: Line, is_in_loop: bool) -> NamedMove {
    let capture = |name| NamedMove {
        line,
        name,
        gives: 0,
        loony: false,
    };
    let offer = match position.count_boxes_completed_by(line) {
        0 => position.with_line_drawn(line).peel(),
        1 => return capture(MoveName::Capture),
        _ => return capture(MoveName::DoubleCross),
    };
    let loony = offer.declinable.is_some();
    // The boxes that the line offers, excluding those that were already on offer.
    let opened = peeled.quiet.with_line_drawn(line).peel();
    let name = match opened.coins {
        _ if offer.coins == 0 => MoveName::Safe,
        _ if peeled.declinable.is_some() && !loony && !peeled.quiet.open_lines().contains(line) => {
            MoveName::DoubleDealing
        }
        0 | 1 => MoveName::Sacrifice,
        2 if opened.declinable.is_some() => MoveName::HalfHeartedHandout,
        2 => MoveName::HardHeartedHandout,
        _ if is_in_loop => MoveName::OpensLoop,
        _ => MoveName::OpensLongChain,
    };
    NamedMove {
        line,
        name,
        gives: offer.coins,
        loony,
    }
}
