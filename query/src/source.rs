//! One interface to everything that has values: tables and solves in memory.

use std::fmt;
use std::slice;
use std::sync::Arc;

use boxbase_formats::index::{Index, Lookup};
use boxbase_formats::table::{Fault, Table};
use boxbase_game::{Position, Value};
use boxbase_solver::Solution;
use serde::{Serialize, Serializer};

use crate::cancellation::{CancellableTable, Poller};
use crate::error::{Error, Unreadable, get_file_name};
use crate::question::{Found, Question};
#[cfg(feature = "remote")]
use crate::remote::RemoteTable;
use crate::tables::Health;

/// The source of an answer. As text, it is the table's file name, or `solved`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SourceName {
    /// The table with this file name.
    Table(Arc<str>),
    /// A solve on demand.
    Solved,
}

impl SourceName {
    /// The table's file name, or `solved`.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Table(name) => name,
            Self::Solved => "solved",
        }
    }
}

impl fmt::Display for SourceName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

impl PartialEq<&str> for SourceName {
    fn eq(&self, name: &&str) -> bool {
        self.as_str() == *name
    }
}

impl Serialize for SourceName {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

#[cfg(feature = "openapi")]
impl utoipa::PartialSchema for SourceName {
    fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
        let description = "The file name of the table that answered, or `solved`.";
        utoipa::openapi::ObjectBuilder::new()
            .schema_type(utoipa::openapi::Type::String)
            .description(Some(description))
            .into()
    }
}

#[cfg(feature = "openapi")]
impl utoipa::ToSchema for SourceName {}

/// Where a source keeps its values.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum SourceKind {
    /// A table file in a directory.
    Directory,
    /// A table that is read over HTTP.
    Remote,
    /// A table that is part of the program.
    BuiltIn,
    /// A solve on demand, in memory.
    Solve,
}

impl SourceKind {
    /// Every kind, in the order in which a tablebase searches them.
    pub const ALL: [Self; 4] = [Self::Directory, Self::Remote, Self::BuiltIn, Self::Solve];

    /// The name of the kind in snake case, for use as a metric label.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Directory => "directory",
            Self::Remote => "remote",
            Self::BuiltIn => "built_in",
            Self::Solve => "solve",
        }
    }
}

/// A table, or a solve in memory. Cloning is cheap.
///
/// A source has the values of the positions below its root, and of their mirrored and rotated
/// images: of all of them if it is [whole](Self::is_whole), and otherwise of the top grades.
#[derive(Clone)]
pub struct Source(Arc<SourceState>);

struct SourceState {
    store: Store,
    name: SourceName,
    kind: SourceKind,
    health: Arc<Health>,
}

/// The storage behind a [`Source`].
pub(crate) enum Store {
    Table(Table),
    #[cfg(feature = "remote")]
    Remote(RemoteTable),
    Solution(Solution),
}

impl Store {
    /// The table, whether it is local or remote.
    fn table(&self) -> Option<&Table> {
        match self {
            Self::Table(table) => Some(table),
            #[cfg(feature = "remote")]
            Self::Remote(remote) => Some(&remote.table),
            Self::Solution(_) => None,
        }
    }
}

impl From<Table> for Source {
    fn from(table: Table) -> Self {
        Self::new(Store::Table(table), SourceKind::Directory, Arc::default())
    }
}

impl From<Solution> for Source {
    fn from(solution: Solution) -> Self {
        Self::new(Store::Solution(solution), SourceKind::Solve, Arc::default())
    }
}

impl Source {
    pub(crate) fn new(store: Store, kind: SourceKind, health: Arc<Health>) -> Self {
        let name = match store.table() {
            Some(table) => SourceName::Table(get_file_name(table.path()).into()),
            None => SourceName::Solved,
        };
        Self(Arc::new(SourceState {
            store,
            name,
            kind,
            health,
        }))
    }

    /// The name that answers give as their source.
    pub fn name(&self) -> &SourceName {
        &self.0.name
    }

    /// Where the values are kept.
    pub fn kind(&self) -> SourceKind {
        self.0.kind
    }

    /// Whether a lookup may wait for the network.
    pub fn is_remote(&self) -> bool {
        self.kind() == SourceKind::Remote
    }

    /// The table, unless this is a solve or a remote table.
    pub fn table(&self) -> Option<&Table> {
        self.0.store.table().filter(|_| !self.is_remote())
    }

    pub(crate) fn index(&self) -> &Index {
        match &self.0.store {
            Store::Table(table) => table.index(),
            #[cfg(feature = "remote")]
            Store::Remote(remote) => remote.index(),
            Store::Solution(solution) => solution.index(),
        }
    }

