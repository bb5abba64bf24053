//! Strings-and-coins, the generalization of the game to any graph.

use crate::error::Error;
use crate::position::Position;
use crate::value::Penalty;

/// A game of strings-and-coins. Players take turns to cut a string, and whoever cuts a coin's last
/// string takes the coin and moves again. On a board, boxes are coins and open lines are strings.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Graph {
    strings: Vec<[u8; 2]>,
    penalty: Penalty,
}

impl Graph {
    /// The end of a string that is tied to no coin. Every coin has a lower number.
    pub const GROUND: u8 = u8::MAX;
    /// The maximum number of coins in a graph.
    pub const MAX_COINS: usize = Self::GROUND as usize;
    /// The maximum number of strings in a graph.
    pub const MAX_STRINGS: usize = 600;

    /// Creates a graph from `strings`, each of which is given by its two ends.
    ///
    /// # Errors
    /// If there are more than [`Graph::MAX_STRINGS`] strings, or a string holds no coin.
    pub fn new(strings: Vec<[u8; 2]>, penalty: Penalty) -> Result<Self, Error> {
        if strings.len() > Self::MAX_STRINGS {
            return Err(Error::Text(format!(
                "a graph has at most {} strings",
                Self::MAX_STRINGS
            )));
        }
        if strings.contains(&[Self::GROUND; 2]) {
            return Err(Error::Text(
                "a string must hold a coin, not join the ground to itself".into(),
            ));
        }
        let normalize_ends = |[a, b]: [u8; 2]| {
            if a == b {
                [a, Self::GROUND]
            } else {
                [a.min(b), a.max(b)]
            }
        };
        Ok(Self {
            strings: strings.into_iter().map(normalize_ends).collect(),
            penalty,
        })
    }

    /// The ends of each string, the lower first. A string from a coin to itself holds only that
    /// coin, so it is given as one to the ground.
    pub fn strings(&self) -> &[[u8; 2]] {
        &self.strings
    }

    /// The points for whoever cuts the last string.
    pub fn penalty(&self) -> Penalty {
        self.penalty
    }

    /// Returns the graph without the string at index `string`. Later indices decrease by one.
    #[must_use]
    pub fn with_string_cut(&self, string: usize) -> Self {
        let remaining = self
            .strings
            .iter()
            .enumerate()
            .filter(|&(index, _)| index != string);
        Self {
            strings: remaining.map(|(_, &ends)| ends).collect(),
            penalty: self.penalty,
        }
    }

    /// Returns the subgraph of the strings whose coins all satisfy `accept`.
    #[must_use]
    pub fn restrict_to(&self, accept: impl Fn(u8) -> bool) -> Self {
        let is_accepted =
            |ends: &[u8; 2]| ends.iter().all(|&end| end == Self::GROUND || accept(end));
        Self {
            strings: self.strings.iter().copied().filter(is_accepted).collect(),
            penalty: self.penalty,
        }
    }

    /// Counts the coins that cutting the string at index `string` captures.
    pub fn count_coins_taken_by(&self, string: usize) -> u8 {
        let count_strings = |coin: u8| {
            self.strings
                .iter()
                .filter(|ends| ends.contains(&coin))
                .count()
        };
        let ends = self.strings.get(string).into_iter().flatten();
        ends.filter(|&&end| end != Self::GROUND && count_strings(end) == 1)
            .count() as u8
    }
}

/// Each coin has the number of its box, and the strings are the open lines in ascending order.
impl From<&Position> for Graph {
    fn from(position: &Position) -> Self {
        let ends = |line| {
            let mut coins = position
                .board()
                .get_adjacent_squares(line)
                .map(|square| square.0);
            [(); 2].map(|()| coins.next().unwrap_or(Self::GROUND))
        };
        Self {
            strings: position.moves().map(ends).collect(),
            penalty: position.penalty(),
        }
    }
}
