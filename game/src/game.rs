//! A game: its starting position and moves, with the score, mover and box owners where known.

use crate::board::{Board, Square};
use crate::error::Error;
use crate::line::Line;
use crate::player::{Owner, Player, Standing};
use crate::position::Position;

/// A position, with its score and its mover where each is known.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct GameState {
    position: Position,
    score: Option<[u16; 2]>,
    mover: Option<Player>,
}

impl GameState {
    fn standing(&self) -> Option<Standing> {
        Some(Standing {
            score: self.score?,
            mover: self.mover?,
        })
    }

    fn with_line_drawn(&self, line: Line) -> Self {
        let position = self.position.with_line_drawn(line);
        match self.position.count_boxes_completed_by(line) {
            0 => Self {
                position,
                score: self.score,
                mover: self.mover.map(Player::opponent),
            },
            box_count => {
                let score = self
                    .standing()
                    .map(|standing| standing.apply_move(box_count).score);
                Self {
                    position,
                    score,
                    mover: self.mover,
                }
            }
        }
    }
}

/// A starting position and the moves played from it. Parsing its text gives the same game.
///
/// ```
/// use boxbase_game::{Game, Player, Standing};
///
/// let game: Game = "2x3:10011000111000000:0-1:B/2,5".parse()?;
/// assert_eq!(game.standing(), Some(Standing { score: [0, 1], mover: Player::B }));
/// assert_eq!(game.truncate_to(1).to_string(), "2x3:10011000111000000:0-1:B/2");
/// # Ok::<(), boxbase_game::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Game {
    start: GameState,
    moves: Vec<Line>,
    current: GameState,
    /// The owner of each box, or `None` if the box is not taken or its owner is unknown.
    owners: Vec<Option<Owner>>,
}

impl Game {
    /// Starts a game on the empty `board`.
    pub fn new(board: Board) -> Self {
        Self::from_position(Position::empty(board))
    }

    /// Starts a game at `start`. The score and the mover are known only if no line is drawn.
    pub fn from_position(start: Position) -> Self {
        Self::from_owners(start, start.is_empty_board().then_some(Player::A), |_| None)
    }

    /// Starts a game at `start` with the score and mover of `standing`. The owners of the taken
    /// boxes are known only if one player has them all.
    ///
    /// # Errors
    /// If the score does not add up to the boxes taken.
    pub fn from_standing(start: Position, standing: Standing) -> Result<Self, Error> {
        Self::from_owners(start, Some(standing.mover), |_| None).with_start_score(standing.score)
    }

    /// Starts a game at `start`. `owner` returns the owner of each taken box, and the score is
    /// known if every taken box has an owner.
    pub fn from_owners(
        start: Position,
        mover: Option<Player>,
        owner: impl Fn(Square) -> Option<Owner>,
    ) -> Self {
        let get_owner_if_taken = |square| owner(square).filter(|_| start.is_taken(square));
        let owners: Vec<_> = start.board().squares().map(get_owner_if_taken).collect();
        let has_all_owners = owners.iter().flatten().count() == start.boxes_taken();
        let score = has_all_owners
            .then(|| Player::BOTH.map(|player| count_owned(&owners, Owner::Player(player))));
        let start = GameState {
            position: start,
            score,
            mover,
        };
        Self {
            start,
            moves: Vec::new(),
            current: start,
            owners,
        }
    }

    /// Returns a copy of the game in which `A` and `B` start with `score` boxes.
    ///
    /// # Errors
    /// If `score` does not sum to the boxes taken, or contradicts the known owners.
    pub fn with_start_score(&self, score: [u16; 2]) -> Result<Self, Error> {
        let mut game = self.truncate_to(0);
        let taken =
            game.start().boxes_taken() - usize::from(count_owned(&game.owners, Owner::Nobody));
        if usize::from(score[0]) + usize::from(score[1]) != taken {
            return Err(Error::Score { score, taken });
        }
        let owned = Player::BOTH.map(|player| count_owned(&game.owners, Owner::Player(player)));
        if owned[0] > score[0] || owned[1] > score[1] {
            return Err(Error::Owners { score, owned });
        }
        // If one player's boxes are all accounted for, the rest are the other's.
        let complete_player = Player::BOTH
            .into_iter()
            .find(|player| owned[player.index()] == score[player.index()]);
        let remaining_owner = complete_player.map(|player| Owner::Player(player.opponent()));
        game = Self::from_owners(*self.start(), self.start.mover, |square| {
            game.owners[square.index()].or(remaining_owner)
        });
        game.start.score = Some(score);
        game.current = game.start;
        for &line in &self.moves {
            game.draw_line(line);
        }
        Ok(game)
    }

