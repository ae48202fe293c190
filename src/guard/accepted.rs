//! The skills that the user has accepted by hash: one empty file each, named after the hash.

use std::fs;

use anyhow::{Context as _, Result};

use crate::host::State;
use crate::host::files::{self, Visibility};
use crate::proof::canonical::Digest;
use crate::proof::snapshot::Snapshot;

/// False if the hash would not cover everything, as with an unreadable file.
pub fn contains(state: &State, files: &Snapshot) -> bool {
    files.ensure_whole().is_ok() && state.path(&name(files.hash())).exists()
}

pub fn add(state: &State, hash: Digest) -> Result<()> {
    files::write(&state.writable_path(&name(hash))?, b"", Visibility::Private)
}

pub fn remove(state: &State, hash: Digest) -> Result<()> {
    fs::remove_file(state.path(&name(hash))).with_context(|| format!("cannot revoke {hash}; was it accepted?"))
}

/// The command that accepts these files.
pub fn command(files: &Snapshot) -> String {
    format!("claw-integrity gate --accept {}", files.hash())
}

fn name(hash: Digest) -> String {
    format!("accepted/{hash}")
}
