//! Decides which cells are in memory, and moves the others to and from disk.

pub mod block_cache;
pub mod budget;
pub mod intermediate;
pub mod next_use;
pub mod reservation;
pub mod scratch;
pub mod spill;
#[cfg(test)]
mod tests;
pub mod tile_loader;
