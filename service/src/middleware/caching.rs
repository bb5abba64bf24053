//! Sets `Cache-Control` and answers conditional requests. A response is cacheable if it has an `ETag`.

use std::hash::{DefaultHasher, Hasher};
use std::time::Duration;

use axum::extract::{Request, State};
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

/// Requires revalidation before each use, because another release may send more fields or other files.
const REVALIDATE: HeaderValue = HeaderValue::from_static("public, no-cache");
const NO_STORE: HeaderValue = HeaderValue::from_static("no-store");

/// The `Cache-Control` value of cacheable responses below `/v1`.
#[derive(Clone)]
pub struct AnswerCacheControl(HeaderValue);

impl AnswerCacheControl {
    pub fn new(max_age: Duration) -> Self {
        Self(match max_age.as_secs() {
            0 => REVALIDATE,
            seconds => format!("public, max-age={seconds}")
                .try_into()
                .expect("ASCII text is a valid header value"),
        })
    }
}

/// Returns the header that makes a response with this `body` cacheable.
pub fn compute_etag_header(body: &[u8]) -> (HeaderName, HeaderValue) {
    let mut hasher = DefaultHasher::new();
    hasher.write(body);
    let etag = format!("\"{:016x}\"", hasher.finish())
        .try_into()
        .expect("ASCII text is a valid header value");
    (header::ETAG, etag)
}

/// Sets `Cache-Control`, and replaces a response with 304 if `If-None-Match` lists its `ETag`.
pub async fn apply_cache_policy(
    State(AnswerCacheControl(answer_cache_control)): State<AnswerCacheControl>,
    request: Request,
    next: Next,
) -> Response {
    let is_answer = request.uri().path().starts_with("/v1/");
    let cached_etags = request.headers().get(header::IF_NONE_MATCH).cloned();
    let mut response = next.run(request).await;
    let headers = response.headers_mut();
    let Some(etag) = headers.get(header::ETAG) else {
        headers.entry(header::CACHE_CONTROL).or_insert(NO_STORE);
        return response;
    };
    let is_unmodified = cached_etags.is_some_and(|cached| contains_etag(&cached, etag));
    let cache_control = if is_answer {
        answer_cache_control
    } else {
        REVALIDATE
    };
    headers
        .entry(header::CACHE_CONTROL)
        .or_insert(cache_control);
    if !is_unmodified {
        return response;
    }
    headers.remove(header::CONTENT_LENGTH);
    (StatusCode::NOT_MODIFIED, std::mem::take(headers)).into_response()
}

fn contains_etag(list: &HeaderValue, etag: &HeaderValue) -> bool {
    matches!((list.to_str(), etag.to_str()), (Ok(list), Ok(etag)) if list.contains(etag))
}
