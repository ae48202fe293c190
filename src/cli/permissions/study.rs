//! Gathers the evidence for `infer`, `check` and `audit`.

use anyhow::{Context as _, Result, bail};

use crate::cli::limit_args::LimitArgs;
use crate::cli::output;
use crate::cli::sandbox::SandboxArgs;
use crate::inspect::Inspector;
use crate::permissions::Evidence;
use crate::sandbox::Sandbox;
use crate::scan::{Finding, SandboxReport, SandboxStatus, Scanner};
use crate::skill::Skill;
use crate::snapshot::Limits;

#[derive(clap::Args)]
pub struct StudyArgs {
    /// Also run the skill in a sandbox, and count what it does there
    #[arg(long)]
    sandbox: bool,
    #[command(flatten)]
    sandbox_options: SandboxArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

pub struct Study {
    pub evidence: Evidence,
    pub sandbox: Option<SandboxReport>,
}

impl StudyArgs {
    pub fn limits(&self) -> Limits {
        self.limits.limits()
    }

    pub fn study(&self, skill: &Skill) -> Result<Study> {
        let run = || anyhow::Ok(Sandbox::open(self.sandbox_options.options()?)?.run(skill));
        let sandbox = self.sandbox.then(run).transpose()?;
        for leak in sandbox.iter().flat_map(|report| &report.leaks) {
            let (token, destination) = (&leak.token, &leak.destination);
            output::warn(format_args!("it sent {token} to {destination}, which no declaration excuses"));
        }
        let mut evidence = evidence(skill, self.limits(), sandbox.as_ref())?;
        // Only the scan knows of programs, archives and links whose code reaches no parser.
        let scanned = Inspector::new(Scanner::new(self.limits())).inspect_all(std::slice::from_ref(skill));
        let gaps = scanned.into_iter().flat_map(|report| report.findings).filter(Finding::is_gap);
        evidence.unread.extend(gaps.map(|gap| gap.file));
        evidence.unread.sort();
        evidence.unread.dedup();
        Ok(Study { evidence, sandbox })
    }
}

/// Reads the code on one of the inspector's workers, whose stacks are made for strangers' nesting.
pub fn evidence(skill: &Skill, limits: Limits, sandbox: Option<&SandboxReport>) -> Result<Evidence> {
    let scanner = Scanner::new(limits);
    let gather = |skill: &&Skill| scanner.with_sources(skill, |sources| Evidence::gather(skill, sources, sandbox));
    Inspector::new(Scanner::new(limits)).for_each(&[skill], gather).pop().context("the skill was not read")
}

impl Study {
    pub fn was_run(&self) -> bool {
        self.sandbox.as_ref().is_some_and(|report| report.status == SandboxStatus::Completed)
    }

    pub fn leaked(&self) -> bool {
        self.sandbox.as_ref().is_some_and(|report| !report.leaks.is_empty())
    }

    /// Fails if a sandbox run was asked for and did not reach its end.
    pub fn ensure_complete(&self) -> Result<()> {
        match &self.sandbox {
            Some(SandboxReport { status: SandboxStatus::Failed | SandboxStatus::TimedOut, reason, .. }) => {
                bail!("the sandbox run did not complete: {}", reason.as_deref().unwrap_or("it timed out"))
            }
            _ => Ok(()),
        }
    }
}
