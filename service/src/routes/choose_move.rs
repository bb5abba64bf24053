//! `GET /v1/move`: the move that Boxbase's player chooses.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::response::Response;
use boxbase_notation::Record;
use boxbase_play::{Bot, Decision};
use boxbase_query::Tablebase;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::openapi::{CommonErrors, JobResponses};
use super::response::OptionalLineNames;
use crate::engine::{TaskKind, TaskOptions};
use crate::error::Error;
use crate::extract::{Parameters, PositionParameter, ReadOptions, RequestedGame, Seconds};
use crate::jobs::{JobContext, JobRequest, WaitParameter};

/// A polled job that is still running after this long also computes a provisional move.
const PROVISIONAL_MOVE_DELAY: Duration = Duration::from_millis(500);
/// The time limit for choosing the provisional move.
const PROVISIONAL_MOVE_TIME_LIMIT: Duration = Duration::from_secs(1);

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct MoveParameters {
    /// The wall-clock time limit in seconds. Without `wait` it is 15 at most. The server's budget also applies.
    #[param(value_type = Option<f64>, nullable = false, minimum = 0, example = 1)]
    seconds: Option<Seconds>,
    /// Makes the choice among equally good moves repeatable.
    #[param(nullable = false)]
    seed: Option<u64>,
}

/// The move that the player chooses.
#[derive(Serialize, ToSchema)]
pub struct ChosenMove {
    #[serde(flatten)]
    decision: Decision,
    #[serde(flatten)]
    line_names: OptionalLineNames,
}

/// A move to play
///
/// It is a best move if the position is within reach. Otherwise it is a heuristic move, with `exact` false.
#[utoipa::path(get, path = "/v1/move", operation_id = "decide", tag = "Values",
    params(PositionParameter, ReadOptions, MoveParameters, WaitParameter),
    responses(
        (status = OK, description = "What `boxbase agent` would reply", body = ChosenMove),
        JobResponses, CommonErrors,
    ),
)]
pub async fn choose_move(
    request: JobRequest,
    RequestedGame(record): RequestedGame,
    Parameters(MoveParameters { seconds, seed }): Parameters<MoveParameters>,
) -> Result<Response, Error> {
    request
        .run(async move |job| {
            let mut time_limit = seconds.map_or(Duration::MAX, |Seconds(limit)| limit);
            if !job.is_polled {
                // However large the budget is, the move must arrive within the request timeout.
                time_limit = time_limit.min(job.engine.limits.request_time / 2);
            }
            let request = MoveRequest { job, record: record.into(), seed };
            tokio::select! {
                chosen = request.decide(time_limit, request.job.create_task_options()) => chosen.map(Json),
                never = request.set_provisional_move(), if request.job.is_polled => match never {},
            }
        })
        .await
}

struct MoveRequest {
    job: JobContext,
    record: Arc<Record>,
    seed: Option<u64>,
}

impl MoveRequest {
    async fn decide(
        &self,
        time_limit: Duration,
        options: TaskOptions,
    ) -> Result<ChosenMove, Error> {
        let record = self.record.clone();
        let seed = self.seed;
        let task = move |tablebase: &Tablebase| {
            let mut bot = Bot::new(tablebase).with_time_limit(time_limit);
            if let Some(seed) = seed {
                bot = bot.with_seed(seed);
            }
            Ok(ChosenMove {
                decision: bot.decide(&record.game)?,
                line_names: OptionalLineNames::new(&record),
            })
        };
        let options = TaskOptions {
            queue_timeout: Some(time_limit),
            ..options
        };
        self.job.engine.run(TaskKind::Search, options, task).await
    }

    /// Makes a quickly chosen move the job's partial result, and then stays pending.
    async fn set_provisional_move(&self) -> Infallible {
        tokio::time::sleep(PROVISIONAL_MOVE_DELAY).await;
        // The job keeps reporting the progress of the final move.
        let options = TaskOptions {
            progress: Arc::default(),
            ..self.job.create_task_options()
        };
        if let Ok(chosen) = self.decide(PROVISIONAL_MOVE_TIME_LIMIT, options).await {
            self.job.set_partial_result(&chosen);
        }
        std::future::pending().await
    }
}
