//! `serve` and `submit`, over real connections on loopback.

#![allow(clippy::unwrap_used)]

#[path = "../support/mod.rs"]
mod support;

mod bounds;
mod client;
mod durability;
mod jobs;
mod office;
mod tasks;
