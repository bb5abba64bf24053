//! `GET /health`, `GET /ready` and `GET /metrics`: the routes for monitoring a server.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, header};
use axum::response::IntoResponse;
use boxbase_game::Position;
use serde::Serialize;
use utoipa::ToSchema;

use super::AppState;
use super::openapi::NotReadyError;
use crate::engine::Engine;
use crate::error::{Code, Error};
use crate::metrics::encode_metrics;

const OPEN_METRICS_CONTENT_TYPE: &str =
    "application/openmetrics-text; version=1.0.0; charset=utf-8";

#[derive(Serialize, ToSchema)]
pub struct Health {
    /// Always `ok`.
    status: &'static str,
    version: &'static str,
}

/// Whether the server is up
#[utoipa::path(get, path = "/health", operation_id = "health", tag = "Operations", responses(
    (status = OK, description = "The server is responding", body = Health),
))]
pub async fn get_health() -> Json<Health> {
    Json(Health {
        status: "ok",
        version: env!("CARGO_PKG_VERSION"),
    })
}

/// Whether the required tables are readable
///
/// The server is ready when a readable whole table covers each position that `serve --require` names.
#[utoipa::path(get, path = "/ready", operation_id = "ready", tag = "Operations", responses(
    (status = OK, description = "The server is ready", body = Health),
    NotReadyError,
))]
pub async fn get_readiness(State(state): State<AppState>) -> Result<Json<Health>, Error> {
    let uncovered = state.table_monitor.uncovered_positions();
    if uncovered.is_empty() {
        return Ok(get_health().await);
    }
    let names: Vec<_> = uncovered.iter().map(Position::short_text).collect();
    Err(Code::NotReady.with_message(format_args!(
        "no readable whole table covers {}",
        names.join(", ")
    )))
}

/// Metrics for Prometheus
#[utoipa::path(get, path = "/metrics", operation_id = "metrics", tag = "Operations", responses(
    (status = OK, description = "OpenMetrics text", content(
        (String = "application/openmetrics-text"), (String = "text/plain"),
    )),
))]
pub async fn get_metrics(
    State(engine): State<Arc<Engine>>,
    headers: HeaderMap,
) -> Result<impl IntoResponse, Error> {
    let text = encode_metrics(&engine).map_err(|error| Code::Internal.with_message(error))?;
    let content_type = match headers.get(header::ACCEPT) {
        Some(accept) if accept == "text/plain" => "text/plain; charset=utf-8",
        _ => OPEN_METRICS_CONTENT_TYPE,
    };
    Ok(([(header::CONTENT_TYPE, content_type)], text))
}
