//! Tests of matches and their reports.

use std::assert_matches;
use std::collections::HashSet;
use std::thread;
use std::time::Duration;

use boxbase_game::{Game, Line, Player};
use boxbase_play::{Agent, Bot, Error, Fault, GameResult, LossCause, Match, MatchReport, Reply};

use crate::{TABLEBASE, create_bot_with_budget, parse_game, play_first_line};

pub fn play(series: &Match, mut one: impl Agent, mut other: impl Agent) -> MatchReport {
    series
        .play(&TABLEBASE, [&mut one, &mut other], |_| ())
        .unwrap()
}

fn create_bot() -> Bot {
    Bot::new(&TABLEBASE).with_seed(0)
}

#[test]
fn pairs_of_games_share_an_opening_and_swap_seats() {
    let report = play(
        &Match::new(parse_game("3x3"), 10),
        create_bot(),
        create_bot(),
    );
    assert_eq!([report.wins, report.ties, report.losses], [5, 0, 5]);
    assert!((report.points.low - 0.2366).abs() < 1e-4);
    assert_eq!(report.points.share, 0.5);
    let openings: Vec<_> = report
        .games
        .iter()
        .map(|game| game.truncate_to(2).position().canonical())
        .collect();
    assert!(openings.chunks(2).all(|pair| pair[0] == pair[1]));
    assert_eq!(openings.iter().collect::<HashSet<_>>().len(), 5);
    for (number, summary) in report.summaries.iter().enumerate() {
        assert_eq!(
            (summary.seat, &summary.lost),
            (Player::BOTH[number % 2], &Some(LossCause::Opening))
        );
    }
}

#[test]
fn a_seed_reproduces_a_match() {
    let seeded = |seed| {
        play(
            &Match {
                seed,
                ..Match::new(parse_game("2x3"), 6)
            },
            create_bot(),
            play_first_line,
        )
    };
    assert_eq!(seeded(1), seeded(1));
    assert_ne!(seeded(1).games, seeded(2).games);
}

#[test]
fn a_loss_is_traced_to_the_losing_move() {
    let report = play(
        &Match::new(parse_game("3x3"), 8),
        play_first_line,
        create_bot(),
    );
    let mut mistake_count = 0;
    for (game, summary) in report.games.iter().zip(&report.summaries) {
        let Some(LossCause::Mistake {
            move_number, line, ..
        }) = summary.lost
        else {
            continue;
        };
        let before = TABLEBASE
            .answer_game(&game.truncate_to(move_number - 1))
            .unwrap()
            .outcome
            .unwrap();
        assert_eq!(
            (before.mover, before.final_score.winner()),
            (summary.seat, Some(summary.seat))
        );
        assert_eq!(game.moves()[move_number - 1], line);
        assert!(!before.kept_by.contains(&line));
        mistake_count += 1;
    }
    assert_eq!((report.losses, mistake_count), (8, 4));
    assert!(
        report
            .to_string()
            .contains("ONE lost 4 by a mistake at move "),
        "{report}"
    );
}

#[test]
fn a_game_lost_before_exact_reach_is_unjudged() {
    let series = Match {
        time_limit: Some(Duration::from_millis(1)),
        ..Match::new(parse_game("6x6"), 2)
    };
    let report = play(&series, create_bot_with_budget(0.0), play_first_line);
    let is_unjudged = |lost| matches!(lost, &Some(LossCause::Unjudged { move_number: 20.. }));
    assert_eq!(report.wins, 2, "{report}");
    assert!(
        report
            .summaries
            .iter()
            .all(|summary| is_unjudged(&summary.lost)),
        "{report}"
    );
}

#[test]
fn a_crash_an_illegal_move_or_a_late_one_forfeits() {
    let series = Match {
        time_limit: Some(Duration::from_millis(1)),
        opening_lines: 0,
        ..Match::new(parse_game("2x2"), 1)
    };
    let forfeit = |agent: fn(&Game) -> Result<Reply, Fault>| {
        let report = play(&series, agent, play_first_line);
        let Some(LossCause::Forfeit { move_number, fault }) = &report.summaries[0].lost else {
            panic!("{report}")
        };
        assert_eq!(
            (
                report.summaries[0].result,
                report.games[0].moves().len() + 1
            ),
            (GameResult::Loss, *move_number)
        );
        fault.clone()
    };
    assert_eq!(
        forfeit(|_| Err(Fault::Crashed("no memory".into()))),
        "crashed: no memory"
    );
    assert_eq!(
        forfeit(|_| Ok(Reply::from_line(Line(0)))),
        "illegal move: line 0, h(0,0), is already drawn"
    );
    assert_eq!(
        forfeit(|_| Ok(Reply::from_value(0.0))),
        "bad reply: it has no move"
    );
    let late_on_its_second_move = |game: &Game| {
        thread::sleep(if game.moves().len() == 2 {
            Match::GRACE_PERIOD + Duration::from_millis(10)
        } else {
            Duration::ZERO
        });
        play_first_line(game)
    };
    assert!(forfeit(late_on_its_second_move).contains("past the limit of 1ms"));
}

#[test]
fn a_start_with_taken_boxes_needs_its_score() {
    let start = |text, games| {
        Match::new(parse_game(text), games).play(
            &TABLEBASE,
            [&mut create_bot(), &mut create_bot()],
            |_| (),
        )
    };
    assert_matches!(start("1x2:1010110", 2), Err(Error::UnknownScore(_)));
    assert_matches!(start("1x1:1111:1-0:A", 2), Err(Error::GameOver));
    assert_matches!(start("1x1", 0), Err(Error::NoGames));
    let report = start("1x2:1010110:0-1:B", 2).unwrap();
    for played in &report.games {
        assert_eq!(parse_game(&played.to_string()), *played);
        assert!(played.position().is_over());
    }
}
