//! The reserved members of a bundle's `metadata`: the policy in force, and the evidence that it was kept.

mod data_handling;
mod policy;
mod runner;
mod signoff;
mod transparency;

use serde_json::Value;

use super::bundle::Run;
use super::envelope;
use super::inquiry::Inquiry;
use super::refusal::{Checked, Code, Located};
use super::shape::Shape::Closed;
use super::shape::{NON_BLANK, PLAIN_DID, Shape, TIME, V1, list};
use super::value::Members;

const POLICY: &str = "policy_binding";
const DATA_HANDLING: &str = "data_handling";
const MEASUREMENT: &str = "runner_measurement";
const RUNNER_RECEIPT: &str = "runner_attestation_receipt";
const SIGNOFFS: &str = "reviewer_signoff_receipts";
const EGRESS: &str = "sentinels.egress_policy_receipt";
const POLICY_HASH: &str = "effective_policy_hash_b64u";

/// The members of `metadata` that this module checks.
pub const MEMBERS: [&str; 5] = [POLICY, DATA_HANDLING, MEASUREMENT, RUNNER_RECEIPT, SIGNOFFS];

const REVOCATIONS: Shape = list(&Closed(&[
    ("revocation_version", V1),
    ("revoked_signer_did", PLAIN_DID),
    ("effective_at", TIME),
    ("reason?", NON_BLANK),
]));

pub fn verify(inquiry: &mut Inquiry, metadata: &Value, run: &Run) -> Checked {
    let egress = metadata["sentinels"].get("egress_policy_receipt");
    let policy_hash = metadata[POLICY][POLICY_HASH].as_str();
    if let Some(binding) = metadata.get(POLICY) {
        inquiry.within(POLICY, |inquiry| policy::verify(inquiry, binding))?;
        let egress =
            egress.ok_or_else(|| Code::ReceiptBindingMismatch.because(EGRESS, "must accompany a policy binding"))?;
        check_egress(inquiry, &egress["payload"], policy_hash, run).at("payload").at(EGRESS)?;
    }
    if let Some(egress) = egress {
        inquiry.object(envelope::check_seal(egress).at(EGRESS));
    }
    if let Some(evidence) = metadata.get(DATA_HANDLING) {
        data_handling::verify(inquiry, evidence, policy_hash, run).at(DATA_HANDLING)?;
    }
    if metadata.has(MEASUREMENT) || metadata.has(RUNNER_RECEIPT) {
        runner::verify(inquiry, metadata, policy_hash, run)?;
    }
    if metadata.has(SIGNOFFS) {
        signoff::verify(inquiry, metadata, run)?;
    }
    Ok(())
}

fn check_egress(inquiry: &mut Inquiry, receipt: &Value, policy_hash: Option<&str>, run: &Run) -> Checked {
    Code::SchemaValidationFailed.unless(receipt.has(POLICY_HASH), POLICY_HASH, "is missing")?;
    require_policy(receipt, policy_hash)?;
    if run.id.is_some() {
        run.require_binding(&receipt["binding"])?;
    }
    transparency::verify(inquiry, receipt, transparency::egress_leaf)
}

fn require_policy(owner: &Value, policy_hash: Option<&str>) -> Checked {
    Code::ReceiptBindingMismatch.unless(
        Some(owner.text(POLICY_HASH)) == policy_hash,
        POLICY_HASH,
        "is not that of the bundle's policy binding",
    )
}

fn require_unrevoked(signed: &Value, revocations: &[Value]) -> Checked {
    let revoked = revocations.iter().any(|revocation| revocation["revoked_signer_did"] == signed["signer_did"]);
    Code::Revoked.unless(!revoked, "signer_did", "is listed as revoked")
}
