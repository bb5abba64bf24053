//! Format version 2, which stores the top grades of a table and trades probe speed for size.
//!
//! ```text
//! | header | pages of the class map | pages of cells | first keys | page offsets |
//! ```

mod arithmetic;
mod cell_model;
mod class_map;
mod paging;
pub(super) mod reader;
pub(super) mod writer;
