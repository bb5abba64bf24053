//! The result of reading a game: its moves, players and ending.

use std::fmt;

use boxbase_game::{Game, Player};
use serde::{Deserialize, Serialize};

use crate::error::{Error, ErrorKind, sanitize_text};
use crate::format::Format;
use crate::naming::Naming;

/// Player names are truncated to this many characters.
const MAX_NAME_CHARS: usize = 100;

/// A game or a position as it was read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Record {
    /// The start and the moves, with the score, mover and owners where the text determines them.
    pub game: Game,
    /// The names of `A` and `B`, where the record gives them.
    pub names: [Option<String>; 2],
    /// The colours of `A` and `B`, where the notation has them.
    pub colours: Option<[Colour; 2]>,
    /// How the game was decided, if that was before its last line.
    pub ending: Option<Ending>,
    /// The notation that it was read in.
    pub format: Format,
    /// The naming for moves and turns in output. It defaults to the one that the text used.
    pub naming: Naming,
}

impl Record {
    /// Creates a record with no names, colours or ending.
    pub fn new(game: Game, format: Format) -> Self {
        Self {
            game,
            names: [None, None],
            colours: None,
            ending: None,
            format,
            naming: Naming::default(),
        }
    }

    /// Returns the record up to and including move or turn `number`, as `naming` counts them. 0 is the start.
    ///
    /// # Errors
    /// If `number` is past the end of the game.
    pub fn truncate_after(self, number: usize) -> Result<Self, Error> {
        let numbers = self.naming.list_move_numbers(&self.game);
        let length = numbers.last().copied().unwrap_or(0);
        if number > length {
            return Err(ErrorKind::MoveOutOfRange {
                unit: self.naming.unit(),
                requested: number,
                length,
            }
            .into());
        }
        let game = self
            .game
            .truncate_to(numbers.partition_point(|&played| played <= number));
        Ok(Self {
            game,
            ending: self.ending.filter(|_| number == length),
            ..self
        })
    }
}

impl From<Game> for Record {
    fn from(game: Game) -> Self {
        Self::new(game, Format::Boxbase)
    }
}

/// Trims, truncates and sanitizes a player's name. Returns `None` if it is empty.
pub(crate) fn normalize_player_name(text: &str) -> Option<String> {
    let name = text.trim();
    (!name.is_empty()).then(|| sanitize_text(&format!("{name:.MAX_NAME_CHARS$}")))
}

/// A player's colour.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum Colour {
    /// First in the championship, and second on Little Golem.
    Red,
    /// Second in the championship.
    Blue,
    /// First on Little Golem.
    Yellow,
}

impl fmt::Display for Colour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Red => "red",
            Self::Blue => "blue",
            Self::Yellow => "yellow",
        })
    }
}

/// How a game was decided before its last line. It displays as in `B wins: A forfeited`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Ending {
    /// Who won, whatever the board says.
    pub winner: Player,
    /// Why the other lost.
    pub reason: Reason,
}

/// Why a player lost a game that was not played out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum Reason {
    /// An illegal move, a crash, or running out of time.
    Forfeit,
    /// The player gave up.
    Resignation,
    /// The record names the winner and does not say why.
    Unstated,
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let loser = self.winner.opponent();
        match self.reason {
            Reason::Forfeit => write!(f, "{} wins: {loser} forfeited", self.winner),
            Reason::Resignation => write!(f, "{} wins: {loser} resigned", self.winner),
            Reason::Unstated => write!(f, "{} wins: {loser} resigned or forfeited", self.winner),
        }
    }
}
