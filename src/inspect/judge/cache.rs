//! The model's answers on disk, so that an unchanged skill is paid for once.

use std::fs;
use std::os::unix::fs::PermissionsExt as _;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Context as _, Result};

use super::answer::Claim;
use crate::host::{State, files};
use crate::proof::canonical::Digest;

const FOLDER: &str = "judge-cache";
const ENTRIES: usize = 8192;
const ENTRY_BYTES: u64 = 32 << 10;
/// Room is made for this many entries at a time.
const BATCH: usize = 256;
/// A provider can change the model behind a name.
const LIFETIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);

pub struct AnswerCache {
    folder: PathBuf,
    written: AtomicUsize,
}

impl AnswerCache {
    pub fn open(state: &State) -> Result<Self> {
        let folder = state.path(FOLDER);
        files::create_private_folder(&folder)?;
        let closed = fs::set_permissions(&folder, fs::Permissions::from_mode(0o700));
        closed.with_context(|| format!("cannot make {} private", folder.display()))?;
        Ok(Self { folder, written: AtomicUsize::new(0) })
    }

    /// An entry that is old or damaged is as good as none. A failure is never kept.
    pub(super) fn get_or_ask(&self, key: Digest, ask: impl FnOnce() -> Result<Vec<Claim>>) -> Result<Vec<Claim>> {
        // Hexadecimal, as some file systems ignore letter case.
        let path = self.folder.join(data_encoding::HEXLOWER.encode(key.as_bytes()) + ".json");
        let stored = (age(fs::metadata(&path)) < LIFETIME).then(|| files::read(&path, ENTRY_BYTES).ok()).flatten();
        if let Some(claims) = stored.and_then(|bytes| serde_json::from_slice(&bytes).ok()) {
            return Ok(claims);
        }
        let claims = ask()?;
        if let Some(bytes) = serde_json::to_vec(&claims).ok().filter(|bytes| bytes.len() as u64 <= ENTRY_BYTES) {
            if self.written.fetch_add(1, Ordering::Relaxed).is_multiple_of(BATCH) {
                self.keep_newest(ENTRIES - BATCH);
            }
            // Losing an entry costs only a second call.
            let _ = files::write(&path, &bytes, files::Visibility::Private);
        }
        Ok(claims)
    }

    fn keep_newest(&self, amount: usize) {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut entries: Vec<_> = entries.map(|entry| (age(entry.metadata()), entry.path())).collect();
        entries.sort_unstable();
        let fresh = entries.partition_point(|(age, _)| *age < LIFETIME);
        for (_, path) in &entries[fresh.min(amount)..] {
            let _ = fs::remove_file(path);
        }
    }
}

/// What cannot be dated is too old.
fn age(file: std::io::Result<fs::Metadata>) -> Duration {
    let written = file.and_then(|file| file.modified());
    written.map_or(Duration::MAX, |time| time.elapsed().unwrap_or_else(|ahead| ahead.duration()))
}
