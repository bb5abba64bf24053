//! Compares each move of a game with the best moves.

use boxbase_game::{FinalScore, Game, Line, Player, Position, Standing, Value};
use boxbase_notation::{Colour, Ending, Format, Naming, Record};
use serde::Serialize;

use crate::answer::{Answer, list_line_names};
use crate::budget::Cost;
use crate::error::Error;
use crate::outcome::{Outcome, Winner};
use crate::source::SourceName;
use crate::tablebase::Tablebase;

/// Each move of a game, compared with the best moves.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Review {
    /// The position before the first move.
    pub start: Position,
    /// The moves, in the order of play.
    pub moves: Vec<ReviewedMove>,
    /// How many of the first moves were too early to judge. Every later move is judged, and so is
    /// any of these that an opening table covers.
    pub unjudged: usize,
    /// The value of the position after the last move, or null if even that is out of reach.
    pub value: Option<Value>,
    /// How the game ended, or would end under best play from its last position. Null where unknown.
    pub outcome: Option<Outcome>,
    /// The source of the last position's value. Null if that position is out of reach.
    pub source: Option<SourceName>,
    /// The points of `A` minus those of `B` at the end, under best play from the start and from the position
    /// after each move. Null where unknown.
    pub margins: Vec<Option<i16>>,
    /// The index in `moves` of the last one that changed the winner, after which the loser never recovered.
    /// Null if no move after the unjudged ones did.
    pub decisive: Option<usize>,
    /// How the game was in fact decided, if by a forfeit or a resignation. That, and not `outcome`, is its result.
    pub ending: Option<Ending>,
    /// The whole game as position text.
    pub game: Game,
    /// The start as position text. Unlike `start` it keeps the score and the mover.
    pub start_text: String,
    /// The names of `A` and `B`, where the record gives them.
    pub names: [Option<String>; 2],
    /// The colours of `A` and `B`, where the notation has them.
    pub colours: Option<[Colour; 2]>,
    /// The notation that was read.
    pub format: Format,
    /// The notation of `numbers` and `line_names`.
    pub notation: Naming,
    /// The number of each move, from 1. Where the notation counts turns, the moves of a turn share theirs.
    pub numbers: Vec<usize>,
    /// The name of every line, by number. Null in Boxbase's own notation.
    pub line_names: Option<Vec<String>>,
}

/// One move of a game. Every field but `line` and `boxes` is null if it is unknown.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ReviewedMove {
    /// The line that was drawn.
    pub line: Line,
    /// The player who drew it.
    pub player: Option<Player>,
    /// How many boxes the move completed.
    pub boxes: u8,
    /// The value of the position before the move.
    pub value: Option<Value>,
    /// The position's value minus the move's: 0 for a best move, and 2 for each box handed to the opponent.
    pub loss: Option<u16>,
    /// The optimal lines, in ascending order.
    pub best: Option<Vec<Line>>,
    /// Who wins under best play from the position before the move.
    pub winner_before: Option<Winner>,
    /// Who wins under best play from the position after the move.
    pub winner_after: Option<Winner>,
}

/// The solve that would let a review judge one earlier move.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Deeper {
    /// How many moves would stay unjudged.
    pub from: usize,
    /// The estimated cost of the solve.
    pub cost: Cost,
}

/// One position of a game, with its standing and its answer if those are known.
struct GameState {
    position: Position,
    standing: Option<Standing>,
    mover: Option<Player>,
    answer: Option<Answer>,
}

impl GameState {
    /// The final score if this position has `value`.
    fn compute_final_score(&self, value: Option<Value>) -> Option<FinalScore> {
        Some(self.standing?.compute_final_score(&self.position, value?))
    }

    fn value(&self) -> Option<Value> {
        self.answer.as_ref().map(|answer| answer.value)
    }

    /// The final points of `A` minus those of `B`, under best play.
    fn margin(&self) -> Option<i16> {
        let FinalScore([a, b]) = self.compute_final_score(self.value())?;
        Some(a - b)
    }

