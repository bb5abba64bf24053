//! Assembles the routes and the middleware into the server's router.

mod batch;
mod board;
mod choose_move;
mod coins;
mod explain;
mod explorer;
mod notations;
mod openapi;
mod operations;
mod position;
mod response;
mod review;
mod schema_fixes;
mod statistics;
mod swagger_ui;
mod tables;

use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::FromRef;
use axum::http::{Method, Uri};
use axum::middleware::from_fn_with_state;
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Json, Router};
use utoipa::OpenApi;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::engine::Engine;
use crate::error::{Code, Error};
use crate::jobs::JobRegistry;
use crate::middleware::caching::{AnswerCacheControl, apply_cache_policy};
use crate::middleware::logging::record_request;
use crate::middleware::origin::{OriginGuard, reject_foreign_origins};
use crate::middleware::parameters::{KnownParameters, reject_unknown_parameters};
use crate::settings::Settings;
use crate::table_monitor::TableMonitor;

/// The state that all handlers share.
#[derive(Clone)]
pub struct AppState {
    pub engine: Arc<Engine>,
    pub jobs: Arc<JobRegistry>,
    pub table_monitor: Arc<TableMonitor>,
}

impl FromRef<AppState> for Arc<Engine> {
    fn from_ref(state: &AppState) -> Self {
        state.engine.clone()
    }
}

pub fn create_router(state: AppState, settings: Settings, listen_address: SocketAddr) -> Router {
    let (api, mut document) = OpenApiRouter::with_openapi(openapi::Document::openapi())
        .routes(routes!(position::get_position))
        .routes(routes!(batch::answer_batch))
        .routes(routes!(position::get_best_line))
        .routes(routes!(choose_move::choose_move))
        .routes(routes!(review::review_game))
        .routes(routes!(explain::get_nimstring))
        .routes(routes!(coins::solve_graph))
        .routes(routes!(statistics::get_statistics))
        .routes(routes!(board::get_board))
        .routes(routes!(explain::explain_position))
        .routes(routes!(notations::read_games))
        .routes(routes!(notations::list_notations))
        .routes(routes!(tables::list_tables))
        .routes(routes!(operations::get_health))
        .routes(routes!(operations::get_readiness))
        .routes(routes!(operations::get_metrics))
        .split_for_parts();
    schema_fixes::fix_schemas(&mut document);
    let known_parameters = KnownParameters::from_document(&document);
    let document = Arc::new(document);
    let origin_guard = Arc::new(OriginGuard::new(settings.allowed_origins, listen_address));
    let cache_control = AnswerCacheControl::new(settings.cache_max_age);
    // A request passes the layers from the last to the first.
    api.route_layer(from_fn_with_state(
        known_parameters,
        reject_unknown_parameters,
    ))
    .route(
        "/openapi.json",
        get(async move || Json(document.as_ref()).into_response()),
    )
    .merge(explorer::create_router())
    .merge(swagger_ui::create_router())
    .fallback(reject_unknown_path)
    .method_not_allowed_fallback(reject_unknown_method)
    .layer(origin_guard.clone().create_cors_layer())
    .layer(from_fn_with_state(origin_guard, reject_foreign_origins))
    .layer(from_fn_with_state(cache_control, apply_cache_policy))
    .layer(from_fn_with_state(state.engine.clone(), record_request))
    .with_state(state)
}

async fn reject_unknown_path(uri: Uri) -> Error {
    Code::NotFound.with_message(format_args!(
        "there is no route {:.80}; /docs lists them",
        uri.path()
    ))
}

async fn reject_unknown_method(method: Method, uri: Uri) -> Error {
    Code::MethodNotAllowed.with_message(format_args!(
        "{} does not take {:.16}",
        uri.path(),
        method.as_str()
    ))
}
