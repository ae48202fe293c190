//! Tool receipts, with their co-signatures and selectively disclosed arguments and results.

use serde_json::{Value, json};

use crate::proof::canonical::json::jcs;
use crate::proof::poh::envelope;
use crate::proof::poh::inquiry::Inquiry;
use crate::proof::poh::refusal::{Checked, Code, Located, each};
use crate::proof::poh::run::Run;
use crate::proof::poh::signature::{hash, verify_base64url};
use crate::proof::poh::trust::Role;
use crate::proof::poh::value::{Members, Millis};

pub fn verify(inquiry: &mut Inquiry, payload: &Value, run: &Run, skew: Millis) -> Checked {
    each(payload, "tool_receipts", |entry| {
        let (place, receipt) = entry.get("payload").map_or(("", entry), |receipt| ("payload", receipt));
        run.require_agent(receipt).at(place)?;
        if run.id.is_some() {
            check_binding(&receipt["binding"], run).at(place)?;
        } else if receipt.has("binding") {
            inquiry.unchecked("tool_receipts", "their bindings, as there is no event chain");
        }
        if entry.has("payload") {
            check_signatures(inquiry, entry, skew)?;
        }
        for (name, root) in [("args_disclosure", "args_hash_b64u"), ("result_disclosure", "result_hash_b64u")] {
            if let Some(disclosure) = receipt.get(name) {
                check_disclosure(disclosure, receipt.text(root)).at(name).at(place)?;
                inquiry.checked("selective disclosures");
            }
        }
        inquiry.checked("tool receipts");
        Ok(())
    })
}

/// A tool receipt need not name the run or an event, but what it names must be right.
fn check_binding(binding: &Value, run: &Run) -> Checked {
    let mismatch = Code::ReceiptBindingMismatch;
    let named_run = binding.text("run_id");
    mismatch.unless(
        named_run.is_empty() || Some(named_run) == run.id,
        "binding.run_id",
        "is not the run of the event chain",
    )?;
    let known_event = binding["event_hash_b64u"].as_str().is_none_or(|hash| run.has_event(hash));
    mismatch.unless(known_event, "binding.event_hash_b64u", "is not an event of the chain")
}

fn check_signatures(inquiry: &mut Inquiry, signed: &Value, skew: Millis) -> Checked {
    inquiry.not_expired(signed.time("expires_at"), skew)?;
    envelope::check_seal(signed)?;
    inquiry.signed_by(signed.text("signer_did"), Role::Tool);
    each(signed, "co_signatures", |co_signature| {
        let message = signed.text("payload_hash_b64u").as_bytes();
        verify_base64url(co_signature, "signer_did", "signature_b64u", message).coded(Code::CoSignatureInvalid)?;
        inquiry.signed_by(co_signature.text("signer_did"), Role::CoSigner);
        inquiry.checked("co-signatures");
        inquiry.unsigned("tool_receipts", "a co-signer does not sign its role or date");
        Ok(())
    })
}

fn check_disclosure(disclosure: &Value, committed_root: &str) -> Checked {
    let root = disclosure.text("merkle_root_b64u");
    Code::DisclosureRootMismatch.unless(
        root == committed_root,
        "merkle_root_b64u",
        "is not the hash that the receipt commits to",
    )?;
    let redacted = disclosure.list("redacted_leaf_hashes_b64u").iter().filter_map(Value::as_str);
    let mut leaves: Vec<String> = redacted.map(str::to_owned).collect();
    for (path, leaf) in disclosure["disclosed_leaves"].as_object().into_iter().flatten() {
        Code::DisclosureTypeMismatch
            .unless(leaf["type"] == type_name(&leaf["value"]), path, "is not of the type it states")
            .at("disclosed_leaves")?;
        leaves.push(hash(&[path.as_bytes(), b":", &jcs(leaf)].concat()));
    }
    leaves.sort_unstable();
    Code::DisclosureRootMismatch.unless(
        hash(&jcs(&json!(leaves))) == root,
        "merkle_root_b64u",
        "is not the hash of the leaves",
    )
}

fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
