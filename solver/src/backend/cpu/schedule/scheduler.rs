//! Decides which job runs next.
//!
//! A panel waits only for the blocks that it reads, and a block in memory is ready as soon as it is
//! computed, before it is encoded or written. Earlier strips have priority, so later panels only
//! use threads that would be idle, and few panels are open at a time. Taking or completing a job
//! never scans the open panels, which keeps the time under the scheduler's lock short.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::mem;
use std::ops::Range;
use std::sync::Arc;

use tracing::Span;

use super::job::{ComputedBand, Job, JobKind, JobResult};
use super::output_queue::OutputQueue;
use super::panel::Panel;
use super::stage::PanelStage;
use crate::backend::FinishedStrips;
use crate::backend::cpu::context::Context;
use crate::backend::cpu::memory::next_use::NextUseTable;
use crate::error::Error;
use crate::spans;

/// The maximum number of open panels for each thread.
const MAX_PANELS_PER_THREAD: usize = 8;
/// For each thread, this many bytes of records may wait for the sink, plus its I/O buffer bytes
/// divided by [`BACKLOG_DIVISOR`].
const BACKLOG_BYTES_PER_THREAD: u64 = 1 << 20;
const BACKLOG_DIVISOR: u64 = 8;

/// A panel that has its memory, and has not finished its last stage.
struct OpenPanel<'a> {
    panel: Arc<Panel<'a>>,
    /// `None` while the panel waits for its sources.
    stage: Option<PanelStage>,
    /// The number of leading sources that are known to be ready.
    ready_source_count: usize,
    /// The items of each job of the stage that has not started.
    queued_jobs: VecDeque<Range<usize>>,
    running_job_count: usize,
    /// The parent span of the stage's jobs.
    span: Span,
}

/// The state of one run. Panels and bands are identified by their first strip.
pub struct Scheduler<'a> {
    context: Context<'a>,
    next_uses: NextUseTable,
    /// The block index and the strips of each panel that is not open yet.
    unopened: VecDeque<(usize, Range<usize>)>,
    /// Whether the next panel was refused memory, and none has been released since.
    is_admission_blocked: bool,
    /// The bytes that the open panels need for moves that are loaded from a file.
    move_loading_bytes: u64,
    open: BTreeMap<usize, OpenPanel<'a>>,
    /// The open panels that have queued jobs.
    runnable: BTreeSet<usize>,
    /// The number of queued jobs in all open panels.
    queued_job_count: usize,
    /// The open panels that wait for a source, by the source's block index.
    waiting: BTreeMap<usize, Vec<usize>>,
    /// The cached bands that wait to be encoded, each with the parent span for that job.
    unencoded: BTreeMap<usize, (ComputedBand, Span)>,
    output: OutputQueue,
    /// The value of each of the request's cells.
    cells: Vec<u8>,
    run_span: Span,
    /// The span of the last stage of each computed block. It is empty if spans are disabled.
    block_spans: Vec<Option<Span>>,
}

impl<'a> Scheduler<'a> {
    /// Starts the run of `context.request`. All spans are descendants of `run_span`.
    pub fn new(context: Context<'a>, run_span: Span) -> Self {
        let Context { plan, request, .. } = context;
        let layout = plan.layout();
        let mut unopened = VecDeque::new();
        for strips in request.strips {
            let panel_strips = layout
                .iter_blocks_in(strips.clone())
                .map(|(_, strips)| strips);
            unopened.extend(layout.find_block_range(strips.clone()).zip(panel_strips));
        }
        let mut blocks: Vec<usize> = unopened.iter().map(|&(block, _)| block).collect();
        blocks.extend(request.upcoming_blocks);
        let next_uses = NextUseTable::new(plan, &blocks);
        context.cache.lock().begin_run(request, &next_uses);
        let span_count = if run_span.is_disabled() {
            0
        } else {
            layout.blocks().len()
        };
        Self {
            context,
            next_uses,
            output: OutputQueue::new(unopened.iter().map(|(_, strips)| strips.clone())),
            unopened,
            is_admission_blocked: false,
            move_loading_bytes: 0,
            open: BTreeMap::new(),
            runnable: BTreeSet::new(),
            queued_job_count: 0,
            waiting: BTreeMap::new(),
            unencoded: BTreeMap::new(),
            cells: vec![0; request.cells.len()],
            run_span,
            block_spans: vec![None; span_count],
        }
    }

    /// Ends the run once no job is left, and returns the values of the request's cells.
    pub fn finish_run(self) -> Result<Vec<u8>, Error> {
        match self.output.next_strip() {
            Some(strip) => Err(Error::MissingStrip(strip)),
            None => Ok(self.cells),
        }
    }

