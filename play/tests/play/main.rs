//! Tests of the player, the protocols and matches.

mod bot;
mod matches;
mod websocket;

use std::sync::LazyLock;

use boxbase_game::Game;
use boxbase_play::{Bot, Fault, Reply};
use boxbase_query::{Budget, Tablebase};

static TABLEBASE: LazyLock<Tablebase> = LazyLock::new(Tablebase::default);

fn parse_game(text: &str) -> Game {
    text.parse().unwrap()
}

/// Creates a player with its own tablebase, so that it reuses no solve from another test.
fn create_bot_with_budget(seconds: f64) -> Bot {
    Bot::new(&Tablebase::default().with_budget(Budget::of_seconds(seconds))).with_seed(0)
}

fn play_first_line(game: &Game) -> Result<Reply, Fault> {
    Ok(Reply::from_line(game.position().moves().next().unwrap()))
}
