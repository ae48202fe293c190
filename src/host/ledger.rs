//! Which jobs this attester has used, so that none is used twice.

use std::fs::{self, File};
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use jiff::Timestamp;

use super::{State, files};
use crate::proof::canonical::Digest;
use crate::proof::crypto::Did;

const FOLDER: &str = "used-jobs";

/// The sole right to work on one job. Dropped unspent, it leaves the job usable.
pub struct JobTicket {
    record: File,
    path: PathBuf,
}

/// What a job is known by, however it is sealed or spelled. The owner is part of it, so that
/// nobody can use up another's job by copying its pack id.
pub fn job_id(owner: &Did, pack_id: &str) -> String {
    data_encoding::HEXLOWER.encode(Digest::of_json(&(owner, pack_id)).as_bytes())
}

impl State {
    /// Waits for anyone else who is working on the job. `None` if it has been used.
    pub fn claim_job(&self, owner: &Did, pack_id: &str) -> Result<Option<JobTicket>> {
        let path = self.writable_path(&record_name(owner, pack_id))?;
        let claim = || -> io::Result<Option<File>> {
            let record = File::options().create(true).append(true).open(&path)?;
            record.lock()?;
            Ok((record.metadata()?.len() == 0).then_some(record))
        };
        let record = claim().with_context(|| cannot_record(&path))?;
        Ok(record.map(|record| JobTicket { record, path }))
    }

    /// Uses the job up for everyone but `holder`, who may ask again after a crash.
    pub fn reserve_job(&self, owner: &Did, pack_id: &str, expires_at: Timestamp, holder: &str) -> Result<bool> {
        let line = format!("{expires_at} {holder}\n");
        match self.claim_job(owner, pack_id)? {
            Some(ticket) => ticket.write(&line).map(|()| true),
            None => Ok(files::read(&self.path(&record_name(owner, pack_id)), 1 << 20)? == line.as_bytes()),
        }
    }

    /// Does not wait, so a job that someone is working on may not count yet.
    pub fn is_job_used(&self, owner: &Did, pack_id: &str) -> bool {
        self.path(&record_name(owner, pack_id)).metadata().is_ok_and(|record| record.len() > 0)
    }

    /// Drops the records of jobs that expired before `time`. One that cannot be dropped does no harm.
    pub fn forget_jobs_expired_before(&self, time: Timestamp) {
        let expiry = |path: &Path| fs::read_to_string(path).ok()?.split_whitespace().next()?.parse::<Timestamp>().ok();
        for record in fs::read_dir(self.path(FOLDER)).into_iter().flatten().flatten() {
            if expiry(&record.path()).is_some_and(|expiry| expiry < time) {
                let _ = fs::remove_file(record.path());
            }
        }
    }
}

impl JobTicket {
    /// The record holds the job's expiry, after which it may be deleted.
    pub fn spend(self, expires_at: Timestamp) -> Result<()> {
        self.write(&format!("{expires_at}\n"))
    }

    fn write(mut self, line: &str) -> Result<()> {
        self.record
            .write_all(line.as_bytes())
            .and_then(|()| self.record.sync_all())
            .and_then(|()| files::sync_parent(&self.path))
            .with_context(|| cannot_record(&self.path))
    }
}

fn record_name(owner: &Did, pack_id: &str) -> String {
    format!("{FOLDER}/{}", job_id(owner, pack_id))
}

fn cannot_record(path: &Path) -> String {
    format!("cannot record the job in {}", path.display())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proof::crypto::Identity;

    #[test]
    fn a_job_stays_used_until_it_has_expired() {
        let folder = tempfile::tempdir().unwrap();
        let (state, owner) = (State::at(folder.path().into()), Identity::from_seed(&[1; 32].into()).did());
        let expiry = Timestamp::constant(1000, 0);
        let ticket = state.claim_job(&owner, "pack").unwrap().unwrap();
        assert!(!state.is_job_used(&owner, "pack"));
        ticket.spend(expiry).unwrap();
        state.forget_jobs_expired_before(expiry);
        assert!(state.is_job_used(&owner, "pack"));
        state.forget_jobs_expired_before(Timestamp::constant(1001, 0));
        assert!(!state.is_job_used(&owner, "pack"));
    }
}
