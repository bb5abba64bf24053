//! Solves Dots-and-Boxes positions in memory. `docs/method.md` explains how.

#![warn(missing_docs)]

mod allocator;
pub mod append_only_file;
pub mod backend;
pub mod cost;

mod device;
mod device_choice;
mod error;

pub mod plain;
pub mod plan;
mod progress;
mod solution;
pub mod spans;
pub mod statistics;
mod system_memory;

pub use backend::SimdLevel;
pub use cost::Estimate;

pub use device::{Device, GpuError, UnknownDevice};
pub use error::Error;
pub use progress::{Monitor, Progress};
pub use solution::{Keep, Solution, SolveOptions, solve_marked_cells};
pub use system_memory::available_memory;
