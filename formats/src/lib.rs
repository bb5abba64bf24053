//! The table file format, and the index that maps a position to its cell.

#![warn(missing_docs)]

pub mod index;
pub mod table;
