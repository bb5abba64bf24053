//! The rules of Dots-and-Boxes, with no I/O.
//!
//! ```
//! use boxbase_game::{Line, Position};
//!
//! let position: Position = "1x1:1110".parse()?;
//! assert_eq!(position.moves().collect::<Vec<_>>(), [Line(3)]);
//! assert_eq!(position.count_boxes_completed_by(Line(3)), 1);
//! # Ok::<(), boxbase_game::Error>(())
//! ```

#![warn(missing_docs)]

mod board;
mod error;
mod game;
mod geometry;
mod graph;
mod limits;
mod line;
mod line_set;
mod peel;
mod player;
mod position;
mod serialization;
mod symmetry;
mod text;
mod value;

pub use board::{Board, Square};
pub use error::Error;
pub use game::Game;
pub use graph::Graph;
pub use line::{Line, LineLocation, Orientation};
pub use line_set::LineSet;
pub use peel::Peeled;
pub use player::{FinalScore, Owner, Player, Standing};
pub use position::Position;
pub use symmetry::Symmetry;
pub use value::{Penalty, Value};
