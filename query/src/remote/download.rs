//! Copies the tables of a manifest into a directory.
//!
//! A table is received into `NAME.partial`, from which an interrupted download resumes. It gets its
//! final name only after its digest matches the manifest's.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use boxbase_formats::table::{self, Fault, Table};
use boxbase_solver::Progress;
use serde::Serialize;

use super::client::{Client, FileResponse, RequestError};
use super::manifest::{Manifest, ManifestEntry, Reporter, hash_file};
use super::{BaseUrl, FileProgress, FileStep, RemoteOptions};
use crate::error::{Error, Unreadable, serialize_path};

/// The most bytes that are read from the network and written in one step.
const CHUNK_BYTES: usize = 256 << 10;

/// A table that is complete in the destination directory.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Downloaded {
    /// The table's file.
    #[serde(serialize_with = "serialize_path")]
    pub path: PathBuf,
    /// The size of the file in bytes.
    pub bytes: u64,
    /// False if a file with the manifest's digest was already there.
    pub is_new: bool,
}

/// Copies the tables called `names`, or all if there are none, from the manifest at `url` into
/// `directory`. A name may omit `.bbt`.
///
/// An existing file is kept if it has the manifest's digest, and replaced only if it is empty or a
/// damaged table. After an error or a cancellation, the same call resumes.
///
/// # Errors
/// If a name is not in the manifest, another file has a table's name, the server fails, a digest does
/// not match, a file cannot be written, or `report` cancels the work.
pub fn download(
    url: &BaseUrl,
    names: &[String],
    directory: &Path,
    options: RemoteOptions,
    mut report: impl FnMut(FileProgress) -> ControlFlow<()>,
) -> Result<Vec<Downloaded>, Error> {
    let client = Client::for_downloads(url, options);
    let manifest = Manifest::fetch(&client)?;
    let entries = select_entries(&manifest, names)
        .map_err(|message| Unreadable::from_message(url.join(Manifest::FILE_NAME), message))?;
    fs::create_dir_all(directory).map_err(|error| Unreadable::new(directory, error))?;
    let download_entry = |entry| download_table(&client, entry, directory, &mut report);
    entries.into_iter().map(download_entry).collect()
}

fn select_entries<'a>(
    manifest: &'a Manifest,
    names: &[String],
) -> Result<Vec<&'a ManifestEntry>, String> {
    if names.is_empty() {
        return Ok(manifest.tables.iter().collect());
    }
    let find_entry = |name: &String| {
        let full_name = format!("{name}.{}", table::EXTENSION);
        let mut entries = manifest.tables.iter();
        let entry = entries.find(|entry| [name, &full_name].contains(&&entry.name));
        entry.ok_or_else(|| {
            let listed: Vec<_> = manifest.tables.iter().map(|entry| &*entry.name).collect();
            format!(
                "no table is called {name}; it lists [{:.500}]",
                listed.join(", ")
            )
        })
    };
    names.iter().map(find_entry).collect()
}

fn download_table(
    client: &Client,
    entry: &ManifestEntry,
    directory: &Path,
    report: &mut Reporter,
) -> Result<Downloaded, Error> {
    let path = directory.join(&entry.name);
    let is_new = !is_already_downloaded(entry, &path, report)?;
    if is_new {
        let mut download = PartialDownload::open(client, entry, &path)?;
        let result = download.complete(report);
        if result.is_err() && download.length == 0 {
            // The error of the download is the one to report.
            let _ = fs::remove_file(&download.path);
        }
        result?;
        fs::rename(&download.path, &path).map_err(|error| Unreadable::new(&path, error))?;
        // Some file systems cannot sync a directory. If a crash undoes the rename, the next download
        // finds the partial file complete.
        let _ = File::open(directory).and_then(|directory| directory.sync_all());
    }
    Ok(Downloaded {
        path,
        bytes: entry.size,
        is_new,
    })
}

/// Whether the file at `path` is the table of `entry`. Fails if it is another file that may be of value.
fn is_already_downloaded(
    entry: &ManifestEntry,
    path: &Path,
    report: &mut Reporter,
) -> Result<bool, Error> {
    let size = match path.metadata() {
        Ok(metadata) => metadata.len(),
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(false),
        Err(error) => return Err(Unreadable::new(path, error).into()),
    };
    if size == entry.size && hash_file(path, &entry.name, report)? == entry.digest {
        return Ok(true);
    }
    let is_damaged = matches!(
        Table::open(path).and_then(|table| table.check()),
        Err(table::Error::Unreadable {
            fault: Fault::Truncated | Fault::ChecksumMismatch(_),
            ..
        })
    );
    if size == 0 || is_damaged {
        return Ok(false);
    }
    let message = "this file differs from the manifest's and is not a damaged table, so it is not \
                   replaced; move or delete it";
    Err(Unreadable::from_message(path, message).into())
}

