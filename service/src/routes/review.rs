//! `POST /v1/review`: compares each move of a game with the best moves.

use std::time::Duration;

use axum::Json;
use axum::response::Response;
use boxbase_notation::{Record, decode};
use boxbase_query::{Budget, Cost, Deeper, Limit, Review, Tablebase};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::openapi::{BodyErrors, CommonErrors, File, JobResponses, OutOfReachError};
use crate::byte_budget::Buffer;
use crate::engine::TaskKind;
use crate::error::{Code, Error};
use crate::extract::{Parameters, ReadOptions};
use crate::jobs::{JobContext, JobRequest, WaitParameter};

/// The value of `wait` for a request that has `from` and no `wait`.
const DEEP_REVIEW_WAIT: Duration = Duration::from_secs(1);
/// The budgets, in estimated seconds, of the partial reviews that precede a polled review. The first two are
/// below the cost of a long solve, so the late moves are judged even while that queue is full.
const PARTIAL_REVIEW_SECONDS: [f64; 5] = [0.004, 0.09, 0.7, 5.0, 40.0];
/// A partial review is skipped if its budget exceeds this fraction of the final budget.
const MAX_PARTIAL_BUDGET_FRACTION: f64 = 0.25;

/// A request body for clients that can only send JSON.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"game": "2x2/0,1,2,3,4,5,6,7,8,9,10,11"})))]
pub struct WrappedGame {
    /// A game in any notation.
    game: String,
}

/// The fields that distinguish a [`WrappedGame`] from the JSON notations that also have a string `game`.
#[derive(Deserialize)]
struct BodyShape {
    game: String,
    /// Boxbase's own results and the championship's records have one of these fields.
    #[serde(rename = "start", alias = "position", alias = "R")]
    notation_field: Option<IgnoredAny>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct FromParameter {
    /// Judges every move after this many, within the server's review budget. A review suggests a value in
    /// `deeper`. With this parameter, `wait` defaults to 1.
    #[param(nullable = false)]
    from: Option<usize>,
}

/// A review, and how to extend it to earlier moves.
#[derive(Serialize, ToSchema)]
pub struct ReviewedGame {
    #[serde(flatten)]
    review: Review,
    /// The `from` that would judge one more move. Null if none is left, or the review budget does not allow it.
    deeper: Option<Deeper>,
    /// Why `deeper` is null although a move is unjudged. Null otherwise.
    deeper_limit: Option<DeeperLimit>,
}

/// The limit that prevents a review from judging one more move.
#[derive(Serialize, ToSchema)]
struct DeeperLimit {
    limit: Limit,
    /// The estimated cost of the solve. Null if the position is too large to estimate.
    cost: Option<Cost>,
    /// The server's budget for a deeper review.
    budget: Budget,
}

impl ReviewedGame {
    fn from_partial(review: Review) -> Self {
        Self {
            review,
            deeper: None,
            deeper_limit: None,
        }
    }

