//! Tests of building and verifying tables, through the crate's public interface.

mod builds;
mod cluster;
mod openings;
mod ownership;
mod resuming;
mod statistics;
mod support;
mod table_damage;
mod values;
mod verification;
