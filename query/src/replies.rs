//! Counts the replies to each move, which shows how hard a move makes the game for the opponent.

use std::iter;

use boxbase_game::{Line, Position, Symmetry};
use boxbase_notation::Record;
use serde::Serialize;

use crate::answer::{Answer, MoveValue};
use crate::batch::for_valid;
use crate::error::Error;
use crate::tablebase::Tablebase;

/// A legal move with its value and the number of replies to it. After a move that completes a box,
/// the replies are the same player's next moves.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct MoveReplies {
    /// The move and its value.
    #[serde(flatten)]
    pub move_value: MoveValue,
    /// The number of legal moves in the position after this move.
    pub reply_count: usize,
    /// The number of optimal moves in the position after this move.
    pub best_reply_count: usize,
    /// The other lines to which a symmetry of the position maps this line, in ascending order.
    pub symmetric_lines: Vec<Line>,
}

impl MoveReplies {
    /// Whether this is the lowest of its mirror images. Keeping only such moves folds the list.
    pub fn is_representative(&self) -> bool {
        self.symmetric_lines
            .iter()
            .all(|&line| line > self.move_value.line)
    }
}

impl Tablebase {
    /// The answer for a record's last position, with the number of replies to each move.
    ///
    /// ```
    /// use boxbase_query::{Tablebase, notation};
    ///
    /// let answer = Tablebase::default().answer_with_replies(&notation::read("1x2", None)?)?;
    /// assert_eq!((answer.moves[0].reply_count, answer.moves[0].best_reply_count), (6, 6));
    /// assert_eq!(answer.moves.iter().filter(|entry| entry.is_representative()).count(), 3);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Self::value`], for the position or for any position one move later.
    pub fn answer_with_replies(&self, record: &Record) -> Result<Answer<MoveReplies>, Error> {
        self.answer_records_with_replies(std::slice::from_ref(record))
            .remove(0)
    }

    /// [`Self::answer_with_replies`] for many records, which share their solves.
    pub fn answer_records_with_replies(
        &self,
        records: &[Record],
    ) -> Vec<Result<Answer<MoveReplies>, Error>> {
        // Without this check, each child of a position that is just out of reach would be solved in vain.
        let checked_records = records.iter().map(|record| {
            let position = record.game.position();
            if self.find(position).is_none() && self.estimate(position).is_err() {
                self.answer(position)?;
            }
            Ok(record)
        });
        for_valid(checked_records.collect(), |records| {
            self.answer_with_children(records)
        })
    }

    /// Answers each position and one child per class of symmetric moves in one batch, so that one
    /// solve serves a position and its children.
    fn answer_with_children(&self, records: &[&Record]) -> Vec<Result<Answer<MoveReplies>, Error>> {
        let classes_by_record: Vec<_> = records
            .iter()
            .map(|record| group_symmetric_moves(record.game.position()))
            .collect();
        let mut positions = Vec::new();
        for (record, classes) in iter::zip(records, &classes_by_record) {
            let position = record.game.position();
            positions.push(*position);
            positions.extend(
                classes
                    .iter()
                    .map(|class| position.with_line_drawn(class[0])),
            );
        }
        let mut results = self.answers(&positions).into_iter();
        let combine = |(record, classes): (&&Record, &Vec<Vec<Line>>)| {
            let own_results: Vec<_> = results.by_ref().take(1 + classes.len()).collect();
            let mut answers = own_results.into_iter().collect::<Result<Vec<_>, _>>()?;
            let answer = answers.remove(0).in_record(record);
            Ok(answer.map_moves(|move_value| count_replies(move_value, classes, &answers)))
        };
        iter::zip(records, &classes_by_record)
            .map(combine)
            .collect()
    }
}

/// `children[index]` is the answer after a move of `classes[index]`.
fn count_replies(move_value: MoveValue, classes: &[Vec<Line>], children: &[Answer]) -> MoveReplies {
    let line = move_value.line;
    let (class, child) = iter::zip(classes, children)
        .find(|(class, _)| class.contains(&line))
        .expect("every legal move is in a class");
    MoveReplies {
        move_value,
        reply_count: child.moves.len(),
        best_reply_count: child.best.len(),
        symmetric_lines: class
            .iter()
            .copied()
            .filter(|&other| other != line)
            .collect(),
    }
}

/// Partitions the legal moves into classes of mirror images, each in ascending order.
fn group_symmetric_moves(position: &Position) -> Vec<Vec<Line>> {
    let board = position.board();
    let symmetries: Vec<_> = Symmetry::list_for_board(board)
        .filter(|symmetry| symmetry.map_position(position) == *position)
        .collect();
    let find_class = |line| {
        let mut class: Vec<_> = symmetries
            .iter()
            .map(|symmetry| symmetry.map_line(board, line))
            .collect();
        class.sort_unstable();
        class.dedup();
        (class[0] == line).then_some(class)
    };
    position.moves().filter_map(find_class).collect()
}
