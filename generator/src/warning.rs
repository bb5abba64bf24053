//! Problems that a build recovers from, and the callback that receives them.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

/// A problem that costs a build time but does not change its table.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Warning {
    /// A file of an earlier run fails a checksum.
    #[error(
        "the work file {} is damaged at or after byte {offset}; the lost data is computed again",
        path.display()
    )]
    DamagedWorkFile {
        /// The path of the work file.
        path: PathBuf,
        /// The byte offset of the first damaged record.
        offset: u64,
    },
    /// A finished table that an opening build could have copied grades from is unusable.
    #[error("{cause}; the build does not use that table")]
    UnusableSourceTable {
        /// The error message, which names the table.
        cause: String,
    },
    /// The GPU failed, and the build resumes from its work files.
    #[error("continuing on the CPU after an error on the GPU: {cause}")]
    GpuFallback {
        /// The message of the GPU's error.
        cause: String,
    },
}

/// A shared callback for warnings. The default discards them.
#[derive(Clone, Default)]
pub(crate) struct WarningHandler(Option<Arc<dyn Fn(Warning) + Send + Sync>>);

impl WarningHandler {
    pub fn new(callback: impl Fn(Warning) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(callback)))
    }

    pub fn emit(&self, warning: Warning) {
        if let Some(callback) = &self.0 {
            callback(warning);
        }
    }
}

impl fmt::Debug for WarningHandler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("WarningHandler").finish_non_exhaustive()
    }
}
