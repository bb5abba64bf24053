//! Helpers that the test modules share.

use std::assert_matches;
use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};

use boxbase_formats::table::Table;
use boxbase_generator::verify::{self, Verified, VerifyOptions};
use boxbase_generator::{Build, BuildOptions, Built, Error, Progress, Warning};

pub fn create_build(root: &str, directory: &Path, options: BuildOptions) -> Build {
    Build::new(&root.parse().unwrap(), directory, options).unwrap()
}

/// Returns `build` with a warning handler, and the receiver of its warnings.
pub fn collect_warnings(build: Build) -> (Build, Receiver<Warning>) {
    let (sender, receiver) = mpsc::channel();
    let build = build.with_warning_handler(move |warning| sender.send(warning).unwrap());
    (build, receiver)
}

pub fn try_run(build: &Build) -> Result<Built, Error> {
    build.run(|_| ControlFlow::Continue(()))
}

/// Runs `build` to the end, and returns the bytes of its table.
pub fn run_to_end(build: &Build) -> Vec<u8> {
    fs::read(try_run(build).unwrap().path).unwrap()
}

/// Cancels `build` at `stop_percent`, and returns the percentage at which it started.
pub fn run_until(build: &Build, stop_percent: u64) -> u64 {
    let mut start_percent = None;
    let result = build.run(|Progress { done, total }| {
        let percent = 100 * done / total;
        start_percent.get_or_insert(percent);
        if percent >= stop_percent {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    });
    assert_matches!(result, Err(Error::Interrupted));
    start_percent.unwrap()
}

/// Builds a table in a temporary directory, and returns its bytes.
pub fn build_bytes(root: &str, options: BuildOptions) -> Vec<u8> {
    let directory = tempfile::tempdir().unwrap();
    run_to_end(&create_build(root, directory.path(), options))
}

pub fn open_table(bytes: Vec<u8>) -> Table {
    Table::from_bytes("some.bbt".as_ref(), bytes).unwrap()
}

pub fn build_table(root: &str, options: BuildOptions) -> Table {
    open_table(build_bytes(root, options))
}

pub fn with_keep_every(step: usize) -> BuildOptions {
    BuildOptions {
        keep_every: Some(step),
        ..BuildOptions::default()
    }
}

pub fn with_depth(depth: usize) -> BuildOptions {
    BuildOptions {
        depth: Some(depth),
        ..BuildOptions::default()
    }
}

pub fn with_threads(thread_count: usize, options: BuildOptions) -> BuildOptions {
    BuildOptions {
        threads: Some(thread_count),
        ..options
    }
}

/// Returns `options` with the lowest cap under which `root` builds, so most sources are on disk.
pub fn with_minimum_memory(root: &str, mut options: BuildOptions) -> BuildOptions {
    let directory = tempfile::tempdir().unwrap();
    let cost = create_build(root, directory.path(), options).cost();
    options.memory = Some(cost.least_memory);
    let result = create_build(root, directory.path(), options).run(|_| ControlFlow::Break(()));
    if let Err(Error::Memory { needed, .. }) = result {
        options.memory = Some(needed);
    }
    options
}

pub fn with_samples(samples: usize) -> VerifyOptions {
    VerifyOptions {
        samples,
        budget: 0.0,
        ..VerifyOptions::default()
    }
}

pub fn verify_table(table: &Table, options: VerifyOptions) -> Result<Verified, Error> {
    verify::verify(table, options, |_, _| ControlFlow::Continue(()))
}

/// Returns the number of states, all of which equal the plain sweep's.
pub fn check_all_states(table: &Table) -> Result<Option<usize>, Error> {
    verify::compare_with_plain_sweep(table, u64::MAX, |_, _| ControlFlow::Continue(()))
}

/// Lists the file names in `directory`, sorted.
pub fn list_names(directory: &Path) -> Vec<String> {
    let mut names: Vec<_> = fs::read_dir(directory)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

/// Lists the paths in `directory` with `extension`, of which there must be at least one.
pub fn list_paths(directory: &Path, extension: &str) -> Vec<PathBuf> {
    let mut paths: Vec<_> = list_names(directory)
        .iter()
        .map(|name| directory.join(name))
        .collect();
    paths.retain(|path| path.extension() == Some(extension.as_ref()));
    assert!(!paths.is_empty(), "no .{extension} file in {directory:?}");
    paths
}

pub fn modify_file(path: &Path, modify: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(path).unwrap();
    modify(&mut bytes);
    fs::write(path, bytes).unwrap();
}

/// Flips one bit of the last byte of a file, which belongs to a checksum.
pub fn flip_last_byte(path: &Path) {
    modify_file(path, |bytes| *bytes.last_mut().unwrap() ^= 1);
}
