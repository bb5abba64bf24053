//! Predicts a sweep on the GPU, which decides whether [`Device::Auto`] uses one.
//!
//! The kernels are bound by memory traffic, so a GPU's rate follows from the bandwidth that is
//! measured when it is opened.

use super::estimate::{Estimate, LIVE_GRADES, SOLVE_PLANNING_BYTES_PER_STATE};
use super::rates::{GPU_BLOCK_SECONDS, GPU_OPEN_SECONDS, GPU_STATE_SECONDS, GPU_TRAFFIC_PER_CELL};
use crate::backend::packed::estimate_bytes_per_cell;
use crate::backend::{GPU_BATCH_BYTES, Scoring, measure_gpu};
use crate::device::Device;

/// No GPU is assumed to read and write more bytes in a second, so hopeless work never opens one.
const MAX_BANDWIDTH: f64 = 8e12;
/// The host memory of a graphics driver, in bytes.
const DRIVER_BYTES: u64 = 256 << 20;
/// The size of a state's moves, in bytes.
const MOVE_BYTES_PER_STATE: f64 = 80.0;
/// The scratch buffer and the planes of pending submissions take this many batches of GPU memory.
const WORKING_BATCHES: u64 = 4;

/// The predicted cost of a sweep on this machine's GPU.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct GpuSweepCost {
    /// The elapsed time, apart from planning and from reading back cells.
    pub seconds: f64,
    /// The rate at which the GPU computes cells.
    pub cells_per_second: f64,
    /// The peak host memory of planning and sweeping, apart from retained blocks.
    pub host_bytes: u64,
}

/// Returns the host memory in bytes that a sweep on a GPU takes beside its plan, whose moves have
/// `move_bytes`. It holds the moves twice more, and the readback buffers of two submissions.
pub(crate) fn compute_gpu_host_bytes(move_bytes: u64, batch_bytes: u64) -> u64 {
    DRIVER_BYTES + 2 * move_bytes + 2 * batch_bytes
}

impl Estimate {
    /// Whether the fastest possible GPU would sweep in less than `max_seconds`.
    pub fn can_gpu_finish_within(&self, max_seconds: f64) -> bool {
        self.compute_gpu_seconds(MAX_BANDWIDTH) < max_seconds
    }

    /// Predicts the sweep on the GPU that `device` allows, and opens that GPU if necessary.
    /// Returns `None` if there is none, the sweep does not fit it, or it takes `max_seconds` or more.
    pub fn predict_gpu_sweep(
        &self,
        device: Device,
        scoring: Scoring,
        max_seconds: f64,
    ) -> Option<GpuSweepCost> {
        if device == Device::Cpu || !self.can_gpu_finish_within(max_seconds) {
            return None;
        }
        let largest_grade = self.cells_by_grade.iter().copied().fold(0.0, f64::max);
        let cell_bytes = largest_grade * LIVE_GRADES * estimate_bytes_per_cell(&self.root, scoring);
        let move_bytes = (self.state_count() * MOVE_BYTES_PER_STATE) as u64;
        let gpu_bytes = cell_bytes as u64 + move_bytes + WORKING_BATCHES * GPU_BATCH_BYTES;
        let profile = measure_gpu(device, gpu_bytes)?;
        let shared_bytes = if profile.uses_host_memory {
            gpu_bytes
        } else {
            0
        };
        let plan_bytes = (self.state_count() * SOLVE_PLANNING_BYTES_PER_STATE) as u64;
        let cost = GpuSweepCost {
            seconds: self.compute_gpu_seconds(profile.bandwidth),
            cells_per_second: profile.bandwidth / GPU_TRAFFIC_PER_CELL,
            host_bytes: plan_bytes
                + compute_gpu_host_bytes(move_bytes, GPU_BATCH_BYTES)
                + shared_bytes,
        };
        (cost.seconds < max_seconds).then_some(cost)
    }

    fn compute_gpu_seconds(&self, bandwidth: f64) -> f64 {
        GPU_OPEN_SECONDS
            + self.state_count() * GPU_STATE_SECONDS
            + self.blocks.len() as f64 * GPU_BLOCK_SECONDS
            + self.cells() * GPU_TRAFFIC_PER_CELL / bandwidth
    }
}
