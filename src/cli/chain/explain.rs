//! A verified bundle in plain words: what it says, what was checked and what was not.

use serde_json::{Map, json};

use crate::attest::{Purpose, TaskClaim, Verdict, Verified};
use crate::canonical::text::printable;
use crate::cli::output::{self, BAD, CAUTION, GOOD};
use crate::cli::verification::{Intact, Signer};
use crate::scan::{Check, Decision};

/// Safe verdicts beyond this many are counted, not listed.
const MAX_SAFE_LISTED: usize = 10;

pub fn bundle(bundle: &Verified) -> Intact {
    let about = match bundle.purpose() {
        Purpose::Job => "attestation of a sealed agent",
        Purpose::Agent => "attestation of a local agent",
        Purpose::Scan => "attestation of scanned skills",
        Purpose::Run => "record of a run",
    };
    let details = [
        ("purpose", json!(bundle.purpose())),
        ("self_attested", json!(bundle.is_self_attested())),
        ("verdicts", json!(bundle.verdicts())),
        ("method", json!(bundle.method())),
        ("run", json!(bundle.task())),
        ("pack_id", json!(bundle.pack_id())),
    ];
    let self_attested = if bundle.is_self_attested() { ", self-attested" } else { "" };
    Intact {
        kind: "claw_integrity_bundle",
        headline: format!("{about}{self_attested}; {}", tally(bundle.verdicts())),
        verdict_lines: verdict_lines(bundle.verdicts()),
        signers: bundle.signers().map(|(did, role)| Signer { did, role, allowlisted: false }).collect(),
        root: bundle.root(),
        signed_at: Some(bundle.signed_at()),
        checked: checked(bundle),
        unchecked: unchecked(bundle),
        details: details.into_iter().map(|(name, value)| (name.to_owned(), value)).collect::<Map<_, _>>(),
        ..Intact::default()
    }
}

/// Such as `1 suspicious, 3 safe`, worst first.
pub fn tally(verdicts: &[Verdict]) -> String {
    let mut decisions: Vec<_> = verdicts.iter().map(|verdict| verdict.decision).collect();
    decisions.sort_by(|a, b| b.cmp(a));
    let counts: Vec<_> =
        decisions.chunk_by(|a, b| a == b).map(|same| format!("{} {}", same.len(), word(same[0]))).collect();
    if counts.is_empty() { "no verdicts".into() } else { counts.join(", ") }
}

pub fn verdict_lines(verdicts: &[Verdict]) -> Vec<String> {
    if verdicts.is_empty() {
        return vec!["Verdicts: none. Nothing was scanned.".into()];
    }
    let safe = verdicts.iter().filter(|verdict| verdict.decision == Decision::Safe).count();
    let mut listed: Vec<_> =
        verdicts.iter().filter(|verdict| verdict.decision != Decision::Safe || safe <= MAX_SAFE_LISTED).collect();
    listed.sort_by_key(|verdict| std::cmp::Reverse(verdict.decision));
    let gloss = if safe == verdicts.len() { " (no threats found by the checks below)" } else { "" };
    let width = listed.iter().map(|verdict| verdict.label().chars().count()).max().unwrap_or(0).min(40);
    let line = |verdict: &Verdict| {
        let style = match verdict.decision {
            Decision::Safe => GOOD,
            Decision::Incomplete => CAUTION,
            _ => BAD,
        };
        let coverage =
            verdict.coverage.iter().map(|&check| word(check).replace('_', " ")).collect::<Vec<_>>().join(", ");
        let rules =
            if verdict.decision == Decision::Safe { String::new() } else { format!(": {}", verdict.rules.join(", ")) };
        let rest = format!("{:width$}  {coverage}{rules}", verdict.label());
        format!("  {style}{:<11}{style:#} {}", word(verdict.decision), printable(&rest))
    };
    [format!("Verdicts: {}{gloss}", tally(verdicts))].into_iter().chain(listed.into_iter().map(line)).collect()
}

fn checked(bundle: &Verified) -> Vec<String> {
    let mut checked = vec!["every member of the bundle is under a valid signature".to_owned()];
    match bundle.purpose() {
        Purpose::Job => checked
            .push("the attester is the owner's chosen recipient, and says that the files gave the signed root".into()),
        Purpose::Agent => checked.push("the manifest gives the signed root".into()),
        Purpose::Run => checked.push(format!(
            "the manifest gives the signed root, and {} form a chain",
            output::count(bundle.event_count(), "event")
        )),
        Purpose::Scan => {}
    }
    if matches!(bundle.purpose(), Purpose::Job | Purpose::Agent) {
        checked.push("every skill, and the bootstrap files, have a verdict".into());
    }
    if let Some(sandbox) = bundle.method().and_then(|method| method.sandbox.as_ref()) {
        let ran = output::count(count(bundle, |verdict| verdict.coverage.contains(&Check::Sandbox)), "skill");
        checked
            .push(format!("the attester ran {ran} among honeytokens ({}, {} driver)", sandbox.backend, sandbox.driver));
    }
    if let Some(TaskClaim::Completed(run)) = bundle.task() {
        let events = output::count(run.event_chain.len(), "event");
        let backend = run.sandbox.as_ref().map(|sandbox| format!("{}, ", sandbox.backend)).unwrap_or_default();
        checked.push(format!(
            "the attester ran this agent on the owner's task in OpenClaw {} ({backend}{events})",
            run.openclaw.version
        ));
    }
    checked
}

fn unchecked(bundle: &Verified) -> Vec<String> {
    let mut unchecked = Vec::new();
    let unrun = count(bundle, |verdict| !verdict.is_about_bootstrap_files() && !verdict.was_sandboxed());
    if unrun > 0 {
        unchecked.push(format!("what the skills do when run: {unrun} had static checks only"));
    }
    if bundle.root().is_some() && bundle.method().is_some_and(|method| method.sandbox.is_some()) {
        unchecked.push("what any hooks of the workspace do when run: those are only read".into());
    }
    if !bundle.verdicts().is_empty() {
        unchecked.push("text in any pictures and PDFs".into());
    }
    match bundle.task() {
        Some(TaskClaim::Declined) => unchecked.push("the owner's task: the attester declined to run it".into()),
        Some(TaskClaim::Failed) => unchecked.push("the owner's task: its run failed".into()),
        Some(TaskClaim::Completed(run)) if !run.openclaw.as_in_manifest => {
            unchecked.push("the OpenClaw build: the one that ran is NOT the one in the manifest".into());
        }
        _ => {}
    }
    unchecked.push(match bundle.purpose() {
        Purpose::Scan => "any agent: this bundle is about the listed skills alone".into(),
        Purpose::Run => "whether the agent is safe: a run's record holds no verdicts".into(),
        Purpose::Job | Purpose::Agent => {
            "the tool policy and OpenClaw build in the root, which are the owner's claims".into()
        }
    });
    unchecked.push("the signer's machine: with no TEE, a signature means that the key's holder reports this".into());
    unchecked
}

fn count(bundle: &Verified, holds: fn(&Verdict) -> bool) -> usize {
    bundle.verdicts().iter().filter(|verdict| holds(verdict)).count()
}

/// The name that a value has in JSON.
fn word(value: impl serde::Serialize) -> String {
    json!(value).as_str().unwrap_or_default().to_owned()
}
