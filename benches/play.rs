//! Measures the player: `cargo bench --bench play`, or with `-- NAME` only the parts whose name starts so.
//!
//! | Part | Measures |
//! |---|---|
//! | `kept-cases` | How often it keeps a won 5x5 position after 10 or 11 lines, in `data/cases/5x5-opening.tsv` |
//! | `kept-fresh` | The same on new positions. It solves their roots first, which takes minutes, and keeps the answers |
//! | `weak-5x5`, `weak-7x7` | Matches against the example agents and OpenSpiel's MCTS, which `python3` must have |
//! | `rival` | A match on 5x5 against the command in `RIVAL`, such as an older `boxbase agent --budget 1` |
//!
//! `SEED` and `GAMES` change the matches. `BOXBASE` names another build of the program to measure.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs, iter};

use boxbase_game::{Game, Line, Position};
use boxbase_play::{Agent, Interval, ProcessAgent, choose_greedy_move, seed};
use boxbase_query::{Answer, Budget, Tablebase};
use serde_json::Value;

const FRESH_ROOTS: u64 = 10;
/// A root that would take longer than this to solve, by its estimate, is drawn again.
const ROOT_SECONDS: f64 = 20.0;
/// Of the positions one line below a fresh root, this many won ones are taken.
const POSITIONS_PER_ROOT: usize = 7;
/// The seconds for a move against the weak opponents. Their matches need no more, and are long enough.
const WEAK_SECONDS: &str = "0.03";

/// A won position, and the moves that keep it won.
struct WonPosition {
    position: Position,
    kept_by: Vec<Line>,
}

fn get_program_path() -> String {
    env::var("BOXBASE").unwrap_or_else(|_| env!("CARGO_BIN_EXE_boxbase").into())
}

fn get_repository_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The won positions after 10 or 11 lines in rows of a position, its value, and each move as `line:value`.
fn parse_won_positions(rows: &str) -> Vec<WonPosition> {
    let read = |row: &str| {
        let [position, _, moves] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let moves = moves
            .split([' ', ','])
            .filter_map(|option| option.split_once(':'));
        let winning = moves.filter(|(_, value)| !value.starts_with('-'));
        WonPosition {
            position: position.parse().unwrap(),
            kept_by: winning
                .map(|(line, _)| Line(line.parse().unwrap()))
                .collect(),
        }
    };
    rows.lines()
        .map(read)
        .filter(|won| !won.kept_by.is_empty() && won.position.open_lines().len() <= 50)
        .collect()
}

fn format_row(answer: &Answer) -> String {
    let moves: Vec<_> = answer
        .moves
        .iter()
        .map(|option| format!("{}:{}", option.line, option.value))
        .collect();
    format!(
        "{}\t{}\t{}\n",
        answer.position,
        answer.value,
        moves.join(" ")
    )
}

/// Rows for a position after ten random safe lines, and for won ones a safe line later.
fn generate_rows(number: u64) -> String {
    let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("5x5-fresh-{number}.tsv"));
    if let Ok(rows) = fs::read_to_string(&kept) {
        return rows;
    }
    let mut generator = seed::create_generator(2026, number);
    let mut later = |position: Position| {
        position.with_line_drawn(choose_greedy_move(&position, &mut generator).unwrap())
    };
    let tablebase = Tablebase::default().with_budget(Budget::of_seconds(ROOT_SECONDS));
    let mut roots =
        iter::repeat_with(|| (0..10).fold("5x5".parse().unwrap(), |position, _| later(position)));
    let root = roots.find(|root| tablebase.estimate(root).is_ok()).unwrap();
    let mut rows = vec![format_row(&tablebase.answer(&root).unwrap())];
    for _ in 0..100 {
        let answer = tablebase.answer(&later(root)).unwrap();
        if answer.value.0 > 0
            && rows.len() <= POSITIONS_PER_ROOT
            && !rows.contains(&format_row(&answer))
        {
            rows.push(format_row(&answer));
        }
    }
    fs::write(kept, rows.concat()).unwrap();
    rows.concat()
}

fn measure_kept_wins(name: &str, positions: &[WonPosition]) {
    let mut player = ProcessAgent::new(
        &format!(r#""{}" agent --budget 1 --seed 0"#, get_program_path()),
        Duration::from_secs(60),
    );
    let (mut kept, mut chance, mut slowest) = (0, 0.0, Duration::ZERO);
    let start = Instant::now();
    for WonPosition { position, kept_by } in positions {
        let requested = Instant::now();
        let reply = player.reply(&Game::from_position(*position)).unwrap();
        slowest = slowest.max(requested.elapsed());
        kept +=
            usize::from(kept_by.contains(&reply.choice.unwrap().resolve_line(position).unwrap()));
        let safe: Vec<_> = position
            .moves()
            .filter(|&line| position.with_line_drawn(line).peel().coins == 0)
            .collect();
        chance +=
            safe.iter().filter(|line| kept_by.contains(line)).count() as f64 / safe.len() as f64;
    }
    let count = positions.len();
    println!(
        "{name}: {kept} of {count} kept, {}; by chance {:.0}%; a move takes {:.2?}, and {slowest:.2?} at most",
        Interval::new(kept as f64, count as f64),
        100.0 * chance / count as f64,
        start.elapsed() / count as u32,
    );
}

/// `time` gives the options that set the player's time.
fn play(opponent: &str, board: &str, games: &str, time: [&str; 2]) {
    let setting = |name, default: &str| env::var(name).unwrap_or_else(|_| default.into());
    let mut command = Command::new(get_program_path());
    command
        .current_dir(get_repository_path("examples"))
        .args(["match", "boxbase", opponent, "--board", board, "--json"]);
    command.args(time).args([
        "--games",
        &setting("GAMES", games),
        "--seed",
        &setting("SEED", "0"),
    ]);
    let report: Value = serde_json::from_slice(&command.output().unwrap().stdout).unwrap();
    let summaries = report["summaries"]
        .as_array()
        .unwrap_or_else(|| panic!("{report}"));
    assert!(
        summaries
            .iter()
            .all(|summarize_times| summarize_times["lost"]["cause"] != "forfeit"),
        "{report}"
    );
    println!(
        "{board} against {opponent}: {} won, {} tied, {} lost",
        report["wins"], report["ties"], report["losses"]
    );
}

fn main() {
    let filter = env::args()
        .skip(1)
        .find(|argument| !argument.starts_with('-'))
        .unwrap_or_default();
    let is_selected = |name: &str| name.starts_with(&filter);
    if is_selected("kept-cases") {
        measure_kept_wins(
            "Cases",
            &parse_won_positions(
                &fs::read_to_string(get_repository_path("data/cases/5x5-opening.tsv")).unwrap(),
            ),
        );
    }
    if is_selected("kept-fresh") {
        measure_kept_wins(
            "Fresh",
            &parse_won_positions(&(0..FRESH_ROOTS).map(generate_rows).collect::<String>()),
        );
    }
    for (board, games) in [("5x5", "40"), ("7x7", "20")] {
        for agent in ["random", "alphabeta", "mcts", "openspiel"] {
            if is_selected(&format!("weak-{board}-{agent}")) {
                play(
                    &format!("python3 -B {agent}_agent.py"),
                    board,
                    games,
                    ["--budget", WEAK_SECONDS],
                );
            }
        }
    }
    if let Some(rival) = env::var("RIVAL").ok().filter(|_| is_selected("rival")) {
        play(&rival, "5x5", "40", ["--budget", "1"]);
    }
}
