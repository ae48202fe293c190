use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::attest::{self, PrivateReport, Role, TaskClaim, TaskOutcome, TaskRun, Verified};
use crate::canonical::text::{escaped, printable};
use crate::cli::limit_args::LimitArgs;
use crate::cli::output::{Format, STRONG};
use crate::cli::{Exit, input, output};
use crate::host::{self, State};
use crate::report::{self, Report};
use crate::scan::{Check, SkillReport};

const EXAMPLES: &str = "Examples:
  claw-integrity open bundle.json
  claw-integrity open bundle.json --format json | jq .manifest
  claw-integrity open bundle.json --format json | jq -r .task.reply";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    bundle: PathBuf,
    /// Also show the lesser findings of safe skills
    #[arg(short, long)]
    verbose: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    limits: LimitArgs,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let (state, file) = (State::locate()?, self.bundle.display());
        let document = input::read_json(&self.bundle, self.limits.limits().bundle_bytes)?;
        ensure!(attest::is_bundle(&document), "{file} is not a claw-integrity bundle");
        let identity = state.existing_identity()?;
        let opened = attest::verify(&document, host::now())
            .map_err(Into::into)
            .and_then(|bundle| Ok((PrivateReport::open(&bundle, identity.as_ref())?, bundle)));
        let (report, bundle) = match opened {
            Ok::<_, attest::OpenError>(opened) => opened,
            Err(error) => {
                output::refuse(format_args!("{file}: {error}"));
                return Ok(Exit::No);
            }
        };
        // A sealed job's attester is the recipient that the owner chose, so it needs no introduction.
        if !state.trust()?.allows(&bundle.owner(), Role::Owner) {
            output::warn(format_args!("this report is signed by {}, whom you do not trust", bundle.owner()));
        }
        match self.format {
            Format::Json => output::print_masked_json(&report)?,
            Format::Text => self.print(report, &bundle)?,
        }
        Ok(Exit::Fine)
    }

    fn print(&self, report: PrivateReport, bundle: &Verified) -> Result<()> {
        if let (Some(method), Some(attester)) = (bundle.method(), bundle.attester()) {
            output::print(format_args!("Attested by {attester} at {}.\n", bundle.signed_at()))?;
            let summary = summary(&report, bundle);
            // They are never run, which needs no remark.
            let bootstrap = report.bootstrap.map(|files| SkillReport { sandbox: None, ..files });
            let subjects = report.skills.into_iter().chain(bootstrap).collect();
            let blocks = report::text::verdicts(&Report::new(subjects, method.rules_b64u), self.verbose);
            blocks.iter().try_for_each(|block| output::print(format_args!("{block}\n")))?;
            output::print(summary)?;
        }
        let (heading, text) = match &report.task {
            None => return Ok(()),
            Some(TaskOutcome::Completed(run)) => {
                output::print(format_args!("\n{}", describe(run, bundle)))?;
                ("The agent's reply", &run.reply)
            }
            Some(TaskOutcome::Declined { reason }) => ("The task was not run", reason),
            Some(TaskOutcome::Failed { reason, .. }) => ("The task failed", reason),
        };
        output::print(format_args!("\n{STRONG}{heading}:{STRONG:#}"))?;
        // The reply is what the owner asked for, so nothing in it is masked.
        text.lines().try_for_each(|line| output::print(escaped(line)))
    }
}

/// What was checked and what was not.
fn summary(report: &PrivateReport, bundle: &Verified) -> String {
    let skills = output::count(report.skills.len(), "skill");
    let bootstrap = if report.bootstrap.is_some() { " and the bootstrap files" } else { "" };
    let mut summary = format!("{STRONG}Checked {skills}{bootstrap}{STRONG:#}: {}.", attest::tally(bundle.verdicts()));
    let was_run = |check: &Check| matches!(check, Check::Sandbox | Check::NothingToRun);
    let unrun = report.skills.iter().filter(|skill| !skill.coverage.iter().any(was_run)).count();
    if unrun > 0 {
        let has_sandbox = bundle.method().is_some_and(|method| method.sandbox.is_some());
        let why = if has_sandbox { "" } else { "; the attester used no sandbox" };
        summary += &format!("\nNot checked: the behaviour of {} when run{why}.", output::count(unrun, "skill"));
    }
    summary
}

fn describe(run: &TaskRun, bundle: &Verified) -> String {
    let (version, backend) = (printable(&run.openclaw.version), printable(&run.sandbox.backend));
    let mut lines = vec![format!("{STRONG}The task ran{STRONG:#} in OpenClaw {version}, on {backend}.")];
    if matches!(bundle.task(), Some(TaskClaim::Completed(claim)) if !claim.openclaw.as_in_manifest) {
        lines.push("  That build of OpenClaw is not the one in the manifest.".into());
    }
    let programs = run.subjects(TaskRun::PROGRAM).into_iter().filter_map(|path| path.rsplit('/').next());
    let lists: [(_, BTreeSet<_>); 2] = [
        ("programs", programs.collect()),
        ("hosts refused", run.subjects(TaskRun::REFUSED_HOST).into_iter().collect()),
    ];
    for (label, items) in lists.into_iter().filter(|(_, items)| !items.is_empty()) {
        lines.push(format!("  {label}: {}", printable(&Vec::from_iter(items).join(", "))));
    }
    lines.join("\n")
}
