//! The `boxbase` command.

use std::ffi::OsString;
use std::process::ExitCode;

use pyo3::prelude::*;

/// Runs the command line as the work of this whole process, and tells whether it succeeded.
#[pyfunction]
pub fn run_command_line(py: Python<'_>, arguments: Vec<OsString>) -> bool {
    py.detach(|| boxbase::run(arguments)) == ExitCode::SUCCESS
}
