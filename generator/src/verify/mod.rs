//! Verifies a table: its checksums, its published digest, and its values against the game's rules.

mod comparison;
mod deepest_grade;
mod digest;
mod plain_sweep;
mod rebuild;
mod rebuild_directory;
mod recurrence;
mod unfinished;

use std::ops::ControlFlow;
use std::path::PathBuf;

use boxbase_formats::index::Lookup;
use boxbase_formats::table::Table;
use boxbase_solver::{Monitor, Progress, available_memory};
use serde::Serialize;

pub use self::plain_sweep::compare_with_plain_sweep;
pub use self::rebuild::compare_with_rebuild;
pub use self::unfinished::{UnfinishedBuild, list_unfinished_builds};
use crate::build::BuildOptions;
use crate::error::Error;
use crate::file_system;

/// The options of [`verify`].
#[derive(Debug, Clone, Copy)]
pub struct VerifyOptions {
    /// The number of random positions to compare with their best moves.
    pub samples: usize,
    /// The seed for the random positions.
    pub seed: u64,
    /// The estimated seconds to spend on solving positions of an opening table's deepest grade.
    /// At least one solve runs, if it fits in memory.
    pub budget: f64,
    /// Whether to compare every cell with a new build and, if it fits in memory, every state with
    /// the plain sweep.
    pub full: bool,
    /// The number of threads, by default one per core.
    pub threads: Option<usize>,
    /// The memory cap of the process, in bytes. The default is half of the available memory.
    pub memory: Option<u64>,
}

impl Default for VerifyOptions {
    fn default() -> Self {
        Self {
            samples: 20_000,
            seed: 0,
            budget: 3.0,
            full: false,
            threads: None,
            memory: None,
        }
    }
}

/// The steps of [`verify`], in the order in which they run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Check {
    /// Reads every byte, for the checksums and the digest.
    Checksums,
    /// Compares random positions with their best moves.
    Samples,
    /// Solves positions of an opening table's deepest grade.
    Solves,
    /// Builds the table again.
    Build,
    /// Runs the plain sweep.
    PlainSweep,
    /// Compares every state with the plain sweep.
    States,
}

/// The strongest evidence that a verification found for a table's values.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckKind {
    /// Only some values were checked, so a few wrong cells could have been missed.
    Sampled,
    /// The file has the published digest, so every value equals that of the reference build.
    Digest,
    /// Every cell equals that of a new build.
    Full,
}

/// The checks that a table passed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Verified {
    /// The path of the table, or the name of a built-in table.
    #[serde(serialize_with = "file_system::serialize_path")]
    pub path: PathBuf,
    /// The size of the table in bytes, all of which pass their checksums.
    pub bytes: u64,
    /// The strongest check that was made.
    pub check: CheckKind,
    /// The table's BLAKE3 digest, in hexadecimal.
    pub digest: String,
    /// The published digest, which equals `digest`. `None` if none is published for this table.
    pub expected_digest: Option<&'static str>,
    /// The number of random positions whose value equals that of their best move.
    pub samples: usize,
    /// The number of positions of the deepest grade whose value equals a solve's. It is `None` for
    /// a whole table, and 0 if no solve fits in memory.
    pub solved: Option<usize>,
    /// The number of cells that equal a new build's. `None` without [`VerifyOptions::full`].
    pub cells: Option<u64>,
    /// The number of states that equal the plain sweep's. `None` without [`VerifyOptions::full`],
    /// or if the plain sweep does not fit in memory.
    pub states: Option<usize>,
}

/// Verifies `table`. `report` receives the progress of each check, and can cancel.
///
/// # Errors
/// - [`Error::Table`] if the file is damaged.
/// - [`Error::WrongValue`] for the first position that fails.
/// - [`Error::DigestMismatch`] if no such position is found, but the published digest differs.
/// - [`Error::NoValueChecked`] if no digest is published and `options` rule out all other checks.
/// - With [`VerifyOptions::full`], any error of [`Build::run`](crate::Build::run).
pub fn verify(
    table: &Table,
    options: VerifyOptions,
    report: impl FnMut(Check, Progress) -> ControlFlow<()> + Send,
) -> Result<Verified, Error> {
    let available = available_memory();
    let memory_cap = options
        .memory
        .map_or(available / 2, |cap| cap.min(available));
    let pool_options = BuildOptions {
        threads: options.threads,
        ..BuildOptions::default()
    };
    rebuild_directory::remove_stale_directories(table);
    let pool = pool_options.create_thread_pool()?;
    let verified = pool.install(|| run_checks(table, &options, memory_cap, report))?;

    if let Some(expected_digest) = verified.expected_digest
        && expected_digest != verified.digest
    {
        return Err(Error::DigestMismatch {
            path: verified.path,
            digest: verified.digest,
            expected_digest,
        });
    }
    let value_count = verified.samples + verified.solved.unwrap_or(0);
    if verified.check == CheckKind::Sampled && value_count == 0 {
        let reason = match verified.solved {
            Some(_) => format!("no solve fits in {} MiB of memory", memory_cap >> 20),
            None => "the number of samples is 0".into(),
        };
        let path = verified.path;
        return Err(Error::NoValueChecked { path, reason });
    }
    Ok(verified)
}

fn run_checks(
    table: &Table,
    options: &VerifyOptions,
    memory_cap: u64,
    mut report: impl FnMut(Check, Progress) -> ControlFlow<()> + Send,
) -> Result<Verified, Error> {
    let (checksum_result, digest) = rayon::join(
        || table.check(),
        || digest::compute_digest(table, &Monitor::new(|step| report(Check::Checksums, step))),
    );
    checksum_result?;
    let digest = digest?;
    let expected_digest = digest::find_published_digest(table.index());
    let samples = recurrence::check_samples(
        table,
        options,
        &Monitor::new(|step| report(Check::Samples, step)),
    )?;
    let mut verified = Verified {
        path: table.path().into(),
        bytes: table.size(),
        check: expected_digest.map_or(CheckKind::Sampled, |_| CheckKind::Digest),
        digest,
        expected_digest,
        samples,
        solved: None,
        cells: None,
        states: None,
    };
    if let Some(depth) = table.index().depth() {
        let report = |step| report(Check::Solves, step);
        let count = deepest_grade::compare_with_solves(table, depth, options, memory_cap, report)?;
        verified.solved = Some(count);
    }
    if options.full {
        let build_options = BuildOptions {
            threads: options.threads,
            memory: Some(memory_cap),
            // The table may have been built on the GPU, so the comparison does not use it.
            device: crate::Device::Cpu,
            ..BuildOptions::default()
        };
        let report_build = |step| report(Check::Build, step);
        verified.cells = Some(compare_with_rebuild(table, build_options, report_build)?);
        verified.states = compare_with_plain_sweep(table, memory_cap, report)?;
        verified.check = CheckKind::Full;
    }
    Ok(verified)
}
