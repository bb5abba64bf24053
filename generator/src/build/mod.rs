//! Builds a table file on one machine, and estimates the cost.

mod cost;
mod job;
mod opening;
mod options;

mod run;
mod source_table;

mod target;

pub use self::cost::BuildCost;
pub use self::job::Build;
pub(crate) use self::job::BuildState;
pub use self::options::BuildOptions;
pub(crate) use self::run::create_build_backend;
pub use self::target::Built;
