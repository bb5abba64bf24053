//! Turns the tiles that are read back from the GPU into records for the sink and into retained blocks.

use std::mem;
use std::ops::Range;

use boxbase_formats::table::Tile;
use rayon::prelude::*;

use crate::backend::packed::{PackedBlock, PackedStrip, estimate_bytes_per_cell};
use crate::backend::{
    BackendOptions, FinishedStrips, RetainedBlocks, Retention, StripEncoder, StripSink,
    SweepRequest,
};
use crate::error::Error;
use crate::spans;

/// Consecutive strips of one block that a submission finishes.
pub struct ComputedStrips {
    pub block: usize,
    pub strips: Range<usize>,
    /// The offset of their tiles in the readback buffer, if the host needs them.
    pub readback_offset: Option<usize>,
}

pub struct HostOutput<'a, 's> {
    options: &'a BackendOptions,
    request: SweepRequest<'a>,
    sink: &'a mut StripSink<'s>,
    /// Encoded strips, which go to the sink while the next ones are encoded.
    undelivered: Vec<FinishedStrips>,
    retained: RetainedBlocks,
    max_retained_bytes: u64,
}

impl<'a, 's> HostOutput<'a, 's> {
    /// `available_bytes` is the host memory that retained blocks may take.
    pub fn new(
        options: &'a BackendOptions,
        request: SweepRequest<'a>,
        sink: &'a mut StripSink<'s>,
        available_bytes: u64,
    ) -> Self {
        let (lowest_grade, max_retained_bytes) = match request.retention {
            Retention::None => (usize::MAX, 0),
            Retention::Everything => (0, available_bytes),
            Retention::TopGrades { max_bytes } => {
                let max_bytes = max_bytes.min(available_bytes);
                (find_lowest_fitting_grade(options, max_bytes), max_bytes)
            }
        };
        let retained = RetainedBlocks {
            blocks: Vec::from_fn(options.plan.layout().blocks().len(), |_| None),
            lowest_grade,
            bytes: 0,
        };
        Self {
            options,
            request,
            sink,
            undelivered: Vec::new(),
            retained,
            max_retained_bytes,
        }
    }

    /// Whether the tiles of `grade` have to be read back.
    pub fn needs_tiles(&self, grade: usize) -> bool {
        self.request.is_saved(grade) || self.needs_packed_strips(grade)
    }

    fn needs_packed_strips(&self, grade: usize) -> bool {
        self.request.observer.is_some() || grade >= self.retained.lowest_grade
    }

    /// Takes the strips of one submission, in order.
    pub fn add_strips(
        &mut self,
        computed: &[ComputedStrips],
        readback: &[u8],
    ) -> Result<(), Error> {
        let options = self.options;
        let layout = options.plan.layout();
        let mut downloads = Vec::new();
        for ComputedStrips {
            block: index,
            strips,
            readback_offset,
        } in computed
        {
            let Some(offset) = *readback_offset else {
                continue;
            };
            let block = &layout.blocks()[*index];
            if block.grade >= self.retained.lowest_grade {
                self.retained.blocks[*index].get_or_insert_with(|| PackedBlock::new(block));
            }
            let mut tiles: &[Tile] = readback[offset..].as_chunks().0.as_chunks().0;
            for strip in strips.clone() {
                let (strip_tiles, rest) = tiles.split_at(layout.count_tiles_in_strip(block, strip));
                downloads.push((*index, strip, strip_tiles));
                tiles = rest;
            }
        }

        let converter = StripConverter {
            options,
            request: self.request,
            retained: &self.retained,
        };
        let undelivered = mem::take(&mut self.undelivered);
        let (delivery, records) = if downloads.is_empty() {
            (
                undelivered.into_iter().try_for_each(&mut *self.sink),
                Ok(Vec::new()),
            )
        } else {
            spans::run_parallel(|parent| {
                rayon::join(
                    || {
                        spans::run_task(parent, || {
                            undelivered.into_iter().try_for_each(&mut *self.sink)
                        })
                    },
                    || {
                        let downloads = downloads.into_par_iter();
                        let records = downloads.map_init(
                            || None,
                            |encoder, (block, strip, tiles)| {
                                spans::run_task(parent, || {
                                    converter.convert_strip(encoder, block, strip, tiles)
                                })
                            },
                        );
                        records.collect::<Result<Vec<_>, Error>>()
                    },
                )
            })
        };
        delivery?;
        let mut records = records?.into_iter().flatten();
        for ComputedStrips { block, strips, .. } in computed {
            let is_saved = self.request.is_saved(layout.blocks()[*block].grade);
            self.undelivered.push(FinishedStrips {
                strips: strips.clone(),
                records: records
                    .by_ref()
                    .take(if is_saved { strips.len() } else { 0 })
                    .collect(),
            });
        }
        self.enforce_retention_limit()
    }

