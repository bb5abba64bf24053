//! `GET /v1/tables`: the tables and their status.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use boxbase_query::{TableInfo, TableList, Tablebase};
use serde::Serialize;
use utoipa::ToSchema;

use super::openapi::CommonErrors;
use crate::engine::{Engine, TaskKind, TaskOptions};
use crate::error::Error;

#[derive(Serialize, ToSchema)]
pub struct Tables {
    /// The tables of every directory and URL, in the order in which they are searched.
    tables: Vec<Table>,
    /// The opening tables that are part of the program.
    built_in: Vec<Table>,
    /// One error for each directory or manifest that cannot be read.
    location_errors: Vec<Error>,
}

/// A table with its contents, or with an error if it could not be opened or a read of it has failed.
#[derive(Serialize, ToSchema)]
struct Table {
    name: String,
    #[serde(flatten)]
    state: TableState,
}

#[derive(Serialize, ToSchema)]
#[serde(untagged)]
enum TableState {
    Open(TableInfo),
    Unreadable(Error),
}

/// The tables that the server answers from
#[utoipa::path(get, path = "/v1/tables", operation_id = "tables", tag = "Operations", responses(
    (status = OK, description = "Each table file", body = Tables), CommonErrors,
))]
pub async fn list_tables(State(engine): State<Arc<Engine>>) -> Result<Json<Tables>, Error> {
    let task = |tablebase: &Tablebase| {
        // `failures` includes the error of a refresh.
        tablebase.refresh().ok();
        let location_failures = tablebase
            .failures()
            .into_iter()
            .filter(|failure| !failure.is_table());
        Ok(Tables {
            tables: describe_tables(tablebase.tables()),
            built_in: describe_tables(tablebase.built_in_tables()),
            location_errors: location_failures.map(Error::from).collect(),
        })
    };
    engine
        .run_with_timeout(TaskKind::Listing, TaskOptions::default(), task)
        .await
        .map(Json)
}

fn describe_tables(tables: TableList) -> Vec<Table> {
    let describe = |(name, info)| match info {
        Ok(info) => Table {
            name,
            state: TableState::Open(info),
        },
        Err(cause) => Table {
            name,
            state: TableState::Unreadable(Error::from(cause)),
        },
    };
    tables.into_iter().map(describe).collect()
}
