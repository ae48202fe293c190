//! The report in a bundle, for the agent's owner.

use std::collections::BTreeSet;

use super::style::STRONG;
use super::{Report, text};
use crate::proof::bundle::{PrivateReport, TaskClaim, TaskOutcome, TaskRun, Verified};
use crate::proof::policy::tally;
use crate::proof::verdict::{Check, SkillReport};
use crate::proof::words::count;
use crate::skill::text::{escaped, printable};

pub fn render(report: PrivateReport, bundle: &Verified, verbose: bool) -> String {
    let mut blocks = Vec::new();
    if let (Some(method), Some(attester)) = (bundle.method(), bundle.attester()) {
        let summary = summary(&report, bundle);
        // They are never run, which needs no remark.
        let bootstrap = report.bootstrap.map(|files| SkillReport { sandbox: None, ..files });
        let subjects = report.skills.into_iter().chain(bootstrap).collect();
        blocks.push(format!("Attested by {attester} at {}.", bundle.signed_at()));
        blocks.extend(text::verdicts(&Report::new(subjects, method.rules_b64u), verbose));
        blocks.push(summary);
    }
    let (heading, text) = match &report.task {
        None => return blocks.join("\n\n"),
        Some(TaskOutcome::Completed(run)) => {
            blocks.push(describe(run, bundle));
            ("The agent's reply", &run.reply)
        }
        Some(TaskOutcome::Declined { reason }) => ("The task was not run", reason),
        Some(TaskOutcome::Failed { reason, .. }) => ("The task failed", reason),
    };
    // The reply is what the owner asked for, so nothing in it is masked.
    let lines: String = text.lines().map(|line| format!("\n{}", escaped(line))).collect();
    blocks.push(format!("{STRONG}{heading}:{STRONG:#}{lines}"));
    blocks.join("\n\n")
}

/// What was checked and what was not.
fn summary(report: &PrivateReport, bundle: &Verified) -> String {
    let skills = count(report.skills.len(), "skill");
    let bootstrap = if report.bootstrap.is_some() { " and the bootstrap files" } else { "" };
    let mut summary = format!("{STRONG}Checked {skills}{bootstrap}{STRONG:#}: {}.", tally(bundle.verdicts()));
    let was_run = |check: &Check| matches!(check, Check::Sandbox | Check::NothingToRun);
    let unrun = report.skills.iter().filter(|skill| !skill.coverage.iter().any(was_run)).count();
    if unrun > 0 {
        let has_sandbox = bundle.method().is_some_and(|method| method.sandbox.is_some());
        let why = if has_sandbox { "" } else { "; the attester used no sandbox" };
        summary += &format!("\nNot checked: the behaviour of {} when run{why}.", count(unrun, "skill"));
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
