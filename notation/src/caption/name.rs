//! The names by which prose and box marks refer to a player.

use std::fmt;

use boxbase_game::Player;

use crate::error::quote_excerpt;

const COLOURS: [&str; 6] = ["red", "blue", "yellow", "green", "black", "white"];
/// Words that programs use for a player, and whose initials they print in boxes.
const ROLES: [&str; 6] = ["human", "computer", "ai", "agent", "bot", "cpu"];
/// Words that may precede "to move" but are not a name.
const STOP_WORDS: &str = "able about allowed best better both free have how i it is me my next not now ok one \
    ready right time try we what when where which who whose you your";

/// A player's name or box mark, in lower case. `P1` and `Player1` are normalised to `1`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PlayerName(String);

impl PlayerName {
    pub fn new(word: &str) -> Self {
        let name = format!("{word:.40}").to_lowercase();
        match name.strip_prefix("player").or(name.strip_prefix('p')) {
            Some(number @ ("0" | "1" | "2")) => Self(number.to_owned()),
            _ => Self(name),
        }
    }

    /// Parses a word of prose as a name if it is capitalised, a role, or [unambiguous](Self::is_unambiguous).
    pub fn parse(word: &str) -> Option<Self> {
        let name = Self::new(word);
        let is_proper_noun = word.starts_with(char::is_uppercase)
            && !STOP_WORDS.split(' ').any(|stop_word| stop_word == name.0);
        (is_proper_noun || name.is_unambiguous() || name.is_role()).then_some(name)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_colour(&self) -> bool {
        COLOURS.contains(&self.as_str())
    }

    pub fn is_colour_initial(&self) -> bool {
        self.0.len() == 1 && COLOURS.iter().any(|colour| colour.starts_with(&self.0))
    }

    pub fn is_role(&self) -> bool {
        ROLES.contains(&self.as_str())
    }

    pub fn is_letter(&self) -> bool {
        self.0.chars().count() == 1 && self.0.starts_with(char::is_alphabetic) && self.0 != "i"
    }

    /// Whether the word names a player even if no box mark or score confirms it.
    pub fn is_unambiguous(&self) -> bool {
        self.0 == "0"
            || SeatConvention::default().get_seat(self).is_some()
            || self.is_colour()
            || self.is_letter()
    }

    /// Whether the two names are equal, or one is a prefix of the other as an initial is.
    pub fn matches(&self, other: &Self) -> bool {
        let is_prefix = |short: &Self, long: &Self| {
            long.0.starts_with(&short.0) && long.0.starts_with(char::is_alphabetic)
        };
        self == other || is_prefix(self, other) || is_prefix(other, self)
    }
}

impl From<Player> for PlayerName {
    fn from(player: Player) -> Self {
        Self::new(&player.to_string())
    }
}

impl fmt::Display for PlayerName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&quote_excerpt(&self.0))
    }
}

/// Which names of a text say who moved first. By default, `A` and `1` move first and `B` and `2` second.
#[derive(Clone, Copy, Default)]
pub(crate) struct SeatConvention {
    /// Whether the players are `0` and `1`, so that `1` moves second.
    pub is_zero_based: bool,
    /// Whether `A` and `B` are initials, as of "AI" and "Blue", which may be in either seat.
    pub has_initials: bool,
}

impl SeatConvention {
    /// Returns the seat that `name` denotes, if it denotes one.
    pub fn get_seat(self, name: &PlayerName) -> Option<Player> {
        match (name.as_str(), self.is_zero_based) {
            ("1st", _) | ("0", true) | ("1", false) => Some(Player::A),
            ("2nd", _) | ("1", true) | ("2", false) => Some(Player::B),
            ("a", _) if !self.has_initials => Some(Player::A),
            ("b", _) if !self.has_initials => Some(Player::B),
            _ => None,
        }
    }

    /// Whether two names refer to one player: by seat if both denote one, and otherwise by spelling.
    pub fn is_same_player(self, first: &PlayerName, second: &PlayerName) -> bool {
        match (self.get_seat(first), self.get_seat(second)) {
            (Some(first), Some(second)) => first == second,
            _ => first.matches(second),
        }
    }
}
