//! Batches give the results of single questions, and share solves.

use std::assert_matches;

use boxbase_query::{Error, Line, LineSet, Question, Tablebase, for_valid};

use crate::{SolveRecorder, parse_position, play_random_game};

#[test]
fn a_batch_gives_the_results_of_single_questions() {
    let games = ["2x3", "3x2", "2x3@-1", "3x3", "1x7"].into_iter().zip(0..);
    let mut positions: Vec<_> = games
        .flat_map(|(root, seed)| play_random_game(root, seed))
        .collect();
    positions.sort_by_key(|position| position.open_lines().len() * 7 % 11);
    let tablebase = Tablebase::default();
    let answers = tablebase.answers(&positions);
    let values = tablebase.values(&positions);
    let best_lines = tablebase.best_lines(&positions);
    for (index, position) in positions.iter().enumerate() {
        let reference = Tablebase::default();
        let expected_answer = reference.answer(position).unwrap();
        assert_eq!(answers[index].as_ref().unwrap(), &expected_answer);
        assert_eq!(values[index].as_ref().unwrap(), &expected_answer.value);
        let expected_line = reference.source(position).unwrap().best_line(position);
        assert_eq!(best_lines[index].as_ref().unwrap(), &expected_line.unwrap());
    }
}

#[test]
fn only_the_requested_moves_are_returned() {
    let tablebase = Tablebase::default();
    let root = parse_position("2x2/0");
    let lines: LineSet = [Line(0), Line(7), Line(2)].into_iter().collect();
    let make_question = |root: &_| Question::moves(root, &lines);
    let mut results = tablebase.map_batch(&[root], make_question, |_, found| {
        found.moves().collect::<Vec<_>>()
    });
    let answer = tablebase.answer(&root).unwrap();
    let expected = [Line(2), Line(7)].map(|line| (line, answer.value_of(line).unwrap()));
    assert_eq!(results.remove(0).unwrap(), expected);
}

#[test]
fn positions_share_the_solve_of_the_earliest_in_any_order() {
    let mut positions = play_random_game("3x4", 1);
    positions.reverse();
    let recorder = SolveRecorder::default();
    let tablebase = Tablebase::default().with_supervisor(recorder.clone());
    assert!(tablebase.answers(&positions).iter().all(Result::is_ok));
    assert_eq!(recorder.solve_count(), 1);
}

#[test]
fn many_small_questions_lead_to_a_solve_of_their_common_ancestor() {
    let recorder = SolveRecorder::default();
    let tablebase = Tablebase::default().with_supervisor(recorder.clone());
    for seed in 0..2000 {
        tablebase.value(&play_random_game("3x3", seed)[10]).unwrap();
    }
    assert_matches!(recorder.solve_count(), 2..500);
}

#[test]
fn a_root_out_of_reach_does_not_hide_the_positions_below_it() {
    let endgame = format!("12x12:{}00", "1".repeat(310));
    let positions = [endgame.as_str(), "12x12", "12x12/0", "12x12"].map(parse_position);
    let values = Tablebase::default().values(&positions);
    assert_matches!(values[0], Ok(_));
    for (position, value) in positions.iter().zip(values).skip(1) {
        assert_matches!(value, Err(Error::OutOfReach(cause)) if cause.position == *position);
    }
}

#[test]
fn invalid_items_keep_their_indexes() {
    let doubled = for_valid(vec![Err("a"), Ok(1), Err("b"), Ok(2)], |numbers| {
        numbers.iter().map(|number| Ok(2 * number)).collect()
    });
    assert_eq!(doubled, [Err("a"), Ok(2), Err("b"), Ok(4)]);
}
