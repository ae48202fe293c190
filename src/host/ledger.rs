//! Which jobs this attester has used, so that none is used twice.

use std::fs::File;
use std::io::Write as _;
use std::path::PathBuf;

use anyhow::{Context as _, Result};

use super::{State, files};
use crate::canonical::Digest;
use crate::crypto::Did;

/// The sole right to work on one job. Dropped unspent, it leaves the job usable.
pub struct JobTicket {
    record: File,
    path: PathBuf,
}

impl State {
    /// Waits for anyone else who is working on the job. `None` if it has been used.
    pub fn claim_job(&self, owner: &Did, pack_id: &str) -> Result<Option<JobTicket>> {
        // The owner is part of the name, so that nobody can use up another's job by copying its id.
        let name = data_encoding::HEXLOWER.encode(Digest::of_json(&(owner, pack_id)).as_bytes());
        let path = self.writable_path(&format!("used-jobs/{name}"))?;
        let claim = || -> std::io::Result<Option<File>> {
            let record = File::options().create(true).append(true).open(&path)?;
            record.lock()?;
            Ok((record.metadata()?.len() == 0).then_some(record))
        };
        let record = claim().with_context(|| format!("cannot record the job in {}", path.display()))?;
        Ok(record.map(|record| JobTicket { record, path }))
    }
}

impl JobTicket {
    /// The record holds the job's expiry, after which it may be deleted.
    pub fn spend(mut self, expires_at: jiff::Timestamp) -> Result<()> {
        writeln!(self.record, "{expires_at}")
            .and_then(|()| self.record.sync_all())
            .and_then(|()| files::sync_parent(&self.path))
            .with_context(|| format!("cannot record the job in {}", self.path.display()))
    }
}
