//! Combines the box marks and the caption of a pasted board into a game.
//!
//! The result of a game depends on which boxes belong to the mover. The score and the mover are left unknown
//! where the text does not determine them, and contradictory statements are an error.

use boxbase_game::{Game, Owner, Player, Position, Square};

use crate::caption::{Caption, PlayerName, ScoreEntry, SeatConvention};
use crate::error::{Error, quote_excerpt};

/// Creates a game from the owner of each box. If `mover` is `None`, it is inferred from the lines where possible.
pub(crate) fn build_game(
    position: Position,
    mover: Option<Player>,
    get_owner: impl Fn(Square) -> Option<Owner>,
) -> Game {
    let is_composed = position
        .board()
        .squares()
        .any(|square| get_owner(square) == Some(Owner::Nobody));
    let infer = || infer_mover(&position, &get_owner).filter(|_| !is_composed);
    Game::from_owners(position, mover.or_else(infer), &get_owner)
}

/// Infers the mover from the counts of lines and boxes, since each line passes the turn unless it takes a box.
/// Returns `None` if one line may have taken two boxes, which requires adjacent boxes with the same owner.
fn infer_mover<T: PartialEq>(
    position: &Position,
    get_owner: impl Fn(Square) -> Option<T>,
) -> Option<Player> {
    let board = position.board();
    let may_have_taken_two = |line| match board.get_adjacent_squares(line).collect::<Vec<_>>()[..] {
        [first, second] if position.is_taken(first) && position.is_taken(second) => {
            get_owner(first)
                .zip(get_owner(second))
                .is_none_or(|(first, second)| first == second)
        }
        _ => false,
    };
    let turn_count = board.line_count() - position.open_lines().len() - position.boxes_taken();
    (!board.lines().iter().any(may_have_taken_two)).then_some(Player::BOTH[turn_count % 2])
}

/// A position with a mark in some of its taken boxes.
pub(crate) struct MarkedBoard {
    pub position: Position,
    /// The mark of each box, by index. Missing entries count as `None`.
    pub marks: Vec<Option<PlayerName>>,
    /// Whether the board is from Wilson's solver or from Boxbase. There, `A` and `B` are always seats, and `X` and
    /// `Y` belong to nobody.
    pub has_fixed_seats: bool,
}

impl MarkedBoard {
    /// Creates the game that the marks and `caption` describe.
    pub fn to_game(&self, caption: &Caption) -> Result<Game, Error> {
        let mut marks: Vec<_> = self.marks.iter().flatten().collect();
        marks.sort_unstable();
        marks.dedup();
        let mut convention = caption.infer_convention(&marks);
        convention.has_initials &= !self.has_fixed_seats;
        let mover = caption.find_mover(&marks, convention)?;
        let evidence = Evidence {
            board: self,
            marks,
            mover,
            convention,
        };
        match (caption.score(), mover) {
            (Some(score), _) => evidence.resolve_with_score(score),
            _ if evidence.has_only_seats() => Ok(evidence.resolve_by_seats()),
            (None, Some(mover)) => evidence.resolve_with_mover(mover),
            (None, None) => evidence.resolve_without_owners(None),
        }
    }

    fn get_mark(&self, square: Square) -> Option<&PlayerName> {
        self.marks.get(square.index())?.as_ref()
    }

    fn count_mark(&self, mark: &PlayerName) -> usize {
        self.marks
            .iter()
            .flatten()
            .filter(|&other| other == mark)
            .count()
    }

    fn infer_mover(&self) -> Option<Player> {
        infer_mover(&self.position, |square| self.get_mark(square))
    }
}

/// What a text says about the players, apart from their score.
struct Evidence<'a> {
    board: &'a MarkedBoard,
    /// The distinct box marks.
    marks: Vec<&'a PlayerName>,
    mover: Option<&'a PlayerName>,
    convention: SeatConvention,
}

