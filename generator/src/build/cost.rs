//! Adds up the time, memory and disk of a whole build from the solver's model of its sweep.

use boxbase_formats::index::{Index, StateCounts, compute_stake};
use boxbase_game::Position;
use boxbase_solver::backend::Scoring;
use boxbase_solver::cost::rates::{
    DISK_READ_BYTES_PER_SECOND, DISK_WRITE_BYTES_PER_SECOND, ENCODE_OPENING_CELL_SECONDS,
    GRADE_LATENCY_SECONDS, LIST_STATE_SECONDS,
};
use boxbase_solver::cost::{
    BASE_MEMORY_BYTES, BuildSweepModel, CheckpointPolicy, Estimate, GpuSweepCost, GradeCost,
    PlanningBudget,
};
use boxbase_solver::plan::Cut;
use boxbase_solver::{Device, SimdLevel};
use serde::Serialize;

use super::options::Grades;

/// The approximate size of a table's header, in bytes.
const HEADER_BYTES: f64 = 1e3;
/// The size of a state's entry in a whole table's class map, in bytes.
const CLASS_MAP_BYTES_PER_STATE: f64 = 4.25;

/// The size of a state's entry in an opening table's class map, in bytes.
const OPENING_BYTES_PER_STATE: f64 = 2.0;
/// The memory for each state that an opening table lists, in bytes.
const OPENING_MEMORY_PER_STATE: f64 = 48.0;
/// The size of moves in a file, as a fraction of their size in memory.
const MOVE_FILE_FRACTION: f64 = 0.55;
/// How many times a sweep loads each move that is not resident.
const MOVE_LOAD_COUNT: f64 = 15.0;

/// By default a table stores so few grades that its nominal size is at most this many bytes.
/// Changing this or the next two constants changes the bytes of default tables.
const MAX_DEFAULT_TABLE_BYTES: f64 = 32e9;
const NOMINAL_BYTES_PER_CELL: f64 = 0.21;
const MAX_DEFAULT_KEEP_EVERY: usize = 3;

/// The estimated cost of a build. Sizes are in bytes.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct BuildCost {
    /// The cells of all grades, whether or not they are stored.
    pub cells: f64,
    /// The quiet states of each half, counted exactly.
    pub half_states: [f64; 2],
    /// The step from one stored grade to the next.
    pub keep_every: usize,
    /// How many grades below the root's are stored, if this is an opening table.
    pub depth: Option<usize>,
    /// The number of threads that `seconds` assumes.
    pub threads: usize,
    /// The peak memory of the build.
    pub memory: u64,
    /// The lowest cap with which the build can run.
    pub least_memory: u64,
    /// The lowest cap for a worker of a cluster, which reads the plan instead of making it.
    pub least_worker_memory: u64,
    /// The peak size of the table and the work files together.
    pub peak_disk: u64,
    /// The peak size on a cluster, where each grade is first written to work files.
    pub peak_cluster_disk: u64,
    /// The size of the finished table.
    pub table_size: u64,
    /// The bytes that are written to the table and the work files.
    pub written: u64,
    /// The bytes that are read back from the table and the work files.
    pub read: u64,
    /// The elapsed time. More threads shorten neither the critical path nor the wait for the disk.
    pub seconds: f64,
    /// The time of all threads together.
    pub core_seconds: f64,
}

/// Returns the default for [`crate::BuildOptions::keep_every`], which depends only on the root.
pub fn choose_default_keep_every(estimate: &Estimate) -> usize {
    let nominal_bytes = estimate.cells() * NOMINAL_BYTES_PER_CELL;
    (1..Index::MAX_KEEP_EVERY)
        .find(|&step| nominal_bytes / step as f64 <= MAX_DEFAULT_TABLE_BYTES)
        .unwrap_or(MAX_DEFAULT_KEEP_EVERY)
}

