//! Where tables are, and the options for reading them.

use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

#[cfg(feature = "remote")]
use crate::remote::{BaseUrl, RemoteOptions};

/// A location of tables. Text that starts with a scheme such as `https://` parses as a URL, and any
/// other text as a directory.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Location {
    /// A directory of table files. It need not exist.
    Directory(PathBuf),
    /// A directory on a server, whose manifest lists its tables.
    #[cfg(feature = "remote")]
    Url(BaseUrl),
}

/// Why a URL is not a location of tables.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct LocationError(pub(crate) String);

impl Location {
    /// Parses a command-line argument or a path, which need not be Unicode.
    ///
    /// # Errors
    /// If it is a URL that cannot be a location.
    pub fn parse(text: impl AsRef<OsStr>) -> Result<Self, LocationError> {
        let text = text.as_ref();
        // One letter before the colon is a Windows drive.
        let is_scheme = |name: &str| name.len() > 1 && name.chars().all(char::is_alphanumeric);
        let has_scheme = |text: &&str| {
            text.split_once("://")
                .is_some_and(|(name, _)| is_scheme(name))
        };
        match text.to_str().filter(has_scheme) {
            None => Ok(Self::Directory(text.into())),
            #[cfg(feature = "remote")]
            Some(url) => url.parse().map(Self::Url),
            #[cfg(not(feature = "remote"))]
            Some(_) => Err(LocationError(
                "a URL of tables needs the feature `remote` of boxbase-query".into(),
            )),
        }
    }

    /// The path, if this is a directory.
    pub fn as_directory(&self) -> Option<&Path> {
        match self {
            Self::Directory(path) => Some(path),
            #[cfg(feature = "remote")]
            Self::Url(_) => None,
        }
    }

    /// Whether this is a directory that does not exist, which is often a typing error.
    pub fn is_missing_directory(&self) -> bool {
        self.as_directory().is_some_and(|path| !path.exists())
    }
}

impl FromStr for Location {
    type Err = LocationError;

    fn from_str(text: &str) -> Result<Self, LocationError> {
        Self::parse(text)
    }
}

impl From<&Path> for Location {
    fn from(directory: &Path) -> Self {
        Self::Directory(directory.into())
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Directory(path) => path.display().fmt(formatter),
            #[cfg(feature = "remote")]
            Self::Url(url) => url.fmt(formatter),
        }
    }
}

/// How a tablebase reads its tables.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct OpenOptions {
    /// Whether to read table files through memory maps. Lookups are a little faster, but on Unix the
    /// process is killed if another program truncates a table, as `cp` over it does.
    pub mmap: bool,
    /// How URLs are read.
    #[cfg(feature = "remote")]
    pub remote: RemoteOptions,
}

impl OpenOptions {
    /// The same options with another [`Self::mmap`].
    #[must_use]
    pub fn with_mmap(mut self, mmap: bool) -> Self {
        self.mmap = mmap;
        self
    }

    /// The same options with another [`Self::remote`].
    #[cfg(feature = "remote")]
    #[must_use]
    pub fn with_remote(mut self, remote: RemoteOptions) -> Self {
        self.remote = remote;
        self
    }
}
