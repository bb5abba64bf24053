//! Times builds, probes and solves on demand: `cargo bench --bench tables`.

mod support;

use std::fs;
use std::path::Path;
use std::time::Duration;

use boxbase_formats::index::Lookup;
use boxbase_formats::table::Table;
use boxbase_game::{Game, Position};
use boxbase_generator::{SimdLevel, verify};
use boxbase_query::{Tablebase, units};
use boxbase_solver::plain::PlainSweep;
use support::{
    compute_median, format_child_peak_memory, generate_all_stage_positions, generate_safe_game,
    generate_uniform_positions, measure_time, run, summarize_times,
};

const PROBES: usize = 200_000;

fn build(tables: &Path, root: &str, options: &[&str]) -> Duration {
    let _ = fs::remove_dir_all(tables);
    run(tables, &[&["build", root], options].concat()).0
}

/// The median of three builds as whole processes. The table stays in `tables`, and is checked.
fn benchmark_build(tables: &Path, root: &str, options: &[&str]) {
    let time = compute_median((0..3).map(|_| build(tables, root, options)));
    let table = Table::open(
        &fs::read_dir(tables)
            .unwrap()
            .next()
            .unwrap()
            .unwrap()
            .path(),
    )
    .unwrap();
    let checks = verify::VerifyOptions {
        samples: 2000,
        ..Default::default()
    };
    verify::verify(&table, checks, |_, _| std::ops::ControlFlow::Continue(())).unwrap();
    let (title, cells) = (
        format!("build {root:.24} {}", options.join(" ")),
        table.index().cell_count() as f64,
    );
    println!(
        "{title:44} {time:.2?}, {}, {} cells, {:.1} ns a cell",
        units::disk(table.size()),
        units::count(cells),
        time.as_nanos() as f64 / cells
    );
}

fn benchmark_probes(title: &str, tablebase: &Tablebase, positions: impl Iterator<Item = Position>) {
    let positions: Vec<_> = positions.take(PROBES).collect();
    let source = tablebase.source(&positions[0]).unwrap();
    let (batch, together) = measure_time(|| source.values(&positions).unwrap());
    let (single, values) = measure_time(|| {
        positions
            .iter()
            .map(|position| source.value(position).unwrap())
            .collect::<Vec<_>>()
    });
    let (full, best) = measure_time(|| {
        positions
            .iter()
            .map(|position| source.answer(position).unwrap().value)
            .collect::<Vec<_>>()
    });
    assert!(values == best);
    assert!(values == together);
    let [single, full, batch] = [single, full, batch].map(|time| time / PROBES as u32);
    println!("{title:44} value {single:.2?}, all moves {full:.1?}, value in a batch {batch:.0?}");
}

/// Times `stats` as a whole process, from the table of `root` in `tables` and from a solve.
fn benchmark_statistics(tables: &Path, root: &str) {
    let empty_directory = tempfile::tempdir().unwrap();
    let sources = [("a table", tables), ("a solve", empty_directory.path())];
    let counts = sources.map(|(source, directory)| {
        let runs = [(); 3].map(|()| run(directory, &["stats", root, "--json", "--budget=60"]));
        let time = compute_median(runs.iter().map(|(time, _)| *time));
        let statistics: serde_json::Value = serde_json::from_str(&runs[0].1).unwrap();
        let title = format!("stats {root}, from {source}");
        println!("{title:44} {time:.2?}, {} positions", statistics["total"]);
        statistics["counts"].clone()
    });
    assert_eq!(counts[0], counts[1]);
}

/// The board with its border drawn on these sides, numbered as in [`boxbase_game::Board::sides`].
fn draw_borders(board: &str, sides: &[usize]) -> String {
    let empty: Position = board.parse().unwrap();
    let board = empty.board();
    let walls = board
        .squares()
        .flat_map(|square| sides.iter().map(move |&side| board.get_sides(square)[side]));
    walls
        .filter(|&line| board.get_adjacent_squares(line).count() == 1)
        .fold(empty, |position, line| position.with_line_drawn(line))
        .to_string()
}

/// Reviews of safe games, each solved from the earliest position within the default budget.
fn benchmark_reviews(tables: &Path, board: &str) {
    let mut judged = Vec::new();
    let review = |seed| {
        let mut game = Game::new(board.parse().unwrap());
        generate_safe_game(board, seed)
            .into_iter()
            .for_each(|line| game.play(line).unwrap());
        let (time, review) = run(tables, &["review", &game.to_string(), "--json"]);
        let review: serde_json::Value = serde_json::from_str(&review).unwrap();
        let losses: Vec<_> = review["moves"]
            .as_array()
            .unwrap()
            .iter()
            .filter_map(|judged| judged["loss"].as_i64())
            .collect();
        assert!(losses.iter().all(|loss| *loss >= 0 && loss % 2 == 0));
        judged.push(losses.len());
        time
    };
    let times = summarize_times((0..5).map(review));
    println!(
        "{:44} {times}, moves judged {judged:?}",
        format!("review of safe {board} games")
    );
}

fn main() {
    let temporary_directory = tempfile::tempdir().unwrap();
    let tables = &temporary_directory.path().join("tables");

    let (time, sweep) = measure_time(|| PlainSweep::new(&"3x3".parse().unwrap()).unwrap());
    println!(
        "{:44} {:.1} million states a second",
        "plain sweep, 3x3",
        sweep.state_count() as f64 / time.as_secs_f64() / 1e6
    );

    benchmark_build(tables, "2x5", &[]);
    benchmark_build(tables, "3x4", &[]);
    benchmark_build(tables, "4x4", &[]);
    println!("{:44} {}", "peak memory so far", format_child_peak_memory());
    // Alternating the two keeps the machine's drift out of the ratio.
    let pairs =
        [(); 9].map(|()| ["1", "2"].map(|threads| build(tables, "4x4", &["--threads", threads])));
    let [one, two] = [0, 1].map(|which| compute_median(pairs.map(|pair| pair[which])));
    println!(
        "{:44} {:.2} times",
        "two threads against one",
        one.as_secs_f64() / two.as_secs_f64()
    );
    for cap in ["1G", "200M"] {
        benchmark_build(tables, "4x4", &["--memory", cap]);
    }
    for vectors in &SimdLevel::list_available()[1..] {
        benchmark_build(tables, "4x4", &["--vectors", &vectors.to_string()]);
    }

    let tablebase = Tablebase::open_mapped(tables).unwrap();
    benchmark_probes(
        "4x4, uniform positions",
        &tablebase,
        generate_uniform_positions("4x4"),
    );
    benchmark_probes(
        "4x4, every stage",
        &tablebase,
        generate_all_stage_positions("4x4"),
    );
    benchmark_probes(
        "4x4, every stage, positioned reads",
        &Tablebase::open(tables).unwrap(),
        generate_all_stage_positions("4x4"),
    );
    println!(
        "{:44} {:.2?}",
        "verify 4x4",
        run(tables, &["verify", "4x4"]).0
    );

    benchmark_statistics(tables, "4x4");

    let (icelandic, swedish) = (
        draw_borders("4x5", &[1, 2]),
        draw_borders("5x5", &[0, 1, 2, 3]),
    );
    for root in ["1x12", "2x8", "3x5", "5x3", &icelandic, &swedish] {
        benchmark_build(tables, root, &[]);
    }
    for board in ["5x5", "8x8", "12x12"] {
        benchmark_reviews(&temporary_directory.path().join("none"), board);
    }
}
