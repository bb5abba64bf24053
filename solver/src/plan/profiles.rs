//! Computes a *profile* of each class, which predicts how similar the values of two classes are.
//!
//! The true values are not known while planning. So each class is solved against 64 simple
//! surrogates for the other half. Only the size of a table depends on the results.

use std::array;

use boxbase_formats::index::{Half, iter_set_bits};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i8x64, u8x64};

use super::classes::{ClassReader, Classes};
use super::moves::{MAX_SHORT_CHAIN_COINS, count_declined_coins};
use super::parallelism::Parallelism;
use super::records::{RecordArray, RecordReader};
use super::store::PlanStore;
use crate::error::Error;
use crate::progress::Monitor;

pub const SURROGATE_COUNT: usize = 64;
/// The maximum number of cut edges that may lead to a joint of a surrogate.
const MAX_JOINT_EDGES: usize = 5;
/// The value of the empty half, for each chain length of a surrogate. It stands for the coins that
/// the first player without a move must give away.
const TERMINAL_VALUES: [i8; 4] = [0, -1, -2, -3];

/// The value of a class against each surrogate, as signed bytes.
pub type Profile = [u8; SURROGATE_COUNT];
/// The profile of each class of a half.
pub type Profiles = RecordArray<SURROGATE_COUNT>;

/// Simple replacements for the other half, one in each vector lane.
///
/// In a surrogate, each cut edge leads to a joint or into a chain to the ground, and the only moves
/// turn a joint into a chain. The low `joint_edge_count` bits of its index say which edges lead to
/// joints, and the remaining bits give the length of the chains.
struct SurrogateHalves {
    joint_edge_count: usize,
    /// The value of the empty half against each surrogate.
    terminal_values: [i8; SURROGATE_COUNT],
    /// The coins in the chain that each cut edge leads into, in each surrogate.
    chain_coins: [[i8; SURROGATE_COUNT]; Half::MAX_CUT],
}

impl SurrogateHalves {
    fn new(cut_size: usize) -> Self {
        let joint_edge_count = MAX_JOINT_EDGES.min(cut_size);
        let length_step = if joint_edge_count == MAX_JOINT_EDGES {
            2
        } else {
            1
        };
        let get_length = |surrogate: usize| {
            (surrogate >> joint_edge_count) % TERMINAL_VALUES.len() * length_step
        };
        let count_chain_coins = |edge: usize, surrogate: usize| {
            let leads_to_joint = edge < joint_edge_count && surrogate >> edge & 1 == 1;
            if leads_to_joint {
                0
            } else {
                get_length(surrogate) as i8 + 1
            }
        };
        Self {
            joint_edge_count,
            terminal_values: array::from_fn(|surrogate| TERMINAL_VALUES[get_length(surrogate)]),
            chain_coins: array::from_fn(|edge| {
                array::from_fn(|surrogate| count_chain_coins(edge, surrogate))
            }),
        }
    }

    /// Computes the profile of the class `index`. `profiles` must have those of its successors.
    #[inline(always)]
    fn compute_profile<S: Simd>(
        &self,
        simd: S,
        classes: &Classes,
        class_reader: &mut ClassReader<'_>,
        profiles: &mut RecordReader<'_, SURROGATE_COUNT>,
        index: usize,
    ) -> Result<Profile, Error> {
        let class = class_reader.read_class(index as u32)?;
        let [children, losses] = class_reader.read_successors(&class)?;
        let count_taken =
            |successor: usize| (classes.coin_counts[index] - classes.coin_counts[successor]) as i8;
        let mut best = if class.state == 0 {
            i8x64::load_array(simd, self.terminal_values)
        } else {
            i8x64::splat(simd, i8::MIN)
        };
        for &child in children {
            let child = u32::from_le_bytes(child) as usize;
            let taken = i8x64::splat(simd, count_taken(child));
            let is_loop = classes.grades[child] == classes.grades[index];
            best = best.max(evaluate_move(taken, is_loop, profiles.read_record(child)?));
        }
        for (edge, &loss) in iter_set_bits(class.cut.into()).zip(losses) {
            let loss = u32::from_le_bytes(loss) as usize;
            let mut taken = i8x64::load_array(simd, self.chain_coins[edge]) + count_taken(loss);
            if let Some(partner) = class.pairing.get_partner(edge) {
                taken += i8x64::load_array(simd, self.chain_coins[partner]);
            }
            best = best.max(evaluate_move(taken, false, profiles.read_record(loss)?));
        }

        // Add the surrogates' own moves. Round `k` finalizes the surrogates with `k` usable joints.
        let joint_edges = u64::from(class.cut) % (1 << self.joint_edge_count);
        let surrogates = u8x64::load_array(simd, array::from_fn(|surrogate| surrogate as u8));
        let best_in_half = best;
        for _ in iter_set_bits(joint_edges) {
            let previous = best;
            best = best_in_half;
            for edge in iter_set_bits(joint_edges) {
                let child_values = previous.swizzle_dyn(surrogates ^ (1 << edge));
                best = (surrogates & (1 << edge))
                    .simd_eq(0)
                    .select(best, best.max(-child_values));
            }
        }
        Ok(best.to_bytes().to_array())
    }
}

/// Returns the value of opening a chain or loop of `taken` coins, which leads to `successor`.
#[inline(always)]
fn evaluate_move<S: Simd>(taken: i8x64<S>, is_loop: bool, successor: &Profile) -> i8x64<S> {
    let successor = i8x64::from_bytes(u8x64::load_array_ref(taken.simd, successor));
    let if_long = (-successor).min(successor + 2 * count_declined_coins(is_loop) as i8);
    taken
        .simd_gt(MAX_SHORT_CHAIN_COINS as i8)
        .select(if_long, -successor)
        - taken
}

/// Computes the profiles of `classes`, which are those of `half`.
pub fn compute_profiles(
    half: &Half,
    classes: &Classes,
    store: &dyn PlanStore,
    monitor: &Monitor<'_>,
) -> Result<Profiles, Error> {
    let surrogates = SurrogateHalves::new(half.cut_edges().count_ones() as usize);
    let mut profiles = Profiles::new(store.create_class_file()?, classes.len())?;
    for batch in &classes.batches {
        profiles.append_with(batch.len(), |earlier_profiles, output| {
            Parallelism::for_states(batch.len()).try_fill_chunks(output, |offset, chunk| {
                monitor.check_cancelled()?;
                let mut class_reader = classes.create_reader();
                let mut profile_reader = earlier_profiles.create_reader();
                dispatch!(Level::new(), simd => {
                    for (index, profile) in (batch.start as usize + offset..).zip(chunk) {
                        *profile = surrogates.compute_profile(simd, classes, &mut class_reader, &mut profile_reader, index)?;
                    }
                    Ok(())
                })
            })
        })?;
    }
    Ok(profiles)
}
