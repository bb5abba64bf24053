//! Tests what a solve retains, its memory cap, its estimate, and its progress and cancellation.

use std::assert_matches;
use std::ops::ControlFlow;

use boxbase_formats::index::Lookup;
use boxbase_game::{Board, Position, Value};
use boxbase_solver::cost::Throughput;
use boxbase_solver::{Error, Estimate, Keep, Progress, Solution, SolveOptions, solve_marked_cells};

fn ignore_progress(_: Progress) -> ControlFlow<()> {
    ControlFlow::Continue(())
}

/// Lists the positions of 30 games from `root`. Game `n` always draws the `n`-th open line, cyclically.
fn list_positions_below(root: Position) -> Vec<Position> {
    let game = |stride: usize| {
        let next = move |position: &Position| {
            position
                .moves()
                .nth(stride % position.open_lines().len().max(1))
                .map(|line| position.with_line_drawn(line))
        };
        std::iter::successors(Some(root), next)
    };
    (0..30).flat_map(game).collect()
}

/// Returns a 12x12 position whose only open lines are inside `count` regions of `height` by `width`.
fn create_walled_regions(height: usize, width: usize, count: usize) -> Position {
    let board = Board::new(12, 12).unwrap();
    let block = |square: usize| square / 12 / height * (12 / width) + square % 12 / width;
    let is_inside = |line| {
        let blocks: Vec<_> = board
            .get_adjacent_squares(line)
            .map(|square| block(square.index()))
            .collect();
        matches!(blocks[..], [one, other] if one == other && one < count)
    };
    Position::new(
        board,
        board
            .lines()
            .iter()
            .filter(|&line| is_inside(line))
            .collect(),
    )
}

#[test]
fn a_solve_that_keeps_its_top_answers_exactly_what_it_says_it_covers() {
    let root: Position = "3x4".parse().unwrap();
    let whole = Solution::new(&root).unwrap();
    let positions = list_positions_below(root);
    let required = &positions[..20];
    let mut lowest_grades = Vec::new();
    for bytes in [0, whole.bytes() / 2, u64::MAX] {
        let options = SolveOptions {
            keep: Keep::Top { bytes, required },
            ..SolveOptions::default()
        };
        let top = Solution::solve(&root, options, ignore_progress).unwrap();
        assert!(top.bytes() <= bytes.saturating_add(whole.bytes() / 10));
        for position in &positions {
            let is_guaranteed =
                required.contains(position) || position.peel().quiet.grade() >= top.lowest_grade();
            assert!(top.covers(position) || !is_guaranteed, "{position}");
            match top.value(position) {
                Ok(value) => {
                    assert!(top.covers(position), "{position}");
                    assert_eq!(value, whole.value(position).unwrap(), "{position}");
                }
                Err(error) => {
                    assert!(!top.covers(position), "{position}");
                    assert_matches!(error, Error::PositionNotCovered(_), "{position}");
                }
            }
        }
        lowest_grades.push(top.lowest_grade());
    }
    assert_matches!(lowest_grades[..], [20, 2..19, 0]);
}

#[test]
fn the_estimated_memory_suffices_on_any_pool_and_much_less_is_refused() {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(64)
        .build()
        .unwrap();
    for root in [
        "1x1",
        "3x3",
        "2x6",
        "3x4@-100",
        "4x4/0,7,13,31,22,26",
        "5x5/20,22,43,1,31,3,12,41,37,51,57,29,23,9,25,33",
    ] {
        let root: Position = root.parse().unwrap();
        let estimate = Estimate::new(&root).unwrap();
        let required = [root];
        let solve = |keep, memory| {
            let options = SolveOptions {
                keep,
                memory: Some(memory),
                ..SolveOptions::default()
            };
            pool.install(|| Solution::solve(&root, options, ignore_progress))
        };
        let whole = solve(Keep::Everything, estimate.solve_memory()).unwrap();
        let top = solve(
            Keep::Top {
                bytes: u64::MAX,
                required: &required,
            },
            estimate.live_memory(),
        )
        .unwrap();
        assert!(whole.bytes() <= estimate.solve_memory());
        assert!(top.bytes() <= estimate.live_memory());
        assert_eq!(top.value(&root).unwrap(), whole.value(&root).unwrap());
        assert!(
            matches!(
                solve(Keep::Everything, whole.bytes() / 4),
                Err(Error::Memory { .. })
            ),
            "{root}"
        );
    }
}

