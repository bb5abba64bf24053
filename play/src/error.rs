//! The error type for connecting to agents and playing matches.

use boxbase_game::Position;

/// An error that prevents a connection or a match. An agent's misbehaviour during a game is a
/// [`Fault`](crate::Fault).
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A table is damaged, or a solve was stopped.
    #[error(transparent)]
    Query(#[from] boxbase_query::Error),
    /// No websocket agent answers at an address.
    #[error("cannot connect to {url}: {cause}")]
    Connect {
        /// The address.
        url: String,
        /// The connection error.
        cause: String,
    },
    /// The start position has taken boxes but no score.
    #[error("{0} has taken boxes, so a match needs its score and mover, as in {0}:SCORE-SCORE:A")]
    UnknownScore(Box<Position>),
    /// The start position has no open line.
    #[error("the game is over before it starts")]
    GameOver,
    /// The number of games is zero.
    #[error("a match has at least one game")]
    NoGames,
    /// An agent answered with [`Fault::Interrupted`](crate::Fault::Interrupted).
    #[error("interrupted")]
    Interrupted,
}
