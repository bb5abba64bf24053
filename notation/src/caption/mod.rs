//! Extracts the mover, the score and the penalty from the prose around a position, which is called its *caption*.

mod name;
mod phrase;
mod score;

use boxbase_game::Penalty;

pub(crate) use self::name::{PlayerName, SeatConvention};
use self::phrase::{MAX_WORDS, has_prefix, has_suffix, is_listed, is_phrase, split_prose};
pub(crate) use self::score::ScoreEntry;
use crate::error::Error;
use crate::rows::Row;

/// The maximum total length of a caption, in bytes.
const MAX_BYTES: usize = 1 << 20;
/// Phrases that follow the mover's name. The `s` is that of "B's".
const AFTER_MOVER: [&str; 8] = [
    "to move",
    "to play",
    "to go",
    "is to move",
    "is to play",
    "has the move",
    "s turn to",
    "s move now",
];
/// Phrases that follow the mover's name only at the end of a clause, unlike in "B's move was bad".
const AFTER_MOVER_AT_END: [&str; 11] = [
    "s move",
    "s turn",
    "s turn now",
    "on move",
    "is on move",
    "must move",
    "moves",
    "moves next",
    "plays",
    "plays next",
    "is next",
];
/// Phrases that precede the mover's name at the end of a clause.
const BEFORE_MOVER: [&str; 8] = [
    "to move", "to play", "on move", "mover", "turn", "turn of", "next", "current",
];

/// The statements that have been read from a caption.
#[derive(Default)]
pub(crate) struct Caption {
    /// Each distinct name that is said to be to move.
    movers: Vec<PlayerName>,
    /// The player in "You are Player 2", with which Kaggle addresses the mover.
    addressee: Option<PlayerName>,
    /// At most one entry for each of the two players.
    score: Vec<ScoreEntry>,
    /// Whether the text mentions "Player 0".
    has_player_zero: bool,
    /// Whether the text explains a letter as an initial, as in "A is the AI".
    has_legend: bool,
    bytes_read: usize,
    pub penalty: Option<Penalty>,
}

impl Caption {
    /// Records the statements in `text`, which is all or part of `row`.
    pub fn read(&mut self, row: Row, text: &str) -> Result<(), Error> {
        self.bytes_read += text.len() + 1;
        if self.bytes_read > MAX_BYTES {
            return Err(Error::new(format!(
                "more than {} MiB of text surrounds the position",
                MAX_BYTES >> 20
            )));
        }
        for clause in text
            .split(['.', ',', ';', '(', ')', '!', '?', '–', '—'])
            .take(MAX_WORDS)
        {
            self.read_movers(clause);
        }
        let words = split_prose(text);
        self.has_player_zero |= words.iter().any(|word| is_listed(word, "p0 player0"));
        self.has_legend |= (0..words.len()).any(|start| is_legend(&words[start..]));
        for entry in score::find_entries(text) {
            self.add_score(entry)
                .map_err(|error| row.add_location(error))?;
        }
        self.read_penalty(&words)
            .map_err(|error| row.add_location(error))
    }

    fn read_movers(&mut self, clause: &str) {
        let words = split_prose(clause);
        for (index, word) in words.iter().enumerate() {
            let before = &words[..index];
            let after = &words[index + 1..];
            // A bare number is usually a count, as in "turn 2" and "after 2 moves".
            let is_number = word.parse::<u8>().is_ok();
            let is_subject = AFTER_MOVER.iter().any(|phrase| has_prefix(after, phrase))
                && (!is_number || index == 0)
                || AFTER_MOVER_AT_END
                    .iter()
                    .any(|phrase| is_phrase(after, phrase))
                    && !is_number;
            let is_object = after.is_empty()
                && BEFORE_MOVER.iter().any(|phrase| has_suffix(before, phrase))
                && (!is_number || clause.contains(':') && !has_suffix(before, "turn"));
            if (is_subject || is_object) && !has_suffix(before, "after") {
                if let Some(name) = PlayerName::parse(word) {
                    self.add_mover(name);
                }
            } else if after.is_empty() && is_phrase(before, "you are") {
                let name = PlayerName::new(word);
                self.addressee =
                    matches!(name.as_str(), "a" | "b" | "0" | "1" | "2" | "1st" | "2nd")
                        .then_some(name);
            }
        }
    }

