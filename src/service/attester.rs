//! What an attester does with a job that it has accepted: scan it, run its task, and sign.

use std::fmt;

use anyhow::{Result, anyhow, ensure};
use serde_json::Value;

use crate::host::JobTicket;
use crate::inspect::Inspector;
use crate::proof::bundle::{AcceptedJob, TaskOutcome};
use crate::proof::crypto::Identity;
use crate::proof::pack::{Pack, Task};
use crate::proof::verdict::{Decision, SkillReport};
use crate::sandbox::Sandbox;
use crate::sandbox::sink::{Origin, agreed_origins};

pub struct Attester {
    inspector: Inspector,
    /// What runs tasks, or why this attester runs none.
    runner: Result<TaskRunner, String>,
}

pub struct TaskRunner {
    /// Opened with OpenClaw in it.
    pub sandbox: Sandbox,
    pub hosts: Vec<Origin>,
    pub worst_verdict: WorstVerdict,
}

/// The worst verdict with which an agent still gets its task run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum WorstVerdict {
    /// No threats were found
    #[default]
    Safe,
    /// Nothing was found, but something could not be checked
    Incomplete,
    /// Anything short of an observed leak
    Suspicious,
}

impl Attester {
    pub fn new(inspector: Inspector, runner: Result<TaskRunner, String>) -> Self {
        Self { inspector, runner }
    }

    pub fn inspector(&self) -> &Inspector {
        &self.inspector
    }

    /// Why every task will be declined, if it will. This says nothing about any pack.
    pub fn runs_no_tasks(&self) -> Option<&str> {
        self.runner.as_ref().err().map(String::as_str)
    }

    /// The signed bundle for a job. It blocks until the work is done, which can take minutes.
    ///
    /// A task acts on the world, so the caller records such a job as used before it calls this.
    pub fn answer(&self, identity: &Identity, job: &AcceptedJob) -> Result<Value> {
        let reports = self.inspector.inspect_all(job.pack.agent.subjects());
        let outcome = job.pack.task.as_ref().map(|task| {
            self.run(&job.pack, task, &reports)
                .unwrap_or_else(|reason| TaskOutcome::Declined { reason: format!("{reason:#}") })
        });
        Ok(job.attest(identity, reports, self.inspector.method(), outcome)?)
    }

    /// [`answer`](Self::answer), with the job used up at the right moment.
    pub fn answer_once(
        &self,
        identity: &Identity,
        job: &AcceptedJob,
        ticket: JobTicket,
        save: impl FnOnce(&Value) -> Result<()>,
    ) -> Result<Value> {
        // A task must never run twice. Scanning again harms nobody, so any other job is used up only
        // once its bundle is safe on disk.
        let mut ticket = Some(ticket);
        ticket.take_if(|_| job.pack.task.is_some()).map(|ticket| ticket.spend(job.expires_at())).transpose()?;
        let bundle = self.answer(identity, job)?;
        save(&bundle)?;
        ticket.map(|ticket| ticket.spend(job.expires_at())).transpose()?;
        Ok(bundle)
    }

    /// An error is the reason for declining, which only the owner reads.
    fn run(&self, pack: &Pack, task: &Task, reports: &[SkillReport]) -> Result<TaskOutcome> {
        let runner = self.runner.as_ref().map_err(|reason| anyhow!("this attester runs no tasks: {reason}"))?;
        if let Some(worst) = reports.iter().max_by_key(|report| report.decision) {
            ensure!(
                worst.decision <= runner.worst_verdict.decision(),
                "the verdict on {} is {}, and this attester allows nothing worse than {}",
                worst.name,
                worst.decision.name(),
                runner.worst_verdict,
            );
        }
        let wanted = task.hosts.iter().map(|host| host.parse()).collect::<Result<Vec<Origin>, _>>()?;
        let allowed = agreed_origins(&wanted, &runner.hosts);
        ensure!(!allowed.is_empty(), "this attester allows none of the task's hosts ({})", task.hosts.join(", "));
        Ok(runner.sandbox.run_agent(pack, allowed))
    }
}

impl WorstVerdict {
    fn decision(self) -> Decision {
        match self {
            Self::Safe => Decision::Safe,
            Self::Incomplete => Decision::Incomplete,
            Self::Suspicious => Decision::Suspicious,
        }
    }
}

impl fmt::Display for WorstVerdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.decision().name())
    }
}
