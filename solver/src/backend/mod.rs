//! The interface between a plan and the devices that compute its cells.
//!
//! A [`Backend`] runs a [`SweepRequest`], which lists the strips to compute. It passes finished
//! strips to a sink in order, and returns the blocks and cells that the request retains. Solves
//! and builds get their back end from [`run_on_device`], and cluster workers the CPU's from
//! [`create_backend`].
//!
//! Back ends share the format of cells in memory ([`packed`]), the conversion of strips to and from
//! table records ([`StripEncoder`], [`StripDecoder`]) and the meaning of a cell ([`Scoring`]).

mod codec;
pub mod cpu;
#[cfg_attr(not(feature = "gpu"), path = "no_gpu.rs")]
mod gpu;
pub mod packed;
mod scoring;
mod selection;
mod simd;
mod storage;

use std::ops::Range;
use std::sync::Arc;

use boxbase_formats::index::Cell;

pub use self::codec::{StripDecoder, StripEncoder};
use self::cpu::CpuBackend;
pub(crate) use self::gpu::{measure_gpu, start_opening_gpu};
use self::packed::{PackedBlock, PackedStrip};
pub use self::scoring::Scoring;
pub use self::selection::run_on_device;
pub use self::simd::SimdLevel;
pub use self::storage::StripStorage;
use crate::error::Error;
use crate::plan::Plan;
use crate::progress::Monitor;

/// The size of the scratch buffer of a hardware GPU, in bytes. Smaller batches leave a large GPU idle.
pub(crate) const GPU_BATCH_BYTES: u64 = 128 << 20;

/// The properties of a GPU that its cost depends on.
#[derive(Clone, Copy)]
pub(crate) struct GpuProfile {
    /// The bytes of its memory that it reads and writes in a second.
    pub bandwidth: f64,
    /// Whether its buffers take the memory of the host.
    pub uses_host_memory: bool,
}

/// A device that computes the strips of one plan. Every back end gives the same cells.
pub trait Backend: Send {
    /// The device's name: `cpu`, or the name of an adapter.
    fn name(&self) -> &str;

    /// Whether `grade` is expected to fit in the device's memory together with its sources.
    /// A build saves a grade to storage unless both it and the next grade fit.
    fn fits_in_memory(&self, grade: usize) -> bool;

    /// Computes `request.strips` and passes them to `sink` in ascending order, one call at a time.
    /// With [`Retention::None`] the back end may cache blocks for its next run.
    ///
    /// # Errors
    /// If memory runs out, a source is missing or corrupt, `sink` fails, or `monitor` cancels.
    fn run(
        &mut self,
        request: SweepRequest<'_>,
        monitor: &Monitor<'_>,
        sink: &mut StripSink<'_>,
    ) -> Result<SweepOutput, Error>;
}

/// The settings of a back end that hold for all of its runs.
#[derive(Clone)]
pub struct BackendOptions {
    /// The plan whose strips are computed.
    pub plan: Arc<Plan>,
    /// What a cell holds.
    pub scoring: Scoring,
    /// The instruction set of all work on the host, including packing and encoding.
    pub simd_level: SimdLevel,
    /// The limit on host memory, in bytes. It covers the whole process if `has_storage` is set,
    /// and otherwise only the plan and the sweep.
    pub memory_cap: u64,
    /// Whether every request has a [`SweepRequest::storage`].
    pub has_storage: bool,
}

/// Creates the CPU's back end for `options`. It uses the threads of the current rayon pool.
///
/// # Errors
/// If `options.memory_cap` is below the minimum for the plan.
pub fn create_backend(options: BackendOptions) -> Result<Box<dyn Backend>, Error> {
    Ok(Box::new(CpuBackend::new(options)?))
}

/// What one run of a back end computes, and which results it keeps.
#[derive(Clone, Copy, Default)]
pub struct SweepRequest<'a> {
    /// The strips to compute, in ascending order. Any other source is read from `storage`.
    pub strips: &'a [Range<usize>],
    /// The blocks that later requests may compute, as a hint to keep their sources cached.
    pub upcoming_blocks: &'a [usize],
    /// For each grade, whether its strips are encoded for the sink, which then makes them readable
    /// through `storage`. A grade that is unsaved or past the end of the slice must fit in memory.
    pub saved_grades: &'a [bool],
    /// The strips that earlier runs and the sink have saved.
    pub storage: Option<&'a dyn StripStorage>,
    /// Which blocks are returned in [`SweepOutput::retained`].
    pub retention: Retention,
    /// The cells to return in [`SweepOutput::cells`], in ascending order. They lie in `strips`.
    pub cells: &'a [Cell],
    /// Is called once for each computed strip, in any order and on any thread.
    pub observer: Option<&'a StripObserver<'a>>,
}

impl SweepRequest<'_> {
    /// Whether the strips of `grade` are encoded for the sink.
    pub fn is_saved(&self, grade: usize) -> bool {
        self.saved_grades.get(grade) == Some(&true)
    }
}

/// Which blocks stay in host memory after a run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Retention {
    /// No blocks.
    #[default]
    None,
    /// All blocks. The run fails if they exceed the memory cap.
    Everything,
    /// The highest whole grades that fit in both `max_bytes` and the memory cap.
    TopGrades {
        /// The limit on [`RetainedBlocks::bytes`], apart from per-strip metadata.
        max_bytes: u64,
    },
}

/// Receives finished strips. An error ends the run.
pub type StripSink<'a> = dyn FnMut(FinishedStrips) -> Result<(), Error> + Send + 'a;

/// Receives the index and the cells of a strip.
pub type StripObserver<'a> = dyn Fn(usize, &PackedStrip) + Sync + 'a;

/// Consecutive computed strips of one block.
#[derive(Debug)]
pub struct FinishedStrips {
    /// The strips' indices.
    pub strips: Range<usize>,
    /// One record for each strip if their grade is saved, and otherwise none.
    pub records: Vec<Vec<u8>>,
}

/// The results of a run that stay in host memory.
#[derive(Default)]
pub struct SweepOutput {
    /// The blocks that [`SweepRequest::retention`] selects.
    pub retained: RetainedBlocks,
    /// The value of each of [`SweepRequest::cells`].
    pub cells: Vec<u8>,
}

/// All blocks of the grades from `lowest_grade` up.
pub struct RetainedBlocks {
    /// The blocks by index. An entry is `None`, or past the end, if its block is not retained.
    pub blocks: Vec<Option<PackedBlock>>,
    /// The lowest retained grade. It exceeds the root's grade if no block is retained.
    pub lowest_grade: usize,
    /// The memory that the blocks occupy, in bytes.
    pub bytes: u64,
}

impl Default for RetainedBlocks {
    fn default() -> Self {
        Self {
            blocks: Vec::new(),
            lowest_grade: usize::MAX,
            bytes: 0,
        }
    }
}
