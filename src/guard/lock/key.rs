//! The key of the digests in locks. It is kept apart, so that a copy of a lock confirms no guess of a secret.

use anyhow::{Context as _, Result};
use zeroize::Zeroizing;

use crate::host::State;
use crate::host::files::{self, Draft, Visibility};
use crate::proof::crypto::Secret;

pub const FILE: &str = "lock.key";
const MAX_BYTES: u64 = 1 << 20;

pub fn existing(state: &State) -> Result<Option<Secret>> {
    let path = state.path(FILE);
    let Some(bytes) = files::read_if_present(&path, MAX_BYTES)?.map(Zeroizing::new) else { return Ok(None) };
    let key = <[u8; 32]>::try_from(bytes.as_slice()).ok().map(Secret::from);
    key.map(Some).with_context(|| format!("{} is damaged; restore it, or delete it and lock again", path.display()))
}

/// Of two commands that make the key at once, both get the first one's.
pub fn existing_or_new(state: &State) -> Result<Secret> {
    if let Some(key) = existing(state)? {
        return Ok(key);
    }
    Draft::new(&state.writable_path(FILE)?, Secret::random().expose(), Visibility::Private)?.create()?;
    existing(state)?.with_context(|| format!("cannot create {}", state.path(FILE).display()))
}
