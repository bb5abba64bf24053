//! Times explanations, Nimstring values and strings-and-coins: `cargo bench --bench theory`.

mod support;

use boxbase_game::{Game, Graph, Position};
use boxbase_notation::{Record, read_coins};
use boxbase_query::{Budget, Tablebase};
use boxbase_theory::{NimValue, analyse, compute_nimstring_within, explain, solve_coins};
use support::{measure_time, summarize_times};

/// The positions and values of the rows of a file of cases that hold `words`.
fn read_cases(name: &str, words: &str) -> Vec<(Position, i16)> {
    let cases = support::read_cases(name, |row| row.contains(words)).into_iter();
    cases
        .map(|(position, value)| (position.parse().unwrap(), value.parse().unwrap()))
        .collect()
}

fn benchmark_cases<T>(title: &str, cases: &[T], check: impl Fn(&T)) {
    println!(
        "{title:44} {}",
        summarize_times(cases.iter().map(|case| measure_time(|| check(case)).0))
    );
}

/// The mover must win exactly when some move does.
fn check_nim_value(position: &Position) -> NimValue {
    let found = compute_nimstring_within(position, Budget::default()).unwrap();
    assert_eq!(
        found.value.mover_wins(),
        found.moves.iter().any(|option| option.wins),
        "{position}"
    );
    found.value
}

/// All but the Nimstring value must be within reach.
fn analyse_uncached(position: &Position) {
    let record = Record::from(Game::from_position(*position));
    let found = analyse(&Tablebase::default(), &record, Budget::default()).unwrap();
    assert!(found.best.is_some(), "{position}");
    assert!(found.control.found().is_some(), "{position}");
    assert!(found.first_loony.found().is_some(), "{position}");
}

/// Eleven coins in a ring, with chords to make up 27 strings. It has no chains and no symmetry.
fn create_dense_graph() -> Graph {
    let string = |index: u8| [index % 11, (index + 1 + index / 11 * (index % 4 + 1)) % 11];
    Graph::new((0..27).map(string).collect(), Default::default()).unwrap()
}

fn main() {
    let page_50 = read_cases("published.tsv", "page 50");
    let middle_games = read_cases("5x5.tsv", "");
    let endgames = read_cases("large-endgames.tsv", "");
    benchmark_cases("Explanation, large endgames", &endgames, |(position, _)| {
        assert_eq!(explain(position).moves.len(), position.open_lines().len());
    });
    benchmark_cases("Nimstring, Berlekamp's page 50", &page_50, |case| {
        assert_eq!(check_nim_value(&case.0), NimValue::Star(7))
    });
    benchmark_cases(
        "Nimstring, 5x5 with up to 40 open lines",
        &middle_games,
        |case| _ = check_nim_value(&case.0),
    );
    benchmark_cases("Nimstring, large endgames", &endgames, |case| {
        _ = check_nim_value(&case.0)
    });
    benchmark_cases(
        "Whole analysis, 5x5 with up to 40 open lines",
        &middle_games,
        |case| analyse_uncached(&case.0),
    );
    benchmark_cases("Whole analysis, large endgames", &endgames, |case| {
        analyse_uncached(&case.0)
    });

    let value = |graph: &Graph| solve_coins(graph, Budget::default()).unwrap().value.0;
    benchmark_cases(
        "Coins, large endgames",
        &endgames,
        |(position, expected)| assert_eq!(value(&position.into()), *expected),
    );
    benchmark_cases("Coins, the empty 3x3", &["3 3"], |text| {
        assert_eq!(value(&read_coins(text).unwrap().graph), -3)
    });
    benchmark_cases(
        "Coins, 27 strings without chains",
        &[create_dense_graph()],
        |graph| assert_eq!(value(graph), -3),
    );
}
