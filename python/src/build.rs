//! Binds building, estimating and verifying tables. `boxbase/_build.py` wraps it.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{panic, thread};

use boxbase_generator::verify::VerifyOptions;
use boxbase_generator::{BuildOptions, Device, Error, Progress};
use boxbase_query::{Source, Tablebase};
use bytesize::ByteSize;
use pyo3::prelude::*;
use pythonize::pythonize;

use crate::error::{TableError, convert_build_error, convert_query_error, to_value_error};
use crate::locations::resolve_directory;
use crate::position::{GameArgument, PyPosition};
use crate::threads::{check_signals, run_without_gil};

/// The longest interval between two checks for Ctrl-C.
const SIGNAL_POLL_INTERVAL: Duration = Duration::from_millis(50);

#[pyfunction]
pub fn parse_size(text: &str) -> PyResult<u64> {
    match text.parse::<ByteSize>() {
        Ok(size) => Ok(size.0),
        Err(_) => Err(to_value_error(format!(
            "expected a size such as 500M, 8G or 8GiB, not {text:?}"
        ))),
    }
}

/// Parses the argument `device`, or else `BOXBASE_DEVICE`.
pub fn parse_device(name: Option<&str>) -> PyResult<Device> {
    name.map_or_else(Device::from_env, str::parse)
        .map_err(to_value_error)
}

#[pyclass(module = "boxbase._native", frozen)]
pub struct Build(pub boxbase_generator::Build);

#[pymethods]
impl Build {
    #[new]
    #[expect(
        clippy::too_many_arguments,
        reason = "each is an argument of `boxbase.build`"
    )]
    fn new(
        py: Python<'_>,
        root: GameArgument,
        directory: Option<PathBuf>,
        threads: Option<usize>,
        memory: Option<u64>,
        keep_every: Option<usize>,
        depth: Option<usize>,
        device: Option<&str>,
    ) -> PyResult<Self> {
        let options = BuildOptions {
            threads,
            memory,
            keep_every,
            depth,
            device: parse_device(device)?,
            ..BuildOptions::default()
        };
        let directory = resolve_directory(directory)?;
        run_without_gil(py, || {
            let build = boxbase_generator::Build::new(root.position(), &directory, options)
                .map_err(convert_build_error)?;
            Ok(Self(build.with_warning_handler(|warning| {
                log_warning(&warning.to_string())
            })))
        })
    }

    #[getter]
    fn path(&self) -> PathBuf {
        self.0.path()
    }

    /// The memory cap in bytes, with its default filled in.
    #[getter]
    fn memory(&self) -> Option<u64> {
        self.0.options().memory
    }

    fn estimate<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.0.cost())?)
    }

    fn run(&self, py: Python<'_>, progress: Option<Py<PyAny>>) -> PyResult<PathBuf> {
        let result = run_with_progress(py, progress, |report| self.0.run(report))?;
        Ok(result.map_err(convert_build_error)?.path)
    }
}

/// Sends a warning to the logger `boxbase`, which prints to standard error by default.
pub fn log_warning(message: &str) {
    Python::attach(|py| {
        let log = || {
            let logger = py
                .import("logging")?
                .call_method1("getLogger", ("boxbase",))?;
            logger.call_method1("warning", (message,))
        };
        if let Err(error) = log() {
            error.write_unraisable(py, None);
        }
    });
}

/// [`VerifyOptions`] as a Python dictionary.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct VerifyArguments {
    samples: usize,
    seed: u64,
    budget: f64,
    full: bool,
    threads: Option<usize>,
    memory: Option<u64>,
}

impl From<VerifyArguments> for VerifyOptions {
    fn from(arguments: VerifyArguments) -> Self {
        Self {
            samples: arguments.samples,
            seed: arguments.seed,
            budget: arguments.budget,
            full: arguments.full,
            threads: arguments.threads,
            memory: arguments.memory,
        }
    }
}