#[test]
fn a_solve_can_be_stopped_while_it_plans_and_while_it_sweeps() {
    let stopped = Solution::solve(&"4x5".parse().unwrap(), SolveOptions::default(), |_| {
        ControlFlow::Break(())
    });
    assert_matches!(stopped.err(), Some(Error::Interrupted));

    let mut reports = Vec::new();
    let stopped = Solution::solve(
        &"3x5".parse().unwrap(),
        SolveOptions::default(),
        |progress| {
            reports.push(progress);
            if progress.done > 0 {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        },
    );
    assert_matches!(stopped.err(), Some(Error::Interrupted));
    let (last, earlier) = reports.split_last().unwrap();
    assert!(last.done < last.total);
    assert!(earlier.iter().all(|progress| progress.done == 0));
}

#[test]
fn many_copies_of_one_component_are_estimated_and_solved_as_the_small_job_that_they_are() {
    for (root, known) in [
        (create_walled_regions(2, 2, 36), Some(Value(0))),
        (create_walled_regions(2, 3, 16), None),
    ] {
        let estimate = Estimate::new(&root).unwrap();
        assert!(estimate.solve_memory() < 200 << 20, "{estimate:?}");
        assert!(estimate.solve_seconds() < 1.0, "{estimate:?}");
        let options = SolveOptions {
            memory: Some(estimate.solve_memory()),
            ..SolveOptions::default()
        };
        let solution = Solution::solve(&root, options, ignore_progress).unwrap();
        let best = root
            .moves()
            .map(|line| -solution.value(&root.with_line_drawn(line)).unwrap())
            .max();
        assert_eq!(Some(solution.value(&root).unwrap()), known.or(best));
    }
}

#[test]
fn a_move_that_breaks_no_symmetry_does_not_raise_the_estimate() {
    for root in [
        "5x5/20,22,43,1,31,3,12,41,37,51,57,29",
        "5x5/20,22,43,1,31,51,12,3,37,29,18,41",
        "4x5/0,7,13,31,22,40",
    ] {
        let root: Position = root.parse().unwrap();
        let parent = Estimate::new(&root).unwrap();
        for line in root.moves() {
            let child = Estimate::new(&root.with_line_drawn(line)).unwrap();
            assert!(
                child.solve_seconds() <= parent.solve_seconds(),
                "{root} {line:?}"
            );
            assert!(
                child.live_memory() <= parent.live_memory(),
                "{root} {line:?}"
            );
        }
    }
}

#[test]
fn a_position_past_every_limit_is_refused_for_its_open_lines() {
    for root in ["7x7", "8x8", "12x12"] {
        let error = Estimate::new(&root.parse().unwrap()).unwrap_err();
        assert_matches!(error, Error::TooLarge(_));
        assert!(
            error.to_string().contains("lines are still open"),
            "{error}"
        );
    }
}

#[test]
fn marks_leave_the_points_as_they_are() {
    let root: Position = "3x3@-2".parse().unwrap();
    let quiet: Vec<_> = list_positions_below(root)
        .iter()
        .map(|position| position.peel().quiet)
        .collect();
    let whole = Solution::new(&root).unwrap();
    let cells =
        solve_marked_cells(&root, &quiet, SolveOptions::default(), ignore_progress).unwrap();
    for (position, cell) in quiet.iter().zip(&cells) {
        let value = position.boxes_left() as i16 + 2 - 2 * i16::from(cell / 4);
        assert_eq!(whole.value(position).unwrap(), Value(value), "{position}");
        assert!(
            cell % 4 == 1 || (cell % 4 < 3 && !position.is_over()),
            "{position}"
        );
    }
    assert!(matches!(
        solve_marked_cells(
            &"3x3@-60".parse().unwrap(),
            &[],
            SolveOptions::default(),
            ignore_progress
        ),
        Err(Error::TooLarge(_))
    ));
}

#[test]
fn more_threads_shorten_the_estimate_and_one_thread_counts_as_two() {
    let estimate = Estimate::new(&"4x4".parse().unwrap()).unwrap();
    let [one, two, sixteen] = [1, 2, 16].map(|thread_count| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(thread_count)
            .build();
        pool.unwrap().install(|| estimate.solve_seconds())
    });
    assert_eq!(one, two);
    assert_eq!(
        two,
        estimate.compute_solve_seconds(Throughput::from_thread_count(2))
    );
    assert!((two / 8.0..two / 4.0).contains(&sixteen), "{two} {sixteen}");
}

#[test]
fn the_first_progress_of_a_sweep_already_counts_the_planning() {
    let mut first = None;
    let stopped = Solution::solve(
        &"3x4".parse().unwrap(),
        SolveOptions::default(),
        |progress| {
            if progress.total == 1 {
                return ControlFlow::Continue(());
            }
            first = Some(progress);
            ControlFlow::Break(())
        },
    );
    assert_matches!(stopped.err(), Some(Error::Interrupted));
    assert_matches!(first, Some(Progress { done, total }) if (1..total).contains(&done));
}
