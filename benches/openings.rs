//! Times answers from opening tables and the solves below them, as whole processes.
//!
//! ```sh
//! cargo bench --bench openings                 # with the built-in tables alone
//! cargo bench --bench openings -- games/*.txt  # and reviews these games too
//! ```
//!
//! If `BOXBASE_DEEP` names a directory with a deeper opening table of 4x5, that is timed too. If `BOXBASE_WHOLE` names
//! one with the whole table, answers without it are compared with it.

mod support;

use std::path::{Path, PathBuf};
use std::{env, fs};

use boxbase_query::{Budget, Position, Tablebase, units};
use rand::SeedableRng;
use rand::seq::IteratorRandom;
use rand_chacha::ChaCha8Rng;
use serde_json::Value;
use support::{
    extract_value, format_child_peak_memory, generate_all_stage_positions, generate_safe_game,
    measure_time, read_nine_line_cases, run, summarize_times,
};

/// How many hill-climbing searches look for the slowest position below an opening table, and the steps of each.
const SEARCH_COUNT: u64 = 8;
const SEARCH_STEP_COUNT: usize = 300;

fn measure_directory_size(directory: &Path) -> u64 {
    let size = |path: PathBuf| {
        if path.is_dir() {
            measure_directory_size(&path)
        } else {
            path.metadata().unwrap().len()
        }
    };
    fs::read_dir(directory)
        .unwrap()
        .map(|entry| size(entry.unwrap().path()))
        .sum()
}

/// Draws random lines until no table has the answer.
fn play_until_uncovered(
    tablebase: &Tablebase,
    mut position: Position,
    random: &mut ChaCha8Rng,
) -> Position {
    while !position.is_over() && tablebase.find(&position).is_some() {
        position = position.with_line_drawn(position.moves().choose(random).unwrap());
    }
    position
}

/// Positions just below the tables, each changed a line at a time for as long as its estimate rises.
fn find_slowest_positions(tables: &Path, board: &str) -> Vec<(f64, Position)> {
    let tablebase = Tablebase::open(tables)
        .unwrap()
        .with_budget(Budget::of_seconds(1e3));
    let empty: Position = board.parse().unwrap();
    let search = |seed| {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut best = (0.0, empty);
        for _ in 0..SEARCH_STEP_COUNT {
            let undrawn = empty
                .open_lines()
                .difference(best.1.open_lines())
                .iter()
                .choose(&mut random);
            let earlier = empty.restrict_to(&best.1.moves().chain(undrawn).collect());
            let position = play_until_uncovered(&tablebase, earlier, &mut random);
            let seconds = tablebase.estimate(&position).unwrap().seconds;
            if seconds > best.0 {
                best = (seconds, position);
            }
        }
        best
    };
    (0..SEARCH_COUNT).map(search).collect()
}

fn benchmark_answers(title: &str, tables: &Path, board: &str) {
    let time = |position: &Position| run(tables, &["query", &position.to_string(), "--json"]).0;
    let random: Vec<_> = generate_all_stage_positions(board).take(100).collect();
    println!(
        "{:52} {}",
        format!("{title}, every stage"),
        summarize_times(random.iter().map(time))
    );
    let (estimates, positions): (Vec<f64>, Vec<_>) =
        find_slowest_positions(tables, board).into_iter().unzip();
    let estimate = units::duration(estimates.into_iter().fold(0.0, f64::max));
    let times = summarize_times(positions.iter().map(time));
    println!(
        "{:52} {times}; estimated at up to {estimate}",
        format!("{title}, the slowest")
    );
}

fn benchmark_reviews(tables: &Path, games: impl Iterator<Item = String>) {
    for game in games {
        let (time, review) = run(tables, &["review", &game, "--json"]);
        let unjudged = &serde_json::from_str::<Value>(&review).unwrap()["unjudged"];
        println!(
            "review {:45.45} {time:.1?}, from {unjudged} lines drawn",
            game
        );
    }
}

