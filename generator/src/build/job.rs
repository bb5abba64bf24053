//! Runs a build: checks its resources, plans it, sweeps the missing grades and installs the table.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use boxbase_formats::table::Table;
use boxbase_game::Position;
use boxbase_solver::cost::{Estimate, GpuSweepCost};
use boxbase_solver::plan::{Plan, Slots};
use boxbase_solver::{
    Device, Error as SolverError, GpuError, Monitor, Progress, SimdLevel, available_memory, spans,
};

use super::cost::{BuildCost, CostModel, choose_default_keep_every};
use super::options::BuildOptions;
use super::source_table::SourceTable;
use super::target::{Built, Target};
use super::{opening, run};
use crate::error::{Error, ResourceRequirement};
use crate::file_system;
use crate::timing;
use crate::warning::{Warning, WarningHandler};
use crate::work::plan_file::SpillingStore;
use crate::work::{DirectoryLock, Journal, WorkDirectory};

/// A build starts at most one thread per this many bytes of its cap, since idle threads take memory.
const MEMORY_PER_THREAD: u64 = 8 << 20;
/// A build may use this many bytes of disk for a second checkpoint even if its estimate is lower,
/// provided that twice as many are free.
const MIN_DISK_BUDGET: u64 = 1_000_000_000;

/// A build of the table of a position: of everything that can arise from it, or of its first moves.
///
/// ```
/// use std::ops::ControlFlow;
///
/// use boxbase_generator::{Build, BuildOptions};
///
/// let directory = tempfile::tempdir()?;
/// let build = Build::new(&"2x3".parse()?, directory.path(), BuildOptions::default())?;
/// let built = build.run(|_progress| ControlFlow::Continue(()))?;
/// assert_eq!(built.path, directory.path().join("2x3.bbt"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct Build {
    target: Target,
    thread_count: usize,
    /// The memory cap, in bytes.
    memory_cap: u64,
    simd_level: SimdLevel,
    device: Device,
    /// The cost of the sweep if it runs on the GPU.
    gpu: Option<GpuSweepCost>,
    estimate: Estimate,
    warnings: WarningHandler,
}

/// The state of a build before its sweep.
pub(crate) enum BuildState {
    /// The table existed, or was copied from a source table.
    Finished(Built),
    Unfinished(Box<Journal>),
}

impl Build {
    /// Validates the options and estimates the build. This writes nothing to `directory`.
    ///
    /// # Errors
    /// Fails if an option is out of range, or the position is too large to index.
    pub fn new(root: &Position, directory: &Path, options: BuildOptions) -> Result<Self, Error> {
        let estimate = Estimate::new(root)?;
        let root = root.peel().quiet;
        let grades = options.select_grades(root.grade(), choose_default_keep_every(&estimate))?;
        let memory_cap = options.memory.unwrap_or_else(|| available_memory() / 2);
        let max_thread_count = options.validate_thread_count()? as u64;
        let mut build = Self {
            target: Target {
                root,
                grades,
                directory: directory.into(),
            },
            thread_count: (memory_cap / MEMORY_PER_THREAD).clamp(1, max_thread_count) as usize,
            memory_cap,
            simd_level: options.vectors,
            device: options.device,
            gpu: None,
            estimate,
            warnings: WarningHandler::default(),
        };
        build.gpu = build.create_cost_model(None).select_gpu(options.device);
        if build.gpu.is_none() && options.device == Device::Auto {
            build.device = Device::Cpu;
        }
        Ok(build)
    }

    /// Sets the callback for problems that the build recovers from. Any thread may call it.
    #[must_use]
    pub fn with_warning_handler(
        mut self,
        callback: impl Fn(Warning) + Send + Sync + 'static,
    ) -> Self {
        self.warnings = WarningHandler::new(callback);
        self
    }

    /// The options, with each default filled in.
    pub fn options(&self) -> BuildOptions {
        BuildOptions {
            threads: Some(self.thread_count),
            memory: Some(self.memory_cap),
            keep_every: Some(self.target.grades.keep_every()),
            depth: self.target.grades.depth(),
            vectors: self.simd_level,
            device: self.device,
        }
    }

