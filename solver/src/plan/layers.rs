//! Sorts classes into layers, such that each symmetry maps a layer onto a layer, class for class.
//!
//! The classes of one half with the same cut, grade and loop count are *peers*, and usually form
//! one layer. If a symmetry maps peers to each other, one layer takes a representative of each
//! orbit, and other layers take their images. A class that is its own image is in several layers.

use std::collections::BTreeMap;
use std::ops::Range;

use boxbase_formats::index::{Layer, Ranking, State};
use foldhash::HashMap;

use super::classes::Classes;
use super::clustering::order_by_similarity;
use super::pairing::{Pairing, map_cut};
use super::parallelism::Parallelism;
use super::profiles::Profiles;
use super::symmetries::{ClassSymmetries, SymmetryAction};
use crate::error::Error;
use crate::progress::Monitor;

/// A set of layers that are symmetric images of each other.
pub struct LayerOrbit {
    /// The indices of the layers. Each layer but the first is an image of an earlier one.
    pub layers: Range<u32>,
    /// The distinct class lists of the layers. The first layer has the first list.
    class_lists: Vec<Vec<u32>>,
    /// For each layer of the orbit, the index of its list in `class_lists`.
    list_indices: Vec<usize>,
}

impl LayerOrbit {
    /// The number of classes in each of the layers.
    pub fn class_count(&self) -> usize {
        self.class_lists[0].len()
    }

    /// Returns the classes of `layer` in slot order, as class indices of its merged half.
    pub fn get_classes(&self, layer: u32) -> &[u32] {
        &self.class_lists[self.list_indices[(layer - self.layers.start) as usize]]
    }
}

/// The inputs for sorting classes into layers. Each slice has an item for each merged half.
pub struct LayerBuilder<'a> {
    pub symmetries: &'a ClassSymmetries<'a>,
    pub rankings: &'a [Ranking],
    pub classes: &'a [Classes],
    /// If present, similar classes become neighbors, which makes tiles compress. Otherwise classes
    /// are ordered by coin count and rank, which gives neighbors nearby sources.
    pub profiles: Option<&'a [Profiles]>,
}

/// The half, cut and grade of a set of classes.
type PeerKey = (usize, u8, i8);

/// A class that is being sorted into a layer.
#[derive(Clone, Copy)]
struct Member {
    class: u32,
    state: State,
    /// The pairing and the entry edges. Sorting by them confines the rare chains that cross the cut
    /// twice to few tiles.
    kind: (Pairing, u8),
}

