//! Computes the cells of one strip from the cells of its sources.
//!
//! A `pass` applies the moves inside one half and its share of each `crossing` of the cut. Both
//! use the SIMD routines in `arithmetic`.

mod arithmetic;
pub mod crossing;
mod crossing_term;
pub mod pass;

pub use self::arithmetic::Kernel;
