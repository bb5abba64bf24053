//! The opening tables that are built into Boxbase. Programs use them through `boxbase-query`.

#![warn(missing_docs)]

/// A table file that is embedded in the program.
pub struct BuiltIn {
    /// The file name that `boxbase build` gave the table.
    pub name: &'static str,
    /// The content of the file.
    pub bytes: &'static [u8],
}

macro_rules! embed_tables {
    ($($name:literal),* $(,)?) => {
        &[$(BuiltIn { name: $name, bytes: include_bytes!(concat!("../built-in/", $name)) }),*]
    };
}

/// Every built-in table. `built-in.tsv` has their digests, and the commands that make them.
pub static TABLES: &[BuiltIn] = embed_tables![
    "2x7-depth4.bbt",
    "2x8-depth5.bbt",
    "2x9-depth7.bbt",
    "3x5-depth5.bbt",
    "3x6-depth6.bbt",
    "4x4-depth5.bbt",
    "4x5-depth8.bbt",
];

/// The text of `built-in.tsv`: the size, digest and build command of each built-in table.
pub const BUILT_IN_TSV: &str = include_str!("../built-in.tsv");

/// The text of `openings.tsv`: each board's values, and its table's size, digest and build command.
pub const OPENINGS_TSV: &str = include_str!("../openings.tsv");
