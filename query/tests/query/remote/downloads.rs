//! Downloads resume, check their digest, and never leave a wrong file under a table's name.

use std::assert_matches;
use std::fs::{self, File};
use std::ops::ControlFlow;
use std::path::Path;

use boxbase_query::Error;
use boxbase_query::remote::{Downloaded, FileProgress, FileStep, download};
use tempfile::TempDir;

use super::mock_server::{MockServer, Response};
use super::{OPTIONS, TABLE_BYTES, TABLE_NAME, publish_table, write_manifest};
use crate::build_table;

const PARTIAL_NAME: &str = "3x4.bbt.partial";

fn download_into(
    server: &MockServer,
    directory: &Path,
    names: &[&str],
) -> Result<Vec<Downloaded>, Error> {
    let names = Vec::from_iter(names.iter().map(ToString::to_string));
    let url = server.url.parse().unwrap();
    download(&url, &names, directory, OPTIONS, |_| {
        ControlFlow::Continue(())
    })
}

fn list_file_names(directory: &Path) -> Vec<String> {
    let entries = fs::read_dir(directory).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.collect()
}

/// Downloads every table, and asserts that `directory` then has exactly the 3x4 table.
#[track_caller]
fn assert_download_completes(server: &MockServer, directory: &Path) {
    assert!(download_into(server, directory, &[]).unwrap()[0].is_new);
    assert_eq!(list_file_names(directory), [TABLE_NAME]);
    assert!(fs::read(directory.join(TABLE_NAME)).unwrap() == *TABLE_BYTES);
}

#[test]
fn only_the_named_tables_are_downloaded_and_only_once() {
    let (source, server) = publish_table();
    build_table("2x2", source.path());
    write_manifest(source.path());
    let directory = TempDir::new().unwrap();
    assert!(download_into(&server, directory.path(), &["2x2"]).unwrap()[0].is_new);
    assert_eq!(list_file_names(directory.path()), ["2x2.bbt"]);

    let downloads = download_into(&server, directory.path(), &[]).unwrap();
    assert_eq!(
        Vec::from_iter(downloads.iter().map(|table| table.is_new)),
        [false, true]
    );
    let error = download_into(&server, directory.path(), &["5x5"]).unwrap_err();
    assert!(
        error
            .to_string()
            .ends_with("no table is called 5x5; it lists [2x2.bbt, 3x4.bbt]")
    );
}

#[test]
fn a_cancelled_download_resumes_where_it_stopped() {
    let (_source, server) = publish_table();
    let directory = TempDir::new().unwrap();
    let cancel_after_start = |progress: FileProgress| match (progress.step, progress.bytes.done) {
        (FileStep::Download, 1..) => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    };
    let url = server.url.parse().unwrap();
    let result = download(&url, &[], directory.path(), OPTIONS, cancel_after_start);
    assert_matches!(result, Err(Error::Stopped));
    assert_eq!(list_file_names(directory.path()), [PARTIAL_NAME]);
    let length = directory
        .path()
        .join(PARTIAL_NAME)
        .metadata()
        .unwrap()
        .len();

    server.take_requests();
    assert_download_completes(&server, directory.path());
    let expected_range = length..TABLE_BYTES.len() as u64;
    assert_eq!(server.take_requests()[1].range, Some(expected_range));
}

#[test]
fn a_download_survives_more_broken_connections_than_it_has_retries() {
    let (_source, server) = publish_table();
    server.set_interceptor(|_, response| response.close_after = Some(TABLE_BYTES.len() / 10));
    assert_download_completes(&server, TempDir::new().unwrap().path());
}

#[test]
fn a_server_that_ignores_ranges_can_complete_a_download() {
    let (_source, server) = publish_table();
    server.set_interceptor(|request, response| {
        if request.is_for_table() {
            *response = Response::new(200, "Server: mock", TABLE_BYTES.clone());
        }
    });
    let directory = TempDir::new().unwrap();
    fs::write(directory.path().join(PARTIAL_NAME), &TABLE_BYTES[..1000]).unwrap();
    assert_download_completes(&server, directory.path());
}

#[test]
fn a_partial_file_of_other_content_is_downloaded_again() {
    let (_source, server) = publish_table();
    for length in [1000, TABLE_BYTES.len() + 1] {
        let directory = TempDir::new().unwrap();
        fs::write(directory.path().join(PARTIAL_NAME), vec![7; length]).unwrap();
        assert_download_completes(&server, directory.path());
    }
}

#[test]
fn a_wrong_response_leaves_no_file() {
    type Fault = fn(&mut Response);
    let faults: [(Fault, &str); 4] = [
        (|response| response.body[5000] ^= 1, "but the manifest says"),
        (
            |response| response.status = 301,
            "redirects are not followed",
        ),
        (
            |response| response.close_after = Some(0),
            "the request failed",
        ),
        (
            |response| *response = Response::new(200, "Content-Type: text/html", "<p>"),
            "HTML page",
        ),
    ];
    let (_source, server) = publish_table();
    let directory = TempDir::new().unwrap();
    for (fault, expected_message) in faults {
        server.set_interceptor(move |request, response| {
            if request.is_for_table() {
                fault(response);
            }
        });
        let error = download_into(&server, directory.path(), &[]).unwrap_err();
        assert!(error.to_string().contains(expected_message), "{error}");
        assert_eq!(list_file_names(directory.path()), [""; 0]);
    }
}

#[test]
fn only_a_damaged_table_is_replaced() {
    let (_source, server) = publish_table();
    let directory = TempDir::new().unwrap();
    let path = directory.path().join(TABLE_NAME);
    let other_table = fs::read(build_table("2x2", TempDir::new().unwrap().path())).unwrap();
    for content in [other_table, b"the user's own notes".to_vec()] {
        fs::write(&path, &content).unwrap();
        let error = download_into(&server, directory.path(), &[]).unwrap_err();
        assert!(error.to_string().contains("not replaced"), "{error}");
        assert_eq!(fs::read(&path).unwrap(), content);
    }
    fs::write(&path, &TABLE_BYTES[..TABLE_BYTES.len() / 2]).unwrap();
    assert_download_completes(&server, directory.path());
}

#[test]
fn two_downloads_do_not_write_one_file() {
    let (_source, server) = publish_table();
    let directory = TempDir::new().unwrap();
    let file = File::create(directory.path().join(PARTIAL_NAME)).unwrap();
    file.lock().unwrap();
    let error = download_into(&server, directory.path(), &[]).unwrap_err();
    assert!(error.to_string().contains("another download"), "{error}");
}
