//! Tests of strings-and-coins on arbitrary graphs.

use boxbase_game::{Graph, Penalty, Position, Value};
use boxbase_query::notation::read_coins;
use boxbase_query::{Budget, Tablebase};
use boxbase_theory::{
    CoinAnswer, Limit, NimValue, analyse_graph, compute_graph_nimstring, solve_coins,
};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::brute_force::BruteForce;
use crate::create_rng;

/// Generates paths between a few coins and the ground, so that chains, stems, short loops, parallel strings
/// and self-loops are all common.
fn generate_strings(rng: &mut ChaCha8Rng, count: usize) -> Vec<[u8; 2]> {
    let hub_count = rng.random_range(1..=6);
    let max_path_length = rng.random_range(0..=4);
    let mut strings = Vec::new();
    let mut unused = hub_count..;
    while strings.len() < count {
        let mut path = vec![rng.random_range(0..hub_count)];
        path.extend(unused.by_ref().take(rng.random_range(0..=max_path_length)));
        path.push(if rng.random_bool(0.25) {
            Graph::GROUND
        } else {
            rng.random_range(0..hub_count)
        });
        strings.extend(path.windows(2).map(|ends| [ends[0], ends[1]]));
    }
    strings.truncate(count);
    strings
}

fn list_values_by_string(answer: &CoinAnswer) -> Vec<Value> {
    let mut moves = answer.moves.clone();
    moves.sort_by_key(|candidate| candidate.string);
    moves.iter().map(|candidate| candidate.value).collect()
}

/// Returns the value of each move as the search computes it. A small graph would be swept, so this pads it
/// past the sweep's limit with pairs of coins, which the next mover captures immediately.
fn search_values(graph: &Graph) -> Vec<Value> {
    const PAIRS: u8 = 33;
    let pairs = (0..PAIRS).map(|pair| [100 + pair, 200 + pair]);
    let padded = Graph::new(
        graph.strings().iter().copied().chain(pairs).collect(),
        graph.penalty(),
    )
    .unwrap();
    let values = list_values_by_string(&solve_coins(&padded, Budget::default()).unwrap());
    let without_pairs = |string: usize| match graph.count_coins_taken_by(string) {
        0 => Value(values[string].0 + 2 * i16::from(PAIRS)),
        _ => Value(values[string].0 - 2 * i16::from(PAIRS)),
    };
    (0..graph.strings().len()).map(without_pairs).collect()
}

/// Builds a graph that has `strings` strings, no chains and little symmetry.
fn build_dense_graph(strings: usize) -> Graph {
    let mut rng = create_rng(9);
    let ring = (0..11).map(|coin| [coin, (coin + 1) % 11]);
    let chords = (0..11).cycle().map(|coin| [coin, rng.random_range(0..11)]);
    Graph::new(ring.chain(chords).take(strings).collect(), Penalty::NONE).unwrap()
}

#[test]
fn random_graphs_and_penalties_match_brute_force() {
    let mut rng = create_rng(1);
    for round in 0..1500 {
        let strings = generate_strings(&mut rng, 1 + round % 12);
        let penalty = [0, 0, -1, -rng.random_range(2..8), -100][round % 5];
        let graph = Graph::new(strings.clone(), Penalty::new(penalty.into()).unwrap()).unwrap();
        let mut brute_force = BruteForce::from_strings(&strings, penalty);
        let expected: Vec<_> = brute_force
            .compute_move_values(brute_force.start())
            .into_iter()
            .map(Value)
            .collect();
        let actual = solve_coins(&graph, Budget::default()).unwrap();
        assert_eq!(list_values_by_string(&actual), expected, "{graph:?}");
        assert_eq!(Some(&actual.value), expected.iter().max());
        assert_eq!(search_values(&graph), expected, "{graph:?}");
    }
}

