//! The GPU buffers that hold stored tiles.
//!
//! The kernels allocate planes from a free list, since only they learn which tiles need two: see `planes.wgsl`. The
//! host adds a buffer whenever the worst case of the submitted work could exhaust the list.

use std::ops::Range;

use boxbase_formats::index::TILE_SIDE;
use wgpu::{Buffer, BufferUsages};

use super::adapter::Gpu;
use super::shader::PLANE_INDEX_BITS;
use crate::device::GpuError;

/// The bytes of four bits for each cell of a tile.
pub const PLANE_BYTES: u64 = (TILE_SIDE * TILE_SIDE / 2) as u64;
/// A new buffer adds at least `capacity / GROWTH_DIVISOR` planes, since the number of buffers is limited.
const GROWTH_DIVISOR: u64 = 8;

pub struct PlanePool {
    /// One buffer for each binding. Those from `buffer_count` on are placeholders.
    pub buffers: Vec<Buffer>,
    buffer_count: usize,
    /// The number of planes in all buffers.
    capacity: u64,
    /// The most planes that the sweep can require, which is the length of the free list.
    max_capacity: u64,
    /// The planes that the free list does not have yet.
    new_planes: Vec<Range<u32>>,
    /// A count, followed by that many plane numbers.
    pub free_list: Buffer,
}

impl PlanePool {
    pub fn new(gpu: &Gpu, max_capacity: u64) -> Result<Self, GpuError> {
        let placeholders =
            (0..gpu.plane_buffer_count).map(|_| gpu.create_buffer(0, BufferUsages::STORAGE));
        Ok(Self {
            buffers: placeholders.collect::<Result<_, _>>()?,
            buffer_count: 0,
            capacity: 0,
            max_capacity,
            new_planes: Vec::new(),
            free_list: gpu.create_buffer(
                (1 + max_capacity) * size_of::<u32>() as u64,
                BufferUsages::STORAGE | BufferUsages::COPY_SRC,
            )?,
        })
    }

    pub fn capacity(&self) -> u64 {
        self.capacity
    }

    /// Adds buffers of at most `max_buffer_planes` planes until the pool has `plane_count` planes, or as many as the
    /// sweep can require. Fails if the pool would then exceed `max_bytes`.
    pub fn reserve(
        &mut self,
        gpu: &Gpu,
        plane_count: u64,
        max_buffer_planes: u64,
        max_bytes: u64,
    ) -> Result<(), GpuError> {
        while self.capacity < plane_count.min(self.max_capacity) {
            let added_count = (plane_count - self.capacity)
                .max(self.capacity / GROWTH_DIVISOR)
                .min(self.max_capacity - self.capacity)
                .min(max_buffer_planes);
            let is_over_limit = (self.capacity + added_count) * PLANE_BYTES > max_bytes;
            if is_over_limit || self.buffer_count == self.buffers.len() {
                return Err(GpuError::OutOfMemory);
            }
            self.buffers[self.buffer_count] =
                gpu.create_buffer(added_count * PLANE_BYTES, BufferUsages::STORAGE)?;
            let first = (self.buffer_count as u32) << PLANE_INDEX_BITS;
            self.new_planes.push(first..first + added_count as u32);
            self.buffer_count += 1;
            self.capacity += added_count;
        }
        Ok(())
    }

    /// Returns the planes that were added since the last call, for the next submission to put on the free list.
    pub fn take_new_planes(&mut self) -> Vec<Range<u32>> {
        std::mem::take(&mut self.new_planes)
    }
}
