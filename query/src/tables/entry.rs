//! One listed table, which is opened when it is first needed.

use std::sync::{Arc, OnceLock};

use boxbase_formats::index::Index;
use boxbase_formats::table::Fault;
use boxbase_game::Position;

use super::health::Health;
use super::provider::{TableFile, TableProvider};
use crate::error::{Unreadable, get_file_name};
use crate::source::{Source, SourceKind};

/// The empty board of the game of `position`, with its penalty. Transposed boards give the same result.
pub(super) fn get_empty_board(position: &Position) -> Position {
    let board = position.board();
    Position::empty(board.min(board.transposed())).with_penalty(position.penalty())
}

/// The empty board that the longest parsable prefix of a table's file name denotes.
fn parse_empty_board(name: &str) -> Option<Position> {
    let mut prefixes = name.rmatch_indices(['-', '.']).map(|(end, _)| &name[..end]);
    let root = prefixes.find_map(|prefix| prefix.parse().ok())?;
    Some(get_empty_board(&root))
}

pub(super) struct TableEntry {
    pub file: TableFile,
    /// Shared with the entries that later reopen the same unchanged file.
    pub health: Arc<Health>,
    /// The empty board that the manifest or the file name gives.
    declared_board: Option<Position>,
    provider: Arc<dyn TableProvider>,
    opened: OnceLock<Result<Source, Unreadable>>,
}

impl TableEntry {
    pub fn new(file: TableFile, provider: Arc<dyn TableProvider>, health: Arc<Health>) -> Self {
        let declared_board = match &file.root {
            Some(root) => Some(get_empty_board(root)),
            None => parse_empty_board(&get_file_name(&file.path)),
        };
        Self {
            file,
            health,
            declared_board,
            provider,
            opened: OnceLock::new(),
        }
    }

    /// Whether the manifest or the file name says that the table may cover `position`, whose
    /// [`get_empty_board`] is `empty_board`.
    pub fn is_declared_for(&self, position: &Position, empty_board: &Position) -> bool {
        let is_below = |root| Index::find_image_below(root, &position.peel().quiet).is_some();
        self.declared_board.as_ref() == Some(empty_board)
            && self.file.root.as_ref().is_none_or(is_below)
    }

    /// Opens the table on the first call, and returns the same result afterwards.
    pub fn open(&self) -> Result<&Source, &Unreadable> {
        let mut is_first_call = false;
        let opened = self.opened.get_or_init(|| {
            is_first_call = true;
            let store = self.provider.open_table(&self.file);
            store
                .map(|store| Source::new(store, self.provider.kind(), self.health.clone()))
                .map_err(|error| Unreadable::from_table_error(&self.file.path, error))
        });
        // The error handler runs outside the initialisation, which blocks other threads.
        if is_first_call {
            self.health.record_result(opened);
        }
        opened.as_ref()
    }

    /// The table, if it is already open.
    pub fn opened_source(&self) -> Option<&Source> {
        self.opened.get()?.as_ref().ok()
    }

    /// Why the table could not be opened, or else its first failed read.
    pub fn failure(&self) -> Option<Unreadable> {
        match self.opened.get() {
            Some(Err(failure)) => Some(failure.clone()),
            _ => self.health.failure(),
        }
    }

    /// Whether the table has failed in a way that may pass although the file is unchanged. Damage that
    /// a read has found in a local file is permanent, whereas a remote read may be corrupted in transit.
    pub fn should_reopen(&self) -> bool {
        self.failure().is_some_and(|failure| {
            self.opened_source().is_none()
                || self.provider.kind() == SourceKind::Remote
                || matches!(failure.fault, Fault::Io { .. })
        })
    }
}
