//! Plays a match between two agents, and finds the move that lost each game.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use boxbase_game::{FinalScore, Game, Line, Player, Position, Standing};
use boxbase_query::{Budget, Tablebase};
use rand::Rng;

use crate::agent::{Agent, Fault};
use crate::bot::Bot;
use crate::error::Error;
use crate::game_result::GameResult;
use crate::greedy::{choose_random, find_safe_lines};
use crate::match_report::{GameSummary, LossCause, MatchReport};
use crate::numbering::Numbering;
use crate::protocol::Connection;
use crate::seed;

/// The maximum number of times that a duplicate opening is regenerated.
const OPENING_ATTEMPTS: usize = 20;

/// The configuration of a match. Games are played in pairs that share an opening and swap the seats.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Match {
    /// The start of each game, usually an empty board.
    pub start: Game,
    /// The number of games.
    pub games: usize,
    /// The seed of the random openings.
    pub seed: u64,
    /// The number of random safe lines that are drawn before the agents' first move.
    pub opening_lines: usize,
    /// The time limit per move. Exceeding it by more than [`Match::GRACE_PERIOD`] forfeits the game. An
    /// agent's first move, and its first after a forfeit, gets an additional [`Match::STARTUP_TIME`].
    pub time_limit: Option<Duration>,
}

/// An agent in a match.
struct Contestant<'a> {
    agent: &'a mut dyn Agent,
    has_started: bool,
}

/// A game that was completed or forfeited.
struct PlayedGame {
    game: Game,
    /// Why the player to move has forfeited.
    forfeit: Option<Fault>,
}

impl Match {
    /// The default number of lines in an opening.
    pub const OPENING_LINES: usize = 2;
    /// The tolerance on the time limit, which covers message latency.
    pub const GRACE_PERIOD: Duration = Duration::from_secs(1);
    /// The additional time that an agent gets to start.
    pub const STARTUP_TIME: Duration = Duration::from_secs(10);

    /// Creates a match of `games` games from `start`, with the default opening length, seed 0 and no time
    /// limit.
    pub fn new(start: Game, games: usize) -> Self {
        Self {
            start,
            games,
            seed: 0,
            opening_lines: Self::OPENING_LINES,
            time_limit: None,
        }
    }

    /// Creates the agent that `player` names: `boxbase`, a `ws://` address, or a shell command whose line
    /// numbers follow `numbering`. `index` is 0 for the first agent and 1 for the second. Without a time
    /// limit, the agent is given the tablebase's budget per move, and times out [`Match::STARTUP_TIME`]
    /// later.
    ///
    /// # Errors
    /// If no agent answers at the address.
    pub fn create_agent(
        &self,
        tablebase: &Tablebase,
        player: &str,
        numbering: &Numbering,
        index: u64,
    ) -> Result<Box<dyn Agent + Send>, Error> {
        let tablebase = self.apply_time_limit(tablebase);
        if player == "boxbase" {
            let bot = Bot::new(&tablebase)
                .with_seed(self.seed)
                .derive_variant(index);
            return Ok(Box::new(
                bot.with_time_limit(self.time_limit.unwrap_or(Duration::MAX)),
            ));
        }
        let time_limit =
            Duration::try_from_secs_f64(tablebase.budget().seconds).unwrap_or(Duration::MAX);
        let timeout = time_limit.saturating_add(Self::STARTUP_TIME);
        Connection {
            timeout,
            time_limit,
            numbering: numbering.clone(),
        }
        .open(player)
    }

    /// Returns a clone of `tablebase` whose budget is the time limit, if there is one.
    fn apply_time_limit(&self, tablebase: &Tablebase) -> Tablebase {
        let budget = tablebase.budget();
        let seconds = self
            .time_limit
            .map_or(budget.seconds, |limit| limit.as_secs_f64());
        tablebase.clone().with_budget(Budget { seconds, ..budget })
    }

    /// Plays the match, and calls `on_game_end` after every game. The report is from the point of view of the
    /// first agent, which moves first in the first game. `tablebase` reviews each game within the time of one
    /// move.
    ///
    /// # Errors
    /// If there is nothing to play, the start's score is unknown, a table is damaged, or an agent is interrupted.
    pub fn play(
        &self,
        tablebase: &Tablebase,
        agents: [&mut dyn Agent; 2],
        mut on_game_end: impl FnMut(&GameSummary),
    ) -> Result<MatchReport, Error> {
        let start = self.build_start()?;
        let tablebase = &self.apply_time_limit(tablebase);
        let mut contestants = agents.map(|agent| Contestant {
            agent,
            has_started: false,
        });
        let mut rng = seed::create_generator(self.seed, 0);
        let mut seen_positions = HashSet::new();
        let mut opening = start.clone();
        let mut games = Vec::new();
        let mut summaries = Vec::new();
        for number in 0..self.games {
            let seat = if number % 2 == 0 {
                opening = self.generate_unique_opening(&start, &mut seen_positions, &mut rng);
                get_standing(&start).mover
            } else {
                get_standing(&start).mover.opponent()
            };
            let played = self.play_game(opening.clone(), seat, &mut contestants)?;
            let summary = played.build_summary(tablebase, seat, opening.moves().len())?;
            on_game_end(&summary);
            games.push(played.game);
            summaries.push(summary);
        }
        MatchReport::new(self.seed, games, summaries).ok_or(Error::NoGames)
    }

