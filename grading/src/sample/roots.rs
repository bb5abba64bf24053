//! Chooses and solves the intermediate roots of a sample with several positions per root.

use std::collections::{HashSet, VecDeque};

use boxbase_game::Position;
use boxbase_play::seed;
use boxbase_query::{Cost, Source, SourceName, Tablebase};
use rayon::prelude::*;

use super::generator::{PositionGenerator, count_subsets};
use super::split::TEST_SPLIT_DIVISOR;
use super::{Sampler, Split};
use crate::error::Error;
use crate::label::UnlabelledPosition;

/// Roots lie at least this many moves below the sampler's root, so that many different ones exist. On a small board
/// the minimum is a third of the lines.
const MIN_ROOT_DEPTH: usize = 6;
/// A root has at least this many times as many eligible descendants as are taken from it.
const MIN_DESCENDANT_FACTOR: f64 = 2.0;
/// Sampling fails after this many consecutive roots that are repeated, in the other split, or yield no row.
const MAX_REJECTED_ROOTS: usize = 10_000;
/// Maximum number of concurrent solves for each thread. More than one fills the gaps between unequal solves.
const SOLVES_PER_THREAD: usize = 4;
/// Maximum total estimate of concurrent solves, in seconds for each thread. It bounds the delay of rows.
const SECONDS_PER_THREAD: f64 = 1.0;

/// A root that is chosen but not yet solved.
pub(super) struct PlannedRoot {
    index: usize,
    start: UnlabelledPosition,
    pub cost: Cost,
}

pub(super) struct SolvedRoot {
    /// The root's index in the generated sequence.
    pub index: usize,
    /// The sampler of the root's descendants.
    pub sampler: Sampler,
    /// A table or solve that covers all of them.
    pub source: Source,
}

/// The sequence of roots. It solves a few of them ahead, concurrently.
pub(super) struct RootQueue<'a> {
    sampler: &'a Sampler,
    tablebase: &'a Tablebase,
    positions_per_root: usize,
    /// The numbers of open lines that a root may have, in ascending order. A root has the largest within reach.
    open_line_counts: Vec<usize>,
    /// The first index that is not planned yet.
    next_index: usize,
    planned: VecDeque<Result<PlannedRoot, boxbase_query::Error>>,
    solved: VecDeque<Result<SolvedRoot, boxbase_query::Error>>,
    /// The roots that have produced rows.
    used_roots: HashSet<Position>,
}

impl<'a> RootQueue<'a> {
    /// Returns `None` if `sampler` labels each position separately.
    pub fn new(sampler: &'a Sampler, tablebase: &'a Tablebase) -> Result<Option<Self>, Error> {
        let Some(positions_per_root) = sampler.positions_per_root else {
            return Ok(None);
        };
        if !(1..=Sampler::MAX_POSITIONS_PER_ROOT).contains(&positions_per_root) {
            return Err(Error::PositionsPerRoot {
                found: positions_per_root,
                limit: Sampler::MAX_POSITIONS_PER_ROOT,
            });
        }
        Ok(Some(Self {
            sampler,
            tablebase,
            positions_per_root,
            open_line_counts: choose_open_line_counts(sampler, positions_per_root)?,
            next_index: 0,
            planned: VecDeque::new(),
            solved: VecDeque::new(),
            used_roots: HashSet::new(),
        }))
    }

    pub fn positions_per_root(&self) -> usize {
        self.positions_per_root
    }

    pub fn mark_used(&mut self, root: Position) {
        self.used_roots.insert(root);
    }

    /// Chooses the root at `index`: the earliest that is within reach. Returns `None` if it is in the other split.
    pub fn plan_root(&self, index: usize) -> Option<Result<PlannedRoot, boxbase_query::Error>> {
        let generate =
            |count| PositionGenerator::with_range(self.sampler, count..=count).generate(index);
        let is_within_reach =
            |&count: &usize| self.estimate_cost(&generate(count).position).is_ok();
        let counts = &self.open_line_counts;
        let last_index = counts.len() - 1;
        let count_index = if last_index == 0 || is_within_reach(&counts[last_index]) {
            last_index
        } else {
            counts[..last_index]
                .partition_point(is_within_reach)
                .saturating_sub(1)
        };
        let start = generate(counts[count_index]);
        self.sampler.is_in_split(&start.position).then(|| {
            let cost = self.estimate_cost(&start.position)?;
            Ok(PlannedRoot { index, start, cost })
        })
    }

    /// Recent solves are ignored here, so that the choice of roots does not depend on earlier calls.
    fn estimate_cost(&self, root: &Position) -> Result<Cost, boxbase_query::Error> {
        match self.tablebase.find(root) {
            Some(source) if source.is_whole() && *source.name() != SourceName::Solved => Ok(Cost {
                seconds: 0.0,
                memory: 0,
            }),
            _ => self.tablebase.estimate_source(root),
        }
    }

