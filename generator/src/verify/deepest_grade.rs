//! Compares the deepest grade of an opening table with solves. The recurrence cannot check that
//! grade, because the table lacks its children.

use std::iter;
use std::ops::ControlFlow;

use boxbase_formats::index::Lookup;
use boxbase_formats::table::Table;
use boxbase_game::Position;
use boxbase_solver::cost::{Estimate, PROCESS_OVERHEAD_BYTES};
use boxbase_solver::{Keep, Progress, Solution, SolveOptions};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::VerifyOptions;
use super::comparison::compare_values;
use super::recurrence::{iter_children, sample_at_depth};
use crate::error::Error;

const MAX_SOLVE_COUNT: usize = 100;
/// The progress units of one solve.
const STEPS_PER_SOLVE: u64 = 100;

/// Compares random positions at the table's `depth` with solves, and returns their number.
/// Each solve starts one grade higher, so it yields the values of many positions.
pub fn compare_with_solves(
    table: &Table,
    depth: usize,
    options: &VerifyOptions,
    memory_cap: u64,
    mut report: impl FnMut(Progress) -> ControlFlow<()> + Send,
) -> Result<usize, Error> {
    let index = table.index();
    let solve_memory = memory_cap.saturating_sub(PROCESS_OVERHEAD_BYTES);
    let mut rng = ChaCha8Rng::seed_from_u64(options.seed);
    let candidates =
        iter::repeat_with(|| sample_at_depth(index.root, depth.saturating_sub(1), &mut rng))
            .map(|position| position.peel().quiet)
            .take(if depth > 1 { MAX_SOLVE_COUNT } else { 1 });
    let roots = select_roots(candidates, options.budget, solve_memory)?;

    let mut compared_count = 0;
    for (solve_index, root) in (0..).zip(&roots) {
        let positions: Vec<_> = iter_children(root)
            .chain([*root])
            .filter(|position| position.peel().quiet.grade() == index.lowest_grade())
            .collect();
        let solve_options = SolveOptions {
            keep: Keep::Top {
                bytes: 0,
                required: &positions,
            },
            memory: Some(solve_memory),
            device: crate::Device::Cpu,
            ..SolveOptions::default()
        };
        let report_solve = |Progress { done, total }| {
            report(Progress {
                done: STEPS_PER_SOLVE * solve_index + STEPS_PER_SOLVE * done / total.max(1),
                total: STEPS_PER_SOLVE * roots.len() as u64,
            })
        };
        match Solution::solve(root, solve_options, report_solve) {
            Err(boxbase_solver::Error::Memory { .. }) => continue,
            result => compare_values(table, &positions, result?.values(&positions)?)?,
        }
        compared_count += positions.len();
    }
    Ok(compared_count)
}

/// Selects the first candidate whose solve fits in `memory_limit` bytes, and further ones until
/// their estimated time exceeds `budget_seconds`.
fn select_roots(
    candidates: impl Iterator<Item = Position>,
    budget_seconds: f64,
    memory_limit: u64,
) -> Result<Vec<Position>, Error> {
    let mut roots = Vec::new();
    let mut total_seconds = 0.0;
    for root in candidates {
        let estimate = Estimate::new(&root)?;
        if estimate.live_memory() > memory_limit {
            continue;
        }
        total_seconds += estimate.solve_seconds();
        if total_seconds > budget_seconds && !roots.is_empty() {
            break;
        }
        roots.push(root);
    }
    Ok(roots)
}
