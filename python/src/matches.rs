//! Plays a match between named agents or Python functions.

use std::time::Duration;

use boxbase_game::Game;
use boxbase_play::{Agent, Error, Fault, MatchReport, Numbering, Reply, seed};
use boxbase_query::Tablebase;
use pyo3::exceptions::{PyConnectionError, PyKeyboardInterrupt};
use pyo3::prelude::*;

use crate::agent::{FunctionAgent, read_numbering};
use crate::error::{convert_query_error, to_value_error};
use crate::position::GameArgument;
use crate::threads::check_signals;

#[pyclass(module = "boxbase._native", frozen)]
pub struct Match {
    settings: boxbase_play::Match,
    numbering: Numbering,
}

/// Text that names a player, or a function.
#[derive(FromPyObject)]
pub enum Player {
    Named(String),
    Function(Py<PyAny>),
}

#[pymethods]
impl Match {
    #[new]
    fn new(
        start: GameArgument,
        games: usize,
        seed: Option<u64>,
        opening: Option<usize>,
        time: Option<f64>,
        numbering: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Self> {
        let limit = |seconds| {
            let limit = Duration::try_from_secs_f64(seconds)
                .ok()
                .filter(|limit| !limit.is_zero());
            limit.ok_or_else(|| {
                to_value_error(format!("the time for a move is above zero, not {seconds}"))
            })
        };
        let numbering = read_numbering(numbering)?;
        numbering
            .list_lines(start.0.board())
            .map_err(to_value_error)?;
        let settings = boxbase_play::Match {
            start: start.0,
            games,
            seed: seed.unwrap_or_else(seed::generate_seed),
            opening_lines: opening.unwrap_or(boxbase_play::Match::OPENING_LINES),
            time_limit: time.map(limit).transpose()?,
        };
        Ok(Self {
            settings,
            numbering,
        })
    }
}

impl Match {
    pub fn play(&self, tablebase: &Tablebase, players: &[Player; 2]) -> PyResult<MatchReport> {
        let mut one = self.create_agent(tablebase, &players[0], 0)?;
        let mut other = self.create_agent(tablebase, &players[1], 1)?;
        let report = self
            .settings
            .play(tablebase, [&mut one, &mut other], |_| ());
        one.into_exception()
            .or(other.into_exception())
            .map_or_else(|| report.map_err(convert_play_error), Err)
    }

    fn create_agent<'a>(
        &'a self,
        tablebase: &Tablebase,
        player: &'a Player,
        index: u64,
    ) -> PyResult<InterruptibleAgent<'a>> {
        Ok(match player {
            Player::Function(function) => {
                InterruptibleAgent::Function(FunctionAgent::new(function, &self.numbering))
            }
            Player::Named(name) => {
                let agent = self
                    .settings
                    .create_agent(tablebase, name, &self.numbering, index)
                    .map_err(convert_play_error)?;
                InterruptibleAgent::Named {
                    agent,
                    exception: None,
                }
            }
        })
    }
}

/// A player that Ctrl-C interrupts before its next move.
enum InterruptibleAgent<'a> {
    Function(FunctionAgent<'a>),
    Named {
        agent: Box<dyn Agent + Send>,
        exception: Option<PyErr>,
    },
}

impl InterruptibleAgent<'_> {
    fn into_exception(self) -> Option<PyErr> {
        match self {
            Self::Function(FunctionAgent { exception, .. }) | Self::Named { exception, .. } => {
                exception
            }
        }
    }
}

impl Agent for InterruptibleAgent<'_> {
    fn reply(&mut self, game: &Game) -> Result<Reply, Fault> {
        match self {
            Self::Function(function) => function.reply(game),
            Self::Named { agent, exception } => {
                *exception = check_signals().err();
                if exception.is_some() {
                    Err(Fault::Interrupted)
                } else {
                    agent.reply(game)
                }
            }
        }
    }

    fn end_game(&mut self, game: &Game) {
        if let Self::Named { agent, .. } = self {
            agent.end_game(game);
        }
    }
}

fn convert_play_error(error: Error) -> PyErr {
    match error {
        Error::Query(error) => convert_query_error(error),
        Error::Connect { .. } => PyConnectionError::new_err(error.to_string()),
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        _ => to_value_error(error),
    }
}
