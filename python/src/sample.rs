//! Samples and labels positions, as NumPy arrays or into a file.

use std::ops::ControlFlow;
use std::path::Path;

use boxbase_game::Position;
use boxbase_grading::{Arrays, ExportFormat, Exporter, Play};
use boxbase_query::{Progress, Tablebase};
use numpy::PyArray1;
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::error::{convert_grading_error, convert_query_error, to_value_error};
use crate::grading::{PendingException, SIGNAL_CHECK_INTERVAL};
use crate::position::GameArgument;
use crate::threads::check_signals;

/// Labelled positions, which convert to a dictionary of flat arrays.
#[derive(Default)]
pub struct Labels {
    arrays: Arrays,
    has_score: bool,
    has_root: bool,
}

impl Labels {
    /// Allocates the main arrays in advance, so that a request that cannot fit fails at once.
    fn with_capacity(position_count: usize, line_count: usize) -> PyResult<Self> {
        fn allocate<T>(capacity: usize) -> PyResult<Vec<T>> {
            let mut vector = Vec::new();
            vector.try_reserve_exact(capacity).map_err(|_| {
                PyMemoryError::new_err(format!("cannot allocate an array of {capacity} labels"))
            })?;
            Ok(vector)
        }
        let entry_count = position_count.saturating_mul(line_count);
        let arrays = Arrays {
            lines: allocate(entry_count)?,
            value: allocate(position_count)?,
            move_values: allocate(entry_count)?,
            legal: allocate(entry_count)?,
            optimal: allocate(entry_count)?,
            ..Arrays::default()
        };
        Ok(Self {
            arrays,
            ..Self::default()
        })
    }
}

impl<'py> IntoPyObject<'py> for Labels {
    type Target = PyDict;
    type Output = Bound<'py, PyDict>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let arrays = self.arrays;
        let dict = PyDict::new(py);
        dict.set_item("lines", PyArray1::from_vec(py, arrays.lines))?;
        dict.set_item("value", PyArray1::from_vec(py, arrays.value))?;
        dict.set_item("move_values", PyArray1::from_vec(py, arrays.move_values))?;
        dict.set_item("legal", PyArray1::from_vec(py, arrays.legal))?;
        dict.set_item("optimal", PyArray1::from_vec(py, arrays.optimal))?;
        if self.has_score {
            dict.set_item("score", PyArray1::from_vec(py, arrays.score))?;
            dict.set_item("mover", PyArray1::from_vec(py, arrays.mover))?;
            dict.set_item("result", PyArray1::from_vec(py, arrays.result))?;
            dict.set_item("keeps_result", PyArray1::from_vec(py, arrays.keeps_result))?;
        }
        if self.has_root {
            dict.set_item("root", PyArray1::from_vec(py, arrays.root))?;
        }
        Ok(dict)
    }
}

#[derive(FromPyObject)]
enum OpenLinesArgument {
    #[pyo3(annotation = "int")]
    Exactly(usize),
    #[pyo3(annotation = "tuple[int, int]")]
    Between([usize; 2]),
}

#[derive(FromPyObject)]
enum FilterArgument {
    #[pyo3(annotation = "str")]
    CommaSeparated(String),
    #[pyo3(annotation = "Sequence[str]")]
    Names(Vec<String>),
}

#[pyclass(module = "boxbase._native", frozen)]
pub struct Sampler {
    pub inner: boxbase_grading::Sampler,
    /// Whether the caller chose the distribution, in which case an exam adds no theory positions.
    pub has_explicit_play: bool,
}

