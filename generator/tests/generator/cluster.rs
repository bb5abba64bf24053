//! Cluster builds, with the coordinator and the workers in one process.

use std::assert_matches;
use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use boxbase_generator::{Build, Coordinator, Error, GradeTasks, Task, Worker};

use crate::resuming::damage_first_record;
use crate::support::*;

/// A coordinator and two workers, with a scheduler that picks the least convenient task.
struct Cluster {
    coordinator: Coordinator,
    workers: [Worker; 2],
    grades: Vec<GradeTasks>,
    /// The digest of each finished task, by task ID.
    digests: HashMap<usize, String>,
}

impl Cluster {
    fn start(build: &Build) -> Self {
        let coordinator = Coordinator::new(build.clone()).unwrap();
        Self {
            workers: [(); 2].map(|()| Worker::new(build).unwrap()),
            grades: coordinator.list_tasks(2),
            digests: HashMap::new(),
            coordinator,
        }
    }

    /// Runs tasks until all of `self.grades[index]` are finished, and returns their digests. The
    /// last ready task of that grade and the next always runs first, and every fifth runs twice.
    fn run_tasks(&mut self, index: usize) -> Vec<String> {
        loop {
            let tasks = self.grades[index].tasks.iter();
            let digests = tasks.map(|task| self.digests.get(&task.strips.start).cloned());
            if let Some(digests) = digests.collect() {
                return digests;
            }
            let is_ready = |task: &&Task| {
                !self.digests.contains_key(&task.strips.start)
                    && task
                        .dependencies
                        .iter()
                        .all(|id| self.digests.contains_key(id))
            };
            let submitted = self.grades[index..].iter().take(2);
            let task = submitted
                .flat_map(|grade| &grade.tasks)
                .rfind(is_ready)
                .unwrap();
            self.workers.swap(0, 1);
            let digest = self.workers[0].run(task.strips.clone()).unwrap();
            if self.digests.len().is_multiple_of(5) {
                assert_eq!(self.workers[1].run(task.strips.clone()).unwrap(), digest);
            }
            self.digests.insert(task.strips.start, digest);
        }
    }

    /// Runs and commits the first `grade_count` grades.
    fn run_grades(mut self, grade_count: usize) -> Self {
        for index in 0..grade_count.min(self.grades.len()) {
            let digests = self.run_tasks(index);
            self.coordinator
                .commit_grade(&self.grades[index], &digests)
                .unwrap();
        }
        self
    }

    /// Runs all grades, and returns the bytes of the table.
    fn run_to_end(self) -> Vec<u8> {
        let built = self.run_grades(usize::MAX).coordinator.finish().unwrap();
        fs::read(built.path).unwrap()
    }
}

fn get_part_path(work_directory: &Path, task: &Task) -> PathBuf {
    work_directory.join(format!("{}-{}.part", task.strips.start, task.strips.end))
}

#[test]
fn a_cluster_gives_the_bytes_of_a_local_build_and_either_resumes_the_other() {
    for (root, options) in [
        ("4x4/0,5,22,37", with_keep_every(1)),
        ("2x7", with_keep_every(3)),
        ("3x4", with_depth(4)),
    ] {
        let expected = build_bytes(root, options);
        let directory = tempfile::tempdir().unwrap();
        let build = create_build(root, directory.path(), options);

        run_until(&build, 30);
        assert!(Cluster::start(&build).run_to_end() == expected);
        assert_eq!(list_names(directory.path()).len(), 1);

        fs::remove_file(build.path()).unwrap();
        drop(Cluster::start(&build).run_grades(5));
        drop(Cluster::start(&build).run_grades(3));
        assert!(run_to_end(&build) == expected);
    }
}

#[test]
fn workers_with_minimum_memory_give_the_same_bytes() {
    let root = "3x5/0,9,21,30";
    let directory = tempfile::tempdir().unwrap();
    let options = with_minimum_memory(root, with_keep_every(1));
    let build = create_build(root, directory.path(), options);
    assert!(build.cost().read > 0);
    assert!(Cluster::start(&build).run_to_end() == build_bytes(root, with_keep_every(1)));
}

#[test]
fn a_build_with_remaining_tasks_does_not_finish() {
    let directory = tempfile::tempdir().unwrap();
    let build = create_build("3x3", directory.path(), with_keep_every(1));
    let coordinator = Cluster::start(&build).run_grades(4).coordinator;
    assert_matches!(coordinator.finish(), Err(Error::MissingStrip(_)));
    assert!(!build.path().exists());
}