fn benchmark_nine_lines(tables: &Path) {
    let times = read_nine_line_cases()
        .into_iter()
        .map(|(position, expected)| {
            let (time, answer) = run(tables, &["query", &position, "--json", "--budget", "120"]);
            assert_eq!(extract_value(&answer), expected, "{position}");
            time
        });
    let times = summarize_times(times);
    println!(
        "{:52} {times}, in {}",
        "query --budget 120, 5x5 after 9 lines",
        format_child_peak_memory()
    );
}

fn check_cases(name: &str) {
    let text = fs::read_to_string(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("data/cases")
            .join(name),
    )
    .unwrap();
    let rows: Vec<Vec<_>> = text.lines().map(|row| row.split('\t').collect()).collect();
    let positions: Vec<Position> = rows.iter().map(|row| row[0].parse().unwrap()).collect();
    let budget = if name.starts_with("5x5") {
        Budget::of_seconds(120.0)
    } else {
        Budget::default()
    };
    let (time, answers) =
        measure_time(|| Tablebase::default().with_budget(budget).answers(&positions));
    for (row, answer) in rows.iter().zip(answers) {
        let mut answer = answer.unwrap();
        answer.moves.sort_by_key(|option| option.line);
        let moves: Vec<_> = answer
            .moves
            .iter()
            .map(|option| format!("{}:{}", option.line, option.value))
            .collect();
        assert_eq!(
            row[1..],
            [answer.value.to_string(), moves.join(",")],
            "{}",
            row[0]
        );
    }
    println!(
        "All {} positions of {name} are right on every move, in {time:.1?}",
        rows.len()
    );
}

fn compare_with_whole_table(whole: &Path) {
    let positions: Vec<_> = generate_all_stage_positions("4x5").take(2000).collect();
    let (whole, built_in) = (Tablebase::open(whole).unwrap(), Tablebase::default());
    for (expected, answer) in whole
        .answers(&positions)
        .into_iter()
        .zip(built_in.answers(&positions))
    {
        let (expected, answer) = (expected.unwrap(), answer.unwrap());
        assert_eq!(expected.source, "4x5.bbt");
        assert_eq!(
            (expected.value, expected.moves),
            (answer.value, answer.moves),
            "{}",
            expected.position
        );
    }
    println!(
        "{} random 4x5 positions agree with the whole table on every move",
        positions.len()
    );
}

fn main() {
    let temporary_directory = tempfile::tempdir().unwrap();
    let none = temporary_directory.path();
    let data = measure_directory_size(&Path::new(env!("CARGO_MANIFEST_DIR")).join("data"));
    println!("{:52} {}", "All of data/", units::disk(data));
    println!(
        "{:52} {}",
        "query 4x5",
        summarize_times((0..21).map(|_| run(none, &["query", "4x5"]).0))
    );
    for board in ["4x5", "3x6", "2x9"] {
        benchmark_answers(&format!("query, {board}"), none, board);
    }
    if let Some(deep) = env::var_os("BOXBASE_DEEP").map(PathBuf::from) {
        benchmark_answers(
            &format!(
                "query, 4x5 with {} of tables",
                units::disk(measure_directory_size(&deep))
            ),
            &deep,
            "4x5",
        );
    }

    let own_games = (0..3)
        .map(|seed| generate_safe_game("5x5", seed))
        .map(|lines| {
            format!(
                "5x5/{}",
                lines
                    .iter()
                    .map(ToString::to_string)
                    .collect::<Vec<_>>()
                    .join(",")
            )
        });
    benchmark_reviews(
        none,
        own_games.chain(env::args().skip(1).filter(|argument| argument != "--bench")),
    );
    benchmark_nine_lines(none);
    ["4x5-opening.tsv", "3x6-opening.tsv", "5x5-opening.tsv"]
        .into_iter()
        .for_each(check_cases);
    if let Some(whole) = env::var_os("BOXBASE_WHOLE") {
        compare_with_whole_table(whole.as_ref());
    }
}