    /// Estimates the solve that would judge the last unjudged move within the budget of `review_tablebase`.
    fn from_final(review: Review, review_tablebase: &Tablebase) -> Self {
        let mut reviewed = Self::from_partial(review);
        let Some(from) = reviewed.review.unjudged.checked_sub(1) else {
            return reviewed;
        };
        match review_tablebase.estimate(&reviewed.review.game.positions()[from]) {
            Ok(cost) => reviewed.deeper = Some(Deeper { from, cost }),
            Err(boxbase_query::Error::OutOfReach(cause)) => {
                reviewed.deeper_limit = Some(DeeperLimit {
                    limit: cause.limit,
                    cost: cause.cost,
                    budget: cause.budget,
                });
            }
            Err(_) => {}
        }
        reviewed
    }
}

fn parse_game(body: &str, options: &ReadOptions) -> Result<Record, Error> {
    let is_wrapped =
        |shape: BodyShape| shape.notation_field.is_none() && !is_championship_game(&shape.game);
    if !serde_json::from_str(body).is_ok_and(is_wrapped) {
        return options.read_record(body);
    }
    let wrapped: WrappedGame =
        serde_json::from_str(body).map_err(|error| Code::BadRequest.with_message(error))?;
    options.read_record(&wrapped.game)
}

fn is_championship_game(moves: &str) -> bool {
    matches!(
        moves.trim_start().as_bytes(),
        [b'R' | b'r' | b'B' | b'b', b'(', ..]
    )
}

/// Reviews `record` with growing budgets, and makes each review the job's partial result.
fn run_partial_reviews(
    job: &JobContext,
    tablebase: &Tablebase,
    record: &Record,
) -> Result<(), Error> {
    let budget = tablebase.budget();
    for seconds in PARTIAL_REVIEW_SECONDS {
        if seconds > budget.seconds * MAX_PARTIAL_BUDGET_FRACTION {
            break;
        }
        let review = tablebase
            .clone()
            .with_budget(Budget { seconds, ..budget })
            .review_record(record)?;
        if review.unjudged == 0 {
            break;
        }
        job.set_partial_result(&ReviewedGame::from_partial(review));
    }
    Ok(())
}

/// Reviews within the ordinary budget, and then within the review budget if `from` requires it.
async fn compute_review(
    job: JobContext,
    body: Buffer,
    options: ReadOptions,
    from: Option<usize>,
) -> Result<Json<ReviewedGame>, Error> {
    let task_job = job.clone();
    let ordinary_task = move |tablebase: &Tablebase| {
        let record = parse_game(&decode(body.as_ref()), &options)?;
        drop(body);
        if task_job.is_polled && from.is_none() {
            run_partial_reviews(&task_job, tablebase, &record)?;
        }
        let review = tablebase.review_from(&record, from.unwrap_or(0))?;
        let deep_from = from.filter(|&from| from < review.unjudged);
        if let Some(from) = deep_from {
            // A `from` past the review budget fails now, and not after a wait in the queue.
            let review_tablebase = &task_job.engine.review_tablebase;
            review_tablebase.estimate(&record.game.positions()[from])?;
        }
        Ok((record, review, deep_from))
    };
    let (record, mut review, deep_from) = job.run(TaskKind::Bulk, ordinary_task).await?;
    if let Some(from) = deep_from {
        job.set_partial_result(&ReviewedGame::from_partial(review));
        let deep_task = move |tablebase: &Tablebase| Ok(tablebase.review_from(&record, from)?);
        review = job.run(TaskKind::DeepReview, deep_task).await?;
    }
    let engine = job.engine.clone();
    let finish =
        move |_: &Tablebase| Ok(ReviewedGame::from_final(review, &engine.review_tablebase));
    job.run(TaskKind::Bulk, finish).await.map(Json)
}

/// A review of a game
///
/// The body is a game in any notation. Every move from the earliest position within reach is judged.
#[utoipa::path(post, path = "/v1/review", operation_id = "review", tag = "Values",
    params(ReadOptions, FromParameter, WaitParameter),
    request_body(content(
        (Option<String> = "text/plain", example = "2x2/0,1,2,3,4,5,6,7,8,9,10,11"),
        (inline(Option<File>) = "application/octet-stream"),
        (Option<WrappedGame> = "application/json"),
    )),
    responses(
        (status = OK, description = "Each move compared with the best ones", body = ReviewedGame),
        JobResponses, CommonErrors, OutOfReachError, BodyErrors,
    ),
)]
pub async fn review_game(
    mut request: JobRequest,
    Parameters(options): Parameters<ReadOptions>,
    Parameters(FromParameter { from }): Parameters<FromParameter>,
    body: Buffer,
) -> Result<Response, Error> {
    if from.is_some() {
        request = request.with_default_wait(DEEP_REVIEW_WAIT);
    }
    request
        .with_body(&body)
        .run(|job| compute_review(job, body, options, from))
        .await
}
