//! The `agent` command, and the options that the commands for agents share.

use std::io;
use std::net::TcpListener;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use boxbase_play::{Bot, Numbering, WebsocketServer, serve_lines};

use crate::input;
use crate::options::Options;

/// Play, over the line protocol or the course agents' websocket protocol
#[derive(clap::Args)]
#[command(after_help = "Examples:
  echo 2x3/0,3,9 | boxbase agent
  boxbase agent --listen 8081 --seed 7

Within reach its moves are perfect. Out of reach it thinks for up to --budget seconds, and its reply
says \"exact\": false.")]
pub struct Agent {
    /// Serve websockets on a loopback port or at HOST:PORT, instead of using standard input and output
    #[arg(long,  value_name = "PORT", num_args = 0..=1, default_missing_value = "8081")]
    listen: Option<String>,
    /// Let web pages from this origin connect, as in `https://example.org`, or from any with `*`. Pages of
    /// this machine always may
    #[arg(long, value_name = "ORIGIN", requires = "listen")]
    allow_origin: Vec<String>,
    /// The seed that reproduces a series of games [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Reply within this wall-clock time, even if that cancels an exact solve
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    time: Option<Duration>,
}

impl Agent {
    pub fn run(self, options: &Options) -> Result<ExitCode> {
        let mut bot =
            Bot::new(&options.tablebase()?).with_time_limit(self.time.unwrap_or(Duration::MAX));
        if let Some(seed) = self.seed {
            bot = bot.with_seed(seed);
        }
        let Some(listen) = self.listen else {
            let error_count = serve_lines(bot, io::stdin().lock(), io::stdout())?;
            return Ok(if error_count == 0 {
                ExitCode::SUCCESS
            } else {
                ExitCode::FAILURE
            });
        };
        let address = if listen.contains(':') {
            listen
        } else {
            format!("127.0.0.1:{listen}")
        };
        let listener =
            TcpListener::bind(&address).with_context(|| format!("cannot listen on {address}"))?;
        let server = WebsocketServer::new(bot, self.allow_origin)?;
        eprintln!("Playing at ws://{}", listener.local_addr()?);
        server.serve(&listener);
        Ok(ExitCode::SUCCESS)
    }
}

pub fn parse_seconds(text: &str) -> Result<Duration> {
    let duration = Duration::try_from_secs_f64(text.parse()?)?;
    ensure!(!duration.is_zero(), "the time must be greater than zero");
    Ok(duration)
}

#[derive(clap::Args)]
pub struct NumberingOption {
    /// How the input or the other program numbers lines: vertical-first, vertical-by-column, by-column,
    /// vertical-by-column-first, transposed or interleaved. Or a list, or a file with one, of Boxbase's
    /// numbers for its lines 0, 1, 2 and so on
    #[arg(long, value_name = "NAME", default_value = "standard")]
    numbering: String,
}

impl NumberingOption {
    pub fn read(&self) -> Result<Numbering> {
        let path = Path::new(&self.numbering);
        match self.numbering.parse() {
            Err(_) if path.exists() => input::read_text(path)?
                .parse()
                .with_context(|| input::format_path(path)),
            numbering => Ok(numbering?),
        }
    }
}
