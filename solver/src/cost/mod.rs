//! The model of the time and memory of solves and builds.
//!
//! An [`Estimate`] counts the states below a root, and gives the cost of a solve in memory. A
//! [`BuildSweepModel`] derives from it the cost of each grade of a build under a memory cap. Both
//! use the one set of [`rates`].
//!
//! Each policy that affects the cost exists once, and a run follows the same code as its estimate:
//! [`PlanningBudget`], [`crate::backend::cpu::MemoryBudget`] and [`CheckpointPolicy`].

mod build_sweep;
mod checkpoint;
mod estimate;
mod gpu;
mod planning;
pub mod rates;
mod throughput;

pub use self::build_sweep::{BuildSweepModel, GradeCost};
pub use self::checkpoint::CheckpointPolicy;
pub use self::estimate::Estimate;
pub(crate) use self::estimate::SOLVE_PLANNING_BYTES_PER_STATE;
pub use self::gpu::GpuSweepCost;
#[cfg(feature = "gpu")]
pub(crate) use self::gpu::compute_gpu_host_bytes;
pub use self::planning::PlanningBudget;
pub use self::throughput::Throughput;

/// The memory of the program itself and of its small allocations, in bytes.
pub const PROCESS_OVERHEAD_BYTES: u64 = 24 << 20;

/// The bytes that a build's estimate adds for the allocations that the model does not predict.
const PREDICTION_MARGIN_BYTES: u64 = 6 << 20;

/// The memory in bytes that an estimate counts for a process before any array that it models.
pub const BASE_MEMORY_BYTES: f64 = (PROCESS_OVERHEAD_BYTES + PREDICTION_MARGIN_BYTES) as f64;
