//! Grades Python functions, iterables of claims and claims files.

use std::iter;
use std::path::{Path, PathBuf};

use boxbase_game::Game;
use boxbase_grading::{Claim, Claims, Error, GradingOptions, Questions, Report, Suite};
use boxbase_play::{Agent, Fault, Numbering, Reply};
use boxbase_query::Tablebase;
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyString};

use crate::agent::{FunctionAgent, read_numbering, read_reply};
use crate::error::{convert_grading_error, to_value_error};
use crate::position::{self, GameArgument};
use crate::sample::Sampler;
use crate::threads::check_signals;

/// Number of positions that are labelled, or claims that are read, between two checks for Ctrl-C.
pub const SIGNAL_CHECK_INTERVAL: usize = 1 << 15;

/// The options of grading, and the solver's line numbering.
#[pyclass(module = "boxbase._native", frozen)]
pub struct Rules {
    options: GradingOptions,
    numbering: Numbering,
}

#[pymethods]
impl Rules {
    #[new]
    fn new(
        judge: &str,
        tolerance: f64,
        numbering: Option<&Bound<'_, PyAny>>,
        failures: Option<PathBuf>,
    ) -> PyResult<Self> {
        let rules = judge
            .parse()
            .and_then(|judge| boxbase_grading::Rules::new(judge, tolerance));
        Ok(Self {
            options: GradingOptions {
                rules: rules.map_err(convert_grading_error)?,
                failures_path: failures,
            },
            numbering: read_numbering(numbering)?,
        })
    }
}

/// Holds a Python exception while the grading library, which sees only an interruption, unwinds.
#[derive(Default)]
pub struct PendingException(Option<PyErr>);

impl PendingException {
    /// Stores the exception in `result`, if any, and replaces it with [`Error::Interrupted`].
    pub fn store<T>(&mut self, result: PyResult<T>) -> Result<T, Error> {
        result.map_err(|exception| {
            self.0 = Some(exception);
            Error::Interrupted
        })
    }

    /// Returns the stored exception if there is one, and otherwise `result`.
    pub fn restore<T>(self, result: Result<T, Error>) -> PyResult<T> {
        match self.0 {
            Some(exception) => Err(exception),
            None => result.map_err(convert_grading_error),
        }
    }
}

/// A Python function whose state the optional function `reset` discards.
struct ResettableAgent<'a> {
    function: FunctionAgent<'a>,
    reset: Option<&'a Py<PyAny>>,
}

impl Agent for ResettableAgent<'_> {
    fn reply(&mut self, game: &Game) -> Result<Reply, Fault> {
        match self.function.exception {
            Some(_) => Err(Fault::Interrupted),
            None => self.function.reply(game),
        }
    }

    fn restart(&mut self) -> bool {
        let Some(reset) = self.reset else {
            return false;
        };
        if let Err(exception) = Python::attach(|py| reset.call0(py)) {
            self.function.exception = Some(exception);
        }
        true
    }
}

/// Examines `function`. `question_set` is `sample`, `all` or `suite`, which uses only the sampler's seed.
pub fn examine(
    tablebase: &Tablebase,
    function: &Py<PyAny>,
    reset: Option<&Py<PyAny>>,
    sampler: &Sampler,
    question_set: &str,
    rules: &Rules,
) -> PyResult<Report> {
    let selection = sampler.inner.clone();
    let questions = match question_set {
        "suite" => Questions::Suite(
            Suite::generate(tablebase, selection.seed).map_err(convert_grading_error)?,
        ),
        "all" => Questions::All(selection),
        _ if sampler.has_explicit_play => Questions::Sampled(selection),
        _ => Questions::SampledWithTheory(selection),
    };
    for board in questions.boards() {
        rules.numbering.list_lines(board).map_err(to_value_error)?;
    }
    let mut agent = ResettableAgent {
        function: FunctionAgent::new(function, &rules.numbering),
        reset,
    };
    let report = boxbase_grading::examine(tablebase, &mut agent, &questions, rules.options.clone());
    PendingException(agent.function.exception).restore(report)
}

fn read_claim(claim: &Bound<'_, PyAny>, numbering: &Numbering) -> PyResult<Claim> {
    let mut position = claim.get_item("position")?;
    if let Ok(text) = position.cast::<PyString>() {
        let converted = numbering
            .convert_text(text.to_str()?)
            .map_err(to_value_error)?;
        position = PyString::new(claim.py(), &converted).into_any();
    }
    let GameArgument(game) = position.extract()?;
    let reply = read_reply(claim, game.board(), numbering)?;
    Ok(Claim::new(&game, reply))
}

pub fn grade_claims(
    tablebase: &Tablebase,
    claims: &Py<PyIterator>,
    rules: &Rules,
) -> PyResult<Report> {
    let read_chunk = |py: Python<'_>| -> Vec<_> {
        let items = claims.bind(py).clone().take(SIGNAL_CHECK_INTERVAL);
        items
            .map(|item| read_claim(&item?, &rules.numbering))
            .collect()
    };
    let mut exception = PendingException::default();
    let claims = iter::repeat_with(|| Python::attach(read_chunk))
        .take_while(|chunk| !chunk.is_empty())
        .flat_map(|chunk| check_signals().err().map(Err).into_iter().chain(chunk))
        .map(|claim| exception.store(claim));
    let report = boxbase_grading::grade(tablebase, claims, rules.options.clone());
    exception.restore(report)
}

pub fn grade_file(tablebase: &Tablebase, path: &Path, rules: &Rules) -> PyResult<Report> {
    rules
        .options
        .check_claims_path(path)
        .map_err(convert_grading_error)?;
    let claims = Claims::new(position::open_file(path)?)
        .and_then(|claims| claims.with_numbering(rules.numbering.clone()).read_ahead())
        .map_err(convert_grading_error)?;
    let mut exception = PendingException::default();
    let claims = claims.enumerate().map(|(index, claim)| {
        if index.is_multiple_of(SIGNAL_CHECK_INTERVAL) {
            exception.store(check_signals())?;
        }
        claim
    });
    let report = boxbase_grading::grade(tablebase, claims, rules.options.clone());
    exception.restore(report)
}