/// The locked `NAME.partial` file of one table.
struct PartialDownload<'a> {
    client: &'a Client,
    entry: &'a ManifestEntry,
    path: PathBuf,
    file: File,
    /// The bytes that the file has.
    length: u64,
}

impl<'a> PartialDownload<'a> {
    fn open(
        client: &'a Client,
        entry: &'a ManifestEntry,
        table_path: &Path,
    ) -> Result<Self, Error> {
        let path = table_path.with_added_extension("partial");
        let open = || {
            let mut options = File::options();
            let mut file = options
                .write(true)
                .create(true)
                .truncate(false)
                .open(&path)?;
            // A file system without locks gives another error, and the digest check still holds.
            if let Err(TryLockError::WouldBlock) = file.try_lock() {
                return Err(io::Error::other("another download is writing this file"));
            }
            let length = file.seek(SeekFrom::End(0))?;
            Ok((file, length))
        };
        let (file, length) = open().map_err(|error| Unreadable::new(&path, error))?;
        Ok(Self {
            client,
            entry,
            path,
            file,
            length,
        })
    }

    fn make_file_error(&self, error: io::Error) -> Error {
        Unreadable::new(&self.path, error).into()
    }

    fn make_server_error(&self, fault: impl Into<Fault>) -> Error {
        Unreadable::new(self.client.base_url.join(&self.entry.name), fault).into()
    }

    fn truncate(&mut self) -> Result<(), Error> {
        self.length = 0;
        let result = self.file.set_len(0).and_then(|()| self.file.rewind());
        result.map_err(|error| self.make_file_error(error))
    }

    /// Receives the rest of the file, syncs it, and checks its digest and its header.
    fn complete(&mut self, report: &mut Reporter) -> Result<(), Error> {
        let is_resumed = self.length > 0;
        self.receive_rest(report)?;
        let result = self.file.sync_all();
        result.map_err(|error| self.make_file_error(error))?;
        let digest = hash_file(&self.path, &self.entry.name, report)?;
        let fault = if digest == self.entry.digest {
            match Table::open(&self.path) {
                Ok(_) => return Ok(()),
                Err(error) => Unreadable::from_table_error(&self.path, error).fault,
            }
        } else if is_resumed {
            // The first part may be of an earlier version of the table.
            self.truncate()?;
            return self.complete(report);
        } else {
            let expected = &self.entry.digest;
            let message =
                format!("the download has the digest {digest}, but the manifest says {expected}");
            io::Error::other(message).into()
        };
        self.truncate()?;
        Err(self.make_server_error(fault))
    }

    fn receive_rest(&mut self, report: &mut Reporter) -> Result<(), Error> {
        let client = self.client;
        while self.length < self.entry.size {
            let initial_length = self.length;
            let result = client.retry(|| match self.receive_response(report) {
                // A connection that made progress before it broke does not use up a retry.
                Err(error) if error.is_transient && self.length > initial_length => Ok(Ok(())),
                result => result,
            });
            result.map_err(|error| self.make_server_error(error))??;
        }
        Ok(())
    }

    /// Appends one response to the file. The inner error is a cancellation or a failed write.
    fn receive_response(
        &mut self,
        report: &mut Reporter,
    ) -> Result<Result<(), Error>, RequestError> {
        let ManifestEntry { name, size, .. } = self.entry;
        let range = self.length..*size;
        let mut reader = match self.client.request_range(name, &range, *size)? {
            FileResponse::Range(body) => body.into_reader(),
            FileResponse::WholeFile(body) => {
                let mut reader = body.into_reader();
                let skipped = io::copy(&mut (&mut reader).take(range.start), &mut io::sink());
                skipped.map_err(RequestError::from_network_error)?;
                reader
            }
        };
        let mut buffer = vec![0; CHUNK_BYTES];
        while self.length < *size {
            let progress = FileProgress {
                name,
                step: FileStep::Download,
                bytes: Progress {
                    done: self.length,
                    total: *size,
                },
            };
            if report(progress).is_break() {
                return Ok(Err(Error::Stopped));
            }
            let read = (&mut reader).take(size - self.length).read(&mut buffer);
            let count = match read.map_err(RequestError::from_network_error)? {
                0 => {
                    let error = io::Error::from(io::ErrorKind::UnexpectedEof);
                    return Err(RequestError::from_network_error(error));
                }
                count => count,
            };
            if let Err(error) = self.file.write_all(&buffer[..count]) {
                return Ok(Err(self.make_file_error(error)));
            }
            self.length += count as u64;
        }
        Ok(Ok(()))
    }
}
