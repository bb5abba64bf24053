//! Flattens a plan's move lists into the array of words that the kernels read.
//!
//! The CPU scatters each move to its class. A GPU thread instead gathers all moves of one class, so the lists are
//! indexed by class here. The array holds the coins of all slots, the numbers 0, 1, 2, ... as a list of consecutive
//! groups, and then these tables for each layer:
//!
//! | Table | Words |
//! |---|---|
//! | Move starts | For each class and one more, the offsets of its short and its long moves from the layer's tables |
//! | Short moves | Sources, four at a time |
//! | Long moves | A source above a byte with [`Step::remaining_coins`] |
//! | Source groups | For the inner moves and for each leg, a list of groups: see [`SourceGroups`] |
//! | Record indices | For each leg and each group of the layer, the index of its record or [`NONE`] |
//! | Records | For each leg and each group that has it: 64 sources, 64 bytes of coins left, and 64 of coins taken |

use std::ops::Range;

use boxbase_formats::index::{Group, TILE_SIDE};

use super::jobs::NONE;
use crate::device::GpuError;
use crate::error::Error;
use crate::plan::{
    InnerMoves, LegMoves, MAX_SHORT_CHAIN_COINS, NO_SOURCE, Parallelism, Plan, Step,
};

/// The words of one record of a leg.
const LEG_RECORD_WORDS: usize = TILE_SIDE + 2 * TILE_SIDE / size_of::<u32>();
/// The bits of a source in a long move, and of a group's index in a list of source groups.
const INDEX_BITS: u32 = 24;
/// The kernels read coins and short moves as vectors of this many words.
const VECTOR_WORDS: usize = 4;

pub struct MoveTables {
    /// The coins, and the list of consecutive groups.
    shared_words: Vec<u32>,
    /// The offset of the list of consecutive groups.
    pub consecutive_groups: u32,
    pub layers: Vec<LayerTables>,
}

/// The tables of one layer. The offsets in its parts count from `offset`.
#[derive(Default)]
pub struct LayerTables {
    pub offset: u32,
    words: Vec<u32>,
    pub inner_groups: SourceGroups,
    pub legs: Vec<LegTables>,
}

/// The groups that hold the sources of one kind of move. A source is `64 * position + class`, where `position` is in
/// this list. An entry is the group's index in its layer, below the position of that layer in `runs`.
#[derive(Default)]
pub struct SourceGroups {
    pub offset: u32,
    /// Each layer, with the positions of its groups.
    pub runs: Vec<(u32, Range<u32>)>,
}

/// The moves of a layer along one leg of a crossing.
pub struct LegTables {
    pub source_groups: SourceGroups,
    pub record_indices: u32,
    pub records: u32,
    /// The group of each record, in ascending order.
    pub record_groups: Vec<u32>,
}

/// The class that a move leads to.
#[derive(Clone, Copy)]
pub struct SourceClass {
    pub layer: u32,
    pub class: u32,
}

impl MoveTables {
    pub fn new(plan: &Plan) -> Result<Self, Error> {
        let layout = plan.layout();
        let coins = plan.get_layer_coins(0).as_chunks().0;
        let mut shared_words: Vec<u32> = coins.iter().copied().map(u32::from_le_bytes).collect();
        let consecutive_groups = shared_words.len() as u32;
        shared_words.extend(0..plan.summary.max_group_count.next_multiple_of(VECTOR_WORDS) as u32);

        let indices = (0..layout.layers().len() as u32).collect();
        let mut layers = Parallelism::for_states(coins.len())
            .try_map(indices, |layer| LayerTables::new(plan, layer))?;
        let mut word_count = shared_words.len();
        for layer in &mut layers {
            layer.offset = u32::try_from(word_count).map_err(|_| GpuError::OutOfMemory)?;
            word_count += layer.words.len();
        }
        Ok(Self {
            shared_words,
            consecutive_groups,
            layers,
        })
    }

    /// Lists the consecutive parts of the array.
    pub fn list_parts(&self) -> Vec<&[u32]> {
        let layers = self.layers.iter().map(|layer| layer.words.as_slice());
        [self.shared_words.as_slice()]
            .into_iter()
            .chain(layers)
            .collect()
    }
}

