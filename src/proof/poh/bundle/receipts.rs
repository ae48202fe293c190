//! Receipts other than those of tools.

use serde_json::Value;

use crate::proof::poh::envelope;
use crate::proof::poh::formats::{GATEWAY, GATEWAY_FIGURES, WEB};
use crate::proof::poh::inquiry::{Inquiry, Tier, Tiers};
use crate::proof::poh::refusal::{Checked, Code, Located, each};
use crate::proof::poh::run::Run;
use crate::proof::poh::trust::Role;
use crate::proof::poh::value::Members;

/// The signed items of `receipts`, with their places in it.
pub fn gateway_receipts(payload: &Value) -> impl Iterator<Item = (usize, &Value)> {
    payload.list("receipts").iter().enumerate().filter(|(_, receipt)| !is_raw_receipt(receipt))
}

pub fn lone_gateway(inquiry: &mut Inquiry, signed: &Value) -> Checked {
    let receipt = envelope::open(inquiry, signed, "gateway_receipt", &GATEWAY)?;
    GATEWAY_FIGURES.check(receipt).at("payload").coded(Code::MalformedEnvelope)?;
    accept_gateway(inquiry, signed);
    Ok(())
}

pub fn lone_web(inquiry: &mut Inquiry, signed: &Value) -> Checked {
    if envelope::open(inquiry, signed, "web_receipt", &WEB)?.has("transparency") {
        inquiry.unchecked("payload.transparency", "");
    }
    inquiry.rests_on(signed.text("signer_did"), Role::WebWitness);
    inquiry.checked("web receipt signature");
    Ok(())
}

pub(super) fn verify_gateways(inquiry: &mut Inquiry, payload: &Value, run: &Run, tiers: &mut Tiers) -> Checked {
    each(payload, "receipts", |signed| {
        let (receipt, failed) = (&signed["payload"], Code::ReceiptVerificationFailed);
        if is_raw_receipt(signed) {
            inquiry.unchecked("receipts", "some are unsigned notes");
        } else if receipt["binding"].has("event_hash_b64u") {
            GATEWAY_FIGURES.check(receipt).at("payload").coded(failed)?;
            envelope::check_seal(signed).coded(failed)?;
            run.require_binding(&receipt["binding"]).at("payload")?;
            tiers.raise(Tier::Gateway, accept_gateway(inquiry, signed));
        } else {
            check_seal_if_resolvable(signed).coded(failed)?;
            inquiry.unchecked("receipts", "some name no event and raise no tier");
        }
        Ok(())
    })
}

/// Side-effect and approval receipts are unsigned: only their place in the run can be checked.
pub(super) fn verify_effects(inquiry: &mut Inquiry, payload: &Value, run: &Run) -> Checked {
    for (name, component) in
        [("side_effect_receipts", "side-effect receipts"), ("human_approval_receipts", "approval receipts")]
    {
        each(payload, name, |receipt| {
            if receipt.has("hash_algorithm") {
                Code::UnknownHashAlgorithm.unless_among(receipt, "hash_algorithm", &["SHA-256"])?;
            }
            inquiry.checked(component);
            run.require_agent(receipt)
        })?;
    }
    if !payload.list("human_approval_receipts").is_empty() {
        inquiry.unsigned("human_approval_receipts", "signed by the agent, not by whoever approved");
    }
    Ok(())
}

/// Components whose claims we do not weigh. A bad signature on one still spoils the bundle.
pub(super) fn verify_others(inquiry: &mut Inquiry, payload: &Value) -> Checked {
    for name in [
        "web_receipts",
        "vir_receipts",
        "coverage_attestations",
        "binary_semantic_evidence_attestations",
        "delegation_receipts",
    ] {
        each(payload, name, |item| {
            inquiry.unchecked(name, "raise no tier");
            if item.has("signature_b64u") && item.has("payload") { check_seal_if_resolvable(item) } else { Ok(()) }
        })?;
    }
    Ok(())
}

/// Older tools put unsigned notes among the gateway receipts. They count for nothing. The bundle's
/// schema lets pass exactly these.
fn is_raw_receipt(receipt: &Value) -> bool {
    receipt.has("receipt_type") && !receipt.has("envelope_type")
}

fn accept_gateway(inquiry: &mut Inquiry, signed: &Value) -> bool {
    inquiry.checked("gateway receipts");
    if signed["payload"].has("metadata") {
        inquiry.unchecked("", "the metadata of gateway receipts, such as model identity and payments");
    }
    inquiry.rests_on(signed.text("signer_did"), Role::Gateway)
}

fn check_seal_if_resolvable(signed: &Value) -> Checked {
    if signed.text("signer_did").starts_with("did:web:") { Ok(()) } else { envelope::check_seal(signed) }
}
