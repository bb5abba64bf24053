//! Owns the GPU buffers of one sweep, runs its submissions, and reads back their results in order.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::time::Duration;

use boxbase_formats::table::Tile;
use bytemuck::Pod;
use wgpu::{BindGroup, Buffer, BufferUsages, CommandEncoder, SubmissionIndex};

use super::GpuLimits;
use super::adapter::{Gpu, capture_errors};
use super::jobs::{Command, DispatchParameters, Submission};
use super::move_tables::MoveTables;
use super::planes::{PLANE_BYTES, PlanePool};
use super::schedule::Schedule;
use crate::device::GpuError;
use crate::error::Error;
use crate::progress::Monitor;

/// The time between two checks for cancellation while the host waits.
const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// The most workgroups in one dimension of a dispatch that every adapter allows.
const MAX_WORKGROUPS: u32 = 65_535;
/// A readback buffer ends with the length of the free list.
const COUNT_BYTES: u64 = size_of::<u32>() as u64;
const DIRECTORY_ENTRY_BYTES: u64 = 2 * size_of::<u32>() as u64;

/// A submission whose results have not been read.
struct PendingSubmission {
    index: SubmissionIndex,
    readback: Buffer,
    readback_bytes: usize,
    mapped: Receiver<Result<(), wgpu::BufferAsyncError>>,
    stored_tile_count: u64,
    /// The capacity of the pool when it was submitted.
    plane_capacity: u64,
}

pub struct SweepQueue<'a> {
    gpu: &'a Gpu,
    limits: GpuLimits,
    /// The fields of the immediate data that are the same in each dispatch.
    scoring: DispatchParameters,
    move_tables: Buffer,
    directory: Buffer,
    scratch: Buffer,
    planes: PlanePool,
    /// The planes that were in use after the last submission whose results were read.
    used_plane_count: u64,
    pending: VecDeque<PendingSubmission>,
    /// A readback buffer to use again, since host memory that the GPU can write is slow to allocate.
    spare_readback: Option<Buffer>,
}

impl<'a> SweepQueue<'a> {
    /// Uploads `tables`, and allocates the memory that `schedule` requires if no tile is wide.
    pub fn new(
        gpu: &'a Gpu,
        limits: GpuLimits,
        scoring: DispatchParameters,
        tables: &MoveTables,
        schedule: &Schedule,
    ) -> Result<Self, GpuError> {
        let directory_bytes = u64::from(schedule.directory_length) * DIRECTORY_ENTRY_BYTES;
        let mut queue = Self {
            gpu,
            limits,
            scoring,
            move_tables: upload(gpu, &tables.list_parts())?,
            directory: gpu.create_buffer(directory_bytes, BufferUsages::STORAGE)?,
            scratch: gpu.create_buffer(0, BufferUsages::STORAGE)?,
            planes: PlanePool::new(gpu, 2 * schedule.peak_tile_count)?,
            used_plane_count: 0,
            pending: VecDeque::new(),
            spare_readback: None,
        };
        queue.reserve_planes(schedule.peak_tile_count)?;
        Ok(queue)
    }

    /// The bytes of GPU memory in the sweep's buffers, which never shrink.
    pub fn count_bytes(&self) -> u64 {
        self.planes.capacity() * PLANE_BYTES + self.count_other_bytes()
    }

    fn count_other_bytes(&self) -> u64 {
        let buffers = [
            &self.move_tables,
            &self.directory,
            &self.scratch,
            &self.planes.free_list,
        ];
        buffers.into_iter().map(Buffer::size).sum()
    }

    fn reserve_planes(&mut self, plane_count: u64) -> Result<(), GpuError> {
        let max_bytes = self
            .limits
            .memory_bytes
            .saturating_sub(self.count_other_bytes());
        let max_buffer_planes = self.limits.buffer_bytes / PLANE_BYTES;
        self.planes
            .reserve(self.gpu, plane_count, max_buffer_planes, max_bytes)
    }

