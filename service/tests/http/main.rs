//! Integration tests that send HTTP requests to a real server over loopback.

mod answers;
mod caching;
mod connections;
mod harness;
mod jobs;
mod limits;
mod moves;
mod notations;
mod openapi;
mod operations;
mod origins;
mod reviews;
mod solves;
mod tables;
