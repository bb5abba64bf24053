//! Computes a build's total work, critical path and writing time from its `tracing` spans.
//!
//! Each span has a start and an end on an ideal machine with unlimited cores, on which a task
//! starts as soon as its dependencies have ended. [`boxbase_solver::spans`] defines the spans.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use boxbase_solver::spans;
use serde::{Serialize, Serializer};
use tracing::span::{Attributes, Id};
use tracing::{Metadata, Span, subscriber};
use tracing_subscriber::Registry;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

/// The time that the tasks of a build took. No number of cores makes the build faster than the
/// longer of `critical_path` and `writing`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct TaskTimes {
    /// The sum over all tasks, including writing.
    #[serde(rename = "core_seconds", serialize_with = "serialize_seconds")]
    pub work: Duration,
    /// The longest chain of computations in which each needs the result of the previous one.
    #[serde(rename = "critical_path_seconds", serialize_with = "serialize_seconds")]
    pub critical_path: Duration,
    /// The sum over all writes and syncs that the build waited for, which run one at a time.
    #[serde(rename = "writing_seconds", serialize_with = "serialize_seconds")]
    pub writing: Duration,
}

fn serialize_seconds<S: Serializer>(time: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(time.as_secs_f64())
}

/// Runs `task`, and measures it with all the tasks that it starts.
pub fn measure<T>(task: impl FnOnce() -> T) -> (T, TaskTimes) {
    let totals = Arc::new(Totals::default());
    let layer = TimingLayer(totals.clone());
    let result = subscriber::with_default(Registry::default().with(layer), || {
        spans::run_task(&Span::none(), task)
    });
    let times = TaskTimes {
        work: Duration::from_nanos(totals.work.load(Relaxed)),
        critical_path: Duration::from_nanos(totals.critical_path.load(Relaxed)),
        writing: Duration::from_nanos(totals.writing.load(Relaxed)),
    };
    (result, times)
}

/// The fields of [`TaskTimes`], in nanoseconds.
#[derive(Default)]
struct Totals {
    work: AtomicU64,
    critical_path: AtomicU64,
    writing: AtomicU64,
}

/// A span's position on the ideal machine's clock, in nanoseconds.
struct SpanClock {
    name: &'static str,
    parent: Option<Arc<SpanClock>>,
    /// When the span's next child can start. It advances while a task runs.
    now: AtomicU64,
    /// When the last descendant so far has ended.
    end: AtomicU64,
}

impl SpanClock {
    fn advance_to(&self, time: u64) {
        self.now.fetch_max(time, Relaxed);
        self.end.fetch_max(time, Relaxed);
    }
}

/// A span that the current thread has entered.
struct EnteredSpan {
    clock: Arc<SpanClock>,
    totals: Arc<Totals>,
    /// The time up to which the span's running time has been recorded.
    recorded_until: Instant,
}

thread_local! {
    /// The entered spans, innermost last. Time is charged to the innermost one only.
    static ENTERED_SPANS: RefCell<Vec<EnteredSpan>> = const { RefCell::new(Vec::new()) };
}

/// Charges the time since the last call to the innermost entered span, and restarts its timer.
fn record_elapsed_time(entered: &mut [EnteredSpan]) {
    let Some(span) = entered.last_mut() else {
        return;
    };
    let now = Instant::now();
    let elapsed = (now - span.recorded_until).as_nanos() as u64;
    span.recorded_until = now;
    match span.clock.name {
        spans::TASK => span
            .clock
            .advance_to(span.clock.now.load(Relaxed) + elapsed),
        spans::WRITE => _ = span.totals.writing.fetch_add(elapsed, Relaxed),
        // In a parallel span, the thread only waits for tasks or schedules them.
        _ => return,
    }
    span.totals.work.fetch_add(elapsed, Relaxed);
}

struct TimingLayer(Arc<Totals>);

fn get_clock(id: &Id, context: &Context<'_, Registry>) -> Option<Arc<SpanClock>> {
    context.span(id)?.extensions().get().cloned()
}

impl Layer<Registry> for TimingLayer {
    fn enabled(&self, metadata: &Metadata<'_>, _: Context<'_, Registry>) -> bool {
        metadata.target() == spans::TARGET
    }

    fn on_new_span(&self, _: &Attributes<'_>, id: &Id, context: Context<'_, Registry>) {
        let Some(span) = context.span(id) else {
            return;
        };
        ENTERED_SPANS.with_borrow_mut(|entered| record_elapsed_time(entered));
        let parent = span
            .parent()
            .and_then(|parent| get_clock(&parent.id(), &context));
        let start = parent.as_ref().map_or(0, |parent| parent.now.load(Relaxed));
        span.extensions_mut().insert(Arc::new(SpanClock {
            name: span.name(),
            parent,
            now: start.into(),
            end: start.into(),
        }));
    }

    fn on_follows_from(&self, id: &Id, dependency: &Id, context: Context<'_, Registry>) {
        if let Some(clock) = get_clock(id, &context)
            && let Some(dependency) = get_clock(dependency, &context)
        {
            clock.advance_to(dependency.end.load(Relaxed));
        }
    }

    fn on_enter(&self, id: &Id, context: Context<'_, Registry>) {
        let Some(clock) = get_clock(id, &context) else {
            return;
        };
        ENTERED_SPANS.with_borrow_mut(|entered| {
            record_elapsed_time(entered);
            entered.push(EnteredSpan {
                clock,
                totals: self.0.clone(),
                recorded_until: Instant::now(),
            });
        });
    }

    fn on_exit(&self, _: &Id, _: Context<'_, Registry>) {
        let exited = ENTERED_SPANS.with_borrow_mut(|entered| {
            record_elapsed_time(entered);
            let exited = entered.pop();
            if let Some(outer) = entered.last_mut() {
                outer.recorded_until = Instant::now();
            }
            exited
        });
        let Some(EnteredSpan { clock, .. }) = exited else {
            return;
        };
        // The enclosing groups end no earlier than this span, and the enclosing task resumes then.
        let end = clock.end.load(Relaxed);
        self.0.critical_path.fetch_max(end, Relaxed);
        let mut ancestor = clock.parent.as_deref();
        while let Some(group) = ancestor.filter(|span| span.name == spans::PARALLEL) {
            group.end.fetch_max(end, Relaxed);
            ancestor = group.parent.as_deref();
        }
        if let Some(task) = clock
            .parent
            .as_deref()
            .filter(|span| span.name == spans::TASK)
        {
            task.advance_to(end);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    const STEP: Duration = Duration::from_millis(5);

    /// A sleep lasts at least its duration, so each bound holds however slow the machine is.
    #[test]
    fn parallel_tasks_and_writes_add_to_the_work_but_not_to_the_critical_path() {
        let ((), times) = measure(|| {
            thread::sleep(STEP);
            spans::run_parallel(|parent| {
                thread::scope(|scope| {
                    for _ in 0..3 {
                        scope.spawn(|| spans::run_task(parent, || thread::sleep(STEP)));
                    }
                });
            });
            spans::run_write(|| thread::sleep(STEP));
            thread::sleep(STEP);
        });
        assert!(times.critical_path >= 3 * STEP, "{times:?}");
        assert!(times.writing >= STEP, "{times:?}");
        assert!(
            times.work >= times.critical_path + times.writing + 2 * STEP,
            "{times:?}"
        );
    }
}
