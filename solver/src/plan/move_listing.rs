//! Lists the moves of a layer from the successors of its classes, and derives the moves of its
//! symmetric images.

use std::array;

use boxbase_formats::index::{Group, Layout, TILE_SIDE};

use super::classes::{Class, Classes};
use super::crossings::{CrossingSet, Leg};
use super::layers::LayerOrbit;
use super::moves::{
    ByGroup, InnerMoves, LayerMoves, LegMoves, MAX_SHORT_CHAIN_COINS, NO_SOURCE, ShortMoves, Step,
    count_declined_coins,
};
use super::parallelism::Parallelism;
use super::symmetries::ClassSymmetries;
use crate::error::Error;
use crate::progress::Monitor;

/// The inputs for listing moves.
pub struct MoveLister<'a, 'm> {
    pub layout: &'a Layout,
    pub symmetries: &'a ClassSymmetries<'a>,
    /// The classes of each merged half.
    pub classes: &'a [Classes],
    /// The slot of each class of each half.
    pub class_slots: &'a [Vec<u32>; 2],
    /// The crossings for each bit mask of cut edges.
    pub crossing_sets: &'a [CrossingSet],
    pub monitor: &'a Monitor<'m>,
}

/// A class of the layer whose moves are being listed.
struct Member {
    class: Class,
    coin_count: u8,
}

impl MoveLister<'_, '_> {
    /// Returns the moves of each layer of `orbit`.
    pub fn list_orbit_moves(&self, orbit: &LayerOrbit) -> Result<Vec<LayerMoves>, Error> {
        let first_layer = orbit.layers.start;
        let mut moves = vec![self.list_layer_moves(first_layer, orbit.get_classes(first_layer))?];
        // The layers of an orbit are numbered in the order in which this loop first meets them.
        for (index, layer) in orbit.layers.clone().enumerate() {
            for (symmetry, &image) in self.layout.get_layer(layer).images.iter().enumerate() {
                if (image - first_layer) as usize == moves.len() {
                    moves.push(self.map_moves(&moves[index], layer, symmetry));
                }
            }
        }
        Ok(moves)
    }

    fn get_legs(&self, layer: u32) -> &[Leg] {
        let layer = self.layout.get_layer(layer);
        &self.crossing_sets[usize::from(layer.cut)].legs[usize::from(layer.half)]
    }

    /// Returns the moves of the image of `layer` under `symmetry`, given the `moves` of `layer`.
    fn map_moves(&self, moves: &LayerMoves, layer: u32, symmetry: usize) -> LayerMoves {
        let half = usize::from(self.layout.get_layer(layer).half);
        let cut_permutation = &self.symmetries.actions[half][symmetry].cut_permutation;
        let mut legs = Vec::from_iter(self.get_legs(layer).iter().zip(&moves.legs));
        legs.sort_by_cached_key(|(leg, _)| leg.map_edges(cut_permutation));
        let mut image = LayerMoves {
            inner: moves.inner.clone(),
            legs: legs
                .into_iter()
                .map(|(_, leg_moves)| leg_moves.clone())
                .collect(),
        };
        let leg_groups = image.legs.iter_mut().flat_map(|leg| &mut leg.groups);
        for group in image.inner.groups.iter_mut().chain(leg_groups) {
            group.layer = self.layout.get_layer(group.layer).images[symmetry];
        }
        image
    }

    /// Lists the moves of `layer`, which is in a merged half and has the classes `class_indices`.
    fn list_layer_moves(&self, layer: u32, class_indices: &[u32]) -> Result<LayerMoves, Error> {
        self.monitor.check_cancelled()?;
        let classes = &self.classes[usize::from(self.layout.get_layer(layer).half)];
        let mut reader = classes.create_reader();
        let mut members = Vec::with_capacity(class_indices.len());
        for &index in class_indices {
            members.push(Member {
                class: reader.read_class(index)?,
                coin_count: classes.coin_counts[index as usize],
            });
        }
        drop(reader);
        // A thread that waits for a subtask may start another layer, which a memory cap does not allow.
        let parallelism = Parallelism::for_states(if classes.records.is_in_file() {
            0
        } else {
            members.len()
        });
        let (inner, legs) = parallelism.join(
            || self.list_inner_moves(layer, &members),
            || self.list_leg_moves(layer, &members),
        );
        Ok(LayerMoves {
            inner: inner?,
            legs: legs?,
        })
    }