    /// Returns the start with a score and mover. If no box is taken, an unknown mover is taken to be `A`.
    fn build_start(&self) -> Result<Game, Error> {
        let position = *self.start.position();
        if position.is_over() {
            Err(Error::GameOver)
        } else if self.start.standing().is_some() {
            Ok(self.start.clone())
        } else if position.boxes_taken() == 0 {
            Ok(Game::from_owners(position, Some(Player::A), |_| None))
        } else {
            Err(Error::UnknownScore(position.into()))
        }
    }

    /// Generates an opening that is not symmetric to one in `seen_positions`, unless [`OPENING_ATTEMPTS`]
    /// attempts fail.
    fn generate_unique_opening(
        &self,
        start: &Game,
        seen_positions: &mut HashSet<Position>,
        rng: &mut impl Rng,
    ) -> Game {
        let mut opening = self.generate_opening(start, rng);
        for _ in 0..OPENING_ATTEMPTS {
            if seen_positions.insert(opening.position().canonical()) {
                break;
            }
            opening = self.generate_opening(start, rng);
        }
        opening
    }

    fn generate_opening(&self, start: &Game, rng: &mut impl Rng) -> Game {
        let mut game = start.clone();
        for _ in 0..self.opening_lines {
            let is_quiet = game.position().peel().coins == 0;
            let Some(line) =
                choose_random(&find_safe_lines(game.position()), rng).filter(|_| is_quiet)
            else {
                break;
            };
            game.play(line).expect("a safe line is open");
        }
        game
    }

    /// Plays `game` to its end, with the first contestant in `seat`.
    fn play_game(
        &self,
        mut game: Game,
        seat: Player,
        contestants: &mut [Contestant; 2],
    ) -> Result<PlayedGame, Error> {
        let mut forfeit = None;
        while !game.position().is_over() && forfeit.is_none() {
            let contestant = &mut contestants[usize::from(get_standing(&game).mover != seat)];
            match self.request_move(contestant, &game) {
                Ok(line) => game.play(line).expect("the line is open"),
                Err(Fault::Interrupted) => return Err(Error::Interrupted),
                Err(fault) => forfeit = Some(fault),
            }
            contestant.has_started = forfeit.is_none();
        }
        for contestant in contestants {
            contestant.agent.end_game(&game);
        }
        Ok(PlayedGame { game, forfeit })
    }

    fn request_move(&self, contestant: &mut Contestant, game: &Game) -> Result<Line, Fault> {
        let start_time = Instant::now();
        let reply = contestant.agent.reply(game)?;
        let tolerance = if contestant.has_started {
            Self::GRACE_PERIOD
        } else {
            Self::GRACE_PERIOD + Self::STARTUP_TIME
        };
        if let Some(limit) = self
            .time_limit
            .filter(|&limit| start_time.elapsed().saturating_sub(tolerance) > limit)
        {
            return Err(Fault::Hung(format!(
                "its move took {:.1?}, past the limit of {limit:?}",
                start_time.elapsed()
            )));
        }
        let choice = reply
            .choice
            .ok_or_else(|| Fault::BadReply("it has no move".into()))?;
        Ok(choice.resolve_line(game.position())?)
    }
}

fn get_standing(game: &Game) -> Standing {
    game.standing().expect("a match starts with a standing")
}

impl PlayedGame {
    /// Summarises the game for the player in `seat`. The first `opening_length` moves were random.
    fn build_summary(
        &self,
        tablebase: &Tablebase,
        seat: Player,
        opening_length: usize,
    ) -> Result<GameSummary, Error> {
        let position = self.game.position();
        let standing = get_standing(&self.game);
        if let Some(fault) = &self.forfeit {
            let result = if standing.mover == seat {
                GameResult::Loss
            } else {
                GameResult::Win
            };
            let lost = LossCause::Forfeit {
                move_number: self.game.moves().len() + 1,
                fault: fault.to_string(),
            };
            let final_score = FinalScore(standing.score.map(u16::cast_signed));
            return Ok(GameSummary {
                seat,
                result,
                final_score,
                lost: Some(lost),
            });
        }
        let final_score = standing.compute_final_score(position, position.penalty().value());
        let result = match final_score.winner() {
            None => {
                return Ok(GameSummary {
                    seat,
                    result: GameResult::Tie,
                    final_score,
                    lost: None,
                });
            }
            Some(winner) if winner == seat => GameResult::Win,
            Some(_) => GameResult::Loss,
        };
        let review = tablebase.review(&self.game)?;
        let lost = match review.decisive.filter(|&index| index >= opening_length) {
            Some(index) => LossCause::Mistake {
                move_number: index + 1,
                line: review.moves[index].line,
                best: review.moves[index].best.clone().unwrap_or_default(),
            },
            None if review.unjudged <= opening_length => LossCause::Opening,
            None => LossCause::Unjudged {
                move_number: review.unjudged,
            },
        };
        Ok(GameSummary {
            seat,
            result,
            final_score,
            lost: Some(lost),
        })
    }
}
