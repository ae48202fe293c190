//! Commitments to the prompt files and to each rendered system prompt.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use crate::proof::poh::formats::{PROMPT_PACK, PROMPT_REPORT};
use crate::proof::poh::inquiry::Inquiry;
use crate::proof::poh::refusal::{Checked, Code, Located, each};
use crate::proof::poh::run::Run;
use crate::proof::poh::signature::hash_as_written;
use crate::proof::poh::value::{Members, collate, trim};

const PACK: &str = "prompt_pack";
const REPORT: &str = "system_prompt_report";
const ROOT: &str = "prompt_root_hash_b64u";

/// The members of `metadata` that this module checks.
pub const MEMBERS: [&str; 2] = [PACK, REPORT];

pub fn verify(inquiry: &mut Inquiry, metadata: &Value, run: &Run) -> Checked {
    if let Some(pack) = metadata.get(PACK) {
        check_root(pack).at(PACK)?;
        inquiry.object(check_ids(pack).at(PACK));
        inquiry.checked("prompt pack");
    }
    if let Some(report) = metadata.get(REPORT) {
        check_report(report, metadata[PACK].get(ROOT), run).at(REPORT)?;
        inquiry.checked("system prompt report");
    }
    Ok(())
}

fn check_root(pack: &Value) -> Checked {
    PROMPT_PACK.check(pack)?;
    let mut entries: Vec<(&str, &str)> = (pack.list("entries").iter())
        .map(|entry| (trim(entry.text("entry_id")), entry.text("content_hash_b64u")))
        .filter(|(id, _)| !id.is_empty())
        .collect();
    entries.sort_by(|left, right| collate(left.0, right.0));
    let entries: Value = entries.iter().map(|(id, hash)| json!({"entry_id": id, "content_hash_b64u": hash})).collect();
    let root = hash_as_written(&json!({"prompt_pack_version": "1", "entries": entries}));
    Code::HashMismatch.unless(root == pack.text(ROOT), ROOT, "is not the hash of the entries")
}

/// A repeated id would commit to two versions of one file, and the root leaves out a blank one.
fn check_ids(pack: &Value) -> Checked {
    let mut seen = HashSet::new();
    each(pack, "entries", |entry| {
        let id = trim(entry.text("entry_id"));
        Code::PromptCommitmentMismatch.unless(!id.is_empty() && seen.insert(id), "entry_id", "is blank or used twice")
    })
}

fn check_report(report: &Value, pack_root: Option<&Value>, run: &Run) -> Checked {
    PROMPT_REPORT.check(report)?;
    Code::MalformedEnvelope.unless(run.id.is_some(), "", "needs an event chain")?;
    let mismatch = Code::PromptCommitmentMismatch;
    mismatch.unless(Some(trim(report.text("run_id"))) == run.id, "run_id", "is not the run of the event chain")?;
    mismatch.unless(trim(report.text("agent_did")) == run.agent, "agent_did", "is not the bundle's agent")?;
    mismatch.unless(
        report.get(ROOT).zip(pack_root).is_none_or(|(stated, root)| stated == root),
        ROOT,
        "is not the prompt pack's",
    )?;

    let events: HashMap<&str, &Value> = run.events.iter().map(|event| (event.text("event_id"), event)).collect();
    each(report, "calls", |call| {
        let event = (events.get(trim(call.text("event_id"))))
            .filter(|event| event["event_type"] == "llm_call")
            .ok_or_else(|| mismatch.because("event_id", "is not an llm_call event of the chain"))?;
        let same_hash = call.get("event_hash_b64u").is_none_or(|hash| *hash == event["event_hash_b64u"]);
        mismatch.unless(same_hash, "event_hash_b64u", "is not the hash of that event")
    })
}
