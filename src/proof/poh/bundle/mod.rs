//! Proof bundles: an agent's signed record of one run.

pub mod causal;
mod chain;
mod prompts;
pub mod rates;
pub mod receipts;
mod tools;
mod urm;

use std::collections::HashSet;

use serde_json::Value;

use super::formats::{PLAIN_DID, PROOF};
use super::inquiry::{CLOCK_SKEW, Inquiry, Tier, Tiers};
use super::refusal::{Checked, Code, Located, Refusal, each};
use super::run::Run;
use super::signature::{verify_base64url, with_blank_signature};
use super::trust::Role;
use super::value::{Members, Millis};
use super::{assurance, envelope};
use crate::proof::canonical::json::js;

const MAX_EVENTS: usize = 1000;
const MAX_RECEIPTS: usize = 1000;
const MAX_ATTESTATIONS: usize = 100;
const MAX_METADATA_BYTES: usize = 16 * 1024;

/// Verifies a bundle on its own. Every copy of its URM must be the one that it refers to.
pub fn verify(inquiry: &mut Inquiry, signed: &Value, urms: &[&Value]) -> Checked<Tiers> {
    Code::MalformedEnvelope.unless(!signed.has("bundle_version"), "", "is a bare payload, which nobody has signed")?;
    let tiers = verify_with_skew(inquiry, signed, urms, 0)?;
    inquiry.rests_on(signed.text("signer_did"), Role::Agent);
    Ok(tiers)
}

/// Verifies a bundle within an export or aggregate, neither of which can carry a URM.
pub fn verify_member(inquiry: &mut Inquiry, signed: &Value) -> Checked<Tiers> {
    verify_with_skew(inquiry, signed, &[], CLOCK_SKEW)
}

fn verify_with_skew(inquiry: &mut Inquiry, signed: &Value, urms: &[&Value], skew: Millis) -> Checked<Tiers> {
    envelope::check_header(signed, "proof_bundle")?;
    inquiry.not_expired(signed.time("expires_at"), skew)?;
    PROOF.check(signed).map_err(with_causal_code)?;
    let payload = &signed["payload"];
    check_limits(payload).at("payload")?;
    Code::InvalidDidFormat.unless(
        signed["signer_did"] == payload["agent_did"],
        "signer_did",
        "is not the bundle's agent",
    )?;
    envelope::check_seal(signed)?;
    Code::NestedStrictBundle.unless(
        !payload["metadata"]["claw_integrity"].has("type"),
        "payload.metadata.claw_integrity",
        "marks a claw-integrity bundle, which can be verified only as the file it was written as",
    )?;
    inquiry.set_agent(signed.text("signer_did"));
    inquiry.signed_by(signed.text("signer_did"), Role::Agent);
    inquiry.checked("bundle signature");

    let tiers = inquiry.within("payload", |inquiry| verify_components(inquiry, payload, urms, skew))?;
    inquiry.object(inquiry.not_postdated(signed.time("issued_at")));
    Ok(tiers)
}

fn verify_components(inquiry: &mut Inquiry, payload: &Value, urms: &[&Value], skew: Millis) -> Checked<Tiers> {
    let run = chain::verify(inquiry, payload)?;
    rates::verify(inquiry, payload, &run)?;
    let metadata = &payload["metadata"];
    inquiry.within("metadata", |inquiry| {
        assurance::verify(inquiry, metadata, &run)?;
        prompts::verify(inquiry, metadata, &run)
    })?;
    urm::verify(inquiry, payload, urms, &run)?;
    tools::verify(inquiry, payload, &run, skew)?;
    receipts::verify_effects(inquiry, payload, &run)?;
    causal::verify(inquiry, payload)?;

    let mut tiers = Tiers { earned: Tier::SelfSigned, claimed: Tier::SelfSigned };
    let outcome = receipts::verify_gateways(inquiry, payload, &run, &mut tiers)
        .and_then(|()| receipts::verify_others(inquiry, payload))
        .and_then(|()| each(payload, "attestations", |item| verify_attestation(inquiry, item, &run, &mut tiers)));
    inquiry.object(outcome);
    note_uninterpreted(inquiry, payload);
    Ok(tiers)
}

