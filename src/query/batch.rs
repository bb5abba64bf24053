//! `query --batch`: reads one position a line, and prints one JSON answer or error a line.

use std::io::{self, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use boxbase_game::{Line, Position};
use boxbase_notation::{ErrorKind, LineError, Lines, MAX_LINE_BYTES, Record};
use boxbase_query::{Answer, MoveReplies, Tablebase, for_valid};
use rayon::prelude::*;
use serde::Serialize;

use crate::{input, output};

/// The most lines that are answered together.
const MAX_CHUNK_LINES: usize = 4096;
/// A chunk takes no more lines once it has this many bytes.
const MAX_CHUNK_BYTES: usize = 4 * MAX_LINE_BYTES;

/// The optional fields of a JSON answer.
#[derive(Clone, Copy)]
pub struct ExtraFields {
    pub has_best_line: bool,
    pub has_replies: bool,
}

#[derive(Serialize)]
#[serde(untagged)]
enum AnswerVariant {
    Plain(Answer),
    WithReplies(Answer<MoveReplies>),
}

impl AnswerVariant {
    fn position(&self) -> Position {
        match self {
            Self::Plain(answer) => answer.position,
            Self::WithReplies(answer) => answer.position,
        }
    }
}

/// The JSON that `query` prints for one position.
#[derive(Serialize)]
pub struct JsonAnswer {
    #[serde(flatten)]
    answer: AnswerVariant,
    #[serde(skip_serializing_if = "Option::is_none")]
    best_line: Option<Vec<Line>>,
}

/// Answers the last position of each record, with the requested extra `fields`.
pub fn answer_records(
    tablebase: &Tablebase,
    records: &[Record],
    fields: ExtraFields,
) -> Vec<Result<JsonAnswer>> {
    let answers: Vec<_> = if fields.has_replies {
        let results = tablebase.answer_records_with_replies(records).into_iter();
        results
            .map(|result| result.map(AnswerVariant::WithReplies))
            .collect()
    } else {
        let results = tablebase.answer_records(records).into_iter();
        results
            .map(|result| result.map(AnswerVariant::Plain))
            .collect()
    };
    let mut positions = Vec::new();
    if fields.has_best_line {
        positions.extend(answers.iter().flatten().map(AnswerVariant::position));
    }
    let mut best_lines = tablebase.best_lines(&positions).into_iter();
    let to_json_answer = |answer: Result<_, _>| {
        let answer = answer?;
        let best_line = best_lines.next().transpose()?;
        Ok(JsonAnswer {
            answer,
            best_line: best_line.map(|best| best.moves.iter().map(|step| step.line).collect()),
        })
    };
    answers.into_iter().map(to_json_answer).collect()
}

/// Answers each line of the file at `path`, and fails at the end if any line got an error.
pub fn run(
    path: &Path,
    tablebase: &Tablebase,
    parse: impl Fn(&str) -> Result<Record> + Sync,
    fields: ExtraFields,
) -> Result<()> {
    let mut input = Lines::new(input::open(path)?);
    let mut position_count = 0;
    let mut error_count = 0;
    loop {
        let lines = read_chunk(&mut input, path.is_file());
        let lines = lines.with_context(|| input::format_path(path))?;
        if lines.is_empty() {
            let positions = output::format_count(position_count, "position");
            ensure!(
                error_count == 0,
                "{error_count} of {positions} got no answer"
            );
            return Ok(());
        }
        let records = lines.into_par_iter().map(|line| parse(&line?)).collect();
        let results = for_valid(records, |records| {
            answer_records(tablebase, records, fields)
        });
        position_count += results.len();
        error_count += results.iter().filter(|result| result.is_err()).count();
        let text: String = results
            .into_par_iter()
            .map(|result| output::to_json(&result) + "\n")
            .collect();
        io::stdout().write_all(text.as_bytes())?;
    }
}

/// Blocks until one line with a position has arrived. From a stream it then takes only the lines that are
/// already buffered, so that a program that sends one position at a time gets each answer at once. An empty
/// chunk means that the input has ended.
fn read_chunk(input: &mut Lines<impl Read>, is_file: bool) -> io::Result<Vec<Result<String>>> {
    let mut lines = Vec::new();
    let mut byte_count = 0;
    while lines.len() < MAX_CHUNK_LINES
        && byte_count < MAX_CHUNK_BYTES
        && (lines.is_empty() || is_file || input.has_nonblank_line())
    {
        match input.read_nonblank() {
            Ok(Some(line)) if is_comment(&line) => {}
            Ok(Some(line)) => {
                byte_count += line.len();
                lines.push(Ok(line));
            }
            Ok(None) => break,
            Err(LineError::Io(error)) => return Err(error),
            Err(too_long) => lines.push(Err(too_long.into())),
        }
    }
    Ok(lines)
}

/// Whether the notation reader takes `line` for a comment. It does not for `#5,a1a2`, which is the end of a link.
fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with(['#', '/'])
        && boxbase_notation::read(line, None)
            .is_err_and(|error| matches!(error.kind(), ErrorKind::Empty))
}