    /// Starts to run `submission` after those before it.
    pub fn submit(&mut self, mut submission: Submission) -> Result<(), GpuError> {
        let gpu = self.gpu;
        let scratch_bytes = u64::from(submission.scratch_tile_count) * size_of::<Tile>() as u64;
        if scratch_bytes > self.scratch.size() {
            let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
            self.scratch = gpu.create_buffer(round_up_size(gpu, scratch_bytes), usage)?;
        }
        let pending_tile_count: u64 = self
            .pending
            .iter()
            .map(|pending| pending.stored_tile_count)
            .sum();
        let new_tile_count = pending_tile_count + submission.stored_tile_count;
        self.reserve_planes(self.used_plane_count + 2 * new_tile_count)?;
        submission.add_planes(self.planes.take_new_planes());

        let readback_bytes = submission.readback_bytes as u64;
        let mapped_bytes = readback_bytes + COUNT_BYTES;
        let readback = match self.spare_readback.take() {
            Some(buffer) if buffer.size() >= mapped_bytes => buffer,
            _ => gpu.create_buffer(
                round_up_size(gpu, readback_bytes) + COUNT_BYTES,
                BufferUsages::MAP_READ | BufferUsages::COPY_DST,
            )?,
        };
        let (sender, mapped) = mpsc::channel();
        let index = capture_errors(&gpu.device, || {
            let mut encoder = self.encode_commands(&submission, &readback)?;
            let free_list = &self.planes.free_list;
            encoder.copy_buffer_to_buffer(free_list, 0, &readback, readback_bytes, COUNT_BYTES);
            let index = gpu.submit(encoder)?;
            // Nobody receives the result after a sweep has been cancelled.
            readback.map_async(wgpu::MapMode::Read, ..mapped_bytes, move |result| {
                _ = sender.send(result);
            });
            Ok(index)
        })??;
        self.pending.push_back(PendingSubmission {
            index,
            readback,
            readback_bytes: submission.readback_bytes,
            mapped,
            stored_tile_count: submission.stored_tile_count,
            plane_capacity: self.planes.capacity(),
        });
        Ok(())
    }

    fn encode_commands(
        &self,
        submission: &Submission,
        readback: &Buffer,
    ) -> Result<CommandEncoder, GpuError> {
        let bind_group = self.create_bind_group(submission)?;
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let is_dispatch = |command: &Command| matches!(command, Command::Dispatch(..));
        for commands in submission
            .commands
            .chunk_by(|a, b| is_dispatch(a) && is_dispatch(b))
        {
            match &commands[0] {
                Command::Dispatch(..) => {
                    self.encode_dispatches(&mut encoder, &bind_group, commands)
                }
                Command::WriteScratch(tiles) => {
                    let source = upload(self.gpu, &[tiles])?;
                    encoder.copy_buffer_to_buffer(&source, 0, &self.scratch, 0, None);
                }
                Command::ReadScratch(range) => {
                    let start = range.start as u64;
                    encoder.copy_buffer_to_buffer(
                        &self.scratch,
                        0,
                        readback,
                        start,
                        range.len() as u64,
                    );
                }
            }
        }
        Ok(encoder)
    }

    fn encode_dispatches(
        &self,
        encoder: &mut CommandEncoder,
        bind_group: &BindGroup,
        commands: &[Command],
    ) {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_bind_group(0, bind_group, &[]);
        for command in commands {
            if let Command::Dispatch(kernel, parameters) = *command
                && parameters.workgroup_count > 0
            {
                let parameters = DispatchParameters {
                    mark_bits: self.scoring.mark_bits,
                    penalty: self.scoring.penalty,
                    ..parameters
                };
                pass.set_pipeline(self.gpu.pipelines.get(kernel));
                pass.set_immediates(0, bytemuck::bytes_of(&parameters));
                let height = parameters.workgroup_count.div_ceil(MAX_WORKGROUPS);
                pass.dispatch_workgroups(parameters.workgroup_count.div_ceil(height), height, 1);
            }
        }
    }

