//! The options of a build, and their validation.

use std::{io, thread};

use boxbase_formats::index::Index;
use boxbase_solver::{Device, SimdLevel};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, OptionError};

const MAX_THREADS: usize = 1024;

/// The options of a build. Only `keep_every` and `depth` affect the table's bytes.
#[derive(Debug, Clone, Copy, Default)]
pub struct BuildOptions {
    /// The number of threads, by default one per core. A build starts at most one thread per 8 MiB
    /// of `memory`.
    pub threads: Option<usize>,
    /// The memory cap of the process, in bytes. The default is half of the available memory, which
    /// leaves the rest for the page cache.
    pub memory: Option<u64>,
    /// The step between stored grades, from 1 to 4. The default depends only on the table's size.
    pub keep_every: Option<usize>,
    /// Makes an opening table, which stores only the root's grade and this many grades below it.
    /// A depth that reaches the end of the game gives the whole table.
    pub depth: Option<usize>,
    /// The instruction set.
    pub vectors: SimdLevel,
    /// Where the sweep runs. The workers of a cluster always use the CPU.
    pub device: Device,
}

impl BuildOptions {
    pub(super) fn validate_thread_count(&self) -> Result<usize, OptionError> {
        let thread_count = self.threads.unwrap_or_else(|| {
            let core_count = thread::available_parallelism().map_or(1, usize::from);
            core_count.min(MAX_THREADS)
        });
        check_range("threads", thread_count, MAX_THREADS)
    }

    pub(crate) fn create_thread_pool(&self) -> Result<ThreadPool, Error> {
        ThreadPoolBuilder::new()
            .num_threads(self.validate_thread_count()?)
            .build()
            .map_err(|error| Error::System(io::Error::other(error)))
    }

    /// Selects the grades to store for a root of grade `root_grade`.
    pub(super) fn select_grades(
        &self,
        root_grade: usize,
        default_keep_every: usize,
    ) -> Result<Grades, OptionError> {
        match self.depth {
            Some(_) if self.keep_every.is_some_and(|step| step != 1) => {
                Err(OptionError::ThinOpening)
            }
            Some(depth) if depth < root_grade => Ok(Grades::Top { depth }),
            _ => {
                let step = self.keep_every.unwrap_or(default_keep_every);
                let step = check_range("keep-every", step, Index::MAX_KEEP_EVERY)?;
                Ok(Grades::Every { step })
            }
        }
    }
}

/// Returns `value` if it is in `1..=maximum`.
fn check_range(name: &'static str, value: usize, maximum: usize) -> Result<usize, OptionError> {
    if (1..=maximum).contains(&value) {
        return Ok(value);
    }
    Err(OptionError::OutOfRange {
        name,
        value,
        maximum,
    })
}

/// Which grades a table stores. The root's is always among them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Grades {
    Every { step: usize },
    Top { depth: usize },
}

impl Grades {
    /// Lists whether each grade up to `top` is stored.
    pub fn list_stored(self, top: usize) -> Vec<bool> {
        let is_stored = |grade| match self {
            Self::Every { step } => grade % step == 0 || grade == top,
            Self::Top { depth } => grade + depth >= top,
        };
        (0..=top).map(is_stored).collect()
    }

    pub fn keep_every(self) -> usize {
        if let Self::Every { step } = self {
            step
        } else {
            1
        }
    }

    pub fn depth(self) -> Option<usize> {
        if let Self::Top { depth } = self {
            Some(depth)
        } else {
            None
        }
    }
}
