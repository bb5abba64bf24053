//! `POST /v1/positions`: the answers for many positions in one request.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::State;
use boxbase_notation::decode;
use boxbase_query::{Answer, Tablebase, for_valid};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::openapi::{BodyErrors, CommonErrors};
use super::response::{LargeJson, OrError};
use crate::byte_budget::Buffer;
use crate::engine::{Engine, TaskKind, TaskOptions};
use crate::error::{Code, Error};
use crate::extract::{Parameters, ReadOptions};

/// Approximate memory of one position and its answer while a batch runs, in bytes.
const BYTES_PER_POSITION: usize = 1 << 10;

/// Positions in any notation.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"positions": ["1x1:1110", "2x2/0,1", "12x12"]})))]
pub struct Batch {
    positions: Vec<String>,
}

/// Counts the positions of a [`Batch`] without allocating memory for them.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BatchShape {
    positions: Vec<IgnoredAny>,
}

#[derive(Serialize, ToSchema)]
struct Results {
    /// One result for each position, in order.
    #[schema(inline)]
    results: Vec<OrError<Answer>>,
}

fn parse_batch(body: &str, max_count: usize) -> Result<Batch, Error> {
    let create_error = |error| {
        Code::BadRequest.with_message(format_args!(
            r#"expected {{"positions": ["4x4"]}}: {error}"#
        ))
    };
    let shape: BatchShape = serde_json::from_str(body).map_err(create_error)?;
    let count = shape.positions.len();
    if count > max_count {
        return Err(Code::TooLarge.with_message(format_args!(
            "a batch has at most {max_count} positions, not {count}"
        )));
    }
    serde_json::from_str(body).map_err(create_error)
}

/// The answers for many positions
///
/// A position that is invalid, out of reach, or not answered in time gets an error at its index.
#[utoipa::path(post, path = "/v1/positions", operation_id = "positions", tag = "Values",
    params(ReadOptions), request_body = Batch,
    responses(
        (status = OK, description = "An answer or an error for each position", body = Results),
        CommonErrors, BodyErrors,
    ),
)]
pub async fn answer_batch(
    State(engine): State<Arc<Engine>>,
    Parameters(read_options): Parameters<ReadOptions>,
    body: Buffer,
) -> Result<LargeJson, Error> {
    let limits = engine.limits;
    let byte_budget = engine.byte_budget.clone();
    let deadline = Instant::now() + limits.batch_time;
    let convert_error = move |error| match error {
        boxbase_query::Error::Stopped if Instant::now() >= deadline => Code::TimeLimit
            .with_message(format_args!(
                "not answered within the batch's limit of {:?}; send it again",
                limits.batch_time
            )),
        error => error.into(),
    };
    let task = move |tablebase: &Tablebase| {
        let tablebase = tablebase.clone().with_deadline(deadline);
        let texts = parse_batch(&decode(body.as_ref()), limits.batch_positions)?.positions;
        let _permit = byte_budget.reserve(texts.len() * BYTES_PER_POSITION)?;
        let records = texts
            .iter()
            .map(|text| {
                tablebase.check_cancelled().map_err(convert_error)?;
                read_options.read_record(text)
            })
            .collect();
        let answer_all = |records: &[_]| {
            let answers = tablebase.answer_records(records).into_iter();
            answers
                .map(|answer| answer.map_err(convert_error))
                .collect()
        };
        let results = for_valid(records, answer_all)
            .into_iter()
            .map(OrError::from)
            .collect();
        LargeJson::new(&Results { results }, &byte_budget)
    };
    let options = TaskOptions {
        queue_timeout: Some(limits.batch_time),
        ..TaskOptions::default()
    };
    engine.run_with_timeout(TaskKind::Bulk, options, task).await
}
