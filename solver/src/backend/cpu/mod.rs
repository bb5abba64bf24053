//! The back end that runs on the threads of a rayon pool, in memory or under a cap with a disk.
//!
//! | Module | Job |
//! |---|---|
//! | `schedule` | Splits a request into jobs, and runs each as soon as its sources are ready |
//! | `memory` | Divides the memory cap, caches blocks, and spills what does not fit |
//! | `kernel` | Computes the cells of a strip from the cells of its sources |

mod context;
mod kernel;
mod memory;
mod schedule;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use parking_lot::Mutex;

use self::context::Context;
use self::kernel::Kernel;
use self::memory::block_cache::BlockCache;
pub use self::memory::budget::{MemoryBudget, SweepSize};
use self::memory::scratch::ScratchBuffers;
use super::packed::pool::MemoryPool;
use super::{Backend, BackendOptions, StripSink, SweepOutput, SweepRequest};
use crate::error::Error;
use crate::progress::Monitor;

/// The I/O buffer pool grows by one thread's allowance divided by this.
const IO_CHUNK_DIVISOR: usize = 4;

/// The CPU back end. Its cache and scratch buffers persist between runs.
pub(super) struct CpuBackend {
    resources: SharedResources,
    /// One entry for each thread that may work, filled on first use.
    scratch_buffers: Vec<Option<ScratchBuffers>>,
}

/// The state that all threads of the back end share.
struct SharedResources {
    options: BackendOptions,
    budget: MemoryBudget,
    cache: Mutex<BlockCache>,
    cell_pool: Arc<MemoryPool>,
    io_pool: Arc<MemoryPool>,
}

impl CpuBackend {
    pub fn new(options: BackendOptions) -> Result<Self, Error> {
        let size = SweepSize::measure(&options.plan, options.scoring, options.has_storage);
        let budget = MemoryBudget::new(size, options.memory_cap, rayon::current_num_threads())?;
        let cell_pool = MemoryPool::new(budget.chunk_bytes, budget.cell_bytes);
        let io_chunk_bytes = budget.io_buffer_bytes as usize / IO_CHUNK_DIVISOR;
        let cache = BlockCache::new(options.plan.clone(), &budget, cell_pool.clone());
        Ok(Self {
            scratch_buffers: Vec::from_fn(budget.thread_count, |_| None),
            resources: SharedResources {
                options,
                budget,
                cache: Mutex::new(cache),
                cell_pool,
                io_pool: MemoryPool::new(io_chunk_bytes, u64::MAX),
            },
        })
    }
}

impl SharedResources {
    fn create_context<'a>(&'a self, request: &'a SweepRequest<'a>) -> Context<'a> {
        let plan = &*self.options.plan;
        Context {
            plan,
            request,
            kernel: Kernel {
                simd_level: self.options.simd_level,
                scoring: self.options.scoring,
                penalty_size: plan.index.root.penalty().size(),
            },
            budget: &self.budget,
            cache: &self.cache,
            cell_pool: &self.cell_pool,
            io_pool: &self.io_pool,
        }
    }
}

impl Backend for CpuBackend {
    fn name(&self) -> &str {
        "cpu"
    }

    fn fits_in_memory(&self, grade: usize) -> bool {
        self.resources.budget.fits_in_memory(grade)
    }

    fn run(
        &mut self,
        request: SweepRequest<'_>,
        monitor: &Monitor<'_>,
        sink: &mut StripSink<'_>,
    ) -> Result<SweepOutput, Error> {
        let context = self.resources.create_context(&request);
        let cells = schedule::run_workers(context, &mut self.scratch_buffers, monitor, sink)?;
        let retained = self.resources.cache.lock().take_retained_blocks();
        Ok(SweepOutput { retained, cells })
    }
}
