//! Tests of Boxbase's player and of its line-protocol server.

use std::assert_matches;
use std::collections::HashSet;
use std::ops::ControlFlow;
use std::time::Duration;

use boxbase_game::{Game, Line, LineLocation, Position};
use boxbase_play::{
    Bot, build_balanced_game, build_full_game, choose_greedy_move, seed, serve_lines,
};
use boxbase_query::{Error, Progress, Tablebase};
use rand::seq::SliceRandom;

use crate::{TABLEBASE, create_bot_with_budget, parse_game};

fn play_against_itself(bot: &mut Bot, start: &str) -> Game {
    let mut game = parse_game(start);
    while let Some(line) = bot.decide(&game).unwrap().line {
        game.play(line).unwrap();
    }
    game
}

fn generate_game(start: &str, seed: u64) -> Game {
    let mut game = parse_game(start);
    let mut lines: Vec<_> = game.position().moves().collect();
    lines.shuffle(&mut seed::create_generator(seed, 0));
    for line in lines {
        game.play(line).unwrap();
    }
    game
}

#[test]
fn the_choice_covers_every_best_move() {
    let start = parse_game("3x3");
    let mut bot = Bot::new(&TABLEBASE).with_seed(0);
    let lines: HashSet<_> = (0..400)
        .map(|_| bot.decide(&start).unwrap().line.unwrap())
        .collect();
    assert_eq!(
        lines,
        TABLEBASE
            .answer(start.position())
            .unwrap()
            .best
            .into_iter()
            .collect()
    );
}

#[test]
fn games_vary_and_a_seed_reproduces_the_series() {
    let series = |mut bot: Bot| -> Vec<_> {
        (0..5)
            .map(|_| play_against_itself(&mut bot, "3x3").to_string())
            .collect()
    };
    let seeded = |seed| series(Bot::new(&TABLEBASE).with_seed(seed));
    assert_eq!(seeded(1), seeded(1));
    assert_eq!(
        [seeded(1), seeded(2)]
            .concat()
            .iter()
            .collect::<HashSet<_>>()
            .len(),
        10
    );
    assert_ne!(series(Bot::new(&TABLEBASE)), series(Bot::new(&TABLEBASE)));
}

#[test]
fn a_zero_budget_gives_a_safe_move_marked_inexact() {
    let mut bot = create_bot_with_budget(0.0);
    for _ in 0..20 {
        let capture = bot.decide(&parse_game("7x7/0,7,56")).unwrap();
        assert_eq!(
            (capture.line, capture.value, capture.exact),
            (Some(Line(57)), None, false)
        );
        let two_sides = parse_game("6x6/0,1,2,3,4,5,6,7,8,9,10,11");
        assert_eq!(
            two_sides
                .position()
                .with_line_drawn(bot.decide(&two_sides).unwrap().line.unwrap())
                .peel()
                .coins,
            0
        );
    }
}

/// Builds a position whose rows are chains. The first is opened from the left and has `boxes_left` boxes.
fn build_opened_chain(size: &str, boxes_left: usize) -> Position {
    let empty = *parse_game(size).position();
    let board = empty.board();
    let vertical = |row, column| {
        board
            .get_line_at(LineLocation::vertical(row, column))
            .unwrap()
    };
    let chains = (1..board.rows())
        .flat_map(|row| (0..=board.columns()).map(move |column| vertical(row, column)));
    let opened = (0..boxes_left).map(|back| vertical(0, board.columns() - back));
    empty.restrict_to(&chains.chain(opened).collect())
}

#[test]
fn out_of_reach_it_declines_boxes_to_keep_control() {
    let mut bot = create_bot_with_budget(0.0);
    let mut takes = |position: Position| {
        let decision = bot.decide(&Game::from_position(position)).unwrap();
        assert!(!decision.exact);
        position.count_boxes_completed_by(decision.line.unwrap()) > 0
    };
    assert!(takes(build_opened_chain("12x12", 3)));
    assert!(!takes(build_opened_chain("12x12", 2)));
    // Control of chains of two is worth nothing.
    assert!(takes(build_opened_chain("12x2", 2)));
}