impl LayerBuilder<'_> {
    /// Returns all layers in slot order, and their orbits.
    pub fn build_layers(
        &self,
        parallelism: Parallelism,
        monitor: &Monitor<'_>,
    ) -> Result<(Vec<Layer>, Vec<LayerOrbit>), Error> {
        let mut ranges_by_key: BTreeMap<PeerKey, Vec<Range<u32>>> = BTreeMap::new();
        for (half, classes) in self.classes.iter().enumerate() {
            for (key, range) in &classes.cohorts {
                // Only the smallest image of a cut is sorted. The others get images of its layers.
                let is_smallest_image = self.symmetries.actions[half].iter().all(|action| {
                    (action.image_half, map_cut(key.cut, &action.cut_permutation))
                        >= (half, key.cut)
                });
                if is_smallest_image {
                    ranges_by_key
                        .entry((half, key.cut, key.grade))
                        .or_default()
                        .push(range.clone());
                }
            }
        }
        let results = parallelism.map_largest_first(
            ranges_by_key.into_iter().collect(),
            |(_, ranges)| ranges.iter().map(Range::len).sum(),
            |(key, ranges)| self.build_orbits(key, &ranges, monitor),
        );

        let mut layers = Vec::new();
        let mut orbits = Vec::new();
        for result in results {
            for (orbit_layers, mut orbit) in result? {
                let first_layer = layers.len() as u32;
                for mut layer in orbit_layers {
                    for image in &mut layer.images {
                        *image += first_layer;
                    }
                    layers.push(layer);
                }
                orbit.layers = first_layer..layers.len() as u32;
                orbits.push(orbit);
            }
        }
        Ok((layers, orbits))
    }

    /// Builds one orbit for each loop count among the classes in `ranges`, which have this key.
    /// Layer indices in the result count from the start of each orbit.
    fn build_orbits(
        &self,
        (half, cut, grade): PeerKey,
        ranges: &[Range<u32>],
        monitor: &Monitor<'_>,
    ) -> Result<Vec<(Vec<Layer>, LayerOrbit)>, Error> {
        let mut orbits = Vec::new();
        for (loop_count, mut members) in
            (0..).zip(self.list_representatives(half, cut, ranges, monitor)?)
        {
            if members.is_empty() {
                continue;
            }
            members.sort_by_key(|member| member.kind);
            if let Some(profiles) = self.profiles {
                for run in members.chunk_by_mut(|a, b| a.kind == b.kind) {
                    monitor.check_cancelled()?;
                    order_by_similarity(
                        run,
                        |member| (member.class, member.state),
                        &profiles[half],
                    )?;
                }
            }
            let first_layer = Layer {
                half: half as u8,
                cut,
                grade,
                loop_count,
                class_count: members.len() as u32,
                images: Vec::new(),
            };
            orbits.push(self.complete_orbit(first_layer, &members));
        }
        Ok(orbits)
    }

    /// Lists the classes in `ranges` that have no peer with a lower index among their images. The
    /// result is indexed by loop count.
    fn list_representatives(
        &self,
        half: usize,
        cut: u8,
        ranges: &[Range<u32>],
        monitor: &Monitor<'_>,
    ) -> Result<Vec<Vec<Member>>, Error> {
        let classes = &self.classes[half];
        let keeps_peers = |action: &&SymmetryAction| {
            action.image_half == half && map_cut(cut, &action.cut_permutation) == cut
        };
        let actions = self.symmetries.actions[half].iter().filter(keeps_peers);
        let automorphisms: Vec<_> = actions.filter_map(|action| action.automorphism).collect();
        let mut members_by_loop_count = Vec::new();
        for range in ranges {
            monitor.check_cancelled()?;
            let mut reader = classes.create_reader();
            for index in range.clone() {
                let class = reader.read_class(index)?;
                let is_representative = automorphisms.iter().all(|&automorphism| {
                    let image = self.symmetries.automorphisms[automorphism].map_state(class.state);
                    self.find_class(half, image) >= index
                });
                if is_representative {
                    let loop_count = usize::from(class.loop_count);
                    if members_by_loop_count.len() <= loop_count {
                        members_by_loop_count.resize(loop_count + 1, Vec::new());
                    }
                    members_by_loop_count[loop_count].push(Member {
                        class: index,
                        state: class.state,
                        kind: (class.pairing, classes.entry_edges[index as usize]),
                    });
                }
            }
        }
        Ok(members_by_loop_count)
    }

    #[inline]
    fn find_class(&self, half: usize, state: State) -> u32 {
        self.classes[half].by_rank[self.rankings[half].rank(state)]
    }

    /// Adds the images of `first_layer`, whose classes are `members`, until no new layer appears.
    fn complete_orbit(&self, first_layer: Layer, members: &[Member]) -> (Vec<Layer>, LayerOrbit) {
        let merged_half = usize::from(first_layer.half);
        let mut class_lists = vec![Vec::from_iter(members.iter().map(|member| member.class))];
        // One state of each class of each list.
        let mut state_lists = vec![Vec::from_iter(members.iter().map(|member| member.state))];
        let mut list_images: HashMap<(usize, usize), usize> = HashMap::default();
        let mut map_list = |list: usize, automorphism: usize| {
            *list_images.entry((list, automorphism)).or_insert_with(|| {
                let edge_map = &self.symmetries.automorphisms[automorphism];
                let states = Vec::from_iter(
                    state_lists[list]
                        .iter()
                        .map(|&state| edge_map.map_state(state)),
                );
                let classes = Vec::from_iter(
                    states
                        .iter()
                        .map(|&state| self.find_class(merged_half, state)),
                );
                class_lists
                    .iter()
                    .position(|other| *other == classes)
                    .unwrap_or_else(|| {
                        class_lists.push(classes);
                        state_lists.push(states);
                        class_lists.len() - 1
                    })
            })
        };

        let mut layers = vec![first_layer];
        let mut list_indices = vec![0];
        let mut next = 0;
        while next < layers.len() {
            for action in &self.symmetries.actions[usize::from(layers[next].half)] {
                let half = action.image_half as u8;
                let list = action
                    .automorphism
                    .map_or(list_indices[next], |automorphism| {
                        map_list(list_indices[next], automorphism)
                    });
                let existing = (0..layers.len())
                    .find(|&index| layers[index].half == half && list_indices[index] == list);
                let image = existing.unwrap_or_else(|| {
                    let cut = map_cut(layers[next].cut, &action.cut_permutation);
                    layers.push(Layer {
                        half,
                        cut,
                        images: Vec::new(),
                        ..layers[next]
                    });
                    list_indices.push(list);
                    layers.len() - 1
                });
                layers[next].images.push(image as u32);
            }
            next += 1;
        }
        let orbit = LayerOrbit {
            layers: 0..layers.len() as u32,
            class_lists,
            list_indices,
        };
        (layers, orbit)
    }
}