#[test]
fn the_search_and_the_sweep_match_the_plain_sweep_on_larger_graphs() {
    let mut rng = create_rng(7);
    for round in 0..60 {
        let graph = Graph::new(
            generate_strings(&mut rng, 18),
            Penalty::new(-(round % 3)).unwrap(),
        )
        .unwrap();
        let sweep_values = boxbase_solver::plain::sweep_graph(&graph).unwrap();
        let actual = solve_coins(&graph, Budget::default()).unwrap();
        assert_eq!(
            actual.value.0,
            i16::from(sweep_values[sweep_values.len() - 1]),
            "{graph:?}"
        );
        assert_eq!(
            search_values(&graph),
            list_values_by_string(&actual),
            "{graph:?}"
        );
    }
}

#[test]
fn nimstring_on_random_graphs_matches_brute_force() {
    let mut rng = create_rng(2);
    for round in 0..1000 {
        let strings = generate_strings(&mut rng, 1 + round % 13);
        let actual = compute_graph_nimstring(
            &Graph::new(strings.clone(), Penalty::NONE).unwrap(),
            Budget::default(),
        )
        .unwrap();
        let mut brute_force = BruteForce::from_strings(&strings, 0);
        assert_eq!(
            actual.value,
            brute_force.compute_nim_value(brute_force.start()),
            "{strings:?}"
        );
        let after: Vec<_> = brute_force
            .list_moves(brute_force.start())
            .into_iter()
            .map(|(after, _)| brute_force.compute_nim_value(after))
            .collect();
        assert_eq!(
            actual
                .moves
                .iter()
                .map(|candidate| candidate.value)
                .collect::<Vec<_>>(),
            after,
            "{strings:?}"
        );
    }
}

#[test]
fn boards_as_graphs_have_their_known_values() {
    let files = [
        include_str!("../../../data/cases/large-endgames.tsv"),
        include_str!("../../../data/cases/captures.tsv"),
        include_str!("../../../data/cases/3x3.tsv"),
    ];
    for row in files.iter().flat_map(|file| file.lines()) {
        let fields: Vec<_> = row.split('\t').collect();
        let position: Position = fields[0].parse().unwrap();
        let actual = solve_coins(&Graph::from(&position), Budget::default()).unwrap();
        assert_eq!(actual.value.to_string(), fields[1], "{position}");
        let moves: Vec<_> = position
            .moves()
            .zip(list_values_by_string(&actual))
            .map(|(line, value)| format!("{line}:{value}"))
            .collect();
        assert!(
            fields[2].is_empty() || fields[2] == moves.join(","),
            "{position}"
        );
    }
}

#[test]
fn several_boards_are_one_game() {
    // Two closed-in rows of three are two 3-chains.
    let rows = |board| (0..3).map(move |x| format!("{board} {x} 0 t\n{board} {x} 0 b\n"));
    let chains = read_coins(&format!(
        "3 1 3 1\n{}",
        rows(0).chain(rows(1)).collect::<String>()
    ))
    .unwrap();
    assert_eq!(chains.strings[..2], ["0 0 0 left", "0 0 0 right"]);
    assert_eq!(
        solve_coins(&chains.graph, Budget::default()).unwrap().value,
        Value(-2)
    );

    // The same boards side by side, with a wall between them.
    let apart = read_coins("2 1 1 1\n0 1 0 r\n1 0 0 l").unwrap();
    let together: Position = "1x3/8".parse().unwrap();
    let mut brute_force = BruteForce::from_position(&together);
    let value = solve_coins(&apart.graph, Budget::default()).unwrap().value;
    assert_eq!(
        Some(value.0),
        brute_force
            .compute_move_values(brute_force.start())
            .into_iter()
            .max()
    );
}

#[test]
fn a_graph_reads_the_same_however_it_is_typed() {
    let clean = read_coins("penalty -2\na -- b\nb -- b\nb -- ground").unwrap();
    assert_eq!(
        clean.graph,
        Graph::new(
            vec![[0, 1], [1, 1], [1, Graph::GROUND]],
            Penalty::new(-2).unwrap()
        )
        .unwrap()
    );
    assert_eq!(
        read_coins("\u{feff}# Title\r\n\r\n A--B\t-- b --Ground; # note\r\nPenalty: -2").unwrap(),
        clean
    );
}

