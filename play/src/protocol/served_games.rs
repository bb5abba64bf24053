//! Tracks the games that one client of the websocket server has started.

use std::collections::HashMap;
use std::error::Error;
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use boxbase_game::{Board, Player, Position, Standing};
use serde_json::Value as Json;

use super::messages::{MoveMessage, ToAgent};
use crate::reply::{Choice, ChoiceError};

/// The maximum number of unfinished games on one connection.
const MAX_GAMES: usize = 4096;

/// A game in which the server plays. Its size is constant, whatever the client sends.
pub(super) struct ServedGame {
    pub position: Position,
    pub standing: Standing,
    pub time_limit: Option<Duration>,
    /// The number of games that the client started before this one.
    pub number: u64,
    /// Whether the server has seat 1, and seat 2.
    has_seat: [bool; 2],
}

#[derive(Default)]
pub(super) struct ServedGames {
    /// Keyed by the hash of the game's identifier, which may be long.
    games: HashMap<u64, ServedGame>,
    hasher: RandomState,
    started_count: u64,
}

type TurnResult<'a> = Result<Option<&'a ServedGame>, Box<dyn Error>>;

impl ServedGames {
    pub fn is_empty(&self) -> bool {
        self.games.is_empty()
    }

    /// Applies a message from the client. Returns its game if the server is now to move in it.
    pub fn handle_message(&mut self, message: &[u8]) -> TurnResult<'_> {
        match serde_json::from_slice(message)? {
            ToAgent::Start {
                game: name,
                player,
                timelimit,
                grid: [rows, columns],
            } => {
                let time_limit = timelimit
                    .and_then(|seconds| Duration::try_from_secs_f64(seconds.max(0.0)).ok());
                self.start(
                    &name,
                    player,
                    Position::empty(Board::new(rows, columns)?),
                    time_limit,
                )
            }
            ToAgent::Action(move_message) => self.play(&move_message),
            ToAgent::End(move_message) => {
                self.games.remove(&self.hasher.hash_one(&move_message.game));
                Ok(None)
            }
        }
    }

    fn start(
        &mut self,
        name: &Json,
        seat: u8,
        position: Position,
        time_limit: Option<Duration>,
    ) -> TurnResult<'_> {
        let index =
            to_seat_index(seat).ok_or_else(|| format!("the player is 1 or 2, not {seat}"))?;
        let key = self.hasher.hash_one(name);
        let is_joining = |game: &ServedGame| game.position == position && !game.has_seat[index];
        let standing = Standing {
            score: [0, 0],
            mover: Player::A,
        };
        let new_game = ServedGame {
            position,
            standing,
            time_limit,
            number: self.started_count,
            has_seat: [false; 2],
        };
        let mut game = self
            .games
            .remove(&key)
            .filter(is_joining)
            .unwrap_or(new_game);
        if self.games.len() >= MAX_GAMES {
            return Err(format!("a connection may have {MAX_GAMES} unfinished games").into());
        }
        self.started_count += 1;
        game.has_seat[index] = true;
        let game = &*self.games.entry(key).or_insert(game);
        Ok((seat == 1).then_some(game))
    }

    fn play(&mut self, move_message: &MoveMessage) -> TurnResult<'_> {
        let make_not_started_error =
            || format!("game {:.80} has not started", move_message.game.to_string());
        let game = self
            .games
            .get_mut(&self.hasher.hash_one(&move_message.game))
            .ok_or_else(make_not_started_error)?;
        let line = match Choice::Place(move_message.line.to_line_location()?)
            .resolve_line(&game.position)
        {
            // A client that gives the server both seats may send each move twice.
            Err(ChoiceError::Drawn { .. }) if game.has_seat == [true; 2] => return Ok(None),
            line => line?,
        };
        game.standing = game
            .standing
            .apply_move(game.position.count_boxes_completed_by(line));
        game.position = game.position.with_line_drawn(line);
        Ok(to_seat_index(move_message.nextplayer)
            .is_some_and(|index| game.has_seat[index])
            .then_some(game))
    }
}

fn to_seat_index(seat: u8) -> Option<usize> {
    [1, 2].iter().position(|&known| known == seat)
}
