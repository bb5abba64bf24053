//! A solver's recorded answer for one position.

use boxbase_game::{Game, Position};
use boxbase_play::{Field, Fields, Numbering, Reply};

use crate::error::ClaimError;

/// A position and a solver's recorded answer for it.
#[derive(Debug, Clone, PartialEq)]
pub struct Claim {
    /// The position that the answer is for.
    pub position: Position,
    /// The claimed value, result and move.
    pub reply: Reply,
}

impl Claim {
    /// Creates a claim about the last position of `game`, with the game's score and mover if they are known.
    pub fn new(game: &Game, reply: Reply) -> Self {
        Self {
            position: *game.position(),
            reply: Reply {
                standing: game.standing(),
                ..reply
            },
        }
    }

    /// Parses a CSV row or JSON object. A `numbering` field in it overrides `default_numbering`.
    pub(super) fn from_fields(
        fields: &Fields,
        default_numbering: &Numbering,
    ) -> Result<Self, ClaimError> {
        let row_numbering = fields.get(Field::Numbering).map(str::parse).transpose()?;
        let numbering = row_numbering.as_ref().unwrap_or(default_numbering);
        let position_text = fields.get(Field::Position).ok_or(ClaimError::NoPosition)?;
        let game = boxbase_notation::read(&numbering.convert_text(position_text)?, None)?.game;
        let reply = numbering.convert_reply(game.board(), fields.reply()?)?;
        Ok(Self::new(&game, reply))
    }
}
