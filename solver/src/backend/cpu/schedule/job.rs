//! The three kinds of job: computing cells, encoding strips, and passing strips to the sink.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use tracing::Span;

use super::panel::Panel;
use super::stage::PanelStage;
use crate::backend::cpu::context::{BuiltStrip, Context};
use crate::backend::cpu::memory::reservation::CachedBlock;
use crate::backend::cpu::memory::scratch::Scratch;
use crate::backend::packed::PackedStrip;
use crate::backend::{FinishedStrips, StripEncoder, StripSink};
use crate::error::Error;
use crate::spans;

/// A unit of work for one thread.
pub struct Job<'a> {
    pub kind: JobKind<'a>,
    /// The parent of the job's span.
    pub parent_span: Span,
}

pub enum JobKind<'a> {
    /// Computes `items` of a stage of `panel`.
    Compute {
        panel: Arc<Panel<'a>>,
        stage: PanelStage,
        items: Range<usize>,
    },
    /// Encodes cached strips. Other panels may read them meanwhile.
    Encode(ComputedBand),
    /// Calls the sink. These jobs run one at a time, in the order of the strips.
    Deliver(FinishedStrips),
}

/// The result of a [`Job`].
pub enum JobResult {
    Computed {
        /// The first strip of the job's panel.
        panel_start: usize,
        /// The strips that the job finished, if it was of the last stage.
        band: Option<ComputedBand>,
    },
    Encoded(ComputedBand),
    Delivered,
}

impl Job<'_> {
    pub fn run(
        self,
        context: Context<'_>,
        scratch: &mut Scratch<'_>,
        sink: &Mutex<&mut StripSink<'_>>,
    ) -> Result<JobResult, Error> {
        spans::run_task(&self.parent_span, || match self.kind {
            JobKind::Compute {
                panel,
                stage,
                items,
            } => Ok(JobResult::Computed {
                panel_start: panel.strips.start,
                band: panel.run_job(stage, items, scratch)?,
            }),
            JobKind::Encode(mut band) => {
                band.encode_cached_strips(context, scratch.encoder)?;
                Ok(JobResult::Encoded(band))
            }
            JobKind::Deliver(finished) => {
                spans::run_write(|| sink.lock()(finished))?;
                Ok(JobResult::Delivered)
            }
        })
    }
}

/// The consecutive strips that one job of the row pass computed.
pub struct ComputedBand {
    pub strips: Range<usize>,
    /// The record of each strip, or `None` for a cached strip that has not been encoded.
    pub records: Vec<Option<Vec<u8>>>,
    /// The values of the request's cells in these strips, each with its index in the request.
    pub cells: Vec<(usize, u8)>,
    /// The block that holds the cached strips. The reference prevents its eviction.
    cached: Option<Arc<CachedBlock>>,
}

impl ComputedBand {
    /// Starts an empty band at `first_strip`, whose strips go to `cached` if they fit.
    pub fn new(first_strip: usize, cached: Option<Arc<CachedBlock>>) -> Self {
        Self {
            strips: first_strip..first_strip,
            records: Vec::new(),
            cells: Vec::new(),
            cached,
        }
    }

    /// Appends the next strip. A strip that cannot be cached is encoded at once.
    pub fn push_strip(
        &mut self,
        context: Context<'_>,
        built: BuiltStrip,
        encoder: &mut Option<StripEncoder>,
    ) -> Result<(), Error> {
        let Context { plan, request, .. } = context;
        let strip = self.strips.end;
        self.strips.end += 1;
        let (BuiltStrip::InCellPool(packed) | BuiltStrip::InIoPool(packed)) = &built;
        if let Some(observer) = request.observer {
            observer(strip, packed);
        }
        let find_start = |strip| {
            request
                .cells
                .partition_point(|cell| cell.tile.strip < strip)
        };
        let indices = find_start(strip)..find_start(strip + 1);
        for (index, &cell) in indices.clone().zip(&request.cells[indices]) {
            let block = plan.layout().find_block(strip);
            let value = packed.get_cell(plan.layout(), &plan.summary.coins, block, cell);
            self.cells.push((index, value));
        }
        match (built, &self.cached) {
            (BuiltStrip::InCellPool(packed), Some(block)) => {
                block.packed.insert_strip(strip, packed);
                self.records.push(None);
            }
            (BuiltStrip::InCellPool(packed) | BuiltStrip::InIoPool(packed), _) => {
                self.records
                    .push(Some(encode_strip(context, strip, &packed, encoder)?));
            }
        }
        Ok(())
    }

    /// Encodes the strips that have no record, and releases the cached block.
    fn encode_cached_strips(
        &mut self,
        context: Context<'_>,
        encoder: &mut Option<StripEncoder>,
    ) -> Result<(), Error> {
        let Some(block) = self.cached.take() else {
            return Ok(());
        };
        for (strip, record) in self.strips.clone().zip(&mut self.records) {
            if let Some(packed) = block.packed.get_strip(strip) {
                *record = Some(encode_strip(context, strip, packed, encoder)?);
            }
        }
        Ok(())
    }
}

fn encode_strip(
    context: Context<'_>,
    strip: usize,
    packed: &PackedStrip,
    encoder: &mut Option<StripEncoder>,
) -> Result<Vec<u8>, Error> {
    let Context { plan, kernel, .. } = context;
    let storage = context.get_storage(strip)?;
    let encoder =
        encoder.get_or_insert_with(|| StripEncoder::new(plan, kernel.simd_level, storage));
    encoder.encode_packed(plan, strip, packed)
}
