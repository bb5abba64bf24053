//! The native `Tablebase`, whose methods call the libraries without the GIL.

use std::ffi::OsString;
use std::fmt::Display;
use std::path::PathBuf;

use boxbase_game::Position;
use boxbase_notation::Drawing;
use boxbase_play::Bot;
use boxbase_query::{Budget, Error, Location, OpenOptions, PlayerSummaries, TableList};
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyIterator;
use pythonize::pythonize;
use serde::Serialize;

use crate::batch::Batch;
use crate::build::parse_device;
use crate::error::{convert_query_error, to_value_error};
use crate::grading::{self, Rules};
use crate::locations::{find_first_directory, resolve_locations, warn_of_failure};
use crate::matches::{Match, Player};
use crate::position::{GameArgument, RecordArgument};
use crate::sample::{self, Labels, Sampler};
use crate::theory::{self, GraphArgument};
use crate::threads::{SignalSupervisor, run_without_gil};

type Object<'py> = PyResult<Bound<'py, PyAny>>;
/// A report's fields and its text.
type ReportWithText<'py> = PyResult<(Bound<'py, PyAny>, String)>;

#[pyclass(module = "boxbase._native", frozen)]
pub struct Tablebase {
    inner: boxbase_query::Tablebase,
}

impl Tablebase {
    /// Runs `query` without the GIL. If a whole table covers `position`, no thread pool is entered.
    fn run_query<T: Send>(
        &self,
        py: Python<'_>,
        position: &Position,
        query: impl FnOnce(&boxbase_query::Tablebase) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        match self.inner.find_local(position) {
            Some(source) if source.is_whole() => py
                .detach(|| query(&self.inner))
                .map_err(convert_query_error),
            _ => run_without_gil(py, || query(&self.inner).map_err(convert_query_error)),
        }
    }
}

fn describe_tables<'py>(
    py: Python<'py>,
    tables: TableList,
) -> PyResult<Vec<(String, Bound<'py, PyAny>)>> {
    let describe_tables = |table: Result<_, _>| {
        to_python(
            py,
            &table.map_err(Error::from).map_err(convert_query_error)?,
        )
    };
    tables
        .into_iter()
        .map(|(name, table)| Ok((name, describe_tables(table)?)))
        .collect()
}

pub fn to_python<'py>(py: Python<'py>, result: &impl Serialize) -> Object<'py> {
    Ok(pythonize(py, result)?)
}

fn convert_report<'py>(
    py: Python<'py>,
    report: &(impl Serialize + Display),
) -> ReportWithText<'py> {
    Ok((to_python(py, report)?, report.to_string()))
}

#[pymethods]
impl Tablebase {
    #[new]
    fn new(
        locations: Option<Vec<PathBuf>>,
        seconds: Option<f64>,
        memory: Option<u64>,
        mmap: bool,
        progress: Option<Py<PyAny>>,
        device: Option<&str>,
    ) -> PyResult<Self> {
        let budget = seconds.map_or_else(Budget::default, Budget::of_seconds);
        if !(0.0..).contains(&budget.seconds) {
            return Err(to_value_error(format!(
                "a budget is zero or more seconds, not {}",
                budget.seconds
            )));
        }
        let budget = Budget {
            memory: memory.unwrap_or(budget.memory),
            ..budget
        };
        let options = OpenOptions::default().with_mmap(mmap);
        let inner = boxbase_query::Tablebase::open_with(&resolve_locations(locations)?, &options)
            .map_err(convert_query_error)?
            .with_budget(budget)
            .with_device(parse_device(device)?)
            .with_supervisor(SignalSupervisor(progress));
        inner.set_error_handler(warn_of_failure);
        Ok(Self { inner })
    }

    /// The absolute path or the URL of each location.
    #[getter]
    fn locations(&self) -> Vec<OsString> {
        let to_text = |location: &Location| match location.as_directory() {
            Some(directory) => directory.into(),
            None => location.to_string().into(),
        };
        self.inner.locations().iter().map(to_text).collect()
    }

    #[getter]
    fn missing_directories(&self) -> Vec<String> {
        let locations = self.inner.locations().iter();
        let missing = locations.filter(|location| location.is_missing_directory());
        missing.map(Location::to_string).collect()
    }

    #[getter]
    fn folder(&self) -> PyResult<PathBuf> {
        find_first_directory(self.inner.locations())
    }

