//! The HTTP service and the explorer page.
//!
//! ```no_run
//! use boxbase_query::Tablebase;
//! use boxbase_service::{Limits, Server};
//!
//! let server = Server::bind("127.0.0.1:8080", Tablebase::default(), Limits::default())?;
//! let stop = server.catch_signals()?;
//! server.run(stop);
//! # Ok::<(), std::io::Error>(())
//! ```

#![warn(missing_docs)]

mod byte_budget;
mod engine;
mod error;
mod extract;
mod jobs;
mod limits;
mod metrics;
mod middleware;
mod routes;
mod server;
mod settings;
mod socket;
mod table_monitor;

pub use limits::Limits;
pub use server::Server;
pub use settings::Settings;
