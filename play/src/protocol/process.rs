//! The client side of the line protocol: runs an agent as a child process and queries it.

use std::io::{self, Read, Write};
use std::process::{ChildStderr, ExitStatus};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use boxbase_game::Game;
use boxbase_notation::{LineError, Lines};

use super::shell::ProcessTree;
use crate::agent::{Agent, Fault};
use crate::fields::{Field, Fields};
use crate::full_game::build_balanced_game;
use crate::numbering::Numbering;
use crate::reply::Reply;

/// The time that a process gets to exit after its input or output is closed.
const EXIT_TIMEOUT: Duration = Duration::from_millis(500);
/// The number of trailing bytes of standard error that are kept to explain a crash.
const STDERR_TAIL_BYTES: usize = 400;
/// The maximum number of times that one query is sent if the agent keeps requesting another format.
const MAX_FORMAT_CHANGES: usize = 3;

/// An agent that speaks the line protocol. It reads one position per line, and writes one line of JSON with
/// `value`, `result`, `move` or `policy` for each. After a reply with `"want": "score"` or a new `numbering`,
/// that query is repeated and all later ones are sent in the requested format.
///
/// The process starts on the first query, and restarts after a fault. Dropping the agent kills it and all its
/// children.
pub struct ProcessAgent {
    command: String,
    timeout: Duration,
    format: QueryFormat,
    process: Option<AgentProcess>,
}

/// The format in which an agent receives its queries.
#[derive(Clone, Default, PartialEq)]
struct QueryFormat {
    has_score: bool,
    numbering: Numbering,
}

impl QueryFormat {
    /// Returns this format with the changes that `fields` request.
    fn apply_request(&self, fields: &Fields) -> Result<Self, Fault> {
        let has_score = match fields.get(Field::Want) {
            None => self.has_score,
            Some("score") => true,
            Some(other) => {
                return Err(to_bad_reply(format!(
                    "an agent may want \"score\", not `{other:.40}`"
                )));
            }
        };
        let numbering = fields
            .get(Field::Numbering)
            .map(str::parse)
            .transpose()
            .map_err(to_bad_reply)?;
        Ok(Self {
            has_score,
            numbering: numbering.unwrap_or_else(|| self.numbering.clone()),
        })
    }
}

fn to_bad_reply(cause: impl ToString) -> Fault {
    Fault::BadReply(cause.to_string())
}

impl ProcessAgent {
    /// Creates an agent that runs `command` with `sh -c`, or `cmd /c` on Windows. Each reply must arrive
    /// within `timeout`.
    pub fn new(command: &str, timeout: Duration) -> Self {
        Self {
            command: command.into(),
            timeout,
            format: QueryFormat::default(),
            process: None,
        }
    }

    /// Sets the numbering of the agent's digits, moves and policies.
    #[must_use]
    pub fn with_numbering(mut self, numbering: Numbering) -> Self {
        self.format.numbering = numbering;
        self
    }

    /// Sends a line, and returns the reply's text and fields.
    fn send_request(&mut self, request: &str) -> Result<(String, Fields), Fault> {
        let process = self
            .process
            .take()
            .map_or_else(|| AgentProcess::start(&self.command), Ok);
        let process =
            process.map_err(|error| Fault::Crashed(format!("it cannot start: {error}")))?;
        // If the send fails, the receive below reports the cause.
        process.request_sender.send(format!("{request}\n")).ok();
        let line = match process.reply_receiver.recv_timeout(self.timeout) {
            Ok(line) => line.map_err(to_bad_reply)?,
            Err(RecvTimeoutError::Disconnected) => {
                return Err(Fault::Crashed(process.describe_exit()));
            }
            Err(RecvTimeoutError::Timeout) => {
                return Err(Fault::Hung(format!(
                    "no reply within {:?} (is its output flushed?)",
                    self.timeout
                )));
            }
        };
        // After an invalid line, requests and replies may be out of sync, so the process is dropped.
        let fields = Fields::from_json(&line).map_err(to_bad_reply)?;
        self.process = Some(process);
        Ok((line, fields))
    }
}

