//! Provides the opening tables that are compiled into the program.

use std::io;
use std::time::Duration;

use boxbase_formats::table::{self, Table};

use super::provider::{ListingLifetime, TableFile, TableProvider};
use crate::error::Unreadable;
use crate::source::{SourceKind, Store};

pub(super) struct BuiltInTables;

impl TableProvider for BuiltInTables {
    fn kind(&self) -> SourceKind {
        SourceKind::BuiltIn
    }

    fn listing_lifetime(&self) -> ListingLifetime {
        ListingLifetime::from_duration(Duration::MAX)
    }

    fn list_tables(&self) -> Result<Vec<TableFile>, Unreadable> {
        let files = boxbase_data::TABLES.iter().map(|table| TableFile {
            path: table.name.into(),
            ..TableFile::default()
        });
        Ok(files.collect())
    }

    fn open_table(&self, file: &TableFile) -> Result<Store, table::Error> {
        let mut tables = boxbase_data::TABLES.iter();
        match tables.find(|table| file.path == *table.name) {
            Some(table) => Table::from_bytes(&file.path, table.bytes).map(Store::Table),
            None => Err(table::Error::Unreadable {
                path: file.path.clone(),
                fault: io::Error::from(io::ErrorKind::NotFound).into(),
            }),
        }
    }
}
