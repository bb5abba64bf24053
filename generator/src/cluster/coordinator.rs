//! The process of a cluster build that lists the tasks, checks their parts and writes the table.

use std::ops::Range;

use boxbase_solver::Monitor;
use rayon::ThreadPool;
use rayon::prelude::*;

use super::tasks::{self, GradeTasks};
use crate::build::{Build, BuildState, Built};
use crate::error::Error;
use crate::file_system;
use crate::work::{FileScan, StripStore, plan_file};

/// The coordinator of a cluster build. It holds the lock of the work directory.
pub struct Coordinator {
    build: Build,
    state: BuildState,
    pool: ThreadPool,
}

impl Coordinator {
    /// Locks the build, recovers the work of earlier local or cluster runs, and writes the plan
    /// for the workers.
    ///
    /// # Errors
    /// Fails as [`Build::run`] does.
    pub fn new(build: Build) -> Result<Self, Error> {
        let pool = build.options().create_thread_pool()?;
        let mut state =
            pool.install(|| build.prepare(|cost| cost.peak_cluster_disk, &Monitor::silent()))?;
        if let BuildState::Unfinished(journal) = &mut state {
            plan_file::write_plan(&journal.store.plan, &journal.store.directory.plan_path())?;
            // The workers read the parts, not the table.
            journal.disable_table_caching();
        }
        Ok(Self { build, state, pool })
    }

    /// Lists the remaining tasks by grade, sized to keep `worker_count` workers busy.
    pub fn list_tasks(&self, worker_count: usize) -> Vec<GradeTasks> {
        let BuildState::Unfinished(journal) = &self.state else {
            return Vec::new();
        };
        tasks::list_tasks(
            &journal.store.plan,
            journal.list_pending_grades(),
            worker_count,
        )
    }

    /// Checks the parts of a finished grade, adds them to the table, and only then deletes the
    /// parts that they replace. Tasks of the next grade may already be running.
    ///
    /// `digests` has the result of [`Worker::run`](crate::Worker::run) for each task, in order.
    ///
    /// # Errors
    /// Fails if a part is missing or damaged, or the disk is full. Call [`Self::rescan`] to continue.
    pub fn commit_grade(&mut self, grade: &GradeTasks, digests: &[String]) -> Result<(), Error> {
        let BuildState::Unfinished(journal) = &mut self.state else {
            return Ok(());
        };
        let store = &*journal.store;
        let results: Vec<_> = self.pool.install(|| {
            let parts = grade.tasks.par_iter().zip(digests);
            parts
                .map(|(task, digest)| accept_part(store, &task.strips, digest))
                .collect()
        });
        results.into_iter().collect::<Result<(), _>>()?;
        journal.commit_grade(grade.grade)
    }

    /// Checks all work files again after a failure, so that [`Self::list_tasks`] includes whatever
    /// is missing or damaged.
    ///
    /// # Errors
    /// Fails if the work directory cannot be read or written.
    pub fn rescan(&mut self) -> Result<(), Error> {
        let BuildState::Unfinished(journal) = &mut self.state else {
            return Ok(());
        };
        plan_file::write_plan(&journal.store.plan, &journal.store.directory.plan_path())?;
        self.pool.install(|| journal.rescan())
    }

    /// Completes the table, and deletes the work files.
    ///
    /// # Errors
    /// Fails if a grade has not been committed, or the disk is full.
    pub fn finish(self) -> Result<Built, Error> {
        match self.state {
            BuildState::Unfinished(journal) => self
                .pool
                .install(|| self.build.finish(*journal, &Monitor::silent())),
            BuildState::Finished(built) => Ok(built),
        }
    }
}

/// Registers the part of `strips` if it passes its checksums and has the digest that its worker
/// computed. A damaged part is deleted.
fn accept_part(
    store: &StripStore,
    strips: &Range<usize>,
    expected_digest: &str,
) -> Result<(), Error> {
    let scan = FileScan::from_part(store, strips)?;
    match scan.compute_digest() {
        Ok(digest) if digest.to_hex().as_str() == expected_digest => {
            scan.register();
            Ok(())
        }
        Ok(_) | Err(Error::DamagedWorkFile(_)) => {
            let path = scan.path.clone();
            drop(scan);
            file_system::remove_file(&path)?;
            Err(Error::DamagedWorkFile(path))
        }
        Err(error) => Err(error),
    }
}
