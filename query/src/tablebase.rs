//! The entry point of the library: opens tables, holds the settings, and chooses a source.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use boxbase_game::Position;
use boxbase_solver::Device;

use crate::budget::Budget;
use crate::counters::{Counters, Telemetry};
use crate::error::{Error, Unreadable};
use crate::out_of_reach::Limit;
use crate::question::Question;
use crate::solve::Solver;
use crate::source::{Source, SourceKind};
use crate::supervisor::Supervisor;
use crate::tables::{Location, OpenOptions, TableList, TableSet, get_data_directory};

/// Answers positions from tables, and solves on demand what they do not cover. The default has only
/// the built-in tables.
///
/// Threads may share a tablebase. A clone is cheap, and shares the open tables and the cached solves,
/// so each question can have a budget and a supervisor of its own.
///
/// ```
/// use boxbase_query::{Error, Line, Tablebase, Value};
///
/// let tablebase = Tablebase::open("tables".as_ref())?;
/// let answer = tablebase.answer(&"1x2".parse()?)?;
/// assert_eq!((answer.value, answer.best), (Value(0), vec![Line(5)]));
///
/// let too_large = tablebase.value(&"6x6".parse()?);
/// assert!(matches!(too_large, Err(Error::OutOfReach { .. })));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Tablebase {
    pub(crate) tables: Arc<TableSet>,
    pub(crate) solver: Solver,
}

impl Default for Tablebase {
    fn default() -> Self {
        Self::new(TableSet::new(Arc::default()))
    }
}

impl Tablebase {
    fn new(tables: TableSet) -> Self {
        Self {
            solver: Solver::new(tables.telemetry.clone()),
            tables: tables.into(),
        }
    }

    fn telemetry(&self) -> &Telemetry {
        &self.tables.telemetry
    }

    /// The value of `BOXBASE_TABLES`, or else `boxbase` in the platform's data directory.
    pub fn default_folder() -> PathBuf {
        match std::env::var_os("BOXBASE_TABLES") {
            Some(directory) if !directory.is_empty() => directory.into(),
            _ => get_data_directory().join("boxbase"),
        }
    }

    /// Uses the tables in `directory`, which need not exist.
    ///
    /// A table that is added, replaced or deleted is noticed within a second, and always before a
    /// solve. No change to a file can cause worse than an error.
    ///
    /// # Errors
    /// If the directory exists but cannot be listed.
    pub fn open(directory: &Path) -> Result<Self, Error> {
        Self::open_with(&[directory.into()], &OpenOptions::default())
    }

    /// Like [`Self::open`], with [`OpenOptions::mmap`].
    ///
    /// # Errors
    /// If the directory exists but cannot be listed.
    pub fn open_mapped(directory: &Path) -> Result<Self, Error> {
        Self::open_with(&[directory.into()], &OpenOptions::default().with_mmap(true))
    }

    /// Uses the tables of several locations. Directories are searched in the given order, then URLs in
    /// the given order, then the built-in tables. No request is sent until a question needs one.
    ///
    /// # Errors
    /// If a directory exists but cannot be listed.
    pub fn open_with(locations: &[Location], options: &OpenOptions) -> Result<Self, Error> {
        Ok(Self::new(TableSet::open(locations, options)?))
    }

    /// The same tablebase with another budget for solves on demand.
    #[must_use]
    pub fn with_budget(self, budget: Budget) -> Self {
        self.with_budget_seconds(budget.seconds)
            .with_budget_memory(budget.memory)
    }

    /// The same tablebase with another [`Budget::seconds`]. Unless a memory limit has been set, the
    /// limit is that of [`Budget::of_seconds`].
    #[must_use]
    pub fn with_budget_seconds(mut self, seconds: f64) -> Self {
        self.solver.max_seconds = seconds;
        self
    }

    /// The same tablebase with another [`Budget::memory`]. A solve within it is refused only if it
    /// needs more than all the memory that the machine has available.
    #[must_use]
    pub fn with_budget_memory(mut self, bytes: u64) -> Self {
        self.solver.max_memory = Some(bytes);
        self
    }

    /// The same tablebase, whose solves run on `device`. A GPU needs the feature `gpu`.
    #[must_use]
    pub fn with_device(mut self, device: Device) -> Self {
        self.solver.device = device;
        self
    }

    /// The same tablebase, whose solves and batches `supervisor` observes and may cancel.
    #[must_use]
    pub fn with_supervisor(mut self, supervisor: impl Supervisor + 'static) -> Self {
        self.solver.supervisor = Some(Arc::new(supervisor));
        self
    }

