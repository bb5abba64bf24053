//! Explanations and strings-and-coins.

use std::path::PathBuf;

use boxbase_notation::{NamedGraph, Record, read_coins, read_text};
use boxbase_query::Tablebase;
use boxbase_theory::{Analysis, GraphAnalysis, analyse, analyse_graph};
use pyo3::prelude::*;

use crate::error::{convert_query_error, to_value_error};
use crate::position::open_file;
use crate::threads::run_without_gil;

/// An argument that stands for a graph: its text, or the path of a file.
#[derive(FromPyObject)]
pub enum GraphArgument {
    Text(String),
    Path(PathBuf),
}

impl GraphArgument {
    fn read(&self) -> PyResult<NamedGraph> {
        match self {
            Self::Text(text) => read_coins(text).map_err(to_value_error),
            Self::Path(path) => read_coins(&read_text(open_file(path)?)?)
                .map_err(|cause| to_value_error(format!("{}: {cause}", path.display()))),
        }
    }
}

pub fn explain(py: Python<'_>, tablebase: &Tablebase, record: &Record) -> PyResult<Analysis> {
    run_without_gil(py, || {
        analyse(tablebase, record, tablebase.budget()).map_err(convert_query_error)
    })
}

pub fn coins(
    py: Python<'_>,
    tablebase: &Tablebase,
    graph: &GraphArgument,
) -> PyResult<GraphAnalysis> {
    let graph = graph.read()?;
    run_without_gil(py, || {
        analyse_graph(tablebase, graph, tablebase.budget()).map_err(convert_query_error)
    })
}