    /// Returns the next unused root, or `None` if there is none among the [`MAX_REJECTED_ROOTS`] indexes from
    /// `start_index`. No more roots are solved ahead than `remaining_row_count` rows need.
    pub fn next_solved_root(
        &mut self,
        start_index: usize,
        remaining_row_count: usize,
    ) -> Result<Option<SolvedRoot>, Error> {
        let end_index = start_index + MAX_REJECTED_ROOTS;
        let max_solve_count = remaining_row_count
            .div_ceil(self.positions_per_root)
            .min(SOLVES_PER_THREAD * rayon::current_num_threads());
        self.next_index = self.next_index.max(start_index);
        loop {
            while let Some(root) = self.solved.pop_front().transpose()? {
                if !self.used_roots.contains(&root.sampler.root) {
                    return Ok(Some(root));
                }
            }
            self.tablebase.check_cancelled()?;
            while self.planned.len() < max_solve_count && self.next_index < end_index {
                let indexes = self.next_index..end_index.min(self.next_index + max_solve_count);
                self.next_index = indexes.end;
                let roots = indexes
                    .into_par_iter()
                    .filter_map(|index| self.plan_root(index));
                let is_used = |root: &PlannedRoot| self.used_roots.contains(&root.start.position);
                let roots: Vec<_> = roots
                    .filter(|root| !root.as_ref().is_ok_and(is_used))
                    .collect();
                self.planned.extend(roots);
            }
            if self.planned.is_empty() {
                return Ok(None);
            }
            self.solve_planned_roots(max_solve_count);
        }
    }

    /// Solves the first planned root, and with it as many more as fit the limits of memory and time.
    fn solve_planned_roots(&mut self, max_solve_count: usize) {
        let mut memory = 0;
        let mut seconds = 0.0;
        let max_memory = self.tablebase.budget().memory / 2;
        let max_seconds = SECONDS_PER_THREAD * rayon::current_num_threads() as f64;
        let costs = self
            .planned
            .iter()
            .map_while(|root| Some(root.as_ref().ok()?.cost));
        let fitting_costs = costs.take_while(|cost| {
            memory += cost.memory;
            seconds += cost.seconds;
            memory <= max_memory && seconds <= max_seconds
        });
        let solve_count = fitting_costs.count().clamp(1, max_solve_count);
        let roots: Vec<_> = self.planned.drain(..solve_count).collect();
        let solve = |root: Result<_, _>| self.solve_root(root?);
        // A single solve runs on the calling thread, where the supervisor can report its progress and cancel it.
        self.solved = match solve_count {
            1 => roots.into_iter().map(solve).collect(),
            _ => roots.into_par_iter().with_max_len(1).map(solve).collect(),
        };
    }

    fn solve_root(&self, root: PlannedRoot) -> Result<SolvedRoot, boxbase_query::Error> {
        Ok(SolvedRoot {
            index: root.index,
            sampler: Sampler {
                root: root.start.position,
                standing: root.start.standing,
                seed: seed::mix_bits(self.sampler.seed) ^ seed::hash_position(&root.start.position),
                ..self.sampler.clone()
            },
            source: self.tablebase.source(&root.start.position)?,
        })
    }
}

/// Returns the numbers of open lines that a root may have, in ascending order. There are several only if the
/// sampler's range has no upper end, and then the budget decides.
fn choose_open_line_counts(
    sampler: &Sampler,
    positions_per_root: usize,
) -> Result<Vec<usize>, Error> {
    let range = sampler.resolve_open_line_range()?;
    let total_count = sampler.root.open_lines().len();
    let mut required_count = MIN_DESCENDANT_FACTOR * positions_per_root as f64;
    if sampler.split == Some(Split::Test) {
        required_count *= TEST_SPLIT_DIVISOR as f64;
    }
    let count_descendants = |root_count: usize| -> f64 {
        let counts = range.clone().take_while(|&count| count <= root_count);
        counts.map(|count| count_subsets(root_count, count)).sum()
    };
    // A root has a choice of moves even if its descendants need none.
    let min_count = (2.max(*range.start())..total_count)
        .find(|&count| count_descendants(count) >= required_count)
        .unwrap_or(total_count);
    let max_count = (total_count - MIN_ROOT_DEPTH.min(total_count / 3))
        .min(*range.end())
        .max(min_count);
    Ok(match *sampler.open_lines.end() {
        usize::MAX => (min_count..=max_count).collect(),
        _ => vec![max_count],
    })
}
