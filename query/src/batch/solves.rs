//! Answers the questions of a batch that no source covers, with as few solves as possible.

use std::cmp::Reverse;

use boxbase_game::Position;
use rayon::prelude::*;

use super::{Batch, IndexedResults, Results};
use crate::error::Error;
use crate::question::Question;
use crate::solve::{Purpose, SOLVE_SETUP_SECONDS, SolvePlan};
use crate::source::Source;

/// How many roots are estimated and solved before a solve of their common ancestor is reconsidered.
const ROOTS_PER_ROUND: usize = 128;

/// A question that needs a solve.
#[derive(Clone, Copy)]
struct PendingQuestion {
    index: usize,
    /// Its position after peeling.
    quiet: Position,
}

/// The questions that one solve of `root` answers.
struct SolveGroup {
    root: Position,
    members: Vec<PendingQuestion>,
}

fn list_indexes(questions: &[PendingQuestion]) -> Vec<usize> {
    questions.iter().map(|question| question.index).collect()
}

impl<T: Send> Batch<'_, T> {
    /// Gives each of the questions at `indexes` a solve's answer or an error.
    pub(super) fn solve_all(
        &self,
        indexes: &[usize],
        results: &mut Results<T>,
    ) -> Result<(), Error> {
        let to_pending = |&index| PendingQuestion {
            index,
            quiet: self.get_position(index).peel().quiet,
        };
        let mut pending: Vec<_> = indexes.iter().map(to_pending).collect();
        while !pending.is_empty() {
            let groups = self.group_by_root(pending)?;
            pending = self.solve_groups(&groups, results)?;
        }
        Ok(())
    }

    /// Groups each question under the earliest pending position that can reach it. The groups with the
    /// most open lines come first.
    fn group_by_root(&self, mut pending: Vec<PendingQuestion>) -> Result<Vec<SolveGroup>, Error> {
        pending.sort_by_cached_key(|question| Reverse(question.quiet.open_lines().len()));
        let poller = self.cancellation.create_poller();
        let mut groups: Vec<SolveGroup> = Vec::new();
        for question in pending {
            poller.poll()?;
            let mut candidates = groups.iter_mut();
            match candidates.find(|group| group.root.can_reach(&question.quiet)) {
                Some(group) => group.members.push(question),
                None => groups.push(SolveGroup {
                    root: question.quiet,
                    members: vec![question],
                }),
            }
        }
        Ok(groups)
    }

    /// Solves the roots of `groups`, and returns the questions that must be grouped again: those below
    /// a root that is out of reach, and those that a solve of a common ancestor does not cover.
    fn solve_groups(
        &self,
        groups: &[SolveGroup],
        results: &mut Results<T>,
    ) -> Result<Vec<PendingQuestion>, Error> {
        let mut pending = Vec::new();
        let mut later_groups = groups;
        while !later_groups.is_empty() {
            let (round, rest) = later_groups.split_at(later_groups.len().min(ROOTS_PER_ROUND));
            later_groups = rest;
            let plans = self.plan_groups(round, &mut pending, results)?;
            if let Some(plan) = self.plan_common_ancestor(&plans, later_groups.len()) {
                let unsolved_groups = plans.iter().map(|&(group, _)| group).chain(later_groups);
                let (covered, uncovered): (Vec<PendingQuestion>, Vec<_>) = unsolved_groups
                    .flat_map(|group| &group.members)
                    .partition(|member| plan.root.can_reach(&member.quiet));
                let indexes = list_indexes(&covered);
                let questions = self.list_questions(&indexes);
                let solver = &self.tablebase.solver;
                // If this fails, as when a busy server refuses it, the smaller solves may still succeed.
                if let Ok(source) = solver.solve(&plan, Purpose::ManyQuestions(&questions)) {
                    self.look_up(&source, &indexes, results)?;
                    pending.extend(uncovered);
                    break;
                }
                self.cancellation.check()?;
            }
            self.run_plans(&plans, results)?;
        }
        Ok(pending)
    }

    /// Estimates the root of each group, and returns the groups within the budget. Of any other group,
    /// the questions about the root itself fail, and the rest are added to `pending`.
    fn plan_groups<'g>(
        &self,
        groups: &'g [SolveGroup],
        pending: &mut Vec<PendingQuestion>,
        results: &mut Results<T>,
    ) -> Result<Vec<(&'g SolveGroup, SolvePlan)>, Error> {
        self.cancellation.check()?;
        let plan_group = |SolveGroup { root, .. }: &SolveGroup| {
            if groups.len() > 1 {
                self.cancellation.check()?;
            }
            let max_seconds = self.tablebase.get_max_seconds(root);
            let solver = &self.tablebase.solver;
            Ok(solver.plan(root, Purpose::Questions(&[]), max_seconds))
        };
        let estimates: Result<Vec<_>, Error> = groups.par_iter().map(plan_group).collect();
        let mut plans = Vec::new();
        for (group, estimate) in groups.iter().zip(estimates?) {
            match estimate {
                Ok(plan) => plans.push((group, plan)),
                Err(cause) => {
                    let error = Error::OutOfReach(cause);
                    for &member in &group.members {
                        if member.quiet == group.root {
                            results[member.index] = Err(self.make_error(member.index, &error));
                        } else {
                            pending.push(member);
                        }
                    }
                }
            }
        }
        Ok(plans)
    }

    /// Records the cost of `plans`, and returns the solve of a common ancestor if that has become
    /// cheaper than they and `later_root_count` more roots are.
    fn plan_common_ancestor(
        &self,
        plans: &[(&SolveGroup, SolvePlan)],
        later_root_count: usize,
    ) -> Option<SolvePlan> {
        let solver = &self.tablebase.solver;
        let root = plans.last()?.1.root;
        let mut tracker = solver.lock_cost_tracker();
        for (_, plan) in plans {
            tracker.record_solve(&plan.root, plan.seconds);
        }
        let pending_seconds = later_root_count as f64 * SOLVE_SETUP_SECONDS;
        let (ancestor, max_seconds) = tracker.find_candidate(&root, pending_seconds)?;
        drop(tracker);

        let plan = SolvePlan::new(&ancestor)
            .filter(|plan| solver.is_within_budget(plan.estimate_cost(Purpose::Questions(&[]))));
        let mut tracker = solver.lock_cost_tracker();
        match plan {
            Some(plan) if plan.seconds > max_seconds => {
                tracker.set_threshold(&root, plan.seconds);
                None
            }
            _ => {
                tracker.reset(&root);
                plan
            }
        }
    }

    /// Runs large solves one after another, each on all threads, and small solves in parallel.
    fn run_plans(
        &self,
        plans: &[(&SolveGroup, SolvePlan)],
        results: &mut Results<T>,
    ) -> Result<(), Error> {
        let (small_plans, large_plans): (Vec<_>, Vec<_>) = plans
            .iter()
            .partition(|(_, plan)| plans.len() > 1 && self.tablebase.solver.is_small(plan));
        for (group, plan) in large_plans {
            let indexes = list_indexes(&group.members);
            match self.solve(&plan, &indexes) {
                Ok(source) => drop(self.look_up(&source, &indexes, results)?),
                Err(error) => {
                    for index in indexes {
                        results[index] = Err(self.make_error(index, &error));
                    }
                }
            }
            self.cancellation.check()?;
        }
        let small_results: Vec<_> = small_plans
            .into_par_iter()
            .flat_map_iter(|(group, plan)| self.run_small_plan(group, &plan))
            .collect();
        for (index, result) in small_results {
            results[index] = result;
        }
        self.cancellation.check_flag()
    }

    fn run_small_plan(&self, group: &SolveGroup, plan: &SolvePlan) -> IndexedResults<T> {
        let indexes = list_indexes(&group.members);
        let solve = || self.solve(plan, &indexes);
        match self.cancellation.check().and_then(|()| solve()) {
            Ok(source) => self.look_up_slice(&source, &indexes),
            Err(error) => {
                let fail = |index| (index, Err(self.make_error(index, &error)));
                indexes.into_iter().map(fail).collect()
            }
        }
    }

    fn solve(&self, plan: &SolvePlan, indexes: &[usize]) -> Result<Source, Error> {
        let questions = self.list_questions(indexes);
        let solver = &self.tablebase.solver;
        solver.solve(plan, Purpose::Questions(&questions))
    }

    fn list_questions(&self, indexes: &[usize]) -> Vec<Question> {
        let indexes = indexes.iter();
        indexes.map(|&index| self.get_question(index)).collect()
    }

    /// The result for the question at `index` when its solve gave `error`.
    fn make_error(&self, index: usize, error: &Error) -> Error {
        let position = self.get_position(index);
        self.tablebase.explain_refusal(error.clone(), &position)
    }
}
