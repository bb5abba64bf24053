//! Boxbase's player: exact where the tablebase reaches, and a lookahead elsewhere.

use std::time::{Duration, Instant};

use boxbase_game::{Game, Line, Position, Value};
use boxbase_query::{Answer, Budget, Error, Tablebase};
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

use crate::agent::{Agent, Fault};
use crate::reply::{Choice, Reply};
use crate::{lookahead, seed};

/// Fraction of the time limit after which an exact solve is cancelled, which leaves time for the lookahead.
const EXACT_TIME_FRACTION: f64 = 0.8;
/// Fraction of the budget after which the lookahead is cancelled, because its solves do not stop instantly.
const LOOKAHEAD_TIME_FRACTION: f64 = 0.92;

/// Plays an optimal move wherever the tablebase reaches. Elsewhere it solves continuations of the game for up
/// to the tablebase's budget in wall-clock time, and plays the move that scores best in them.
///
/// It chooses at random among equal moves. A seed reproduces its sequence of decisions up to the first one
/// that hits the deadline.
#[derive(Clone)]
pub struct Bot {
    tablebase: Tablebase,
    seed: u64,
    /// The number of decisions so far, which selects the random stream of the next one.
    decision_count: u64,
    time_limit: Duration,
}

/// The move that a [`Bot`] chose.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Decision {
    /// The move. There is none once the game is over.
    #[serde(rename = "move", skip_serializing_if = "Option::is_none")]
    pub line: Option<Line>,
    /// The position's value. There is none unless the move is exact.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Value>,
    /// Whether the move is known to be optimal.
    pub exact: bool,
}

impl Bot {
    /// Creates a player with a random seed, whose time is limited only by the tablebase's budget.
    pub fn new(tablebase: &Tablebase) -> Self {
        Self {
            tablebase: tablebase.clone(),
            seed: seed::generate_seed(),
            decision_count: 0,
            time_limit: Duration::MAX,
        }
    }

    /// Restarts the player's random sequence from `seed`.
    #[must_use]
    pub fn with_seed(self, seed: u64) -> Self {
        Self {
            seed,
            decision_count: 0,
            ..self
        }
    }

    /// Returns a copy with an independent random sequence, which is derived from this player's seed and
    /// `number`.
    #[must_use]
    pub fn derive_variant(&self, number: u64) -> Self {
        self.clone()
            .with_seed(seed::mix_bits(!self.seed).wrapping_add(number))
    }

    /// Makes the player decide within `time_limit`, even if that cancels an exact solve.
    #[must_use]
    pub fn with_time_limit(self, time_limit: Duration) -> Self {
        Self {
            time_limit: self.time_limit.min(time_limit),
            ..self
        }
    }

    /// Chooses a move in the last position of `game`. Out of reach, it plays to win from the game's score, or
    /// from a level score if that is unknown.
    ///
    /// # Errors
    /// If the tablebase's supervisor cancels the work.
    pub fn decide(&mut self, game: &Game) -> Result<Decision, Error> {
        let start_time = Instant::now();
        let mut rng = self.create_rng(game.position());
        let budget = self.tablebase.budget();
        let budget = Budget {
            seconds: budget.seconds.min(self.time_limit.as_secs_f64()),
            ..budget
        };
        let tablebase = self.tablebase.clone().with_budget(budget);
        if let Some(answer) = self.solve_exactly(&tablebase, game.position(), start_time)? {
            return Ok(Decision::from_answer(&answer, &mut rng));
        }
        let deadline = compute_deadline(start_time, budget.seconds * LOOKAHEAD_TIME_FRACTION);
        let line = lookahead::choose_move(&tablebase, game, deadline, &mut rng)?;
        Ok(Decision {
            line,
            value: None,
            exact: false,
        })
    }

    /// Returns the result of [`Self::decide`] if a table or a cached solve has the position, and `None`
    /// otherwise.
    pub(crate) fn look_up(&mut self, game: &Game) -> Option<Decision> {
        // After a read error, `decide` falls back to the next source.
        let source = self.tablebase.find(game.position())?;
        let answer = source.answer(game.position()).ok()?;
        Some(Decision::from_answer(
            &answer,
            &mut self.create_rng(game.position()),
        ))
    }

    /// Creates the random number generator for the next decision.
    fn create_rng(&mut self, position: &Position) -> ChaCha8Rng {
        let stream =
            seed::hash_position(position).wrapping_add(seed::mix_bits(self.decision_count));
        self.decision_count += 1;
        seed::create_generator(self.seed, stream)
    }

    /// Returns the exact answer, or `None` if the position is out of reach or the time limit cancels the
    /// solve.
    fn solve_exactly(
        &self,
        tablebase: &Tablebase,
        position: &Position,
        start_time: Instant,
    ) -> Result<Option<Answer>, Error> {
        let deadline = compute_deadline(
            start_time,
            self.time_limit.as_secs_f64() * EXACT_TIME_FRACTION,
        );
        match tablebase.clone().with_deadline(deadline).answer(position) {
            // A damaged table has already been reported, and the lookahead does not need it.
            Err(Error::OutOfReach(_) | Error::Table { .. }) => Ok(None),
            Err(Error::Stopped) if Instant::now() >= deadline => Ok(None),
            answer => answer.map(Some),
        }
    }
}

/// Returns `start + seconds`. The duration is capped at one year so that the `Instant` cannot overflow.
fn compute_deadline(start: Instant, seconds: f64) -> Instant {
    const YEAR_SECONDS: f64 = 365.0 * 86_400.0;
    start + Duration::try_from_secs_f64(seconds.min(YEAR_SECONDS)).unwrap_or_default()
}

impl Decision {
    fn from_answer(answer: &Answer, rng: &mut ChaCha8Rng) -> Self {
        Self {
            line: answer.best.choose(rng).copied(),
            value: Some(answer.value),
            exact: true,
        }
    }
}

impl Agent for Bot {
    fn reply(&mut self, game: &Game) -> Result<Reply, Fault> {
        let decision = self.decide(game).map_err(|error| match error {
            Error::Stopped => Fault::Interrupted,
            error => Fault::Crashed(error.to_string()),
        })?;
        Ok(Reply {
            value: decision.value.map(|value| value.0.into()),
            choice: decision.line.map(|line| Choice::Number(line.0.into())),
            standing: game.standing(),
            ..Reply::default()
        })
    }
}