    /// The estimated cost of the build, given the tables that are already in its directory.
    pub fn cost(&self) -> BuildCost {
        let sources = SourceTable::list_for(&self.target);
        self.create_cost_model(sources.first()).compute_cost()
    }

    /// The path of the table. Its name is the board's size, then a hash of the root unless that is
    /// the empty board, then the depth of an opening table, as in `4x5-depth8.bbt`.
    pub fn path(&self) -> PathBuf {
        self.target.path()
    }

    /// Builds the table, resuming from the work files of any earlier run. `report` receives the
    /// progress, and can cancel the build.
    ///
    /// An opening table copies its grades from a deeper or whole table of the same root, if the
    /// directory has one.
    ///
    /// # Errors
    /// Fails if the build exceeds the available memory or disk, another build of the same table is
    /// running, it would overwrite a file that it does not own, or a file cannot be written.
    pub fn run(
        &self,
        report: impl FnMut(Progress) -> ControlFlow<()> + Send,
    ) -> Result<Built, Error> {
        let pool = self.options().create_thread_pool()?;
        let (result, times) =
            pool.install(|| timing::measure(|| self.run_on_current_pool(&Monitor::new(report))));
        result.map(|built| Built { times, ..built })
    }

    fn run_on_current_pool(&self, monitor: &Monitor<'_>) -> Result<Built, Error> {
        let model = self.create_usable_cost_model();
        match self.prepare(|cost| cost.peak_disk, monitor)? {
            BuildState::Finished(built) => Ok(built),
            BuildState::Unfinished(mut journal) => {
                let warnings = &self.warnings;
                let device = match run::sweep_pending_grades(
                    &mut journal,
                    self.device,
                    &model,
                    warnings,
                    monitor,
                ) {
                    Err(error @ Error::Solver(SolverError::Gpu(GpuError::WrongResult(_)))) => {
                        // Only a sample of cells is checked, so the saved strips may be wrong too.
                        drop(journal);
                        self.target.remove_stale_work_directory();
                        return Err(error);
                    }
                    result => result?,
                };
                Ok(Built {
                    device,
                    ..self.finish(*journal, monitor)?
                })
            }
        }
    }

    pub(crate) fn work_directory(&self) -> WorkDirectory {
        self.target.work_directory()
    }

    /// The memory cap in bytes, lowered to the machine's available memory.
    pub(crate) fn usable_memory(&self) -> u64 {
        self.memory_cap.min(available_memory())
    }

    /// The maximum bytes of the plan's moves to hold in memory.
    pub(crate) fn move_bytes_limit(&self) -> u64 {
        self.create_usable_cost_model()
            .compute_planning_budget()
            .max_resident_move_bytes
    }

