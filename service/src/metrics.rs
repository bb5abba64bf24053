//! The Prometheus metrics of a server.

use std::fmt;
use std::time::{Duration, Instant};

use boxbase_query::Counters;
use prometheus_client::encoding::{EncodeLabelSet, text};
use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::engine::Engine;

#[derive(Debug, Clone, PartialEq, Eq, Hash, EncodeLabelSet)]
struct RouteLabel {
    route: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, EncodeLabelSet)]
struct RouteStatusLabels {
    route: String,
    status: u16,
}

/// The metrics that are updated as events occur. [`encode_metrics`] samples all others.
pub struct Metrics {
    requests: Family<RouteStatusLabels, Counter>,
    request_durations: Family<RouteLabel, Histogram>,
    solve_durations: Histogram,
    running_solves: Gauge,
    pub connections: Gauge,
}

/// Creates a histogram whose buckets double from 100 µs to 52 s.
fn create_duration_histogram() -> Histogram {
    Histogram::new(exponential_buckets(1e-4, 2.0, 20))
}

impl Metrics {
    pub fn new() -> Self {
        Self {
            requests: Family::default(),
            request_durations: Family::new_with_constructor(create_duration_histogram),
            solve_durations: create_duration_histogram(),
            running_solves: Gauge::default(),
            connections: Gauge::default(),
        }
    }

    pub fn measure_solve(&self, solve: impl FnOnce()) {
        let start = Instant::now();
        self.running_solves.inc();
        solve();
        self.running_solves.dec();
        self.solve_durations.observe(start.elapsed().as_secs_f64());
    }

    pub fn record_request(&self, route: &str, status: u16, duration: Duration) {
        let route = route.to_owned();
        self.request_durations
            .get_or_create(&RouteLabel {
                route: route.clone(),
            })
            .observe(duration.as_secs_f64());
        self.requests
            .get_or_create(&RouteStatusLabels { route, status })
            .inc();
    }

    fn register_all(&self, registry: &mut Registry) {
        registry.register(
            "requests",
            "Requests by route and status",
            self.requests.clone(),
        );
        registry.register(
            "request_duration_seconds",
            "Time to respond",
            self.request_durations.clone(),
        );
        registry.register(
            "solve_duration_seconds",
            "Duration of solves on demand",
            self.solve_durations.clone(),
        );
        registry.register(
            "running_solves",
            "Solves and searches that have left their queue",
            self.running_solves.clone(),
        );
        registry.register("connections", "Open connections", self.connections.clone());
    }
}

/// Returns the resident set size of this process in bytes, or 0 if the system does not report it.
fn measure_resident_bytes() -> u64 {
    let process_id = Pid::from_u32(std::process::id());
    let Ok(mut system) = System::new() else {
        return 0;
    };
    system.refresh_processes_specifics(
        ProcessesToUpdate::Some(&[process_id]),
        false,
        ProcessRefreshKind::nothing().with_memory().without_tasks(),
    );
    system.process(process_id).map_or(0, Process::memory)
}

/// Registers the cumulative counts of the tablebase.
fn register_counts(registry: &mut Registry, counters: &Counters) {
    let mut register = |name, help, label_name, counts: &[(&'static str, u64)]| {
        let family = Family::<[(&str, &str); 1], Counter>::default();
        for &(label_value, count) in counts {
            family
                .get_or_create(&[(label_name, label_value)])
                .inc_by(count);
        }
        registry.register(name, help, family);
    };
    register(
        "answers",
        "Positions answered, by the kind of source",
        "source",
        &counters.answers.map(|(kind, count)| (kind.as_str(), count)),
    );
    register(
        "cache_hits",
        "Hits in the caches of solves and of remote reads",
        "cache",
        &[
            ("solves", counters.solve_cache_hits),
            ("remote", counters.remote_cache_hits),
        ],
    );
    for (name, help, count) in [
        (
            "table_errors",
            "Failed attempts to list, open or read tables",
            counters.table_errors,
        ),
        (
            "remote_cache_misses",
            "Reads of remote tables that needed a request",
            counters.remote_cache_misses,
        ),
        (
            "remote_requests",
            "Requests for remote tables, including retries",
            counters.remote_requests,
        ),
        (
            "remote_received_bytes",
            "Bytes received from remote tables",
            counters.remote_bytes,
        ),
    ] {
        registry.register(name, help, ConstCounter::new(count));
    }
}

/// Registers the current use of threads and memory, and the current number of failures.
fn register_gauges(registry: &mut Registry, engine: &Engine, counters: &Counters) {
    let buffered_bytes = engine.limits.buffered_bytes - engine.byte_budget.available_bytes();
    for (name, help, value) in [
        (
            "running_tasks",
            "Started requests that need more than a local lookup",
            engine.running_task_count() as u64,
        ),
        (
            "failed_tables",
            "Tables and locations that cannot be read",
            engine.tablebase.failures().len() as u64,
        ),
        (
            "resident_memory_bytes",
            "Resident set size of the process",
            measure_resident_bytes(),
        ),
        (
            "solve_reserved_bytes",
            "Memory reserved by running solves and searches",
            counters.reserved_bytes,
        ),
        (
            "solve_cache_bytes",
            "Memory of cached solves",
            counters.solve_cache_bytes,
        ),
        (
            "remote_cache_bytes",
            "Memory of cached remote reads",
            counters.remote_cache_bytes,
        ),
        (
            "buffered_bytes",
            "Memory of request bodies, batches and their results",
            buffered_bytes as u64,
        ),
    ] {
        registry.register(name, help, ConstGauge::new(value));
    }
}

/// Encodes the current value of every metric as OpenMetrics text.
pub fn encode_metrics(engine: &Engine) -> Result<String, fmt::Error> {
    let mut registry = Registry::with_prefix("boxbase");
    let counters = engine.tablebase.counters();
    engine.metrics.register_all(&mut registry);
    register_counts(&mut registry, &counters);
    register_gauges(&mut registry, engine, &counters);
    let mut encoded = String::new();
    text::encode(&mut encoded, &registry)?;
    Ok(encoded)
}
