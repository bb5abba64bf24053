//! Selects one optimal move and explains it in sentences.

use boxbase_game::Line;
use boxbase_query::Answer;
use serde::Serialize;

use crate::control::Control;
use crate::move_names::{MoveName, NamedMove};

/// An optimal move, and why it is one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct BestMove {
    /// The optimal line that wins control, if any does, and otherwise gives away the fewest boxes.
    pub line: Line,
    /// Sentences for a person. They name no line and no player.
    pub reason: String,
}

impl BestMove {
    /// Selects the move. Returns `None` if the game is over.
    pub(crate) fn new(
        moves: &[NamedMove],
        answer: &Answer,
        control: Option<&Control>,
    ) -> Option<Self> {
        let wins_control = |line| control.is_some_and(|control| control.winning.contains(&line));
        let optimal = moves
            .iter()
            .filter(|candidate| answer.best.contains(&candidate.line));
        let best = optimal.min_by_key(|candidate| {
            (
                !wins_control(candidate.line),
                candidate.loony,
                candidate.gives,
            )
        })?;

        let mut sentences = vec![format!(
            "It {}{}.",
            describe_move(best),
            describe_necessity(best, moves)
        )];
        sentences.extend(control.map(|control| describe_control(best.line, control).to_owned()));
        sentences.push(describe_alternatives(answer));
        Some(Self {
            line: best.line,
            reason: sentences.join(" "),
        })
    }
}

fn describe_move(best: &NamedMove) -> String {
    let boxes = if best.gives == 1 {
        "a box".to_owned()
    } else {
        format!("{} boxes", best.gives)
    };
    match best.name {
        MoveName::Safe => "gives nothing away".to_owned(),
        MoveName::Capture => "takes a box".to_owned(),
        MoveName::DoubleCross => "takes two boxes at once".to_owned(),
        MoveName::DoubleDealing => {
            format!("declines {boxes}, so that the opponent takes them and must move next")
        }
        MoveName::Sacrifice => format!("gives away {boxes}"),
        MoveName::HardHeartedHandout => {
            format!("gives away {boxes} in a way that cannot be declined")
        }
        MoveName::HalfHeartedHandout => format!("offers {boxes}, which the opponent may decline"),
        MoveName::OpensLongChain | MoveName::OpensLoop => {
            format!("{}, and so offers {boxes}", best.name)
        }
    }
}

/// Returns a clause that says whether the sacrifice in `best`, if any, is forced.
fn describe_necessity(best: &NamedMove, moves: &[NamedMove]) -> &'static str {
    if best.gives == 0 || best.name == MoveName::DoubleDealing {
        ""
    } else if moves
        .iter()
        .any(|candidate| candidate.name == MoveName::Safe)
    {
        ", although a safe move is left"
    } else if moves.iter().all(|candidate| candidate.loony) {
        ", as every move is loony"
    } else {
        ", as no move is safe"
    }
}

fn describe_control(line: Line, control: &Control) -> &'static str {
    if control.winning.contains(&line) {
        "It wins the fight for control."
    } else if control.winning.is_empty() {
        "No move wins the fight for control."
    } else {
        "It gives up control, which would cost more boxes than it gains."
    }
}

fn describe_alternatives(answer: &Answer) -> String {
    let loss = answer
        .moves
        .get(answer.best.len())
        .map(|next_best| answer.value.0 - next_best.value.0);
    match (answer.best.len() - 1, loss) {
        (0, None) => "It is the only move.".to_owned(),
        (_, None) => "Every move is worth the same.".to_owned(),
        (0, Some(loss)) => format!("Every other move is worth at least {loss} less."),
        (1, Some(loss)) => {
            format!("One other move is as good, and the rest are worth at least {loss} less.")
        }
        (equal_count, Some(loss)) => {
            format!(
                "{equal_count} other moves are as good, and the rest are worth at least {loss} less."
            )
        }
    }
}
