//! Adapts a Python function to the `Agent` trait, and parses its replies.

use boxbase_game::{Board, Game};
use boxbase_play::{Agent, Choice, Fault, Field, Fields, Numbering, Reply};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::types::{PyMapping, PyString};

use crate::error::to_value_error;
use crate::position::{GameArgument, PyPosition};

/// Calls a Python function with each `Position`. An `Exception` counts as a crash of the agent. Any other
/// `BaseException`, such as `KeyboardInterrupt`, interrupts the exam or match.
pub struct FunctionAgent<'a> {
    function: &'a Py<PyAny>,
    numbering: &'a Numbering,
    /// The `BaseException` that interrupted the function, if any.
    pub exception: Option<PyErr>,
}

impl<'a> FunctionAgent<'a> {
    pub fn new(function: &'a Py<PyAny>, numbering: &'a Numbering) -> Self {
        Self {
            function,
            numbering,
            exception: None,
        }
    }
}

impl Agent for FunctionAgent<'_> {
    fn reply(&mut self, game: &Game) -> Result<Reply, Fault> {
        Python::attach(
            |py| match self.function.bind(py).call1((PyPosition(game.clone()),)) {
                Ok(reply) => match read_reply(&reply, game.board(), self.numbering) {
                    Ok(reply) => Ok(Reply {
                        standing: game.standing(),
                        ..reply
                    }),
                    Err(cause) => Err(Fault::BadReply(cause.to_string())),
                },
                Err(exception) if exception.is_instance_of::<PyException>(py) => {
                    Err(Fault::Crashed(exception.to_string()))
                }
                Err(exception) => {
                    self.exception = Some(exception);
                    Err(Fault::Interrupted)
                }
            },
        )
    }
}

/// Reads a mapping with any of `value`, `result`, `move` and `policy`, or a move alone.
pub fn read_reply(
    reply: &Bound<'_, PyAny>,
    board: Board,
    numbering: &Numbering,
) -> PyResult<Reply> {
    let reply = if reply.hasattr("keys")? {
        read_mapping(reply, board)?
    } else {
        Reply {
            choice: Some(Choice::Number(reply.extract()?)),
            ..Reply::default()
        }
    };
    numbering
        .convert_reply(board, reply)
        .map_err(to_value_error)
}

fn read_mapping(mapping: &Bound<'_, PyAny>, board: Board) -> PyResult<Reply> {
    let (mut fields, mut choice, mut unread) = (Fields::default(), None, Vec::new());
    for key in mapping.call_method0("keys")?.try_iter()? {
        let key = key?;
        let (name, content) = (key.str()?, mapping.get_item(&key)?);
        match Field::from_name(name.to_str()?) {
            _ if content.is_none() => {}
            Some(Field::Move | Field::Policy) if choice.is_some() => {
                return Err(to_value_error("give a move or a policy, not both"));
            }
            Some(Field::Move) => choice = Some(Choice::Number(content.extract()?)),
            Some(Field::Policy) => choice = Some(Choice::Policy(read_policy(&content, board)?)),
            Some(field @ Field::Result) if content.is_instance_of::<PyString>() => {
                fields.set(field, content.extract()?)
            }
            Some(field) if field.is_claim() => {
                fields.set(field, &content.extract::<f64>()?.to_string())
            }
            Some(Field::Position) => {}
            _ => unread.push(name.to_string()),
        }
    }
    let reply = fields.reply().map_err(to_value_error)?;
    unread.extend_from_slice(&reply.unread);
    Ok(Reply {
        choice,
        unread: unread.into(),
        ..reply
    })
}

/// Reads a weight for each line, or a mapping from lines to weights.
fn read_policy(policy: &Bound<'_, PyAny>, board: Board) -> PyResult<Vec<f64>> {
    let Ok(mapping) = policy.cast::<PyMapping>() else {
        return policy.try_iter()?.map(|weight| weight?.extract()).collect();
    };
    let mut weights = vec![0.0; board.line_count()];
    for (line, weight) in mapping.items()?.extract::<Vec<(usize, f64)>>()? {
        *weights
            .get_mut(line)
            .ok_or_else(|| to_value_error(format!("{board} has no line {line}")))? = weight;
    }
    Ok(weights)
}

/// Reads a numbering's name, or Boxbase's numbers for the lines 0, 1, 2 and so on. `None` is the standard one.
pub fn read_numbering(argument: Option<&Bound<'_, PyAny>>) -> PyResult<Numbering> {
    let Some(argument) = argument else {
        return Ok(Numbering::Standard);
    };
    if let Ok(name) = argument.cast::<PyString>() {
        return name.to_str()?.parse().map_err(to_value_error);
    }
    let numbers = argument
        .try_iter()?
        .map(|number| Ok(number?.extract::<i64>()?.to_string()));
    numbers
        .collect::<PyResult<Vec<_>>>()?
        .join(",")
        .parse()
        .map_err(to_value_error)
}

/// Boxbase's number for each line of another numbering.
#[pyfunction]
pub fn line_order(board: GameArgument, numbering: &Bound<'_, PyAny>) -> PyResult<Vec<u16>> {
    let lines = read_numbering(Some(numbering))?
        .list_lines(board.position().board())
        .map_err(to_value_error)?;
    Ok(lines.into_iter().map(|line| line.0).collect())
}