impl Agent for ProcessAgent {
    fn reply(&mut self, game: &Game) -> Result<Reply, Fault> {
        for _ in 0..MAX_FORMAT_CHANGES {
            let standing = match self.format.has_score {
                true => game
                    .standing()
                    .or_else(|| build_balanced_game(game.position()).standing()),
                false => None,
            };
            let digits = self
                .format
                .numbering
                .reorder_digits(game.position())
                .map_err(to_bad_reply)?;
            let request = standing.map_or_else(
                || digits.to_string(),
                |standing| digits.format_with_standing(standing),
            );
            let (line, fields) = self.send_request(&request)?;
            let requested_format = self.format.apply_request(&fields)?;
            if requested_format != self.format {
                self.format = requested_format;
                continue;
            }
            let reply = fields.reply().map_err(to_bad_reply)?;
            if reply.is_blank() {
                return Err(to_bad_reply(format!(
                    "`{line:.200}` has no value, result, move or policy"
                )));
            }
            return requested_format
                .numbering
                .convert_reply(game.board(), Reply { standing, ..reply })
                .map_err(to_bad_reply);
        }
        Err(to_bad_reply(format!(
            "it changed its query format {MAX_FORMAT_CHANGES} times in one query"
        )))
    }

    fn restart(&mut self) -> bool {
        self.process = None;
        true
    }
}

impl Drop for ProcessAgent {
    /// Closes the process's input, so that it can exit normally before it is killed.
    fn drop(&mut self) {
        if let Some(process) = &mut self.process {
            process.request_sender = mpsc::channel().0;
            process.wait_for_exit();
        }
    }
}

/// A running agent, and the channels to the threads that serve its three streams.
struct AgentProcess {
    tree: ProcessTree,
    request_sender: Sender<String>,
    reply_receiver: Receiver<Result<String, LineError>>,
    stderr_receiver: Receiver<String>,
}

impl AgentProcess {
    fn start(command: &str) -> io::Result<Self> {
        let mut tree = ProcessTree::start(command)?;
        let mut stdin = tree.shell.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let stdout = tree.shell.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let stderr = tree.shell.stderr.take().ok_or(io::ErrorKind::BrokenPipe)?;

        // A write can block just as a read can, so both run on a detached thread.
        let (request_sender, request_receiver) = mpsc::channel::<String>();
        let (reply_sender, reply_receiver) = mpsc::channel();
        thread::spawn(move || {
            let mut lines = Lines::new(stdout);
            for request in request_receiver {
                stdin.write_all(request.as_bytes()).ok();
                if lines
                    .read_nonblank()
                    .transpose()
                    .is_none_or(|line| reply_sender.send(line).is_err())
                {
                    break;
                }
            }
        });
        let (stderr_sender, stderr_receiver) = mpsc::channel();
        thread::spawn(move || stderr_sender.send(read_last_line(stderr)));
        Ok(Self {
            tree,
            request_sender,
            reply_receiver,
            stderr_receiver,
        })
    }

    fn wait_for_exit(&mut self) -> Option<ExitStatus> {
        let deadline = Instant::now() + EXIT_TIMEOUT;
        while matches!(self.tree.shell.try_wait(), Ok(None)) && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(1));
        }
        self.tree.shell.try_wait().ok()?
    }

    fn describe_exit(mut self) -> String {
        let status = self
            .wait_for_exit()
            .map_or("it closed its output".into(), |status| status.to_string());
        drop(self.tree);
        match self.stderr_receiver.recv_timeout(EXIT_TIMEOUT) {
            Ok(stderr_line) if !stderr_line.is_empty() => {
                format!("{status}, after saying `{stderr_line}`")
            }
            _ => status,
        }
    }
}

/// Reads `stderr` to its end and returns its last line.
fn read_last_line(mut stderr: ChildStderr) -> String {
    let mut tail = Vec::new();
    let mut buffer = [0; 1 << 13];
    while let Ok(length @ 1..) = stderr.read(&mut buffer) {
        tail.extend_from_slice(&buffer[..length]);
        tail.drain(..tail.len().saturating_sub(STDERR_TAIL_BYTES));
    }
    String::from_utf8_lossy(&tail)
        .trim()
        .lines()
        .last()
        .unwrap_or_default()
        .into()
}
