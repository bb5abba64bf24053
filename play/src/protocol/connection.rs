//! Connects to an agent over either protocol.

use std::time::Duration;

use super::process::ProcessAgent;
use super::websocket_client::WebsocketAgent;
use crate::agent::Agent;
use crate::error::Error;
use crate::numbering::Numbering;

/// The options for connecting to an agent that is another program.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Connection {
    /// The timeout for one reply.
    pub timeout: Duration,
    /// The time limit per move that is announced to a websocket agent.
    pub time_limit: Duration,
    /// The initial numbering of a line-protocol agent. A reply may change it.
    pub numbering: Numbering,
}

impl Connection {
    /// Uses the standard numbering, and the 0.5 s time limit of the course's own programs.
    pub fn new(timeout: Duration) -> Self {
        Self {
            timeout,
            time_limit: Duration::from_millis(500),
            numbering: Numbering::Standard,
        }
    }

    /// Connects to `agent` if it is a `ws://` address, and otherwise runs it as a shell command.
    ///
    /// # Errors
    /// If no agent answers at the address.
    pub fn open(&self, agent: &str) -> Result<Box<dyn Agent + Send>, Error> {
        if ["ws://", "wss://"]
            .iter()
            .any(|scheme| agent.starts_with(scheme))
        {
            Ok(Box::new(
                WebsocketAgent::connect(agent, self.timeout)?.with_time_limit(self.time_limit),
            ))
        } else {
            Ok(Box::new(
                ProcessAgent::new(agent, self.timeout).with_numbering(self.numbering.clone()),
            ))
        }
    }
}
