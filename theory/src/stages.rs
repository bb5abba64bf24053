//! Runs a search under a tablebase's scheduler and memory limit, with increasing budgets.

use boxbase_query::{Budget, Error, Tablebase};

use crate::reach::{OutOfReach, Searched};
use crate::search_budget::SearchBudget;

/// Budgets, in seconds, that are tried before the full one. A search's cost cannot be estimated, and most
/// searches are tiny. A small budget does not queue behind long solves, and evicts few cached ones.
const TRIAL_SECONDS: [f64; 2] = [0.004, 0.09];

/// Calls `search` with growing budgets, up to `budget`, until it succeeds.
pub fn search_in_stages<T: Send>(
    tablebase: &Tablebase,
    budget: Budget,
    search: impl Fn(Budget) -> Result<T, OutOfReach> + Sync,
) -> Result<Searched<T>, Error> {
    let budget = Budget {
        memory: budget.memory.min(tablebase.budget().memory),
        ..budget
    };
    let attempt = |budget| {
        tablebase.run_with_reservation(SearchBudget::compute_max_cost(budget), || search(budget))
    };
    for seconds in TRIAL_SECONDS
        .into_iter()
        .filter(|&seconds| seconds < budget.seconds)
    {
        if let Ok(found) = attempt(Budget { seconds, ..budget })? {
            return Ok(Searched::Found(found));
        }
    }
    attempt(budget).map(Searched::from)
}
