//! Locations of tables: parses them, warns of their failures, and binds `manifest` and `download`.

use std::ffi::CString;
use std::path::{self, PathBuf};

use boxbase_query::remote::{self, BaseUrl, Manifest, RemoteOptions};
use boxbase_query::{Location, Tablebase, Unreadable};
use pyo3::create_exception;
use pyo3::exceptions::PyUserWarning;
use pyo3::prelude::*;

use crate::build::run_with_progress;
use crate::error::{convert_query_error, to_value_error};
use crate::tablebase::to_python;

create_exception!(
    boxbase,
    TableWarning,
    PyUserWarning,
    "A table or a location of tables cannot be used, so other tables and solves are tried instead."
);

/// Parses a directory or a URL. A directory becomes absolute, so that it survives `chdir`.
fn parse_location(text: PathBuf) -> PyResult<Location> {
    Ok(match Location::parse(text).map_err(to_value_error)? {
        Location::Directory(directory) => Location::Directory(path::absolute(directory)?),
        url => url,
    })
}

/// Parses `texts`, or else the default location.
pub fn resolve_locations(texts: Option<Vec<PathBuf>>) -> PyResult<Vec<Location>> {
    let texts = texts.unwrap_or_else(|| vec![Tablebase::default_folder()]);
    texts.into_iter().map(parse_location).collect()
}

pub fn find_first_directory(locations: &[Location]) -> PyResult<PathBuf> {
    let directory = locations.iter().find_map(Location::as_directory);
    let create_error = || to_value_error("`tables` must name a directory here, not only URLs");
    Ok(directory.ok_or_else(create_error)?.into())
}

/// The absolute path of `directory`, or else of the default directory.
pub fn resolve_directory(directory: Option<PathBuf>) -> PyResult<PathBuf> {
    find_first_directory(&resolve_locations(directory.map(|path| vec![path]))?)
}

/// Issues a `TableWarning` from any thread. If a filter turns it into an exception, that goes to
/// `sys.unraisablehook`, since the question that met the failure continues.
pub fn warn_of_failure(failure: &Unreadable) {
    Python::attach(|py| {
        let message = CString::new(failure.to_string()).unwrap_or_default();
        if let Err(error) = PyErr::warn(py, &py.get_type::<TableWarning>(), &message, 2) {
            error.write_unraisable(py, None);
        }
    });
}

#[pyfunction]
pub fn write_manifest(
    py: Python<'_>,
    directory: Option<PathBuf>,
    progress: Option<Py<PyAny>>,
) -> PyResult<Bound<'_, PyAny>> {
    let directory = resolve_directory(directory)?;
    let result = run_with_progress(py, progress, |report| {
        Manifest::write(&directory, |file| report(file.bytes))
    })?;
    to_python(py, &result.map_err(convert_query_error)?.tables)
}

#[pyfunction]
pub fn download(
    py: Python<'_>,
    url: &str,
    names: Vec<String>,
    directory: Option<PathBuf>,
    progress: Option<Py<PyAny>>,
) -> PyResult<Vec<PathBuf>> {
    let url: BaseUrl = url.parse().map_err(to_value_error)?;
    let directory = resolve_directory(directory)?;
    let options = RemoteOptions::default();
    let result = run_with_progress(py, progress, |report| {
        remote::download(&url, &names, &directory, options, |file| report(file.bytes))
    })?;
    let tables = result.map_err(convert_query_error)?;
    Ok(tables.into_iter().map(|table| table.path).collect())
}
