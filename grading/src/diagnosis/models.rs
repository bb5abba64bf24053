//! Models that predict the answers of a solver with a known bug. A bug has one model for each of its variants.

use boxbase_game::{Board, Line, LineLocation, LineSet, Position, Symmetry, Value};
use boxbase_play::Numbering;
use boxbase_query::{Answer, Error, MoveValue, Tablebase};

use super::bug::Bug;
use super::search::{AlteredRules, solve_with_rules};

/// The answer that a solver with some bug would give.
pub(super) struct Prediction {
    pub value: Value,
    /// The moves that the solver may choose. It is empty if the model does not predict the move.
    pub best_lines: LineSet,
    /// The number of states that were searched to make the prediction.
    pub state_count: usize,
}

impl Prediction {
    fn new(value: Value, best_lines: impl IntoIterator<Item = Line>) -> Self {
        Self {
            value,
            best_lines: best_lines.into_iter().collect(),
            state_count: 0,
        }
    }

    /// The prediction for a solver that maximises `evaluate` over the moves for which it returns a value.
    fn from_move_values(answer: &Answer, evaluate: impl Fn(&MoveValue) -> Option<Value>) -> Self {
        let max_value = answer.moves.iter().filter_map(&evaluate).max();
        let best_moves = answer
            .moves
            .iter()
            .filter(|option| evaluate(option) == max_value);
        Self::new(
            max_value.unwrap_or_default(),
            best_moves.map(|option| option.line),
        )
    }
}

/// `Ok(None)` means that the prediction would take too long.
type PredictionResult = Result<Option<Prediction>, Error>;
type PredictFn = dyn Fn(&Tablebase, &Position) -> PredictionResult;

pub(super) struct BugModel {
    pub bug: Bug,
    pub explanation: String,
    pub predict: Box<PredictFn>,
}

impl BugModel {
    fn new(
        bug: Bug,
        explanation: &str,
        predict: impl Fn(&Tablebase, &Position) -> PredictionResult + 'static,
    ) -> Self {
        Self {
            bug,
            explanation: explanation.into(),
            predict: Box::new(predict),
        }
    }

    /// A model of a bug that affects every node of the search.
    fn from_rules(bug: Bug, explanation: &str, rules: AlteredRules) -> Self {
        Self::new(bug, explanation, move |_, position| {
            Ok(solve_with_rules(position, rules))
        })
    }

    /// A model of a bug that affects only the root, so that `distort` can derive it from the true answer.
    fn from_answer(
        bug: Bug,
        explanation: &str,
        distort: impl Fn(&Answer) -> Prediction + 'static,
    ) -> Self {
        Self::new(bug, explanation, move |tablebase, position| {
            predict_from_answer(tablebase, position, &distort)
        })
    }

    /// A model of a correct solver that writes `convert(board, line)` for its move `line`.
    fn from_output_mapping(
        bug: Bug,
        explanation: &str,
        convert: impl Fn(Board, Line) -> Option<Line> + 'static,
    ) -> Self {
        Self::from_answer(bug, explanation, move |answer| {
            let board = answer.position.board();
            let best_lines = answer.best.iter().filter_map(|&line| convert(board, line));
            Prediction::new(answer.value, best_lines)
        })
    }

    /// A model of a correct solver that both reads and writes line numbers in `numbering`.
    fn from_numbering(bug: Bug, explanation: &str, numbering: Numbering) -> Self {
        Self::new(bug, explanation, move |tablebase, position| {
            let board = position.board();
            let Ok(lines) = numbering.list_lines(board) else {
                return Ok(None);
            };
            predict_misreading(tablebase, position, board, |number| lines[number.index()])
        })
    }
}

/// Returns all models. The more common variants of each bug come first.
pub(super) fn build_models() -> Vec<BugModel> {
    let mut models = Vec::new();
    models.extend(build_flipped_sign_models());
    models.extend(build_no_extra_turn_models());
    models.extend(build_never_declines_models());
    models.extend(build_numbering_models());
    models.extend(build_transposition_models());
    models
}

fn build_flipped_sign_models() -> [BugModel; 2] {
    let negate_root = |answer: &Answer| Prediction {
        value: -answer.value,
        ..Prediction::from_move_values(answer, |option| Some(-option.value))
    };
    let minimising_rules = AlteredRules {
        are_captures_compulsory: false,
        evaluate_move: |box_count, next| match box_count {
            0 => -next,
            _ => Value(next.0 - i16::from(box_count)),
        },
    };
    [
        BugModel::from_answer(
            Bug::FlippedSign,
            "The signs look flipped. Every value is for the player to move, who maximises it.",
            negate_root,
        ),
        BugModel::from_rules(
            Bug::FlippedSign,
            "The signs look flipped inside the search: both players try to give boxes away.",
            minimising_rules,
        ),
    ]
}

fn build_no_extra_turn_models() -> [BugModel; 2] {
    let explanation = "The errors follow captures. Whoever completes a box moves again, so such a move is worth \
                       its boxes plus the next position's value, not minus it.";
    let alternating_rules = AlteredRules {
        are_captures_compulsory: false,
        evaluate_move: |box_count, next| Value(i16::from(box_count) - next.0),
    };
    let alternate_at_root = |answer: &Answer| {
        Prediction::from_move_values(answer, |option| match option.boxes {
            0 => Some(option.value),
            box_count => Some(Value(2 * i16::from(box_count) - option.value.0)),
        })
    };
    [
        BugModel::from_rules(Bug::NoExtraTurn, explanation, alternating_rules),
        BugModel::from_answer(Bug::NoExtraTurn, explanation, alternate_at_root),
    ]
}