    /// A number that is equal for clones, and differs from that of every other live source.
    pub(crate) fn id(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// The size in bytes of the table's file, or of the solve in memory.
    pub(crate) fn bytes(&self) -> u64 {
        match &self.0.store {
            Store::Table(table) => table.size(),
            #[cfg(feature = "remote")]
            Store::Remote(remote) => remote.table.size(),
            Store::Solution(solution) => solution.bytes(),
        }
    }

    /// Whether a read of this source has failed.
    pub(crate) fn has_failed(&self) -> bool {
        self.0.health.has_failed()
    }

    /// Whether this source has the value of `position`.
    pub fn covers(&self, position: &Position) -> bool {
        match &self.0.store {
            Store::Table(table) => table.covers(position),
            #[cfg(feature = "remote")]
            Store::Remote(remote) => remote.covers(position),
            Store::Solution(solution) => solution.covers(position),
        }
    }

    /// Whether this source has every value that `question` asks for.
    pub(crate) fn can_answer(&self, question: &Question) -> bool {
        if self.is_whole() {
            return self.covers(question.position());
        }
        question.positions().all(|position| self.covers(&position))
    }

    /// Whether this source covers `root` and every position below it.
    pub(crate) fn covers_all_below(&self, root: &Position) -> bool {
        self.is_whole() && self.covers(root)
    }

    /// Whether this source covers every position below its root, and not just the top grades.
    pub fn is_whole(&self) -> bool {
        match &self.0.store {
            Store::Solution(solution) => solution.lowest_grade() == 0,
            _ => self.index().depth().is_none(),
        }
    }

    /// Whether this is a table that stores only some grades. A value then takes a search and up to
    /// hundreds of reads.
    pub fn is_thin(&self) -> bool {
        self.0.store.table().is_some() && self.index().keep_every() > 1
    }

    /// The value of a position.
    ///
    /// # Errors
    /// If the position is not covered, or the table cannot be read.
    pub fn value(&self, position: &Position) -> Result<Value, Error> {
        Ok(self.values(slice::from_ref(position))?[0])
    }

    /// The values of many positions, in order, on one thread. Each tile is decompressed once, so this
    /// is much faster than calling [`Self::value`] for each.
    ///
    /// # Errors
    /// If a position is not covered, or the table cannot be read.
    pub fn values(&self, positions: &[Position]) -> Result<Vec<Value>, Error> {
        self.read_values(positions, None)
    }

    /// Like [`Self::values`]. With a `poller`, reading a local table can be cancelled.
    pub(crate) fn read_values(
        &self,
        positions: &[Position],
        poller: Option<&Poller>,
    ) -> Result<Vec<Value>, Error> {
        let result = match (&self.0.store, poller) {
            (Store::Table(table), Some(poller)) => {
                CancellableTable { table, poller }.values(positions)
            }
            (Store::Table(table), None) => table.values(positions).map_err(Error::from),
            #[cfg(feature = "remote")]
            (Store::Remote(remote), _) => remote.values(positions).map_err(Error::from),
            (Store::Solution(solution), _) => solution.values(positions).map_err(|_| {
                let missing = positions.iter().find(|position| !solution.covers(position));
                Error::NotCovered(Box::new(*missing.unwrap_or(&solution.index().root)))
            }),
        };
        result.inspect_err(|error| self.record_error(error))
    }

    /// Marks this source as failed if `error` means that its table cannot be read.
    pub(crate) fn record_error(&self, error: &Error) {
        if let Error::Table(failure) = error {
            self.0.health.record_failure(failure);
        }
    }

    /// Reads the values that `question` asks for, and returns what `finish` makes of them.
    ///
    /// # Errors
    /// If one of the positions is not covered, or the table cannot be read.
    pub fn look_up<T>(
        &self,
        question: &Question,
        finish: impl FnOnce(Found) -> T,
    ) -> Result<T, Error> {
        let positions: Vec<_> = question.positions().collect();
        let values = self.values(&positions)?;
        self.count_answers(1);
        Ok(finish(Found {
            question,
            source: self,
            values: &values,
        }))
    }

    pub(crate) fn count_answers(&self, count: usize) {
        self.0.health.telemetry.count_answers(self.kind(), count);
    }

    /// Records and returns the error for a `position` whose stored `value` no move achieves.
    pub(crate) fn report_inconsistency(&self, position: &Position, value: Value) -> Error {
        let name = self.name().as_str().as_ref();
        let path = self.0.store.table().map_or(name, Table::path);
        let message = format!("{position} has the value {value}, but none of its moves does");
        let failure = Unreadable::new(path, Fault::Malformed(message));
        self.0.health.record_failure(&failure);
        failure.into()
    }
}
