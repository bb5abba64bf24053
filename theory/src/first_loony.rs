//! Computes Wilson's marks, which say who must make the first loony move.

use boxbase_game::{Game, Graph, Line, Player, Position};
use boxbase_query::{Budget, Error, Tablebase};
use serde::Serialize;

use crate::marked_solve;
use crate::reach::{OutOfReach, Searched};
use crate::scoring::{Scoring, apply_loony_mark, decode_first_loony_side};
use crate::side::Side;
use crate::stages::search_in_stages;
use crate::value_search::ValueSearch;

/// Who must make the first loony move from here on, if neither player gives up a box to avoid it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct FirstLoony {
    /// The player who must make it under best play.
    pub by: Side,
    /// Every legal move, by line.
    pub moves: Vec<MarkedMove>,
}

/// Who must make the first loony move if a line is drawn. That line itself counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct MarkedMove {
    /// The line that is drawn.
    pub line: Line,
    /// The player who must make the first loony move, relative to the player who draws `line`.
    pub by: Side,
    /// Wilson's mark: `v` if A must, `^` if B must, and empty if neither. Null if the mover is unknown.
    pub mark: Option<&'static str>,
}

impl FirstLoony {
    /// Finds the marks by a solve, or by a search within `search_budget` if too many boxes are left for that.
    ///
    /// # Errors
    /// If the work is stopped.
    pub fn find(
        tablebase: &Tablebase,
        game: &Game,
        search_budget: Budget,
    ) -> Result<Searched<Self>, Error> {
        if marked_solve::is_supported(game.position()) {
            Ok(
                marked_solve::compute_child_scores(tablebase, game.position())?
                    .map(|after| Self::new(game, &after)),
            )
        } else {
            search_in_stages(tablebase, search_budget, |budget| {
                Self::search(game, budget)
            })
        }
    }

    /// Finds the marks by search, which is quick in endgames of any size.
    ///
    /// # Errors
    /// If the search exceeds the budget.
    pub fn search(game: &Game, budget: Budget) -> Result<Self, OutOfReach> {
        let position = game.position();
        let mut search = ValueSearch::new(Scoring::Marked, position.penalty(), budget);
        let after = position
            .moves()
            .map(|line| search.compute_score(&Graph::from(&position.with_line_drawn(line))));
        Ok(Self::new(game, &after.collect::<Result<Vec<_>, _>>()?))
    }

    /// `after` holds the marked score after each legal move, in rising order of line.
    fn new(game: &Game, after: &[i16]) -> Self {
        let position = game.position();
        let mover = game.mover();
        let mut best = None;
        let mut moves = Vec::new();
        for (line, &after) in position.moves().zip(after) {
            let score = score_move(position, line, after);
            best = best.max(Some(score));
            let by = decode_first_loony_side(score);
            moves.push(MarkedMove {
                line,
                by,
                mark: mover.map(|mover| to_mark(by.to_player(mover))),
            });
        }
        Self {
            by: best.map_or(Side::Neither, decode_first_loony_side),
            moves,
        }
    }
}

/// Returns the marked score of playing `line`, given the score `after` of the resulting position.
fn score_move(position: &Position, line: Line, after: i16) -> i16 {
    match position.count_boxes_completed_by(line) {
        0 if position.with_line_drawn(line).peel().declinable.is_some() => apply_loony_mark(-after),
        0 => -after,
        boxes => Scoring::Marked.score_points(boxes.into()) + after,
    }
}

fn to_mark(player: Option<Player>) -> &'static str {
    match player {
        Some(Player::A) => "v",
        Some(Player::B) => "^",
        None => "",
    }
}