/// The inputs of the estimate of a build.
pub struct CostModel<'a> {
    pub estimate: &'a Estimate,
    pub root: Position,
    pub grades: Grades,
    /// The grade at which the sweep starts, or `None` if another table has all the grades.
    pub first_grade: Option<usize>,
    /// The memory cap of each process, in bytes.
    pub memory_cap: u64,
    pub thread_count: usize,
    pub simd_level: SimdLevel,
    /// The cost of the sweep if it runs on the GPU.
    pub gpu: Option<GpuSweepCost>,
}

/// The cost of the sweep, or of encoding an opening table. Sizes are in bytes.
#[derive(Default)]
struct PhaseCost {
    memory: f64,
    min_cap: f64,
    peak_disk: f64,
    peak_cluster_disk: f64,
    /// The size of the file that the phase leaves.
    output_size: f64,
    written: f64,
    read: f64,
    core_seconds: f64,
    /// The part of `core_seconds` that is on the critical path.
    sequential_seconds: f64,
}

/// The relative time of one tile in each step, so that a build's progress follows its time.
pub struct ProgressWeights {
    /// The weight of sweeping a tile of each grade.
    pub by_grade: Vec<u64>,
    /// The weight of encoding a tile for an opening table.
    pub opening_encoding: u64,
}

