//! The URL under which a manifest and its tables are published.

use std::fmt;
use std::str::FromStr;

use ureq::http::Uri;

use super::manifest::Manifest;
use crate::tables::{LocationError, has_table_name};

/// The HTTP or HTTPS URL of a directory that has a `manifest.json`. The URL of the manifest itself
/// parses to the same value.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BaseUrl(String);

impl BaseUrl {
    /// The URL of the file `name` in this directory.
    pub(crate) fn join(&self, name: &str) -> String {
        format!("{}/{name}", self.0)
    }
}

impl FromStr for BaseUrl {
    type Err = LocationError;

    fn from_str(text: &str) -> Result<Self, LocationError> {
        let reject = |reason: &str| Err(LocationError(reason.into()));
        let uri = match text.parse::<Uri>() {
            Ok(uri) => uri,
            Err(error) => return reject(&format!("the URL is invalid: {error}")),
        };
        let (Some(scheme @ ("http" | "https")), Some(authority)) =
            (uri.scheme_str(), uri.authority())
        else {
            return reject("a URL of tables starts with http:// or https://");
        };
        // Messages and logs show the URL, so it must hold no secret.
        if authority.as_str().contains('@') || text.contains(['?', '#']) {
            return reject("a URL of tables has no credentials, query or fragment");
        }
        if has_table_name(uri.path().as_ref()) {
            return reject("give the URL of the directory that has manifest.json, not of a table");
        }
        let path = match uri.path().rsplit_once('/') {
            Some((parent, Manifest::FILE_NAME)) => parent,
            _ => uri.path().trim_end_matches('/'),
        };
        Ok(Self(format!("{scheme}://{authority}{path}")))
    }
}

impl fmt::Display for BaseUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}