#[test]
fn workers_never_read_records_that_an_earlier_run_left_damaged() {
    let directory = tempfile::tempdir().unwrap();
    let build = create_build("3x4", directory.path(), with_keep_every(3));
    run_until(&build, 70);
    let work_directory = directory.path().join("3x4.work");
    damage_first_record(&work_directory);
    for path in list_paths(&work_directory, "part") {
        modify_file(&path, |bytes| {
            for byte in bytes.iter_mut().skip(100).step_by(5003) {
                *byte ^= 1;
            }
        });
    }
    assert!(Cluster::start(&build).run_to_end() == build_bytes("3x4", with_keep_every(3)));
}

#[test]
fn a_damaged_part_or_a_wrong_digest_costs_only_its_own_task() {
    // Neither this grade nor the previous one is stored, so only their parts hold them.
    const GRADE: usize = 8;
    let corruptions: [fn(&Path, &mut String); 3] = [
        |path, _| flip_last_byte(path),
        |path, _| modify_file(path, |bytes| bytes.truncate(bytes.len() - 1)),
        |_, digest| *digest = "0".repeat(64),
    ];
    let expected = build_bytes("3x3", with_keep_every(3));
    for corrupt in corruptions {
        let directory = tempfile::tempdir().unwrap();
        let build = create_build("3x3", directory.path(), with_keep_every(3));
        let mut cluster = Cluster::start(&build).run_grades(GRADE);
        let mut digests = cluster.run_tasks(GRADE);
        let task = cluster.grades[GRADE].tasks[0].clone();
        let part_path = get_part_path(&directory.path().join("3x3.work"), &task);
        corrupt(&part_path, &mut digests[0]);
        assert_matches!(
            cluster.coordinator.commit_grade(&cluster.grades[GRADE], &digests),
            Err(Error::DamagedWorkFile(path)) if path == part_path
        );

        cluster.coordinator.rescan().unwrap();
        cluster.grades = cluster.coordinator.list_tasks(2);
        cluster.digests.clear();
        assert_eq!(cluster.grades[0].grade, GRADE);
        assert_matches!(&cluster.grades[0].tasks[..], [only] if only.strips == task.strips);
        assert!(cluster.run_to_end() == expected);
    }
}

#[test]
fn each_strip_is_in_one_task_which_comes_after_its_dependencies() {
    let directory = tempfile::tempdir().unwrap();
    let build = create_build("4x4", directory.path(), with_keep_every(1));
    let coordinator = Coordinator::new(build).unwrap();
    for worker_count in [1, 2, 50] {
        let mut task_ids = HashSet::new();
        let mut strips = Vec::new();
        let grades = coordinator.list_tasks(worker_count);
        for task in grades.into_iter().flat_map(|grade| grade.tasks) {
            assert!(task.dependencies.iter().all(|id| task_ids.contains(id)));
            task_ids.insert(task.strips.start);
            strips.extend(task.strips);
        }
        strips.sort_unstable();
        assert!(strips.len() > task_ids.len());
        assert!(strips.iter().copied().eq(0..strips.len()));
    }
}

#[test]
fn a_worker_rejects_a_damaged_or_incompatible_plan_and_the_next_run_replaces_it() {
    let directory = tempfile::tempdir().unwrap();
    let build = create_build("2x3", directory.path(), with_keep_every(1));
    let plan_path = directory.path().join("2x3.work/plan");
    assert_matches!(Worker::new(&build).err(), Some(Error::File { .. }));

    drop(Coordinator::new(build.clone()).unwrap());
    let intact = fs::read(&plan_path).unwrap();
    for offset in (0..30).chain((30..intact.len()).step_by(intact.len() / 40)) {
        let mut flipped = intact.clone();
        flipped[offset] ^= 0x40;
        for bytes in [&flipped, &intact[..offset]] {
            fs::write(&plan_path, bytes).unwrap();
            assert_matches!(
                Worker::new(&build).err(),
                Some(Error::DamagedWorkFile(path)) if path == plan_path,
                "at offset {offset}"
            );
        }
    }

    let release = b"\x050.0.0";
    let checksum = crc32fast::hash(release).to_le_bytes();
    fs::write(
        &plan_path,
        [&6u64.to_le_bytes()[..], &checksum, release].concat(),
    )
    .unwrap();
    assert_matches!(
        Worker::new(&build).err(),
        Some(Error::ReleaseMismatch { coordinator, .. }) if coordinator == "0.0.0"
    );

    assert!(Cluster::start(&build).run_to_end() == build_bytes("2x3", with_keep_every(1)));
}
