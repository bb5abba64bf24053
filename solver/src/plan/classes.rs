//! Stores the classes of a half with their successors, while a plan is being made.

use std::collections::BTreeSet;
use std::ops::Range;

use boxbase_formats::index::State;

use super::cohorts::CohortKey;
use super::pairing::Pairing;
use super::records::{RecordArray, RecordReader};
use crate::error::Error;

/// The size in bytes of an encoded [`Class`].
pub const CLASS_BYTES: usize = 24;

/// A set of equivalent states.
///
/// Its *successors* are its children, followed by its *losses*. The children are the classes that
/// its inner moves lead to, in ascending order. A loss is the class that remains when the chain
/// through a cut edge is removed, and there is one for each edge of `cut`, in order.
#[derive(Clone, Copy)]
pub struct Class {
    /// The state of the class with the lowest rank.
    pub state: State,
    /// The index of the first successor in [`Classes::successors`].
    pub first_successor: usize,
    pub pairing: Pairing,
    /// The bit mask of the cut edges that are present.
    pub cut: u8,
    /// The number of isolated loops.
    pub loop_count: u8,
    pub child_count: u8,
    /// The number of children that follow from opening a long chain or a loop. They come first.
    pub long_child_count: u8,
}

impl Class {
    #[inline(always)]
    pub fn to_record(self) -> [u8; CLASS_BYTES] {
        let mut record = [0; CLASS_BYTES];
        record[..8].copy_from_slice(&self.state.to_le_bytes());
        record[8..16].copy_from_slice(&(self.first_successor as u64).to_le_bytes());
        record[16..20].copy_from_slice(&self.pairing.0.to_le_bytes());
        record[20..].copy_from_slice(&[
            self.cut,
            self.loop_count,
            self.child_count,
            self.long_child_count,
        ]);
        record
    }

    #[inline(always)]
    fn from_record(record: &[u8; CLASS_BYTES]) -> Self {
        let [.., cut, loop_count, child_count, long_child_count] = *record;
        Self {
            state: u64::from_le_bytes(record.as_chunks().0[0]),
            first_successor: u64::from_le_bytes(record.as_chunks().0[1]) as usize,
            pairing: Pairing(u32::from_le_bytes(record.as_chunks().0[4])),
            cut,
            loop_count,
            child_count,
            long_child_count,
        }
    }
}

/// The classes of a half. They are numbered in the order of their cohorts and then by rank, so each
/// comes after its successors. The record arrays may be in files, and the rest is in memory.
pub struct Classes {
    /// The encoded [`Class`] of each class.
    pub records: RecordArray<CLASS_BYTES>,
    /// The concatenated successors of all classes, as little-endian class indices.
    pub successors: RecordArray<4>,
    /// The class of each state, indexed by rank.
    pub by_rank: Vec<u32>,
    /// The coin count of each class.
    pub coin_counts: Vec<u8>,
    /// The grade of each class.
    pub grades: Vec<i8>,
    /// For each class, the bit mask of the cut edges whose removal as a pair can lead to it.
    pub entry_edges: Vec<u8>,
    /// The classes of each cohort, in ascending order.
    pub cohorts: Vec<(CohortKey, Range<u32>)>,
    /// A partition of the classes into ranges that contain none of their own successors.
    pub batches: Vec<Range<u32>>,
    /// The combinations of cut and pairing that occur.
    pub pairings: BTreeSet<(u8, Pairing)>,
}

impl Classes {
    pub fn len(&self) -> usize {
        self.records.len()
    }

    /// Creates a reader for one task, which should touch only a small part of the classes.
    pub fn create_reader(&self) -> ClassReader<'_> {
        ClassReader {
            records: self.records.view().create_reader(),
            successors: self.successors.view().create_reader(),
        }
    }
}

/// Reads classes and their successors. Every method fails if a file is damaged.
pub struct ClassReader<'a> {
    records: RecordReader<'a, CLASS_BYTES>,
    successors: RecordReader<'a, 4>,
}

impl ClassReader<'_> {
    #[inline(always)]
    pub fn read_class(&mut self, index: u32) -> Result<Class, Error> {
        self.records
            .read_record(index as usize)
            .map(Class::from_record)
    }

    /// Reads the children and the losses of `class`, as little-endian class indices.
    #[inline(always)]
    pub fn read_successors(&mut self, class: &Class) -> Result<[&[[u8; 4]]; 2], Error> {
        let child_count = usize::from(class.child_count);
        let count = child_count + class.cut.count_ones() as usize;
        let successors = self.successors.read_range(class.first_successor, count)?;
        Ok(successors.split_at(child_count).into())
    }

    /// Returns the class that remains of `class` when the chains through `cut_edges` are removed.
    /// `cut_edges` is a nonempty subset of its cut. Returns `None` if that also removes other cut
    /// edges, as opening a loop that hangs on a three-way joint may.
    #[inline(always)]
    pub fn remove_cut_edges(
        &mut self,
        mut class: Class,
        cut_edges: u8,
    ) -> Result<Option<u32>, Error> {
        let expected_cut = class.cut & !cut_edges;
        loop {
            let edge = (class.cut & cut_edges).trailing_zeros() as usize;
            let loss_index = (class.cut & ((1 << edge) - 1)).count_ones() as usize;
            let successor_index =
                class.first_successor + usize::from(class.child_count) + loss_index;
            let loss = u32::from_le_bytes(*self.successors.read_record(successor_index)?);
            let remaining_cut = class.cut & !class.pairing.get_chain_edges(edge);
            if remaining_cut & cut_edges == 0 {
                return Ok((remaining_cut == expected_cut).then_some(loss));
            }
            class = self.read_class(loss)?;
        }
    }
}
