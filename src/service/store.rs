//! Accepted jobs, still sealed, and their results. Every change is on disk before it is reported.

use std::fs::{File, TryLockError};
use std::os::unix::fs::OpenOptionsExt as _;
use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension as _, params};

use super::api::{Code, JobStatus, Problem, Status, word};
use crate::host::{self, State};
use crate::proof::canonical::Digest;

const FILE: &str = "service/jobs.sqlite";
const LOCK_FILE: &str = "service/lock";
const VERSION: u32 = 1;
const TABLES: &str = include_str!("../../schemas/service-store.v1.sql");
/// A job that was running at this many deaths of the server is taken to be their cause.
const MAX_STARTS: u32 = 16;
/// The lock of a server that was just killed takes a moment to go.
const LOCK_TRIES: u32 = 40;
const LOCK_PAUSE: Duration = Duration::from_millis(50);

pub struct Store {
    database: Connection,
    _alone: File,
}

/// How much may be queued or running at once.
#[derive(Clone, Copy)]
pub struct Capacity {
    pub jobs: u32,
    pub bytes: u64,
}

pub struct NewJob<'a> {
    pub id: &'a str,
    pub pack_id: &'a str,
    pub has_task: bool,
    pub sealed: &'a [u8],
    pub sealed_hash: Digest,
}

/// A job whose turn has come.
pub struct Turn {
    pub id: String,
    pub has_task: bool,
    /// What the ledger of used jobs knows this row by.
    pub holder: String,
    pub sealed: Vec<u8>,
}

/// A bundle, or why there is none.
pub type Outcome = Result<Vec<u8>, (Status, Problem)>;

impl Store {
    /// Refuses a state folder that another server is using.
    pub fn open(state: &State) -> Result<Self> {
        let alone = lock(state)?;
        let path = state.writable_path(FILE)?;
        let open = || -> Result<Connection> {
            // SQLite gives its journal the mode of this file.
            File::options().create(true).append(true).mode(0o600).open(&path)?;
            let database = Connection::open(&path)?;
            let version: u32 = database.pragma_query_value(None, "user_version", |row| row.get(0))?;
            ensure!(version <= VERSION, "it has format version {version}, which needs a newer claw-integrity");
            database.execute_batch(
                "PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
                 PRAGMA journal_size_limit = 8388608; PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON;",
            )?;
            if version == 0 {
                database.execute_batch(&format!("BEGIN; {TABLES} PRAGMA user_version = {VERSION}; COMMIT;"))?;
            }
            Ok(database)
        };
        let database = open().with_context(|| format!("cannot use {}", path.display()))?;
        Ok(Self { database, _alone: alone })
    }

    /// Settles the jobs that were running when the last server died, and says what became of each.
    pub fn recover(&mut self) -> Result<Vec<(String, Status)>> {
        let running: Vec<(String, bool, u32)> = self
            .database
            .prepare("SELECT id, has_task, starts FROM jobs WHERE status = 'running'")?
            .query_map([], |row| row.try_into())?
            .collect::<Result<_, _>>()?;
        let settle = |(id, has_task, starts): (String, bool, u32)| {
            let (status, problem) = if has_task {
                (Status::Interrupted, Problem::interrupted())
            } else if starts >= MAX_STARTS {
                (Status::Failed, Code::Internal.because("the attester died each time that it worked on this job"))
            } else {
                self.database.execute("UPDATE jobs SET status = 'queued' WHERE id = ?", [&id])?;
                return Ok((id, Status::Queued));
            };
            self.finish(&id, &Err((status, problem)))?;
            Ok((id, status))
        };
        running.into_iter().map(settle).collect()
    }

    pub fn status(&self, id: &str) -> Result<Option<JobStatus>> {
        let found: Option<(String, String, Option<String>, u32)> = self
            .database
            .prepare_cached(
                "SELECT pack_id, status, problem,
                    (SELECT count(*) FROM jobs WHERE status = 'queued' AND place < job.place)
                 FROM jobs AS job WHERE id = ?",
            )?
            .query_row([id], |row| row.try_into())
            .optional()?;
        let Some((pack_id, status, problem, ahead)) = found else { return Ok(None) };
        let status = serde_json::from_value(status.into())?;
        let error = problem.as_deref().map(serde_json::from_str).transpose()?;
        let ahead = (status == Status::Queued).then_some(ahead);
        Ok(Some(JobStatus { id: id.to_owned(), pack_id, status, ahead, error }))
    }

