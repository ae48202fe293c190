//! The agent's measurement of the runner that confined it, and its receipt for that measurement.

use serde_json::Value;

use super::names::{ARTIFACTS, MEASUREMENT, RUNNER_RECEIPT};
use super::policy::require_policy;
use super::revocation::require_unrevoked;
use super::transparency;
use crate::proof::poh::inquiry::Inquiry;
use crate::proof::poh::refusal::{Checked, Code, Located};
use crate::proof::poh::run::Run;
use crate::proof::poh::signature::hash_as_written;
use crate::proof::poh::value::{Members, collate};
use crate::proof::poh::{envelope, formats};

/// Each sentinel, and the artifacts that must be measured when it is on.
const SENTINEL_ARTIFACTS: [(&str, &[&str]); 3] = [
    ("preload_enabled", &["preload_hash_b64u", "node_preload_sentinel_hash_b64u"]),
    ("shell_enabled", &["sentinel_shell_hash_b64u", "sentinel_shell_policy_hash_b64u"]),
    ("interpose_enabled", &["interpose_library_hash_b64u"]),
];
const HOST_LISTS: [&str; 2] = ["allowed_proxy_destinations", "allowed_child_destinations"];

pub fn verify(inquiry: &mut Inquiry, metadata: &Value, policy_hash: Option<&str>, run: &Run) -> Checked {
    let missing = Code::MissingRequiredField;
    missing.unless(metadata.has(MEASUREMENT), MEASUREMENT, "must accompany a runner attestation")?;
    let measurement = &metadata[MEASUREMENT];
    check_measurement(measurement, policy_hash).at(MEASUREMENT)?;
    missing.unless(metadata.has(RUNNER_RECEIPT), RUNNER_RECEIPT, "must accompany a runner measurement")?;
    check_receipt(inquiry, &metadata[RUNNER_RECEIPT], measurement, policy_hash, run).at(RUNNER_RECEIPT)?;
    inquiry.checked("runner attestation");
    inquiry.unchecked(MEASUREMENT, "the agent's own word");
    Ok(())
}

fn check_measurement(measurement: &Value, policy_hash: Option<&str>) -> Checked {
    formats::RUNNER_MEASUREMENT.check(measurement)?;
    let manifest = &measurement["manifest"];
    for name in HOST_LISTS {
        let hosts = manifest["proofed"].list(name).iter().filter_map(Value::as_str);
        let sorted = hosts.is_sorted_by(|left, right| collate(left, right).is_lt());
        Code::SchemaValidationFailed.unless(sorted, name, "must be sorted, with no repeats").at("manifest.proofed")?;
    }
    for (sentinel, artifacts) in SENTINEL_ARTIFACTS {
        let measured = artifacts.iter().all(|name| manifest["artifacts"][name].is_string());
        let enabled = manifest["proofed"]["sentinels"][sentinel] == true;
        Code::ReceiptBindingMismatch.unless(
            measured || !enabled,
            "manifest.artifacts",
            "leaves out a sentinel that was on",
        )?;
    }
    if policy_hash.is_some() {
        require_policy(&manifest["policy"], policy_hash).at("manifest.policy")?;
    }
    Code::HashMismatch.unless(
        hash_as_written(manifest) == measurement.text("manifest_hash_b64u"),
        "manifest",
        "does not match its hash",
    )
}

fn check_receipt(
    inquiry: &mut Inquiry,
    signed: &Value,
    measurement: &Value,
    policy_hash: Option<&str>,
    run: &Run,
) -> Checked {
    formats::RUNNER_RECEIPT.check(signed)?;
    let (receipt, mismatch) = (&signed["payload"], Code::ReceiptBindingMismatch);
    mismatch.unless(
        signed.text("signer_did") == run.agent && receipt.text("agent_did") == run.agent,
        "",
        "is not from the bundle's agent",
    )?;
    run.require_binding(&receipt["binding"]).at("payload")?;
    require_policy(&receipt["policy"], policy_hash).at("payload.policy")?;

    let (stated, manifest, field) = (&receipt[MEASUREMENT], &measurement["manifest"], "payload.runner_measurement");
    mismatch.unless(
        stated["manifest_hash_b64u"] == measurement["manifest_hash_b64u"],
        field,
        "names another manifest",
    )?;
    Code::HashMismatch.unless(
        stated.text("runtime_hash_b64u") == hash_as_written(&manifest["runtime"]),
        field,
        "names another runtime",
    )?;
    mismatch.unless(stated["artifacts"] == manifest["artifacts"].pick(ARTIFACTS), field, "names other artifacts")?;

    envelope::check_seal(signed)?;
    require_unrevoked(signed, receipt.list("revoked_runner_keys"))?;
    transparency::verify(inquiry, receipt, transparency::runner_leaf).at("payload")
}
