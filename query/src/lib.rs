//! Exact values and best moves of Dots-and-Boxes positions. Start at [`Tablebase`].
//!
//! This crate is all that a program needs: it re-exports positions, games and their [`notation`]s.
//!
//! ```
//! use boxbase_query::{Tablebase, notation};
//!
//! let record = notation::read("2x2/0,2,6,7,1,4,9,10,5,11,3,8", None)?;
//! let review = Tablebase::open(&Tablebase::default_folder())?.review(&record.game)?;
//! assert_eq!(review.decisive, Some(4));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | Feature | Adds |
//! |---|---|
//! | `build` | Building tables on disk, and verifying them |
//! | `decode` | Text from bytes that may be UTF-16, and a line reader |
//! | `gpu` | Solves and builds on a GPU |
//! | `openapi` | OpenAPI schemas of the results |
//! | `remote` | Tables at HTTP and HTTPS URLs, manifests and downloads |

#![warn(missing_docs)]

mod answer;
mod batch;
mod best_line;
mod budget;
mod cancellation;
mod counters;
mod error;
mod out_of_reach;
mod outcome;
mod player_summary;
mod question;
#[cfg(feature = "remote")]
pub mod remote;
mod replies;
mod review;
mod solve;
mod source;
mod statistics;
mod supervisor;
mod tablebase;
mod tables;
pub mod units;
#[cfg(feature = "build")]
mod verification;

pub use boxbase_formats::table::Fault;
pub use boxbase_game as game;
pub use boxbase_game::{Board, Game, Line, LineSet, Penalty, Player, Position, Standing, Value};
pub use boxbase_notation::{self as notation, Drawing};
pub use boxbase_solver::{Device, Progress};

pub use crate::answer::{Answer, MoveValue};
pub use crate::batch::for_valid;
pub use crate::best_line::BestLine;
pub use crate::budget::{Budget, Cost};
pub use crate::counters::Counters;
pub use crate::error::{Error, SolveFailure, Unreadable};
pub use crate::out_of_reach::{Limit, OutOfReach};
pub use crate::outcome::{Outcome, Winner};
pub use crate::player_summary::{PlayerSummaries, PlayerSummary};
pub use crate::question::{Found, Question};
pub use crate::replies::MoveReplies;
pub use crate::review::{Deeper, Review, ReviewedMove};
pub use crate::source::{Source, SourceKind, SourceName};
pub use crate::statistics::{PositionCount, Statistics};
pub use crate::supervisor::Supervisor;
pub use crate::tablebase::Tablebase;
pub use crate::tables::{Location, LocationError, OpenOptions, TableInfo, TableList};

/// Building tables on disk, and verifying them.
#[cfg(feature = "build")]
pub mod build {
    pub use boxbase_formats::table::Table;
    pub use boxbase_generator::{
        Build, BuildCost, BuildOptions, Built, Error, OptionError, PathConflict,
        ResourceRequirement, Warning, verify,
    };

    pub use crate::verification::TableVerification;
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/rust.md")]
struct Manual;