impl CostModel<'_> {
    pub fn compute_cost(&self) -> BuildCost {
        let model = self.create_sweep_model();
        let sweep = self
            .first_grade
            .map(|grade| self.predict_sweep(&model, grade))
            .unwrap_or_default();
        let opening = self
            .grades
            .depth()
            .map(|depth| self.predict_opening(&model, self.root.grade() - depth));
        let table_size = opening.as_ref().unwrap_or(&sweep).output_size;
        let opening = opening.unwrap_or_default();
        let final_disk = sweep.output_size + opening.output_size;
        BuildCost {
            cells: model.count_cells_from(0).round(),
            half_states: self.estimate.states,
            keep_every: self.grades.keep_every(),
            depth: self.grades.depth(),
            threads: self.thread_count,
            memory: sweep.memory.max(opening.memory) as u64,
            least_memory: sweep.min_cap.max(opening.min_cap).ceil() as u64,
            least_worker_memory: model.min_cap().ceil() as u64,
            peak_disk: sweep.peak_disk.max(final_disk) as u64,
            peak_cluster_disk: sweep.peak_cluster_disk.max(final_disk) as u64,
            table_size: table_size as u64,
            written: (sweep.written + opening.written) as u64,
            read: (sweep.read + opening.read) as u64,
            seconds: self.compute_elapsed_seconds(&sweep, model.predict_budget().thread_count)
                + self.compute_elapsed_seconds(&opening, self.thread_count),
            core_seconds: (sweep.core_seconds + opening.core_seconds)
                * self.simd_level.relative_time(),
        }
    }

    /// Returns the cost of the sweep on the GPU, if `device` selects it over the CPU.
    pub fn select_gpu(&self, device: Device) -> Option<GpuSweepCost> {
        let max_seconds = match device {
            Device::Cpu => return None,
            Device::Auto => self.compute_cost().seconds,
            Device::Gpu => f64::INFINITY,
        };
        let gpu = self
            .estimate
            .predict_gpu_sweep(device, Scoring::Points, max_seconds)?;
        let gpu_model = CostModel {
            gpu: Some(gpu),
            ..*self
        };
        let is_better =
            gpu.host_bytes <= self.memory_cap && gpu_model.compute_cost().seconds < max_seconds;
        (is_better || device == Device::Gpu).then_some(gpu)
    }

    pub fn compute_planning_budget(&self) -> PlanningBudget {
        PlanningBudget::new(&self.create_sweep_model(), self.memory_cap as f64)
    }

    pub fn create_checkpoint_policy(&self) -> CheckpointPolicy {
        match (self.grades.depth(), self.gpu) {
            (Some(_), Some(gpu)) => {
                CheckpointPolicy::for_opening_table_on_gpu(gpu.cells_per_second)
            }
            (Some(_), None) => self.create_sweep_model().opening_checkpoint_policy(),
            (None, _) => CheckpointPolicy::EVERY_GRADE,
        }
    }

    pub fn compute_progress_weights(&self) -> ProgressWeights {
        // A weight is the time of one cell in units of 100 ps.
        let to_weight = |cell_seconds: f64| (cell_seconds * 1e10).round().max(1.0) as u64;
        let grades = self
            .predict_grades(&self.create_sweep_model(), 0)
            .into_iter();
        ProgressWeights {
            by_grade: grades
                .map(|grade| to_weight(grade.core_seconds() / grade.cell_count))
                .collect(),
            opening_encoding: to_weight(ENCODE_OPENING_CELL_SECONDS),
        }
    }

    fn create_sweep_model(&self) -> BuildSweepModel<'_> {
        BuildSweepModel::new(self.estimate, self.memory_cap, self.thread_count)
    }

    fn list_stored_grades(&self) -> Vec<bool> {
        self.grades.list_stored(self.root.grade())
    }

    fn predict_grades(&self, model: &BuildSweepModel<'_>, first_grade: usize) -> Vec<GradeCost> {
        let stored_grades = self.list_stored_grades();
        let policy = self.create_checkpoint_policy();
        match self.gpu {
            Some(gpu) => model.predict_gpu_grades(gpu, &stored_grades, first_grade, policy),
            None => model.predict_grades(&stored_grades, first_grade, policy),
        }
    }

    fn compute_elapsed_seconds(&self, phase: &PhaseCost, thread_count: usize) -> f64 {
        let sequential_seconds = phase.sequential_seconds.min(phase.core_seconds);
        let parallel_seconds = (phase.core_seconds - sequential_seconds) / thread_count as f64;
        let disk_seconds =
            phase.written / DISK_WRITE_BYTES_PER_SECOND + phase.read / DISK_READ_BYTES_PER_SECOND;
        let relative_time = self.simd_level.relative_time();
        sequential_seconds * relative_time + disk_seconds.max(parallel_seconds * relative_time)
    }

    /// A saved grade that the table does not store stays on disk until the next saved grade is
    /// finished. On a cluster, a grade is added to the table while the work files of it and of its
    /// two neighbours exist.
    fn predict_sweep(&self, model: &BuildSweepModel<'_>, first_grade: usize) -> PhaseCost {
        let grades = self.predict_grades(model, first_grade);
        let stored_grades = self.list_stored_grades();
        let planning = self.compute_planning_budget();
        let nonresident_move_bytes =
            (model.move_bytes() - planning.max_resident_move_bytes as f64).max(0.0);
        let move_file_size = nonresident_move_bytes * MOVE_FILE_FRACTION;
        let class_map_size = CLASS_MAP_BYTES_PER_STATE * self.estimate.state_count();
        let min_cap = model.min_cap().max(planning.min_cap);
        let sweep_bytes = self
            .gpu
            .map_or(model.memory_bytes(), |gpu| gpu.host_bytes as f64);
        let mut phase = PhaseCost {
            memory: sweep_bytes.max(planning.memory_bytes).max(min_cap),
            min_cap,
            peak_disk: planning.disk_bytes + move_file_size,
            peak_cluster_disk: planning.disk_bytes + move_file_size,
            output_size: HEADER_BYTES + class_map_size,
            written: planning.disk_bytes + move_file_size + class_map_size,
            read: planning.read_bytes + move_file_size * MOVE_LOAD_COUNT,
            core_seconds: planning.core_seconds,
            sequential_seconds: planning.sequential_seconds
                + (grades.len() - first_grade) as f64 * GRADE_LATENCY_SECONDS,
        };
        let mut checkpoint_size = 0.0;
        for (grade, cost) in grades.iter().enumerate().skip(first_grade) {
            let temporary_size = move_file_size + cost.peak_spill_bytes;
            if cost.is_saved {
                let disk =
                    phase.output_size + checkpoint_size + cost.encoded_bytes + temporary_size;
                phase.peak_disk = phase.peak_disk.max(disk);
                checkpoint_size = if stored_grades[grade] {
                    0.0
                } else {
                    cost.encoded_bytes
                };
                phase.output_size += cost.encoded_bytes - checkpoint_size;
            }
            let neighbours =
                &grades[first_grade.max(grade.saturating_sub(1))..grades.len().min(grade + 2)];
            let part_size: f64 = neighbours.iter().map(|cost| cost.encoded_bytes).sum();
            let plan_size = model.move_bytes() * MOVE_FILE_FRACTION;
            let cluster_disk = phase.output_size + part_size + plan_size + temporary_size;
            phase.peak_cluster_disk = phase.peak_cluster_disk.max(cluster_disk);
            phase.written += cost.written_bytes();
            phase.read += cost.read_bytes();
            phase.core_seconds += cost.core_seconds();
        }
        phase
    }

    fn predict_opening(&self, model: &BuildSweepModel<'_>, lowest_grade: usize) -> PhaseCost {
        let cell_count = model.count_cells_from(lowest_grade);
        let state_count = self.estimate.state_count();
        let listed_count = count_listed_states(self.root, lowest_grade).unwrap_or(state_count);
        let size = HEADER_BYTES
            + cell_count
                * predict_opening_bytes_per_cell(
                    &self.root,
                    model.count_cells_from(0),
                    lowest_grade,
                )
            + listed_count * OPENING_BYTES_PER_STATE;
        let memory = BASE_MEMORY_BYTES + listed_count * OPENING_MEMORY_PER_STATE;
        PhaseCost {
            memory,
            min_cap: memory,
            output_size: size,
            written: size,
            read: cell_count * model.encoded_bytes_per_cell(),
            core_seconds: cell_count * ENCODE_OPENING_CELL_SECONDS
                + state_count * LIST_STATE_SECONDS,
            sequential_seconds: state_count * LIST_STATE_SECONDS,
            ..PhaseCost::default()
        }
    }
}

