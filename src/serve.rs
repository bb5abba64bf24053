//! `boxbase serve`: parses the server's options, sets up logging, and runs the server.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::num::NonZeroU16;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use boxbase_query::{Budget, Position, notation};
use boxbase_service::{Limits, Server, Settings};
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::filter::LevelFilter;

use crate::options::{Options, format_locations};

/// The default of `--review-budget` is this multiple of `--budget`, up to the default of `Limits::review_time`.
const REVIEW_BUDGET_FACTOR: f64 = 20.0;
/// Log lines past this many unwritten ones are dropped, so that a blocked standard error never delays a response.
const MAX_BUFFERED_LOG_LINES: usize = 8192;

/// Run the HTTP service and the explorer page
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  boxbase serve --open\n  boxbase serve --listen 127.0.0.1:9000 --require 4x4"
)]
pub struct Serve {
    /// The address and port to listen on
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8080")]
    listen: String,
    /// Open the page in the browser
    #[arg(long)]
    open: bool,
    /// How many long solves run at once, each within the budget
    #[arg(long, value_name = "N", default_value = "1")]
    solves: NonZeroU16,
    /// The longest solve for a deeper review [default: 20 times --budget, and 60 at most]
    #[arg(long, value_name = "SECONDS")]
    review_budget: Option<u32>,
    /// Let web pages from this origin use the server, as in `https://example.org`, or `*` for all. Pages from
    /// this machine always may. Repeatable
    #[arg(long, value_name = "ORIGIN")]
    allow_origin: Vec<String>,
    /// Make /ready return 503 until a readable whole table covers this position. Repeatable
    #[arg(long, value_name = "POSITION", value_parser = parse_position)]
    require: Vec<Position>,
    /// Let proxies and browsers reuse an answer for this long without revalidating it
    #[arg(long, value_name = "SECONDS", default_value = "0")]
    cache_max_age: u32,
    /// Log only warnings and errors, not each request
    #[arg(long, short)]
    quiet: bool,
}

fn parse_position(text: &str) -> Result<Position> {
    Ok(*notation::read(text, None)?.game.position())
}

impl Serve {
    pub fn run(self, options: &Options) -> Result<ExitCode> {
        let _flush_on_exit = initialize_logging(self.quiet);
        let budget = options.budget();
        let limits = self.compute_limits(budget);
        // Unless `--memory` is given, the memory limit is the default for the longest allowed solve.
        let longest_seconds = budget.seconds.max(limits.review_time.as_secs_f64());
        let tablebase = options.tablebase()?.with_budget(Budget {
            memory: options.compute_budget(longest_seconds).memory,
            ..budget
        });
        let locations = format_locations(&tablebase);
        let server = Server::bind(&self.listen, tablebase, limits)
            .with_context(|| format!("cannot listen on {}", self.listen))?
            .with_settings(Settings {
                allowed_origins: self.allow_origin,
                required_positions: self.require,
                cache_max_age: Duration::from_secs(self.cache_max_age.into()),
            });
        let stop = server.catch_signals()?;
        let address = server.address()?;
        eprintln!("Serving the tables in {locations} at http://{address}");
        if self.open
            && let Err(error) = open::that_detached(format!("http://{}/", to_connectable(address)))
        {
            eprintln!("No browser could be opened: {error}");
        }
        server.run(stop);
        Ok(ExitCode::SUCCESS)
    }

    fn compute_limits(&self, budget: Budget) -> Limits {
        let defaults = Limits::default();
        let review_seconds = self.review_budget.map_or_else(
            || (REVIEW_BUDGET_FACTOR * budget.seconds).min(defaults.review_time.as_secs_f64()),
            f64::from,
        );
        Limits {
            solves: self.solves.get().into(),
            review_time: Duration::from_secs_f64(review_seconds),
            ..defaults
        }
    }
}

/// Sends the log to standard error from another thread. Dropping the guard flushes it.
fn initialize_logging(is_quiet: bool) -> WorkerGuard {
    let (writer, guard) = NonBlockingBuilder::default()
        .buffered_lines_limit(MAX_BUFFERED_LOG_LINES)
        .finish(io::stderr());
    let level = if is_quiet {
        LevelFilter::WARN
    } else {
        LevelFilter::INFO
    };
    tracing_subscriber::fmt()
        .with_writer(writer)
        .with_max_level(level)
        .with_target(false)
        .init();
    guard
}

/// Replaces an unspecified address, to which a browser cannot connect, with the loopback address.
fn to_connectable(mut address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() {
            Ipv4Addr::LOCALHOST.into()
        } else {
            Ipv6Addr::LOCALHOST.into()
        });
    }
    address
}

#[test]
fn an_unspecified_address_is_replaced_with_loopback() {
    let addresses = ["0.0.0.0:80", "[::]:81", "10.0.0.2:82"]
        .map(|text| to_connectable(text.parse().unwrap()).to_string());
    assert_eq!(addresses, ["127.0.0.1:80", "[::1]:81", "10.0.0.2:82"]);
}
