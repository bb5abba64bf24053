//! Builds and verifies table files. `docs/large-builds.md` describes the behaviour.
//!
//! - [`Build`] runs a build on one machine.
//! - [`Coordinator`] and [`Worker`] run the same build as tasks on a cluster.
//! - [`verify`] checks a finished table.
//!
//! Both kinds of build keep their state in a work directory, so either can resume the other.

#![warn(missing_docs)]

mod build;
mod cluster;
mod error;
mod file_system;
mod timing;
pub mod verify;
mod warning;
mod work;

pub use boxbase_solver::{Device, Progress, SimdLevel};
pub use build::{Build, BuildCost, BuildOptions, Built};
pub use cluster::{Coordinator, GradeTasks, Task, Worker};
pub use error::{Error, OptionError, PathConflict, ResourceRequirement};
pub use timing::TaskTimes;
pub use warning::Warning;
