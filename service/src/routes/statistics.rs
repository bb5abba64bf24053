//! `GET /v1/stats`: exact counts of the positions that can arise from a position.

use axum::response::Response;
use boxbase_query::{Statistics, Tablebase};

use super::openapi::{CommonErrors, JobResponses, OutOfReachError};
use super::response::CacheableJson;
use crate::engine::TaskKind;
use crate::error::Error;
use crate::extract::{PositionParameter, ReadOptions, RequestedGame};
use crate::jobs::{JobRequest, WaitParameter};

/// Counts of positions by lines drawn, boxes taken and value
///
/// It counts every position that can arise from `p` and has no box to capture. Solving `p` must be within the
/// server's budget, even if a table has the values, because counting reads the whole table.
#[utoipa::path(get, path = "/v1/stats", operation_id = "stats", tag = "Values",
    params(PositionParameter, ReadOptions, WaitParameter),
    responses(
        (status = OK, description = "The exact counts", body = Statistics),
        JobResponses, CommonErrors, OutOfReachError,
    ),
)]
pub async fn get_statistics(
    request: JobRequest,
    RequestedGame(record): RequestedGame,
) -> Result<Response, Error> {
    let task = move |tablebase: &Tablebase| {
        let position = record.game.position();
        tablebase.estimate(position)?;
        Ok(CacheableJson(tablebase.count_positions(position)?))
    };
    request
        .run(async |job| job.run(TaskKind::Position, task).await)
        .await
}
