//! The interface of a backend, and the conversation with a sandbox that one has started.

use std::io::{self, BufReader, Write as _};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow};

use super::cause::Cause;
use super::protocol::{self, Frame, Job, Outcome};
use crate::sandbox::sink::{Relay, RelayReport};

/// The supervisor keeps the time limit. This covers its own start and end on a busy machine.
const GRACE: Duration = Duration::from_secs(45);
/// Room for the supervisor. Its capture needs more, with the copies that encode it.
const SUPERVISOR_BYTES: u64 = 512 << 20;

pub trait Backend: Send + Sync {
    /// Identifies the programs that a workload finds inside.
    fn image(&self) -> String;

    /// OpenClaw's folder inside, if the backend was opened with it.
    fn openclaw(&self) -> Option<String>;

    /// The paths inside at which programs from outside the system folders appear, and their libraries.
    fn lent(&self) -> Vec<String> {
        Vec::new()
    }

    /// Starts a supervisor in a fresh sandbox, with `channel` as its stdin and stdout.
    fn launch(&self, ceiling: &Ceiling, channel: UnixStream) -> Result<Box<dyn Instance + '_>>;
}

pub trait Instance {
    /// Destroys the sandbox, and gives what it wrote to stderr.
    fn destroy(self: Box<Self>) -> String;
}

/// Hard limits. They lie above a job's own, so that the supervisor sees a workload pass those and
/// can say so, where a failed call would go unnoticed.
pub struct Ceiling {
    pub memory_bytes: u64,
    pub processes: usize,
    pub disk_bytes: u64,
}

impl Ceiling {
    fn above(job: &Job) -> Self {
        const LARGEST_PAGE: u64 = 64 << 10;
        let files: u64 = job.files.iter().map(|file| file.content.len() as u64 + LARGEST_PAGE).sum();
        let disk_bytes = files + 2 * job.limits.disk_bytes + (16 << 20);
        Self {
            memory_bytes: job.limits.memory_bytes * 5 / 4 + disk_bytes + SUPERVISOR_BYTES + 4 * job.limits.output_bytes,
            processes: 2 * job.limits.processes + 64,
            disk_bytes,
        }
    }
}

/// Runs a job in a fresh sandbox, which is gone when this returns.
pub fn execute(backend: &dyn Backend, job: &Job, relay: Option<Relay>) -> Result<(Outcome, Option<RelayReport>)> {
    let (channel, theirs) = UnixStream::pair()?;
    let (relay_near, relay_far) = UnixStream::pair()?;
    let relay_ends = (relay_far.try_clone()?, relay_far);
    let (channel, relay_near) = (&channel, &relay_near);
    let sender = &Mutex::new(channel);
    let instance = backend.launch(&Ceiling::above(job), theirs)?;

    let (outcome, overdue, relayed) = thread::scope(|scope| {
        let (finished, wait) = mpsc::channel::<()>();
        let watchdog = scope.spawn(move || {
            let overdue = wait.recv_timeout(job.limits.time.saturating_add(GRACE)) == Err(RecvTimeoutError::Timeout);
            let _ = (channel.shutdown(Shutdown::Both), relay_near.shutdown(Shutdown::Both));
            overdue
        });
        let serving = relay.map(|relay| scope.spawn(move || relay.serve(relay_ends.0, relay_ends.1)));
        let outcome = job.send(&mut &*channel).and_then(|()| {
            scope.spawn(move || protocol::forward_relay(relay_near, sender));
            await_outcome(channel, serving.is_some().then_some(relay_near))
        });
        drop(finished);
        (outcome, watchdog.join().unwrap_or(true), serving.and_then(|thread| thread.join().ok()))
    });

    let complaint = instance.destroy();
    match outcome {
        Ok(outcome) => Ok((outcome, relayed)),
        Err(_) if overdue => {
            let cut_short = Some(Cause::Unanswered.into());
            Ok((Outcome { cut_short, ..Outcome::default() }, relayed))
        }
        Err(error) => Err(match complaint.trim() {
            "" => anyhow!("the sandbox ended with no result: {error}"),
            complaint => anyhow!("the sandbox broke: {complaint}"),
        }),
    }
}

fn await_outcome(channel: &UnixStream, mut relay: Option<&UnixStream>) -> io::Result<Outcome> {
    let mut channel = BufReader::new(channel);
    loop {
        match (protocol::read_frame(&mut channel)?, &mut relay) {
            ((Frame::Message, json), _) => return Ok(serde_json::from_slice(&json)?),
            ((Frame::Relay, bytes), Some(relay)) => relay.write_all(&bytes)?,
            _ => return Err(io::ErrorKind::InvalidData.into()),
        }
    }
}
