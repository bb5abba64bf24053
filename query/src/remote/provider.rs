//! Provides the tables that the manifest at a URL lists.

use std::sync::Arc;

use boxbase_formats::table;

use super::client::Client;
use super::manifest::Manifest;
use super::table::{RangeCache, RemoteTable, Server};
use super::{BaseUrl, RemoteOptions};
use crate::counters::Telemetry;
use crate::error::Unreadable;
use crate::source::{SourceKind, Store};
use crate::tables::{ListingLifetime, TableFile, TableProvider};

pub(crate) struct RemoteProvider(Arc<Server>);

impl RemoteProvider {
    pub fn new(
        url: &BaseUrl,
        options: RemoteOptions,
        cache: Arc<RangeCache>,
        telemetry: Arc<Telemetry>,
    ) -> Self {
        Self(Server::new(Client::for_lookups(url, options, telemetry), cache).into())
    }
}

impl TableProvider for RemoteProvider {
    fn kind(&self) -> SourceKind {
        SourceKind::Remote
    }

    fn listing_lifetime(&self) -> ListingLifetime {
        let options = &self.0.client.options;
        ListingLifetime {
            when_healthy: options.manifest_lifetime,
            after_failure: options.failure_cooldown,
        }
    }

    fn list_tables(&self) -> Result<Vec<TableFile>, Unreadable> {
        let client = &self.0.client;
        let entries = Manifest::fetch(client)?.tables.into_iter();
        let files = entries.map(|entry| TableFile {
            path: client.base_url.join(&entry.name).into(),
            size: entry.size,
            digest: Some(entry.digest),
            root: Some(entry.root),
            ..TableFile::default()
        });
        Ok(files.collect())
    }

    fn open_table(&self, file: &TableFile) -> Result<Store, table::Error> {
        RemoteTable::open(self.0.clone(), &file.path, file.size).map(Store::Remote)
    }
}
