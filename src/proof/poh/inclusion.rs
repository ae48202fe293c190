//! Proofs that an entry is in a transparency log.

use serde_json::Value;

use super::formats::LOG_POSITION;
use super::inquiry::Inquiry;
use super::refusal::{Checked, Code, Located};
use super::signature::{hash, verify_base64url};
use super::trust::Role;
use super::value::Members;
use crate::proof::canonical::b64u;

/// The log pads odd levels, so every path is as long as the tree is tall.
pub fn verify(inquiry: &mut Inquiry, proof: &Value) -> Checked {
    let invalid = Code::InclusionProofInvalid;
    LOG_POSITION.check(proof).coded(invalid)?;
    let size = proof.number("tree_size").unwrap_or_default() as u64;
    let index = proof["metadata"].number("leaf_index").unwrap_or_default() as u64;
    invalid.unless(index < size, "metadata.leaf_index", "is past the end of the tree")?;
    let height = u64::BITS - (size - 1).leading_zeros();
    let path = proof.list("audit_path");
    invalid.unless(path.len() == height as usize && height <= 53, "audit_path", "does not fit the size of the tree")?;

    let (root, signature) = (proof.text("root_hash_b64u"), &proof["root_signature"]);
    verify_base64url(signature, "signer_did", "sig_b64u", root.as_bytes()).at("root_signature")?;

    let top = path.iter().enumerate().try_fold(proof.text("leaf_hash_b64u").to_owned(), |node, (level, sibling)| {
        let mut pair = [b64u::decode(&node)?, b64u::decode(sibling.as_str()?)?];
        if (index >> level) & 1 == 1 {
            pair.reverse();
        }
        Some(hash(&pair.concat()))
    });
    let reaches_root = top.as_deref() == Some(root) && b64u::decode(root).is_some();
    invalid.unless(reaches_root, "audit_path", "does not lead to the signed root")?;
    inquiry.signed_by(signature.text("signer_did"), Role::Log);
    inquiry.checked("log inclusion proofs");
    Ok(())
}
