//! The integration tests of solves in memory.

mod peeling;
mod solves;
