//! Records which cut edges are the two ends of one chain inside a half.

use boxbase_formats::index::{Half, iter_set_bits};
use serde::{Deserialize, Serialize};

/// The image of each cut edge under a symmetry.
pub type CutPermutation = [u8; Half::MAX_CUT];

/// Returns the image of the bit mask `cut` under `permutation`.
pub fn map_cut(cut: u8, permutation: &CutPermutation) -> u8 {
    iter_set_bits(cut.into())
        .map(|edge| 1 << permutation[edge])
        .sum()
}

/// A partial matching of the cut edges. Each edge has four bits, which hold the index of its
/// partner plus one, or zero if it has no partner.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Pairing(pub(super) u32);

impl Pairing {
    /// Returns the cut edge at the other end of the chain through `edge`, if there is one.
    #[inline]
    pub fn get_partner(self, edge: usize) -> Option<usize> {
        (self.0 as usize >> (4 * edge) & 15).checked_sub(1)
    }

    /// Returns the bit mask of `edge` and its partner, if it has one.
    #[inline]
    pub fn get_chain_edges(self, edge: usize) -> u8 {
        1 << edge | self.get_partner(edge).map_or(0, |partner| 1 << partner)
    }

    /// Keeps only the entries of the edges in the bit mask `cut`.
    #[inline]
    pub fn restrict_to(self, cut: u8) -> Self {
        // Spreads the bits of `cut` four apart, without a loop.
        let mut mask = u32::from(cut);
        mask = (mask | mask << 12) & 0x000F_000F;
        mask = (mask | mask << 6) & 0x0303_0303;
        mask = (mask | mask << 3) & 0x1111_1111;
        Self(self.0 & (mask * 15))
    }

    /// Makes `edge` and `other_edge` partners.
    #[inline]
    pub fn add_pair(&mut self, edge: u8, other_edge: u8) {
        self.0 |= u32::from(other_edge + 1) << (4 * edge) | u32::from(edge + 1) << (4 * other_edge);
    }

    /// Returns the image of the pairing under `permutation`.
    pub fn map_edges(self, permutation: &CutPermutation) -> Self {
        let mut image = Self::default();
        for edge in 0..Half::MAX_CUT {
            if let Some(partner) = self.get_partner(edge) {
                image.add_pair(permutation[edge], permutation[partner]);
            }
        }
        image
    }
}
