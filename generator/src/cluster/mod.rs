//! Runs a build as tasks for an external scheduler. Its processes share only the tables directory.

mod coordinator;
mod tasks;
mod worker;

pub use self::coordinator::Coordinator;
pub use self::tasks::{GradeTasks, Task};
pub use self::worker::Worker;
