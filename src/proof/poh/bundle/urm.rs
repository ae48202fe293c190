//! The Universal Run Manifest, which a bundle commits to by hash.

use serde_json::Value;

use crate::proof::poh::formats::URM;
use crate::proof::poh::inquiry::Inquiry;
use crate::proof::poh::refusal::{Checked, Code, Located};
use crate::proof::poh::run::Run;
use crate::proof::poh::signature::hash_as_written;
use crate::proof::poh::value::{Members, trim};

pub fn verify(inquiry: &mut Inquiry, payload: &Value, copies: &[&Value], run: &Run) -> Checked {
    let Some(reference) = payload.get("urm") else {
        return Ok(());
    };
    Code::UrmMissing.unless(
        !copies.is_empty(),
        "urm",
        "refers to a URM that was not supplied; name it with --urm (not possible within an export or aggregate)",
    )?;
    for urm in copies {
        check_copy(urm, reference, run).at("urm")?;
        if !urm.list("inputs").is_empty() || !urm.list("outputs").is_empty() {
            inquiry.unchecked("urm", "the inputs and outputs behind its hashes");
        }
        for name in ["receipts_root_hash_b64u", "proof_bundle_hash_b64u"].into_iter().filter(|name| urm.has(name)) {
            inquiry.unchecked(&format!("urm.{name}"), "not recomputed");
        }
    }
    inquiry.checked("URM");
    Ok(())
}

fn check_copy(urm: &Value, reference: &Value, run: &Run) -> Checked {
    URM.check(urm)?;
    let id = reference.text("urm_id");
    // The format calls the first event's hash the root.
    let root = run.events.first().map(|first| first.text("event_hash_b64u"));
    for (name, expected) in
        [("urm_id", Some(id)), ("agent_did", Some(run.agent)), ("run_id", run.id), ("event_chain_root_hash_b64u", root)]
    {
        let agrees = !urm.has(name) || expected.is_none_or(|expected| trim(urm.text(name)) == expected);
        Code::UrmMismatch.unless(agrees, name, "differs between the URM and the bundle")?;
    }
    Code::HashMismatch.unless(
        hash_as_written(urm) == reference.text("resource_hash_b64u"),
        "resource_hash_b64u",
        "is not the hash of the URM",
    )
}
