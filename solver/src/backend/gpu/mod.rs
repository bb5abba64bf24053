//! The GPU back end, on wgpu. It follows the same plan as the CPU, and gives the same cells.
//!
//! All blocks that a later block reads stay in GPU memory, at four bits a cell. Each pass over a
//! block runs two kernels on each batch of lanes: one unpacks the source tiles into a scratch
//! buffer, and one plays the moves and stores the result. The host reads back only what it needs.
//!
//! | Module | Job |
//! |---|---|
//! | `system`, `adapter`, `shader` | Open the process's GPU, compile `shaders/`, and test it |
//! | `move_tables`, `schedule` | Convert a plan to the kernels' tables and to a list of steps |
//! | `sweep`, `pass`, `store`, `jobs` | Record the commands of each step |
//! | `queue`, `planes` | Own the buffers, and run submissions |
//! | `check`, `output` | Check sampled cells on the CPU, and encode or retain strips |

mod adapter;
mod check;
mod jobs;
mod move_tables;
mod output;
mod pass;
mod planes;
mod queue;
mod schedule;
mod shader;
mod store;
mod sweep;
mod system;
#[cfg(test)]
mod tests;

use wgpu::DeviceType;

use self::adapter::Gpu;
pub use self::system::{create_gpu_backend, measure_gpu, start_opening_gpu};
use super::{Backend, BackendOptions, GPU_BATCH_BYTES, StripSink, SweepOutput, SweepRequest};
use crate::cost::compute_gpu_host_bytes;
use crate::error::Error;
use crate::progress::Monitor;

/// The scratch bytes of a batch on a software adapter, which keep its submissions short.
const SOFTWARE_BATCH_BYTES: u64 = 2 << 20;

/// The sizes that bound one sweep, in bytes.
#[derive(Debug, Clone, Copy)]
struct GpuLimits {
    /// The scratch tiles of one batch, and the tiles that one submission reads back.
    batch_bytes: u64,
    /// One buffer of planes.
    buffer_bytes: u64,
    /// All buffers on the GPU.
    memory_bytes: u64,
    /// The blocks that are retained in host memory.
    retained_bytes: u64,
}

/// Computes strips on a GPU. It keeps nothing between runs.
struct GpuBackend<'a> {
    gpu: &'a Gpu,
    options: BackendOptions,
    limits: GpuLimits,
}

impl<'a> GpuBackend<'a> {
    /// # Errors
    /// If `options.memory_cap` does not hold the plan and its copies for the GPU.
    fn new(gpu: &'a Gpu, options: BackendOptions) -> Result<Self, Error> {
        let batch_bytes = match gpu.info.device_type {
            DeviceType::Cpu => SOFTWARE_BATCH_BYTES,
            _ => GPU_BATCH_BYTES,
        };
        let move_bytes = options
            .plan
            .moves
            .iter()
            .map(|moves| moves.resident_bytes() + moves.loading_bytes());
        let host_bytes =
            options.plan.bytes() + compute_gpu_host_bytes(move_bytes.sum(), batch_bytes);
        let free_bytes = options
            .memory_cap
            .checked_sub(host_bytes)
            .ok_or(Error::Memory {
                needed: host_bytes,
                available: options.memory_cap,
            })?;
        let limits = GpuLimits {
            batch_bytes,
            buffer_bytes: gpu.max_buffer_bytes,
            memory_bytes: if gpu.uses_host_memory() {
                free_bytes
            } else {
                u64::MAX
            },
            retained_bytes: free_bytes,
        };
        Ok(Self {
            gpu,
            options,
            limits,
        })
    }
}

impl Backend for GpuBackend<'_> {
    fn name(&self) -> &str {
        &self.gpu.info.name
    }

    /// The GPU holds every block that is still read, or else fails.
    fn fits_in_memory(&self, _grade: usize) -> bool {
        true
    }

    fn run(
        &mut self,
        request: SweepRequest<'_>,
        monitor: &Monitor<'_>,
        sink: &mut StripSink<'_>,
    ) -> Result<SweepOutput, Error> {
        sweep::run_sweep(self.gpu, self.limits, &self.options, request, monitor, sink)
    }
}