    fn list_inner_moves(&self, layer: u32, members: &[Member]) -> Result<InnerMoves, Error> {
        let layer = self.layout.get_layer(layer);
        let classes = &self.classes[usize::from(layer.half)];
        let slots = &self.class_slots[usize::from(layer.half)][..];
        let mut short = ByGroup::default();
        let mut long = ByGroup::default();
        let count_short =
            |member: &Member| usize::from(member.class.child_count - member.class.long_child_count);
        short.items.reserve_exact(
            members
                .iter()
                .map(|member| count_short(member).div_ceil(4))
                .sum(),
        );
        long.items.reserve_exact(
            members
                .iter()
                .map(|member| usize::from(member.class.long_child_count))
                .sum(),
        );

        // The sources are class indices at first, so that the lookups of slots form one loop.
        let mut reader = classes.create_reader();
        for (first_index, group) in (0..).step_by(TILE_SIDE).zip(members.chunks(TILE_SIDE)) {
            self.monitor.check_periodically(first_index as usize)?;
            for (index, member) in (first_index..).zip(group) {
                let [children, _] = reader.read_successors(&member.class)?;
                let (long_children, short_children) =
                    children.split_at(member.class.long_child_count.into());
                for &child in long_children {
                    let child = u32::from_le_bytes(child);
                    let declined =
                        count_declined_coins(classes.grades[child as usize] == layer.grade);
                    long.items
                        .push(create_step(classes, index, member, child, declined));
                }
                for chunk in short_children.chunks(4) {
                    let sources = array::from_fn(|position| {
                        u32::from_le_bytes(chunk[position.min(chunk.len() - 1)])
                    });
                    short.items.push(ShortMoves {
                        class: index,
                        sources,
                    });
                }
            }
            short.offsets.push(short.items.len());
            long.offsets.push(long.items.len());
        }
        let groups = convert_sources(self.layout, slots, &mut short.items, &mut long.items);
        Ok(InnerMoves {
            groups,
            short: short.into(),
            long: long.into(),
        })
    }

    fn list_leg_moves(&self, layer: u32, members: &[Member]) -> Result<Vec<LegMoves>, Error> {
        let half = usize::from(self.layout.get_layer(layer).half);
        let classes = &self.classes[half];
        let legs = self.get_legs(layer);
        let mut steps_by_leg = vec![Vec::new(); legs.len()];
        let mut reader = classes.create_reader();
        for (first_index, group) in (0..).step_by(TILE_SIDE).zip(members.chunks(TILE_SIDE)) {
            self.monitor.check_periodically(first_index as usize)?;
            // Neighbors usually have the same pairing, so this loop order has predictable branches.
            for (leg, steps) in legs.iter().zip(&mut steps_by_leg) {
                for (index, member) in (first_index..).zip(group) {
                    if member.class.pairing.restrict_to(leg.cut_edges) == leg.pairing
                        && let Some(source) =
                            reader.remove_cut_edges(member.class, leg.cut_edges)?
                    {
                        steps.push(create_step(classes, index, member, source, 0));
                    }
                }
            }
        }
        drop(reader);

        // Half 1 is in the lanes of a crossing and half 0 in its rows, unless a block is transposed.
        let has_both_roles = self.symmetries.isomorphism.is_some();
        let build_leg = |mut steps: Vec<Step>| {
            let groups = convert_sources(self.layout, &self.class_slots[half], &mut [], &mut steps);
            let mut leg = LegMoves {
                groups,
                ..LegMoves::default()
            };
            if half == 0 {
                leg.steps = group_by_source(&steps, leg.groups.len()).into();
            }
            if half == 1 || has_both_roles {
                set_lane_sources(&mut leg, &steps);
            }
            leg
        };
        Ok(steps_by_leg.into_iter().map(build_leg).collect())
    }
}

