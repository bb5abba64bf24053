//! Sweeps the grades that a journal lacks, on this machine.

use std::ops::Range;
use std::sync::Arc;

use boxbase_formats::index::Index;
use boxbase_solver::backend::{
    Backend, BackendOptions, Scoring, SimdLevel, SweepRequest, create_backend, run_on_device,
};
use boxbase_solver::cost::CheckpointPolicy;
use boxbase_solver::plan::Plan;
use boxbase_solver::{Device, Error as SolverError, Monitor, Progress};

use super::cost::{CostModel, ProgressWeights};
use crate::error::Error;
use crate::warning::{Warning, WarningHandler};
use crate::work::{Journal, JournalSink, PendingGrade};

/// Creates the CPU's back end for a build whose process may use `memory_cap` bytes.
pub fn create_build_backend(
    plan: &Arc<Plan>,
    simd_level: SimdLevel,
    memory_cap: u64,
) -> Result<Box<dyn Backend>, Error> {
    Ok(create_backend(create_backend_options(
        plan, simd_level, memory_cap,
    ))?)
}

fn create_backend_options(
    plan: &Arc<Plan>,
    simd_level: SimdLevel,
    memory_cap: u64,
) -> BackendOptions {
    BackendOptions {
        plan: plan.clone(),
        scoring: Scoring::Points,
        simd_level,
        memory_cap,
        has_storage: true,
    }
}

/// Computes every pending grade of `journal` on `device`, with the memory cap and the policies of
/// `model`. Returns the name of the device that finished the sweep.
pub fn sweep_pending_grades(
    journal: &mut Journal,
    device: Device,
    model: &CostModel<'_>,
    warnings: &WarningHandler,
    monitor: &Monitor<'_>,
) -> Result<String, Error> {
    let options = create_backend_options(&journal.store.plan, model.simd_level, model.memory_cap);
    let weights = model.compute_progress_weights();
    let on_fallback = |error: &SolverError| {
        warnings.emit(Warning::GpuFallback {
            cause: error.to_string(),
        })
    };
    let mut has_unsaved_grades = false;
    let result = run_on_device(device, options.clone(), on_fallback, |backend| {
        let gpu = model.gpu.filter(|_| backend.name() != Device::Cpu.as_str());
        let policy = CostModel { gpu, ..*model }.create_checkpoint_policy();
        let saved_grades = select_saved_grades(journal, policy, backend);
        has_unsaved_grades = saved_grades.contains(&false);
        run_backend(journal, backend, &saved_grades, &weights, monitor)?;
        Ok(backend.name().to_owned())
    });
    match result {
        // The live grades were larger than expected, so resume from disk and save every grade.
        Err(SolverError::Memory { .. }) if has_unsaved_grades && device != Device::Gpu => {
            let saved_grades = vec![true; options.plan.index.stored_grades.len()];
            let mut backend = create_backend(options)?;
            run_backend(journal, &mut *backend, &saved_grades, &weights, monitor)?;
            Ok(backend.name().to_owned())
        }
        result => Ok(result?),
    }
}

/// Returns, for each grade, whether the sweep writes it to disk.
fn select_saved_grades(
    journal: &Journal,
    mut policy: CheckpointPolicy,
    backend: &dyn Backend,
) -> Vec<bool> {
    let index = &journal.store.plan.index;
    let layout = &index.layout;
    let mut saved_grades = vec![true; index.stored_grades.len()];
    for PendingGrade {
        grade,
        missing_strips,
    } in journal.list_pending_grades()
    {
        let strips = layout.get_strips_of_grade(grade);
        let blocks = layout.iter_blocks_in(strips.clone());
        let cell_count: u64 = blocks.map(|(block, _)| layout.count_cells(block)).sum();
        // A grade that is partly on disk is completed there.
        let is_required = index.is_grade_stored(grade) || missing_strips != [strips];
        let fits_in_memory = |grade| backend.fits_in_memory(grade);
        saved_grades[grade] =
            policy.decide_grade(grade, cell_count as f64, is_required, fits_in_memory);
    }
    saved_grades
}

/// Computes the journal's missing strips in one run of `backend`, and writes the saved ones.
fn run_backend(
    journal: &mut Journal,
    backend: &mut dyn Backend,
    saved_grades: &[bool],
    weights: &ProgressWeights,
    monitor: &Monitor<'_>,
) -> Result<(), SolverError> {
    let store = journal.store.clone();
    let index = &store.plan.index;
    let pending_grades = journal.list_pending_grades();
    let missing_strips = pending_grades
        .iter()
        .flat_map(|pending| &pending.missing_strips);
    let strips: Vec<Range<usize>> = missing_strips.cloned().collect();
    let mut progress = compute_initial_progress(index, &strips, weights);
    monitor.set_progress(progress)?;

    let request = SweepRequest {
        strips: &strips,
        saved_grades,
        storage: Some(&*store),
        ..SweepRequest::default()
    };
    let pending_saved = pending_grades
        .into_iter()
        .filter(|pending| saved_grades[pending.grade]);
    let mut sink = JournalSink::new(journal, pending_saved);
    backend.run(request, monitor, &mut |finished| {
        progress.done += weigh_strips(index, finished.strips.clone(), weights);
        sink.write(finished.strips, finished.records)?;
        monitor.set_progress(progress)
    })?;
    Ok(())
}

/// Returns the progress of a build that lacks `missing_strips`.
fn compute_initial_progress(
    index: &Index,
    missing_strips: &[Range<usize>],
    weights: &ProgressWeights,
) -> Progress {
    let layout = &index.layout;
    let sweep_weight = weigh_strips(index, 0..layout.strip_count(), weights);
    let missing_weights = missing_strips
        .iter()
        .map(|strips| weigh_strips(index, strips.clone(), weights));
    let mut progress = Progress {
        done: sweep_weight - missing_weights.sum::<u64>(),
        total: sweep_weight,
    };
    if index.depth().is_some() {
        let stored_strips =
            layout.get_strips_of_grade(index.lowest_grade()).start..layout.strip_count();
        progress.total += weights.opening_encoding * layout.count_tiles(stored_strips);
    }
    progress
}

/// Returns the progress that sweeping `strips` makes.
fn weigh_strips(index: &Index, strips: Range<usize>, weights: &ProgressWeights) -> u64 {
    let layout = &index.layout;
    let blocks = layout.iter_blocks_in(strips);
    blocks
        .map(|(block, strips)| {
            weights.by_grade[block.grade] * layout.count_tiles_in_block(block, strips)
        })
        .sum()
}