/// A table, given by a position that it covers or by its path.
#[derive(FromPyObject)]
pub enum TableSelector {
    Position(Py<PyPosition>),
    Path(PathBuf),
}

#[pyfunction]
pub fn verify(
    py: Python<'_>,
    table: TableSelector,
    directory: Option<PathBuf>,
    options: VerifyArguments,
    progress: Option<Py<PyAny>>,
) -> PyResult<Bound<'_, PyAny>> {
    let tablebase = open_tablebase(directory)?;
    let source = match table {
        TableSelector::Path(path) => match tablebase.open_table_at(&path) {
            Ok(table) => Ok(Some(Source::from(table))),
            Err(error) => Err(error.into()),
        },
        TableSelector::Position(position) => {
            tablebase.find_table_to_verify(position.extract::<GameArgument>(py)?.position())
        }
    };
    let source = source.map_err(convert_verify_error)?;
    let table = source
        .as_ref()
        .and_then(Source::table)
        .ok_or_else(|| TableError::new_err("no table covers the position"))?;
    let result = run_with_progress(py, progress, |report| {
        boxbase_generator::verify::verify(table, options.into(), |_, step| report(step))
    })?;
    Ok(pythonize(py, &result.map_err(convert_verify_error)?)?)
}

#[pyfunction]
pub fn verify_all(
    py: Python<'_>,
    directory: Option<PathBuf>,
    options: VerifyArguments,
    progress: Option<Py<PyAny>>,
) -> PyResult<Bound<'_, PyAny>> {
    let tablebase = open_tablebase(directory)?;
    let result = run_with_progress(py, progress, |report| {
        tablebase.verify_all(options.into(), |_, _, step| report(step))
    })?;
    Ok(pythonize(py, &result.map_err(convert_verify_error)?)?)
}

fn open_tablebase(directory: Option<PathBuf>) -> PyResult<Tablebase> {
    Tablebase::open(&resolve_directory(directory)?).map_err(convert_query_error)
}

fn convert_verify_error(error: Error) -> PyErr {
    match error {
        Error::Table(_)
        | Error::WrongValue { .. }
        | Error::DigestMismatch { .. }
        | Error::NoValueChecked { .. }
        | Error::UnfinishedTable(_) => TableError::new_err(error.to_string()),
        error => convert_build_error(error),
    }
}

type ProgressCallback<'a> = &'a mut (dyn FnMut(Progress) -> ControlFlow<()> + Send);

/// Runs `job` on another thread, while this one calls `progress` and polls for signals, which
/// Python delivers only to its main thread. An exception from either cancels the job.
pub fn run_with_progress<T: Send>(
    py: Python<'_>,
    progress: Option<Py<PyAny>>,
    job: impl FnOnce(ProgressCallback<'_>) -> T + Send,
) -> PyResult<T> {
    let forward_progress = |receiver: mpsc::Receiver<Progress>| loop {
        match (receiver.recv_timeout(SIGNAL_POLL_INTERVAL), &progress) {
            (Err(RecvTimeoutError::Disconnected), _) => return Ok::<_, PyErr>(()),
            (Ok(Progress { done, total }), Some(progress)) => {
                Python::attach(|py| progress.call1(py, (done, total)).map(drop))?;
            }
            _ => {}
        }
        check_signals()?;
    };
    py.detach(|| {
        thread::scope(|scope| {
            // Once `forward_progress` has dropped the receiver, the next report cancels the job.
            let (sender, receiver) = mpsc::sync_channel(1);
            let mut report = move |step| match sender.send(step) {
                Ok(()) => ControlFlow::Continue(()),
                Err(_) => ControlFlow::Break(()),
            };
            let job_thread = scope.spawn(move || job(&mut report));
            forward_progress(receiver)?;
            let result = job_thread.join();
            Ok(result.unwrap_or_else(|payload| panic::resume_unwind(payload)))
        })
    })
}
