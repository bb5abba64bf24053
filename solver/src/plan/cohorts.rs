//! Lists the states of a half, and groups them into *cohorts* with equal cut, grade and coin count.
//! Only states of one cohort can be equivalent.

use boxbase_formats::index::{Half, Ranking, State};
use fearless_simd::{Level, dispatch};
use foldhash::HashMap;

use super::parallelism::Parallelism;
use crate::error::Error;
use crate::progress::Monitor;

/// The minimum number of consecutive ranks that one task lists.
const MIN_STATES_PER_TASK: usize = 1 << 14;
/// The maximum number of listing tasks, which bounds the number of runs in a cohort.
const MAX_TASK_COUNT: usize = 1 << 7;

/// The properties that the states of a cohort share. Cohorts are merged in the order of their keys.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CohortKey {
    /// Every move lowers this count, so cohorts with the same count do not depend on each other.
    pub string_count: i16,
    pub cut: u8,
    pub grade: i8,
    pub coin_count: u8,
}

impl CohortKey {
    #[inline(always)]
    fn new(half: &Half, state: State) -> Self {
        let key = half.get_layer_key(0, state);
        let coin_count = half.count_coins(state) as u8;
        Self {
            string_count: i16::from(coin_count)
                + i16::from(key.grade)
                + key.cut.count_ones() as i16,
            cut: key.cut,
            grade: key.grade,
            coin_count,
        }
    }
}

/// The states with one [`CohortKey`].
pub struct Cohort {
    pub key: CohortKey,
    pub state_count: usize,
    /// The states in ascending order of rank, with one run from each listing task.
    pub runs: Vec<Vec<State>>,
}

/// Returns the cohorts of `half` in the order of their keys, and an upper bound on the total number
/// of successors of their states.
pub fn list_cohorts(
    half: &Half,
    ranking: &Ranking,
    monitor: &Monitor<'_>,
) -> Result<(Vec<Cohort>, usize), Error> {
    let state_count = ranking.state_count();
    let states_per_task = MIN_STATES_PER_TASK.max(state_count.div_ceil(MAX_TASK_COUNT));
    let first_ranks = (0..state_count).step_by(states_per_task).collect();
    let results = Parallelism::for_states(state_count).try_map(first_ranks, |first_rank| {
        let mut runs: HashMap<CohortKey, Vec<State>> = HashMap::default();
        let mut edge_count = 0;
        let mut states = Vec::new();
        let end_rank = state_count.min(first_rank + states_per_task);
        for rank in (first_rank..end_rank).step_by(MIN_STATES_PER_TASK) {
            monitor.check_cancelled()?;
            states.clear();
            ranking.visit_states(rank..end_rank.min(rank + MIN_STATES_PER_TASK), |state| {
                states.push(state)
            });
            dispatch!(Level::new(), _simd => {
                for &state in &states {
                    edge_count += state.count_ones() as usize;
                    runs.entry(CohortKey::new(half, state)).or_default().push(state);
                }
            });
        }
        if state_count > states_per_task {
            for run in runs.values_mut() {
                run.shrink_to_fit();
            }
        }
        Ok::<_, Error>((runs, edge_count))
    })?;

    let mut cohorts: HashMap<CohortKey, Cohort> = HashMap::default();
    // A state has at most one successor for each of its edges.
    let mut max_successor_count = 0;
    for (runs, edge_count) in results {
        max_successor_count += edge_count;
        for (key, run) in runs {
            let cohort = cohorts.entry(key).or_insert(Cohort {
                key,
                state_count: 0,
                runs: Vec::new(),
            });
            cohort.state_count += run.len();
            cohort.runs.push(run);
        }
    }
    let mut cohorts = Vec::from_iter(cohorts.into_values());
    cohorts.sort_unstable_by_key(|cohort| cohort.key);
    Ok((cohorts, max_successor_count))
}
