//! The interface through which exams and matches query a solver or player.

use boxbase_game::Game;
use boxbase_notation::sanitize_text;

use crate::reply::{ChoiceError, Reply};

/// A solver or player that can take an exam or play a match. Closures implement this trait.
pub trait Agent {
    /// Answers the last position of `game`, which has at least one open line.
    ///
    /// # Errors
    /// If the agent gives no answer. The caller may query it again afterwards.
    fn reply(&mut self, game: &Game) -> Result<Reply, Fault>;

    /// Notifies the agent that `game` has ended, finished or not. Until then, each query continues the
    /// previous one.
    fn end_game(&mut self, _game: &Game) {}

    /// Discards all state, so that the agent behaves like a new process. Returns `false` if it cannot be restarted.
    fn restart(&mut self) -> bool {
        false
    }
}

impl<F: FnMut(&Game) -> Result<Reply, Fault>> Agent for F {
    fn reply(&mut self, game: &Game) -> Result<Reply, Fault> {
        self(game)
    }
}

/// The reason that an agent gave no answer. Control characters in the agent's output are replaced by spaces.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// The agent exited, lost its connection or raised an exception.
    #[error("crashed: {}", sanitize_text(.0))]
    Crashed(String),
    /// The agent did not reply within the timeout.
    #[error("hung: {0}")]
    Hung(String),
    /// The agent's output is not a valid reply.
    #[error("bad reply: {}", sanitize_text(.0))]
    BadReply(String),
    /// The agent chose a line that is already drawn or is not on the board.
    #[error("illegal move: {0}")]
    Illegal(String),
    /// The user interrupted the run, which then produces no report.
    #[error("interrupted")]
    Interrupted,
}

impl From<ChoiceError> for Fault {
    fn from(cause: ChoiceError) -> Self {
        match cause {
            ChoiceError::NoSuchNumber { .. }
            | ChoiceError::NoSuchLocation { .. }
            | ChoiceError::Drawn { .. } => Self::Illegal(cause.to_string()),
            _ => Self::BadReply(cause.to_string()),
        }
    }
}
