//! Defines the package's exceptions, and converts the libraries' errors to them.

use std::fmt::Display;

use boxbase_query::{OutOfReach, units};
use pyo3::create_exception;
use pyo3::exceptions::{PyException, PyKeyboardInterrupt, PyValueError};
use pyo3::prelude::*;
use pythonize::pythonize;

create_exception!(
    boxbase,
    Error,
    PyException,
    "The base of this package's exceptions. Bad input raises ValueError."
);
create_exception!(
    boxbase,
    OutOfReachError,
    Error,
    "No table covers a position, and solving it exceeds the budget."
);
create_exception!(
    boxbase,
    TableError,
    Error,
    "A table cannot be read. The message names the file."
);
create_exception!(
    boxbase,
    BuildError,
    Error,
    "A build does not fit, is already running, or cannot use its files."
);

pub fn to_value_error(cause: impl Display) -> PyErr {
    PyValueError::new_err(cause.to_string())
}

pub fn convert_query_error(error: boxbase_query::Error) -> PyErr {
    match &error {
        boxbase_query::Error::OutOfReach(cause) => convert_out_of_reach(cause),
        boxbase_query::Error::Table(file) => {
            let raised = TableError::new_err(error.to_string());
            Python::attach(|py| {
                raised
                    .value(py)
                    .setattr("path", &file.path)
                    .err()
                    .unwrap_or(raised)
            })
        }
        boxbase_query::Error::NotCovered(_)
        | boxbase_query::Error::SolveFailed(_)
        | boxbase_query::Error::Stopped => Error::new_err(error.to_string()),
    }
}

/// Returns an `OutOfReachError` whose message suggests a call that would answer the position.
fn convert_out_of_reach(cause: &OutOfReach) -> PyErr {
    let seconds = cause
        .seconds_needed()
        .map(|seconds| format!("budget={seconds}"));
    let memory = cause
        .memory_needed()
        .map(|bytes| format!("memory=\"{}\"", units::memory(bytes)));
    let arguments: Vec<_> = seconds.into_iter().chain(memory).collect();
    let advice = match cause.cost {
        None => String::new(),
        Some(_) if arguments.is_empty() => {
            format!(
                ". boxbase.estimate(\"{}\") says what its table would take",
                cause.position.short_text()
            )
        }
        Some(_) => format!(". boxbase.open({}) answers it", arguments.join(", ")),
    };
    create_out_of_reach_error(format!("{cause}{advice}"), cause)
}

/// Returns an `OutOfReachError` that has the fields of `cause` as attributes.
fn create_out_of_reach_error(message: String, cause: &OutOfReach) -> PyErr {
    let raised = OutOfReachError::new_err(message);
    Python::attach(|py| {
        let add_fields = || {
            raised
                .value(py)
                .getattr("__dict__")?
                .call_method1("update", (pythonize(py, cause)?,))
        };
        add_fields().err().unwrap_or(raised)
    })
}

pub fn convert_grading_error(error: boxbase_grading::Error) -> PyErr {
    match error {
        boxbase_grading::Error::Query(error) => convert_query_error(error),
        boxbase_grading::Error::SampleOutOfReach {
            ref cause,
            quick_open_lines: Some(lines),
        } => create_out_of_reach_error(
            format!("{error}. With open_lines=(1, {lines}), all are quick to solve"),
            cause,
        ),
        boxbase_grading::Error::SampleOutOfReach { cause, .. } => convert_out_of_reach(&cause),
        boxbase_grading::Error::Io(error) => error.into(),
        boxbase_grading::Error::FailureFile { ref cause, .. } => {
            std::io::Error::new(cause.kind(), error.to_string()).into()
        }
        boxbase_grading::Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        _ => to_value_error(error),
    }
}

pub fn convert_build_error(error: boxbase_generator::Error) -> PyErr {
    match error {
        boxbase_generator::Error::Option(_) => to_value_error(error),
        _ => BuildError::new_err(error.to_string()),
    }
}