    /// The same tablebase, whose solves and batches end with [`Error::Stopped`] at `deadline`.
    #[must_use]
    pub fn with_deadline(mut self, deadline: Instant) -> Self {
        self.solver.deadline = Some(deadline);
        self
    }

    /// The budget, with its memory limited to what the machine has available.
    pub fn budget(&self) -> Budget {
        self.solver.get_usable_budget(u64::MAX)
    }

    /// Sets the function that is called when a table or a location starts to fail, for this tablebase
    /// and all its clones. Questions go on to the next source, so this is how a program learns of a
    /// damaged table. The call comes from the thread that met the failure, and must not ask the
    /// tablebase a question.
    pub fn set_error_handler(&self, handler: impl Fn(&Unreadable) + Send + Sync + 'static) {
        *self.telemetry().error_handler.write() = Some(Arc::new(handler));
    }

    /// The tables and locations that are known to have failed. This does no I/O.
    pub fn failures(&self) -> Vec<Unreadable> {
        self.tables.failures()
    }

    /// A snapshot of the counters of answers, errors, caches and memory.
    pub fn counters(&self) -> Counters {
        let cache = self.solver.cache();
        Counters {
            solve_cache_bytes: cache.cached_bytes(),
            reserved_bytes: cache.reserved_bytes(),
            #[cfg(feature = "remote")]
            remote_cache_bytes: self
                .tables
                .range_cache
                .as_ref()
                .map_or(0, |cache| cache.weight()),
            ..self.telemetry().to_counters()
        }
    }

    /// The locations that the tablebase was opened with.
    pub fn locations(&self) -> &[Location] {
        &self.tables.locations
    }

    /// Whether a location is a URL, so that a question may wait for the network.
    pub fn has_remote_locations(&self) -> bool {
        self.tables.has_remote_locations()
    }

    /// Lists each directory again, and fetches each manifest whose cached copy has expired.
    ///
    /// # Errors
    /// If a location cannot be listed. The others are refreshed regardless.
    pub fn refresh(&self) -> Result<(), Error> {
        Ok(self.tables.refresh()?)
    }

    /// Opens and describes the tables of every location. A table that has failed a read since it was
    /// opened is listed with that error.
    pub fn tables(&self) -> TableList {
        let mut tables = self.tables.describe(SourceKind::Directory);
        tables.extend(self.tables.describe(SourceKind::Remote));
        tables
    }

    /// Describes the opening tables that are part of the program.
    pub fn built_in_tables(&self) -> TableList {
        self.tables.describe(SourceKind::BuiltIn)
    }

    /// Whether a whole table that has not failed covers `position`.
    pub fn has_whole_table(&self, position: &Position) -> bool {
        self.tables.has_healthy_whole_table(position)
    }

    /// The table or cached solve that has the values of `position` and of its moves. This never
    /// solves, and skips a table that has failed.
    pub fn find(&self, position: &Position) -> Option<Source> {
        self.find_healthy(&SourceKind::ALL, position)
    }

    /// Like [`Self::find`] without the remote tables, so it never waits for the network.
    pub fn find_local(&self, position: &Position) -> Option<Source> {
        use SourceKind::{BuiltIn, Directory, Solve};
        self.find_healthy(&[Directory, BuiltIn, Solve], position)
    }

    fn find_healthy(&self, kinds: &[SourceKind], position: &Position) -> Option<Source> {
        let question = Question::all_moves(position);
        self.find_source(kinds, position, |source| {
            !source.has_failed() && source.can_answer(&question)
        })
    }

    /// The first source that `accept` accepts, among those of `kinds` that may cover `position`.
    pub(crate) fn find_source(
        &self,
        kinds: &[SourceKind],
        position: &Position,
        accept: impl Fn(&Source) -> bool,
    ) -> Option<Source> {
        kinds.iter().find_map(|&kind| {
            if kind == SourceKind::Solve {
                let solve = self.solver.cache().find(&accept);
                return solve.inspect(|_| self.telemetry().solve_cache_hits.add(1));
            }
            if kind == SourceKind::Remote && self.has_remote_locations() {
                self.solver.notify_idle();
            }
            self.tables.find(kind, position, &accept)
        })
    }

    /// Turns the solver's `error` into the error for a question about `position`. If the position is
    /// out of reach because its table has failed, the result is that failure.
    pub(crate) fn explain_refusal(&self, error: Error, position: &Position) -> Error {
        let Error::OutOfReach(mut cause) = error else {
            return error;
        };
        if cause.limit != Limit::Size
            && let Some(failure) = self.tables.find_failure_for(position)
        {
            return failure.into();
        }
        cause.position = *position;
        cause.unreadable = self.failures();
        Error::OutOfReach(cause)
    }
}
