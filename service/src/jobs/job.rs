//! One job: the async task that computes a response, and the status that it reports meanwhile.

use std::sync::Arc;

use axum::body::{Bytes, to_bytes};
use axum::http::response::Parts;
use axum::response::{IntoResponse, Response};
use boxbase_query::Tablebase;
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::Value;
use tokio::sync::watch;
use tokio::task::AbortHandle;
use tracing::Instrument;
use utoipa::ToSchema;

use crate::engine::{Engine, Overflow, ProgressTracker, TaskKind, TaskOptions, TaskState};
use crate::error::{Code, Error};

/// The status of work that continues. Send the same request again to resume waiting for it.
#[derive(Serialize, ToSchema)]
pub struct Unfinished {
    state: TaskState,
    /// The completed fraction of the current solve, from 0 to 1. It restarts with each solve.
    progress: f64,
    /// What is known so far, in the form of the route's result: a move that may not be exact, a review of
    /// the late moves, or an explanation without its searches.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>, nullable = false)]
    partial: Option<Value>,
}

/// The handle through which a job runs its tasks and publishes partial results. Clones share the status.
#[derive(Clone)]
pub struct JobContext {
    pub engine: Arc<Engine>,
    /// Whether the client accepts 202 responses. Such a job waits for a full queue instead of failing.
    pub is_polled: bool,
    progress: Arc<ProgressTracker>,
    partial_result: Arc<Mutex<Option<Value>>>,
}

impl JobContext {
    pub(super) fn new(engine: Arc<Engine>, is_polled: bool) -> Self {
        Self {
            engine,
            is_polled,
            progress: Arc::default(),
            partial_result: Arc::default(),
        }
    }

    /// Calls [`Engine::run`] with a task whose progress is the job's.
    pub async fn run<T: Send + 'static>(
        &self,
        kind: TaskKind,
        task: impl FnOnce(&Tablebase) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        self.engine
            .run(kind, self.create_task_options(), task)
            .await
    }

    pub fn create_task_options(&self) -> TaskOptions {
        TaskOptions {
            overflow: if self.is_polled {
                Overflow::Wait
            } else {
                Overflow::Reject
            },
            queue_timeout: None,
            progress: self.progress.clone(),
        }
    }

    /// Sets the field `partial` of the job's 202 responses.
    pub fn set_partial_result(&self, result: &impl Serialize) {
        *self.partial_result.lock() = serde_json::to_value(result).ok();
    }
}

/// Dropping a job cancels it.
pub struct Job {
    context: JobContext,
    /// `None` until the task finishes. The channel closes without a value if the task panics.
    response: watch::Receiver<Option<(Parts, Bytes)>>,
    task: AbortHandle,
}

impl Job {
    pub fn spawn(
        context: JobContext,
        computation: impl Future<Output: IntoResponse> + Send + 'static,
    ) -> Self {
        let (sender, response) = watch::channel(None);
        let task = async move {
            let (head, body) = computation.await.into_response().into_parts();
            if let Ok(body) = to_bytes(body, usize::MAX).await {
                sender.send_replace(Some((head, body)));
            }
        };
        Self {
            context,
            response,
            task: tokio::spawn(task.in_current_span()).abort_handle(),
        }
    }

    pub async fn wait_for_response(&self) -> Result<Response, Error> {
        let mut receiver = self.response.clone();
        let response = receiver.wait_for(Option::is_some).await;
        let (head, body) = response
            .ok()
            .and_then(|response| response.clone())
            .ok_or_else(|| Code::Internal.with_message("the job ended without a response"))?;
        Ok(Response::from_parts(head, body.into()))
    }

    pub fn status(&self) -> Unfinished {
        Unfinished {
            state: self.context.progress.state(),
            progress: self.context.progress.fraction(),
            partial: self.context.partial_result.lock().clone(),
        }
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.task.abort();
    }
}
