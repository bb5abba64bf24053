//! The limits on a solve on demand, and the estimated cost that is compared with them.

use std::sync::LazyLock;

use boxbase_solver::cost::PROCESS_OVERHEAD_BYTES;
use serde::Serialize;

/// The bytes of memory that were available to this process when it first needed to know. Later
/// readings would count this process's own solves as used.
pub(crate) static MACHINE_MEMORY: LazyLock<u64> = LazyLock::new(boxbase_solver::available_memory);

/// The limits on one solve on demand.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Budget {
    /// Estimated seconds on this machine, which is never taken to have fewer than two cores.
    pub seconds: f64,
    /// Bytes of memory for all running solves and all cached ones together.
    pub memory: u64,
}

/// Three seconds, and 4 GiB or half of the machine's available memory, whichever is less.
impl Default for Budget {
    fn default() -> Self {
        Self::of_seconds(Self::DEFAULT_SECONDS)
    }
}

impl Budget {
    /// The `seconds` of the default budget.
    pub const DEFAULT_SECONDS: f64 = 3.0;
    /// The `memory` of the default budget on a machine with at least 8 GiB available.
    pub const MAX_DEFAULT_MEMORY: u64 = 4 << 30;

    /// A budget of `seconds` and half of the machine's available memory. Up to
    /// [`Self::DEFAULT_SECONDS`], the memory is at most [`Self::MAX_DEFAULT_MEMORY`].
    pub fn of_seconds(seconds: f64) -> Self {
        let mut memory = *MACHINE_MEMORY / 2;
        if seconds <= Self::DEFAULT_SECONDS {
            memory = memory.min(Self::MAX_DEFAULT_MEMORY);
        }
        Self { seconds, memory }
    }

    /// Whether `cost` is within this budget.
    pub fn allows(&self, cost: Cost) -> bool {
        cost.seconds <= self.seconds && cost.memory <= self.memory
    }
}

/// The estimated cost of a solve on demand.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Cost {
    /// Seconds on this machine.
    pub seconds: f64,
    /// Bytes of memory.
    pub memory: u64,
}

impl Cost {
    /// The cost of work that takes `seconds` and allocates `bytes`, including the process overhead.
    pub fn with_overhead(seconds: f64, bytes: u64) -> Self {
        Self {
            seconds,
            memory: bytes.saturating_add(Self::overhead(bytes)),
        }
    }

    /// The bytes to set aside for the program and its buffers when work allocates `bytes`.
    pub fn overhead(bytes: u64) -> u64 {
        (bytes / 4).min(PROCESS_OVERHEAD_BYTES)
    }
}
