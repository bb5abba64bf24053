//! Reads and writes table files. `docs/file-format.md` specifies every byte.
//!
//! ```text
//! whole    | header | class map of half 0 | class map of half 1 | strip | strip | ... | strip offsets |
//! opening  | header | pages of the class map | pages of cells | first keys | page offsets |
//! ```

mod array;
mod checksum;
mod entropy;
mod error;
mod header;
mod huffman;
mod opening;
mod page_cache;
mod reader;
mod spanning_tree;
mod storage;
mod strip;
#[cfg(test)]
mod test_tiles;
mod tile;
#[doc(hidden)]
pub mod vector;
mod whole;

pub use self::error::{Error, Fault};
pub use self::reader::Table;
// The solver and the generator write tables with these parts. They may change in any release.
#[doc(hidden)]
pub use self::{
    checksum::ChecksumSeed,
    entropy::EncodingPurpose,
    header::{EncodedHeader, Header, encode_trailer},
    opening::writer::OpeningWriter,
    storage::{InMemory, Storage},
    strip::{StripReader, StripWriter, TileRun},
    tile::{TileDecoder, TileEncoder},
    vector::{Row, Tile},
};

/// The file name extension of a table.
pub const EXTENSION: &str = "bbt";
