//! Reviewers' signed decisions on a run.

use serde_json::Value;

use super::names::SIGNOFFS;
use super::revocation::require_unrevoked;
use super::transparency;
use crate::proof::poh::inquiry::Inquiry;
use crate::proof::poh::refusal::{Checked, Code, Located, each};
use crate::proof::poh::run::Run;
use crate::proof::poh::trust::Role;
use crate::proof::poh::value::Members;
use crate::proof::poh::{envelope, formats};

pub fn verify(inquiry: &mut Inquiry, metadata: &Value, run: &Run) -> Checked {
    formats::SIGNOFFS.check(&metadata[SIGNOFFS]).at(SIGNOFFS)?;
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
