//! Solves on demand. This file is the interface through which programs and the other crates get
//! estimates and solves, and run their own searches within the tablebase's limits.

mod cache;
mod cost_tracker;
mod plan;
mod solver;

use std::iter;

use boxbase_game::Position;

pub(crate) use self::cost_tracker::SOLVE_SETUP_SECONDS;
pub(crate) use self::plan::{Purpose, SolvePlan, find_common_ancestor};
pub(crate) use self::solver::Solver;
use crate::budget::{Budget, Cost};
use crate::error::Error;
use crate::question::Question;
use crate::source::{Source, SourceKind};
use crate::tablebase::Tablebase;

impl Tablebase {
    /// The estimated cost of answering `position` with a solve, whether or not a table covers it. This
    /// takes about a millisecond.
    ///
    /// # Errors
    /// [`Error::OutOfReach`] if the cost exceeds the budget.
    pub fn estimate(&self, position: &Position) -> Result<Cost, Error> {
        self.estimate_for(position, Purpose::Questions(&[]))
    }

    /// The estimated cost of the solve that [`Self::source`] runs if no table covers `root`.
    ///
    /// # Errors
    /// [`Error::OutOfReach`] if the cost exceeds the budget.
    pub fn estimate_source(&self, root: &Position) -> Result<Cost, Error> {
        self.estimate_for(root, Purpose::Everything)
    }

    fn estimate_for(&self, root: &Position, purpose: Purpose) -> Result<Cost, Error> {
        match self.solver.plan(root, purpose, self.solver.max_seconds) {
            Ok(plan) => Ok(plan.estimate_cost(purpose)),
            Err(mut cause) => {
                cause.unreadable = self.failures();
                Err(Error::OutOfReach(cause))
            }
        }
    }

    /// A whole table or a solve that covers `root` and every position below it. A new solve for this
    /// retains every grade, and so takes several times the memory of an answer.
    ///
    /// # Errors
    /// If the root is out of reach, or its solve fails or is cancelled.
    pub fn source(&self, root: &Position) -> Result<Source, Error> {
        self.find_or_solve(root, Purpose::Everything, |source| {
            source.covers_all_below(root)
        })
    }

    /// A table or one solve of `root` that answers all of `questions`, which must be about positions
    /// below `root`. A large solve retains only the requested values and its top grades, so it takes
    /// the memory that [`Self::estimate`] gives.
    ///
    /// ```
    /// use boxbase_query::{Question, Tablebase, Value};
    ///
    /// let question = Question::all_moves(&"2x2/0".parse()?);
    /// let source = Tablebase::default().solve_for(&"2x2".parse()?, &[question])?;
    /// assert_eq!(source.look_up(&question, |found| found.value())?, Value(-2));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Self::source`], and if a position is not below `root`.
    pub fn solve_for(&self, root: &Position, questions: &[Question]) -> Result<Source, Error> {
        let root_question = iter::once(Question::value(root));
        let questions: Vec<_> = root_question.chain(questions.iter().copied()).collect();
        let source = self.find_or_solve(root, Purpose::Questions(&questions), |source| {
            questions.iter().all(|question| source.can_answer(question))
        })?;
        match questions
            .iter()
            .find(|&question| !source.can_answer(question))
        {
            Some(question) => Err(Error::NotCovered(Box::new(*question.position()))),
            None => Ok(source),
        }
    }

    fn find_or_solve(
        &self,
        root: &Position,
        purpose: Purpose,
        is_sufficient: impl Fn(&Source) -> bool,
    ) -> Result<Source, Error> {
        self.tables.refresh_directories();
        let accept = |source: &Source| !source.has_failed() && is_sufficient(source);
        if let Some(source) = self.find_source(&SourceKind::ALL, root, accept) {
            return Ok(source);
        }
        let plan = self.solver.plan(root, purpose, self.solver.max_seconds);
        plan.map_err(Error::OutOfReach)
            .and_then(|plan| self.solver.solve(&plan, purpose))
            .map_err(|error| self.explain_refusal(error, root))
    }

    /// Solves `root` with Wilson's marks, within the budget, and returns the cell of each of `quiet`
    /// as [`boxbase_solver::solve_marked_cells`] defines it.
    ///
    /// # Errors
    /// As for [`Self::solve_for`].
    pub fn solve_marked(&self, root: &Position, quiet: &[Position]) -> Result<Vec<u8>, Error> {
        self.solver.solve_marked(root, quiet)
    }

    /// Runs `work`, such as a search, as if it were a solve of `cost`: the supervisor schedules it,
    /// and it waits until `cost.memory` is free within the limit that all solves share. On a rayon
    /// thread it starts at once.
    ///
    /// `work` should call [`Self::check_cancelled`] regularly, and solve with [`Self::solve_within`].
    ///
    /// # Errors
    /// [`Error::Stopped`] if it is refused or cancelled before it starts.
    pub fn run_with_reservation<T: Send>(
        &self,
        cost: Cost,
        work: impl FnOnce() -> T + Send,
    ) -> Result<T, Error> {
        self.solver.run_with_reservation(cost, work)
    }

    /// Solves every position below `root` on the current rayon pool, in at most `memory_limit` bytes
    /// however many threads that pool has.
    ///
    /// This is for work inside [`Self::run_with_reservation`], which divides its reservation among its
    /// concurrent solves. The solve is not compared with the budget, scheduled or cached.
    ///
    /// # Errors
    /// [`Error::OutOfReach`] if it needs more memory, and [`Error::Stopped`] if it is cancelled.
    pub fn solve_within(&self, root: &Position, memory_limit: u64) -> Result<Source, Error> {
        self.solver.solve_within(root, memory_limit)
    }

    /// Polls the supervisor and the deadline.
    ///
    /// # Errors
    /// [`Error::Stopped`] if either has cancelled the work.
    pub fn check_cancelled(&self) -> Result<(), Error> {
        self.solver.check_cancelled()
    }

    /// The time limit, in estimated seconds, for answering a `root` that no table covers. Below a
    /// built-in table the default budget guarantees an answer, so one high estimate does not refuse it.
    pub(crate) fn get_max_seconds(&self, root: &Position) -> f64 {
        let seconds = self.solver.max_seconds;
        if seconds >= Budget::DEFAULT_SECONDS && self.tables.has_built_in_table(root) {
            return f64::INFINITY;
        }
        seconds
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_default_budget_below_a_built_in_table_has_no_time_limit() {
        let get_max_seconds = |root: &str, seconds| {
            let tablebase = Tablebase::default().with_budget_seconds(seconds);
            tablebase.get_max_seconds(&root.parse().unwrap())
        };
        assert_eq!(get_max_seconds("5x4/0", 3.0), f64::INFINITY);
        assert_eq!(get_max_seconds("5x4/0", 1.0), 1.0);
        assert_eq!(get_max_seconds("4x5@-1/0", 3.0), 3.0);
        assert_eq!(get_max_seconds("5x5/0", 3.0), 3.0);
    }
}