    pub fn add_mover(&mut self, name: PlayerName) {
        if self.movers.len() < MAX_WORDS && !self.movers.contains(&name) {
            self.movers.push(name);
        }
    }

    fn add_score(&mut self, entry: ScoreEntry) -> Result<(), Error> {
        let name = &entry.name;
        match self.score.iter().find(|earlier| earlier.name == *name) {
            Some(earlier) if *earlier == entry => Ok(()),
            Some(earlier) => Err(Error::new(format!(
                "the text gives {name} two scores, {} and {}",
                earlier.box_count, entry.box_count
            ))),
            None if self.score.len() == 2 => Err(Error::new(format!(
                "the text gives scores for three players: {}, {} and {name}",
                self.score[0].name, self.score[1].name
            ))),
            None => {
                self.score.push(entry);
                Ok(())
            }
        }
    }

    fn read_penalty(&mut self, words: &[&str]) -> Result<(), Error> {
        let parse_number = |word: &&str| word.replace('−', "-").parse::<i64>().ok();
        let points = match words
            .iter()
            .position(|word| word.eq_ignore_ascii_case("penalty"))
        {
            Some(index) => {
                let preceding = words[..index].iter().rev().take(2);
                words[index..]
                    .iter()
                    .take(4)
                    .chain(preceding)
                    .find_map(parse_number)
            }
            // The heading of a Boxbase answer has "with -2 for whoever moves last".
            None => words
                .windows(5)
                .find(|window| is_phrase(&window[1..], "for whoever moves last"))
                .and_then(|window| parse_number(&window[0])),
        };
        points.map_or(Ok(()), |points| self.set_penalty(Penalty::new(points)?))
    }

    pub fn set_penalty(&mut self, penalty: Penalty) -> Result<(), Error> {
        match self.penalty.replace(penalty) {
            Some(earlier) if earlier != penalty => Err(Error::new(format!(
                "two different penalties are given, {} and {}",
                earlier.value(),
                penalty.value()
            ))),
            _ => Ok(()),
        }
    }

    /// The stated score, if the text gives it for both players.
    pub fn score(&self) -> Option<&[ScoreEntry; 2]> {
        self.score.as_array()
    }

    /// Infers from the caption and the box `marks` which names denote seats.
    pub fn infer_convention(&self, marks: &[&PlayerName]) -> SeatConvention {
        let mut names = self
            .list_confirmed_names(marks)
            .chain(&self.movers)
            .chain(&self.addressee);
        let has_role = self.movers.iter().any(PlayerName::is_role);
        SeatConvention {
            is_zero_based: self.has_player_zero || names.any(|name| name.as_str() == "0"),
            has_initials: (self.has_legend || has_role) && !marks.is_empty(),
        }
    }

    /// Returns the stated mover. An ambiguous name counts only if it matches one of `marks` or a name in the score.
    pub fn find_mover(
        &self,
        marks: &[&PlayerName],
        convention: SeatConvention,
    ) -> Result<Option<&PlayerName>, Error> {
        let is_player = |name: &&PlayerName| {
            name.is_unambiguous()
                || self
                    .list_confirmed_names(marks)
                    .any(|known| name.matches(known))
        };
        let mut movers = self.movers.iter().filter(is_player);
        let Some(first) = movers.next() else {
            return Ok(self.addressee.as_ref());
        };
        match movers.find(|other| !convention.is_same_player(first, other)) {
            Some(other) => Err(Error::new(format!(
                "the text says that both {first} and {other} are to move"
            ))),
            None => Ok(Some(first)),
        }
    }

    /// Lists the names that certainly refer to players: `marks` and the names in the score.
    fn list_confirmed_names<'a>(
        &'a self,
        marks: &'a [&PlayerName],
    ) -> impl Iterator<Item = &'a PlayerName> {
        marks
            .iter()
            .copied()
            .chain(self.score.iter().map(|entry| &entry.name))
    }
}

/// Whether `words` start with a letter and the colour or role that it abbreviates, as in "A is the AI" or "B = Blue".
fn is_legend(words: &[&str]) -> bool {
    let [letter, rest @ ..] = words else {
        return false;
    };
    let letter = PlayerName::new(letter);
    let meaning = rest
        .iter()
        .take(4)
        .find(|word| !is_listed(word, "is stands for means the an"));
    meaning
        .map(|word| PlayerName::new(word))
        .is_some_and(|name| {
            letter.is_letter() && letter.matches(&name) && (name.is_colour() || name.is_role())
        })
}
