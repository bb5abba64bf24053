//! Gives each request an ID, and records it in the log and the metrics.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderMap, HeaderName, HeaderValue, header};
use axum::middleware::Next;
use axum::response::Response;
use tracing::Instrument;

use crate::engine::Engine;

pub const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
const MAX_REQUEST_ID_BYTES: usize = 64;

/// Returns the ID that a proxy or the client sent, if it is safe to log, and otherwise a random one.
fn choose_request_id(headers: &HeaderMap) -> String {
    let is_valid = |id: &&str| {
        (1..=MAX_REQUEST_ID_BYTES).contains(&id.len())
            && id
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    };
    headers
        .get(REQUEST_ID)
        .and_then(|id| id.to_str().ok())
        .filter(is_valid)
        .map_or_else(|| format!("{:016x}", fastrand::u64(..)), str::to_owned)
}

/// Runs the request in a span that has its ID, and then logs and counts it.
pub async fn record_request(
    State(engine): State<Arc<Engine>>,
    request: Request,
    next: Next,
) -> Response {
    let start = Instant::now();
    let id = choose_request_id(request.headers());
    let peer = request.extensions().get::<SocketAddr>().copied();
    let route = request.extensions().get::<MatchedPath>().cloned();
    let method = request.method().clone();
    let uri = request.uri().clone();

    // The span has the level of errors, so that errors keep the ID when other levels are disabled.
    let span = tracing::error_span!("request", %id);
    let mut response = next.run(request).instrument(span.clone()).await;

    let duration = start.elapsed();
    let status = response.status().as_u16();
    // Unknown paths share one label, so that clients cannot add time series.
    let route = route.as_ref().map_or("other", MatchedPath::as_str);
    engine.metrics.record_request(route, status, duration);
    let target = uri.path_and_query().map_or("", |target| target.as_str());
    let peer = peer.map(|peer| tracing::field::display(peer.ip()));
    span.in_scope(|| {
        tracing::info!(
            peer,
            "{:.16} {target:.500} {status} {duration:.1?}",
            method.as_str()
        );
    });

    let headers = response.headers_mut();
    headers.insert(
        header::X_CONTENT_TYPE_OPTIONS,
        HeaderValue::from_static("nosniff"),
    );
    if let Ok(id) = id.try_into() {
        headers.insert(REQUEST_ID, id);
    }
    response
}
