//! The reserved members of a bundle's `metadata`: the policy in force, and the evidence that it was kept.

mod data_handling;
mod names;
mod policy;
mod revocation;
mod runner;
mod signoff;
mod transparency;

use serde_json::Value;

use self::names::{DATA_HANDLING, EGRESS, MEASUREMENT, POLICY, POLICY_HASH, RUNNER_RECEIPT, SIGNOFFS};
use self::policy::require_policy;
use super::envelope;
use super::inquiry::Inquiry;
use super::refusal::{Checked, Code, Located};
use super::run::Run;
use super::value::Members;

/// The members of `metadata` that this module checks.
pub const MEMBERS: [&str; 5] = [POLICY, DATA_HANDLING, MEASUREMENT, RUNNER_RECEIPT, SIGNOFFS];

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
