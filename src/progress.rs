//! Prints the progress and the remaining time of a long operation to standard error.

use std::io::{self, IsTerminal};
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use boxbase_generator::Progress;
use boxbase_query::units;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// An operation that ends within this time prints no progress.
const INITIAL_DELAY: Duration = Duration::from_millis(500);
/// The longest interval between two lines of progress when standard error is not a terminal.
const MAX_INTERVAL: Duration = Duration::from_secs(60);

/// Creates a progress callback. If the first progress is above zero, it prints "Resuming at N%".
pub fn create_reporter() -> impl FnMut(Progress) -> ControlFlow<()> + Send {
    let mut display = None;
    move |progress| {
        let display = display.get_or_insert_with(|| {
            if progress.done > 0 {
                eprintln!("Resuming at {}%", compute_percent(progress));
            }
            ProgressDisplay::new("", progress)
        });
        display.update(progress);
        ControlFlow::Continue(())
    }
}

/// A progress bar on a terminal. Elsewhere it prints lines at doubling intervals.
pub struct ProgressDisplay {
    label: String,
    bar: Option<ProgressBar>,
    start_time: Instant,
    /// The work that was already done at `start_time`.
    initial_done: u64,
    /// The time after `start_time` at which the next update may be printed.
    next_update: Duration,
}

impl ProgressDisplay {
    /// `label` is the prefix of each message.
    pub fn new(label: impl Into<String>, initial: Progress) -> Self {
        let style = ProgressStyle::with_template("{bar:40} {msg}")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::no_length()
            .with_style(style)
            .with_finish(ProgressFinish::AndClear);
        Self {
            label: label.into(),
            bar: io::stderr().is_terminal().then_some(bar),
            start_time: Instant::now(),
            initial_done: initial.done,
            next_update: INITIAL_DELAY,
        }
    }

    pub fn update(&mut self, progress @ Progress { done, total }: Progress) {
        let elapsed = self.start_time.elapsed();
        let new_work = done.saturating_sub(self.initial_done);
        // The first 0.5% includes the start-up time, so it predicts the rate badly.
        let min_work = if elapsed < MAX_INTERVAL {
            total / 200
        } else {
            0
        };
        if new_work <= min_work || done > total || elapsed < self.next_update {
            return;
        }
        let remaining_seconds = elapsed.as_secs_f64() * (total - done) as f64 / new_work as f64;
        let message = format!(
            "{}{}%, {} remaining",
            self.label,
            compute_percent(progress),
            units::duration(remaining_seconds)
        );
        if let Some(bar) = &self.bar {
            bar.set_length(total);
            bar.set_position(done);
            bar.set_message(message);
        } else {
            eprintln!("{message}");
            self.next_update = elapsed + elapsed.min(MAX_INTERVAL);
        }
    }
}

fn compute_percent(Progress { done, total }: Progress) -> u64 {
    100 * done / total.max(1)
}
