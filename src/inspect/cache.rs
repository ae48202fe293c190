//! Finished sandbox runs on disk, so that a stopped scan resumes.

use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::host::{self, files};
use crate::proof::canonical::Digest;
use crate::proof::verdict::{SandboxReport, SandboxStatus};

const VERSION: u64 = 1;
const ENTRY_BYTES: u64 = 16 << 20;
/// A skill can act on the date, so a quiet run says little about next week.
const LIFETIME: SignedDuration = SignedDuration::from_hours(24);

pub struct Cache {
    folder: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    version: u64,
    ran_at: Timestamp,
    sandbox: SandboxReport,
}

impl Cache {
    /// Fails now, and not after hours of work, if the folder cannot be written.
    pub fn open(folder: &Path) -> Result<Self> {
        files::create_private_folder(folder)?;
        files::Draft::new(&folder.join("probe"), b"", files::Visibility::Private)?;
        Ok(Self { folder: folder.to_owned() })
    }

    /// An entry that is old, damaged or of another version is as good as none.
    pub fn get_or_run(&self, key: Digest, run: impl FnOnce() -> SandboxReport) -> SandboxReport {
        // Hexadecimal, as some file systems ignore letter case.
        let path = self.folder.join(data_encoding::HEXLOWER.encode(key.as_bytes()) + ".json");
        let stored =
            files::read(&path, ENTRY_BYTES).ok().and_then(|bytes| serde_json::from_slice::<Entry>(&bytes).ok());
        let is_fresh = |entry: &Entry| host::now().duration_since(entry.ran_at).abs() < LIFETIME;
        if let Some(entry) = stored.filter(|entry| entry.version == VERSION && is_fresh(entry)) {
            return entry.sandbox;
        }
        let entry = Entry { version: VERSION, ran_at: host::now(), sandbox: run() };
        if (entry.sandbox.status == SandboxStatus::Completed || !entry.sandbox.leaks.is_empty())
            && let Ok(bytes) = serde_json::to_vec(&entry)
        {
            // Losing an entry costs only a second run.
            let _ = files::write(&path, &bytes, files::Visibility::Private);
        }
        entry.sandbox
    }
}