    /// Finds a job without opening it, so also once it has expired.
    pub fn status_of_sealed(&self, sealed_hash: Digest) -> Result<Option<JobStatus>> {
        let mut query = self.database.prepare_cached("SELECT id FROM jobs WHERE sealed_hash = ?")?;
        let id: Option<String> = query.query_row([sealed_hash.as_bytes()], |row| row.get(0)).optional()?;
        id.map_or(Ok(None), |id| self.status(&id))
    }

    pub fn count(&self, status: Status) -> Result<u32> {
        let mut query = self.database.prepare_cached("SELECT count(*) FROM jobs WHERE status = ?")?;
        Ok(query.query_row([word(status)], |row| row.get(0))?)
    }

    /// Puts a job at the back of the queue, anew if it is known. False if there is no room.
    pub fn enqueue(&mut self, job: &NewJob, capacity: Capacity) -> Result<bool> {
        let change = self.database.transaction()?;
        let (jobs, bytes): (u32, f64) =
            change.query_row("SELECT count(*), total(length(job)) FROM sealed", [], |row| row.try_into())?;
        if jobs >= capacity.jobs || bytes as u64 + job.sealed.len() as u64 > capacity.bytes {
            return Ok(false);
        }
        change.execute(
            "INSERT INTO jobs (id, pack_id, sealed_hash, has_task, place)
             VALUES (?, ?, ?, ?, (SELECT ifnull(max(place), 0) + 1 FROM jobs WHERE status = 'queued'))
             ON CONFLICT (id) DO UPDATE SET status = 'queued', starts = 0, problem = NULL, finished_at = NULL,
                sealed_hash = excluded.sealed_hash, has_task = excluded.has_task, place = excluded.place",
            params![job.id, job.pack_id, job.sealed_hash.as_bytes(), job.has_task],
        )?;
        change.execute("INSERT INTO sealed (id, job) VALUES (?, ?)", params![job.id, job.sealed])?;
        change.commit()?;
        Ok(true)
    }

    /// Marks the oldest queued job as running.
    pub fn next_turn(&mut self) -> Result<Option<Turn>> {
        let change = self.database.transaction()?;
        let oldest = "SELECT id, has_task, holder, job FROM jobs JOIN sealed USING (id)
                      WHERE status = 'queued' ORDER BY place LIMIT 1";
        let Some((id, has_task, holder, sealed)) = change.query_row(oldest, [], |row| row.try_into()).optional()?
        else {
            return Ok(None);
        };
        change.execute("UPDATE jobs SET status = 'running', starts = starts + 1 WHERE id = ?", [&id])?;
        change.commit()?;
        Ok(Some(Turn { id, has_task, holder, sealed }))
    }

    /// Stores the result and drops the sealed job, both or neither.
    pub fn finish(&mut self, id: &str, outcome: &Outcome) -> Result<()> {
        let change = self.database.transaction()?;
        change.execute("DELETE FROM sealed WHERE id = ?", [id])?;
        let (status, problem) = match outcome {
            Ok(bundle) => {
                change.execute("INSERT INTO bundles (id, bundle) VALUES (?, ?)", params![id, bundle])?;
                (Status::Done, None)
            }
            Err((status, problem)) => (*status, Some(serde_json::to_string(problem)?)),
        };
        change.execute(
            "UPDATE jobs SET status = ?, problem = ?, finished_at = ? WHERE id = ?",
            params![word(status), problem, host::now().as_second(), id],
        )?;
        Ok(change.commit()?)
    }

    pub fn bundle(&self, id: &str) -> Result<Option<Vec<u8>>> {
        let mut query = self.database.prepare_cached("SELECT bundle FROM bundles WHERE id = ?")?;
        Ok(query.query_row([id], |row| row.get(0)).optional()?)
    }

    /// Also empties the journal, which holds copies of sealed jobs that were dropped.
    pub fn drop_results_before(&self, time: Timestamp) -> Result<usize> {
        let dropped = self.database.execute("DELETE FROM jobs WHERE finished_at < ?", [time.as_second()])?;
        self.database.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?;
        Ok(dropped)
    }
}

fn lock(state: &State) -> Result<File> {
    let path = state.writable_path(LOCK_FILE)?;
    let cannot_lock = || format!("cannot lock {}", path.display());
    let file = File::create(&path).with_context(cannot_lock)?;
    for _ in 0..LOCK_TRIES {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => std::thread::sleep(LOCK_PAUSE),
            Err(TryLockError::Error(error)) => return Err(error).with_context(cannot_lock),
        }
    }
    bail!("another server is using {}; stop it, or set CLAW_INTEGRITY_HOME to another folder", state.folder().display())
}
