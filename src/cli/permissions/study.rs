//! Gathers the evidence for `infer`, `check` and `audit`.

use anyhow::{Context as _, Result, bail};

use crate::canonical::Digest;
use crate::cli::limit_args::LimitArgs;
use crate::cli::output;
use crate::cli::sandbox::SandboxArgs;
use crate::host::State;
use crate::inspect::{Inspector, Selection};
use crate::permissions::Evidence;
use crate::sandbox::Sandbox;
use crate::scan::{SandboxReport, SandboxStatus, Scanner, SkillReport};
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
    pub report: SkillReport,
    pub rules_b64u: Digest,
}

impl StudyArgs {
    pub fn limits(&self) -> Limits {
        self.limits.limits()
    }

    pub fn study(&self, skill: &Skill) -> Result<Study> {
        let mut inspector = Inspector::for_user(&State::locate()?, self.limits())?;
        if self.sandbox {
            inspector = inspector.with_sandbox(Sandbox::open(self.sandbox_options.options()?)?, Selection::All);
        }
        let study = Study::of(skill, &inspector, self.limits())?;
        for leak in study.report.sandbox.iter().flat_map(|run| &run.leaks) {
            let (token, destination) = (&leak.token, &leak.destination);
            output::warn(format_args!("it sent {token} to {destination}, which no declaration excuses"));
        }
        Ok(study)
    }
}

/// Reads the code on one of the inspector's workers, whose stacks are made for strangers' nesting.
pub fn evidence(skill: &Skill, limits: Limits, sandbox: Option<&SandboxReport>) -> Result<Evidence> {
    let scanner = Scanner::new(limits);
    let gather = |skill: &&Skill| scanner.with_sources(skill, |sources| Evidence::gather(skill, sources, sandbox));
    Inspector::new(Scanner::new(limits)).for_each(&[skill], gather).pop().context("the skill was not read")
}

impl Study {
    pub fn of(skill: &Skill, inspector: &Inspector, limits: Limits) -> Result<Self> {
        let report = inspector.inspect_all(std::slice::from_ref(skill)).pop().context("the skill was not read")?;
        let mut evidence = evidence(skill, limits, report.sandbox.as_ref())?;
        // Only the scan knows of programs, archives and links whose code reaches no parser.
        evidence.unread.extend(report.findings.iter().filter(|finding| finding.is_gap()).map(|gap| gap.file.clone()));
        evidence.unread.sort();
        evidence.unread.dedup();
        Ok(Self { evidence, report, rules_b64u: inspector.rules_digest() })
    }

    pub fn was_run(&self) -> bool {
        self.report.sandbox.as_ref().is_some_and(|report| report.status == SandboxStatus::Completed)
    }

    pub fn leaked(&self) -> bool {
        self.report.sandbox.as_ref().is_some_and(|report| !report.leaks.is_empty())
    }

    /// Fails if a sandbox run was asked for and did not reach its end.
    pub fn ensure_complete(&self) -> Result<()> {
        match &self.report.sandbox {
            Some(SandboxReport { status: SandboxStatus::Failed | SandboxStatus::TimedOut, reason, .. }) => {
                bail!("the sandbox run did not complete: {}", reason.as_deref().unwrap_or("it timed out"))
            }
            _ => Ok(()),
        }
    }
}
