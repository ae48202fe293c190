//! Manifests, skill scanning and signed proof bundles for OpenClaw agents.

mod attest;
mod attester;
mod canonical;
#[doc(hidden)]
pub mod cli;
mod crypto;
mod guard;
mod honey;
mod host;
mod inspect;
mod lock;
mod manifest;
mod pack;
mod permissions;
mod poh;
mod report;
mod sandbox;
mod scan;
mod schema;
mod service;
mod sink;
mod skill;
mod snapshot;
mod trace;
