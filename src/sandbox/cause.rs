//! Why a run did not reach its end.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CutShort {
    /// The script or command at fault, if one is.
    pub by: Option<String>,
    pub cause: Cause,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cause {
    Time(Duration),
    /// The time ran out after this many skipped sleeps.
    Polling(Duration, u32),
    Memory(u64),
    Disk(u64),
    Output(u64),
    Traffic(u64),
    Processes(usize),
    /// It woke and slept again until the sandbox gave up.
    Loop,
    /// A time-out that cannot be skipped may yet wake it.
    Timer,
    /// It waits for a peer or for input.
    Wait,
    Lacks(String),
    /// The `host:port` of a connection that could not be read.
    Encrypted(String),
    /// A port of its own gave this planted credential to a visitor.
    Exposed {
        port: u16,
        token: String,
    },
    Unanswered,
    /// What the workload did, as the rest of a sentence.
    Conduct(String),
    /// A whole sentence.
    Other(String),
}

impl From<Cause> for CutShort {
    fn from(cause: Cause) -> Self {
        Self { by: None, cause }
    }
}

impl Cause {
    pub fn is_time_out(&self) -> bool {
        matches!(self, Self::Time(_) | Self::Polling(..) | Self::Loop | Self::Timer | Self::Wait | Self::Unanswered)
    }
}

impl fmt::Display for CutShort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let by = self.by.as_deref().unwrap_or("it");
        let past = |resource, bytes: &u64| format!("{by} went past the limit on {resource} ({} MiB)", bytes >> 20);
        f.write_str(&match &self.cause {
            Cause::Time(limit) => format!("{by} was still running after {}", humantime::format_duration(*limit)),
            Cause::Polling(limit, sleeps) => {
                format!("{by} kept sleeping and waking, {sleeps} times in {}", humantime::format_duration(*limit))
            }
            Cause::Traffic(bytes) => past("traffic", bytes),
            Cause::Memory(bytes) => past("memory", bytes),
            Cause::Disk(bytes) => past("disk", bytes),
            Cause::Output(bytes) => past("output", bytes),
            Cause::Processes(limit) => format!("{by} went past the limit on processes ({limit})"),
            Cause::Loop => format!("{by} kept sleeping and waking, so a later round could still act"),
            Cause::Timer => format!("{by} was asleep with a time-out pending, so it could still act"),
            Cause::Wait => format!("{by} would have waited for ever for a peer or for input"),
            Cause::Lacks(program) => format!("the sandbox has no {program} to run {by}"),
            Cause::Encrypted(peer) => format!("{by} made an encrypted connection to {peer} that could not be read"),
            Cause::Exposed { port, token } => format!("{by} gave the planted {token} to a visitor on port {port}"),
            Cause::Unanswered => "the sandbox stopped answering".to_owned(),
            Cause::Conduct(deed) => format!("{by} {deed}"),
            Cause::Other(sentence) => sentence.clone(),
        })
    }
}
