//! The messages of the course agents' websocket protocol (github.com/wannesm/dotsandboxes). The agent is the
//! server, and the seats are numbered 1 and 2.

use boxbase_game::{LineLocation, Orientation};
use serde::{Deserialize, Serialize};
use tungstenite::protocol::WebSocketConfig;

/// The maximum length of a message, in bytes.
const MAX_MESSAGE_BYTES: usize = 1 << 16;

/// The maximum size of the write buffer, which holds the pongs for a peer that sends pings and never reads.
const MAX_UNSENT_BYTES: usize = 1 << 18;

pub(super) fn build_config() -> Option<WebSocketConfig> {
    let config = WebSocketConfig::default()
        .read_buffer_size(1 << 12)
        .max_write_buffer_size(MAX_UNSENT_BYTES);
    Some(
        config
            .max_message_size(Some(MAX_MESSAGE_BYTES))
            .max_frame_size(Some(MAX_MESSAGE_BYTES)),
    )
}

/// A line, as the fields `location` and `orientation`.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Location {
    location: [i64; 2],
    orientation: Direction,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Direction {
    H,
    V,
}

impl Location {
    /// # Errors
    /// If the row or column is negative.
    pub fn to_line_location(self) -> Result<LineLocation, String> {
        let orientation = if self.orientation == Direction::H {
            Orientation::Horizontal
        } else {
            Orientation::Vertical
        };
        match self.location.map(usize::try_from) {
            [Ok(row), Ok(column)] => Ok(LineLocation {
                orientation,
                row,
                column,
            }),
            _ => Err(format!(
                "rows and columns count from 0, so there is no line at {:?}",
                self.location
            )),
        }
    }
}

impl From<LineLocation> for Location {
    fn from(location: LineLocation) -> Self {
        let orientation = if location.orientation == Orientation::Horizontal {
            Direction::H
        } else {
            Direction::V
        };
        Self {
            location: [location.row as i64, location.column as i64],
            orientation,
        }
    }
}

/// A message to an agent. `game` identifies a game by any JSON value.
#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub(super) enum ToAgent {
    Start {
        #[serde(default)]
        game: serde_json::Value,
        player: u8,
        timelimit: Option<f64>,
        grid: [usize; 2],
    },
    Action(MoveMessage),
    End(MoveMessage),
}

#[derive(Serialize, Deserialize)]
pub(super) struct MoveMessage {
    #[serde(default)]
    pub game: serde_json::Value,
    #[serde(skip_deserializing)]
    pub player: u8,
    pub nextplayer: u8,
    #[serde(skip_deserializing)]
    pub score: [u16; 2],
    #[serde(flatten)]
    pub line: Location,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub winner: Option<u8>,
}

/// A message from an agent. `exact` and `Error` are extensions that the course's programs ignore.
#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub(super) enum FromAgent {
    Action {
        #[serde(flatten)]
        line: Location,
        #[serde(skip_deserializing)]
        exact: bool,
    },
    Error {
        error: String,
    },
    #[serde(other)]
    Other,
}
