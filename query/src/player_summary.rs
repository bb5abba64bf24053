//! Totals the reviews of many games by player.

use std::collections::BTreeMap;

use boxbase_game::Player;
use serde::{Serialize, Serializer};

use crate::outcome::Winner;
use crate::review::Review;

/// One player's results and mistakes in a set of reviewed games.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct PlayerSummary {
    /// The player's name in the records, or the seat `A` or `B` for games that give none.
    pub name: String,
    /// The number of games, including those that are unfinished or whose score is unknown.
    pub game_count: usize,
    /// The number of games won, on the board or by the opponent's forfeit or resignation.
    pub wins: usize,
    /// The number of finished games that were tied.
    pub ties: usize,
    /// The number of games lost.
    pub losses: usize,
    /// The number of the player's moves that were within reach.
    pub judged_move_count: usize,
    /// The number of judged moves that were not optimal.
    pub mistake_count: usize,
    /// The number of mistakes that changed the winner under best play.
    pub decisive_mistake_count: usize,
    /// The sum of the losses of the judged moves.
    pub total_loss: u64,
}

/// Accumulates a [`PlayerSummary`] for each player. It serialises as a list in order of name.
///
/// ```
/// use boxbase_query::{PlayerSummaries, Tablebase};
///
/// let mut summaries = PlayerSummaries::default();
/// summaries.add(&Tablebase::default().review(&"2x2/2".parse()?)?);
/// assert_eq!(summaries.iter().map(|player| player.total_loss).collect::<Vec<_>>(), [2, 0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct PlayerSummaries(BTreeMap<String, PlayerSummary>);

impl PlayerSummaries {
    /// Adds one game to the totals of both of its players. Moves whose player is unknown count for neither.
    pub fn add(&mut self, review: &Review) {
        for player in Player::BOTH {
            let name = review.names[player.index()]
                .clone()
                .unwrap_or_else(|| player.to_string());
            let summary = self.0.entry(name).or_insert_with_key(|name| PlayerSummary {
                name: name.clone(),
                ..PlayerSummary::default()
            });
            summary.add_game(review, player);
        }
    }

    /// The summaries in order of name.
    pub fn iter(&self) -> impl Iterator<Item = &PlayerSummary> {
        self.0.values()
    }
}

impl Serialize for PlayerSummaries {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl PlayerSummary {
    fn add_game(&mut self, review: &Review, player: Player) {
        self.game_count += 1;
        match (find_winner(review), player) {
            (None, _) => {}
            (Some(Winner::Tie), _) => self.ties += 1,
            (Some(Winner::A), Player::A) | (Some(Winner::B), Player::B) => self.wins += 1,
            (Some(_), _) => self.losses += 1,
        }
        for reviewed_move in review
            .moves
            .iter()
            .filter(|entry| entry.player == Some(player))
        {
            if let Some(loss) = reviewed_move.loss {
                self.judged_move_count += 1;
                self.mistake_count += usize::from(loss > 0);
                self.decisive_mistake_count += usize::from(reviewed_move.changed_winner());
                self.total_loss += u64::from(loss);
            }
        }
    }
}

/// Returns the actual result of the game, or `None` if it is unfinished or its score is unknown.
fn find_winner(review: &Review) -> Option<Winner> {
    let position = review.game.position();
    match review.ending.map(|ending| ending.winner) {
        Some(Player::A) => Some(Winner::A),
        Some(Player::B) => Some(Winner::B),
        None if position.is_over() => Some(
            review
                .game
                .standing()?
                .compute_final_score(position, position.penalty().value())
                .into(),
        ),
        None => None,
    }
}