#[test]
fn captures_and_declining_moves_are_optimal() {
    let mut bot = create_bot_with_budget(0.0);
    let positions = (0..300).flat_map(|seed| generate_game("3x3", seed).positions());
    for position in positions.filter(|position| position.peel().coins > 0) {
        let line = bot
            .decide(&Game::from_position(position))
            .unwrap()
            .line
            .unwrap();
        let answer = TABLEBASE.answer(&position).unwrap();
        let before = position.peel();
        let after = position.with_line_drawn(line).peel();
        // The decision to take or decline may be wrong, but it must not leave that decision to the opponent.
        let is_choice = before.declinable == Some(before.coins) && after.declinable.is_none();
        assert!(
            answer.best.contains(&line) || is_choice && after.quiet == before.quiet,
            "{position}: {line}"
        );
    }
}

#[test]
fn it_finishes_games_on_any_board() {
    for start in ["1x12@-3", "2x12", "6x6-swedish", "12x12"] {
        assert!(
            play_against_itself(&mut create_bot_with_budget(0.004), start)
                .position()
                .is_over()
        );
    }
}

#[test]
fn a_time_limit_stops_an_exact_solve() {
    let slow_tablebase = Tablebase::default().with_supervisor(|_: Progress| {
        std::thread::sleep(Duration::from_millis(120));
        ControlFlow::Continue(())
    });
    let start = parse_game("3x3/0,4");
    let decision = Bot::new(&slow_tablebase)
        .with_time_limit(Duration::from_millis(100))
        .decide(&start)
        .unwrap();
    assert!(!decision.exact);
    assert!(decision.line.is_some());
}

#[test]
fn a_supervisor_stops_the_lookahead() {
    let cancelling_tablebase =
        Tablebase::default().with_supervisor(|_: Progress| ControlFlow::Break(()));
    let mut rng = seed::create_generator(0, 0);
    let mut start = parse_game("5x5");
    for _ in 0..8 {
        start
            .play(choose_greedy_move(start.position(), &mut rng).unwrap())
            .unwrap();
    }
    assert_matches!(
        Bot::new(&cancelling_tablebase).decide(&start),
        Err(Error::Stopped)
    );
}

#[test]
fn each_line_is_answered_in_any_notation() {
    let mut output = Vec::new();
    let input = "1x1:1110\r\n\r\n1x1/0,1,2,3\n1x1/9\n7x7/0,7,56\n1x2:1010110:0-1:B/1,3\n1x1/P1(h,0,0) P2(h,1,0) P1(v,0,0)";
    assert_eq!(
        serve_lines(Bot::new(&TABLEBASE), input.as_bytes(), &mut output).unwrap(),
        1
    );
    let expected = [
        r#"{"move":3,"value":1,"exact":true}"#,
        r#"{"value":0,"exact":true}"#,
        r#"{"error":"move 1 \"9\": 1x1 has lines 0 to 3, not 9"}"#,
        r#"{"move":57,"exact":false}"#,
        r#"{"move":6,"value":1,"exact":true}"#,
        r#"{"move":3,"value":1,"exact":true}"#,
    ];
    assert_eq!(
        String::from_utf8(output)
            .unwrap()
            .lines()
            .collect::<Vec<_>>(),
        expected
    );
}

#[test]
fn a_full_game_is_built_with_the_known_score_or_a_balanced_one() {
    for seed in 0..100 {
        let played = generate_game("3x3@-1", seed).truncate_to(8 + seed as usize % 16);
        let from_position =
            Game::from_standing(*played.position(), played.standing().unwrap()).unwrap();
        let full_game = build_full_game(&from_position);
        assert!(full_game.is_from_empty_board());
        assert_eq!(
            (full_game.position(), full_game.standing()),
            (played.position(), played.standing())
        );
        let balanced_game = build_balanced_game(played.position());
        assert_eq!(balanced_game.position(), played.position());
        assert!(
            balanced_game.standing().unwrap().lead().abs() <= 2,
            "{balanced_game}"
        );
    }
}