impl Evidence<'_> {
    fn get_seat(&self, name: &PlayerName) -> Option<Player> {
        self.convention.get_seat(name)
    }

    /// Whether `mark` is `X` or `Y` in a text whose players are seats. Such a box counts for nobody.
    fn is_unowned(&self, mark: &PlayerName) -> bool {
        let mut names = self.marks.iter().chain(&self.mover);
        matches!(mark.as_str(), "x" | "y")
            && (self.board.has_fixed_seats || names.any(|name| self.get_seat(name).is_some()))
    }

    /// Whether the mover and every mark that has an owner denote seats.
    fn has_only_seats(&self) -> bool {
        self.marks
            .iter()
            .all(|mark| self.get_seat(mark).is_some() || self.is_unowned(mark))
            && self
                .mover
                .is_none_or(|mover| self.get_seat(mover).is_some())
    }

    fn resolve_by_seats(&self) -> Game {
        let get_owner = |square| {
            Some(
                self.get_seat(self.board.get_mark(square)?)
                    .map_or(Owner::Nobody, Owner::Player),
            )
        };
        build_game(
            self.board.position,
            self.mover.and_then(|mover| self.get_seat(mover)),
            get_owner,
        )
    }

    /// Resolves a text that names the mover, and whose marks do not all denote seats.
    fn resolve_with_mover(&self, mover: &PlayerName) -> Result<Game, Error> {
        let own_mark = self.marks.iter().copied().find(|mark| mover.matches(mark));
        if own_mark.is_none() {
            if let Some(seat) = self.get_seat(mover) {
                return self.resolve_without_owners(Some(seat));
            }
            // A single mark is the opponent's only if it is the same kind of name as the mover's.
            let is_opponent = |mark: &&PlayerName| {
                if mover.is_colour() {
                    mark.is_colour_initial()
                } else {
                    mark.is_letter()
                }
            };
            if self.marks.len() > 1 || !self.marks.iter().all(is_opponent) {
                let marks = format_marks(&self.marks);
                return Err(Error::new(format!(
                    "{mover} is to move, but which of the marks {marks} is theirs?"
                )));
            }
        }
        check_mark_count(&self.marks)?;
        let to_seat = |mark, mover_seat: Player| {
            if Some(mark) == own_mark {
                mover_seat
            } else {
                mover_seat.opponent()
            }
        };
        let conventional_seat = self
            .marks
            .iter()
            .find_map(|&mark| Some(to_seat(mark, SeatConvention::default().get_seat(mark)?)));
        let mover_seat = self
            .board
            .infer_mover()
            .or(conventional_seat)
            .unwrap_or(Player::A);
        let get_owner = |square| {
            Some(Owner::Player(to_seat(
                self.board.get_mark(square)?,
                mover_seat,
            )))
        };
        Ok(Game::from_owners(
            self.board.position,
            Some(mover_seat),
            get_owner,
        ))
    }

    /// Resolves a text that does not say whose each mark is. The score is then known only if it is level.
    fn resolve_without_owners(&self, mover: Option<Player>) -> Result<Game, Error> {
        check_mark_count(&self.marks)?;
        let position = self.board.position;
        let game = Game::from_owners(position, mover.or(self.board.infer_mover()), |_| None);
        let box_count = position.boxes_taken() / 2;
        let is_level = self.marks.len() == 2
            && self
                .marks
                .iter()
                .all(|mark| 2 * self.board.count_mark(mark) == position.boxes_taken());
        if is_level {
            Ok(game.with_start_score([box_count as u16; 2])?)
        } else {
            Ok(game)
        }
    }

    /// Resolves a text that states the score. The marks and the mover are matched to its two entries, and then each
    /// entry gets a seat.
    fn resolve_with_score(&self, score: &[ScoreEntry; 2]) -> Result<Game, Error> {
        let is_owned = |mark: &&PlayerName| {
            !self.is_unowned(mark) || score.iter().any(|entry| entry.name.matches(mark))
        };
        let marks: Vec<_> = self.marks.iter().copied().filter(is_owned).collect();
        check_mark_count(&marks)?;
        let entry_marks = self.match_marks(&marks, score)?;
        let mover_index = self.mover.and_then(|mover| {
            find_unique_index(|index| score[index].name == *mover)
                .or_else(|| {
                    find_unique_index(|index| {
                        self.convention.is_same_player(&score[index].name, mover)
                    })
                })
                .or_else(|| {
                    find_unique_index(|index| {
                        entry_marks[index].is_some_and(|mark| mark.matches(mover))
                    })
                })
        });
        let stated_seat = self.mover.and_then(|mover| self.get_seat(mover));
        if let (Some(mover), None, None) = (self.mover, mover_index, stated_seat) {
            let [first, second] = score.each_ref().map(|entry| &entry.name);
            return Err(Error::new(format!(
                "{mover} is to move, but the score is for {first} and {second}"
            )));
        }

        let position = self.board.position;
        let mut box_counts = score.each_ref().map(|entry| entry.box_count);
        let Some(seats) = self.assign_seats(score, mover_index) else {
            let game =
                Game::from_owners(position, stated_seat.or(self.board.infer_mover()), |_| None);
            let scored_game = game.with_start_score(box_counts)?;
            return Ok(if box_counts[0] == box_counts[1] {
                scored_game
            } else {
                game
            });
        };
        let get_owner = |square| match self.board.get_mark(square)? {
            mark if marks.contains(&mark) => Some(Owner::Player(
                seats[find_unique_index(|index| entry_marks[index] == Some(mark))?],
            )),
            _ => Some(Owner::Nobody),
        };
        if seats[0] == Player::B {
            box_counts.reverse();
        }
        let mover = mover_index.map(|index| seats[index]);
        Ok(build_game(position, mover, get_owner).with_start_score(box_counts)?)
    }

    /// Returns the mark of each score entry. Spelling decides first, then the box counts, then the seat that a mark
    /// denotes. If none of them decides, neither entry gets a mark.
    fn match_marks<'a>(
        &self,
        marks: &[&'a PlayerName],
        score: &[ScoreEntry; 2],
    ) -> Result<[Option<&'a PlayerName>; 2], Error> {
        let first = marks.first().copied();
        let second = marks.get(1).copied();
        let assignments = [[first, second], [second, first]];
        let satisfies =
            |assignment: usize, condition: &dyn Fn(&PlayerName, &ScoreEntry) -> bool| {
                let mut pairs = assignments[assignment].iter().zip(score);
                pairs.all(|(mark, entry)| mark.is_none_or(|mark| condition(mark, entry)))
            };
        let is_consistent = |mark: &PlayerName, entry: &ScoreEntry| {
            (entry.name.matches(mark) || !score.iter().any(|other| other.name.matches(mark)))
                && self.board.count_mark(mark) <= entry.box_count.into()
        };
        let has_same_seat = |mark: &PlayerName, entry: &ScoreEntry| {
            self.convention.is_same_player(mark, &entry.name)
        };
        if !satisfies(0, &is_consistent) && !satisfies(1, &is_consistent) {
            let [first, second] = score;
            let counts: Vec<_> = marks
                .iter()
                .map(|mark| format!("{} marked {mark}", self.board.count_mark(mark)))
                .collect();
            return Err(Error::new(format!(
                "the score is {} for {} and {} for {}, but the boxes are {}",
                first.box_count,
                first.name,
                second.box_count,
                second.name,
                counts.join(" and ")
            )));
        }
        let assignment = find_unique_index(|index| satisfies(index, &is_consistent))
            .or_else(|| find_unique_index(|index| satisfies(index, &has_same_seat)));
        Ok(assignment.map_or([None; 2], |index| assignments[index]))
    }

    /// Returns the seat of each score entry: from their names if both denote seats, and otherwise from the mover and
    /// the count of lines. Returns `None` if it is unknown which entry is the mover's.
    fn assign_seats(
        &self,
        score: &[ScoreEntry; 2],
        mover_index: Option<usize>,
    ) -> Option<[Player; 2]> {
        match score.each_ref().map(|entry| self.get_seat(&entry.name)) {
            [Some(first), Some(second)] if first != second => Some([first, second]),
            _ => {
                // The seat only labels the players: the mover's lead is the same in either.
                let mover_seat = self.board.infer_mover().unwrap_or(Player::A);
                let mut seats = [mover_seat.opponent(); 2];
                seats[mover_index?] = mover_seat;
                Some(seats)
            }
        }
    }
}

/// Returns the index, 0 or 1, that satisfies `predicate`, if exactly one does.
fn find_unique_index(predicate: impl Fn(usize) -> bool) -> Option<usize> {
    (predicate(0) != predicate(1)).then(|| usize::from(predicate(1)))
}

fn check_mark_count(marks: &[&PlayerName]) -> Result<(), Error> {
    match marks.len() {
        0..=2 => Ok(()),
        count => Err(Error::new(format!(
            "the boxes have {count} owners, not two: {}",
            format_marks(marks)
        ))),
    }
}

fn format_marks(marks: &[&PlayerName]) -> String {
    let marks: Vec<_> = marks.iter().map(|mark| mark.as_str()).collect();
    quote_excerpt(&marks.join(", "))
}