    /// Draws `line` as the next move.
    ///
    /// # Errors
    /// If the move is illegal. The error gives the move's number, from 1.
    pub fn play(&mut self, line: Line) -> Result<(), Error> {
        let number = self.moves.len() + 1;
        self.position().play(line).map_err(|cause| Error::Move {
            number,
            cause: cause.into(),
        })?;
        self.draw_line(line);
        Ok(())
    }

    /// Appends the move `line`, which must be legal.
    fn draw_line(&mut self, line: Line) {
        for square in self.current.position.get_squares_completed_by(line) {
            self.owners[square.index()] = self.current.mover.map(Owner::Player);
        }
        self.current = self.current.with_line_drawn(line);
        self.moves.push(line);
    }

    /// Returns a copy of the game with at most its first `move_count` moves.
    #[must_use]
    pub fn truncate_to(&self, move_count: usize) -> Self {
        let get_start_owner =
            |square: Square| self.owners[square.index()].filter(|_| self.start().is_taken(square));
        let owners = self.board().squares().map(get_start_owner).collect();
        let mut game = Self {
            start: self.start,
            moves: Vec::new(),
            current: self.start,
            owners,
        };
        for &line in self.moves.iter().take(move_count) {
            game.draw_line(line);
        }
        game
    }

    /// The board of the game.
    pub fn board(&self) -> Board {
        self.start().board()
    }

    /// The position before the first move.
    pub fn start(&self) -> &Position {
        &self.start.position
    }

    /// The score and the mover before the first move, if both are known.
    pub fn start_standing(&self) -> Option<Standing> {
        self.start.standing()
    }

    /// Whether the game starts on the empty board with `A` to move.
    pub fn is_from_empty_board(&self) -> bool {
        self.start().is_empty_board() && self.start.mover == Some(Player::A)
    }

    /// The lines played, in order.
    pub fn moves(&self) -> &[Line] {
        &self.moves
    }

    /// The starting position, followed by the position after each move.
    pub fn positions(&self) -> Vec<Position> {
        self.iter_states().map(|state| state.position).collect()
    }

    /// The standing in each of [`Game::positions`], where it is known.
    pub fn standings(&self) -> Vec<Option<Standing>> {
        self.iter_states().map(|state| state.standing()).collect()
    }

    /// The mover in each of [`Game::positions`], where that is known.
    pub fn movers(&self) -> Vec<Option<Player>> {
        self.iter_states().map(|state| state.mover).collect()
    }

    fn iter_states(&self) -> impl Iterator<Item = GameState> {
        let mut moves = self.moves.iter();
        std::iter::successors(Some(self.start), move |state| {
            Some(state.with_line_drawn(*moves.next()?))
        })
    }

    /// The position after the last move.
    pub fn position(&self) -> &Position {
        &self.current.position
    }

    /// The score and the mover after the last move, if both are known.
    pub fn standing(&self) -> Option<Standing> {
        self.current.standing()
    }

    /// The player to move, who may be known even if the score is not.
    pub fn mover(&self) -> Option<Player> {
        self.current.mover
    }

    /// The box counts of `A` and `B`, which may be known even if the mover is not.
    pub fn score(&self) -> Option<[u16; 2]> {
        self.current.score
    }

    /// Returns the player who took `square`, if that is known.
    pub fn get_owner(&self, square: Square) -> Option<Player> {
        match self.owners.get(square.index()) {
            Some(&Some(Owner::Player(player))) => Some(player),
            _ => None,
        }
    }

    /// The owner of each box in row-major order, or `None` if the box is not taken or its owner is
    /// unknown.
    pub fn owners(&self) -> &[Option<Owner>] {
        &self.owners
    }
}

fn count_owned(owners: &[Option<Owner>], owner: Owner) -> u16 {
    owners.iter().filter(|&&other| other == Some(owner)).count() as u16
}