fn build_never_declines_models() -> [BugModel; 3] {
    let explanation = "The solver takes every box that it can. Leaving the last two of a chain, or four of a \
                       loop, is legal and may be the only best move.";
    let greedy_rules = AlteredRules {
        are_captures_compulsory: true,
        evaluate_move: Value::from_move,
    };
    let capture_in_first_turn = |tablebase: &Tablebase, position: &Position| {
        let peeled = position.peel();
        let captures = position
            .moves()
            .filter(|&line| position.count_boxes_completed_by(line) > 0);
        predict_from_answer(tablebase, &peeled.quiet, |remainder| {
            Prediction::new(Value(i16::from(peeled.coins) + remainder.value.0), captures)
        })
    };
    let capture_at_root = |answer: &Answer| {
        let has_capture = answer.moves.iter().any(|option| option.boxes > 0);
        Prediction::from_move_values(answer, |option| {
            (option.boxes > 0 || !has_capture).then_some(option.value)
        })
    };
    [
        BugModel::from_rules(Bug::NeverDeclines, explanation, greedy_rules),
        BugModel::new(Bug::NeverDeclines, explanation, capture_in_first_turn),
        BugModel::from_answer(Bug::NeverDeclines, explanation, capture_at_root),
    ]
}

fn build_numbering_models() -> Vec<BugModel> {
    let numberings = [
        (Numbering::VerticalFirst, "vertical lines come first"),
        (
            Numbering::VerticalByColumn,
            "vertical lines are numbered column by column",
        ),
        (
            Numbering::VerticalByColumnFirst,
            "vertical lines come first, column by column",
        ),
        (
            Numbering::Interleaved,
            "each row of vertical lines follows the horizontal ones above it",
        ),
    ];
    let mut models = Vec::new();
    for (numbering, description) in numberings.clone() {
        let explanation =
            format!("The answers are right if {description}. Give the numbering `{numbering}`.");
        models.push(BugModel::from_numbering(
            Bug::OtherNumbering,
            &explanation,
            numbering,
        ));
    }
    for (numbering, description) in numberings {
        let explanation = format!(
            "Positions are read correctly, but in the moves {description}, as in the numbering `{numbering}`. \
             Horizontal lines come first, and both kinds go row by row."
        );
        let renumber = move |board, line| {
            let lines = numbering.list_lines(board).ok()?;
            let number = lines.iter().position(|&other| other == line)?;
            Some(Line(number as u16))
        };
        models.push(BugModel::from_output_mapping(
            Bug::OtherNumbering,
            &explanation,
            renumber,
        ));
    }
    models
}

fn build_transposition_models() -> [BugModel; 4] {
    let bug = Bug::RowsAndColumnsSwapped;
    let swap_coordinates = |board: Board, line| {
        let location = board.locate_line(line);
        board.get_line_at(LineLocation {
            row: location.column,
            column: location.row,
            ..location
        })
    };
    [
        BugModel::new(
            bug,
            "The answers are right for a board with rows and columns swapped. RxC has R rows of C boxes.",
            |tablebase, position| {
                predict_misreading(tablebase, position, position.board().transposed(), |line| {
                    line
                })
            },
        ),
        BugModel::from_numbering(
            bug,
            "The answers are right if lines are numbered column by column. They are numbered row by row, \
             unless you give the numbering `by-column`.",
            Numbering::ByColumn,
        ),
        BugModel::from_output_mapping(
            bug,
            "The moves are right once mirrored in the diagonal, so rows and columns are swapped somewhere.",
            |board, line| Some(Symmetry::TRANSPOSE.map_line(board, line)),
        ),
        BugModel::from_output_mapping(
            bug,
            "The moves are right once their row and column are swapped. The row comes first.",
            swap_coordinates,
        ),
    ]
}

/// Applies `distort` to the true answer for `position`, unless that is out of reach.
fn predict_from_answer(
    tablebase: &Tablebase,
    position: &Position,
    distort: impl FnOnce(&Answer) -> Prediction,
) -> PredictionResult {
    match tablebase.answer(position) {
        Ok(answer) => Ok(Some(distort(&answer))),
        Err(Error::OutOfReach(_)) => Ok(None),
        Err(error) => Err(error),
    }
}

/// Predicts a correct solver that takes each line number to mean the line `interpret(number)` of `board`.
fn predict_misreading(
    tablebase: &Tablebase,
    position: &Position,
    board: Board,
    interpret: impl Fn(Line) -> Line,
) -> PredictionResult {
    let misread_position = Position::new(board, position.moves().map(&interpret).collect())
        .with_penalty(position.penalty());
    predict_from_answer(tablebase, &misread_position, |answer| {
        let best_lines = position
            .moves()
            .filter(|&line| answer.best.contains(&interpret(line)));
        Prediction::new(answer.value, best_lines)
    })
}
