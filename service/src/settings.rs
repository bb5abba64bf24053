//! The options of a server that depend on where it is deployed.

use std::time::Duration;

use boxbase_game::Position;

/// Which web pages may use a server, when it is ready, and how long its answers may be cached.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Settings {
    /// Origins whose web pages may use the server, such as `https://example.org`, or `*` for all.
    /// The server's own pages, pages served from this machine and clients other than browsers always may.
    pub allowed_origins: Vec<String>,
    /// `/ready` returns 503 until a readable whole table covers each of these positions.
    pub required_positions: Vec<Position>,
    /// How long a cache may reuse an answer without revalidating it. Zero requires revalidation on each use.
    pub cache_max_age: Duration,
}
