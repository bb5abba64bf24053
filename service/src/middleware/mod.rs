//! The checks and headers that apply to many routes.

pub mod caching;
pub mod logging;
pub mod origin;
pub mod parameters;
