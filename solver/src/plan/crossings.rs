//! Enumerates the *crossings*: the paths on which one chain or loop can run through the cut.

use std::collections::BTreeSet;

use boxbase_formats::index::iter_set_bits;
use serde::{Deserialize, Serialize};

use super::pairing::{CutPermutation, Pairing, map_cut};

/// The part of a crossing that lies in one half.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Leg {
    /// The bit mask of the cut edges on the crossing.
    pub cut_edges: u8,
    /// How the half pairs those edges.
    pub pairing: Pairing,
}

impl Leg {
    /// Returns the image of the leg under `permutation`.
    pub fn map_edges(self, permutation: &CutPermutation) -> Self {
        Self {
            cut_edges: map_cut(self.cut_edges, permutation),
            pairing: self.pairing.map_edges(permutation),
        }
    }
}

/// The path of a chain or loop through the cut.
#[derive(Serialize, Deserialize)]
pub struct Crossing {
    /// The bit mask of the cut edges on the path.
    pub cut_edges: u8,
    /// The leg in each half, as an index into the `legs` of a layer's moves.
    pub legs: [usize; 2],
    /// Whether the path is a closed loop.
    pub is_loop: bool,
}

/// The crossings that are possible with one set of cut edges.
#[derive(Serialize, Deserialize)]
pub struct CrossingSet {
    pub crossings: Vec<Crossing>,
    /// The distinct legs of each half, in ascending order.
    pub legs: [Vec<Leg>; 2],
}

impl CrossingSet {
    /// Returns the crossings for each bit mask of cut edges. `pairings` has the combinations of cut
    /// and pairing that occur in each half.
    pub fn list_by_cut(pairings: [&BTreeSet<(u8, Pairing)>; 2]) -> Vec<Self> {
        let full_cut = pairings[0].last().map_or(0, |&(cut, _)| cut);
        let mut pairings_by_cut = vec![[Vec::new(), Vec::new()]; usize::from(full_cut) + 1];
        for (half, pairings) in pairings.into_iter().enumerate() {
            for &(cut, pairing) in pairings {
                pairings_by_cut[usize::from(cut)][half].push(pairing);
            }
        }
        (0..=full_cut)
            .zip(&pairings_by_cut)
            .map(|(cut, pairings)| Self::new(cut, pairings))
            .collect()
    }

    fn new(cut: u8, pairings: &[Vec<Pairing>; 2]) -> Self {
        let mut leg_pairs = BTreeSet::new();
        for &first in &pairings[0] {
            for &second in &pairings[1] {
                leg_pairs.extend(
                    iter_set_bits(cut.into()).map(|edge| trace_crossing(edge, [first, second])),
                );
            }
        }
        let legs = [0, 1].map(|half| {
            Vec::from_iter(BTreeSet::from_iter(leg_pairs.iter().map(|pair| pair[half])))
        });
        let is_fully_paired = |leg: &Leg| {
            iter_set_bits(leg.cut_edges.into()).all(|edge| leg.pairing.get_partner(edge).is_some())
        };
        let crossings = leg_pairs.iter().map(|pair| Crossing {
            cut_edges: pair[0].cut_edges,
            legs: [0, 1].map(|half| legs[half].partition_point(|&leg| leg < pair[half])),
            is_loop: pair.iter().all(is_fully_paired),
        });
        Self {
            crossings: crossings.collect(),
            legs,
        }
    }
}

/// Follows the chain through `start_edge` back and forth between the halves, and returns its legs.
fn trace_crossing(start_edge: usize, pairings: [Pairing; 2]) -> [Leg; 2] {
    let mut cut_edges = 1u8 << start_edge;
    let mut visited_edges = 0;
    while let Some(edge) = (cut_edges & !visited_edges).lowest_one() {
        visited_edges |= 1 << edge;
        for pairing in pairings {
            cut_edges |= pairing.get_chain_edges(edge as usize);
        }
    }
    pairings.map(|pairing| Leg {
        cut_edges,
        pairing: pairing.restrict_to(cut_edges),
    })
}
