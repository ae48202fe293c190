//! The attester's claim about running a sealed agent on its task.

use serde::{Deserialize, Serialize};

use super::error::{Invalid, require};
use super::events::{self, Event, Happening};
use super::method::SandboxUsed;
use super::statement::Statement;
use crate::proof::canonical::{Digest, json};
use crate::proof::crypto::Secret;
use crate::proof::manifest::{Build, Manifest, Template};
use crate::proof::pack::Task;

const TASK_LABEL: &str = "claw-integrity/v1/task";
const PROMPT_LABEL: &str = "claw-integrity/v1/prompt";
const REPLY_LABEL: &str = "claw-integrity/v1/reply";

/// What became of a task. It is sealed to the owner, and only its [`TaskClaim`] is public.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "lowercase")]
pub enum TaskOutcome {
    /// The attester did not start it.
    Declined {
        reason: String,
    },
    Failed {
        reason: String,
        events: Vec<Happening>,
    },
    Completed(Box<TaskRun>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TaskRun {
    pub reply: String,
    pub system_prompt: String,
    /// The root that the files inside the sandbox gave.
    pub root_b64u: Digest,
    pub openclaw: Build,
    pub sandbox: SandboxUsed,
    pub events: Vec<Happening>,
}

impl TaskRun {
    /// The kind of event that names a program which the agent started.
    pub const PROGRAM: &str = "tool_call";
    /// The kind of event that names a host which the agent was kept from.
    pub const REFUSED_HOST: &str = "network_refused";

    /// What the events of one kind name.
    pub fn subjects(&self, kind: &str) -> Vec<&str> {
        self.events.iter().filter(|event| event.kind == kind).filter_map(|event| event.payload.as_str()).collect()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "lowercase")]
pub enum TaskClaim {
    Declined,
    Failed,
    Completed(Box<CompletedTask>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CompletedTask {
    root_b64u: Digest,
    pub openclaw: BuildClaim,
    /// The task's own, which has OpenClaw in it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sandbox: Option<SandboxUsed>,
    task_b64u: Digest,
    prompt_b64u: Digest,
    reply_b64u: Digest,
    pub event_chain: Vec<Event>,
}

/// The OpenClaw that really ran.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BuildClaim {
    pub version: String,
    hash_b64u: Digest,
    pub as_in_manifest: bool,
}

pub(super) fn blinded_hash(task: &Task, blinding: &Secret) -> Digest {
    blinding.blind(TASK_LABEL, json::jcs(task))
}

impl TaskClaim {
    pub(super) fn of(
        outcome: &TaskOutcome,
        statement: &Statement,
        manifest: &Manifest,
        blinding: &Secret,
    ) -> Option<Self> {
        let task_b64u = statement.job.as_ref()?.task_b64u?;
        let run = match outcome {
            TaskOutcome::Declined { .. } => return Some(Self::Declined),
            TaskOutcome::Failed { .. } => return Some(Self::Failed),
            TaskOutcome::Completed(run) => run,
        };
        let claimed = &manifest.components.template.value;
        let Template { version, hash_b64u, .. } = Template::of(Some(&run.openclaw), claimed.mode);
        Some(Self::Completed(Box::new(CompletedTask {
            root_b64u: run.root_b64u,
            openclaw: BuildClaim { version, hash_b64u, as_in_manifest: hash_b64u == claimed.hash_b64u },
            sandbox: Some(run.sandbox.clone()),
            task_b64u,
            prompt_b64u: blinding.blind(PROMPT_LABEL, &run.system_prompt),
            reply_b64u: blinding.blind(REPLY_LABEL, &run.reply),
            event_chain: events::chain(&statement.run_id, &run.events, blinding),
        })))
    }

    pub(super) fn check(claim: Option<&Self>, statement: &Statement) -> Result<(), Invalid> {
        let task = statement.job.as_ref().and_then(|job| job.task_b64u);
        require(claim.is_some() == task.is_some(), "the attestation and the job disagree on whether there is a task")?;
        if let Some(Self::Completed(run)) = claim {
            require(Some(run.task_b64u) == task, "the task that ran is not the owner's")?;
            require(Some(run.root_b64u) == statement.root(), "the agent that ran is not the owner's")?;
            events::check(&statement.run_id, &run.event_chain)?;
        }
        Ok(())
    }
}