    fn tables<'py>(&self, py: Python<'py>) -> PyResult<Vec<(String, Bound<'py, PyAny>)>> {
        let tables = py.detach(|| self.inner.refresh().map(|()| self.inner.tables()));
        describe_tables(py, tables.map_err(convert_query_error)?)
    }

    fn built_in_tables<'py>(&self, py: Python<'py>) -> PyResult<Vec<(String, Bound<'py, PyAny>)>> {
        describe_tables(py, self.inner.built_in_tables())
    }

    fn value(&self, py: Python<'_>, argument: GameArgument) -> PyResult<i16> {
        Ok(self
            .run_query(py, argument.position(), |tablebase| {
                tablebase.value(argument.position())
            })?
            .0)
    }

    fn query<'py>(&self, py: Python<'py>, argument: RecordArgument) -> Object<'py> {
        let position = argument.0.game.position();
        to_python(
            py,
            &self
                .run_query(py, position, |tablebase| tablebase.answer(position))?
                .in_record(&argument.0),
        )
    }

    fn query_with_replies<'py>(&self, py: Python<'py>, argument: RecordArgument) -> Object<'py> {
        let query = || {
            self.inner
                .answer_with_replies(&argument.0)
                .map_err(convert_query_error)
        };
        to_python(py, &run_without_gil(py, query)?)
    }

    fn summarize_players<'py>(&self, py: Python<'py>, games: Vec<RecordArgument>) -> Object<'py> {
        let summarize = || {
            let mut summaries = PlayerSummaries::default();
            for game in &games {
                summaries.add(
                    &self
                        .inner
                        .review_record(&game.0)
                        .map_err(convert_query_error)?,
                );
            }
            Ok(summaries)
        };
        to_python(py, &run_without_gil(py, summarize)?)
    }

    fn explain<'py>(&self, py: Python<'py>, argument: RecordArgument) -> Object<'py> {
        to_python(py, &theory::explain(py, &self.inner, &argument.0)?)
    }

    fn coins<'py>(&self, py: Python<'py>, graph: GraphArgument) -> Object<'py> {
        to_python(py, &theory::coins(py, &self.inner, &graph)?)
    }

    fn draw(&self, py: Python<'_>, argument: RecordArgument) -> PyResult<String> {
        let position = argument.0.game.position();
        let answer = self.run_query(py, position, |tablebase| tablebase.answer(position))?;
        Ok(Drawing::from_record(&argument.0)
            .with_labels(answer.labels())
            .to_string())
    }

    fn best_line<'py>(&self, py: Python<'py>, argument: RecordArgument) -> Object<'py> {
        let position = argument.0.game.position();
        to_python(
            py,
            &self
                .run_query(py, position, |tablebase| tablebase.best_line(position))?
                .in_record(&argument.0),
        )
    }

    fn stats<'py>(&self, py: Python<'py>, argument: GameArgument) -> Object<'py> {
        let count = || {
            self.inner
                .count_positions(argument.position())
                .map_err(convert_query_error)
        };
        to_python(py, &run_without_gil(py, count)?)
    }

    fn review<'py>(&self, py: Python<'py>, argument: RecordArgument) -> Object<'py> {
        to_python(
            py,
            &self.run_query(py, argument.0.game.start(), |tablebase| {
                tablebase.review_record(&argument.0)
            })?,
        )
    }

    fn decide<'py>(&self, py: Python<'py>, argument: GameArgument, seed: u64) -> Object<'py> {
        let mut bot = Bot::new(&self.inner).with_seed(seed);
        to_python(
            py,
            &self.run_query(py, argument.position(), |_| bot.decide(&argument.0))?,
        )
    }

    fn values<'py>(&self, py: Python<'py>, batch: &Batch) -> PyResult<Bound<'py, PyArray1<i16>>> {
        let values = || {
            self.inner
                .values(&batch.0)
                .into_iter()
                .map(|value| Ok(value.map_err(convert_query_error)?.0))
                .collect()
        };
        Ok(PyArray1::from_vec(py, run_without_gil(py, values)?))
    }

    fn label(&self, py: Python<'_>, batch: &Batch) -> PyResult<Labels> {
        run_without_gil(py, || sample::label(&self.inner, &batch.0))
    }

    fn sample(&self, py: Python<'_>, sampler: &Sampler) -> PyResult<Labels> {
        run_without_gil(py, || sampler.sample(&self.inner))
    }

    fn estimate_sample(&self, py: Python<'_>, sampler: &Sampler) -> PyResult<f64> {
        run_without_gil(py, || sampler.estimate_seconds(&self.inner))
    }

    fn export_sample(
        &self,
        py: Python<'_>,
        sampler: &Sampler,
        path: PathBuf,
        format: Option<&str>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<()> {
        run_without_gil(py, || {
            sampler.export(&self.inner, &path, format, progress.as_ref())
        })
    }

    fn examine<'py>(
        &self,
        py: Python<'py>,
        agent: Py<PyAny>,
        reset: Option<Py<PyAny>>,
        sampler: &Sampler,
        question_set: &str,
        rules: &Rules,
    ) -> ReportWithText<'py> {
        convert_report(
            py,
            &run_without_gil(py, || {
                grading::examine(
                    &self.inner,
                    &agent,
                    reset.as_ref(),
                    sampler,
                    question_set,
                    rules,
                )
            })?,
        )
    }

    fn grade_claims<'py>(
        &self,
        py: Python<'py>,
        claims: Py<PyIterator>,
        rules: &Rules,
    ) -> ReportWithText<'py> {
        convert_report(
            py,
            &run_without_gil(py, || grading::grade_claims(&self.inner, &claims, rules))?,
        )
    }

    fn grade_file<'py>(
        &self,
        py: Python<'py>,
        path: PathBuf,
        rules: &Rules,
    ) -> ReportWithText<'py> {
        convert_report(
            py,
            &run_without_gil(py, || grading::grade_file(&self.inner, &path, rules))?,
        )
    }

    fn play<'py>(
        &self,
        py: Python<'py>,
        settings: &Match,
        one: Player,
        other: Player,
    ) -> ReportWithText<'py> {
        convert_report(
            py,
            &run_without_gil(py, || settings.play(&self.inner, &[one, other]))?,
        )
    }
}
