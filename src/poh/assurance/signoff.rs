//! Reviewers' signed decisions on a run.

use serde_json::Value;

use super::{REVOCATIONS, SIGNOFFS, require_unrevoked, transparency};
use crate::poh::bundle::Run;
use crate::poh::envelope;
use crate::poh::formats::receipts::TRANSPARENCY;
use crate::poh::inquiry::Inquiry;
use crate::poh::refusal::{Checked, Code, Located, each};
use crate::poh::shape::Shape::*;
use crate::poh::shape::*;
use crate::poh::trust::Role;
use crate::poh::value::Members;

const SIGNOFF: Shape = Envelope(
    "reviewer_signoff_receipt",
    &Closed(&[
        ("receipt_version", V1),
        ("receipt_id", NON_BLANK),
        ("reviewer_did", PLAIN_DID),
        ("decision", Among("approve reject needs_changes")),
        ("timestamp", TIME),
        ("binding", TARGET),
        ("dispute?", DISPUTE),
        ("revoked_reviewer_keys?", REVOCATIONS),
        ("transparency?", TRANSPARENCY),
    ]),
    LASTING,
);

const TARGET: Shape = Closed(&[
    ("run_id bundle_id", NON_BLANK),
    ("target_kind", Among("run export_pack")),
    ("event_hash_b64u proof_bundle_hash_b64u? export_pack_root_hash_b64u?", BASE64URL),
]);

const DISPUTE: Shape = Depends(|dispute| match dispute.text("status") {
    "none" => &Closed(&[("status", Any), ("notes?", List(&Any, 0, 0))]),
    _ => &Closed(&[("status", Among("raised resolved")), ("notes", List(&NOTE, 1, MANY))]),
});

const NOTE: Shape = Closed(&[("note_id note", NON_BLANK), ("evidence_refs?", list(&REFERENCE))]);

const REFERENCE: Shape = Depends(|reference| {
    if reference.has("uri") {
        &Closed(&[("uri ref_id?", NON_BLANK), ("sha256_b64u?", BASE64URL)])
    } else {
        &Closed(&[("ref_id?", NON_BLANK), ("sha256_b64u", BASE64URL)])
    }
});

pub fn verify(inquiry: &mut Inquiry, metadata: &Value, run: &Run) -> Checked {
    non_empty(&SIGNOFF).check(&metadata[SIGNOFFS]).at(SIGNOFFS)?;
    each(metadata, SIGNOFFS, |signed| {
        let (receipt, mismatch) = (&signed["payload"], Code::ReceiptBindingMismatch);
        let target = &receipt["binding"];
        mismatch.unless(
            receipt["reviewer_did"] == signed["signer_did"],
            "payload.reviewer_did",
            "is not the signer",
        )?;
        run.require_binding(target).at("payload")?;
        mismatch.unless(
            target.text("bundle_id") == run.bundle_id,
            "payload.binding.bundle_id",
            "is not this bundle's",
        )?;
        Code::SchemaValidationFailed.unless(
            (target["target_kind"] == "export_pack") == target.has("export_pack_root_hash_b64u"),
            "payload.binding",
            "must have a pack root if, and only if, its target is an export pack",
        )?;
        envelope::check_seal(signed)?;
        require_unrevoked(signed, receipt.list("revoked_reviewer_keys"))?;
        transparency::verify(inquiry, receipt, transparency::signoff_leaf).at("payload")?;

        inquiry.signed_by(signed.text("signer_did"), Role::Reviewer);
        inquiry.checked("reviewer sign-offs");
        if receipt["decision"] != "approve" {
            inquiry.unchecked(SIGNOFFS, "one does not approve; decisions are not weighed");
        }
        Ok(())
    })
}
