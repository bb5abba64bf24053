//! The `tracing` spans that describe the task graph of a solve or a build.
//!
//! A subscriber can compute total work, the critical path and the time spent writing from them.
//! They have the level `TRACE` and the target [`TARGET`], and cost almost nothing when disabled.
//!
//! | Span | Meaning |
//! |---|---|
//! | [`TASK`] | Sequential computation. It can start as soon as its parent starts |
//! | [`PARALLEL`] | A group of concurrent tasks. It can start once the spans that it follows from have ended, and it ends with its last descendant |
//! | [`WRITE`] | Writing or syncing, which happens one call at a time, beside the computation |

use tracing::{Span, dispatcher, trace_span};

/// The target of all spans of the task graph.
pub const TARGET: &str = "boxbase::task_graph";
/// The name of a span for sequential computation.
pub const TASK: &str = "task";
/// The name of a span for a group of concurrent tasks.
pub const PARALLEL: &str = "parallel";
/// The name of a span for writing or syncing.
pub const WRITE: &str = "write";

/// Runs `step` as a parallel part of the current task, which resumes when all tasks of the step
/// have ended. `step` gets the parent span for those tasks.
pub fn run_parallel<T>(step: impl FnOnce(&Span) -> T) -> T {
    let span = trace_span!(target: TARGET, PARALLEL);
    span.in_scope(|| step(&span))
}

/// Runs `task` as a child of `parent`. This may be called on any thread.
pub fn run_task<T>(parent: &Span, task: impl FnOnce() -> T) -> T {
    with_subscriber_of(parent, || {
        trace_span!(target: TARGET, parent: parent, TASK).in_scope(task)
    })
}

/// Runs `write`, a part of the current task that waits for the disk.
pub fn run_write<T>(write: impl FnOnce() -> T) -> T {
    trace_span!(target: TARGET, WRITE).in_scope(write)
}

/// Creates a group of tasks inside `parent`, which is never entered itself.
pub(crate) fn create_group(parent: &Span) -> Span {
    with_subscriber_of(
        parent,
        || trace_span!(target: TARGET, parent: parent, PARALLEL),
    )
}

/// Runs `action` with the subscriber of `span` as the default, which may be local to another thread.
pub(crate) fn with_subscriber_of<T>(span: &Span, action: impl FnOnce() -> T) -> T {
    match span.with_subscriber(|(_, subscriber)| subscriber.clone()) {
        Some(subscriber) => dispatcher::with_default(&subscriber, action),
        None => action(),
    }
}
