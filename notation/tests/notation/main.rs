//! Tests of the readers and writers, on text as users type, paste and save it.

mod captions;
mod examples;
mod formats;
mod games;
mod grids;
mod streams;
mod support;
mod writing;
