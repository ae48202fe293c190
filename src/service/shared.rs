//! What the routes and the workers share.

use std::fmt::Arguments;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use tokio::sync::broadcast;

use super::api::{self, About, Problem};
use super::store::{Capacity, Store};
use crate::host::{self, State};
use crate::proof::bundle::{self, AcceptedJob, JobError};
use crate::proof::crypto::{Did, Identity};
use crate::proof::pack::Job;
use crate::proof::snapshot::Limits;
use crate::proof::trust::Role;
use crate::service::attester::Attester;

/// The ledger outlasts a job by this much, in case the clock is set back.
const LEDGER_MARGIN: SignedDuration = SignedDuration::from_hours(7 * 24);

pub struct Settings {
    /// Trusted as owners, besides those in the trust list.
    pub owners: Vec<Did>,
    pub limits: Limits,
    pub max_job_bytes: u64,
    pub capacity: Capacity,
    pub workers: usize,
    pub connections: usize,
    /// How long a client may stall.
    pub patience: Duration,
    pub retention: SignedDuration,
    /// Gets ids and outcomes, and never anything from inside a pack.
    pub log: fn(Arguments),
}

pub struct Shared {
    pub(super) settings: Settings,
    pub(super) state: State,
    pub(super) identity: Identity,
    pub(super) attester: Attester,
    /// Wakes the workers. It goes with the store's lock.
    pub(super) work: Condvar,
    /// The id of each job as it ends.
    pub(super) ended: broadcast::Sender<String>,
    store: Mutex<Store>,
    stopping: AtomicBool,
}

impl Shared {
    pub fn new(state: State, identity: Identity, attester: Attester, store: Store, settings: Settings) -> Self {
        Self {
            settings,
            state,
            identity,
            attester,
            work: Condvar::new(),
            ended: broadcast::Sender::new(64),
            store: Mutex::new(store),
            stopping: AtomicBool::new(false),
        }
    }

    pub fn about(&self) -> About {
        About {
            api_version: api::VERSION,
            did: self.identity.did(),
            version: env!("CARGO_PKG_VERSION").into(),
            sandbox: self.attester.inspector().method().sandbox.map(|sandbox| sandbox.backend),
            runs_tasks: self.attester.runs_no_tasks().is_none(),
            max_job_bytes: self.settings.max_job_bytes,
        }
    }

    pub(super) fn store(&self) -> MutexGuard<'_, Store> {
        // A transaction that was cut short has been rolled back.
        self.store.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The trust list is read each time, so that a change to it needs no restart.
    pub(super) fn accept(&self, job: &Job) -> Result<Result<AcceptedJob, JobError>> {
        let mut trust = self.state.trust()?;
        self.settings.owners.iter().for_each(|owner| trust.allow(*owner, &[Role::Owner]));
        Ok(bundle::accept_job(job, &self.identity, &trust, &self.settings.limits, host::now()))
    }

    /// Drops the results that have been kept long enough, and the records of long-expired jobs.
    pub(super) fn sweep(&self) -> Result<()> {
        let ago = |time| host::now().checked_sub(time).unwrap_or(Timestamp::MIN);
        let dropped = self.store().drop_results_before(ago(self.settings.retention))?;
        if dropped > 0 {
            self.log(format_args!("old results dropped: {dropped}"));
        }
        self.state.forget_jobs_expired_before(ago(LEDGER_MARGIN));
        Ok(())
    }

    /// No job is taken in or started after this.
    pub(super) fn stop(&self) {
        let _store = self.store();
        self.stopping.store(true, Ordering::SeqCst);
        self.work.notify_all();
    }

    pub(super) fn is_stopping(&self) -> bool {
        self.stopping.load(Ordering::SeqCst)
    }

    pub(super) fn log(&self, line: Arguments) {
        (self.settings.log)(line);
    }

    /// What to tell the client about an error. The server's own faults are for its log alone.
    pub(super) fn problem(&self, error: anyhow::Error) -> Problem {
        error.downcast().unwrap_or_else(|fault| {
            self.log(format_args!("fault: {fault:#}"));
            Problem::internal()
        })
    }
}
