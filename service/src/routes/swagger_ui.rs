//! Serves Swagger UI, which is embedded in the binary.
//!
//! The package's own start page has absolute links and an inline script, so it is replaced by one that
//! works below any path and under a content security policy.

use axum::Router;
use axum::http::header;
use axum::response::Html;
use axum::routing::get;
use swagger_ui_dist::{ApiDefinition, OpenApiSource};

const PAGE: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Boxbase API</title>
<link rel="icon" href="assets/icon.svg">
<link rel="stylesheet" href="docs/swagger-ui.css">
<div id="viewer"></div>
<script src="docs/swagger-ui-bundle.js"></script>
<script src="docs/start.js"></script>
</html>
"#;

/// Sends requests relative to the page's URL, so that they work under any path of a reverse proxy.
const START_SCRIPT: &str = r##"fetch("openapi.json").then(async (response) => {
  const servers = [{ url: new URL(".", location).href }];
  SwaggerUIBundle({ spec: { ...(await response.json()), servers }, dom_id: "#viewer", tryItOutEnabled: true });
});
"##;

/// Forbids resources from other origins. Swagger UI needs inline styles and `data:` images.
const CONTENT_SECURITY_POLICY: &str =
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; base-uri 'none'";

pub fn create_router<S: Clone + Send + Sync + 'static>() -> Router<S> {
    let definition = ApiDefinition {
        uri_prefix: "/docs",
        api_definition: OpenApiSource::Uri(""),
        title: None,
    };
    let package_routes = swagger_ui_dist::generate_routes(definition);
    Router::new()
        .route(
            "/docs",
            get((
                [(header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY)],
                Html(PAGE),
            )),
        )
        .route(
            "/docs/start.js",
            get(([(header::CONTENT_TYPE, "text/javascript")], START_SCRIPT)),
        )
        .route_service("/docs/swagger-ui.css", package_routes.clone())
        .route_service("/docs/swagger-ui-bundle.js", package_routes)
}
