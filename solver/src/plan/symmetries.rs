//! Applies the symmetries of a cut to classes.
//!
//! If a symmetry exchanges the halves, they are isomorphic, and only half 0 is merged into classes.
//! A state of half 1 then has the class of its image in half 0. Either way, each symmetry acts on
//! class indices as an automorphism of a *merged half*.

use std::array;

use boxbase_formats::index::{CutSymmetry, Half, State};

use super::cut::Cut;
use super::pairing::CutPermutation;

/// A bijection from the edges of one half to those of another or the same half.
pub struct EdgeMap<'a> {
    /// For each byte of a state, the image of each of its values.
    byte_tables: Vec<[State; 256]>,
    target: &'a Half,
}

impl<'a> EdgeMap<'a> {
    fn new(edge_images: &[usize], target: &'a Half) -> Self {
        let build_table = |images: &[usize]| {
            let mut table = [0; 256];
            for byte in 1usize..1 << images.len() {
                table[byte] =
                    table[byte & (byte - 1)] | 1 << images[byte.trailing_zeros() as usize];
            }
            table
        };
        Self {
            byte_tables: edge_images.chunks(8).map(build_table).collect(),
            target,
        }
    }

    /// Returns the normalized image of `state`.
    #[inline]
    pub fn map_state(&self, state: State) -> State {
        let mut image = 0;
        for (table, byte) in self.byte_tables.iter().zip(state.to_le_bytes()) {
            image |= table[usize::from(byte)];
        }
        self.target.normalize_twins(image)
    }
}

/// The effect of one symmetry on the layers of one half.
pub struct SymmetryAction {
    /// The half that the layers are mapped to.
    pub image_half: usize,
    pub cut_permutation: CutPermutation,
    /// The index in [`ClassSymmetries::automorphisms`] of the map of class indices, or `None` if
    /// they do not change.
    pub automorphism: Option<usize>,
}

/// The isomorphism between two halves that a symmetry exchanges.
pub struct HalfIsomorphism<'a> {
    /// Maps a state of half 1 to the state of half 0 whose class it has.
    pub to_first_half: EdgeMap<'a>,
    /// Maps the cut edges of a state of half 0 to those of its image in half 1.
    pub cut_permutation: CutPermutation,
}

/// The symmetries of a cut, as maps of classes.
pub struct ClassSymmetries<'a> {
    /// The action of each symmetry of the cut, indexed by half and then by symmetry.
    pub actions: [Vec<SymmetryAction>; 2],
    /// The distinct automorphisms of the merged halves, other than the identity.
    pub automorphisms: Vec<EdgeMap<'a>>,
    /// Present if only half 0 is merged.
    pub isomorphism: Option<HalfIsomorphism<'a>>,
}

impl<'a> ClassSymmetries<'a> {
    pub fn new(cut: &'a Cut) -> Self {
        let swap = cut.symmetries.iter().find(|symmetry| symmetry.swaps_halves);
        // The image in the merged half of each edge of each half.
        let to_merged: [Vec<usize>; 2] = array::from_fn(|half| match swap {
            Some(swap) if half == 1 => swap.edge_images[1].clone(),
            _ => (0..cut.halves[half].edges().len()).collect(),
        });
        let mut distinct_maps = Vec::new();
        let actions = array::from_fn(|half| {
            let merged_half = if swap.is_some() { 0 } else { half };
            let create_action = |symmetry: &CutSymmetry| {
                let image_half = symmetry.map_half(half);
                let mut images = vec![0; to_merged[half].len()];
                for (&merged_edge, &image) in
                    to_merged[half].iter().zip(&symmetry.edge_images[half])
                {
                    images[merged_edge] = to_merged[image_half][image];
                }
                sort_twin_images(&cut.halves[merged_half], &mut images);
                let map = (merged_half, images);
                let automorphism = (!map.1.is_sorted()).then(|| {
                    distinct_maps
                        .iter()
                        .position(|other| *other == map)
                        .unwrap_or_else(|| {
                            distinct_maps.push(map);
                            distinct_maps.len() - 1
                        })
                });
                SymmetryAction {
                    image_half,
                    cut_permutation: find_cut_permutation(cut, symmetry),
                    automorphism,
                }
            };
            cut.symmetries.iter().map(create_action).collect()
        });
        Self {
            actions,
            automorphisms: distinct_maps
                .iter()
                .map(|(half, images)| EdgeMap::new(images, &cut.halves[*half]))
                .collect(),
            isomorphism: swap.map(|swap| HalfIsomorphism {
                to_first_half: EdgeMap::new(&swap.edge_images[1], &cut.halves[0]),
                cut_permutation: find_cut_permutation(cut, swap),
            }),
        }
    }

    /// The number of halves that are merged into classes: 1 or 2.
    pub fn merged_half_count(&self) -> usize {
        if self.isomorphism.is_some() { 1 } else { 2 }
    }
}

/// Sorts the images of each run of twins, so that maps with the same effect on states are equal.
fn sort_twin_images(half: &Half, mut images: &mut [usize]) {
    for twins in half.edges().chunk_by(|_, next| next.is_twin) {
        images
            .split_off_mut(..twins.len())
            .expect("each edge has an image")
            .sort_unstable();
    }
}

fn find_cut_permutation(cut: &Cut, symmetry: &CutSymmetry) -> CutPermutation {
    let image_edges = cut.halves[symmetry.map_half(0)].edges();
    let mut permutation = CutPermutation::default();
    for (edge, &image) in cut.halves[0].edges().iter().zip(&symmetry.edge_images[0]) {
        if let Some((cut_index, image_index)) = edge.cut.zip(image_edges[image].cut) {
            permutation[usize::from(cut_index)] = image_index;
        }
    }
    permutation
}
