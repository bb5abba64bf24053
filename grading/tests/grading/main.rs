//! Integration tests of grading and sampling, and the helpers that they share.

mod alpha_beta;
mod claim_files;
mod claims;
mod diagnosis;
mod exam;
mod export;
mod judging;
#[cfg(unix)]
mod process;
#[cfg(windows)]
mod process_on_windows;
mod roots;
mod sample;
mod suite;

use std::sync::LazyLock;

use boxbase_game::{Game, Position};
use boxbase_grading::{
    Bug, Claims, Error, ExportFormat, Exporter, Failure, GradingOptions, Play, Questions, Report,
    Rules, Sampler, examine, grade,
};
use boxbase_play::{Agent, Choice, Fault, Reply};
use boxbase_query::Tablebase;

static TABLEBASE: LazyLock<Tablebase> = LazyLock::new(Tablebase::default);

const PLAYS: [Play; 3] = [Play::Uniform, Play::Random, Play::Sensible];

/// Four claims, of which the third is wrong.
const CLAIMS_CSV: &str =
    "position,value,move\n\"2x2/0,2,7,11\",2,6\n1x1:1100,-1,3\n1x2,2,0\n1x1:1110,,3\n";

fn parse_position(text: &str) -> Position {
    text.parse().unwrap()
}

fn create_sampler(root: &str, count: usize) -> Sampler {
    Sampler::new(parse_position(root), count)
}

fn sample_positions(sampler: &Sampler) -> Vec<Position> {
    let rows = sampler.sample(&TABLEBASE).unwrap();
    rows.iter().map(|row| row.position).collect()
}

fn export_bytes(sampler: &Sampler, format: ExportFormat) -> Vec<u8> {
    let mut bytes = Vec::new();
    Exporter::new(sampler, &TABLEBASE, format)
        .write(&mut bytes)
        .unwrap();
    bytes
}

fn run_on_threads<T: Send>(thread_count: usize, work: impl FnOnce() -> T + Send) -> T {
    let builder = rayon::ThreadPoolBuilder::new().num_threads(thread_count);
    builder.build().unwrap().install(work)
}

fn run_exam(
    mut agent: impl Agent,
    questions: &Questions,
    options: impl Into<GradingOptions>,
) -> Report {
    examine(&TABLEBASE, &mut agent, questions, options).unwrap()
}

fn examine_sample(agent: impl Agent, sampler: Sampler) -> Report {
    run_exam(agent, &Questions::Sampled(sampler), Rules::default())
}

fn grade_text(file: impl AsRef<[u8]>) -> Result<Report, Error> {
    grade_text_with(Rules::default(), file)
}

fn grade_text_with(
    options: impl Into<GradingOptions>,
    file: impl AsRef<[u8]>,
) -> Result<Report, Error> {
    grade(&TABLEBASE, Claims::new(file.as_ref())?, options)
}

/// An agent that replies with the true value and the last optimal move.
fn reply_perfectly(game: &Game) -> Result<Reply, Fault> {
    let answer = TABLEBASE.answer(game.position()).unwrap();
    Ok(Reply {
        value: Some(answer.value.0.into()),
        choice: answer.best.last().map(|line| Choice::Number(line.0.into())),
        standing: game.standing(),
        ..Reply::default()
    })
}

fn list_bugs(report: &Report) -> Vec<Bug> {
    report
        .diagnoses
        .iter()
        .map(|diagnosis| diagnosis.bug)
        .collect()
}

#[track_caller]
fn get_failure(report: &Report) -> &Failure {
    report
        .smallest_failure
        .as_ref()
        .unwrap_or_else(|| panic!("no failure in:\n{report}"))
}

#[track_caller]
fn assert_contains(text: impl ToString, expected: &str) {
    let text = text.to_string();
    assert!(text.contains(expected), "expected {expected:?} in:\n{text}");
}
