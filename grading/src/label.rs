//! Positions with their exact values, and the lookup that produces them.

use boxbase_game::{Line, LineSet, Position, Standing, Value};
use boxbase_play::GameResult;
use boxbase_query::{Budget, Error, Found, Question, Tablebase};

/// A labelled position, or the reason why the tablebase cannot label it.
pub(crate) type LabelResult = Result<LabelledPosition, Error>;

/// A position with its value and the values of its moves.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LabelledPosition {
    /// The position.
    pub position: Position,
    /// The score and mover, if the sample has them.
    pub standing: Option<Standing>,
    /// The value for the player to move.
    pub value: Value,
    /// Each move and its value, in ascending order of line.
    pub moves: Vec<(Line, Value)>,
    /// The ancestor whose solve gave the labels, in a sample with several positions per root.
    pub root: Option<Position>,
}

impl LabelledPosition {
    pub(crate) fn new(found: &Found, standing: Option<Standing>) -> Self {
        Self {
            position: *found.question.position(),
            standing,
            value: found.value(),
            moves: found.moves().collect(),
            root: None,
        }
    }

    /// The optimal moves.
    pub fn best_lines(&self) -> LineSet {
        self.moves
            .iter()
            .filter(|&&(_, value)| value == self.value)
            .map(|&(line, _)| line)
            .collect()
    }

    /// Returns the value of `line`, or `None` if it is not a legal move.
    pub fn get_move_value(&self, line: Line) -> Option<Value> {
        let index = self.moves.binary_search_by_key(&line, |&(line, _)| line);
        index.ok().map(|index| self.moves[index].1)
    }

    /// The mover's result under optimal play, if the score is known.
    pub fn result(&self) -> Option<GameResult> {
        self.standing
            .map(|standing| GameResult::new(standing.lead(), self.value))
    }

    pub(crate) fn to_unlabelled(&self) -> UnlabelledPosition {
        UnlabelledPosition {
            position: self.position,
            standing: self.standing,
        }
    }
}

/// A position and, if they are tracked, its score and mover.
#[derive(Debug, Clone, Copy)]
pub(crate) struct UnlabelledPosition {
    pub position: Position,
    pub standing: Option<Standing>,
}

impl UnlabelledPosition {
    pub fn with_line_drawn(self, line: Line) -> Self {
        let box_count = self.position.count_boxes_completed_by(line);
        Self {
            position: self.position.with_line_drawn(line),
            standing: self.standing.map(|standing| standing.apply_move(box_count)),
        }
    }
}

/// The position text, with the score and mover if they are tracked.
impl std::fmt::Display for UnlabelledPosition {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.standing {
            Some(standing) => f.write_str(&self.position.format_with_standing(standing)),
            None => self.position.fmt(f),
        }
    }
}

/// Labels each position with its value and the values of all its moves, in one batch.
pub fn label(
    tablebase: &Tablebase,
    positions: &[Position],
) -> Vec<Result<LabelledPosition, Error>> {
    tablebase.map_batch(positions, Question::all_moves, |_, found| {
        LabelledPosition::new(&found, None)
    })
}

/// Like [`label`], but copies each item's score and mover to its labels.
pub(crate) fn label_with_standings(
    tablebase: &Tablebase,
    items: &[UnlabelledPosition],
) -> Vec<LabelResult> {
    tablebase.map_batch(
        items,
        |item| Question::all_moves(&item.position),
        |item, found| LabelledPosition::new(&found, item.standing),
    )
}

/// Returns a clone of `tablebase` that refuses solves that are estimated to take more than `max_seconds`.
pub(crate) fn limit_solve_time(tablebase: &Tablebase, max_seconds: f64) -> Tablebase {
    let budget = tablebase.budget();
    tablebase.clone().with_budget(Budget {
        seconds: budget.seconds.min(max_seconds),
        ..budget
    })
}