    /// Returns the most urgent job that can start. Delivering and encoding come first, because
    /// they release memory.
    pub fn take_job(&mut self) -> Option<Job<'a>> {
        if let Some(finished) = self.output.begin_delivery() {
            return Some(Job {
                kind: JobKind::Deliver(finished),
                parent_span: self.run_span.clone(),
            });
        }
        if self.can_encode() {
            let (_, (band, parent_span)) = self.unencoded.pop_first()?;
            let kind = JobKind::Encode(band);
            return Some(Job { kind, parent_span });
        }
        let start = self.find_runnable_panel()?;
        let open = self.open.get_mut(&start)?;
        let kind = JobKind::Compute {
            panel: open.panel.clone(),
            stage: open.stage?,
            items: open.queued_jobs.pop_front()?,
        };
        open.running_job_count += 1;
        self.queued_job_count -= 1;
        if open.queued_jobs.is_empty() {
            self.runnable.remove(&start);
        }
        let parent_span = open.span.clone();
        Some(Job { kind, parent_span })
    }

    /// Returns about how many jobs could start now. It is zero exactly if none could.
    pub fn count_ready_jobs(&mut self) -> usize {
        let mut count = usize::from(self.output.can_deliver());
        if self.can_encode() {
            count += if self.is_backlogged() {
                1
            } else {
                self.unencoded.len()
            };
        }
        if self.find_runnable_panel().is_some() {
            count += self.queued_job_count;
        }
        count
    }

    /// Records the end of a job. Returns its panel if that has finished, so that the caller can
    /// free the panel's memory outside the scheduler's lock.
    pub fn complete_job(&mut self, result: JobResult) -> Option<Arc<Panel<'a>>> {
        match result {
            JobResult::Computed { panel_start, band } => {
                return self.complete_compute_job(panel_start, band);
            }
            JobResult::Encoded(band) => self.enqueue_output(band),
            JobResult::Delivered => {
                if self.output.end_delivery() {
                    self.is_admission_blocked = false;
                    self.wake_readers_of_delivered_blocks();
                }
            }
        }
        None
    }

    fn complete_compute_job(
        &mut self,
        start: usize,
        band: Option<ComputedBand>,
    ) -> Option<Arc<Panel<'a>>> {
        let open = self.open.get_mut(&start).expect("a job's panel is open");
        open.running_job_count -= 1;
        let stage = open.stage.expect("a job's panel has a stage");
        let is_stage_complete = open.running_job_count == 0 && open.queued_jobs.is_empty();
        if let Some(band) = band {
            for &(index, value) in &band.cells {
                self.cells[index] = value;
            }
            if self.context.request.is_saved(open.panel.block.grade) && band.records.contains(&None)
            {
                let span = spans::create_group(&self.run_span);
                span.follows_from(&open.span);
                self.unencoded.insert(band.strips.start, (band, span));
            } else {
                self.enqueue_output(band);
            }
        }
        if !is_stage_complete {
            return None;
        }
        let Some(next_stage) = stage.next() else {
            return Some(self.close_panel(start));
        };
        self.begin_stage(start, next_stage);
        if stage == PanelStage::Fetch {
            let panel = self.open[&start].panel.clone();
            for block in panel.fetched_blocks() {
                block.seal();
            }
            for &block_index in &panel.reservation.fetched_blocks {
                self.wake_readers(block_index);
            }
        }
        None
    }

    fn enqueue_output(&mut self, band: ComputedBand) {
        self.output.push(FinishedStrips {
            strips: band.strips,
            records: band.records.into_iter().flatten().collect(),
        });
    }

    /// Whether the records that wait for the sink exceed their limit.
    fn is_backlogged(&self) -> bool {
        let budget = self.context.budget;
        let bytes_per_thread = BACKLOG_BYTES_PER_THREAD + budget.io_buffer_bytes / BACKLOG_DIVISOR;
        self.output.backlog_bytes() > budget.thread_count as u64 * bytes_per_thread
    }

    /// During a backlog, only the band that the sink needs next is encoded.
    fn can_encode(&self) -> bool {
        let first_band = self.unencoded.first_key_value();
        first_band.is_some_and(|(&start, _)| {
            !self.is_backlogged() || self.output.next_strip() == Some(start)
        })
    }

    /// Returns the first panel that may start a job, and opens more panels if none has one.
    fn find_runnable_panel(&mut self) -> Option<usize> {
        while self.runnable.is_empty() && self.open_next_panel() {}
        let start = *self.runnable.first()?;
        // A write-through panel adds to the backlog, so it then runs only if the sink waits for it.
        if self.is_backlogged() && self.open[&start].panel.is_write_through() {
            let is_first = self.open.range(..start).next().is_none();
            return (is_first && !self.output.is_delivering()).then_some(start);
        }
        Some(start)
    }

    /// Opens the next panel if the limits allow. Returns whether it did.
    fn open_next_panel(&mut self) -> bool {
        let Context { plan, budget, .. } = self.context;
        let Some((block_index, strips)) = self.unopened.front().cloned() else {
            return false;
        };
        if self.is_admission_blocked
            || self.open.len() >= MAX_PANELS_PER_THREAD * budget.thread_count
        {
            return false;
        }
        let block = &plan.layout().blocks()[block_index];
        let loading_bytes = self.move_loading_bytes + plan.compute_loading_bytes(block);
        let first_undelivered = self.output.next_strip().unwrap_or(strips.start);
        // Unencoded blocks cannot be freed, so computing stays within one grade of the sink.
        let is_far_ahead = !self.unencoded.is_empty()
            && block.grade > plan.layout().find_block(first_undelivered).grade + 1;
        let mut reservation = None;
        if loading_bytes <= budget.size.move_loading_bytes && !is_far_ahead {
            let is_first = first_undelivered == strips.start;
            let mut cache = self.context.cache.lock();
            reservation = cache.admit_panel(block_index, &strips, &mut self.next_uses, is_first);
        }
        let Some(reservation) = reservation else {
            debug_assert_ne!(
                first_undelivered, strips.start,
                "the first panel must be admitted"
            );
            self.is_admission_blocked = true;
            return false;
        };

        self.unopened.pop_front();
        self.move_loading_bytes = loading_bytes;
        let start = strips.start;
        let open = OpenPanel {
            panel: Arc::new(Panel::new(self.context, block_index, strips, reservation)),
            stage: None,
            ready_source_count: 0,
            queued_jobs: VecDeque::new(),
            running_job_count: 0,
            span: spans::create_group(&self.run_span),
        };
        self.open.insert(start, open);
        self.start_panel_if_ready(start);
        true
    }

    /// Starts a panel if each source is complete in memory or else saved. Otherwise it registers
    /// the panel as waiting for the first source that is neither.
    fn start_panel_if_ready(&mut self, start: usize) {
        let plan = self.context.plan;
        let first_undelivered = self.output.next_strip().unwrap_or(usize::MAX);
        let open = self.open.get_mut(&start).expect("a waiting panel is open");
        debug_assert_eq!(open.stage, None);
        let reservation = &open.panel.reservation;
        for source in &plan.summary.sources[open.panel.block_index][open.ready_source_count..] {
            let is_fetched_here = reservation.fetched_blocks.contains(&source.block);
            let is_ready = match reservation
                .pinned
                .get_block(source.block)
                .filter(|_| !is_fetched_here)
            {
                Some(cached) if !cached.is_sealed() => false,
                Some(cached) if cached.packed.is_complete() => true,
                _ => plan.layout().blocks()[source.block].strips.end <= first_undelivered,
            };
            if !is_ready {
                self.waiting.entry(source.block).or_default().push(start);
                return;
            }
            if let Some(Some(source_span)) = self.block_spans.get(source.block) {
                open.span.follows_from(source_span);
            }
            open.ready_source_count += 1;
        }
        let stage = open.panel.first_stage();
        self.begin_stage(start, stage);
    }

    /// Queues the jobs of the first stage from `stage` on that has any.
    fn begin_stage(&mut self, start: usize, mut stage: PanelStage) {
        let open = self.open.get_mut(&start).expect("the panel is open");
        debug_assert_eq!(open.running_job_count, 0);
        let mut jobs = open.panel.list_jobs(stage);
        while jobs.is_empty() {
            stage = stage.next().expect("the last stage has a job");
            jobs = open.panel.list_jobs(stage);
        }
        if open.stage.replace(stage).is_some() {
            let previous_span = mem::replace(&mut open.span, spans::create_group(&self.run_span));
            open.span.follows_from(&previous_span);
        }
        self.queued_job_count += jobs.len();
        open.queued_jobs = jobs.into();
        self.runnable.insert(start);
    }

    /// Removes a panel whose strips are all computed, and starts the panels that waited for it.
    fn close_panel(&mut self, start: usize) -> Arc<Panel<'a>> {
        let OpenPanel { panel, span, .. } = self.open.remove(&start).expect("the panel is open");
        if let Some(output) = &panel.reservation.output {
            output.seal();
        }
        if let Some(block_span) = self.block_spans.get_mut(panel.block_index) {
            *block_span = Some(span);
        }
        self.context
            .cache
            .lock()
            .release_panel(panel.block_index, &panel.reservation);
        self.move_loading_bytes -= self.context.plan.compute_loading_bytes(panel.block);
        self.is_admission_blocked = false;
        self.wake_readers(panel.block_index);
        panel
    }

    fn wake_readers(&mut self, block_index: usize) {
        for start in self.waiting.remove(&block_index).unwrap_or_default() {
            self.start_panel_if_ready(start);
        }
    }

    fn wake_readers_of_delivered_blocks(&mut self) {
        let Some(next_strip) = self.output.next_strip() else {
            return;
        };
        let still_waiting = self
            .waiting
            .split_off(&self.context.plan.layout().find_block_index(next_strip));
        for start in mem::replace(&mut self.waiting, still_waiting)
            .into_values()
            .flatten()
        {
            self.start_panel_if_ready(start);
        }
    }
}