#[pymethods]
impl Sampler {
    #[new]
    #[pyo3(signature = (root, count, *, seed = 0, play = None, open_lines = None, positions_per_root = None,
        choice_matters = false, filter = None, distinct = false, split = None, score = false))]
    #[expect(clippy::too_many_arguments)]
    fn new(
        root: GameArgument,
        count: i64,
        seed: u64,
        play: Option<&str>,
        open_lines: Option<OpenLinesArgument>,
        positions_per_root: Option<usize>,
        choice_matters: bool,
        filter: Option<FilterArgument>,
        distinct: bool,
        split: Option<&str>,
        score: bool,
    ) -> PyResult<Self> {
        let count = count
            .try_into()
            .map_err(|_| to_value_error(format!("a count is zero or more, not {count}")))?;
        let filter_names = match filter {
            None => Vec::new(),
            Some(FilterArgument::CommaSeparated(text)) => {
                text.split(',').map(String::from).collect()
            }
            Some(FilterArgument::Names(names)) => names,
        };
        let create_sampler = || {
            let defaults = match score {
                true => boxbase_grading::Sampler::with_score(&root.0, count)?,
                false => boxbase_grading::Sampler::new(*root.position(), count),
            };
            Ok(boxbase_grading::Sampler {
                seed,
                play: play.map_or(Ok(Play::default()), str::parse)?,
                open_lines: match open_lines {
                    None => defaults.open_lines,
                    Some(OpenLinesArgument::Exactly(count)) => count..=count,
                    Some(OpenLinesArgument::Between([min, max])) => min..=max,
                },
                positions_per_root,
                choice_matters,
                filters: filter_names
                    .iter()
                    .map(|name| name.parse())
                    .collect::<Result<_, _>>()?,
                distinct,
                split: split.map(str::parse).transpose()?,
                ..defaults
            })
        };
        Ok(Self {
            inner: create_sampler().map_err(convert_grading_error)?,
            has_explicit_play: play.is_some(),
        })
    }

    #[getter]
    fn line_count(&self) -> usize {
        self.inner.root.board().line_count()
    }
}

impl Sampler {
    pub fn sample(&self, tablebase: &Tablebase) -> PyResult<Labels> {
        let mut labels = Labels {
            has_score: self.inner.standing.is_some(),
            has_root: self.inner.positions_per_root.is_some(),
            ..Labels::with_capacity(self.inner.count, self.line_count())?
        };
        let mut exception = PendingException::default();
        let result = self.inner.for_each_batch(tablebase, |batch| {
            for row in &batch {
                labels.arrays.push(row);
            }
            exception.store(check_signals())
        });
        exception.restore(result).map(|()| labels)
    }

    pub fn estimate_seconds(&self, tablebase: &Tablebase) -> PyResult<f64> {
        self.inner
            .estimate_seconds(tablebase)
            .map_err(convert_grading_error)
    }

    /// Writes the sample to `path`. `callback` receives the number of finished rows and the total.
    pub fn export(
        &self,
        tablebase: &Tablebase,
        path: &Path,
        format: Option<&str>,
        callback: Option<&Py<PyAny>>,
    ) -> PyResult<()> {
        let format = format.map_or_else(|| ExportFormat::from_path(path), str::parse);
        let mut exception = PendingException::default();
        let report_progress = |Progress { done, total }| {
            let result = check_signals().and_then(|()| match callback {
                Some(callback) => Python::attach(|py| callback.call1(py, (done, total)).map(drop)),
                None => Ok(()),
            });
            match exception.store(result) {
                Ok(()) => ControlFlow::Continue(()),
                Err(_) => ControlFlow::Break(()),
            }
        };
        let result = Exporter::new(
            &self.inner,
            tablebase,
            format.map_err(convert_grading_error)?,
        )
        .with_progress(report_progress)
        .save(path);
        exception.restore(result)
    }
}

/// Labels `positions`, which must all be on one board.
pub fn label(tablebase: &Tablebase, positions: &[Position]) -> PyResult<Labels> {
    let mut boards = positions.iter().map(Position::board);
    let Some(board) = boards.next() else {
        return Ok(Labels::default());
    };
    if let Some(other) = boards.find(|&other| other != board) {
        return Err(to_value_error(format!(
            "labels are for one board, not {board} and {other}"
        )));
    }
    let mut labels = Labels::with_capacity(positions.len(), board.line_count())?;
    for chunk in positions.chunks(SIGNAL_CHECK_INTERVAL) {
        for result in boxbase_grading::label(tablebase, chunk) {
            labels.arrays.push(&result.map_err(convert_query_error)?);
        }
        check_signals()?;
    }
    Ok(labels)
}
