//! How long each step takes on one core, in seconds.
//!
//! The rates were measured with AVX2 on the Zen 3 of `docs/benchmarks.md`. They are constants, so
//! that a budget admits the same positions on all machines with the same number of threads.

/// Planning one state of a half for a solve.
pub const PLAN_STATE_SECONDS: f64 = 0.8e-6;
/// The additional time for a state of a table, whose classes are sorted by similarity.
pub const SORT_STATE_SECONDS: f64 = 0.3e-6;
/// The additional time for a state whose class is kept in a file.
pub const FILE_STATE_SECONDS: f64 = 0.9e-6;
/// Starting one block, whatever its size.
pub const START_BLOCK_SECONDS: f64 = 20e-6;
/// The chain of dependent jobs through one grade of a build.
pub const GRADE_LATENCY_SECONDS: f64 = 3e-3;

/// Encoding one cell for a strip's record.
pub const ENCODE_CELL_SECONDS: f64 = 1.3e-9;
/// Decoding one cell from a strip's record.
pub const DECODE_CELL_SECONDS: f64 = 0.8e-9;
/// Listing one state for an opening table's class map.
pub const LIST_STATE_SECONDS: f64 = 0.15e-6;
/// Encoding one cell for an opening table.
pub const ENCODE_OPENING_CELL_SECONDS: f64 = 30e-9;

/// The processor's time for each byte that is written.
pub const WRITE_BYTE_SECONDS: f64 = 1e-9;
/// The processor's time for each byte that is read.
pub const READ_BYTE_SECONDS: f64 = 0.2e-9;
/// The processor's time for one read of any length.
pub const READ_CALL_SECONDS: f64 = 2e-6;
/// The disk's write throughput.
pub const DISK_WRITE_BYTES_PER_SECOND: f64 = 1e9;
/// The disk's read throughput.
pub const DISK_READ_BYTES_PER_SECOND: f64 = 2e9;

/// Loading a graphics driver, compiling the kernels and testing them.
pub const GPU_OPEN_SECONDS: f64 = 0.7;
/// Converting and uploading the moves of one state of a half.
pub const GPU_STATE_SECONDS: f64 = 0.05e-6;
/// Recording the jobs of one block, whatever its size.
pub const GPU_BLOCK_SECONDS: f64 = 50e-6;
/// A cell takes a GPU as long as reading and writing this many bytes of its memory.
pub const GPU_TRAFFIC_PER_CELL: f64 = 40.0;
/// Reading one cell back from a GPU.
pub const GPU_READBACK_CELL_SECONDS: f64 = 0.1e-9;

/// Computing one cell, apart from its crossings.
const CELL_SECONDS: f64 = 0.35e-9;
/// The additional time for a cell for each edge of the cut, since each adds a crossing.
const CUT_EDGE_SECONDS: f64 = 0.25e-9;
/// With a symmetry, the sources of a block are spread over twice as many layers.
const SYMMETRY_SLOWDOWN: f64 = 1.4;
const MAX_CELL_SECONDS: f64 = 1.9e-9;

/// The number of classes in a layer that still fits the caches nearest to a core.
const CACHED_CLASS_COUNT: f64 = 4000.0;
/// The relative increase of a cell's time with each doubling of a layer past that size.
const SLOWDOWN_PER_DOUBLING: f64 = 0.085;

/// Returns the time to compute one cell below a root whose cut has `cut_edge_count` edges.
pub fn compute_cell_seconds(cut_edge_count: u32, has_symmetry: bool) -> f64 {
    let seconds = CELL_SECONDS + CUT_EDGE_SECONDS * f64::from(cut_edge_count);
    let slowdown = if has_symmetry { SYMMETRY_SLOWDOWN } else { 1.0 };
    MAX_CELL_SECONDS.min(seconds * slowdown)
}

/// Returns the factor by which a cell of a table is slower than [`compute_cell_seconds`], in a
/// block whose layers have `class_counts`. Sorting by similarity scatters the sources of moves.
pub fn compute_cache_slowdown(class_counts: [f64; 2]) -> f64 {
    let doublings = class_counts.map(|count| (count / CACHED_CLASS_COUNT).log2().max(0.0));
    1.0 + SLOWDOWN_PER_DOUBLING * (doublings[0] + doublings[1])
}
