//! Tests of the library's public interface.

mod batches;
mod budgets;
#[cfg(feature = "remote")]
mod remote;
mod replies;
mod supervision;
mod tables;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use boxbase_generator::{Build, BuildOptions};
use boxbase_query::{Cost, Position, Progress, Supervisor, Tablebase, Unreadable};
use parking_lot::Mutex;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use rayon::ThreadPool;

fn parse_position(text: &str) -> Position {
    text.parse().unwrap()
}

/// The positions of a seeded game of random moves, from `root` to the end.
fn play_random_game(root: &str, seed: u64) -> Vec<Position> {
    let mut position = parse_position(root);
    let mut lines: Vec<_> = position.moves().collect();
    lines.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
    let mut positions = vec![position];
    for line in lines {
        position = position.with_line_drawn(line);
        positions.push(position);
    }
    positions
}

/// The positions of `game_count` seeded games from `root`.
fn play_random_games(root: &str, game_count: u64) -> Vec<Position> {
    let seeds = 0..game_count;
    seeds
        .flat_map(|seed| play_random_game(root, seed))
        .collect()
}

fn build_table(root: &str, directory: &Path) -> PathBuf {
    build_table_with(root, directory, BuildOptions::default())
}

fn build_table_with(root: &str, directory: &Path, options: BuildOptions) -> PathBuf {
    let build = Build::new(&parse_position(root), directory, options).unwrap();
    build.run(|_| ControlFlow::Continue(())).unwrap().path
}

/// Collects the failures that `tablebase` reports from now on.
fn record_failures(tablebase: &Tablebase) -> Arc<Mutex<Vec<Unreadable>>> {
    let failures = Arc::new(Mutex::new(Vec::new()));
    let recorded_failures = failures.clone();
    tablebase.set_error_handler(move |failure| recorded_failures.lock().push(failure.clone()));
    failures
}

/// A supervisor that records the cost of each scheduled solve.
#[derive(Clone, Default)]
struct SolveRecorder(Arc<Mutex<Vec<Cost>>>);

impl SolveRecorder {
    fn solve_count(&self) -> usize {
        self.0.lock().len()
    }
}

impl Supervisor for SolveRecorder {
    fn progress(&self, _: Progress) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    fn schedule(&self, cost: Cost, solve: &mut dyn FnMut(Option<&ThreadPool>)) {
        self.0.lock().push(cost);
        solve(None);
    }
}
