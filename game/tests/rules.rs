//! Consistency tests of the rules: parent against child, symmetric images, and text round trips.

use boxbase_game::{
    Board, Game, Line, Owner, Penalty, Player, Position, Square, Standing, Symmetry, Value,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Generates a game on any board, with or without a penalty, stopped after any number of moves.
fn generate_games() -> impl Strategy<Value = Game> {
    let penalties = prop_oneof![Just(0), Penalty::MIN..0];
    (1..=Board::MAX_SIDE, 1..=Board::MAX_SIDE, penalties).prop_flat_map(
        |(rows, columns, penalty)| {
            let empty = Position::empty(Board::new(rows, columns).unwrap())
                .with_penalty(Penalty::new(penalty).unwrap());
            let lines: Vec<_> = empty.moves().collect();
            (0..=lines.len(), Just(lines).prop_shuffle())
                .prop_map(move |(length, lines)| replay_moves(empty, &lines[..length]))
        },
    )
}

fn replay_moves(start: Position, lines: &[Line]) -> Game {
    let mut game = Game::from_position(start);
    for &line in lines {
        game.play(line).unwrap();
    }
    game
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn text_round_trips(game in generate_games()) {
        prop_assert_eq!(&game.to_string().parse::<Game>()?, &game);
        prop_assert_eq!(&game.to_string().parse::<Position>()?, game.position());
        prop_assert_eq!(&game.position().to_string().parse::<Position>()?, game.position());
    }

    #[test]
    fn a_child_lacks_one_line_and_the_boxes_that_it_completed(game in generate_games()) {
        let parent = game.position();
        for line in parent.moves() {
            let child = parent.play(line)?;
            prop_assert_eq!(child.open_lines().len() + 1, parent.open_lines().len());
            prop_assert_eq!(child.boxes_left() + usize::from(parent.count_boxes_completed_by(line)), parent.boxes_left());
            prop_assert!(parent.can_reach(&child));
            prop_assert!(!child.can_reach(parent));
            prop_assert!(child.play(line).is_err());
            prop_assert!(parent.peel().quiet.can_reach(&child.peel().quiet));
        }
    }

    #[test]
    fn peeling_leaves_a_quiet_position_and_loses_no_box(game in generate_games()) {
        let peeled = game.position().peel();
        prop_assert!(peeled.quiet.moves().all(|line| peeled.quiet.count_boxes_completed_by(line) == 0));
        prop_assert_eq!(peeled.quiet.boxes_left() + usize::from(peeled.coins), game.position().boxes_left());
    }

    #[test]
    fn symmetric_games_are_equivalent(game in generate_games()) {
        let board = game.start().board();
        let peeled = game.position().peel();
        for symmetry in Symmetry::ALL {
            let lines: Vec<_> = game.moves().iter().map(|&line| symmetry.map_line(board, line)).collect();
            let image = replay_moves(symmetry.map_position(game.start()), &lines);
            prop_assert_eq!(image.position(), &symmetry.map_position(game.position()));
            prop_assert_eq!(image.position().canonical(), game.position().canonical());
            prop_assert_eq!(image.standing(), game.standing());
            prop_assert!(board.squares().all(|square| image.get_owner(symmetry.map_square(board, square)) == game.get_owner(square)));
            let peeled_image = image.position().peel();
            prop_assert_eq!(peeled_image.quiet, symmetry.map_position(&peeled.quiet));
            prop_assert_eq!((peeled_image.coins, peeled_image.declinable), (peeled.coins, peeled.declinable));
        }
    }

    #[test]
    fn the_owners_of_the_boxes_give_the_score(game in generate_games()) {
        let mover = game.standing().map(|standing| standing.mover);
        let rebuilt = Game::from_owners(*game.position(), mover, |square| game.owners()[square.index()]);
        prop_assert_eq!(rebuilt.standing(), game.standing());
    }

    #[test]
    fn locations_and_numbers_identify_the_same_lines(game in generate_games()) {
        let board = game.start().board();
        prop_assert!(board.lines().iter().all(|line| board.get_line_at(board.locate_line(line)) == Some(line)));
    }
}

#[test]
fn two_boxes_from_one_line_earn_one_extra_turn() {
    let mut game: Game = "1x3/0,1,3,4,6,8,7".parse().unwrap();
    assert_eq!(
        game.standing(),
        Some(Standing {
            score: [2, 0],
            mover: Player::A
        })
    );
    game.play(Line(2)).unwrap();
    assert_eq!(
        game.standing(),
        Some(Standing {
            score: [2, 0],
            mover: Player::B
        })
    );
}

#[test]
fn the_score_is_unknown_while_a_taken_box_has_no_owner() {
    let start: Position = "1x2:1010110".parse().unwrap();
    assert_eq!(
        Game::from_owners(start, Some(Player::A), |_| None).standing(),
        None
    );
    let owned = Game::from_owners(start, Some(Player::A), |_| Some(Owner::Player(Player::B)));
    assert_eq!(
        owned.standing(),
        Some(Standing {
            score: [0, 1],
            mover: Player::A
        })
    );
    assert_eq!(owned.get_owner(Square(1)), None);
}

#[test]
fn the_final_score_includes_the_penalty() {
    // B takes the only box, and so moves last.
    let game: Game = "1x1@-3/0,1,2".parse().unwrap();
    let score = game
        .standing()
        .unwrap()
        .compute_final_score(game.position(), Value(-2));
    assert_eq!(score.0, [0, -2]);
    assert_eq!(score.winner(), Some(Player::A));
}

#[test]
fn score_mover_and_owners_round_trip() {
    let texts = [
        "2x3:10011000111000000:0-1:B/2,5",
        "2x3@-1:10011000111000000/2",
        "2x3:10011000111000000:B",
        "2x3:10011000111000000:1-0",
        "1x1:0000:0-0:B",
        "1x2:1111111:1-1:A",
        "1x2:1111111:1-1:A:BA",
        "1x2:1111111:0-1:A:XB",
        "1x2:1111111:A:-B",
    ];
    for text in texts {
        assert_eq!(text.parse::<Game>().unwrap().to_string(), text);
    }
    let game: Game = "1x2:1010110:0-1:B/1,3,6".parse().unwrap();
    assert_eq!(game.score(), Some([0, 2]));
    assert_eq!(game.get_owner(Square(0)), Some(Player::B));
    assert_eq!(game.truncate_to(1), "1x2:1010110:0-1:B/1".parse().unwrap());
    assert_eq!("1x2:1010110/1,3,6".parse::<Game>().unwrap().score(), None);
}

#[test]
fn a_score_that_contradicts_the_boxes_is_rejected() {
    for standing in [
        "0-0:B",
        "1-1:B",
        "65535-2:A",
        "1-0:A:B-",
        "0-1:C",
        "0-1:B:BB",
        "0-1:B:B-:",
        "1:B",
    ] {
        assert!(
            format!("1x2:1010110:{standing}")
                .parse::<Position>()
                .is_err(),
            "{standing}"
        );
    }
}

#[test]
fn a_named_start_has_its_borders_drawn_and_a_to_move() {
    let text = |name: &str| name.parse::<Game>().map(|game| game.to_string());
    assert_eq!(text("2x2-icelandic").unwrap(), "2x2:000011100100:0-0:A");
    assert_eq!(
        text("2x2-Swedish@-2/2").unwrap(),
        "2x2@-2:110011101101:0-0:A/2"
    );
    assert_eq!(text("2x2@-2-swedish/2"), text("2x2-swedish@-2/2"));
    assert!(text("2x2-danish").is_err());
}

#[test]
fn a_permutation_gives_the_digits_of_the_image() {
    let position: Position = "2x2:110100010001".parse().unwrap();
    for symmetry in Symmetry::list_for_board(position.board()) {
        let image = symmetry.map_position(&position);
        for (line, source) in position
            .board()
            .lines()
            .iter()
            .zip(symmetry.compute_permutation(position.board()))
        {
            assert_eq!(
                image.open_lines().contains(line),
                position.open_lines().contains(source)
            );
        }
    }
    assert_eq!(
        ["2x2", "2x3"].map(|board| Symmetry::list_for_board(board.parse().unwrap()).count()),
        [8, 4]
    );
}