    fn create_bind_group(&self, submission: &Submission) -> Result<BindGroup, GpuError> {
        // In the order of the `@binding` attributes of the shaders.
        let buffers = [
            &self.move_tables,
            &self.move_tables,
            &upload(self.gpu, &[&submission.job_words])?,
            &upload(self.gpu, &[&submission.load_jobs])?,
            &upload(self.gpu, &[&submission.play_jobs])?,
            &self.scratch,
            &self.directory,
            &self.planes.free_list,
        ];
        let buffers = buffers.into_iter().chain(&self.planes.buffers);
        let entries = (0..)
            .zip(buffers)
            .map(|(binding, buffer)| wgpu::BindGroupEntry {
                binding,
                resource: buffer.as_entire_binding(),
            });
        Ok(self
            .gpu
            .device
            .create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &self.gpu.pipelines.layout,
                entries: &entries.collect::<Vec<_>>(),
            }))
    }

    /// Waits for the oldest pending submission, if there is one, and passes its readback bytes to `consume`.
    pub fn receive(
        &mut self,
        monitor: &Monitor<'_>,
        consume: impl FnOnce(&[u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Some(pending) = self.pending.pop_front() else {
            return Ok(());
        };
        let mapping = loop {
            monitor.check_cancelled()?;
            match pending.mapped.try_recv() {
                Err(TryRecvError::Empty) => self
                    .gpu
                    .wait_for_submission(&pending.index, Some(POLL_INTERVAL))?,
                Err(TryRecvError::Disconnected) => break None,
                Ok(result) => break result.ok(),
            }
        };
        let mapped_bytes = pending.readback_bytes as u64 + COUNT_BYTES;
        let view = mapping
            .and_then(|()| pending.readback.get_mapped_range(..mapped_bytes).ok())
            .ok_or_else(|| GpuError::Failed("the device was lost".into()))?;
        let (results, free_count) = view.split_at(pending.readback_bytes);
        let free_count = u64::from(bytemuck::pod_read_unaligned::<u32>(free_count));
        self.used_plane_count =
            pending
                .plane_capacity
                .checked_sub(free_count)
                .ok_or_else(|| {
                    GpuError::WrongResult(format!(
                        "it reports {free_count} free planes of {}",
                        pending.plane_capacity
                    ))
                })?;
        consume(results)?;
        drop(view);
        pending.readback.unmap();
        self.spare_readback = Some(pending.readback);
        Ok(())
    }
}

impl Drop for SweepQueue<'_> {
    /// Waits for the submissions of a sweep that ended early, since wgpu frees their buffers only then.
    fn drop(&mut self) {
        if let Some(last) = self.pending.back() {
            _ = self.gpu.wait_for_submission(&last.index, None);
        }
    }
}

/// Rounds a buffer size up to a power of two where the GPU allows, so that the buffer is rarely replaced.
fn round_up_size(gpu: &Gpu, byte_count: u64) -> u64 {
    let rounded = byte_count.next_power_of_two();
    if rounded < gpu.max_buffer_bytes {
        rounded
    } else {
        byte_count
    }
}

/// Creates a buffer with the concatenation of `parts`, as of the next submission.
fn upload<T: Pod>(gpu: &Gpu, parts: &[impl AsRef<[T]>]) -> Result<Buffer, GpuError> {
    let parts = parts
        .iter()
        .map(|part| bytemuck::cast_slice::<T, u8>(part.as_ref()));
    let byte_count = parts.clone().map(|part| part.len() as u64).sum();
    let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
    let buffer = gpu.create_buffer(byte_count, usage)?;
    capture_errors(&gpu.device, || {
        let size = wgpu::BufferSize::new(byte_count)?;
        let mut view = gpu.queue.write_buffer_with(&buffer, 0, size)?;
        let mut offset = 0;
        for part in parts {
            view.slice(offset..offset + part.len())
                .copy_from_slice(part);
            offset += part.len();
        }
        Some(())
    })?;
    Ok(buffer)
}
