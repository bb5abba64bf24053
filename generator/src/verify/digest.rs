//! Computes a table's BLAKE3 digest, and finds the digest that `data/` publishes for it.

use std::path::Path;

use boxbase_formats::index::Index;
use boxbase_formats::table::Table;
use boxbase_game::Position;
use boxbase_solver::Monitor;

use crate::build::{Build, BuildOptions};
use crate::error::Error;

const READ_BUFFER_BYTES: u64 = 1 << 20;

/// Returns the digest of the whole file, in hexadecimal. Progress is in bytes.
pub fn compute_digest(table: &Table, monitor: &Monitor<'_>) -> Result<String, Error> {
    monitor.set_total(table.size());
    let mut hasher = blake3::Hasher::new();
    let mut buffer = Vec::new();
    for offset in (0..table.size()).step_by(READ_BUFFER_BYTES as usize) {
        monitor.check_cancelled()?;
        buffer.resize(READ_BUFFER_BYTES.min(table.size() - offset) as usize, 0);
        table.read_bytes(offset, &mut buffer)?;
        hasher.update(&buffer);
        monitor.advance(buffer.len() as u64);
    }
    Ok(hasher.finalize().to_string())
}

/// Finds the published digest of the table with the root and the stored grades of `index`.
/// The table's file name is irrelevant.
pub fn find_published_digest(index: &Index) -> Option<&'static str> {
    let is_same_table = |command| {
        let (root, options) = parse_build_command(command)?;
        if root.peel().quiet != index.root {
            return Some(false);
        }
        let options = Build::new(&root, Path::new(""), options).ok()?.options();
        Some(options.depth == index.depth() && options.keep_every == Some(index.keep_every()))
    };
    list_published_digests()
        .find(|&(_, command)| is_same_table(command) == Some(true))
        .map(|(digest, _)| digest)
}

/// Lists the digest and the build command of each published table. They are the last two columns.
fn list_published_digests() -> impl Iterator<Item = (&'static str, &'static str)> {
    let files = [boxbase_data::OPENINGS_TSV, boxbase_data::BUILT_IN_TSV];
    let rows = files.into_iter().flat_map(|text| text.lines().skip(1));
    rows.filter_map(|row| {
        let mut columns = row.rsplit('\t');
        let command = columns.next()?;
        Some((columns.next()?, command))
    })
}

/// Parses the root, and the options that affect the bytes, from `boxbase build ROOT [OPTIONS]`.
fn parse_build_command(command: &str) -> Option<(Position, BuildOptions)> {
    let arguments: Vec<_> = command.strip_prefix("boxbase build ")?.split(' ').collect();
    let find_option = |name| {
        let pair = arguments.windows(2).find(|pair| pair[0] == name)?;
        pair[1].parse().ok()
    };
    let options = BuildOptions {
        depth: find_option("--depth"),
        keep_every: find_option("--keep-every"),
        ..BuildOptions::default()
    };
    Some((arguments[0].parse().ok()?, options))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_published_row_has_a_digest_and_a_valid_command() {
        assert!(list_published_digests().count() > 30);
        for (digest, command) in list_published_digests() {
            assert!(blake3::Hash::from_hex(digest).is_ok(), "{digest}");
            let (_, options) = parse_build_command(command).unwrap();
            assert_eq!(options.depth.is_some(), command.contains("--depth"));
        }
    }
}