    fn review_move(&self, line: Line) -> ReviewedMove {
        let answer = self.answer.as_ref();
        let value = self.value();
        let played_value = answer.and_then(|answer| answer.value_of(line));
        let values = value.zip(played_value);
        ReviewedMove {
            line,
            player: self.mover,
            boxes: self.position.count_boxes_completed_by(line),
            value,
            loss: values.map(|(best, played)| best.0.abs_diff(played.0)),
            best: answer.map(|answer| answer.best.clone()),
            winner_before: self.compute_final_score(value).map(Winner::from),
            winner_after: self.compute_final_score(played_value).map(Winner::from),
        }
    }
}

impl ReviewedMove {
    /// Whether the move changed the winner under best play, counting a tie as a result of its own.
    pub fn changed_winner(&self) -> bool {
        self.winner_before != self.winner_after
    }
}

impl Review {
    /// `answers` has one entry for each of the game's positions.
    fn new(record: &Record, answers: Vec<Option<Answer>>) -> Self {
        let game = &record.game;
        let state_fields = game
            .positions()
            .into_iter()
            .zip(game.standings())
            .zip(game.movers())
            .zip(answers);
        let states: Vec<_> = state_fields
            .map(|(((position, standing), mover), answer)| GameState {
                position,
                standing,
                mover,
                answer,
            })
            .collect();
        let moves: Vec<_> = states
            .iter()
            .zip(game.moves())
            .map(|(state, &line)| state.review_move(line))
            .collect();
        let unjudged = moves
            .iter()
            .rposition(|step| step.value.is_none())
            .map_or(0, |last| last + 1);
        let last = states.last().and_then(|state| state.answer.as_ref());
        Self {
            start: *game.start(),
            unjudged,
            value: last.map(|last| last.value),
            outcome: last
                .zip(game.standing())
                .map(|(last, standing)| last.outcome_at(standing)),
            source: last.map(|last| last.source.clone()),
            margins: states.iter().map(GameState::margin).collect(),
            decisive: moves
                .iter()
                .rposition(ReviewedMove::changed_winner)
                .filter(|&index| index >= unjudged),
            moves,
            ending: record.ending,
            game: game.clone(),
            start_text: game.truncate_to(0).to_string(),
            names: record.names.clone(),
            colours: record.colours,
            format: record.format,
            notation: record.naming,
            numbers: record.naming.list_move_numbers(game),
            line_names: list_line_names(record),
        }
    }
}

impl Tablebase {
    /// Judges every move that a table covers, and with one solve every move from the earliest position
    /// that the budget allows.
    ///
    /// ```
    /// use boxbase_query::Tablebase;
    ///
    /// let review = Tablebase::default().review(&"2x2/2".parse()?)?;
    /// assert_eq!(review.moves[0].loss, Some(2));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the solve fails or is cancelled. A move that neither a readable table nor the budget covers
    /// stays unjudged.
    pub fn review(&self, game: &Game) -> Result<Review, Error> {
        self.review_record(&game.clone().into())
    }

    /// Like [`Self::review`], with the players' names and the notation of a game that was read.
    ///
    /// # Errors
    /// As for [`Self::review`].
    pub fn review_record(&self, record: &Record) -> Result<Review, Error> {
        self.review_from(record, 0)
    }

    /// Like [`Self::review_record`], but it solves nothing for the first `from` moves.
    ///
    /// # Errors
    /// As for [`Self::review`].
    pub fn review_from(&self, record: &Record, from: usize) -> Result<Review, Error> {
        let game = &record.game;
        let positions = game.positions();
        let (early_positions, late_positions) = positions.split_at(from.min(game.moves().len()));
        let mut answers = Vec::with_capacity(positions.len());
        for position in early_positions {
            let source = self.find(position);
            answers.push(source.and_then(|source| source.answer(position).ok()));
        }
        for result in self.answers(late_positions) {
            answers.push(match result {
                Ok(answer) => Some(answer),
                Err(Error::OutOfReach(_) | Error::Table(_)) => None,
                Err(error) => return Err(error),
            });
        }
        Ok(Review::new(record, answers))
    }

    /// The solve that would judge the last move that `review` left unjudged, if the budget allows it.
    pub fn deeper(&self, review: &Review) -> Option<Deeper> {
        let from = review.unjudged.checked_sub(1)?;
        Some(Deeper {
            from,
            cost: self.estimate(review.game.positions().get(from)?).ok()?,
        })
    }
}