    fn create_cost_model(&self, source: Option<&SourceTable>) -> CostModel<'_> {
        let first_grade = match source {
            Some(source) if source.has_all_grades => None,
            Some(source) => Some(source.grade),
            None => Some(0),
        };
        CostModel {
            estimate: &self.estimate,
            root: self.target.root,
            grades: self.target.grades,
            first_grade,
            memory_cap: self.memory_cap,
            thread_count: self.thread_count,
            simd_level: self.simd_level,
            gpu: self.gpu,
        }
    }

    /// Creates the cost model of a build from grade 0, under [`Self::usable_memory`].
    fn create_usable_cost_model(&self) -> CostModel<'_> {
        CostModel {
            memory_cap: self.usable_memory(),
            ..self.create_cost_model(None)
        }
    }

    /// Does everything before the sweep, reusing the table itself, source tables and work files.
    /// `get_peak_disk` selects the disk requirement of a local or a cluster build.
    pub(crate) fn prepare(
        &self,
        get_peak_disk: fn(&BuildCost) -> u64,
        monitor: &Monitor<'_>,
    ) -> Result<BuildState, Error> {
        if let Some(built) = self.target.find_existing_table()? {
            self.target.remove_stale_work_directory();
            return Ok(BuildState::Finished(built));
        }
        let sources = SourceTable::list_for(&self.target);
        for source in sources.iter().filter(|source| source.has_all_grades) {
            self.check_resources(
                &self.create_cost_model(Some(source)).compute_cost(),
                get_peak_disk,
            )?;
            let lock = self.target.lock()?;
            let result = self.encode_opening_table(&source.table, &lock, monitor);
            if let Some(path) = self.skip_unusable_source(result)? {
                return self.target.install(&path, lock).map(BuildState::Finished);
            }
        }

        let source = sources.iter().find(|source| !source.has_all_grades);
        let cost = self.create_cost_model(source).compute_cost();
        let free_bytes = self.check_resources(&cost, get_peak_disk)?;
        let disk_budget = cost.peak_disk.max(MIN_DISK_BUDGET.min(free_bytes / 2));
        let lock = self.target.lock()?;
        let (plan, slots) = self.create_plan(lock.directory.path())?;
        let mut journal = Journal::open(lock, plan, slots, disk_budget, self.warnings.clone())?;
        if let Some(source) = source {
            self.skip_unusable_source(source.import_grade(&mut journal))?;
        }
        Ok(BuildState::Unfinished(Box::new(journal)))
    }

    /// Turns an error that a source table caused into a warning and `None`.
    fn skip_unusable_source<T>(&self, result: Result<T, Error>) -> Result<Option<T>, Error> {
        match result {
            Err(error @ (Error::Table(_) | Error::LayoutMismatch(_))) => {
                let cause = error.to_string();
                self.warnings.emit(Warning::UnusableSourceTable { cause });
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    /// Plans the table. Whatever exceeds the memory cap goes to anonymous files in `directory`.
    fn create_plan(&self, directory: &Path) -> Result<(Plan, Slots), Error> {
        let planning = self.create_usable_cost_model().compute_planning_budget();
        let store = SpillingStore::new(
            directory,
            planning.max_resident_move_bytes,
            planning.uses_class_files,
        )?;
        let create = || Plan::for_table(self.target.root, self.target.stored_grades(), &store);
        if planning.thread_count == self.thread_count {
            return Ok(create()?);
        }
        let options = BuildOptions {
            threads: Some(planning.thread_count),
            ..self.options()
        };
        let pool = options.create_thread_pool()?;
        Ok(spans::run_parallel(|parent| {
            pool.install(|| spans::run_task(parent, create))
        })?)
    }

    /// Fails unless the memory and the disk suffice for `cost`. Returns the free bytes on the disk.
    fn check_resources(
        &self,
        cost: &BuildCost,
        get_peak_disk: fn(&BuildCost) -> u64,
    ) -> Result<u64, Error> {
        let memory = ResourceRequirement {
            needed: cost.least_memory,
            available: self.usable_memory(),
        };
        let disk = ResourceRequirement {
            needed: get_peak_disk(cost).saturating_sub(self.work_directory().measure_size()),
            available: file_system::get_available_space(&self.target.directory)?,
        };
        if memory.is_met() && disk.is_met() {
            return Ok(disk.available);
        }
        Err(Error::InsufficientResources { memory, disk })
    }

    /// Turns a journal that has every stored grade into the final table.
    pub(crate) fn finish(&self, journal: Journal, monitor: &Monitor<'_>) -> Result<Built, Error> {
        let lock = spans::run_write(|| journal.finish())?;
        let mut path = lock.directory.partial_table_path();
        if self.target.grades.depth().is_some() {
            // Windows and NFS keep an open file after its deletion, so this is closed first.
            let partial_table = Table::open(&path)?;
            path = self.encode_opening_table(&partial_table, &lock, monitor)?;
        }
        spans::run_write(|| self.target.install(&path, lock))
    }

    /// Encodes the opening table from `source` into the work directory, and returns its path.
    fn encode_opening_table(
        &self,
        source: &Table,
        lock: &DirectoryLock,
        monitor: &Monitor<'_>,
    ) -> Result<PathBuf, Error> {
        let path = lock.directory.opening_table_path();
        let depth = self.target.grades.depth().unwrap_or_default();
        let sweep = monitor.progress();
        opening::write_opening_table(source, depth, &path, |pages| {
            if sweep.done == 0 {
                return Ok(monitor.set_progress(pages)?);
            }
            // After a sweep, the pages are scaled to the progress that it left.
            let encoded = u128::from(sweep.total - sweep.done) * u128::from(pages.done)
                / u128::from(pages.total.max(1));
            let done = sweep.done + encoded as u64;
            Ok(monitor.set_progress(Progress { done, ..sweep })?)
        })?;
        Ok(path)
    }
}
