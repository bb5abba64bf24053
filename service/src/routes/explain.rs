//! `GET /v1/explain` and `GET /v1/nimstring`: why a move is good. They are separate from `/v1/position`
//! because their searches cost far more than an answer.

use axum::Json;
use axum::response::{IntoResponse, Response};
use boxbase_query::Tablebase;
use boxbase_theory::{
    Analysis, ComparedNimstring, Explanation, analyse, compare_nimstring, explain,
};
use serde::{Deserialize, Serialize};
use utoipa::openapi::schema::AnyOfBuilder;
use utoipa::openapi::{Ref, RefOr, Schema};
use utoipa::{IntoParams, PartialSchema, ToSchema};

use super::openapi::{CommonErrors, JobResponses, OutOfReachError};
use super::response::{CacheableJson, OptionalLineNames};
use crate::engine::TaskKind;
use crate::error::Error;
use crate::extract::{Parameters, PositionParameter, ReadOptions, RequestedGame};
use crate::jobs::{JobRequest, WaitParameter};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct SearchParameter {
    /// With `false`, the response is immediate and has only the parts that need no search.
    #[param(nullable = false, default = true)]
    search: Option<bool>,
}

/// The parts of an explanation that need no search.
#[derive(Serialize, ToSchema)]
struct UnsearchedExplanation {
    #[serde(flatten)]
    explanation: Explanation,
    #[serde(flatten)]
    line_names: OptionalLineNames,
    /// Present and true if the searches were requested, but the server was too busy. Retry later.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schema(required = false)]
    busy: bool,
}

/// The schema of the response of `/v1/explain`. It is `anyOf`, where a derived one would be `oneOf`,
/// because an [`Analysis`] also matches the schema of [`UnsearchedExplanation`].
struct Explained;

impl PartialSchema for Explained {
    fn schema() -> RefOr<Schema> {
        let alternatives = AnyOfBuilder::new()
            .item(Ref::from_schema_name(Analysis::name()))
            .item(Ref::from_schema_name(UnsearchedExplanation::name()));
        Schema::AnyOf(alternatives.build()).into()
    }
}

impl ToSchema for Explained {
    fn schemas(schemas: &mut Vec<(String, RefOr<Schema>)>) {
        schemas.push((Analysis::name().into(), Analysis::schema()));
        schemas.push((
            UnsearchedExplanation::name().into(),
            UnsearchedExplanation::schema(),
        ));
        Analysis::schemas(schemas);
        UnsearchedExplanation::schemas(schemas);
    }
}

/// The best move and why, chains, loops, joints and the name of each move
///
/// It works for every legal position: a part that is out of reach is replaced by an error. The searches may
/// take seconds. Without `wait`, a server that is too busy for them responds as for `search=false`, with `busy`.
#[utoipa::path(get, path = "/v1/explain", operation_id = "explain", tag = "Positions",
    params(PositionParameter, ReadOptions, SearchParameter, WaitParameter),
    responses(
        (status = OK, description = "The position in the terms that players use", body = Explained),
        JobResponses, CommonErrors,
    ),
)]
pub async fn explain_position(
    request: JobRequest,
    RequestedGame(record): RequestedGame,
    Parameters(SearchParameter { search }): Parameters<SearchParameter>,
) -> Result<Response, Error> {
    let unsearched = UnsearchedExplanation {
        explanation: explain(record.game.position()),
        line_names: OptionalLineNames::new(&record),
        busy: false,
    };
    if search == Some(false) {
        return Ok(CacheableJson(unsearched).into_response());
    }
    request
        .run(async move |job| {
            job.set_partial_result(&unsearched);
            let budget = job.engine.search_budget();
            let task = move |tablebase: &Tablebase| Ok(analyse(tablebase, &record, budget)?);
            match job.run(TaskKind::Search, task).await {
                Err(error) if error.is_busy() && !job.is_polled => {
                    Ok(Json(UnsearchedExplanation {
                        busy: true,
                        ..unsearched
                    })
                    .into_response())
                }
                analysis => Ok(CacheableJson(analysis?).into_response()),
            }
        })
        .await
}

/// The Nimstring values of a position, and how they compare with the game for boxes.
#[derive(Serialize, ToSchema)]
struct NimstringResult {
    #[serde(flatten)]
    nimstring: ComparedNimstring,
    #[serde(flatten)]
    line_names: OptionalLineNames,
}

/// The Nimstring value of a position, of its regions and of each move
///
/// It also reports where the winner of Nimstring is not the winner on boxes.
#[utoipa::path(get, path = "/v1/nimstring", operation_id = "nimstring", tag = "Values",
    params(PositionParameter, ReadOptions, WaitParameter),
    responses(
        (status = OK, description = "The exact Nimstring values", body = NimstringResult),
        JobResponses, CommonErrors, OutOfReachError,
    ),
)]
pub async fn get_nimstring(
    request: JobRequest,
    RequestedGame(record): RequestedGame,
) -> Result<Response, Error> {
    request
        .run(async move |job| {
            let budget = job.engine.search_budget();
            let task = move |tablebase: &Tablebase| {
                let compared = compare_nimstring(tablebase, &record.game, budget)?;
                Ok(CacheableJson(NimstringResult {
                    nimstring: compared.as_result()?.clone(),
                    line_names: OptionalLineNames::new(&record),
                }))
            };
            job.run(TaskKind::Search, task).await
        })
        .await
}
