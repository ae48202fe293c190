//! Attestations that travel beside a bundle. Each takes that bundle's envelope, if it is at hand.

use serde_json::Value;

use super::formats::{AUDIT, DERIVATION, EXECUTION};
use super::inquiry::Inquiry;
use super::refusal::{Checked, Code, Located};
use super::trust::Role;
use super::value::Members;
use super::{envelope, inclusion};

pub fn execution(inquiry: &mut Inquiry, signed: &Value, bundle: Option<&Value>) -> Checked {
    let payload = envelope::open(inquiry, signed, "execution_attestation", &EXECUTION)?;
    Code::SignatureInvalid.unless(
        payload["attester_did"] == signed["signer_did"],
        "payload.attester_did",
        "is not the signer",
    )?;
    Code::DependencyNotConfigured.unless(
        payload["execution_type"] != "tee_execution",
        "payload.execution_type",
        "claims a TEE, whose evidence cannot be checked offline",
    )?;
    if let Some(bundle) = bundle {
        let run = bundle["payload"]["event_chain"][0].get("run_id");
        for (name, expected) in [
            ("proof_bundle_hash_b64u", bundle.get("payload_hash_b64u")),
            ("run_id", run),
            ("agent_did", bundle["payload"].get("agent_did")),
        ] {
            let agrees = expected.is_none_or(|expected| payload[name] == *expected);
            Code::HashMismatch.unless(agrees, name, "is not that of the bundle").at("payload")?;
        }
    }
    check_dates(inquiry, payload)?;
    inquiry.set_agent(payload.text("agent_did"));
    inquiry.rests_on(signed.text("signer_did"), Role::ExecutionAttester);
    inquiry.checked("execution attestations");
    if payload.has("runtime_metadata") || payload.has("metadata") {
        inquiry.unchecked("", "the metadata of execution attestations");
    }
    Ok(())
}

pub fn derivation(inquiry: &mut Inquiry, signed: &Value, bundle: Option<&Value>) -> Checked {
    let payload = envelope::open(inquiry, signed, "derivation_attestation", &DERIVATION)?;
    check_model_claim(inquiry, payload, bundle)?;
    inquiry.rests_on(signed.text("signer_did"), Role::DerivationAttester);
    inquiry.checked("derivation attestations");
    Ok(())
}

pub fn audit(inquiry: &mut Inquiry, signed: &Value, bundle: Option<&Value>) -> Checked {
    let payload = envelope::open(inquiry, signed, "audit_result_attestation", &AUDIT)?;
    check_model_claim(inquiry, payload, bundle)?;
    inquiry.rests_on(signed.text("signer_did"), Role::Auditor);
    inquiry.checked("audit result attestations");
    Ok(())
}

fn check_model_claim(inquiry: &mut Inquiry, payload: &Value, bundle: Option<&Value>) -> Checked {
    if let Some(proof) = payload["clawlogs"].get("inclusion_proof") {
        inclusion::verify(inquiry, proof).at("payload.clawlogs.inclusion_proof")?;
        inquiry.unchecked("", "that a model attestation's log entry is about that attestation");
    }
    if let (Some(named), Some(bundle)) = (payload["execution"].get("proof_bundle_hash_b64u"), bundle) {
        let field = "payload.execution.proof_bundle_hash_b64u";
        Code::HashMismatch.unless(*named == bundle["payload_hash_b64u"], field, "is not that of the bundle")?;
    }
    check_dates(inquiry, payload)
}

fn check_dates(inquiry: &Inquiry, payload: &Value) -> Checked {
    inquiry.not_expired(payload.time("expires_at"), 0).at("payload")?;
    inquiry.not_postdated(payload.time("issued_at")).at("payload")
}
