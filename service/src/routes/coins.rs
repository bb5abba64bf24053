//! `POST /v1/coins`: the values of a strings-and-coins graph.

use axum::http::StatusCode;
use axum::response::Response;
use boxbase_notation::{decode, read_coins};
use boxbase_query::Tablebase;
use boxbase_theory::{GraphAnalysis, analyse_graph};

use super::openapi::{BodyErrors, CommonErrors, File, JobResponses};
use super::response::LargeJson;
use crate::byte_budget::Buffer;
use crate::engine::TaskKind;
use crate::error::Error;
use crate::jobs::{JobRequest, WaitParameter};

/// Strings-and-coins on any graph
///
/// The body is a graph with rows such as `a -- b` and `b -- ground`, or a `.pos` file of several boards.
#[utoipa::path(post, path = "/v1/coins", operation_id = "coins", tag = "Values", params(WaitParameter),
    request_body(content(
        (String = "text/plain", example = "a -- b -- c -- a -- ground"),
        (inline(File) = "application/octet-stream"),
    )),
    responses(
        (status = OK, description = "The exact answer", body = GraphAnalysis),
        (status = UNPROCESSABLE_ENTITY, description = "The value is out of reach", body = GraphAnalysis),
        JobResponses, CommonErrors, BodyErrors,
    ),
)]
pub async fn solve_graph(request: JobRequest, body: Buffer) -> Result<Response, Error> {
    request
        .with_body(&body)
        .run(async move |job| {
            let parse = move |_: &Tablebase| Ok(read_coins(&decode(body.as_ref()))?);
            let graph = job.run(TaskKind::Bulk, parse).await?;
            let engine = job.engine.clone();
            let search = move |tablebase: &Tablebase| {
                let analysis = analyse_graph(tablebase, graph, engine.search_budget())?;
                let status = match analysis.answer.found() {
                    Some(_) => StatusCode::OK,
                    None => StatusCode::UNPROCESSABLE_ENTITY,
                };
                Ok((status, LargeJson::new(&analysis, &engine.byte_budget)?))
            };
            job.run(TaskKind::Search, search).await
        })
        .await
}
