//! The full analysis of a position, which combines all other modules of this crate.

use boxbase_game::{Game, Position};
use boxbase_query::notation::{Naming, Record};
use boxbase_query::{Answer, Budget, Error, Tablebase};
use serde::Serialize;

use crate::best_move::BestMove;
use crate::comparison::Comparison;
use crate::control::Control;
use crate::explanation::{Explanation, explain};
use crate::first_loony::FirstLoony;
use crate::nimstring::{Nimstring, search_nimstring};
use crate::reach::{OutOfReach, Searched};

/// A position's chains and named moves, with every value that is within reach.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Analysis {
    /// The position that is explained.
    pub position: Position,
    /// The game that led to it, as text.
    pub game: Game,
    /// The name of every line, by number. Present only where moves are named in another notation than Boxbase's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line_names: Option<Vec<String>>,
    /// The recommended move and the reason for it. Null if the game is over or the answer is out of reach.
    pub best: Option<BestMove>,
    /// The parts that need no search.
    #[serde(flatten)]
    pub explanation: Explanation,
    /// The value of the position and of each move.
    pub answer: Searched<Answer>,
    /// The Nimstring values of the position and of each move.
    pub nimstring: Searched<Nimstring>,
    /// Null if the answer or the winner of Nimstring is out of reach.
    pub comparison: Option<Comparison>,
    /// Who wins Nimstring, and by which moves.
    pub control: Searched<Control>,
    /// Who must make the first loony move.
    pub first_loony: Searched<FirstLoony>,
}

/// Analyses the last position of `record`. Each solve is limited by the tablebase's budget, and each search
/// by `search_budget`. They run sequentially and share the tablebase's memory limit.
///
/// # Errors
/// If a table is damaged, or the work is stopped. A part that is out of reach is no error.
pub fn analyse(
    tablebase: &Tablebase,
    record: &Record,
    search_budget: Budget,
) -> Result<Analysis, Error> {
    let game = &record.game;
    let position = *game.position();
    let explanation = explain(&position);
    let answer = Searched::from_query_result(tablebase.answer(&position))?
        .map(|answer| answer.in_record(record));
    let nimstring = search_nimstring(tablebase, &position, search_budget)?;
    let control = match nimstring.as_result() {
        Ok(nimstring) => Searched::Found(nimstring.into()),
        Err(cause) => solve_control(tablebase, &position, cause)?,
    };
    let first_loony = match answer.as_result() {
        Ok(_) => FirstLoony::find(tablebase, game, search_budget)?,
        Err(cause) => Searched::OutOfReach(cause.clone()),
    };
    Ok(Analysis {
        position,
        game: game.clone(),
        line_names: (record.naming != Naming::Boxbase)
            .then(|| record.naming.list_line_names(game.board())),
        best: answer
            .found()
            .and_then(|answer| BestMove::new(&explanation.moves, answer, control.found())),
        comparison: control
            .found()
            .zip(answer.found())
            .map(|(control, answer)| Comparison::new(control, answer)),
        explanation,
        answer,
        nimstring,
        control,
        first_loony,
    })
}

/// Finds the winner of Nimstring by a solve with a penalty. If that is inconclusive, returns
/// `search_failure`, the error of the Nimstring search.
fn solve_control(
    tablebase: &Tablebase,
    position: &Position,
    search_failure: &OutOfReach,
) -> Result<Searched<Control>, Error> {
    Ok(
        match Searched::from_query_result(Control::solve_with_penalty(tablebase, position))? {
            Searched::Found(control) => control.ok_or_else(|| search_failure.clone()).into(),
            Searched::OutOfReach(cause) => Searched::OutOfReach(cause),
        },
    )
}