fn check_limits(payload: &Value) -> Checked {
    let malformed = Code::MalformedEnvelope;
    let receipts = receipts::gateway_receipts(payload).count();
    let has_component = receipts > 0 || ["urm", "event_chain", "attestations"].iter().any(|name| payload.has(name));
    malformed.unless(has_component, "", "needs a URM, an event chain, gateway receipts or attestations")?;
    for (name, count, limit) in [
        ("event_chain", payload.list("event_chain").len(), MAX_EVENTS),
        ("receipts", receipts, MAX_RECEIPTS),
        ("attestations", payload.list("attestations").len(), MAX_ATTESTATIONS),
    ] {
        malformed.unless(count <= limit, name, &format!("has more than {limit} items"))?;
    }
    let check_metadata = |owner: &Value| {
        let fits = js(&owner["metadata"]).len() <= MAX_METADATA_BYTES;
        malformed.unless(fits, "metadata", "is larger than 16 KiB")
    };
    check_metadata(payload)?;
    check_metadata(&payload["urm"]).at("urm")?;
    each(payload, "receipts", |receipt| check_metadata(&receipt["payload"]).at("payload"))?;
    let mut ids = HashSet::new();
    each(payload, "event_chain", |event| {
        malformed.unless(ids.insert(event.text("event_id")), "event_id", "is used twice")
    })
}

/// An ill-formed causal member of a binding has a code of its own.
fn with_causal_code(refusal: Refusal) -> Refusal {
    let code = match refusal.field.rsplit_once(".binding.").map(|(_, member)| member) {
        Some("phase") => Code::CausalPhaseInvalid,
        Some("attribution_confidence" | "attributionConfidence") => Code::CausalConfidenceOutOfRange,
        Some("span_id" | "spanId" | "parent_span_id" | "parentSpanId" | "tool_span_id" | "toolSpanId") => {
            Code::CausalBindingNormalizationFailed
        }
        _ => refusal.code,
    };
    Refusal { code, ..refusal }
}

fn verify_attestation(inquiry: &mut Inquiry, item: &Value, run: &Run, tiers: &mut Tiers) -> Checked {
    let attester = item.text("attester_did");
    if !attester.starts_with("did:key:") || PLAIN_DID.check(&item["attester_did"]).is_err() {
        inquiry.unchecked("attestations", "an attester's DID cannot be resolved offline");
        return Ok(());
    }
    verify_base64url(item, "attester_did", "signature_b64u", &with_blank_signature(item, "signature_b64u"))?;
    if item.text("subject_did") != run.agent {
        inquiry.unchecked("attestations", "one is about another agent and raises no tier");
    } else if inquiry.not_expired(item.time("expires_at"), 0).is_err() {
        inquiry.unchecked("attestations", "one has expired and raises no tier");
    } else {
        tiers.raise(Tier::Sandbox, inquiry.signed_by(attester, Role::Attester));
        inquiry.checked("agent attestations");
        inquiry.unsigned("attestations", "the attester signs no run id, so one serves any run of this agent");
    }
    Ok(())
}

fn note_uninterpreted(inquiry: &mut Inquiry, payload: &Value) {
    for name in ["eip8004_agent_id", "eip8004_registry"].into_iter().filter(|name| payload.has(name)) {
        inquiry.unchecked(name, "not looked up");
    }
    for name in payload["metadata"].as_object().into_iter().flat_map(|metadata| metadata.keys()) {
        if !prompts::MEMBERS.contains(&name.as_str()) && !assurance::MEMBERS.contains(&name.as_str()) {
            inquiry.unchecked(&format!("metadata.{name}"), "the agent's own word");
        }
    }
}
