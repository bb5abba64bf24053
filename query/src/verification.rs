//! Selects the tables that a user asks to verify, and verifies all tables of a tablebase.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use boxbase_formats::table::{self, Table};
use boxbase_game::Position;
use boxbase_generator::verify::{self, Check, UnfinishedBuild, Verified, VerifyOptions};
use boxbase_generator::{Error as BuildError, Progress};
use serde::{Serialize, Serializer};

use crate::error::{Error, Unreadable, serialize_path};
use crate::source::Source;
use crate::tablebase::Tablebase;
use crate::tables::Location;

/// The result of [`Tablebase::verify_all`] for one table.
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum TableVerification {
    /// The table passed every check.
    Passed(Verified),
    /// The table is damaged, wrong or unfinished, or a check could not run.
    Failed {
        /// The path of the table or of its work directory.
        #[serde(serialize_with = "serialize_path")]
        path: PathBuf,
        /// The cause. It serialises as its message.
        #[serde(serialize_with = "serialize_message")]
        error: BuildError,
    },
}

fn serialize_message<S: Serializer>(error: &BuildError, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(error)
}

impl Tablebase {
    /// Finds the table to verify for `position`: the first that covers it.
    ///
    /// # Errors
    /// Unless a whole table covers `position`, fails if a table for its board is unreadable or
    /// unfinished. Verifying another table would then give a misleading success.
    pub fn find_table_to_verify(&self, position: &Position) -> Result<Option<Source>, BuildError> {
        let source = self.find_table_covering(position).map_err(convert_error)?;
        if source.as_ref().is_some_and(Source::is_whole) {
            return Ok(source);
        }
        if let Some(failure) = self.tables.find_failure_for(position) {
            return Err(convert_error(failure.into()));
        }
        let mut builds = self.list_unfinished_builds().into_iter();
        match builds.find(|build| build.covers(position)) {
            Some(build) => Err(BuildError::UnfinishedTable(build.path())),
            None => Ok(source),
        }
    }

    /// Verifies every table file in every directory, and reports each unfinished build as a
    /// failure. Built-in and remote tables are not included. `report` receives the progress of
    /// each check on each table, and can cancel.
    ///
    /// # Errors
    /// Fails if a directory cannot be listed, an option is invalid, or `report` cancels.
    pub fn verify_all(
        &self,
        options: VerifyOptions,
        mut report: impl FnMut(&Path, Check, Progress) -> ControlFlow<()> + Send,
    ) -> Result<Vec<TableVerification>, BuildError> {
        let mut results = Vec::new();
        for path in self.table_paths().map_err(convert_error)? {
            let result = Table::open(&path)
                .map_err(BuildError::from)
                .and_then(|table| {
                    verify::verify(&table, options, |check, step| report(&path, check, step))
                });
            results.push(match result {
                Ok(verified) => TableVerification::Passed(verified),
                Err(error @ (BuildError::Interrupted | BuildError::Option(_))) => {
                    return Err(error);
                }
                Err(error) => TableVerification::Failed { path, error },
            });
        }
        for build in self.list_unfinished_builds() {
            results.push(TableVerification::Failed {
                path: build.path(),
                error: BuildError::UnfinishedTable(build.path()),
            });
        }
        Ok(results)
    }

    fn list_unfinished_builds(&self) -> Vec<UnfinishedBuild> {
        let directories = self.locations().iter().filter_map(Location::as_directory);
        directories
            .flat_map(verify::list_unfinished_builds)
            .collect()
    }
}

/// Converts an error of listing or opening tables.
fn convert_error(error: Error) -> BuildError {
    match error {
        Error::Table(failure) => {
            let Unreadable { path, fault, .. } = *failure;
            table::Error::Unreadable { path, fault }.into()
        }
        error => BuildError::System(std::io::Error::other(error)),
    }
}
