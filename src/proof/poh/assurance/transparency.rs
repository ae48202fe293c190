//! Anchors that tie an assurance receipt to an entry in a transparency log.

use serde_json::{Value, json};

use super::names::{ARTIFACTS, POLICY_HASH};
use crate::proof::poh::inclusion;
use crate::proof::poh::inquiry::Inquiry;
use crate::proof::poh::refusal::{Checked, Code, Located};
use crate::proof::poh::signature::hash_as_written;
use crate::proof::poh::value::Members;

/// `leaf` gives the form in which this kind of receipt is logged.
pub fn verify(inquiry: &mut Inquiry, receipt: &Value, leaf: fn(&Value) -> Value) -> Checked {
    let Some(anchor) = receipt.get("transparency") else {
        return Ok(());
    };
    let proof = &anchor["inclusion_proof"];
    inclusion::verify(inquiry, proof).at("transparency.inclusion_proof")?;
    let logged = hash_as_written(&leaf(receipt)) == proof.text("leaf_hash_b64u");
    Code::ReceiptBindingMismatch.unless(logged, "transparency.inclusion_proof", "is for another log entry")?;

    if let Some(growth) = anchor.get("consistency_proof") {
        let (from, to) = (growth.number("from_tree_size"), growth.number("to_tree_size"));
        let unchanged =
            growth["from_root_hash_b64u"] == growth["to_root_hash_b64u"] && growth.list("consistency_path").is_empty();
        let fits = growth["log_id"] == proof["log_id"]
            && to == proof.number("tree_size")
            && growth["to_root_hash_b64u"] == proof["root_hash_b64u"]
            && (from < to || (from == to && unchanged));
        Code::ReceiptBindingMismatch.unless(
            fits,
            "transparency.consistency_proof",
            "does not end at the inclusion proof's tree",
        )?;
        inquiry.unchecked("", "the paths of log consistency proofs");
    }
    Ok(())
}

pub fn egress_leaf(receipt: &Value) -> Value {
    let mut leaf = receipt.pick(
        "leaf_version receipt_version receipt_id policy_version policy_hash_b64u effective_policy_hash_b64u \
         proofed_mode clawproxy_url allowed_proxy_destinations allowed_child_destinations \
         direct_provider_access_blocked blocked_attempt_count blocked_attempts_observed \
         hash_algorithm agent_did timestamp",
    );
    leaf["leaf_version"] = json!("egress_policy_receipt_v1");
    leaf["binding"] = receipt["binding"].pick("run_id event_hash_b64u");
    leaf
}

pub fn runner_leaf(receipt: &Value) -> Value {
    let measurement = &receipt["runner_measurement"];
    let mut leaf = receipt.pick("leaf_version receipt_version receipt_id hash_algorithm agent_did timestamp");
    leaf["leaf_version"] = json!("runner_attestation_receipt_v1");
    leaf["binding"] = receipt["binding"].pick("run_id event_hash_b64u");
    leaf["runner_measurement"] = measurement.pick("manifest_hash_b64u runtime_hash_b64u");
    leaf["runner_measurement"]["artifacts"] = measurement["artifacts"].pick(ARTIFACTS);
    leaf["policy"] = receipt["policy"].pick(POLICY_HASH);
    leaf
}

pub fn signoff_leaf(receipt: &Value) -> Value {
    let note_leaf = |note: &Value| {
        let references = note.list("evidence_refs").iter();
        let mut leaf = note.pick("note_id note");
        leaf["evidence_refs"] = references.map(|reference| reference.pick("ref_id uri sha256_b64u")).collect();
        leaf
    };
    let mut leaf = receipt.pick("leaf_version receipt_version receipt_id reviewer_did decision timestamp");
    leaf["leaf_version"] = json!("reviewer_signoff_receipt_v1");
    leaf["binding"] = receipt["binding"]
        .pick("run_id bundle_id proof_bundle_hash_b64u event_hash_b64u target_kind export_pack_root_hash_b64u");
    leaf["dispute"] = receipt.get("dispute").map_or(Value::Null, |dispute| {
        let notes: Value = dispute.list("notes").iter().map(note_leaf).collect();
        json!({"status": dispute["status"], "notes": notes})
    });
    leaf
}
