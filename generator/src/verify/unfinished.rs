//! Finds unfinished builds, so that verifying their position does not pass on another table.

use std::path::{Path, PathBuf};

use boxbase_formats::index::Index;
use boxbase_formats::table;
use boxbase_game::{Position, Symmetry};

use crate::work::WorkDirectory;

/// A work directory whose table does not exist yet.
#[derive(Debug, Clone)]
pub struct UnfinishedBuild(WorkDirectory);

impl UnfinishedBuild {
    /// The path of the work directory.
    pub fn path(&self) -> PathBuf {
        self.0.path().into()
    }

    /// Whether `position` is below the root of this build. Until the build has written its header,
    /// only the board in its name is compared.
    pub fn covers(&self, position: &Position) -> bool {
        if let Ok(header) = self.0.read_header() {
            return Index::find_image_below(&header.index.root, &position.peel().quiet).is_some();
        }
        let stem = self
            .0
            .path()
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy();
        Symmetry::ALL.iter().any(|symmetry| {
            let suffix = stem.strip_prefix(&symmetry.map_position(position).size_text());
            suffix.is_some_and(|suffix| suffix.is_empty() || suffix.starts_with('-'))
        })
    }
}

/// Lists the unfinished builds in `tables_directory`, sorted by name.
pub fn list_unfinished_builds(tables_directory: &Path) -> Vec<UnfinishedBuild> {
    WorkDirectory::list_in(tables_directory)
        .into_iter()
        .filter(|directory| !directory.path().with_extension(table::EXTENSION).exists())
        .map(UnfinishedBuild)
        .collect()
}