impl SourceGroups {
    pub fn count(&self) -> u32 {
        self.runs.last().map_or(0, |(_, positions)| positions.end)
    }
}

impl LegTables {
    /// Returns the indices of the records of `groups`.
    pub fn find_records(&self, groups: &Range<u32>) -> Range<u32> {
        let find_start = |start| self.record_groups.partition_point(|&group| group < start) as u32;
        find_start(groups.start)..find_start(groups.end)
    }
}

impl LayerTables {
    fn new(plan: &Plan, layer: u32) -> Result<Self, Error> {
        let moves = plan.moves[layer as usize].load()?;
        let mut tables = Self::default();
        tables
            .words
            .reserve(moves.bytes() as usize / size_of::<u32>());
        let class_count = plan.layout().get_layer(layer).class_count as usize;
        if !moves.inner.groups.is_empty() {
            tables.add_inner_moves(&moves.inner, class_count);
        }
        tables.inner_groups = tables.add_source_groups(&moves.inner.groups)?;
        for leg in &moves.legs {
            let leg = tables.add_leg(plan, layer, leg)?;
            tables.legs.push(leg);
        }
        tables.align_to_vector();
        Ok(tables)
    }

    fn align_to_vector(&mut self) {
        self.words
            .resize(self.words.len().next_multiple_of(VECTOR_WORDS), 0);
    }

    fn add_inner_moves(&mut self, moves: &InnerMoves, class_count: usize) {
        let groups = 0..class_count.div_ceil(TILE_SIDE);
        self.words.resize(2 * (class_count + 1), 0);
        self.align_to_vector();
        let short_moves = groups
            .clone()
            .flat_map(|group| moves.short.get_group(group));
        self.add_moves_by_class(
            0,
            class_count,
            short_moves.map(|short| (short.class, short.sources)),
        );
        let long_moves = groups.flat_map(|group| moves.long.get_group(group));
        let encode = |step: &Step| {
            (
                step.class,
                [step.source << 8 | u32::from(step.remaining_coins)],
            )
        };
        self.add_moves_by_class(1, class_count, long_moves.map(encode));
    }

    /// Appends `moves`, which are in order of class, and sets word `column` of each class's move starts.
    fn add_moves_by_class<const N: usize>(
        &mut self,
        column: usize,
        class_count: usize,
        moves: impl Iterator<Item = (u32, [u32; N])>,
    ) {
        let mut moves = moves.peekable();
        for class in 0..=class_count {
            self.words[2 * class + column] = self.words.len() as u32;
            while let Some((_, words)) = moves.next_if(|&(owner, _)| owner as usize == class) {
                self.words.extend(words);
            }
        }
    }

    fn add_source_groups(&mut self, groups: &[Group]) -> Result<SourceGroups, GpuError> {
        let offset = self.words.len() as u32;
        let mut runs = Vec::new();
        for (position, run) in (0u32..).zip(groups.chunk_by(|a, b| a.layer == b.layer)) {
            let start = self.words.len() as u32 - offset;
            runs.push((run[0].layer, start..start + run.len() as u32));
            self.words
                .extend(run.iter().map(|group| position << INDEX_BITS | group.index));
        }
        if groups.len() * TILE_SIDE > 1 << INDEX_BITS || runs.len() > 1 << (u32::BITS - INDEX_BITS)
        {
            return Err(GpuError::Unavailable(format!(
                "the moves of a layer lead to {} groups in {} layers, which its tables cannot index",
                groups.len(),
                runs.len()
            )));
        }
        Ok(SourceGroups { offset, runs })
    }

