//! Decides whether the large parts of a plan are in memory or in files: the classes while the plan
//! is being made, and afterwards the moves of each layer.

use std::fs::File;
use std::sync::Arc;

use super::moves::LayerMoves;
use crate::error::Error;

/// The storage policy for the large parts of a plan.
pub trait PlanStore: Sync {
    /// Creates an empty anonymous file for class data, or returns `None` to keep it in memory.
    ///
    /// # Errors
    /// If the file cannot be created.
    fn create_class_file(&self) -> Result<Option<File>, Error>;

    /// Stores the `moves` of one layer. It is called as soon as they are listed.
    ///
    /// # Errors
    /// If the moves cannot be written.
    fn store_moves(&self, moves: LayerMoves) -> Result<StoredMoves, Error>;
}

/// Keeps the whole plan in memory.
pub struct InMemoryStore;

impl PlanStore for InMemoryStore {
    fn create_class_file(&self) -> Result<Option<File>, Error> {
        Ok(None)
    }

    fn store_moves(&self, moves: LayerMoves) -> Result<StoredMoves, Error> {
        Ok(StoredMoves::new_in_memory(moves))
    }
}

/// Reads the moves of a layer from a file, and verifies them.
pub type MoveLoader = Box<dyn Fn() -> Result<LayerMoves, Error> + Send + Sync>;

/// The moves of one layer, in memory or in a file. A block needs those of its two layers.
pub enum StoredMoves {
    /// The moves are in memory.
    InMemory(Arc<LayerMoves>),
    /// The moves are in a file.
    OnDisk {
        /// The memory of the loaded moves in bytes.
        bytes: u64,
        /// Reads the moves.
        load: MoveLoader,
    },
}

impl StoredMoves {
    /// Keeps `moves` in memory.
    pub fn new_in_memory(moves: LayerMoves) -> Self {
        Self::InMemory(Arc::new(moves))
    }

    /// Returns the moves, and reads them if they are in a file.
    ///
    /// # Errors
    /// If the file is unreadable or damaged.
    pub fn load(&self) -> Result<Arc<LayerMoves>, Error> {
        match self {
            Self::InMemory(moves) => Ok(moves.clone()),
            Self::OnDisk { load, .. } => load().map(Arc::new),
        }
    }

    /// The memory in bytes that the moves occupy permanently.
    pub fn resident_bytes(&self) -> u64 {
        match self {
            Self::InMemory(moves) => moves.bytes(),
            Self::OnDisk { .. } => 0,
        }
    }

    /// The additional memory in bytes that [`Self::load`] takes, for the encoded and decoded moves.
    pub fn loading_bytes(&self) -> u64 {
        match self {
            Self::InMemory(_) => 0,
            Self::OnDisk { bytes, .. } => 2 * bytes,
        }
    }
}
