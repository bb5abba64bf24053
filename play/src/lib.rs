//! Boxbase's player, both ends of the agent protocols, and matches between two agents.
//!
//! ```
//! use boxbase_game::Game;
//! use boxbase_play::{Bot, Match, Reply};
//! use boxbase_query::Tablebase;
//!
//! let tablebase = Tablebase::default();
//! let mut bot = Bot::new(&tablebase).with_seed(7);
//! assert!(bot.decide(&"3x3/0,4".parse()?)?.exact);
//!
//! let mut first_line = |game: &Game| Ok(game.position().moves().next().map(Reply::from_line).unwrap_or_default());
//! let report = Match::new("3x3".parse()?, 4).play(&tablebase, [&mut bot, &mut first_line], |_| ())?;
//! assert_eq!(report.wins, 4);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

mod agent;
mod bot;
mod error;
mod fields;
mod full_game;
mod game_result;
mod greedy;
mod interval;
mod lookahead;
mod match_report;
mod matches;
mod numbering;
mod protocol;
mod reply;
pub mod seed;

pub use crate::agent::{Agent, Fault};
pub use crate::bot::{Bot, Decision};
pub use crate::error::Error;
pub use crate::fields::{Field, FieldError, Fields};
pub use crate::full_game::{build_balanced_game, build_full_game};
pub use crate::game_result::GameResult;
pub use crate::greedy::choose_greedy_move;
pub use crate::interval::Interval;
pub use crate::lookahead::estimate_complexity;
pub use crate::match_report::{GameSummary, LossCause, MatchReport};
pub use crate::matches::Match;
pub use crate::numbering::{Numbering, NumberingError};
pub use crate::protocol::{
    Connection, OriginPolicy, ProcessAgent, WebsocketAgent, WebsocketServer, serve_lines,
};
pub use crate::reply::{Choice, ChoiceError, Reply};
