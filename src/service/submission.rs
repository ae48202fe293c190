//! The owner's side: sends a job, waits for its bundle, and checks that it is that job's.

use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use serde_json::Value;

use super::api::{Code, Status};
use super::client::{Client, Setback};
use super::retry::Retry;
use crate::host;
use crate::proof::bundle::{self, Verified};
use crate::proof::canonical::json;
use crate::proof::crypto::Did;
use crate::proof::pack::Job;
use crate::proof::words::count;

/// How long the server holds each poll, and so how often progress is shown.
const POLL_SECONDS: u64 = 2;
/// For a server or front that answers a poll at once.
const MIN_POLL_GAP: Duration = Duration::from_millis(500);

/// Sends the job and waits for what the server calls its bundle.
pub fn exchange(client: &Client, job: &Job, mut retry: Retry<'_>, max_bytes: u64) -> Result<Vec<u8>, Setback> {
    let about = retry.ask(|| client.about())?;
    if !job.is_for(&about.did) {
        return Err(Setback::Refused(Code::OtherRecipient.because(format_args!(
                "it is sealed for {}, but the server says that its key is {}. Pack for that key only if its holder confirms it",
                job.recipient, about.did
            ))));
    }
    let body = serde_json::to_vec(job).map_err(|error| Setback::Fatal(error.into()))?;
    let mut known = retry.ask(|| client.send(&body))?;
    while !known.status.is_final() {
        (retry.say)(match (known.status, known.ahead) {
            (Status::Queued, Some(ahead @ 1..)) => {
                format!("Queued behind {}", count(ahead as usize, "job"))
            }
            (Status::Queued, _) => "Queued".into(),
            _ => "Running".into(),
        });
        let asked = Instant::now();
        known = match retry.ask(|| client.wait(&known.id, POLL_SECONDS)) {
            // The server has lost its store. Its ledger still keeps the job from running twice.
            Err(Setback::Refused(problem)) if problem.code == Code::NotFound => retry.ask(|| client.send(&body))?,
            answer => answer?,
        };
        if !known.status.is_final() {
            std::thread::sleep(MIN_POLL_GAP.saturating_sub(asked.elapsed()));
        }
    }
    match known.error {
        Some(problem) if known.status == Status::Failed => Err(Setback::Fatal(anyhow!(problem))),
        Some(problem) => Err(Setback::Refused(problem)),
        None => retry.ask(|| client.bundle(&known.id, max_bytes)),
    }
}

/// Only the job's own recipient can sign its answer, whatever the server claimed to be.
pub fn check(answer: &[u8], job: &Job, owner: Option<Did>) -> Result<(Value, Verified)> {
    let document = json::parse(answer)?;
    let bundle = bundle::verify(&document, host::now())?;
    ensure!(bundle.pack_id() == Some(&job.pack_id), "it is the bundle of another job");
    ensure!(bundle.attester().is_some_and(|did| job.is_for(&did)), "its signer is not the job's recipient");
    ensure!(owner.is_none_or(|owner| owner == bundle.owner()), "its owner is {}, not --owner", bundle.owner());
    Ok((document, bundle))
}
