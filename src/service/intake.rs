//! Takes a job in, so that only trusted owners' jobs use the queue and the disk.

use anyhow::{Result, bail};

use super::api::{Code, JobStatus, Problem, word};
use super::shared::Shared;
use super::store::NewJob;
use crate::host;
use crate::proof::bundle::JobError;
use crate::proof::canonical::{Digest, json};
use crate::proof::pack::Job;

/// A job has four members. The rest is room for a later format to be refused by name.
const MAX_JOB_VALUES: usize = 1000;

/// Queues the job unless it is known, and gives its status. An error may be a [`Problem`].
pub fn take(shared: &Shared, body: Vec<u8>) -> Result<JobStatus> {
    let job = parse(body).map_err(|error| Code::BadRequest.because(error))?;
    let sealed = serde_json::to_vec(&job)?;
    let sealed_hash = Digest::of(&sealed);
    let stands = |known: &JobStatus| !known.status.allows_another_try();
    if let Some(known) = shared.store().status_of_sealed(sealed_hash)?.filter(stands) {
        return Ok(known);
    }

    let (owner, has_task) = match shared.accept(&job)? {
        Ok(accepted) => (accepted.owner(), accepted.pack.task.is_some()),
        Err(error) => bail!(refuse(shared, &job, error)),
    };
    let id = host::job_id(&owner, &job.pack_id);
    let mut store = shared.store();
    match store.status(&id)? {
        Some(known) if stands(&known) => return Ok(known),
        None if shared.state.is_job_used(&owner, &job.pack_id) => {
            shared.log(format_args!("job {id} refused: {}", word(Code::AlreadyUsed)));
            bail!(Problem::already_used());
        }
        _ => {}
    }
    if shared.is_stopping() {
        bail!(Code::Stopping.because("the attester is stopping; send the job again once it is back"));
    }
    let new = NewJob { id: &id, pack_id: &job.pack_id, has_task, sealed: &sealed, sealed_hash };
    if !store.enqueue(&new, shared.settings.capacity)? {
        bail!(Code::QueueFull.because("the attester's queue is full; send the job again later"));
    }
    shared.log(format_args!("job {id} queued: pack {} from {owner}", job.pack_id));
    shared.work.notify_one();
    store.status(&id)?.ok_or_else(|| Problem::internal().into())
}

fn parse(body: Vec<u8>) -> Result<Job> {
    if json::holds_more_values_than(&body, MAX_JOB_VALUES) {
        bail!("not a valid job: send the file that `pack` wrote");
    }
    let document = json::parse_saved(&body)?;
    drop(body);
    Ok(Job::read(&document)?)
}

fn refuse(shared: &Shared, job: &Job, error: JobError) -> Problem {
    let sender = match &error {
        JobError::Untrusted(owner) => format!(" from {owner}"),
        _ => String::new(),
    };
    let problem = Problem::from(error);
    shared.log(format_args!("pack {}{sender} refused: {}", job.pack_id, word(problem.code)));
    problem
}
