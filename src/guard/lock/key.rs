//! The key of the digests in locks. It is kept apart, so that a copy of a lock confirms no guess of a secret.

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use zeroize::Zeroizing;

use super::State;
use super::files::{self, Draft, Visibility};
use crate::crypto::Secret;

const FILE: &str = "lock.key";
const MAX_BYTES: u64 = 1 << 20;

impl State {
    pub(super) fn lock_key_path(&self) -> PathBuf {
        self.path(FILE)
    }

    /// True once a lock that needs the key may have been written.
    pub fn has_lock_key(&self) -> bool {
        self.lock_key_path().exists()
    }

    pub(super) fn existing_lock_key(&self) -> Result<Option<Secret>> {
        let path = self.lock_key_path();
        let Some(bytes) = files::read_if_present(&path, MAX_BYTES)?.map(Zeroizing::new) else { return Ok(None) };
        let key = <[u8; 32]>::try_from(bytes.as_slice()).ok().map(Secret::from);
        key.map(Some).with_context(|| format!("{} is damaged; restore it, or delete it and lock again", path.display()))
    }

    /// Makes the key if there is none. Of two commands that do so at once, both get the first one's.
    pub(super) fn lock_key(&self) -> Result<Secret> {
        if let Some(key) = self.existing_lock_key()? {
            return Ok(key);
        }
        Draft::new(&self.writable_path(FILE)?, Secret::random().expose(), Visibility::Private)?.create()?;
        self.existing_lock_key()?.with_context(|| format!("cannot create {}", self.lock_key_path().display()))
    }
}
