//! Serves the explorer's files, which are embedded in the binary.

use axum::Router;
use axum::http::header;
use axum::routing::get;
use include_dir::{Dir, DirEntry, File, include_dir};

use crate::middleware::caching::compute_etag_header;

static PAGE_DIRECTORY: Dir = include_dir!("$CARGO_MANIFEST_DIR/page");

/// Forbids resources from other origins and inline scripts.
const CONTENT_SECURITY_POLICY: &str =
    "default-src 'self'; base-uri 'none'; form-action 'none'; object-src 'none'";

/// Serves `index.html` at the root, and every other file below `/assets`.
pub fn create_router<S: Clone + Send + Sync + 'static>() -> Router<S> {
    list_files(&PAGE_DIRECTORY)
        .into_iter()
        .fold(Router::new(), |router, file| {
            let path = match file.path().to_string_lossy().as_ref() {
                "index.html" => "/".to_owned(),
                name => format!("/assets/{name}"),
            };
            let headers = [
                (header::CONTENT_TYPE, get_content_type(file)),
                (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
            ];
            router.route(
                &path,
                get((
                    [compute_etag_header(file.contents())],
                    headers,
                    file.contents(),
                )),
            )
        })
}

fn list_files(directory: &'static Dir) -> Vec<&'static File<'static>> {
    let list_entry = |entry: &'static DirEntry| match entry {
        DirEntry::Dir(directory) => list_files(directory),
        DirEntry::File(file) => vec![file],
    };
    directory.entries().iter().flat_map(list_entry).collect()
}

fn get_content_type(file: &File) -> &'static str {
    match file
        .path()
        .extension()
        .and_then(|extension| extension.to_str())
    {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/plain; charset=utf-8",
    }
}
