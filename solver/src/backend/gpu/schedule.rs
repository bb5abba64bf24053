//! Divides a sweep into steps, and gives each block its range of the tile directory for as long as it is read.

use std::ops::Range;

use boxbase_formats::index::{Block, Layout};
use range_alloc::RangeAllocator;

use crate::device::GpuError;
use crate::plan::Plan;

/// Blocks of one wave that are computed together.
#[derive(Default)]
pub struct Step {
    /// The blocks to read from storage first, because the step reads them and the sweep does not compute them.
    pub uploads: Vec<usize>,
    pub blocks: Vec<usize>,
    /// For each of `blocks`, the first directory entry of the result of its column pass.
    pub partial_tiles: Vec<u32>,
    /// The directory entries that no later step reads.
    pub releases: Vec<Range<u32>>,
}

pub struct Schedule {
    pub steps: Vec<Step>,
    /// The first directory entry of each block that the sweep reads or computes, by block index.
    pub first_tiles: Vec<u32>,
    pub directory_length: u32,
    /// The most tiles that are stored at one time.
    pub peak_tile_count: u64,
}

/// The tiles of a block on the GPU, which stores both sides of a triangular block's diagonal.
pub fn count_square_tiles(layout: &Layout, block: &Block) -> u64 {
    (block.strips.len() * layout.get_layer(block.row_layer).group_count()) as u64
}

impl Schedule {
    /// Schedules the blocks with the indices `blocks`, which are in ascending order. A step of several blocks has at
    /// most `max_step_tiles` tiles.
    pub fn new(plan: &Plan, blocks: &[usize], max_step_tiles: u64) -> Result<Self, GpuError> {
        let layout = plan.layout();
        let mut steps = split_into_steps(layout, blocks, max_step_tiles);
        let mut last_steps = vec![None; layout.blocks().len()];
        for (step_index, step) in steps.iter_mut().enumerate() {
            for &block in &step.blocks {
                last_steps[block] = Some(step_index);
                for source in &plan.summary.sources[block] {
                    if last_steps[source.block].replace(step_index).is_none() {
                        step.uploads.push(source.block);
                    }
                }
            }
        }

        let mut directory = Directory::default();
        let mut first_tiles = vec![0; layout.blocks().len()];
        for step_index in 0..steps.len() {
            let step = &steps[step_index];
            for block in [step.uploads.clone(), step.blocks.clone()].concat() {
                let tiles = directory.allocate(layout, block)?;
                first_tiles[block] = tiles.start;
                steps[last_steps[block].unwrap_or(step_index)]
                    .releases
                    .push(tiles);
            }
            let step = &mut steps[step_index];
            for &block in &step.blocks {
                let tiles = directory.allocate(layout, block)?;
                step.partial_tiles.push(tiles.start);
                step.releases.push(tiles);
            }
            for tiles in &step.releases {
                directory.free(tiles.clone());
            }
        }
        Ok(Self {
            steps,
            first_tiles,
            directory_length: directory.length,
            peak_tile_count: directory.peak_tile_count,
        })
    }
}

fn split_into_steps(layout: &Layout, blocks: &[usize], max_step_tiles: u64) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    let mut step_wave = None;
    let mut step_tile_count = 0;
    for &index in blocks {
        let block = &layout.blocks()[index];
        let tile_count = count_square_tiles(layout, block);
        let wave = Some((block.grade, block.wave));
        step_tile_count += tile_count;
        match steps.last_mut() {
            Some(step) if wave == step_wave && step_tile_count <= max_step_tiles => {
                step.blocks.push(index)
            }
            _ => {
                step_wave = wave;
                step_tile_count = tile_count;
                steps.push(Step {
                    blocks: vec![index],
                    ..Step::default()
                });
            }
        }
    }
    steps
}

/// Allocates directory entries, and records how many the sweep needs.
struct Directory {
    allocator: RangeAllocator<u32>,
    length: u32,
    tile_count: u64,
    peak_tile_count: u64,
}

impl Default for Directory {
    fn default() -> Self {
        Self {
            allocator: RangeAllocator::new(0..u32::MAX),
            length: 0,
            tile_count: 0,
            peak_tile_count: 0,
        }
    }
}

impl Directory {
    fn allocate(&mut self, layout: &Layout, block: usize) -> Result<Range<u32>, GpuError> {
        let tile_count = count_square_tiles(layout, &layout.blocks()[block]);
        let tiles = u32::try_from(tile_count)
            .ok()
            .and_then(|tile_count| self.allocator.allocate_range(tile_count).ok())
            .ok_or(GpuError::OutOfMemory)?;
        self.length = self.length.max(tiles.end);
        self.tile_count += tile_count;
        self.peak_tile_count = self.peak_tile_count.max(self.tile_count);
        Ok(tiles)
    }

    fn free(&mut self, tiles: Range<u32>) {
        self.tile_count -= tiles.len() as u64;
        self.allocator.free_range(tiles);
    }
}
