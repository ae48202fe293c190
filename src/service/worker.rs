//! Answers queued jobs, one at a time.

use std::panic::{self, AssertUnwindSafe};
use std::sync::PoisonError;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};

use super::api::{Code, Problem, Status, word};
use super::shared::Shared;
use super::store::{Outcome, Turn};
use crate::proof::pack::Job;
use crate::skill::text;

/// Between tries at a store that fails, as on a full disk.
const PAUSE: Duration = Duration::from_secs(5);

/// Returns when the server is stopping and the job in hand is stored.
pub fn work(shared: &Shared) {
    while let Some(turn) = persist(shared, || next_turn(shared)).flatten() {
        let id = turn.id.clone();
        shared.log(format_args!("job {id} running"));
        let outcome = settle(shared, turn);
        if persist(shared, || shared.store().finish(&id, &outcome)).is_none() {
            return;
        }
        match &outcome {
            Ok(_) => shared.log(format_args!("job {id} done")),
            Err((status, problem)) => shared.log(format_args!("job {id} {}: {}", word(status), word(problem.code))),
        }
        // It fails only if nobody is waiting.
        let _ = shared.ended.send(id);
    }
}

fn next_turn(shared: &Shared) -> Result<Option<Turn>> {
    let mut store = shared.store();
    while !shared.is_stopping() {
        if let Some(turn) = store.next_turn()? {
            return Ok(Some(turn));
        }
        store = shared.work.wait(store).unwrap_or_else(PoisonError::into_inner);
    }
    Ok(None)
}

fn settle(shared: &Shared, turn: Turn) -> Outcome {
    let has_task = turn.has_task;
    let answered = panic::catch_unwind(AssertUnwindSafe(|| answer(shared, turn)));
    answered.unwrap_or_else(|_| Err(anyhow!("a worker panicked"))).map_err(|error| match shared.problem(error) {
        problem if problem.code != Code::Internal => (Status::Refused, problem),
        _ if has_task => (Status::Interrupted, Problem::interrupted()),
        problem => (Status::Failed, problem),
    })
}

fn answer(shared: &Shared, turn: Turn) -> Result<Vec<u8>> {
    let sealed: Job = serde_json::from_slice(&turn.sealed)?;
    drop(turn.sealed);
    // While it waited, the job may have expired, or its owner lost the operator's trust.
    let job = shared.accept(&sealed)?.map_err(Problem::from)?;
    drop(sealed);
    if !shared.state.reserve_job(&job.owner(), job.pack_id(), job.expires_at(), &turn.holder)? {
        bail!(Problem::already_used());
    }
    Ok(text::json_file(&shared.attester.answer(&shared.identity, &job)?)?)
}

/// Tries until it works or the server stops, since a result that is given up cannot be made again.
fn persist<T>(shared: &Shared, mut attempt: impl FnMut() -> Result<T>) -> Option<T> {
    loop {
        match attempt() {
            Ok(value) => return Some(value),
            Err(error) => shared.log(format_args!("fault: cannot update the store: {error:#}")),
        }
        if shared.is_stopping() {
            return None;
        }
        std::thread::sleep(PAUSE);
    }
}
