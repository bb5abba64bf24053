//! A fixed-size bit set of lines.

use std::{array, fmt, iter};

use crate::line::Line;

const WORD_COUNT: usize = 5;

/// A set of lines, wide enough for the largest board.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LineSet([u64; WORD_COUNT]);

impl LineSet {
    /// The empty set.
    pub const EMPTY: Self = Self([0; WORD_COUNT]);

    /// Creates the set of the lines `0..count`.
    pub fn from_count(count: usize) -> Self {
        Self(array::from_fn(|word| {
            match count.saturating_sub(64 * word) {
                bits @ 0..64 => (1 << bits) - 1,
                _ => u64::MAX,
            }
        }))
    }

    /// Creates the set of the lines below 64 whose bits are set in `bits`.
    pub fn from_bits(bits: u64) -> Self {
        Self([bits, 0, 0, 0, 0])
    }

    /// Returns whether `line` is in the set.
    #[inline]
    pub fn contains(&self, line: Line) -> bool {
        self.0
            .get(line.index() / 64)
            .is_some_and(|word| word >> (line.0 % 64) & 1 == 1)
    }

    /// Adds `line`. A number beyond the capacity of the set is ignored.
    #[inline]
    pub fn insert(&mut self, line: Line) {
        if let Some(word) = self.0.get_mut(line.index() / 64) {
            *word |= 1 << (line.0 % 64);
        }
    }

    /// Removes `line` if it is in the set.
    #[inline]
    pub fn remove(&mut self, line: Line) {
        if let Some(word) = self.0.get_mut(line.index() / 64) {
            *word &= !(1 << (line.0 % 64));
        }
    }

    /// The number of lines in the set.
    pub fn len(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// Whether the set has no lines.
    pub fn is_empty(&self) -> bool {
        *self == Self::EMPTY
    }

    /// The lines that are in both sets.
    #[must_use]
    pub fn intersection(&self, other: &Self) -> Self {
        Self(array::from_fn(|word| self.0[word] & other.0[word]))
    }

    /// The lines that are in either set.
    #[must_use]
    pub fn union(&self, other: &Self) -> Self {
        Self(array::from_fn(|word| self.0[word] | other.0[word]))
    }

    /// The lines that are in this set but not in `other`.
    #[must_use]
    pub fn difference(&self, other: &Self) -> Self {
        Self(array::from_fn(|word| self.0[word] & !other.0[word]))
    }

    /// Returns whether every line of this set is in `other`.
    pub fn is_subset(&self, other: &Self) -> bool {
        self.difference(other).is_empty()
    }

    /// Iterates over the lines in ascending order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Line> + use<> {
        let words = self.0;
        let mut word = 0;
        let mut bits = words[0];
        iter::from_fn(move || {
            while bits == 0 {
                word += 1;
                bits = *words.get(word)?;
            }
            let line = Line(64 * word as u16 + bits.trailing_zeros() as u16);
            bits &= bits - 1;
            Some(line)
        })
    }
}

impl FromIterator<Line> for LineSet {
    fn from_iter<I: IntoIterator<Item = Line>>(lines: I) -> Self {
        let mut set = Self::EMPTY;
        for line in lines {
            set.insert(line);
        }
        set
    }
}

impl fmt::Debug for LineSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set()
            .entries(self.iter().map(|line| line.0))
            .finish()
    }
}
