//! Binds the coordinator and the worker of a cluster build. `boxbase/cluster/` runs them on Dask.

use std::path::PathBuf;

use boxbase_generator::{Error, GradeTasks, Task};
use pyo3::prelude::*;

use crate::build::Build;
use crate::error::{BuildError, convert_build_error};

/// A task's first strip, the strip after its last, its tile count and the IDs of its dependencies.
type TaskTuple = (usize, usize, u64, Vec<usize>);

fn convert_task(task: &Task) -> TaskTuple {
    let dependencies = task.dependencies.clone();
    (
        task.strips.start,
        task.strips.end,
        task.tile_count,
        dependencies,
    )
}

/// Converts `error` to an exception whose attribute `is_transient` says whether to retry.
fn convert_cluster_error(py: Python<'_>, error: Error) -> PyErr {
    let is_transient = error.is_transient();
    let exception = convert_build_error(error);
    let result = exception.value(py).setattr("is_transient", is_transient);
    result.err().unwrap_or(exception)
}

fn make_closed_error() -> PyErr {
    BuildError::new_err("the coordinator is closed")
}

#[pyclass(module = "boxbase._native")]
pub struct Coordinator {
    /// `None` once the build is finished or closed.
    inner: Option<boxbase_generator::Coordinator>,
    /// The result of the latest `list_tasks`.
    grades: Vec<GradeTasks>,
}

#[pymethods]
impl Coordinator {
    #[new]
    fn new(py: Python<'_>, build: &Build) -> PyResult<Self> {
        let result = py.detach(|| boxbase_generator::Coordinator::new(build.0.clone()));
        Ok(Self {
            inner: Some(result.map_err(convert_build_error)?),
            grades: Vec::new(),
        })
    }

    /// Lists the tasks of each remaining grade.
    fn list_tasks(&mut self, py: Python<'_>, worker_count: usize) -> PyResult<Vec<Vec<TaskTuple>>> {
        let inner = self.inner.as_mut().ok_or_else(make_closed_error)?;
        self.grades = py.detach(|| inner.list_tasks(worker_count));
        let convert_grade = |grade: &GradeTasks| grade.tasks.iter().map(convert_task).collect();
        Ok(self.grades.iter().map(convert_grade).collect())
    }

    /// Commits the grade at `index` in the result of `list_tasks`, given its tasks' digests.
    fn commit_grade(&mut self, py: Python<'_>, index: usize, digests: Vec<String>) -> PyResult<()> {
        let inner = self.inner.as_mut().ok_or_else(make_closed_error)?;
        let grade = self.grades.get(index).ok_or_else(|| {
            BuildError::new_err(format!("no grade has been listed at index {index}"))
        })?;
        py.detach(|| inner.commit_grade(grade, &digests))
            .map_err(|error| convert_cluster_error(py, error))
    }

    fn rescan(&mut self, py: Python<'_>) -> PyResult<()> {
        let inner = self.inner.as_mut().ok_or_else(make_closed_error)?;
        py.detach(|| inner.rescan())
            .map_err(|error| convert_cluster_error(py, error))
    }

    fn finish(&mut self, py: Python<'_>) -> PyResult<PathBuf> {
        let inner = self.inner.take().ok_or_else(make_closed_error)?;
        let built = py.detach(|| inner.finish()).map_err(convert_build_error)?;
        Ok(built.path)
    }

    /// Releases the lock of the work directory, which a traceback would otherwise keep alive.
    fn close(&mut self, py: Python<'_>) {
        let inner = self.inner.take();
        py.detach(|| drop(inner));
    }
}

#[pyclass(module = "boxbase._native")]
pub struct Worker(std::sync::Mutex<boxbase_generator::Worker>);

#[pymethods]
impl Worker {
    #[new]
    fn new(py: Python<'_>, build: &Build) -> PyResult<Self> {
        let worker = py
            .detach(|| boxbase_generator::Worker::new(&build.0))
            .map_err(|error| convert_cluster_error(py, error))?;
        Ok(Self(worker.into()))
    }

    /// Computes the strips `start..end` into a part, and returns its digest.
    fn run(&mut self, py: Python<'_>, start: usize, end: usize) -> PyResult<String> {
        let worker = self.0.get_mut().unwrap_or_else(|error| error.into_inner());
        py.detach(|| worker.run(start..end))
            .map_err(|error| convert_cluster_error(py, error))
    }
}
