//! Estimates the time of a sample, and detects before any solve that it is out of reach.

use boxbase_game::Position;
use boxbase_play::estimate_complexity;
use boxbase_query::Tablebase;
use rayon::prelude::*;

use super::generator::PositionGenerator;
use super::roots::RootQueue;
use super::split::TEST_SPLIT_DIVISOR;
use super::stream::MAX_BATCH_SIZE;
use super::{Sampler, Split};
use crate::error::Error;
use crate::label::{UnlabelledPosition, limit_solve_time};

/// Number of positions from which the mean cost is estimated. Reach is checked for the hardest in each group of as
/// many.
const PROBE_COUNT: usize = 128;
/// Number of roots from which the mean cost is estimated.
const ROOT_PROBE_COUNT: usize = 32;
/// The time to generate, look up and write one row, in seconds for each line of the board.
const ROW_SECONDS_PER_LINE: f64 = 0.2e-6;
/// The target duration of one batch, in seconds on any number of threads.
const BATCH_SECONDS: f64 = 1.0;
/// A solve is quick enough to recommend for a sample if it takes at most this share of the budget.
const QUICK_BUDGET_SHARE: f64 = 0.1;

pub(super) struct SampleCost {
    /// Estimated seconds on this machine.
    pub seconds: f64,
    /// The number of positions that take about [`BATCH_SECONDS`] to label.
    pub batch_size: usize,
}

impl Sampler {
    /// Estimates the time that the sample takes, in seconds on this machine, from the solves of its first positions.
    /// Positions that are solved and then rejected by a filter are not counted.
    ///
    /// # Errors
    /// If the options are invalid, or the first positions include one that is out of reach.
    pub fn estimate_seconds(&self, tablebase: &Tablebase) -> Result<f64, Error> {
        Ok(self.estimate_cost(tablebase)?.seconds)
    }

    pub(super) fn estimate_cost(&self, tablebase: &Tablebase) -> Result<SampleCost, Error> {
        let solve_cost = RootQueue::new(self, tablebase).and_then(|roots| match roots {
            Some(roots) => self.estimate_root_solves(&roots),
            None => self.estimate_separate_solves(tablebase),
        });
        let mut cost = solve_cost.map_err(|error| self.explain_out_of_reach(tablebase, error))?;
        cost.seconds +=
            self.count as f64 * self.root.board().line_count() as f64 * ROW_SECONDS_PER_LINE;
        Ok(cost)
    }

    fn estimate_root_solves(&self, roots: &RootQueue) -> Result<SampleCost, Error> {
        let root_count = self.count.div_ceil(roots.positions_per_root());
        let probe_count = root_count.min(ROOT_PROBE_COUNT);
        let index_count = match self.split {
            Some(Split::Test) => probe_count * TEST_SPLIT_DIVISOR as usize,
            _ => probe_count,
        };
        let mut probes: Vec<_> = (0..index_count)
            .into_par_iter()
            .filter_map(|index| roots.plan_root(index))
            .collect();
        probes.truncate(probe_count);
        let mut mean_seconds = 0.0;
        for probe in &probes {
            mean_seconds +=
                probe.as_ref().map_err(Clone::clone)?.cost.seconds / probes.len() as f64;
        }
        Ok(SampleCost {
            seconds: mean_seconds * root_count as f64,
            batch_size: MAX_BATCH_SIZE,
        })
    }

    fn estimate_separate_solves(&self, tablebase: &Tablebase) -> Result<SampleCost, Error> {
        let generator = PositionGenerator::new(self)?;
        // The tablebase solves the root once for all positions if that is cheaper, but only in a large batch.
        let shared_seconds = match tablebase.find(&self.root) {
            Some(source) if source.is_whole() => 0.0,
            _ => tablebase
                .estimate(&self.root)
                .map_or(f64::INFINITY, |cost| cost.seconds),
        };
        let shared_cost = SampleCost {
            seconds: shared_seconds,
            batch_size: MAX_BATCH_SIZE,
        };
        if shared_seconds <= BATCH_SECONDS {
            return Ok(shared_cost);
        }
        if estimate_solve_seconds(tablebase, &self.root).is_err() {
            let count = self.count.min(MAX_BATCH_SIZE);
            for start in (0..count).step_by(PROBE_COUNT) {
                let group = generator.generate_accepted(start..count.min(start + PROBE_COUNT));
                check_hardest_position(tablebase, &group)?;
            }
        }

        let probe_count = self.count.min(PROBE_COUNT);
        let estimate_probe = |index| {
            let position = generator.generate(index).position;
            estimate_solve_seconds(tablebase, &position).unwrap_or(tablebase.budget().seconds)
        };
        let probe_seconds: f64 = (0..probe_count).into_par_iter().map(estimate_probe).sum();
        let mean_seconds = probe_seconds / probe_count.max(1) as f64;
        let seconds = mean_seconds * self.count as f64;
        if shared_seconds <= seconds {
            return Ok(shared_cost);
        }
        let speedup = rayon::current_num_threads() as f64 / 2.0;
        Ok(SampleCost {
            seconds,
            batch_size: ((BATCH_SECONDS * speedup / mean_seconds) as usize)
                .clamp(1, MAX_BATCH_SIZE),
        })
    }

    /// If `error` says that a position is out of reach, adds the number of open lines that would be within reach.
    pub(super) fn explain_out_of_reach(&self, tablebase: &Tablebase, error: Error) -> Error {
        let Error::Query(boxbase_query::Error::OutOfReach(cause)) = error else {
            return error;
        };
        let tablebase =
            limit_solve_time(tablebase, tablebase.budget().seconds * QUICK_BUDGET_SHARE);
        let is_quick = |&count: &usize| {
            let generator = PositionGenerator::with_range(self, count..=count);
            let group = Vec::from_fn(PROBE_COUNT, |index| generator.generate(index));
            check_hardest_position(&tablebase, &group).is_ok()
        };
        let counts: Vec<_> = (1..=self.root.open_lines().len()).collect();
        Error::SampleOutOfReach {
            cause,
            quick_open_lines: counts[..counts.partition_point(is_quick)].last().copied(),
        }
    }
}

/// Fails if the most complex position of `group` is out of reach.
fn check_hardest_position(
    tablebase: &Tablebase,
    group: &[UnlabelledPosition],
) -> Result<(), boxbase_query::Error> {
    let hardest = group
        .iter()
        .map(|item| {
            (
                estimate_complexity(&item.position.peel().quiet),
                item.position,
            )
        })
        .max_by(|left, right| left.0.total_cmp(&right.0));
    match hardest {
        Some((_, position)) => estimate_solve_seconds(tablebase, &position).map(drop),
        None => Ok(()),
    }
}

/// Returns zero if a table or a recent solve answers `position`, and fails if it is out of reach.
fn estimate_solve_seconds(
    tablebase: &Tablebase,
    position: &Position,
) -> Result<f64, boxbase_query::Error> {
    match tablebase.find(position) {
        Some(_) => Ok(0.0),
        None => Ok(tablebase.estimate(position)?.seconds),
    }
}
