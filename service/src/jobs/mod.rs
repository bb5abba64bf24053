//! Lets the work of a request outlive the request, so that a client can poll for a long computation.
//!
//! A job computes one response. Identical requests attach to the same job. A request that stops waiting
//! before the response is ready, with 202 or with 503 `time_limit`, leaves a lease that keeps the job
//! running until the client's next request. A job with no attached request and no lease is cancelled.

mod job;
mod registry;

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use utoipa::IntoParams;

use self::job::Job;
pub use self::job::{JobContext, Unfinished};
pub use self::registry::JobRegistry;
use crate::byte_budget::Buffer;
use crate::engine::Engine;
use crate::error::Error;
use crate::extract::{Parameters, Seconds};
use crate::routes::AppState;

/// The longest that a request with `wait` is held.
const MAX_WAIT: Duration = Duration::from_secs(10);

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct WaitParameter {
    /// If the result is not ready after this many seconds, 10 at most, the response is 202 and the work
    /// continues. Send the same request again within 10 seconds to resume waiting.
    #[param(value_type = Option<f64>, nullable = false, minimum = 0)]
    wait: Option<Seconds>,
}

/// A request whose work runs as a job.
pub struct JobRequest {
    engine: Arc<Engine>,
    registry: Arc<JobRegistry>,
    uri: Uri,
    body_digest: Option<blake3::Hash>,
    wait: Option<Duration>,
}

impl FromRequestParts<AppState> for JobRequest {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, state: &AppState) -> Result<Self, Error> {
        let Parameters(WaitParameter { wait }) =
            Parameters::from_request_parts(parts, state).await?;
        Ok(Self {
            engine: state.engine.clone(),
            registry: state.jobs.clone(),
            uri: parts.uri.clone(),
            body_digest: None,
            wait: wait.map(|Seconds(wait)| wait.min(MAX_WAIT)),
        })
    }
}

impl JobRequest {
    /// Makes the request body part of the job's identity. Every route that reads a body must call this.
    pub fn with_body(self, body: &Buffer) -> Self {
        Self {
            body_digest: Some(blake3::hash(body.as_ref())),
            ..self
        }
    }

    /// Treats a request without the parameter `wait` as if it had this value.
    pub fn with_default_wait(self, wait: Duration) -> Self {
        Self {
            wait: self.wait.or(Some(wait)),
            ..self
        }
    }

    /// Attaches to the job of an identical request, or else starts `compute` as a new job, and waits for
    /// its response. Dropping the future detaches from the job.
    pub async fn run<T, F>(self, compute: impl FnOnce(JobContext) -> F) -> Result<Response, Error>
    where
        T: IntoResponse + 'static,
        F: Future<Output = Result<T, Error>> + Send + 'static,
    {
        let limits = self.engine.limits;
        let key = self.compute_key();
        let job = self.registry.attach(key, || {
            let context = JobContext::new(self.engine.clone(), self.wait.is_some());
            Job::spawn(context.clone(), compute(context))
        });
        let timeout = self.wait.unwrap_or(limits.request_time);
        if let Ok(response) = tokio::time::timeout(timeout, job.wait_for_response()).await {
            return response;
        }
        let status = job.status();
        self.registry.add_lease(key, job, &limits)?;
        match self.wait {
            Some(_) => Ok((StatusCode::ACCEPTED, Json(status)).into_response()),
            None => Err(Error::from_timeout(timeout)),
        }
    }

    /// Hashes everything that the response depends on. The value of `wait` may differ between polls.
    fn compute_key(&self) -> blake3::Hash {
        let mut hasher = blake3::Hasher::new();
        hasher.update(&[u8::from(self.wait.is_some())]);
        hasher.update(self.uri.path().as_bytes());
        for parameter in self.uri.query().unwrap_or_default().split('&') {
            if !parameter.starts_with("wait=") {
                hasher.update(b"&").update(parameter.as_bytes());
            }
        }
        if let Some(digest) = self.body_digest {
            hasher.update(digest.as_bytes());
        }
        hasher.finalize()
    }
}
