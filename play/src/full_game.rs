//! Constructs a game from the empty board that leads to a given position, for agents that accept only full
//! games.

use boxbase_game::{Game, Line, Player, Position, Standing};
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::seed;

/// Builds a game from the empty board that ends in `position` with a nearly level score. The result is
/// deterministic.
pub fn build_balanced_game(position: &Position) -> Game {
    const SHUFFLE_COUNT: usize = 16;
    let mut order = MoveOrder::new(position);
    let mut rng = seed::create_generator(0, seed::hash_position(position));
    let shuffles = (0..SHUFFLE_COUNT).map(|_| {
        order.lines.shuffle(&mut rng);
        order.clone()
    });
    shuffles
        .min_by_key(|order| order.compute_standing().lead().abs())
        .expect("SHUFFLE_COUNT is positive")
        .to_game()
}

/// Builds a game from the empty board that ends in the last position of `game`. It has the same score and
/// mover if the search finds a move order that gives them. If they are unknown, this is
/// [`build_balanced_game`].
pub fn build_full_game(game: &Game) -> Game {
    if game.is_from_empty_board() {
        return game.clone();
    }
    let Some(standing) = game.start_standing() else {
        return build_balanced_game(game.position());
    };
    let mut order = MoveOrder::search_for_standing(game.start(), standing);
    order.lines.extend(game.moves());
    order.to_game()
}

/// The drawn lines of a position, in an order of play.
#[derive(Clone)]
struct MoveOrder {
    empty: Position,
    lines: Vec<Line>,
}

impl MoveOrder {
    fn new(position: &Position) -> Self {
        let empty = Position::empty(position.board()).with_penalty(position.penalty());
        Self {
            empty,
            lines: empty
                .open_lines()
                .difference(position.open_lines())
                .iter()
                .collect(),
        }
    }

    /// Hill-climbs towards the `target` score and mover, by keeping each random swap that does not increase
    /// the distance.
    fn search_for_standing(position: &Position, target: Standing) -> Self {
        const SWAPS_PER_LINE: usize = 200;
        let distance = |order: &Self| {
            let standing = order.compute_standing();
            standing.score[0].abs_diff(target.score[0]) + u16::from(standing.mover != target.mover)
        };
        let mut rng = seed::create_generator(0, seed::hash_position(position));
        let mut order = Self::new(position);
        let mut min_distance = distance(&order);
        // If no box is taken, every order gives the same score and mover.
        let swap_count = if position.boxes_taken() == 0 {
            0
        } else {
            SWAPS_PER_LINE * order.lines.len()
        };
        for _ in 0..swap_count {
            if min_distance == 0 {
                break;
            }
            let first = rng.random_range(0..order.lines.len());
            let second = rng.random_range(0..order.lines.len());
            order.lines.swap(first, second);
            match distance(&order) {
                found if found <= min_distance => min_distance = found,
                _ => order.lines.swap(first, second),
            }
        }
        order
    }

    fn compute_standing(&self) -> Standing {
        let mut position = self.empty;
        let mut standing = Standing {
            score: [0, 0],
            mover: Player::A,
        };
        for &line in &self.lines {
            standing = standing.apply_move(position.count_boxes_completed_by(line));
            position = position.with_line_drawn(line);
        }
        standing
    }

    fn to_game(&self) -> Game {
        let mut game = Game::from_position(self.empty);
        for &line in &self.lines {
            game.play(line).expect("each line is drawn once");
        }
        game
    }
}