    /// Drops the lowest retained grades while the blocks exceed their limit, since their size was only estimated.
    fn enforce_retention_limit(&mut self) -> Result<(), Error> {
        let blocks = self.options.plan.layout().blocks();
        while self.retained.lowest_grade <= self.options.plan.index.root.grade() {
            let first = blocks.partition_point(|block| block.grade < self.retained.lowest_grade);
            let retained = self.retained.blocks[first..]
                .iter()
                .map_while(Option::as_ref);
            let cell_bytes: u64 = retained.map(|block| block.cell_bytes()).sum();
            if cell_bytes <= self.max_retained_bytes {
                break;
            }
            if self.request.retention == Retention::Everything {
                return Err(Error::Memory {
                    needed: cell_bytes + (self.options.memory_cap - self.max_retained_bytes),
                    available: self.options.memory_cap,
                });
            }
            self.retained.lowest_grade += 1;
            let end = blocks.partition_point(|block| block.grade < self.retained.lowest_grade);
            self.retained.blocks[first..end].fill_with(|| None);
        }
        Ok(())
    }

    /// Delivers the last strips, and returns the retained blocks.
    pub fn finish(mut self) -> Result<RetainedBlocks, Error> {
        self.undelivered.into_iter().try_for_each(self.sink)?;
        let blocks = self.retained.blocks.iter().flatten();
        self.retained.bytes = blocks
            .map(|block| block.cell_bytes() + block.metadata_bytes())
            .sum();
        Ok(self.retained)
    }
}

/// The part of a [`HostOutput`] that threads share.
struct StripConverter<'a> {
    options: &'a BackendOptions,
    request: SweepRequest<'a>,
    retained: &'a RetainedBlocks,
}

impl StripConverter<'_> {
    /// Packs a strip if it is observed or retained, and returns its record if it is saved.
    fn convert_strip(
        &self,
        encoder: &mut Option<StripEncoder>,
        block: usize,
        strip: usize,
        tiles: &[Tile],
    ) -> Result<Option<Vec<u8>>, Error> {
        let BackendOptions {
            plan, simd_level, ..
        } = self.options;
        let fill_tile = |index: usize, tile: &mut Tile| *tile = tiles[index];
        let retained_block = self.retained.blocks[block].as_ref();
        if retained_block.is_some() || self.request.observer.is_some() {
            let packed = PackedStrip::from_tiles(plan, *simd_level, strip, fill_tile)?;
            if let Some(observe) = self.request.observer {
                observe(strip, &packed);
            }
            if let Some(retained_block) = retained_block {
                retained_block.insert_strip(strip, packed);
            }
        }
        let is_saved = self.request.is_saved(plan.layout().blocks()[block].grade);
        let Some(storage) = self.request.storage.filter(|_| is_saved) else {
            return Ok(None);
        };
        let encoder = encoder.get_or_insert_with(|| StripEncoder::new(plan, *simd_level, storage));
        encoder.encode_tiles(plan, strip, fill_tile).map(Some)
    }
}

/// Returns the lowest grade from which all blocks are expected to fit in `max_bytes` of host memory.
fn find_lowest_fitting_grade(options: &BackendOptions, max_bytes: u64) -> usize {
    let layout = options.plan.layout();
    let bytes_per_cell = estimate_bytes_per_cell(&options.plan.index.root, options.scoring);
    let mut byte_count = 0.0;
    let overflowing_block = layout.blocks().iter().rev().find(|block| {
        let tile_count = layout.count_tiles_in_block(block, block.strips.clone());
        byte_count += tile_count as f64 * size_of::<Tile>() as f64 * bytes_per_cell;
        byte_count > max_bytes as f64
    });
    overflowing_block.map_or(0, |block| block.grade + 1)
}
