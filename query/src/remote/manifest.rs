//! `manifest.json`: the list of the tables in a published directory.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read, Write};
use std::ops::ControlFlow;
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use boxbase_formats::index::Lookup;
use boxbase_formats::table::Table;
use boxbase_game::Position;
use boxbase_solver::Progress;
use serde::{Deserialize, Serialize};

use super::client::Client;
use super::{FileProgress, FileStep};
use crate::error::{Error, Unreadable, get_file_name};
use crate::tables::{has_table_name, list_table_paths};

/// The largest manifest that is fetched. It has space for tens of thousands of tables.
const MAX_MANIFEST_BYTES: u64 = 16 << 20;
/// A name and the suffix of an unfinished download must fit the 255 bytes that file systems allow.
const MAX_NAME_BYTES: usize = 200;
/// How many bytes of a file are hashed between two progress reports.
const HASH_CHUNK_BYTES: u64 = 16 << 20;

/// Receives progress, and may cancel the work.
pub(super) type Reporter<'a> = dyn FnMut(FileProgress) -> ControlFlow<()> + 'a;

/// The tables of a published directory.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    /// One entry for each table file.
    pub tables: Vec<ManifestEntry>,
}

/// One table of a [`Manifest`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ManifestEntry {
    /// The file name. It ends in `.bbt`, and has only ASCII letters, digits and `.-_@`.
    pub name: String,
    /// The table covers this position and the positions below it.
    pub root: Position,
    /// The size of the file in bytes.
    pub size: u64,
    /// The BLAKE3 digest of the file, in hexadecimal.
    pub digest: String,
}

impl Manifest {
    /// The manifest's file name in its directory.
    pub const FILE_NAME: &str = "manifest.json";

    /// Checks every checksum of every table in `directory`, and atomically writes their manifest there.
    ///
    /// # Errors
    /// If a table is damaged or has a name that a manifest does not allow, if the manifest cannot be
    /// written, or if `report` cancels the work. An earlier manifest is then left as it was.
    pub fn write(
        directory: &Path,
        mut report: impl FnMut(FileProgress) -> ControlFlow<()>,
    ) -> Result<Self, Error> {
        let mut tables = Vec::new();
        for path in list_table_paths(directory)? {
            let name = get_file_name(&path);
            validate_name(&name).map_err(|message| Unreadable::from_message(&path, message))?;
            let table = Table::open(&path)?;
            table.check()?;
            tables.push(ManifestEntry {
                root: table.index().root,
                size: table.size(),
                digest: hash_file(&path, &name, &mut report)?,
                name,
            });
        }
        let manifest = Self { tables };
        let path = directory.join(Self::FILE_NAME);
        let result = manifest.write_json(&path);
        result.map_err(|error| Unreadable::new(path, error))?;
        Ok(manifest)
    }

    fn write_json(&self, path: &Path) -> io::Result<()> {
        let mut file = AtomicWriteFile::open(path)?;
        writeln!(file, "{}", serde_json::to_string_pretty(self)?)?;
        file.commit()
    }

    /// Fetches and validates the manifest of the client's server.
    pub(super) fn fetch(client: &Client) -> Result<Self, Unreadable> {
        let url = client.base_url.join(Self::FILE_NAME);
        match client.fetch_file(Self::FILE_NAME, MAX_MANIFEST_BYTES) {
            Ok(json) => {
                Self::parse(&json).map_err(|message| Unreadable::from_message(url, message))
            }
            Err(error) => Err(Unreadable::new(url, error)),
        }
    }

    fn parse(json: &[u8]) -> Result<Self, String> {
        if json.trim_ascii_start().starts_with(b"<") {
            return Err("the server answered with an HTML page, not with a manifest".into());
        }
        let mut manifest: Self = serde_json::from_slice(json)
            .map_err(|error| format!("not a Boxbase manifest ({:.200})", error.to_string()))?;
        let mut names = HashSet::new();
        for ManifestEntry { name, digest, .. } in &mut manifest.tables {
            validate_name(name)?;
            // Some file systems ignore case.
            if !names.insert(name.to_ascii_lowercase()) {
                return Err(format!("the manifest lists {name} twice"));
            }
            let hash = blake3::Hash::from_hex(&digest)
                .map_err(|error| format!("the digest of {name} is invalid: {error}"))?;
            *digest = hash.to_string();
        }
        Ok(manifest)
    }
}

/// Accepts only names that denote a file directly inside a directory, both as a path on every platform
/// and as a URL without escaping.
fn validate_name(name: &str) -> Result<(), String> {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b".-_@".contains(&byte);
    if name.len() <= MAX_NAME_BYTES && name.bytes().all(is_allowed) && has_table_name(name.as_ref())
    {
        return Ok(());
    }
    let shown_name: String = name.chars().take(MAX_NAME_BYTES).collect();
    Err(format!(
        "a manifest cannot list {shown_name:?}: a name ends in .bbt, does not start with a dot, and has at most \
         {MAX_NAME_BYTES} ASCII letters, digits and .-_@"
    ))
}

/// The hexadecimal BLAKE3 digest of the file at `path`. Progress is reported under `name`.
pub(super) fn hash_file(path: &Path, name: &str, report: &mut Reporter) -> Result<String, Error> {
    let to_error = |error| Unreadable::new(path, error);
    let file = File::open(path).map_err(to_error)?;
    let total = file.metadata().map_err(to_error)?.len();
    let mut hasher = blake3::Hasher::new();
    loop {
        let done = hasher.count();
        let progress = FileProgress {
            name,
            step: FileStep::Hash,
            bytes: Progress { done, total },
        };
        report(progress).continue_value().ok_or(Error::Stopped)?;
        let chunk = (&file).take(HASH_CHUNK_BYTES);
        hasher.update_reader(chunk).map_err(to_error)?;
        if hasher.count() == done {
            return Ok(hasher.finalize().to_string());
        }
    }
}
