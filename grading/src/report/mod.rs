//! The result of grading a solver.

mod builder;
mod facts;
mod failure_file;
mod scores;
mod text;

use boxbase_game::{Line, Position, Standing, Value};
use boxbase_play::GameResult;
use boxbase_query::OutOfReach;
use serde::Serialize;

pub(crate) use self::builder::ReportBuilder;
pub use self::facts::SharedFact;
pub use self::scores::{Scores, Share};
use crate::diagnosis::Diagnosis;
use crate::rules::Rules;

/// The result of grading a solver. `Display` formats it for a person.
#[derive(Debug, Clone, Serialize)]
pub struct Report {
    /// Whether every position was judged and every answer was right.
    pub passed: bool,
    /// The scores over all positions.
    #[serde(flatten)]
    pub overall: Scores,
    /// The scores for each number of open lines, in ascending order.
    pub by_open_lines: Vec<OpenLinesScores>,
    /// The wrong answer with the fewest open lines.
    pub smallest_failure: Option<Failure>,
    /// Measured properties that distinguish the failures from the right answers, the strongest first.
    pub shared_facts: Vec<SharedFact>,
    /// The known bugs that reproduce the wrong answers.
    pub diagnoses: Vec<Diagnosis>,
    /// A suggestion to check the line numbering, if many moves are illegal.
    pub numbering_advice: Option<String>,
    /// The timeout with the fewest open lines. Only smaller positions were asked after it.
    pub smallest_timeout: Option<Timeout>,
    /// The reason why the exam ended early, if it did.
    pub stopped: Option<String>,
    /// The first position that was out of reach, from which a front end can derive its own advice.
    #[serde(skip)]
    pub first_out_of_reach: Option<Box<OutOfReach>>,
    /// The reason why the first such position is out of reach. A front end may append the option that would help.
    pub out_of_reach_advice: Option<String>,
    /// The criteria that were applied.
    #[serde(flatten)]
    pub rules: Rules,
    /// Whether the claimed values were interpreted as results.
    pub values_are_results: bool,
    /// The names of up to 100 fields that the answers had and that were not checked.
    pub unchecked_fields: Vec<String>,
}

/// The scores of the positions with one number of open lines.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct OpenLinesScores {
    /// The number of open lines.
    pub open_lines: usize,
    /// The scores of those positions.
    #[serde(flatten)]
    pub scores: Scores,
}

/// A position that a solver answered wrongly. Lines have Boxbase's numbers.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Failure {
    /// The position.
    pub position: Position,
    /// The score and mover that the solver was given.
    pub standing: Option<Standing>,
    /// The true value.
    pub value: Value,
    /// The true result, if it is known.
    pub result: Option<GameResult>,
    /// The optimal moves.
    pub best: Vec<Line>,
    /// The solver's value.
    pub claimed_value: Option<f64>,
    /// The solver's result.
    pub claimed_result: Option<f64>,
    /// The solver's move.
    pub claimed_move: Option<i64>,
    /// A description of what is wrong.
    pub problem: String,
    /// The larger position that failed first, if shrinking found this one.
    pub shrunk_from: Option<Position>,
    /// Whether the failure recurs in a fresh process after `preceding_positions`. `None` if the solver cannot be
    /// restarted.
    pub reproducible: Option<bool>,
    /// The questions that a fresh process must be asked first, in order, for the failure to recur.
    pub preceding_positions: Vec<String>,
    /// The board with the value of each move, for the text report.
    #[serde(skip)]
    pub(crate) drawing: String,
}

/// A question that an agent did not answer in time.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Timeout {
    /// The position.
    pub position: Position,
    /// A description that names the time limit.
    pub problem: String,
}
