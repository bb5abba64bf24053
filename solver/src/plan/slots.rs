//! Assigns each class its slot in the layout, and derives the slot of each state from that.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use boxbase_formats::index::{Layout, Ranking};

use super::classes::Classes;
use super::layers::LayerOrbit;
use super::parallelism::Parallelism;
use super::symmetries::ClassSymmetries;
use crate::error::Error;
use crate::progress::Monitor;

/// The slot of each state, indexed by half and then by rank.
pub type Slots = [Vec<u32>; 2];

/// Returns the slot of each class in each half. A class that is in several layers gets the first of
/// its slots. `classes` has an item for each merged half.
pub fn assign_class_slots(
    layout: &Layout,
    orbits: &[LayerOrbit],
    classes: &[Classes],
    parallelism: Parallelism,
) -> [Vec<u32>; 2] {
    let mut class_slots =
        [0, classes.len() - 1].map(|merged_half| vec![0; classes[merged_half].len()]);
    let shared_slots = class_slots
        .each_mut()
        .map(|slots| &*AtomicU32::from_mut_slice(slots));
    // Different orbits have no class in common.
    parallelism.map(orbits.iter().collect(), |orbit| {
        for layer in orbit.layers.clone().rev() {
            let slots = shared_slots[usize::from(layout.get_layer(layer).half)];
            for (slot, &class) in (layout.get_first_slot(layer)..).zip(orbit.get_classes(layer)) {
                slots[class as usize].store(slot as u32, Relaxed);
            }
        }
    });
    class_slots
}

/// Converts `classes_by_rank`, the class of each state of each merged half, to the slot of each
/// state of both halves.
pub fn assign_state_slots(
    mut classes_by_rank: Slots,
    class_slots: &[Vec<u32>; 2],
    rankings: &[Ranking; 2],
    symmetries: &ClassSymmetries<'_>,
    monitor: &Monitor<'_>,
) -> Result<Slots, Error> {
    if let Some(isomorphism) = &symmetries.isomorphism {
        let [first_classes, second_classes] = &mut classes_by_rank;
        *second_classes = vec![0; first_classes.len()];
        Parallelism::for_states(first_classes.len()).try_fill_chunks(
            second_classes,
            |first_rank, chunk| {
                let mut index = 0;
                rankings[1].visit_states(first_rank..first_rank + chunk.len(), |state| {
                    chunk[index] =
                        rankings[0].rank(isomorphism.to_first_half.map_state(state)) as u32;
                    index += 1;
                });
                for entry in chunk {
                    *entry = first_classes[*entry as usize];
                }
                monitor.check_cancelled()
            },
        )?;
    }
    for (entries, slots) in classes_by_rank.iter_mut().zip(class_slots) {
        Parallelism::for_states(entries.len()).try_fill_chunks(entries, |_, chunk| {
            for entry in chunk {
                *entry = slots[*entry as usize];
            }
            monitor.check_cancelled()
        })?;
    }
    Ok(classes_by_rank)
}
