//! Answers queued jobs, one at a time.

use std::panic::{self, AssertUnwindSafe};
use std::sync::PoisonError;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};

use super::api::{Code, Problem, Status, word};
use super::desk::Desk;
use super::store::{Outcome, Turn};
use crate::canonical::text;
use crate::pack::Job;

/// Between tries at a store that fails, as on a full disk.
const PAUSE: Duration = Duration::from_secs(5);

/// Returns when the server is stopping and the job in hand is stored.
pub fn work(desk: &Desk) {
    while let Some(turn) = persist(desk, || next_turn(desk)).flatten() {
        let id = turn.id.clone();
        desk.log(format_args!("job {id} running"));
        let outcome = settle(desk, turn);
        if persist(desk, || desk.store().finish(&id, &outcome)).is_none() {
            return;
        }
        match &outcome {
            Ok(_) => desk.log(format_args!("job {id} done")),
            Err((status, problem)) => desk.log(format_args!("job {id} {}: {}", word(status), word(problem.code))),
        }
        // It fails only if nobody is waiting.
        let _ = desk.ended.send(id);
    }
}

fn next_turn(desk: &Desk) -> Result<Option<Turn>> {
    let mut store = desk.store();
    while !desk.is_stopping() {
        if let Some(turn) = store.next_turn()? {
            return Ok(Some(turn));
        }
        store = desk.work.wait(store).unwrap_or_else(PoisonError::into_inner);
    }
    Ok(None)
}

fn settle(desk: &Desk, turn: Turn) -> Outcome {
    let has_task = turn.has_task;
    let answered = panic::catch_unwind(AssertUnwindSafe(|| answer(desk, turn)));
    answered.unwrap_or_else(|_| Err(anyhow!("a worker panicked"))).map_err(|error| match desk.problem(error) {
        problem if problem.code != Code::Internal => (Status::Refused, problem),
        _ if has_task => (Status::Interrupted, Problem::interrupted()),
        problem => (Status::Failed, problem),
    })
}

fn answer(desk: &Desk, turn: Turn) -> Result<Vec<u8>> {
    let sealed: Job = serde_json::from_slice(&turn.sealed)?;
    drop(turn.sealed);
    // While it waited, the job may have expired, or its owner lost the operator's trust.
    let job = desk.accept(&sealed)?.map_err(Problem::from)?;
    drop(sealed);
    if !desk.state.reserve_job(&job.owner(), job.pack_id(), job.expires_at(), &turn.holder)? {
        bail!(Problem::already_used());
    }
    Ok(text::json_file(&desk.attester.answer(&desk.identity, &job)?)?)
}

/// Tries until it works or the server stops, since a result that is given up cannot be made again.
fn persist<T>(desk: &Desk, mut attempt: impl FnMut() -> Result<T>) -> Option<T> {
    loop {
        match attempt() {
            Ok(value) => return Some(value),
            Err(error) => desk.log(format_args!("fault: cannot update the store: {error:#}")),
        }
        if desk.is_stopping() {
            return None;
        }
        std::thread::sleep(PAUSE);
    }
}
