//! Accounts for a search's time and memory, and stops the search at its budget.

use boxbase_query::{Budget, Cost, units};

use crate::chain_graph::ChainGraph;
use crate::reach::{Limit, OutOfReach};

/// The nominal time to make a move and look up its result: a constant plus a term per link.
const STEP_NANOSECONDS: u64 = 300;
const STEP_NANOSECONDS_PER_LINK: u64 = 40;
/// Bytes per hash table entry, excluding its links, at the peak while the table doubles.
const ENTRY_BYTES: u64 = 136;
/// Typical and maximum growth of the hash table per second of search.
const TYPICAL_BYTES_PER_SECOND: f64 = 32e6;
const MAX_BYTES_PER_SECOND: f64 = 256e6;

/// Counts a search's work and memory against a budget. It never reads a clock, so whether a position is
/// within reach does not depend on the machine.
pub struct SearchBudget {
    budget: Budget,
    nanoseconds: u64,
    bytes: u64,
}

impl SearchBudget {
    pub fn new(budget: Budget) -> Self {
        Self {
            budget,
            nanoseconds: 0,
            bytes: Cost::overhead(budget.memory),
        }
    }

    /// Returns the maximum cost of a search that is limited by `budget`.
    pub fn compute_max_cost(budget: Budget) -> Cost {
        Cost {
            seconds: budget.seconds,
            memory: budget
                .memory
                .min((budget.seconds * MAX_BYTES_PER_SECOND) as u64),
        }
    }

    pub fn budget(&self) -> Budget {
        self.budget
    }

    /// Charges for making a move in `graph` and looking up the result.
    pub fn charge_step(&mut self, graph: &ChainGraph) -> Result<(), OutOfReach> {
        self.nanoseconds +=
            STEP_NANOSECONDS + STEP_NANOSECONDS_PER_LINK * graph.links().len() as u64;
        if self.nanoseconds as f64 / 1e9 > self.budget.seconds {
            return Err(
                self.make_exhausted_error(Limit::Time, &units::duration(self.budget.seconds))
            );
        }
        Ok(())
    }

    /// Charges for storing `graph` in a hash table.
    pub fn charge_entry(&mut self, graph: &ChainGraph) -> Result<(), OutOfReach> {
        self.bytes += ENTRY_BYTES + size_of_val(graph.links()) as u64;
        if self.bytes > self.budget.memory {
            return Err(
                self.make_exhausted_error(Limit::Memory, &units::memory(self.budget.memory))
            );
        }
        Ok(())
    }

    /// Fails if the estimated `seconds` of a search exceed the budget.
    pub fn check_estimated_time(&self, seconds: f64) -> Result<(), OutOfReach> {
        if seconds > self.budget.seconds {
            let cost = Cost {
                seconds,
                memory: (seconds * TYPICAL_BYTES_PER_SECOND) as u64,
            };
            return Err(OutOfReach::from_cost(cost, self.budget));
        }
        Ok(())
    }

    #[cold]
    fn make_exhausted_error(&self, limit: Limit, amount: &str) -> OutOfReach {
        OutOfReach::new(
            limit,
            format_args!("the search needs more than the budget of {amount}"),
            self.budget,
        )
    }
}
