//! The native half of the Python package. `boxbase/_native.pyi` has its types.

mod agent;
mod batch;
mod build;
mod cluster;
mod command_line;
mod error;
mod grading;
mod locations;
mod matches;
mod position;
mod sample;
mod tablebase;
mod theory;
mod threads;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::agent::line_order;
    #[pymodule_export]
    use crate::batch::Batch;
    #[pymodule_export]
    use crate::build::{Build, parse_size, verify, verify_all};
    #[pymodule_export]
    use crate::cluster::{Coordinator, Worker};
    #[pymodule_export]
    use crate::command_line::run_command_line;
    #[pymodule_export]
    use crate::error::{BuildError, Error, OutOfReachError, TableError};
    #[pymodule_export]
    use crate::grading::Rules;
    #[pymodule_export]
    use crate::locations::{TableWarning, download, write_manifest};
    #[pymodule_export]
    use crate::matches::Match;
    #[pymodule_export]
    use crate::position::PyPosition;
    #[pymodule_export]
    use crate::sample::Sampler;
    #[pymodule_export]
    use crate::tablebase::Tablebase;
    #[pymodule_export]
    use crate::threads::after_fork;

    #[pymodule_export]
    const ILLEGAL: i16 = boxbase_grading::Arrays::ILLEGAL;
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
