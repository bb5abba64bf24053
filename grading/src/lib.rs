//! Ground truth for other solvers: grading of their answers, and labelled data sets.
//!
//! [`grade`] checks recorded answers, [`examine`] questions a running agent, and [`Sampler`] draws labelled positions.
//!
//! ```
//! use boxbase_game::Game;
//! use boxbase_grading::{Questions, Rules, Sampler, examine};
//! use boxbase_play::Reply;
//! use boxbase_query::Tablebase;
//!
//! let mut first_line = |game: &Game| Ok(game.position().moves().next().map(Reply::from_line).unwrap_or_default());
//! let questions = Questions::SampledWithTheory(Sampler::new("2x2".parse()?, 500));
//! let report = examine(&Tablebase::default(), &mut first_line, &questions, Rules::default())?;
//! assert!(!report.passed);
//! println!("{report}");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

mod claims;
mod diagnosis;
mod error;
mod exam;
mod grader;
mod label;
mod output_file;
mod report;
mod rules;
mod sample;
mod theory_kind;
mod verdict;

pub use crate::claims::{Claim, Claims};
pub use crate::diagnosis::{Bug, Diagnosis};
pub use crate::error::{ClaimError, Error};
pub use crate::exam::{Questions, Suite, examine};
pub use crate::grader::grade;
pub use crate::label::{LabelledPosition, label};
pub use crate::report::{Failure, OpenLinesScores, Report, Scores, Share, SharedFact, Timeout};
pub use crate::rules::{GradingOptions, Judge, Rules};
pub use crate::sample::{Arrays, ExportFormat, Exporter, Filter, Play, Sampler, Split};
