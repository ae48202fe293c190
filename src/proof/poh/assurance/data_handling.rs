//! Receipts for what the agent's data-loss filter did with each outgoing request.

use serde_json::{Value, json};

use super::names::POLICY_HASH;
use super::policy::{collated_hash, require_policy, sorted_texts};
use crate::proof::poh::inquiry::Inquiry;
use crate::proof::poh::refusal::{Checked, Code, Located, each};
use crate::proof::poh::run::Run;
use crate::proof::poh::trust::Role;
use crate::proof::poh::value::{Members, trim};
use crate::proof::poh::{envelope, formats};

const MISMATCH: Code = Code::EvidenceMismatch;

pub fn verify(inquiry: &mut Inquiry, evidence: &Value, policy_hash: Option<&str>, run: &Run) -> Checked {
    formats::DATA_HANDLING.check(evidence).coded(Code::MalformedEnvelope)?;
    if evidence.has(POLICY_HASH) {
        require_policy(evidence, policy_hash).coded(MISMATCH)?;
    }
    each(evidence, "receipts", |signed| {
        MISMATCH.unless(signed.text("signer_did") == run.agent, "signer_did", "is not the bundle's agent")?;
        let decision = &signed["payload"];
        require_policy(decision, policy_hash).at("payload").coded(MISMATCH)?;
        MISMATCH.unless(
            Some(decision.text("run_id")) == run.id,
            "payload.run_id",
            "is not the run of the event chain",
        )?;
        check_outcome(decision).at("payload")?;
        check_approval(inquiry, decision, run).at("payload.approval")?;
        envelope::check_seal(signed)
    })?;
    inquiry.checked("data handling receipts");
    Ok(())
}

/// The reason, and what was sent, must be those of the action.
fn check_outcome(decision: &Value) -> Checked {
    let (approval, redaction) = (&decision["approval"], &decision["redaction"]);
    let approved = approval["required"] == true && approval["satisfied"] == true;
    let (original, sent) = (&redaction["original_payload_hash_b64u"], &redaction["outbound_payload_hash_b64u"]);
    let (reasons, sent_fits): (&[&str], _) = match decision.text("action") {
        "allow" if approved => (&["PRV_DLP_APPROVAL_GRANTED"], sent == original),
        "allow" => (&["PRV_DLP_ALLOW"], sent == original),
        "redact" => (&["PRV_DLP_REDACTED"], !sent.is_null() && sent != original),
        "block" => (&["PRV_DLP_BLOCKED"], sent.is_null()),
        _ => (
            &["PRV_DLP_APPROVAL_REQUIRED", "PRV_DLP_CLASSIFIER_ERROR"],
            sent.is_null() && approval["satisfied"] == false,
        ),
    };
    Code::MalformedEnvelope.unless_among(decision, "reason_code", reasons)?;
    let redacted = decision["action"] == "redact";
    MISMATCH.unless(sent_fits && redaction["applied"] == redacted, "action", "does not fit the rest of the receipt")
}

fn check_approval(inquiry: &mut Inquiry, decision: &Value, run: &Run) -> Checked {
    let approval = &decision["approval"];
    let (required, satisfied) = (approval["required"] == true, approval["satisfied"] == true);
    MISMATCH.unless(required || !satisfied, "satisfied", "is true, though no approval was required")?;
    let scope = required.then(|| scope_hash(decision));
    MISMATCH.unless(
        approval["scope_hash_b64u"] == json!(scope),
        "scope_hash_b64u",
        "does not fit the classes that need approval",
    )?;
    for name in ["receipt_hash_b64u", "receipt_signer_did", "receipt_envelope"] {
        MISMATCH.unless(
            approval[name].is_null() != satisfied,
            name,
            "must be set if, and only if, approval was given",
        )?;
    }
    if !satisfied {
        return Ok(());
    }
    let signed = &approval["receipt_envelope"];
    let named = signed["signer_did"] == approval["receipt_signer_did"]
        && signed["payload_hash_b64u"] == approval["receipt_hash_b64u"];
    MISMATCH.unless(named, "receipt_envelope", "is not the receipt that the approval names")?;
    check_grant(&signed["payload"], decision, run).at("receipt_envelope.payload")?;
    envelope::check_seal(signed).at("receipt_envelope")?;
    inquiry.signed_by(signed.text("signer_did"), Role::Approver);
    Ok(())
}

fn check_grant(grant: &Value, decision: &Value, run: &Run) -> Checked {
    let binding = &grant["binding"];
    let if_present = |name: &str, expected: &Value| binding.get(name).is_none_or(|stated| stated == expected);
    let for_this_request = grant.text("agent_did") == run.agent
        && grant["policy_hash_b64u"] == decision[POLICY_HASH]
        && grant["scope_hash_b64u"] == decision["approval"]["scope_hash_b64u"]
        && if_present("run_id", &decision["run_id"])
        && if_present("policy_hash", &decision[POLICY_HASH])
        && (!binding.has("event_hash_b64u") || run.has_event(binding.text("event_hash_b64u")));
    MISMATCH.unless(for_this_request, "", "approves another agent, policy, scope or run")?;

    let age = decision.time("timestamp").unwrap_or_default() - grant.time("timestamp").unwrap_or_default();
    let lifetime = grant.number("minted_capability_ttl_seconds").unwrap_or_default() * 1000.0;
    MISMATCH.unless((0.0..=lifetime).contains(&(age as f64)), "", "was not in force at the time of the request")
}

fn scope_hash(decision: &Value) -> String {
    let gated = decision.list("classes").iter().filter(|class| class["action"] == "require_approval");
    let mut class_ids = sorted_texts(gated.map(|class| class.text("class_id")));
    class_ids.dedup();
    collated_hash(&json!({
        "scope_version": "prv.dlp.approval_scope.v1",
        "provider": trim(decision.text("provider")).to_lowercase(),
        "policy_version": decision["policy_version"],
        POLICY_HASH: decision[POLICY_HASH],
        "class_ids": class_ids,
    }))
}