/// Predicts the size in bytes of a cell in the opening table of `root` down to `lowest_grade`, where
/// the whole game has `total_cells`. Cells compress better near the root, in a larger game, and with
/// fewer points at stake for each move. The power law was fitted to 56 tables of 1 kB to 559 MB.
fn predict_opening_bytes_per_cell(root: &Position, total_cells: f64, lowest_grade: usize) -> f64 {
    let grade = root.grade().max(1) as f64;
    let depth_fraction = (grade - lowest_grade as f64) / grade;
    let billions_of_cells = (total_cells / 1e9).min(10.0);
    let stake_per_grade = (f64::from(compute_stake(root)) / grade).min(2.5);
    0.117 * depth_fraction.powf(0.25) * billions_of_cells.powf(-0.08) * stake_per_grade.powf(0.8)
}

/// Counts the states in the class map of an opening table of `root` down to `lowest_grade`: those
/// that reach that grade together with some state of the other half.
fn count_listed_states(root: Position, lowest_grade: usize) -> Option<f64> {
    let Cut { halves, symmetries } = Cut::choose(&root).ok()?;
    let first = StateCounts::new(&halves[0]).ok()?;
    let second = StateCounts::new(&halves[1]).ok()?;
    let mut state_count = 0.0;
    for (half, other_half) in [(&first, &second), (&second, &first)] {
        for (cut, (counts, other_counts)) in half.counts.iter().zip(&other_half.counts).enumerate()
        {
            let Some(highest_other) = other_counts.iter().rposition(|&count| count > 0.0) else {
                continue;
            };
            let outside_grade =
                cut.count_ones() as isize + highest_other as isize + StateCounts::LOWEST_GRADE;
            for (grade, count) in (StateCounts::LOWEST_GRADE..).zip(counts) {
                if grade + outside_grade >= lowest_grade as isize {
                    state_count += count;
                }
            }
        }
    }
    Some(state_count / (1 + symmetries.len()) as f64)
}