    fn add_leg(&mut self, plan: &Plan, layer: u32, leg: &LegMoves) -> Result<LegTables, GpuError> {
        let source_groups = self.add_source_groups(&leg.groups)?;
        let group_count = plan.layout().get_layer(layer).group_count();
        let record_indices = self.words.len();
        let mut record_groups = Vec::new();
        if !leg.groups.is_empty() {
            self.words.resize(record_indices + group_count, NONE);
            visit_steps(leg, |class, _| {
                self.words[record_indices + class / TILE_SIDE] = 0
            });
            for (group, index) in (0..).zip(&mut self.words[record_indices..]) {
                if *index != NONE {
                    *index = record_groups.len() as u32;
                    record_groups.push(group);
                }
            }
        }
        self.align_to_vector();
        let records = self.words.len();
        let mut empty_record = [0; LEG_RECORD_WORDS];
        empty_record[..TILE_SIDE].fill(NONE);
        for _ in &record_groups {
            self.words.extend(empty_record);
        }

        let coins = plan.get_layer_coins(layer);
        let source_coins =
            Vec::from_iter(leg.groups.iter().map(|&group| plan.get_group_coins(group)));
        visit_steps(leg, |class, source| {
            let index = self.words[record_indices + class / TILE_SIDE] as usize;
            let record = &mut self.words[records + index * LEG_RECORD_WORDS..][..LEG_RECORD_WORDS];
            let (sources, coin_words) = record.split_at_mut(TILE_SIDE);
            let (left, taken) =
                bytemuck::cast_slice_mut::<u32, u8>(coin_words).split_at_mut(TILE_SIDE);
            let lane = class % TILE_SIDE;
            sources[lane] = source;
            left[lane] = source_coins[source as usize / TILE_SIDE][source as usize % TILE_SIDE];
            taken[lane] = (coins[class] - left[lane]).min(MAX_SHORT_CHAIN_COINS + 1);
        });
        Ok(LegTables {
            source_groups,
            record_indices: record_indices as u32,
            records: records as u32,
            record_groups,
        })
    }

    /// Lists where the moves of `class` inside its half lead. A long move also has its [`Step::remaining_coins`].
    pub fn list_inner_moves(&self, class: u32) -> Vec<(SourceClass, Option<u8>)> {
        if self.inner_groups.runs.is_empty() {
            return Vec::new();
        }
        let starts = &self.words[2 * class as usize..];
        let get_moves =
            |column: usize| &self.words[starts[column] as usize..starts[column + 2] as usize];
        let resolve = |source| self.resolve_source(&self.inner_groups, source);
        let short_moves = get_moves(0).iter().map(|&source| (resolve(source), None));
        let long_moves = get_moves(1)
            .iter()
            .map(|&word| (resolve(word >> 8), Some(word as u8)));
        short_moves.chain(long_moves).collect()
    }

    /// Returns where the leg with index `leg` leads from `class`, if the class has that leg.
    pub fn follow_leg(&self, leg: usize, class: u32) -> Option<SourceClass> {
        let leg = &self.legs[leg];
        let index = leg
            .record_groups
            .binary_search(&(class / TILE_SIDE as u32))
            .ok()?;
        let record = leg.records as usize + index * LEG_RECORD_WORDS;
        let source = self.words[record + class as usize % TILE_SIDE];
        (source != NONE).then(|| self.resolve_source(&leg.source_groups, source))
    }

    fn resolve_source(&self, groups: &SourceGroups, source: u32) -> SourceClass {
        let side = TILE_SIDE as u32;
        let entry = self.words[(groups.offset + source / side) as usize];
        SourceClass {
            layer: groups.runs[(entry >> INDEX_BITS) as usize].0,
            class: entry % (1 << INDEX_BITS) * side + source % side,
        }
    }
}

/// Calls `visit` with each class that has `leg`, and its source. A plan lists these for lanes, for rows, or for both.
fn visit_steps(leg: &LegMoves, mut visit: impl FnMut(usize, u32)) {
    for (index, &group) in leg.targets.iter().enumerate() {
        for (class, &source) in (group as usize * TILE_SIDE..).zip(leg.get_sources(index)) {
            if source != NO_SOURCE {
                visit(class, source);
            }
        }
    }
    if leg.targets.is_empty() {
        for step in (0..leg.groups.len()).flat_map(|group| leg.steps.get_group(group)) {
            visit(step.class as usize, step.source);
        }
    }
}