/// Creates the step from `member`, at `index` in its layer, to the class `source`.
#[inline(always)]
fn create_step(
    classes: &Classes,
    index: u32,
    member: &Member,
    source: u32,
    declined_coins: u8,
) -> Step {
    let remaining_coins = classes.coin_counts[source as usize];
    Step {
        class: index,
        source,
        remaining_coins: remaining_coins + declined_coins,
        taken_coins: (member.coin_count - remaining_coins).min(MAX_SHORT_CHAIN_COINS + 1),
    }
}

/// Lists the groups that contain the sources of `short_moves` and `steps`, and converts each source
/// from a class index to an index through those groups. `slots` gives the slot of each class.
fn convert_sources(
    layout: &Layout,
    slots: &[u32],
    short_moves: &mut [ShortMoves],
    steps: &mut [Step],
) -> Vec<Group> {
    const UNUSED: u32 = u32::MAX;
    let mut min_slot = u32::MAX;
    let mut max_slot = 0;
    visit_sources(short_moves, steps, |source| {
        *source = slots[*source as usize];
        min_slot = min_slot.min(*source);
        max_slot = max_slot.max(*source);
    });
    if min_slot > max_slot {
        return Vec::new();
    }

    // The converted source of the first slot of each group from `first_group` on.
    let first_group = min_slot as usize / TILE_SIDE;
    let mut group_starts = vec![UNUSED; max_slot as usize / TILE_SIDE + 1 - first_group];
    visit_sources(short_moves, steps, |slot| {
        group_starts[*slot as usize / TILE_SIDE - first_group] = 0
    });
    let mut groups = Vec::new();
    for (group, start) in (first_group..).zip(&mut group_starts) {
        if *start != UNUSED {
            *start = (groups.len() * TILE_SIDE) as u32;
            groups.extend(layout.find_group(group * TILE_SIDE));
        }
    }
    visit_sources(short_moves, steps, |slot| {
        *slot = group_starts[*slot as usize / TILE_SIDE - first_group] + *slot % TILE_SIDE as u32;
    });
    groups
}

#[inline(always)]
fn visit_sources(
    short_moves: &mut [ShortMoves],
    steps: &mut [Step],
    mut visit: impl FnMut(&mut u32),
) {
    for moves in short_moves {
        for source in &mut moves.sources {
            visit(source);
        }
    }
    for step in steps {
        visit(&mut step.source);
    }
}

/// Sorts `steps` by the group of their source, with a stable counting sort.
fn group_by_source(steps: &[Step], group_count: usize) -> ByGroup<Step> {
    let mut offsets = vec![0; group_count + 1];
    for step in steps {
        offsets[step.source as usize / TILE_SIDE] += 1;
    }
    for group in 1..=group_count {
        offsets[group] += offsets[group - 1];
    }
    let mut items = vec![Step::default(); steps.len()];
    for step in steps.iter().rev() {
        let offset = &mut offsets[step.source as usize / TILE_SIDE];
        *offset -= 1;
        items[*offset] = *step;
    }
    ByGroup { items, offsets }
}

/// Fills in the targets and sources of `leg` from `steps`, which are in ascending order of class.
fn set_lane_sources(leg: &mut LegMoves, steps: &[Step]) {
    let mut sources = Vec::new();
    for group_steps in
        steps.chunk_by(|a, b| a.class as usize / TILE_SIDE == b.class as usize / TILE_SIDE)
    {
        let mut group_sources = [NO_SOURCE; TILE_SIDE];
        for step in group_steps {
            group_sources[step.class as usize % TILE_SIDE] = step.source;
        }
        leg.targets.push(group_steps[0].class / TILE_SIDE as u32);
        sources.extend(group_sources);
    }
    sources.shrink_to_fit();
    leg.sources = sources.into();
}
