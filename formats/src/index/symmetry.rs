//! The symmetries that a table uses to store one block for several.

use serde::{Deserialize, Serialize};

use super::half::{Half, State};

/// A symmetry of the root that maps the cut onto itself.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CutSymmetry {
    /// Whether the symmetry exchanges the two halves.
    pub swaps_halves: bool,
    /// The index of the image of each edge of each half.
    pub edge_images: [Vec<usize>; 2],
}

impl CutSymmetry {
    /// Returns the index of the half that `half` is mapped to.
    #[inline]
    pub fn map_half(&self, half: usize) -> usize {
        half ^ usize::from(self.swaps_halves)
    }

    /// Returns the image of `state` of `half`, as the index of a half and a normalized state.
    #[inline]
    pub fn map_state(&self, halves: &[Half; 2], half: usize, state: State) -> (usize, State) {
        let mut image = 0;
        for (edge, edge_image) in self.edge_images[half].iter().enumerate() {
            image |= (state >> edge & 1) << edge_image;
        }
        let image_half = self.map_half(half);
        (image_half, halves[image_half].normalize_twins(image))
    }

    /// Returns whether every edge of `halves` has an image, and every image is an edge.
    pub(crate) fn is_valid_for(&self, halves: &[Half; 2]) -> bool {
        self.edge_images.iter().enumerate().all(|(half, images)| {
            let image_edge_count = halves[self.map_half(half)].edges().len();
            images.len() == halves[half].edges().len()
                && images.iter().all(|&image| image < image_edge_count)
        })
    }
}
