//! Writing manifests, rejecting invalid ones, and parsing locations.

use std::assert_matches;
use std::fs;
use std::ops::ControlFlow;

use boxbase_query::remote::{Manifest, ManifestEntry, download};
use boxbase_query::{Error, Location};
use tempfile::TempDir;

use super::mock_server::Response;
use super::{OPTIONS, TABLE_BYTES, TABLE_NAME, open_locations, publish_table, write_manifest};
use crate::parse_position;

#[test]
fn a_manifest_has_the_name_root_size_and_digest_of_each_table() {
    let (directory, _server) = publish_table();
    let json = fs::read(directory.path().join("manifest.json")).unwrap();
    let expected = ManifestEntry {
        name: TABLE_NAME.into(),
        root: parse_position("3x4"),
        size: TABLE_BYTES.len() as u64,
        digest: blake3::hash(&TABLE_BYTES).to_string(),
    };
    let manifest: Manifest = serde_json::from_slice(&json).unwrap();
    assert_eq!(manifest.tables, [expected]);
}

#[test]
fn a_damaged_table_is_not_published() {
    let (directory, _server) = publish_table();
    let manifest_path = directory.path().join("manifest.json");
    let earlier_manifest = fs::read(&manifest_path).unwrap();
    let mut bytes = TABLE_BYTES.clone();
    bytes[TABLE_BYTES.len() / 2] ^= 1;
    fs::write(directory.path().join(TABLE_NAME), bytes).unwrap();
    let result = Manifest::write(directory.path(), |_| ControlFlow::Continue(()));
    assert_matches!(result, Err(Error::Table(failure)) if failure.name() == TABLE_NAME);
    assert_eq!(fs::read(manifest_path).unwrap(), earlier_manifest);
}

#[test]
fn a_name_in_a_manifest_cannot_leave_the_directory() {
    let (directory, server) = publish_table();
    let mut manifest = write_manifest(directory.path());
    let parent = TempDir::new().unwrap();
    let destination = parent.path().join("tables");
    let absolute_path = parent.path().join("x.bbt");
    for name in [
        "../x.bbt",
        "a/../../x.bbt",
        "..\\x.bbt",
        absolute_path.to_str().unwrap(),
        "C:x.bbt",
        "%2e%2e%2fx.bbt",
        "x.bbt?y.bbt",
        ".hidden.bbt",
        "manifest.json",
        "..",
        "",
    ] {
        manifest.tables[0].name = name.into();
        let json = serde_json::to_vec(&manifest).unwrap();
        fs::write(directory.path().join("manifest.json"), json).unwrap();
        let url = server.url.parse().unwrap();
        let download_result = download(&url, &[], &destination, OPTIONS, |_| {
            ControlFlow::Continue(())
        });
        let lookup_result = open_locations(&[&server.url], OPTIONS).value(&parse_position("3x4"));
        for error in [download_result.unwrap_err(), lookup_result.unwrap_err()] {
            assert!(
                error.to_string().contains("a manifest cannot list"),
                "{error}"
            );
        }
    }
    assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 0);
    assert!(
        server
            .take_requests()
            .iter()
            .all(|request| request.name == "manifest.json")
    );
}

#[test]
fn a_response_that_is_not_a_manifest_is_described() {
    let (_directory, server) = publish_table();
    for (status, body, expected_message) in [
        (200, "\n<!doctype html>", "an HTML page"),
        (200, "{\"files\": []}", "not a Boxbase manifest"),
        (403, "", "403 Forbidden"),
    ] {
        server.set_interceptor(move |_, response| {
            *response = Response::new(status, "Server: mock", body)
        });
        let error = open_locations(&[&server.url], OPTIONS)
            .refresh()
            .unwrap_err();
        assert!(error.to_string().contains(expected_message), "{error}");
    }
}

#[test]
fn a_location_is_a_url_only_with_a_scheme() {
    let parse = |text| Location::parse(text).map(|location| location.to_string());
    for text in [
        "http://host/a",
        "http://host/a/",
        "HTTP://host/a/manifest.json",
    ] {
        assert_eq!(parse(text).unwrap(), "http://host/a");
    }
    for text in ["tables", "C://tables", "./http://host"] {
        assert_matches!(Location::parse(text), Ok(Location::Directory(_)));
    }
    for text in [
        "s3://bucket",
        "http://",
        "https://user:secret@host",
        "https://host/a?token=secret",
        "https://host/4x4.bbt",
    ] {
        assert!(!parse(text).unwrap_err().to_string().contains("secret"));
    }
}
