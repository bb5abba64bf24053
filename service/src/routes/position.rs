//! `GET /v1/position` and `GET /v1/line`: the exact answer for one position.

use std::sync::Arc;

use axum::extract::State;
use axum::response::{IntoResponse, Response};
use boxbase_query::{Answer, BestLine, Tablebase};
use serde::Deserialize;
use utoipa::IntoParams;

use super::openapi::{CommonErrors, JobResponses, OutOfReachError};
use super::response::CacheableJson;
use crate::engine::{Engine, TaskKind};
use crate::error::Error;
use crate::extract::{Parameters, PositionParameter, ReadOptions, RequestedGame};
use crate::jobs::{JobRequest, WaitParameter};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct RepliesParameter {
    /// With `true`, each item of `moves` has the fields of the schema `MoveReplies`.
    #[param(nullable = false, default = false)]
    replies: Option<bool>,
}

/// The value of a position and of each move
///
/// A table answers if one covers the position. Otherwise the position is solved, if that is within the budget.
#[utoipa::path(get, path = "/v1/position", operation_id = "position", tag = "Values",
    params(PositionParameter, ReadOptions, RepliesParameter, WaitParameter),
    responses(
        (status = OK, description = "The exact answer", body = Answer),
        JobResponses, CommonErrors, OutOfReachError,
    ),
)]
pub async fn get_position(
    State(engine): State<Arc<Engine>>,
    request: JobRequest,
    RequestedGame(record): RequestedGame,
    Parameters(RepliesParameter { replies }): Parameters<RepliesParameter>,
) -> Result<Response, Error> {
    if replies == Some(true) {
        let task =
            move |tablebase: &Tablebase| Ok(CacheableJson(tablebase.answer_with_replies(&record)?));
        return request
            .run(async |job| job.run(TaskKind::Bulk, task).await)
            .await;
    }
    let position = *record.game.position();
    let source = engine.tablebase.find_local(&position);
    if let Some(source) = &source {
        engine.thread_pools.count_lookup();
        // This lookup takes tens of microseconds, about what passing it to another thread would add.
        if source.is_whole()
            && !source.is_thin()
            && let Ok(answer) = source.answer(&position)
        {
            return Ok(CacheableJson(answer.in_record(&record)).into_response());
        }
    }
    request
        .run(async move |job| {
            let table_answer = match source {
                Some(source) => {
                    job.run(TaskKind::Lookup, move |_| Ok(source.answer(&position).ok()))
                        .await?
                }
                None => None,
            };
            // If the table is damaged, the tablebase falls back to the next source.
            let answer = match table_answer {
                Some(answer) => answer,
                None => {
                    job.run(TaskKind::Position, move |tablebase| {
                        Ok(tablebase.answer(&position)?)
                    })
                    .await?
                }
            };
            Ok(CacheableJson(answer.in_record(&record)))
        })
        .await
}

/// A best line to the end of the game
///
/// Each move is the first that the answer for its position lists.
#[utoipa::path(get, path = "/v1/line", operation_id = "line", tag = "Values",
    params(PositionParameter, ReadOptions, WaitParameter),
    responses(
        (status = OK, description = "Best play by both players", body = BestLine),
        JobResponses, CommonErrors, OutOfReachError,
    ),
)]
pub async fn get_best_line(
    request: JobRequest,
    RequestedGame(record): RequestedGame,
) -> Result<Response, Error> {
    let task = move |tablebase: &Tablebase| {
        let line = tablebase.best_line(record.game.position())?;
        Ok(CacheableJson(line.in_record(&record)))
    };
    request
        .run(async |job| job.run(TaskKind::Bulk, task).await)
        .await
}
