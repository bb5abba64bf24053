//! The line protocol and the websocket protocol, each with a client that queries an agent and a server for
//! Boxbase's player.

mod clients;
mod connection;
mod keep_alive;
mod line_server;
mod messages;
mod origin;
mod process;
mod served_games;
mod shell;
mod timed_stream;
mod websocket_client;
mod websocket_server;

pub use self::connection::Connection;
pub use self::line_server::serve_lines;
pub use self::origin::OriginPolicy;
pub use self::process::ProcessAgent;
pub use self::websocket_client::WebsocketAgent;
pub use self::websocket_server::WebsocketServer;
