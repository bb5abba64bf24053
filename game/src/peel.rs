//! Reduces any position or graph to a quiet one.
//!
//! Boxes are coins and open lines are strings, with border lines tied to the ground. A position is
//! *quiet* when no coin has exactly one string. *Peeling* removes such coins until none is left.

use crate::geometry::Geometry;
use crate::graph::Graph;
use crate::line::Line;
use crate::position::Position;
use crate::value::Value;

/// A position or graph after every capturable coin is removed, with the data that relates its value
/// to that of the original.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Peeled<T = Position> {
    /// The quiet position or graph that remains.
    pub quiet: T,
    /// The number of removed coins.
    pub coins: u8,
    /// The fewest coins that the mover can give up so that the opponent must move first in `quiet`:
    /// 2 or 4. `None` if there is no such double-dealing move.
    pub declinable: Option<u8>,
}

impl<T> Peeled<T> {
    /// Returns the value of the original position, given the value of the quiet one.
    #[inline]
    pub fn compute_value(&self, quiet: Value) -> Value {
        let coins = i16::from(self.coins);
        let take_all = coins + quiet.0;
        let double_deal = |declined| coins - 2 * i16::from(declined) - quiet.0;
        Value(
            self.declinable
                .map_or(take_all, |declined| take_all.max(double_deal(declined))),
        )
    }

    /// Applies `convert` to the quiet position, and keeps the other fields.
    #[inline]
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Peeled<U> {
        Peeled {
            quiet: convert(self.quiet),
            coins: self.coins,
            declinable: self.declinable,
        }
    }
}

impl Position {
    /// Removes coins that have one string until none is left.
    ///
    /// The peeled coins form trees. Two coins can be declined if a tree of two or more is tied to
    /// the ground or to a remaining coin; otherwise four, if a free tree has a path of four.
    pub fn peel(&self) -> Peeled {
        const NODE_COUNT: usize = Geometry::GROUND as usize + 1;
        let ends = &Geometry::for_board(self.board()).ends;
        let strings = self.moves().map(|line| line.0);
        let mut quiet = *self;
        let cut_string = |string| quiet = quiet.with_line_drawn(Line(string));
        peel_strings::<NODE_COUNT>(self.board().box_count(), ends, strings, cut_string)
            .map(|()| quiet)
    }
}

impl Graph {
    /// Removes coins that have one string until none is left, and returns the ends of the remaining
    /// strings. The rule of [`Position::peel`] applies, since the removed coins form trees whatever
    /// cycles the rest has.
    pub fn peel(&self) -> Peeled<Vec<[u8; 2]>> {
        const NODE_COUNT: usize = Graph::GROUND as usize + 1;
        let ends = self.strings();
        let mut remaining: Vec<_> = ends.iter().copied().map(Some).collect();
        let cut_string = |string| remaining[usize::from(string)] = None;
        peel_strings::<NODE_COUNT>(Self::MAX_COINS, ends, 0..ends.len() as u16, cut_string)
            .map(|()| remaining.into_iter().flatten().collect())
    }
}

/// The remaining strings of a coin during peeling.
#[derive(Clone, Copy, Default)]
struct Coin {
    /// The XOR of the indices of the strings, which is the index of the last one when `degree` is
    /// 1.
    string_xor: u16,
    degree: u16,
}

/// Peels the graph of `strings`, and calls `cut_string` with each removed string. `ends` gives the
/// two ends of every string, each a coin below `coin_count` or the ground, `NODE_COUNT - 1`.
#[inline(always)]
fn peel_strings<const NODE_COUNT: usize>(
    coin_count: usize,
    ends: &[[u8; 2]],
    strings: impl Iterator<Item = u16>,
    mut cut_string: impl FnMut(u16),
) -> Peeled<()> {
    let mut coins = [Coin::default(); NODE_COUNT];
    // The ground is a coin that is never removed.
    coins[NODE_COUNT - 1].degree = 2;
    for string in strings {
        for end in ends[usize::from(string)] {
            coins[usize::from(end)].string_xor ^= string;
            coins[usize::from(end)].degree += 1;
        }
    }

    // The queue of coins with one string. Each coin is written unconditionally and counted only if
    // its degree is 1, since a branch here would be mispredicted half of the time.
    let mut queue = [0; 1 << u8::BITS];
    let mut queue_len = 0_u8;
    for (index, coin) in coins[..coin_count].iter().enumerate() {
        queue[usize::from(queue_len)] = index as u8;
        queue_len += u8::from(coin.degree == 1);
    }

    // For each remaining coin, the length of the longest path of removed coins attached to it.
    let mut path_lengths = [0_u8; NODE_COUNT];
    let mut has_path_of_four = false;
    let mut queue_head = 0;
    while queue_head < queue_len {
        let coin_index = queue[usize::from(queue_head)];
        queue_head += 1;
        let coin = coins[usize::from(coin_index)];
        let path_length = std::mem::take(&mut path_lengths[usize::from(coin_index)]);
        // The last coin of a free tree has lost its string already.
        if coin.degree == 1 {
            let [one, other] = ends[usize::from(coin.string_xor)];
            let neighbor = usize::from(one ^ other ^ coin_index);
            has_path_of_four |= path_length + path_lengths[neighbor] >= 2;
            path_lengths[neighbor] = path_lengths[neighbor].max(path_length + 1);
            coins[neighbor].string_xor ^= coin.string_xor;
            coins[neighbor].degree -= 1;
            queue[usize::from(queue_len)] = neighbor as u8;
            queue_len += u8::from(coins[neighbor].degree == 1);
            cut_string(coin.string_xor);
        }
    }

    let longest_tied_path = path_lengths.into_iter().fold(0, Ord::max);
    let declinable = if longest_tied_path >= 2 {
        Some(2)
    } else {
        has_path_of_four.then_some(4)
    };
    Peeled {
        quiet: (),
        coins: queue_len,
        declinable,
    }
}