#[test]
fn an_invalid_graph_is_rejected_with_its_location() {
    for (text, message) in [
        (
            "a -- b\nb c",
            "text line 2: expected strings such as a -- b",
        ),
        (
            "a -- b\nb --",
            "text line 2: expected ground, or a coin's name",
        ),
        (
            "a -- b\nb -- c d",
            "text line 2: expected ground, or a coin's name",
        ),
        (
            "a -- b\nground -- ground",
            "text line 2: a string must hold a coin",
        ),
        (
            "penalty 2\na -- b",
            "text line 1: a penalty is a whole number from -100 to 0",
        ),
        (
            "penalty -1\npenalty -1\na -- b",
            "text line 2: the penalty is given twice",
        ),
        ("1 2\n2 3", "no row has a string such as a -- b"),
        ("", "no row has a string such as a -- b"),
    ] {
        let error = read_coins(text).unwrap_err().to_string();
        assert!(error.contains(message), "{text:?}: {error}");
    }
}

#[test]
fn the_largest_graphs_are_solved_and_larger_ones_refused() {
    let chain = |coins| {
        format!(
            "ground{} -- ground",
            (0..coins)
                .map(|coin| format!(" -- {coin}"))
                .collect::<String>()
        )
    };
    let value = |text: &str| {
        solve_coins(&read_coins(text).unwrap().graph, Budget::default())
            .unwrap()
            .value
    };
    assert_eq!(value(&chain(255)), Value(-255));
    assert!(
        read_coins(&chain(256))
            .unwrap_err()
            .to_string()
            .contains("at most 255 coins")
    );
    assert_eq!(value(&"a -- b\n".repeat(600)), Value(-2));
    assert!(
        read_coins(&"a -- b\n".repeat(601))
            .unwrap_err()
            .to_string()
            .contains("at most 600 strings")
    );
}

#[test]
fn a_search_stops_at_its_budget() {
    let graph = Graph::from(&"3x3".parse().unwrap());
    for (limit, seconds, memory) in [(Limit::Time, 0.001, 1 << 30), (Limit::Memory, 10.0, 1000)] {
        let budget = Budget { seconds, memory };
        let error = solve_coins(&graph, budget).unwrap_err();
        assert_eq!((error.limit, error.budget), (limit, budget));
        assert!(error.cost.is_some_and(|cost| !budget.allows(cost)));
    }
}

#[test]
fn the_stated_budgets_allow_any_graph_of_28_and_of_32_strings() {
    let cost = |strings| {
        solve_coins(
            &build_dense_graph(strings),
            Budget {
                seconds: 0.0,
                memory: 0,
            },
        )
        .unwrap_err()
        .cost
    };
    assert!(
        Budget {
            memory: 256 << 20,
            ..Budget::default()
        }
        .allows(cost(27).unwrap())
    );
    assert!(Budget::default().allows(cost(28).unwrap()));
    assert!(!Budget::default().allows(cost(29).unwrap()));
    assert!(
        Budget {
            seconds: 45.0,
            memory: 4_400_000_000
        }
        .allows(cost(32).unwrap())
    );
    assert_eq!(cost(33), None);
}

#[test]
fn a_graph_of_27_strings_is_solved_where_no_search_could_finish() {
    let answer = solve_coins(&build_dense_graph(27), Budget::default()).unwrap();
    assert_eq!(answer.moves.len(), 27);
    assert_eq!(
        answer.value.0.rem_euclid(2),
        1,
        "eleven coins cannot be shared evenly"
    );
}

#[test]
fn many_loops_are_solved_in_little_memory() {
    let loops: String = (0..36)
        .map(|n| format!("a{n} -- b{n} -- c{n} -- d{n} -- a{n}\n"))
        .collect();
    let budget = Budget {
        seconds: 0.01,
        memory: 1 << 20,
    };
    let actual = analyse_graph(&Tablebase::default(), read_coins(&loops).unwrap(), budget).unwrap();
    assert_eq!(actual.answer.found().unwrap().value, Value(0));
    assert_eq!(actual.nimstring.found().unwrap().value, NimValue::Star(0));
}
