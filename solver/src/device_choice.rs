//! Decides whether a solve with [`Device::Auto`] runs on the GPU.

use boxbase_game::Position;

use crate::backend::packed::estimate_bytes_per_cell;
use crate::backend::{Retention, Scoring, start_opening_gpu};
use crate::cost::rates::GPU_READBACK_CELL_SECONDS;
use crate::cost::{Estimate, Throughput};
use crate::device::Device;
use crate::error::Error;

/// With fewer states in both halves, a solve ends before a GPU has opened, so it is not estimated.
const MIN_STATE_COUNT: usize = 20_000;

/// The choice of a device for one solve. It is made after planning, while the GPU opens meanwhile.
pub enum DeviceChoice {
    Decided(Device),
    /// The GPU is used if its sweep takes less than `max_seconds` and fits in `memory_cap` bytes.
    Pending {
        estimate: Box<Estimate>,
        scoring: Scoring,
        max_seconds: f64,
        memory_cap: u64,
    },
}

impl DeviceChoice {
    /// Starts to open the GPU if `device` may come to use it for `root`, which has `state_count` states.
    pub fn start(
        device: Device,
        root: &Position,
        state_count: usize,
        scoring: Scoring,
        retention: Retention,
        memory_cap: u64,
    ) -> Result<Self, Error> {
        match device {
            Device::Auto if state_count >= MIN_STATE_COUNT => {}
            Device::Auto | Device::Cpu => return Ok(Self::Decided(Device::Cpu)),
            Device::Gpu => {
                start_opening_gpu(device);
                return Ok(Self::Decided(device));
            }
        }
        let estimate = Estimate::new(root)?;
        let (retained_cells, cpu_bytes) = match (retention, scoring) {
            (Retention::Everything, _) => (estimate.cells(), estimate.solve_memory()),
            (_, Scoring::PointsAndMarks) => (0.0, estimate.marked_memory()),
            (Retention::None, _) => (0.0, estimate.live_memory()),
            (Retention::TopGrades { max_bytes }, _) => {
                let cell_count = max_bytes as f64 / estimate_bytes_per_cell(root, scoring);
                (cell_count.min(estimate.cells()), estimate.live_memory())
            }
        };
        let max_seconds = if cpu_bytes > memory_cap {
            f64::INFINITY
        } else {
            estimate.compute_sweep_seconds(Throughput::detect())
                - retained_cells * GPU_READBACK_CELL_SECONDS
        };
        if !estimate.can_gpu_finish_within(max_seconds) {
            return Ok(Self::Decided(Device::Cpu));
        }
        start_opening_gpu(device);
        Ok(Self::Pending {
            estimate: estimate.into(),
            scoring,
            max_seconds,
            memory_cap,
        })
    }

    /// Returns the argument for [`crate::backend::run_on_device`]. This may wait for the GPU to open.
    pub fn finish(self) -> Device {
        match self {
            Self::Decided(device) => device,
            Self::Pending {
                estimate,
                scoring,
                max_seconds,
                memory_cap,
            } => match estimate.predict_gpu_sweep(Device::Auto, scoring, max_seconds) {
                Some(cost) if cost.host_bytes <= memory_cap => Device::Auto,
                _ => Device::Cpu,
            },
        }
    }
}
