//! Rejects query parameters that the OpenAPI document does not list for the route.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::{MatchedPath, Request, State};
use axum::middleware::Next;
use axum::response::Response;
use utoipa::openapi::{OpenApi, PathItem, RefOr};

use crate::error::{Code, Error};

/// The parameter names of each route below `/v1`, by path.
#[derive(Clone)]
pub struct KnownParameters(Arc<HashMap<String, Vec<String>>>);

impl KnownParameters {
    pub fn from_document(document: &OpenApi) -> Self {
        let names_by_path = document
            .paths
            .paths
            .iter()
            .filter(|(path, _)| path.starts_with("/v1/"))
            .map(|(path, route)| (path.clone(), list_parameter_names(route)));
        Self(Arc::new(names_by_path.collect()))
    }

    fn check_query(&self, path: &str, query: &str) -> Result<(), Error> {
        let Some(known_names) = self.0.get(path) else {
            return Ok(());
        };
        let mut names = form_urlencoded::parse(query.as_bytes()).map(|(name, _)| name);
        let Some(unknown) = names.find(|name| !known_names.iter().any(|known| known == name))
        else {
            return Ok(());
        };
        let expected = if known_names.is_empty() {
            "none".to_owned()
        } else {
            format!("`{}`", known_names.join("`, `"))
        };
        Err(Code::BadRequest.with_message(format_args!(
            "unknown parameter `{unknown:.40}`: {path} takes {expected}"
        )))
    }
}

fn list_parameter_names(route: &PathItem) -> Vec<String> {
    route
        .get
        .iter()
        .chain(&route.post)
        .flat_map(|operation| operation.parameters.iter().flatten())
        .filter_map(|parameter| match parameter {
            RefOr::T(parameter) => Some(parameter.name.clone()),
            RefOr::Ref(_) => None,
        })
        .collect()
}

pub async fn reject_unknown_parameters(
    State(known): State<KnownParameters>,
    path: MatchedPath,
    request: Request,
    next: Next,
) -> Result<Response, Error> {
    known.check_query(path.as_str(), request.uri().query().unwrap_or_default())?;
    Ok(next.run(request).await)
}
